"""Drawing a running MuJoCo simulation. `formats/mjcf` reads its model."""
