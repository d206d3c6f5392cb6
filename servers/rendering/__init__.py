"""The RenderingServer, its storage, and the passes that draw it."""
