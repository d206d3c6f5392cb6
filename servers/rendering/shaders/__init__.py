"""The GLSL sources, and the Python that composes and feeds them."""
