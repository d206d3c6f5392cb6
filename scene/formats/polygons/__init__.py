"""What OBJ, STL, PLY and trimesh have in common: polygons, often without normals or materials, made into surfaces."""
