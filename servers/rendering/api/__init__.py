"""The calls of the RenderingServer, by subject. Each checks all its arguments before it changes anything."""
