"""Turning and zooming a camera around a point, as plain geometry."""

import math
from dataclasses import replace

import numpy as np

from ..core.arrays import F64
from ..core.camera import Camera

ZOOM_PER_NOTCH = 0.88
_ZOOM_LIMITS = (1e-3, 1e3)  # times the first distance
_STEEPEST = math.radians(89.9)
_UP = np.array((0.0, 1.0, 0.0))


class Orbit:
    """Keeps a camera aimed at a pivot: the point of its view axis that is nearest to the middle of `bounds`."""

    def __init__(self, camera: Camera, bounds: F64) -> None:
        self._first = camera
        self._centre = bounds.mean(axis=0)
        self._basis = camera.transform[:3, :3]
        radius = float(np.linalg.norm(bounds[1] - self._centre))
        depth = float((camera.position - self._centre) @ self._basis[:, 2])
        self._radius = radius or abs(depth) or 1.0
        self._first_distance = max(depth, self._radius / 10)  # the middle may be beside the camera, or behind it
        self._zoom = 1.0
        self.pivot: F64 = camera.position - self._basis[:, 2] * self._first_distance

    @property
    def distance(self) -> float:
        return self._first_distance * self._zoom

    def turn(self, right: float, down: float) -> None:
        """Turn what is seen, in radians, as a drag that way would. The camera stops short of the poles."""
        back = self._basis[:, 2]
        elevation = math.asin(min(max(back[1], -1), 1))
        rise = min(max(elevation + down, -_STEEPEST), _STEEPEST) - elevation
        side = np.cross(_UP, back) if abs(back[1]) < 1 - 1e-9 else self._basis[:, 0]
        self._basis = _rotation(_UP, -right) @ _rotation(side, -rise) @ self._basis

    def zoom(self, notches: float) -> None:
        """Come closer by the same factor for each notch, so that no scale of model is too large or too small."""
        factor = ZOOM_PER_NOTCH ** min(max(notches, -200), 200)
        self._zoom = min(max(self._zoom * factor, _ZOOM_LIMITS[0]), _ZOOM_LIMITS[1])

    @property
    def camera(self) -> Camera:
        """The clip planes follow the bounds, with room for an animation to leave them."""
        first, back = self._first, self._basis[:, 2]
        transform = np.eye(4)
        transform[:3, :3] = self._basis
        transform[:3, 3] = self.pivot + back * (self.distance if first.height is None else self._first_distance)
        depth = max(float((transform[:3, 3] - self._centre) @ back), 0.0)
        if first.height is not None:
            near, far = depth - 4 * self._radius, depth + 4 * self._radius
            return replace(first, transform=transform, height=first.height * self._zoom, near=near, far=far)
        near = max((depth - self._radius) / 8, self.distance / 100)
        return replace(first, transform=transform, near=near, far=8 * (max(depth, self.distance) + self._radius))


def _rotation(axis: F64, angle: float) -> F64:
    """Rodrigues' formula."""
    x, y, z = axis / np.linalg.norm(axis)
    cross = np.array(((0, -z, y), (z, 0, -x), (-y, x, 0)))
    return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross
