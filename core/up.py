"""Which way is up. Skies, default cameras and shapes are described with +Y up, and turned from there."""

from typing import Literal

import numpy as np

from .arrays import F64
from .checks import as_choice

Up = Literal["y", "z", "-y"]

# Rotations about X. What faced +Z faces -Y where Z is up, as in Blender; where -Y is, it faces OpenCV's camera.
FROM_Y_UP: dict[Up, F64] = {
    "y": np.eye(3),
    "z": np.array([(1.0, 0, 0), (0, 0, -1), (0, 1, 0)]),
    "-y": np.diag((1.0, -1, -1)),
}
UPS = tuple(FROM_Y_UP)


def as_up(value: object, name: str = "up") -> Up:
    return as_choice(value, UPS, name)


def up_vector(up: Up) -> F64:
    return FROM_Y_UP[up][:, 1].copy()


def turn_between(before: Up, after: Up) -> F64:
    """The (4, 4) transform that stands up, in a world with the up `after`, what was made for one with `before`."""
    transform = np.eye(4)
    transform[:3, :3] = FROM_Y_UP[after] @ FROM_Y_UP[before].T
    return transform
