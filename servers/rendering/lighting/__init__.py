"""Preparing light for the passes: skies, look-up tables, lights in view, and where shadow maps look."""
