"""Frustum culling, for any number of views and with no Python per item."""

import numpy as np

from ....core.arrays import F32, Bools, Ints
from ....core.indexing import as_indices
from .items import DrawItems

_MANY = 8192  # items, which are worth a test of them all at once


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
        if planes is not None and spheres.shape[1] >= _MANY:
            planes = _cutting(planes, spheres)
        passing = layers[near] & masks[..., None] != 0
        if planes is None:
            inside, shape = None, (len(scenarios), spheres.shape[1])
            passing = passing if len(scenarios) == 1 else np.broadcast_to(passing, shape)
        else:
            distances = np.einsum("vpa,an->vpn", planes[..., :3], spheres[:3])
            inside = np.add(distances, planes[..., 3:], out=distances).min(axis=1)
            passing = passing & (inside >= -spheres[3])
        pairs = passing.ravel().nonzero()[0]
        views, kept = (
            (np.zeros(len(pairs), np.int64), pairs) if len(scenarios) == 1 else divmod(pairs, passing.shape[1])
        )
        found = kept + near.start if isinstance(near, slice) else as_indices(near).take(kept)
        inside, radii = (None, None) if inside is None else (inside.take(pairs), spheres[3].take(kept))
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

    unsure = () if inside is None or radii is None else ((inside < radii) & (radii < np.inf)).nonzero()[0]
    if planes is not None and len(unsure):
        kept = np.ones(len(found), np.bool_)
        frustums = planes if len(planes) == 1 else planes.take(views.take(unsure), axis=0)
        kept[unsure] = _boxes_reach(items, found.take(unsure), frustums)
        found, views = found[kept], views[kept]
    if items.sorted < items.size and len(found) > 1 and found.max() >= items.sorted:
        order = (views << 32 | items.instance.take(found)).argsort(kind="stable")
        found, views = found.take(order), views.take(order)
    return found, views


def _cutting(planes: F32, spheres: F32) -> F32 | None:
    """Those of the planes that come near the box around all the spheres in some view. None if none does."""
    low, high, normals = spheres[:3].min(axis=1), spheres.max(axis=1), planes[..., :3]
    nearest = ((normals * np.where(normals > 0, low, high[:3])).sum(axis=2) + planes[..., 3]).min(axis=0)
    cutting = (~(nearest >= high[3])).nonzero()[0]
    return planes.take(cutting, axis=1) if len(cutting) else None


def _boxes_reach(items: DrawItems, found: Ints, frustums: F32) -> Bools:
    """Whether no plane has all of an item's box outside it. There is a frustum for each item, or one for all."""
    transforms = items.transform.take(found, axis=0).transpose(1, 2, 0).copy()  # a row then has all the items
    centers, halves = items.box.take(found, axis=0).transpose(1, 2, 0).copy()
    local = np.einsum("pan,abn->pbn", frustums.transpose(1, 2, 0).copy(), transforms)
    furthest = np.einsum("pan,an->pn", local[:, :3], centers) + np.einsum("pan,an->pn", abs(local[:, :3]), halves)
    return (furthest + local[:, 3]).min(axis=0) >= 0
