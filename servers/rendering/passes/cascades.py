"""Fitting directional lights' shadow maps to what cameras see. Arrays have a row for each pair of a light and a camera.

Each map covers a sphere, so turning the camera does not resize it. Sizes move in steps and centres by whole texels,
so moving the camera or an object does not make the other shadows shimmer. A view gets no more maps, and no larger ones,
than give it two texels along a pixel.
"""

from typing import NamedTuple

import numpy as np

from ....core.arrays import F64, Ints
from ..world.cameras import CameraArray

_LOGARITHMIC = 0.6  # how far the splits lean from even spacing towards even texels on the screen
_NEARLY = 1.2  # a map that would cover all but this factor of the casters covers them all
_BORDER = 8  # texels, for the filter and the snapping
_TEXELS_PER_PIXEL = 2  # along a side, in the middle of the stretch that a map serves
_SMALLEST = 128


class Cascades(NamedTuple):
    """Each pair's maps, the finest first, in the light's frame. Those past its count repeat its last."""

    axes: F64  # rows: right, up, towards the light
    centers: F64  # (pairs, cascades, 3)
    radii: F64  # (pairs, cascades)
    depths: F64  # from a centre to either end of the map
    counts: Ints
    sizes: Ints  # in texels, along a side of each of a pair's maps


def light_axes(back: F64) -> F64:
    """Frames whose third row is one of these unit vectors, and whose second is as near to +Y as it can be."""
    axes, (x, y, z) = np.zeros((len(back), 3, 3)), back.T
    level = np.hypot(x, z)
    sin, cos = np.where(level > 1e-9, back[:, ::2].T / np.maximum(level, 1e-9), ((0,), (1,)))
    axes[:, 0, 0], axes[:, 0, 2], axes[:, 2] = cos, -sin, back
    axes[:, 1, 0], axes[:, 1, 1], axes[:, 1, 2] = -y * sin, level, -y * cos
    return axes


def fit_cascades(
    to_light: F64,
    cameras: CameraArray,
    picture_width: int,
    scenes: F64,
    casters: F64,
    splits: Ints,
    max_distance: F64,
    largest: int,
) -> Cascades:
    """At most `splits` maps, of at most the `largest` size. `scenes` and `casters` are (N, 2, 3) corners."""
    axes = light_axes(to_light)
    middle = np.einsum("nij,nj->ni", axes, (casters[:, 0] + casters[:, 1]) / 2)
    half = np.maximum(np.einsum("nij,nj->ni", abs(axes), (casters[:, 1] - casters[:, 0]) / 2), 1e-9)
    radius = half[:, :2].max(axis=1, keepdims=True)

    # One around each stretch of the view, until the square around all the casters serves as well.
    nearest, furthest = _shadowed_depths(cameras, to_light, scenes, casters)
    sees_any = (furthest > cameras.ranges[:, 0]) & (nearest < np.minimum(cameras.ranges[:, 1], max_distance))
    splits = np.where(sees_any, splits, 1)
    stretches = _split(cameras, nearest, furthest, splits, max_distance)
    spheres, reaches = _spheres_around(cameras, stretches)
    middles = np.sqrt(stretches[:, :-1] * stretches[:, 1:]) if cameras.perspective else 1
    pixels = 2 * cameras.windows[:, 1, :1] / picture_width * middles
    texels = np.broadcast_to(pixels / _TEXELS_PER_PIXEL, reaches.shape)
    whole = (_NEARLY * reaches >= radius) | (2 * radius <= texels * (largest - 2 * _BORDER))
    counts = np.minimum(np.where(whole.any(axis=1), whole.argmax(axis=1) + 1, splits), splits)
    used = (
        np.arange(len(axes))[:, None],
        np.minimum(np.arange(splits.max() if counts.max() > 1 else 1), counts[:, None] - 1),
    )
    centers = np.where(whole[..., None], middle[:, None, :2], spheres @ axes[:, :2].swapaxes(1, 2))[used]
    radii = np.where(whole, radius, reaches)[used]

    needed = np.where(sees_any, (2 * radii / texels[used]).max(axis=1) + 2 * _BORDER, 0)
    sizes = np.fmin(np.exp2(np.ceil(np.log2(np.maximum(needed, _SMALLEST)))), largest)[:, None]
    radii = _stepped_up(radii * sizes / np.maximum(sizes - 2 * _BORDER, 1))
    level, depths = _depth_range(axes, middle, half, scenes)
    depths = _stepped_up(depths + 0.1 * radius[:, 0])
    texels, places = (2 * radii / sizes)[..., None], np.empty((*radii.shape, 3))
    places[..., :2], places[..., 2] = np.round(centers / texels) * texels, (np.round(level / depths) * depths)[:, None]
    return Cascades(axes, places, radii, 2 * depths, counts, sizes[:, 0].astype(np.int64))


def _depth_range(axes: F64, middle: F64, half: F64, scenes: F64) -> tuple[F64, F64]:
    """The middle and half length, along the light, of the part of each scene that lies in line with its casters."""
    center, extent, back = (scenes[:, 0] + scenes[:, 1]) / 2, (scenes[:, 1] - scenes[:, 0]) / 2, axes[:, 2]
    level, reach = (back * center).sum(axis=1), (abs(back) * extent).sum(axis=1)
    # Each pair of the scene's faces cuts the beam off, unless it runs along them.
    crosses = abs(back) > 1e-6
    per_length = 1 / np.where(crosses, back, 1)
    through = (center - np.einsum("ni,nij->nj", middle[:, :2], axes[:, :2])) * per_length
    spread = (extent + np.einsum("ni,nij->nj", half[:, :2], abs(axes[:, :2]))) * abs(per_length)
    spread[~crosses] = np.inf
    low = np.maximum(level - reach, (through - spread).max(axis=1))
    high = np.minimum(level + reach, (through + spread).min(axis=1))
    return (low + high) / 2, np.maximum((high - low) / 2, 1e-9)


def _shadowed_depths(cameras: CameraArray, to_light: F64, scenes: F64, casters: F64) -> tuple[F64, F64]:
    """The nearest and furthest that a view may see a shadow: from the casters on, to the end of the scene."""
    back = cameras.axes[:, 2]
    room = np.where(to_light > 0, casters[:, 1] - scenes[:, 0], scenes[:, 1] - casters[:, 0])
    lengths = np.where(abs(to_light) > 1e-9, room / np.maximum(abs(to_light), 1e-9), np.inf).min(axis=1)
    sweep = np.maximum(lengths, 0) * (back * to_light).sum(axis=1)
    boxes = np.array((scenes, casters))
    middles = ((cameras.positions - (boxes[:, :, 0] + boxes[:, :, 1]) / 2) * back).sum(axis=2)
    halves = ((boxes[:, :, 1] - boxes[:, :, 0]) / 2 * abs(back)).sum(axis=2)
    middles[1], halves[1] = middles[1] + sweep / 2, halves[1] + abs(sweep) / 2
    return (middles - halves).max(axis=0), (middles + halves).min(axis=0)


def _split(cameras: CameraArray, nearest: F64, furthest: F64, splits: Ints, max_distance: F64) -> F64:
    """The depths between which the cascades lie."""
    near, far = cameras.ranges.T
    far = np.minimum(np.minimum(far, max_distance), _stepped_up(np.maximum(furthest, 1e-9)))
    begins = np.where(nearest > 0, 1 / _stepped_up(1 / np.maximum(nearest, 1e-300)), -np.inf)
    near, far = np.minimum(np.maximum(near, begins), 0.99 * far)[:, None], far[:, None]
    shares = np.minimum(np.arange(splits.max() + 1) / splits[:, None], 1)
    even = near + (far - near) * shares
    # Blending the ratios, and not the distances, keeps the first map small however far the view reaches.
    return even * (near * (far / near) ** shares / even) ** _LOGARITHMIC if cameras.perspective else even


def _spheres_around(cameras: CameraArray, depths: F64) -> tuple[F64, F64]:
    """Those around the parts of a view between neighbouring depths, with their centres on its middle ray."""
    middle, half, near, far = cameras.windows[:, :1], cameras.windows[:, 1:], depths[:, :-1], depths[:, 1:]
    depth, widening = (near + far) / 2, np.ones((3, *near.shape, 1))
    if cameras.perspective:
        depth = np.minimum(depth * (1 + np.square(half).sum(axis=2)), far)
        widening = np.array((near, far, depth))[..., None]
    across = abs(middle * (widening[:2] - widening[2])) + half * widening[:2]
    radii = np.sqrt((np.square(across).sum(axis=3) + np.square((near - depth, far - depth))).max(axis=0))
    local = np.concatenate((middle * widening[2], -depth[..., None]), axis=2)
    return cameras.positions[:, None] + local @ cameras.axes, radii


def _stepped_up(lengths: F64) -> F64:
    return np.exp2(np.ceil(4 * np.log2(lengths)) / 4)
