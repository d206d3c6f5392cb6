"""What the desktop display servers share: windows and input through GLFW."""
