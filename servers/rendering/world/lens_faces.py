"""Covering what a lens sees with pinhole views: one that looks the same way, or else parts of the faces of a cube.

Axes are OpenCV's: +X right, +Y down and +Z forward. A face's `u` and `v` are a ray's X and Y over its Z, in that face.
"""

import math
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Bools
from ....core.lenses import LensModel
from ..device.resources import Rect, Size
from .cameras import PERSPECTIVE, CameraArray

# The rows of each are its axes. In order they look along +Z, +X, +Y, -Z, -X and -Y.
_CUBE = np.array(
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
        [(-1, 0, 0), (0, 1, 0), (0, 0, -1)],
        [(0, 0, 1), (0, 1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
    ],
    np.float64,
)
_TO_OPENCV = np.array((1.0, -1.0, -1.0))[:, None]  # and back
_MARGIN = 8  # texels around a face, for the filters
_GRAIN = 8  # sides are multiples of it, so that faces that mirror each other share their targets
_LARGEST = 4096
_ENDLESS = 1e30  # float32 holds it, also over a small cosine
_SAMPLES = 48  # along each side of the picture, at which its density is measured
_CHUNK = 1 << 14  # rays that are worked out at once, so that they stay in the processor's cache
_CUBE_OVERHEAD = 1.5  # a lone face may have so many times the cube's texels, as it has no seams and fewer draws
# In focal lengths. Towards a panorama's poles and a fisheye's rim, pixels narrow without end.
_DENSEST = {"opencv": 3.0, "fisheye": 2.0, "equirectangular": 1.5}


class LensView(NamedTuple):
    """A picture through a lens."""

    lens: LensModel
    center: tuple[float, float]  # on the lens's plane
    half: tuple[float, float]  # from there to the right and bottom edges
    size: Size

    @staticmethod
    def of(cameras: CameraArray, size: Size) -> "LensView":
        """The first camera's."""
        (right, up), (to_right, to_bottom) = cameras.windows[0, 0].tolist(), cameras.halves[0].tolist()
        assert cameras.lens
        return LensView(cameras.lens, (right, -up), (to_right, -to_bottom), size)

    def rays_through(self, columns: F64, rows: F64) -> F64:
        pixels = np.stack(np.broadcast_arrays(columns, rows), axis=-1)
        return self.lens.rays(((2 * pixels + 1) / self.size - 1) * self.half + self.center)

    def pixels_of(self, face: "Face", size: Size) -> F64:
        """(H, W, 2): where the texels of a face, at this size, show in the picture. NaN where they cannot."""
        x, y = np.meshgrid(
            *((np.arange(side) + 0.5) * whole / side for side, whole in zip(size, face.size, strict=True))
        )
        rays = np.stack((x, y, np.ones_like(x)), axis=-1) @ np.linalg.inv(face.to_texels).T
        return ((self.lens.project(rays) - self.center) / self.half + 1) * self.size / 2 - 0.5


class Face(NamedTuple):
    """A pinhole view, and the part of the picture that is taken from it."""

    axes: F64
    bounds: F64  # the least and the most (u, v) that it gives
    texels: F64  # in a unit of u and of v
    size: Size
    rect: Rect  # holds the picture's pixels that it gives
    of_cube: bool

    def cameras(self, through: CameraArray) -> CameraArray:
        """This face of each of some cameras."""
        window = np.array((self.bounds.mean(axis=0) * (1, -1), self.size / self.texels / 2))
        faces = replace(
            through,
            axes=_TO_OPENCV * self.axes * _TO_OPENCV.T @ through.axes,
            windows=np.tile(window, (len(through), 1, 1)),
            projections=np.full(len(through), PERSPECTIVE),
            lenses=(),
            ups=through.axes[:, 1] if self.of_cube else None,
        )
        are_set = np.ones_like(through.ranges, np.bool_) if through.unset is None else ~through.unset
        if not (self.of_cube and are_set.any()):
            return faces
        # The face's own planes stand clear of the lens's near and far, and shaders clip to those.
        near, far = np.where(are_set, np.minimum(through.ranges, _ENDLESS), (0, _ENDLESS)).T
        is_planar = through.lens is not None and through.lens.model == "opencv"
        clear = through.ranges * (1 / math.hypot(*abs(window).sum(axis=0), 1), math.inf if is_planar else 1)
        lens_ranges = np.column_stack((near, -through.axes[:, 2] * is_planar, far))
        return replace(faces, ranges=np.where(are_set, clear, through.ranges), lens_ranges=lens_ranges)

    @property
    def to_texels(self) -> F64:
        """From a ray to its homogeneous place in the face's picture."""
        (across, down), (left, top) = self.texels, np.divide(self.size, 2) - self.texels * self.bounds.mean(axis=0)
        return np.array(((across, 0, left), (0, down, top), (0, 0, 1))) @ self.axes


class _Coverage(NamedTuple):
    """A face before it has a size."""

    axes: F64
    bounds: F64
    pixels: F64  # of the picture, in a unit of u and of v, where they lie closest
    rect: Rect

    @property
    def area(self) -> float:
        return float(((self.bounds[1] - self.bounds[0]) * self.pixels + _MARGIN).prod())


def pixel_rays(view: LensView) -> F32:
    """(H, W, 4): each pixel's point at a depth of 1, and then 1. All zeros where no ray reaches."""
    return (_rays_of_small if view.size[0] * view.size[1] <= 1 << 21 else _rays_of_large)(view)


@lru_cache(maxsize=256)
def lens_faces(view: LensView, density: float, limit: int) -> list[Face]:
    """Faces with at least so many texels across each pixel of the picture. None has a side past the limit."""
    faces, room = [], min(limit, _LARGEST) - 2 * _MARGIN - _GRAIN
    # Any tile or pixel of a picture that can look sideways must be drawn as the others are.
    of_cube = view.lens.model != "opencv" or len(_coverage(view)) > 1
    for axes, bounds, pixels, rect in _coverage(view):
        texels = density * pixels
        counts = np.maximum(np.ceil((bounds[1] - bounds[0]) * texels / room), 1).astype(int)
        extent = (bounds[1] - bounds[0]) / counts
        width, height = (_GRAIN * math.ceil((side + 2 * _MARGIN) / _GRAIN) for side in extent * texels)
        if not extent.any():  # one ray, which then meets a texel's centre
            width = height = 2 * _MARGIN + 1
        for cell in product(range(counts[0]), range(counts[1])):
            low = bounds[0] + extent * cell
            faces.append(Face(axes, np.array((low, low + extent)), texels, (width, height), rect, of_cube))
    return faces


def _rays(view: LensView) -> F32:
    width, height = view.size
    table, step = np.zeros((height, width, 4), np.float32), max(_CHUNK // width, 1)
    for top in range(0, height, step):
        rays = view.rays_through(np.arange(float(width)), np.arange(top, min(top + step, height), 1.0)[:, None])
        table[top : top + step, :, :3], table[top : top + step, :, 3] = rays, 1
    table[np.isnan(table[..., 0])] = 0
    return table


_rays_of_small, _rays_of_large = lru_cache(maxsize=8)(_rays), lru_cache(maxsize=1)(_rays)


@lru_cache(maxsize=256)
def _coverage(view: LensView) -> list[_Coverage]:
    x, y, z, reached = np.moveaxis(pixel_rays(view), -1, 0)
    reached = reached > 0
    if not reached.any():
        return []
    columns, rows = (np.linspace(0, side - 1, min(side, _SAMPLES)) for side in view.size)
    samples = [view.rays_through(columns + right, rows[:, None] + down) for right, down in ((0, 0), (0.5, 0), (0, 0.5))]
    samples = np.reshape(samples, (3, -1, 3))
    lone = [_covered(view, _CUBE[0], reached, samples)] if (z > 0.05 * (abs(x) + abs(y)))[reached].all() else []
    if lone and abs(lone[0].bounds).max() <= 1:
        return lone
    nearest, of_samples = _nearest_faces(x, y, z), _nearest_faces(*samples[0].T)
    cube = [
        _covered(view, axes, chosen, samples[:, of_samples == number])
        for number, axes in enumerate(_CUBE)
        if (chosen := reached & (nearest == number)).any()
    ]
    return lone if lone and lone[0].area <= _CUBE_OVERHEAD * sum(face.area for face in cube) else cube


def _nearest_faces(x: F32 | F64, y: F32 | F64, z: F32 | F64) -> np.ndarray:
    sideways = np.where(abs(x) >= abs(y), np.uint8(1) + 3 * (x < 0).view(np.uint8), 2 + 3 * (y < 0).view(np.uint8))
    return np.where(abs(z) >= np.maximum(abs(x), abs(y)), 3 * (z < 0).view(np.uint8), sideways)


def _covered(view: LensView, axes: F64, chosen: Bools, samples: F64) -> _Coverage:
    """`samples` are some of its rays, then those half a pixel to the right, and then those half a pixel down."""
    rows, columns = (np.flatnonzero(chosen.any(axis=axis)).tolist() for axis in (1, 0))
    within = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    rays, chosen = pixel_rays(view)[within], chosen[within]
    x, y, z = (axis.sum() * rays[..., abs(axis).argmax()][chosen] for axis in axes.astype(np.float32))
    bounds = np.array([(each.min(), each.max()) for each in (x / z, y / z)], np.float64).T

    local, focal = samples @ axes.T, abs(np.divide(view.size, view.half)) / 2
    with np.errstate(all="ignore"):
        places = local[..., :2] / local[..., 2:]
        (u_x, v_x), (u_y, v_y) = 2 * (places[1:] - places[0]).swapaxes(1, 2)
        pixels = np.array((np.hypot(v_x, v_y), np.hypot(u_x, u_y))) / abs(u_x * v_y - u_y * v_x)
    pixels = pixels[:, np.isfinite(pixels).all(axis=0)]
    closest = np.minimum(pixels.max(axis=1) if pixels.size else focal, _DENSEST[view.lens.model] * focal.max())
    return _Coverage(axes, bounds, closest, (columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0]))
