"""Display servers that need no window system."""
