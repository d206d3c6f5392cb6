"""A stage whose light is traced, and shapes for it."""

import numpy as np

from tests.support.stage import Stage, place
from vitrail import Camera

CUBE = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)
CUBE_TRIANGLES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])[
    :, [(0, 1, 2), (0, 2, 3)]
].reshape(-1, 3)


def even_sky(light=1.0):
    return np.full((4, 8, 3), light, np.float32)


class TracedStage(Stage):
    """It looks down -Z through a square of 4 m, with no perspective."""

    def __init__(self, main):
        super().__init__(main)
        self.look(Camera.orthographic(place((0, 0, 5)), height=4))

    def cube(self, transform=None, *, inside_out=False, **material):
        """Two metres wide."""
        return self.add(self.mesh(CUBE, CUBE_TRIANGLES[:, :: -1 if inside_out else 1], material=material), transform)

    def trace(self, samples=16, size=(16, 16), outputs=("hdr",), *, denoise=False, **options):
        self.server.viewport_set_samples(self.viewport, samples, denoise=denoise, **options)
        return self.draw(size, outputs)

    def light_of(self, samples=16, size=(16, 16), **options):
        return self.trace(samples, size, **options).hdr[..., :3]


def pixel_places(side=16):
    """The x and y of each pixel's centre."""
    steps = (np.arange(side) + 0.5) * 4 / side - 2
    return np.meshgrid(steps, -steps)
