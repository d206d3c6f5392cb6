"""Scenes: reading models and images, placing them in a scenario, and animating them."""
