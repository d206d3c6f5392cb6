"""A scene with something of everything."""

import numpy as np

from tests.support.stage import place
from vitrail import Camera


def still_life(stage, *features):
    """Spheres on a textured floor under many lights. Features: sky, shadows, blending, glass, glow, fog."""
    server, random, shadow = stage.server, np.random.default_rng(0), "shadows" in features
    stage.look(Camera.look_at((2, 3, 6), (0, 0, 0)))
    checks = server.texture_2d_create(np.kron(80 + 150 * (np.indices((8, 8)).sum(0) % 2), np.ones((8, 8))).astype("u1"))
    stage.quad(place((0, -0.5, 0), facing=(0, -1, 0), scale=4), base_color_map=checks, roughness=0.6)
    for x in -1, 0, 1:
        stage.sphere(place((1.3 * x, 0, -x), scale=0.5), base_color=random.random(3), metallic=x % 2, roughness=0.4)
    stage.light("directional", place(facing=(-1, -2, -1)), shadow=shadow)
    stage.light("spot", place((-2, 3, 1), facing=(2, -3, -1)), intensity=10.0, range=9.0, shadow=shadow)
    for position in random.uniform((-3, 0, -3), (3, 1, 3), (40, 3)):
        stage.light("omni", place(position), color=random.random(3), intensity=0.3, range=1.5)

    if "sky" in features:
        stage.sky(np.linspace((0.2, 0.4, 0.9), (0.3, 0.2, 0.1), 16)[:, None].repeat(32, axis=1))
        stage.background("environment")
    if "blending" in features:
        for x in -1, 1:
            stage.sphere(
                place((0.3 * x, 0.2, 1.5 + 0.7 * x), scale=0.5), base_color=(1, 0.5, 0, 0.4), alpha_mode="blend"
            )
    if "glass" in features:
        stage.sphere(place((1.2, 0.1, 1.5), scale=0.6), transmission=1, thickness=1, roughness=0.1)
    if "glow" in features:
        stage.sphere(place((-1.5, 0.5, 0), scale=0.15), emissive=(9, 5, 2))
        server.environment_set_glow(stage.environment, True)
    if "fog" in features:
        server.environment_set_fog(stage.environment, True, density=0.05)
