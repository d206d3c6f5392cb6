"""What the RenderingServer holds: a table for each kind of RID."""
