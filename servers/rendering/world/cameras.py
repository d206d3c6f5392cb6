"""The cameras that passes draw through, which may be those of lights.

Shaders work in world axes about a camera's position, so that a scene far from the origin loses no precision.
Depth is reversed, from 1 at the near plane to 0 at the far one, which spreads a float's precision evenly.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ....core.camera import Camera, DefaultPlane
from ....core.camera_poses import CameraPoses
from ....core.dataclass import dataclass
from ....core.lenses import LensModel, lens_of
from ....core.up import Up, up_vector
from ..device.resources import Size

# Left, right, top, bottom, near and far, as sums of the rows of a clip matrix.
_CLIP_PLANES = np.array([(1, 0, 0, 1), (-1, 0, 0, 1), (0, 1, 0, 1), (0, -1, 0, 1), (0, 0, -1, 1), (0, 0, 1, 0)], float)
_TO_GL_CLIP = np.array(((1, 0, 0, 0), (0, -1, 0, 0), (0, 0, -2, 1), (0, 0, 0, 1)), np.float64)

Tile = tuple[float, float, float, float]  # left, top, width and height, as shares of a picture
WHOLE: Tile = (0.0, 0.0, 1.0, 1.0)
ORTHOGRAPHIC, PERSPECTIVE, FLIP_Y = 0, 1, 2
_LENS_SHIFT = 2


@dataclass(frozen=True, eq=False)
class CameraArray:
    """Cameras as arrays, with a row for each. Only those with one kind of projection can be drawn through together."""

    positions: F64
    axes: F64  # rows: right, up, back
    windows: F64  # the picture's centre and half size in x and y: at a depth of 1, if `perspective`
    ranges: F64  # near and far; far may be infinite, if `perspective`
    projections: Ints  # of PERSPECTIVE and FLIP_Y; and above those, which of `lenses` it has, from 1
    unset: Bools | None = None  # which of `ranges` may move to take in the scene; None if none
    lenses: tuple[LensModel, ...] = ()  # one that serves several windows is here once for each
    ups: F64 | None = None  # of the cameras that these are cube faces of, if they are
    lens_ranges: F64 | None = None  # (N, 5), of the lenses that these are faces of: the `lens_` fields of `views.glsl`

    @staticmethod
    def of(cameras: Sequence[Camera], size: Size) -> "CameraArray":
        return _of_one(cameras[0], size) if isinstance(cameras, list) and len(cameras) == 1 else _of(cameras, size)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice | Ints) -> "CameraArray":
        unset = None if self.unset is None else self.unset[rows]
        ups = None if self.ups is None else self.ups[rows]
        lens_ranges = None if self.lens_ranges is None else self.lens_ranges[rows]
        columns = self.positions[rows], self.axes[rows], self.windows[rows], self.ranges[rows], self.projections[rows]
        return CameraArray(*columns, unset, self.lenses, ups, lens_ranges)

    @cached_property
    def key(self) -> bytes:
        """Equal for equal cameras."""
        columns = self.positions, self.axes, self.windows, self.ranges, self.projections, self.unset, self.ups
        return b"".join([column.tobytes() for column in (*columns, self.lens_ranges) if column is not None])

    @cached_property
    def perspective(self) -> bool:
        return bool(self.projections[0] & PERSPECTIVE)

    @property
    def lens(self) -> LensModel | None:
        """The first camera's, unless that is a pinhole. Its window is then on the lens's plane."""
        number = self.projections.item(0) >> _LENS_SHIFT
        return self.lenses[number - 1] if number else None

    @cached_property
    def flip_y(self) -> bool:
        """The pictures are mirrored, which reverses the winding in them."""
        return bool(self.projections[0] & FLIP_Y)

    @property
    def halves(self) -> F64:
        """From each picture's centre to its right and bottom edges."""
        return self.windows[:, 1] * (1, 1 if self.flip_y else -1)

    @cached_property
    def clip(self) -> F64:
        """To clip space, from world axes about each position."""
        clip, (near, far) = np.zeros((len(self), 4, 4)), self.ranges.T
        scale, per_depth = 1 / self.halves, 1 / (far - near)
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
    def local_planes(self) -> F64:
        """Each frustum's planes about its own position, facing inwards."""
        return unit_planes(_CLIP_PLANES @ self.clip)

    @cached_property
    def planes(self) -> F32:
        """The same in the world, moved out by what float32 may round."""
        planes = self.local_planes.copy()
        slack = 1e-6 * (abs(self.positions).sum(axis=1, keepdims=True) + abs(planes[..., 3]))
        planes[..., 3] += slack - (planes[..., :3] @ self.positions[..., None])[..., 0]
        return planes.astype(np.float32)

    @cached_property
    def opened(self) -> "CameraArray":
        """With the planes that were not set out of the way."""
        if self.unset is None:
            return self
        ends = (1e-30, np.inf) if self.perspective else (0, 1e30)
        return replace(self, ranges=np.where(self.unset, ends, self.ranges), unset=None)

    def project(self, points: F64) -> F64:
        """Where (N, 3) points show to the first camera, from -1 to 1 across and down. NaN where they cannot."""
        offsets = points - self.positions[0]
        if lens := self.lens:
            places = lens.project(offsets @ self.axes[0].T * (1, -1, -1)) * (1, -1)
            return (places - self.windows[0, 0]) / self.halves[0]
        x, y, z, w = self.clip[0, :, :3] @ offsets.T + self.clip[0, :, 3:]
        return np.stack((x, y), axis=1) / np.where((z <= w) & (w > 0), w, np.nan)[:, None]

    def cropped(self, tile: Tile) -> "CameraArray":
        corner, extent = np.array(tile[:2]), np.array(tile[2:])
        centers, halves = self.windows[:, 0], self.windows[:, 1]
        windows = np.stack((centers + self.halves * (2 * corner + extent - 1), halves * extent), axis=1)
        return replace(self, windows=windows)

    def uniforms(self, size: Size, atlas: int = 1, tile: Tile = WHOLE, up: Up = "y", widening: float = 1) -> F32:
        """The `Views` block of `views.glsl`."""
        records = self._records
        if up != "y":
            records = records.copy()
            records[:, 7, 3] = self.positions @ up_vector(up)
        return np.concatenate((np.array((*size, atlas, widening, *tile), np.float32), records.ravel()))

    def gl_matrices(self) -> tuple[F64, F64]:
        """The first camera's view and projection matrices, as OpenGL has them."""
        view = np.eye(4)
        view[:3, :3] = self.axes[0]
        projection = _TO_GL_CLIP @ self.clip[0] @ view.T
        view[:3, 3] = -self.axes[0] @ self.positions[0]
        return view, projection

    @cached_property
    def _records(self) -> F32:
        records, across, back = np.zeros((len(self), 9, 4), np.float32), self.axes[:, :2], self.axes[:, 2]
        records[:, :4] = self.clip
        records[:, 4:6, :3] = across * self.halves[..., None]
        records[:, 6, :3] = (self.windows[:, :1] @ across)[:, 0] - back * self.perspective
        records[:, 7, :3], records[:, 7, 3] = back, self.positions[:, 1]
        records[:, 8, :3] = self.positions - self.positions[0]
        if self.lens_ranges is not None:
            records[:, 8, 3] = self.lens_ranges[:, 0]
            records = np.concatenate((records, self.lens_ranges[:, None, 1:]), axis=1, dtype=np.float32)
        return records


@lru_cache(maxsize=16)
def _of_one(camera: Camera, size: Size) -> CameraArray:
    """A camera that holds still is the same object, and its matrices and planes are kept."""
    return _of([camera], size)


def _of(cameras: Sequence[Camera], size: Size) -> CameraArray:
    rig = isinstance(cameras, CameraPoses)
    poses = cameras.poses if rig else np.array([camera.transform for camera in cameras])
    lenses, each = ([cameras.lens], len(poses)) if rig else (cameras, 1)
    values = np.array([(*lens.window(size[0] / size[1]), (lens.near, lens.far)) for lens in lenses]).repeat(
        each, axis=0
    )
    axes = poses[:, :3, :3].swapaxes(1, 2)
    projections = np.array([PERSPECTIVE * (lens.height is None) + FLIP_Y * lens.flip_y for lens in lenses])
    numbers: dict[tuple[LensModel, bytes], int] = {}
    for nth, model in enumerate(map(lens_of, lenses if len(poses) else ())):
        if model:
            projections[nth] += numbers.setdefault((model, values[nth, :2].tobytes()), len(numbers) + 1) << _LENS_SHIFT
    unset = np.array([(type(lens.near) is DefaultPlane, type(lens.far) is DefaultPlane) for lens in lenses])
    return CameraArray(
        poses[:, :3, 3],
        axes,
        values[:, :2],
        values[:, 2],
        projections.repeat(each),
        unset.repeat(each, axis=0) if unset.any() else None,
        tuple([model for model, _ in numbers]),
    )


def unit_planes(planes: F64) -> F64:
    """The far plane of an endless frustum has no normal. All lies far inside it, so that nothing crosses it."""
    lengths = np.sqrt(np.square(planes[..., :3]).sum(axis=-1, keepdims=True))
    return np.where(lengths > 0, planes / np.where(lengths > 0, lengths, 1), (0, 0, 0, 1e30))
