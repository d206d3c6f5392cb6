"""Finding the part of a scenario that shadow maps must cover.

Light that passes by all of that part meets at most the ground, and a flat or convex ground cannot shadow itself. So a
robot on a wide floor needs a map of the robot's size, and whatever lies beside the map is lit.
"""

import numpy as np

from ....core.arrays import F64, Bools, Ints
from ....core.indexing import starts_of
from ..materials.traits import Needs
from .items import DrawItems

_MOST_ITEMS = 2048  # of a scenario; a larger one is covered whole, since its bounds are known without a look at each
_MOST_CONVEX_TRIANGLES = 256  # the test for convexity is quadratic
_BENDS = Needs.DEFORMATIONS | Needs.BUILTIN_UNIFORMS | Needs.NO_CULLING


def caster_bounds(items: DrawItems, scenarios: Ints) -> F64:
    """(N, 2, 3) corners in each scenario; NaN if that is empty."""
    rows, place = np.unique(scenarios, return_inverse=True)
    bounds, few = items.loose_bounds(rows), np.flatnonzero(items.scenarios.item_counts[rows] <= _MOST_ITEMS)
    found, owner = items.members(rows[few])
    shown = np.flatnonzero(items.seen_on.take(found) | items.casts_on.take(found))
    if not len(shown):
        return bounds[place]
    centers, halves = items.world_boxes(found.take(shown))
    casts = items.casts_on.take(found.take(shown)) != 0
    order = np.lexsort((-np.square(halves).sum(axis=1) * casts, owner.take(shown)))  # the largest caster first
    found, centers, halves = found.take(shown.take(order)), centers[order].astype(np.float64), halves[order]
    counts = np.bincount(owner.take(shown))
    filled, starts = few[np.flatnonzero(counts)], starts_of(counts[counts > 0])
    slack = 2e-7 * abs(centers)  # for what float32 rounds away
    slack[casts[order] & (items.reach.take(found) == np.inf)] = np.inf  # its shader may put it anywhere
    low, high = centers - halves - slack, centers + halves + slack

    but_ground = np.ones(len(found), np.bool_)
    but_ground[starts] = ~_cannot_shadow_itself(items, found[starts])
    for chosen in casts[order], but_ground:  # either set will do, so take the smaller
        least = np.minimum.reduceat(np.where(chosen[:, None], low, np.inf), starts)
        most = np.maximum.reduceat(np.where(chosen[:, None], high, -np.inf), starts)
        smaller = np.square(most - least).sum(axis=1) < np.square(bounds[filled, 1] - bounds[filled, 0]).sum(axis=1)
        bounds[filled[smaller], 0], bounds[filled[smaller], 1] = least[smaller], most[smaller]
    return bounds[place]


def _cannot_shadow_itself(items: DrawItems, found: Ints) -> Bools:
    bins, numbers = items.bins, items.bin.take(found)
    simple = (items.box[found, 1] == 0).any(axis=1)
    for number in np.unique(numbers[~simple & (bins.triangles[numbers] <= _MOST_CONVEX_TRIANGLES)]).tolist():
        bin = bins.by_number[number]
        shape, cull = bin.surface.convexity, bin.shading.key.traits.cull
        # Only the outside must show: within a room or a tray, one wall shadows the others.
        simple[numbers == number] = shape == "flat" or (shape, cull) in (("convex", "back"), ("hollow", "front"))
    return simple & (bins.needs[numbers] & _BENDS == 0)
