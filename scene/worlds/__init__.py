"""Many copies of a scene, which are posed as arrays and drawn in one call."""
