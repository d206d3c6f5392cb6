"""Frustum culling, for any number of views and with no Python per item."""

import numpy as np

from ....core.arrays import F32, Ints
from .indexing import as_indices
from .items import DrawItems


def cull(
    items: DrawItems, planes: F32 | None, scenarios: Ints, layers: Ints, masks: Ints | int, among: Ints | None = None
) -> tuple[Ints, Ints]:
    """Pairs of an item and a view that sees it, sorted by view and then by instance.

    Each view has a scenario, a mask for `layers`, and (6, 4) planes that face inwards, unless nothing is to be culled.
    Views of one scenario may look `among` some of its items only, which are in the order of the table.
    """
    # Loose spheres settle nearly every item. `@` would wake BLAS's threads, which then spin on the cores that a
    # software driver draws with.
    masks = np.asarray(masks, np.int32)
    if len(scenarios) == 1 or (scenarios == scenarios[0]).all():
        near = items.near(scenarios.item(0), planes) if among is None else among
        spheres = items.spheres[:, near] if isinstance(near, slice) else items.spheres.take(near, axis=1)
        passing = layers[near] & masks[..., None] != 0
        if planes is None:
            passing, inside = np.broadcast_to(passing, (len(scenarios), spheres.shape[1])), None
        else:
            distances = np.einsum("vpa,an->vpn", planes[..., :3], spheres[:3])
            inside = np.add(distances, planes[..., 3:], out=distances).min(axis=1)
            passing = passing & (inside >= -spheres[3])
        pairs = np.flatnonzero(passing)
        views, kept = (
            (np.zeros(len(pairs), np.int64), pairs) if len(scenarios) == 1 else divmod(pairs, passing.shape[1])
        )
        found = kept + near.start if isinstance(near, slice) else as_indices(near).take(kept)
        inside, radii = None if inside is None else inside.take(pairs), spheres[3].take(kept)
    else:
        found, views = items.members(scenarios)
        kept = layers.take(found) & (masks.take(views) if masks.ndim else masks) != 0
        spheres, inside = items.spheres.take(found, axis=1), None
        if planes is not None:
            frustums = planes.take(views, axis=0)
            inside = (np.einsum("npa,an->np", frustums[..., :3], spheres[:3]) + frustums[..., 3]).min(axis=1)
            kept &= inside >= -spheres[3]
            inside = inside[kept]
        found, views, radii = found[kept], views[kept], spheres[3, kept]

    if planes is not None and inside is not None and len(unsure := np.flatnonzero((inside < radii) & (radii < np.inf))):
        crossing = found.take(unsure)
        local = planes.take(views.take(unsure), axis=0) @ items.transform.take(crossing, axis=0)
        box = items.box.take(crossing, axis=0)
        furthest = local[..., :3] @ box[:, 0, :, None] + abs(local[..., :3]) @ box[:, 1, :, None]
        kept = np.ones(len(found), np.bool_)
        kept[unsure] = (furthest[..., 0] + local[..., 3]).min(axis=1) >= 0
        found, views = found[kept], views[kept]
    if items.sorted < items.size and len(found) > 1 and found.max() >= items.sorted:
        order = (views << 32 | items.instance.take(found)).argsort(kind="stable")
        found, views = found.take(order), views.take(order)
    return found, views
