"""Dealing groups of instances into layers, so that none can hide another of its layer."""

import numpy as np

from ....core.arrays import F64, Ints
from ....core.camera import BOX_CORNERS
from ..device.resources import Size
from .cameras import CameraArray
from .items import DrawItems

_CELLS = 64  # across the picture and down it: a row of them is the bits of one number
_MOST_IN_A_LAYER = _CELLS**2


def screen_rects(items: DrawItems, found: Ints, camera: CameraArray, size: Size, sees_behind: bool) -> F64:
    """(N, 2, 2) lowest and highest corners, where a pinhole's picture runs from -1 to 1; NaN for what cannot show.

    Items that lie on one ray have rectangles that meet, so these serve for any lens.
    """
    axes = camera.axes[0]
    centers = (items.precise_centers(found) - camera.positions[0]) @ axes.T
    halves = axes @ items.transform[found, :3, :3] * items.box[found, 1][:, None]
    corners = centers[..., None] + 1.001 * halves @ BOX_CORNERS.T
    depths = -corners[:, 2:] if camera.perspective else np.ones((len(found), 1, 1))
    ahead, behind = (depths > 0).all(axis=(1, 2)), (depths < 0).all(axis=(1, 2))
    with np.errstate(all="ignore"):
        places = (corners[:, :2] / depths - camera.windows[0, 0, :, None]) / camera.windows[0, 1, :, None]
    pixel = np.divide(2, size)  # by which a line or a point may reach further
    rects = np.stack((places.min(axis=2) - pixel, places.max(axis=2) + pixel), axis=1)
    rects[behind & (not sees_behind)] = np.nan
    rects[~(ahead | behind) | ~np.isfinite(items.reach[found])] = ((-np.inf,), (np.inf,))
    return rects


def pack_layers(rects: F64) -> Ints:
    """A layer for each rectangle, counted from 0, in which it meets no other. Python runs for each layer."""
    first, last = ((rects + 1) * (_CELLS / 2)).clip(0, _CELLS - 1).astype(np.uint64).swapaxes(0, 1)
    columns, cell = (np.uint64(2) << last[:, 0]) - (np.uint64(1) << first[:, 0]), np.arange(_CELLS, dtype=np.uint64)
    layers, layer = np.full(len(rects), -1), 0
    waiting = np.random.default_rng(0).permutation(len(rects))  # in order, a row of neighbours would take a round each
    while len(waiting):
        candidates = waiting[:_MOST_IN_A_LAYER]
        cells = columns[candidates, None] * ((first[candidates, 1:] <= cell) & (cell <= last[candidates, 1:]))
        while len(candidates):  # a round takes those that meet no earlier one, and drops those that meet these
            taken = np.append(True, ~(cells[1:] & np.bitwise_or.accumulate(cells[:-1])).any(axis=1))
            layers[candidates[taken]] = layer
            free = ~(cells & np.bitwise_or.reduce(cells[taken])).any(axis=1)
            candidates, cells = candidates[free], cells[free]
        waiting, layer = waiting[layers[waiting] < 0], layer + 1
    return layers
