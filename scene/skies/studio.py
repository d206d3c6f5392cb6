"""The built-in `studio` panorama: a grey room with soft boxes, free of any tint."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import F32
from ...core.camera import basis_facing
from ...core.disk_cache import cached, source_of

WIDTH = 256


class SoftBox(NamedTuple):
    """A rectangular area light of the studio."""

    towards: tuple[float, float, float]
    half_size: tuple[float, float]  # at a distance of 1
    radiance: float


# A model's front faces +Z. White that faces the default camera reflects about 1, where the neutral tone mapper
# shows it as white and still has room for shading.
KEY = SoftBox((-0.45, 0.8, 0.7), (0.26, 0.2), 11.0)
_BOXES = (
    KEY,
    SoftBox((0.9, 0.25, 0.55), (0.35, 0.5), 1.3),  # fill
    SoftBox((0.65, 0.45, -0.85), (0.1, 0.5), 3.5),  # rims
    SoftBox((-0.9, 0.25, -0.55), (0.1, 0.5), 2.5),
    SoftBox((0.1, 1.0, -0.2), (0.45, 0.3), 0.9),  # overhead
)
_HEIGHTS, _ROOM = (-1, -0.25, -0.04, 0.06, 0.5, 1), (0.36, 0.28, 0.2, 0.42, 0.36, 0.24)  # floor, horizon, walls
_SOFTNESS = 0.3  # the part of a box's half size over which it fades, to either side of its edge


def studio_panorama() -> F32:
    inputs = source_of(__name__), source_of(basis_facing.__module__)
    grey = cached("skies", inputs, 4 * WIDTH * (WIDTH // 2), _radiance)
    return np.repeat(np.frombuffer(grey, np.float32).reshape(WIDTH // 2, WIDTH, 1), 3, axis=2)


def _radiance() -> bytes:
    """In double precision, so that every machine rounds to the same values."""
    longitude = ((np.arange(WIDTH) + 0.5) / WIDTH - 0.5) * 2 * np.pi
    polar = (np.arange(WIDTH // 2)[:, None] + 0.5) / (WIDTH // 2) * np.pi
    x, y, z = np.broadcast_arrays(np.sin(polar) * np.cos(longitude), np.cos(polar), np.sin(polar) * np.sin(longitude))
    directions = np.array([x.ravel(), y.ravel(), z.ravel()])
    radiance = np.interp(directions[1], _HEIGHTS, _ROOM)
    for box in _BOXES:
        local = basis_facing(np.array(box.towards), np.array((0.0, 1.0, 0.0))).T @ directions
        on_plane = abs(local[:2]) / (np.maximum(-local[2], 1e-6) * np.array(box.half_size)[:, None])
        inside = np.clip(0.5 + (1 - on_plane) / (2 * _SOFTNESS), 0, 1)
        radiance += box.radiance * (inside * inside * (3 - 2 * inside)).prod(axis=0)
    return radiance.astype(np.float32).tobytes()
