"""Fitting a directional light's shadow maps to what a camera sees.

Each map covers a sphere, so turning the camera does not resize it. Sizes move in steps and centres by whole texels,
so moving the camera or an object does not make the other shadows shimmer.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ....core.arrays import F64
from ....core.camera import BOX_CORNERS, basis_facing
from ..culling.viewpoints import Viewpoints

_LOGARITHMIC = 0.6  # how far the splits lean from even spacing towards even texels on the screen
_NEARLY = 1.2  # a map that would cover all but this factor of the scene covers all of it
_BORDER = 8  # texels, for the filter and the snapping

_Square = tuple[F64, float]  # centre and half side, as the light sees it


def one_map_serves(eyes: Viewpoints, bounds: F64) -> bool:
    """Whether each view, where the scene begins, is already about as wide as the scene."""
    depths = ((eyes.positions[:, None] - _corners(bounds)) @ eyes.axes[:, 2, :, None]).min(axis=(1, 2))
    reaches = np.linalg.norm(eyes.windows[:, 1], axis=1) * (depths if eyes.perspective else 1)
    return bool(_NEARLY * reaches.min() >= np.linalg.norm(bounds[1] - bounds[0]) / 2)


def fit_cascades(
    to_light: F64, eye: Viewpoints, bounds: F64, splits: int, max_distance: float, size: int
) -> Viewpoints:
    """At most `splits` maps, the finest first. `bounds` is a box around the scene.

    There may be several eyes, if one map serves them.
    """
    axes = basis_facing(-to_light, np.array((0.0, 1.0, 0.0))).T
    corners = _corners(bounds)
    lit = corners @ axes.T
    middle, half = (lit.max(axis=0) + lit.min(axis=0)) / 2, np.maximum(np.ptp(lit, axis=0) / 2, 1e-9)
    whole = middle[:2], float(half[:2].max())

    squares = [whole]
    if not one_map_serves(eye, bounds):
        depths = _split((eye.positions[0] - corners) @ eye.axes[0, 2], eye, splits, max_distance)
        squares = list(_squares(eye, depths, axes[:2], whole))

    centers, radii = np.array([center for center, _ in squares]), np.array([radius for _, radius in squares])
    radii = _stepped_up(radii * size / max(size - 2 * _BORDER, 1))[:, None]
    texels, depth = 2 * radii / size, float(_stepped_up(half[2] + 0.1 * whole[1]))
    places = np.append(
        np.round(centers / texels) * texels, np.full_like(radii, round(middle[2] / depth) * depth), axis=1
    )
    windows = np.stack((np.zeros_like(centers), radii.repeat(2, axis=1)), axis=1)
    count = len(squares)
    return Viewpoints(
        places @ axes, np.tile(axes, (count, 1, 1)), windows, np.tile((-2 * depth, 2 * depth), (count, 1)), False
    )


def _squares(eye: Viewpoints, depths: list[float], across: F64, whole: _Square) -> Iterator[_Square]:
    """One around each stretch of the view, until the square around the whole scene serves as well."""
    for near, far in pairwise(depths):
        center, radius = _sphere_around(eye, near, far)
        if _NEARLY * radius >= whole[1]:
            yield whole
            return
        yield across @ center, radius


def _corners(bounds: F64) -> F64:
    return bounds.mean(axis=0) + BOX_CORNERS * (bounds[1] - bounds[0]) / 2


def _split(scene_depths: F64, eye: Viewpoints, splits: int, max_distance: float) -> list[float]:
    near, far = eye.ranges[0].tolist()
    nearest, furthest = float(scene_depths.min()), float(scene_depths.max())
    far = min(far, max_distance, float(_stepped_up(max(furthest, 1e-9))))
    near = min(max(near, float(1 / _stepped_up(1 / nearest)) if nearest > 0 else -math.inf), 0.99 * far)
    even = np.linspace(near, far, splits + 1)
    if not eye.perspective:
        return even.tolist()
    # Blending the ratios, and not the distances, keeps the first map small however far the view reaches.
    return (even * (np.geomspace(near, far, splits + 1) / even) ** _LOGARITHMIC).tolist()


def _sphere_around(eye: Viewpoints, near: float, far: float) -> tuple[F64, float]:
    """A sphere around the part of the view between two depths, with its centre on the view's middle ray."""
    (middle, half), axes = eye.windows[0], eye.axes[0]
    depth = min((near + far) / 2 * (1 + half @ half), far) if eye.perspective else (near + far) / 2
    widening = (near, far, depth) if eye.perspective else (1.0, 1.0, 1.0)
    radius = max(
        math.hypot(*(abs(middle * (scale - widening[2])) + half * scale), end - depth)
        for end, scale in zip((near, far), widening, strict=False)
    )
    return eye.positions[0] + np.append(middle * widening[2], -depth) @ axes, radius


def _stepped_up(lengths: F64 | float) -> F64:
    return np.exp2(np.ceil(4 * np.log2(lengths)) / 4)
