"""Where passes look from: cameras, or lights.

Shaders work in world axes about a viewpoint's position, so that a scene far from the origin loses no precision.
Depth is reversed, from 1 at the near plane to 0 at the far one, which spreads a float's precision evenly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ....core.arrays import F32, F64
from ....core.camera import Camera
from ....core.camera_poses import CameraPoses
from ..device.resources import Size

# Left, right, top, bottom, near and far, as sums of the rows of a clip matrix.
_CLIP_PLANES = np.array([(1, 0, 0, 1), (-1, 0, 0, 1), (0, 1, 0, 1), (0, -1, 0, 1), (0, 0, -1, 1), (0, 0, 1, 0)], float)

Part = tuple[float, float, float, float]  # left, top, width and height, as shares of a picture
WHOLE: Part = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Viewpoints:
    """Each array has a row for each viewpoint."""

    positions: F64
    axes: F64  # rows: right, up, back
    windows: F64  # the picture's centre and half size in x and y: at a depth of 1, if `perspective`
    ranges: F64  # near and far; far may be infinite, if `perspective`
    perspective: bool
    flip_y: bool = False  # the pictures are mirrored, which reverses the winding in them

    @staticmethod
    def of(cameras: Sequence[Camera], size: Size) -> "Viewpoints":
        """The cameras have one kind of lens."""
        return _of_one(cameras[0], size) if isinstance(cameras, list) and len(cameras) == 1 else _of(cameras, size)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, part: slice) -> "Viewpoints":
        rows = self.positions[part], self.axes[part], self.windows[part], self.ranges[part]
        return Viewpoints(*rows, self.perspective, self.flip_y)

    @property
    def _halves(self) -> F64:
        """From each picture's centre to its right and bottom edges."""
        return self.windows[:, 1] * (1, 1 if self.flip_y else -1)

    @cached_property
    def clip(self) -> F64:
        """To clip space, from world axes about each position."""
        clip, (near, far) = np.zeros((len(self), 4, 4)), self.ranges.T
        scale, per_depth = 1 / self._halves, 1 / (far - near)
        shift = scale * self.windows[:, 0]
        clip[:, 0, 0], clip[:, 1, 1] = scale.T
        if self.perspective:
            clip[:, :2, 2], clip[:, 3, 2] = shift, -1
            clip[:, 2, 2], clip[:, 2, 3] = near * per_depth, near * (1 + near * per_depth)
        else:
            clip[:, :2, 3], clip[:, 3, 3] = -shift, 1
            clip[:, 2, 2], clip[:, 2, 3] = per_depth, far * per_depth
        clip[..., :3] = clip[..., :3] @ self.axes
        return clip

    @cached_property
    def own_planes(self) -> F64:
        """Each frustum's planes about its own position, facing inwards."""
        return unit_planes(_CLIP_PLANES @ self.clip)

    @cached_property
    def planes(self) -> F32:
        """The same in the world, moved out by what float32 may round."""
        planes = self.own_planes.copy()
        slack = 1e-6 * (abs(self.positions).sum(axis=1, keepdims=True) + abs(planes[..., 3]))
        planes[..., 3] += slack - (planes[..., :3] @ self.positions[..., None])[..., 0]
        return planes.astype(np.float32)

    def cropped(self, part: Part) -> "Viewpoints":
        corner, extent = np.array(part[:2]), np.array(part[2:])
        centers, halves = self.windows[:, 0], self.windows[:, 1]
        windows = np.stack((centers + self._halves * (2 * corner + extent - 1), halves * extent), axis=1)
        return replace(self, windows=windows)

    def uniforms(self, size: Size, column: int = 1, part: Part = WHOLE) -> F32:
        """The `Views` block of `views.glsl`."""
        return np.concatenate((np.array((*size, column, 0, *part), np.float32), self._eyes))

    @cached_property
    def _eyes(self) -> F32:
        eyes, across, back = np.zeros((len(self), 9, 4), np.float32), self.axes[:, :2], self.axes[:, 2]
        eyes[:, :4] = self.clip
        eyes[:, 4:6, :3] = across * self._halves[..., None]
        eyes[:, 6, :3] = (self.windows[:, :1] @ across)[:, 0] - back * self.perspective
        eyes[:, 7, :3], eyes[:, 7, 3] = back, self.positions[:, 1]
        eyes[:, 8, :3] = self.positions - self.positions[0]
        return eyes.ravel()


@lru_cache(maxsize=16)
def _of_one(camera: Camera, size: Size) -> Viewpoints:
    """A camera that holds still is the same object, and its matrices and planes are kept."""
    return _of([camera], size)


def _of(cameras: Sequence[Camera], size: Size) -> Viewpoints:
    rig = isinstance(cameras, CameraPoses)
    poses = cameras.poses if rig else np.array([camera.transform for camera in cameras])
    lenses, each = ([cameras.lens], len(poses)) if rig else (cameras, 1)
    values = np.array([(*lens.window(size[0] / size[1]), (lens.near, lens.far)) for lens in lenses]).repeat(
        each, axis=0
    )
    axes = poses[:, :3, :3].swapaxes(1, 2)
    return Viewpoints(poses[:, :3, 3], axes, values[:, :2], values[:, 2], lenses[0].height is None, lenses[0].flip_y)


def unit_planes(planes: F64) -> F64:
    """The far plane of an endless frustum has no normal, and stays as it is: everything lies inside it."""
    lengths = np.sqrt(np.square(planes[..., :3]).sum(axis=-1, keepdims=True))
    return planes / np.where(lengths > 0, lengths, 1)
