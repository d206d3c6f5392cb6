"""Visible and amodal masks, from pictures of ids.

One picture has the whole scenario. The others are layers, each with groups that cannot hide one another, so their
number follows how deeply the groups overlap. All have one camera and one size, and so the very same outlines.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....core.arrays import F64, Ints
from ....core.camera import Camera
from ....core.indexing import expand, ranges
from ....core.labels import Labels, Runs
from ....core.lenses import lens_of
from ..device.resources import Size
from ..graph.view_batch import ViewBatch
from ..passes.geometry import ID
from ..storage.changes import sorted_set
from ..world.mask_layers import pack_layers, screen_rects
from ..world.transient import copied_items
from ..world.world import allowing_overflow
from .viewports import Viewport

if TYPE_CHECKING:
    from .renderer import ViewportRenderer


class Groups(NamedTuple):
    """Pairs of an instance's row and a group that it belongs to."""

    instance: Ints
    group: Ints
    total: int  # of groups, some of which may be empty


@allowing_overflow
def annotate(
    renderer: "ViewportRenderer", viewport: Viewport, camera: Camera, size: Size, margin: Size, groups: Groups
) -> Labels:
    """`margin` is the pixels at each side of the picture in which amodal masks go on."""
    batch = renderer.view_batch(viewport, size, frozenset((ID,)), [camera], None, read_back=True)[0]
    items, has_lens = batch.items, lens_of(camera) is not None
    found = items.members(batch.scenarios)[0]
    found = found[items.seen_on[found] & batch.culling.mask != 0]
    shown = sorted_set(items.instance[found].astype(np.int64))
    pairs = sorted_set(groups.instance.astype(np.int64) << 32 | groups.group)
    pairs = pairs[np.isin(pairs >> 32, shown)]
    groups = Groups(pairs >> 32, pairs & 0xFFFFFFFF, groups.total)

    def draw(batch: ViewBatch, instances: Ints, numbers: Ints, layers: Ints) -> Iterator[Runs]:
        """The device draws a layer while the one before it is encoded."""
        with copied_items(renderer.world, instances, numbers + 1, layers) as copies:
            pending = None
            for layer in range(layers.max(initial=-1) + 1):
                earlier = pending
                pending = renderer.request_ids(viewport, replace(batch, items=copies, scenarios=np.array([layer])))
                if earlier:
                    yield Runs.of(earlier.result().id)
            if pending:
                yield Runs.of(pending.result().id)

    def draw_apart(batch: ViewBatch, rects: F64, wanted: Ints) -> list[Runs]:
        layers = np.full(groups.total, -1)
        layers[wanted] = pack_layers(rects[wanted])
        drawn = layers[groups.group] >= 0
        return list(draw(batch, groups.instance[drawn], groups.group[drawn], layers[groups.group[drawn]]))

    visible = [_of_groups(runs, groups) for runs in draw(batch, shown, shown, np.zeros_like(shown))]
    rects = _group_rects(batch, found[np.isin(items.instance[found], groups.instance)], groups, has_lens)
    in_view = ~np.isnan(rects[:, 0, 0]) if has_lens else _meets_picture(rects)
    amodal = draw_apart(batch, rects, np.flatnonzero(in_view))
    if any(margin):
        (width, height), (across, down) = size, margin
        scale = 1 + 2 * np.divide(margin, size)
        tile = -across / width, -down / height, *scale.tolist()
        wider = replace(batch, requested=batch.requested.cropped(tile), size=(width + 2 * across, height + 2 * down))
        is_cut = in_view if has_lens else _meets_picture(rects / scale) & (abs(rects) > 1).any(axis=(1, 2))
        for runs in draw_apart(wider, rects / scale, np.flatnonzero(is_cut)):
            amodal += _outside(Runs(runs.mask, runs.row - down, runs.left - across, runs.right - across), size)
    return Labels(size, groups.total, Runs.join(visible), Runs.join(amodal))


def _of_groups(runs: Runs, groups: Groups) -> Runs:
    """From those of instances. The pairs are sorted by instance."""
    first, end = groups.instance.searchsorted((runs.mask, runs.mask + 1))
    return runs.take(expand(end - first)[0])._replace(mask=groups.group[ranges(first, end - first)])


def _group_rects(batch: ViewBatch, found: Ints, groups: Groups, sees_behind: bool) -> F64:
    rects = screen_rects(batch.items, found, batch.requested, batch.size, sees_behind)
    by_instance = _united(rects, batch.items.instance[found], len(batch.items.instances.rids))
    return _united(by_instance[groups.instance], groups.group, groups.total)


def _united(rects: F64, owners: Ints, count: int) -> F64:
    united = np.full((count, 2, 2), np.nan)
    np.fmin.at(united[:, 0], owners, rects[:, 0])
    np.fmax.at(united[:, 1], owners, rects[:, 1])
    return united


def _meets_picture(rects: F64) -> np.ndarray:
    return np.asarray(((rects[:, 0] <= 1) & (rects[:, 1] >= -1)).all(axis=1))


def _outside(runs: Runs, size: Size) -> list[Runs]:
    """Their parts above and below the picture, and to its left and right."""
    beside = (runs.row >= 0) & (runs.row < size[1])
    left, right = runs.take(beside & (runs.left < 0)), runs.take(beside & (runs.right > size[0]))
    return [
        runs.take(~beside),
        left._replace(right=np.minimum(left.right, 0)),
        right._replace(left=np.maximum(right.left, size[0])),
    ]
