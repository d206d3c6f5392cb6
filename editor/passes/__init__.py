"""What the editor draws into a view. Each is an ordinary `ViewportPass`, made with the public calls alone."""
