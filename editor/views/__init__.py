"""Panels that show a picture of their own."""
