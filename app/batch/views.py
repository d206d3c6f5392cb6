"""Where a batch's cameras stand."""

import hashlib
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from ...core.arrays import F64
from ...core.camera import Camera
from ...core.dataclass import dataclass
from ...core.up import FROM_Y_UP, Up
from .lenses import Lens

Layout = Literal["ring", "sphere", "hemisphere", "random"]
Sizes = Sequence[tuple[int, int]]  # of each view

MAX_VIEWS = 100_000

_MARGIN = 1.05
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_OPENCV_AXES = np.diag([1.0, -1.0, -1.0, 1.0])


@dataclass(frozen=True, slots=True)
class Around:
    """Views of a model's middle, from just far enough to take in the sphere around its box."""

    count: int
    layout: Layout
    elevation: float  # of a ring, in degrees
    seed: int
    fov_y: float

    def cameras(self, bounds: F64, sizes: Sizes, name: str, up: Up = "y") -> list[Camera]:
        (centre, radius), size = _sphere(bounds), sizes[0]
        narrowest = math.atan(math.tan(math.radians(self.fov_y) / 2) * min(size[0] / size[1], 1))
        distance = _MARGIN * radius / math.sin(narrowest)
        near, far = _clip_planes(distance, radius)
        eyes = centre + distance * self._directions(name) @ FROM_Y_UP[up].T
        return [Camera.look_at(eye, centre, up, fov_y=self.fov_y, near=near, far=far) for eye in eyes]

    def _directions(self, name: str) -> F64:
        # Equal steps in height cut a sphere into equal areas.
        steps = np.arange(self.count)
        if self.layout == "ring":
            height = np.full(self.count, math.sin(math.radians(self.elevation)))
            azimuth = 2 * np.pi * steps / self.count
        elif self.layout in ("sphere", "hemisphere"):
            span = 2 if self.layout == "sphere" else 1
            height, azimuth = 1 - span * (steps + 0.5) / self.count, _GOLDEN_ANGLE * steps
        else:
            own_seed = int.from_bytes(hashlib.sha256(os.fsencode(name)).digest())
            generator = np.random.default_rng([self.seed, own_seed])
            height, azimuth = generator.uniform((-1, 0), (1, 2 * np.pi), (self.count, 2)).T
        across = np.sqrt(1 - height**2)
        return np.column_stack([across * np.sin(azimuth), height, across * np.cos(azimuth)])


class View(NamedTuple):
    camera_to_world: list[list[float]]
    intrinsics: list[list[float]]  # OpenCV's K


class DistortedView(NamedTuple):
    """A type of its own, since a `View` is part of the receipts of finished batches."""

    camera_to_world: list[list[float]]
    intrinsics: list[list[float]]
    lens: Lens


@dataclass(frozen=True, slots=True)
class Listed:
    """The same views of every model, in its own coordinates. Only the clip planes follow the model."""

    views: tuple[View | DistortedView, ...]

    def cameras(self, bounds: F64, sizes: Sizes, name: str, up: Up = "y") -> list[Camera]:
        centre, radius = _sphere(bounds)
        cameras = []
        for view, size in zip(self.views, sizes, strict=True):
            pose = np.array(view.camera_to_world)
            near, far = _clip_planes(math.dist(pose[:3, 3], centre), radius)
            camera = Camera.from_intrinsics(view.intrinsics, np.linalg.inv(pose @ _OPENCV_AXES), size, near, far)
            cameras.append(replace(camera, **view.lens._asdict()) if isinstance(view, DistortedView) else camera)
        return cameras


def _sphere(bounds: F64) -> tuple[F64, float]:
    return bounds.mean(axis=0), math.dist(*bounds) / 2 or 1.0


def _clip_planes(distance: float, radius: float) -> tuple[float, float]:
    return max((distance - radius) / 2, radius / 1000), 2 * (distance + radius)
