"""The editor, and the parts of it that applications can use: Dear ImGui, panels, views and a camera controller."""
