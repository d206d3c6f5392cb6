"""Moving the clip planes that the user did not set, so that they cut nothing off what is in view.

They stay where they are as long as that suffices, and otherwise move in steps.
"""

from dataclasses import replace

import numpy as np

from ....core.arrays import F64, Ints
from ..materials.traits import Needs
from .cameras import CameraArray
from .items import DrawItems

_WIDEST_RATIO = 2000  # of far to near; past it the near plane moves out, for depth buffers that are not floats
_FROM_INSIDE = 1e-3  # of a box's size: how near its contents are taken to come to a camera within it
_FROM_OUTSIDE = 1e-5  # and the nearest that they may come to one outside
_PLACED_BY_SHADER = Needs.NO_CULLING | Needs.BUILTIN_UNIFORMS


def fit_clip_planes(items: DrawItems, found: Ints, views: Ints, cameras: CameraArray) -> CameraArray:
    """`found` and `views` are what the cameras see with those planes `opened`."""
    if cameras.unset is None or not len(found):
        return cameras
    near, far = cameras.ranges.T
    nearest, furthest = _depth_ranges(items, found, views, cameras)
    nearer, further = cameras.unset[:, 0] & (nearest < near), cameras.unset[:, 1] & (furthest > far)
    far = np.where(further, np.inf if cameras.perspective else 2 * _stepped_down(furthest), far)
    if cameras.perspective:
        deep = cameras.unset[:, 0] & (np.minimum(furthest, far) > _WIDEST_RATIO * near)
        fitted = _stepped_down(0.9 * np.minimum(nearest, far))
        near = np.where(nearer, fitted, np.where(deep, np.maximum(near, fitted), near))
    else:
        near = np.where(nearer, np.minimum(near, 0), near)
        shallow = cameras.unset[:, 1] & (furthest > np.maximum(near, 0)) & (_WIDEST_RATIO * furthest < far)
        far = np.where(shallow, 2 * _stepped_down(furthest), far)
    ranges = np.array((near, far)).T
    return cameras if (ranges == cameras.ranges).all() else replace(cameras, ranges=ranges)


def indifferent_depths(items: DrawItems, found: Ints, views: Ints, cameras: CameraArray) -> F64:
    """(2, views) depths between which the spheres of further items can lie, and change nothing in that fit."""
    depths, seeing = np.array([[np.inf], [-np.inf]]).repeat(len(cameras), axis=1), np.unique(views)
    if len(found):
        (near, far), (nearest, furthest) = cameras.ranges.T, _depth_ranges(items, found, views, cameras)
        step = np.full_like(far, np.inf) if cameras.perspective else 2 * _stepped_down(furthest)
        marks = np.array((near, far, _WIDEST_RATIO * near, far / _WIDEST_RATIO, step))
        depths[0, seeing] = np.maximum(near, _stepped_down(0.9 * nearest) / 0.9)[seeing]
        depths[1, seeing] = np.where(marks >= furthest, marks, np.inf).min(axis=0)[seeing]
    return depths


def _depth_ranges(items: DrawItems, found: Ints, views: Ints, cameras: CameraArray) -> tuple[F64, F64]:
    """Bounds on the depths that each view shows. Loose spheres settle all but the nearest items."""
    view = views if len(cameras) > 1 else slice(None)
    back, position, spheres = cameras.axes[view, 2], cameras.positions[view], items.spheres.take(found, axis=1)
    depths = np.einsum("na,na->n", back, position) - (back.T * spheres[:3]).sum(axis=0)
    reach = spheres[3] + 1e-6 * abs(cameras.positions).max()
    nearest, furthest = depths - reach, depths + reach
    assert cameras.unset is not None
    matters = cameras.unset[view, 0] | (furthest > cameras.ranges[view, 1]) | (not cameras.perspective)
    if len(close := np.flatnonzero(matters & (nearest < cameras.ranges[view, 0]))):
        nearest[close], furthest[close] = _box_ranges(items, found[close], views[close], cameras)
    starts = views.searchsorted(np.arange(len(cameras)))
    filled = np.flatnonzero(np.diff(starts, append=len(views)))
    ranges = cameras.ranges.T.copy()
    ranges[:, filled] = np.minimum.reduceat(nearest, starts[filled]), np.maximum.reduceat(furthest, starts[filled])
    return ranges[0], ranges[1]


def _box_ranges(items: DrawItems, found: Ints, views: Ints, cameras: CameraArray) -> tuple[F64, F64]:
    centers, halves = items.precise_centers(found) - cameras.positions[views], items.world_boxes(found)[1]
    back = cameras.axes[views, 2]
    depths, reach = -np.einsum("na,na->n", back, centers), 1.001 * np.einsum("na,na->n", abs(back), halves)
    nearest, furthest = depths - reach, depths + reach + 1e-6 * abs(depths)
    if cameras.perspective:  # a floor passes under the camera, but what is seen of it is no nearer than the floor is
        widest = abs(cameras.windows[views]).sum(axis=1)
        apart = np.square(np.maximum(abs(centers) - halves, 0)).sum(axis=1)
        nearest = np.maximum(nearest, np.sqrt(apart / (1 + np.square(widest).sum(axis=1))))
        guessed = np.where(nearest > 0, _FROM_OUTSIDE, _FROM_INSIDE) * halves.max(axis=1)
        nearest = np.maximum(nearest, np.minimum(guessed, cameras.ranges[views, 0]))  # no guess moves the plane out
    unknown = (items.bins.needs[items.bin[found]] & _PLACED_BY_SHADER == _PLACED_BY_SHADER) | ~(furthest > 0)
    near, far = cameras.ranges[views].T
    return np.where(unknown, near, nearest), np.where(unknown, np.minimum(near, far), furthest)


def _stepped_down(lengths: F64) -> F64:
    return np.exp2(np.floor(np.log2(lengths.clip(1e-20, 1e30))))
