"""Where a pass looks from: a camera, or a light.

Shaders work in world axes about the viewpoint's position, so that a scene far from the origin loses no precision.
Depth is reversed, from 1 at the near plane to 0 at the far one, which spreads a float's precision evenly.
"""

import math
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, F64
from ....core.camera import Camera

# Left, right, top, bottom, near and far, as sums of the rows of a clip matrix.
_CLIP_PLANES = np.array([(1, 0, 0, 1), (-1, 0, 0, 1), (0, 1, 0, 1), (0, -1, 0, 1), (0, 0, -1, 1), (0, 0, 1, 0)], float)


class Viewpoint(NamedTuple):
    position: F64
    axes: F64  # rows: right, up, back
    projection: F64  # from view space to the device's clip space

    @staticmethod
    def of(camera: Camera, aspect: float) -> "Viewpoint":
        lens = orthographic if camera.fov_y is None else perspective
        projection = lens(*camera.half_extent(aspect).tolist(), camera.near, camera.far)
        return Viewpoint(camera.position, camera.transform[:3, :3].T, projection)

    @property
    def is_perspective(self) -> bool:
        return bool(self.projection[3, 2])

    def clip_matrix(self) -> F64:
        """To clip space, from world axes about the position."""
        clip = self.projection.copy()
        clip[:, :3] = clip[:, :3] @ self.axes
        return clip

    def planes(self) -> F32:
        """The frustum's planes in the world, facing inwards, and moved out by what float32 may round."""
        planes = _CLIP_PLANES @ self.clip_matrix()
        planes = unit_planes(planes[planes[:, :3].any(axis=1)])  # an endless frustum has no far plane
        planes[:, 3] += 1e-6 * (abs(self.position).sum() + abs(planes[:, 3])) - planes[:, :3] @ self.position
        return planes.astype(np.float32)


def unit_planes(planes: F64) -> F64:
    return planes / np.sqrt(np.square(planes[:, :3]).sum(axis=1, keepdims=True))


def perspective(half_width: float, half_height: float, near: float, far: float) -> F64:
    slope = 0.0 if far == math.inf else near / (far - near)
    return np.array(
        [(1 / half_width, 0, 0, 0), (0, -1 / half_height, 0, 0), (0, 0, slope, near * (1 + slope)), (0, 0, -1, 0)]
    )


def orthographic(half_width: float, half_height: float, near: float, far: float) -> F64:
    span = far - near
    return np.array([(1 / half_width, 0, 0, 0), (0, -1 / half_height, 0, 0), (0, 0, 1 / span, far / span), (0, 0, 0, 1)])
