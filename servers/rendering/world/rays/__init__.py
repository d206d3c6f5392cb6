"""What rays are traced against: bounding volume hierarchies in one table, which `rays/scene.glsl` reads."""
