"""The few items that decide where the clip planes go, found without culling all the others."""

import numpy as np

from ....core.arrays import F32, Ints
from ....core.indexing import as_indices
from ..storage.changes import sorted_set
from .cameras import CameraArray
from .clip_planes import indifferent_depths
from .culling import cull
from .items import DrawItems

_SAMPLE = 1024  # items
_NEAR, _FAR = 4, 5  # among a frustum's planes


def outermost_items(items: DrawItems, cameras: CameraArray, scenarios: Ints, mask: int) -> tuple[Ints, Ints]:
    """Some of the pairs that `cull` finds in one scenario, to which `fit_clip_planes` answers as it does to all.

    A sample shows which depths are taken anyway. Only what reaches nearer or further than those is looked for.
    """
    scenario, planes, summaries = scenarios.item(0), cameras.opened.planes, items.scenarios
    start, end = summaries.start.item(scenario), summaries.end.item(scenario)
    sample = np.arange(start, end, (end - start) // _SAMPLE | 1)
    found, views = cull(items, planes, scenarios, items.seen_on, mask, sample)
    nearest, furthest = indifferent_depths(items, found, views, cameras).clip(-1e30, 1e30)

    back = cameras.axes[:, 2]
    level, slack = np.einsum("va,va->v", back, cameras.positions), 4e-6 * abs(cameras.positions).sum(axis=1)
    before, beyond = planes.copy(), planes.copy()
    before[:, _FAR] = np.column_stack((back, nearest + 1e-4 * abs(nearest) + slack - level))
    beyond[:, _NEAR] = np.column_stack((-back, level - furthest + 1e-4 * abs(furthest) + slack))
    near = items.near(scenario, np.concatenate((before, beyond)))

    spheres = items.spheres[:, near] if isinstance(near, slice) else items.spheres.take(near, axis=1)
    behind = np.einsum("va,an->vn", back.astype(np.float32), spheres[:3])
    fronts, backs = behind + spheres[3], behind - spheres[3]  # of the spheres, along the cameras' own Z
    ahead = backs <= _offsets(planes, _NEAR) + slack[:, None].astype(np.float32)
    outside = (ahead & (fronts >= -_offsets(before, _FAR))) | (backs <= _offsets(beyond, _NEAR))
    if not len(places := np.flatnonzero(outside.any(axis=0))):
        return found, views
    candidates = places + near.start if isinstance(near, slice) else as_indices(near).take(places)
    return cull(items, planes, scenarios, items.seen_on, mask, sorted_set(found, candidates))


def _offsets(planes: F32, side: int) -> F32:
    return planes[:, side, 3:]
