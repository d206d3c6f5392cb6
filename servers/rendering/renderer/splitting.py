"""Cutting a render into view batches of bounded size: small views share an atlas, and a huge one is drawn in tiles."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ..device.interface import Capabilities
from ..device.resources import Size
from ..graph.context import RenderContext
from ..graph.passes import Pass, Step, max_views, schedule
from ..graph.slots import AnySlot, SlotValues
from ..graph.view_batch import MAX_VIEWS, ViewBatch
from ..storage.environments import ENVIRONMENT_VALUES, Environment
from .retained import RetainedFrame

_MOST_ATLAS_PIXELS = 1 << 21
_MOST_ATLAS_ROWS = 8192  # float32 still places a vertex to a thousandth of a pixel there
_MOST_PAIRS = 1 << 18  # of an item and a view
_MOST_PIXELS = 1 << 25  # that are drawn at once; enough for an 8K screen
_TILE = 2048

# A batch whose commands are queued; its slots, which last until the next is recorded; and the views, rows and columns
# that it covers within the render.
Recorded = tuple[ViewBatch, SlotValues, tuple[slice, slice, slice]]
EnvironmentOf = Callable[[int], Environment]  # a view
_ALL = slice(None)


def is_tiled(size: Size, capabilities: Capabilities) -> bool:
    (width, height), limit = size, capabilities.max_texture_size
    return width > limit or height > limit or width * height > _MOST_PIXELS


def record_split(
    context: RenderContext,
    frame: RetainedFrame,
    passes: Sequence[Pass],
    render: ViewBatch,
    environment_of: EnvironmentOf,
) -> Iterator[Recorded]:
    """`render` may have any size, and any views."""
    count = render.scenarios.size
    if is_tiled(render.size, context.capabilities):
        for view in range(count):
            yield from _tiles(context, frame, passes, _some_views(render, environment_of, view, view + 1, 1), view)
    elif count == 1:
        yield render, record_batch(context, frame, passes, render, render.outputs), (_ALL, _ALL, _ALL)
    else:
        for first, end in _compatible(render):
            for batch, views in _atlases(context, passes, render, environment_of, first, end, _room(context, render)):
                yield batch, record_batch(context, frame, passes, batch, batch.outputs), (views, _ALL, _ALL)


def record_batch(
    context: RenderContext, frame: RetainedFrame, passes: Sequence[Pass], batch: ViewBatch, outputs: frozenset[AnySlot]
) -> SlotValues:
    """Record views that fit one target, through their lens if they have one."""
    if not batch.requested.lens:
        return frame.record(passes, batch, outputs)
    from .lenses import record_through_lens

    def split(nested: RetainedFrame, pinholes: ViewBatch) -> Iterator[Recorded]:
        return record_split(context, nested, passes, pinholes, lambda _: batch.environment)

    return record_through_lens(context, frame, passes, batch, outputs, split)


def _steps(passes: Sequence[Pass], batch: ViewBatch) -> list[Step]:
    if batch.requested.lens:
        from .lenses import without_scene

        batch = without_scene(batch)
    return schedule(passes, batch, batch.outputs)


def _compatible(render: ViewBatch) -> Iterator[tuple[int, int]]:
    """Group consecutive views by projection, and by what their environments need of a shader."""
    variants, projections = (
        render.environment_values.view(ENVIRONMENT_VALUES)["variant"][:, 0],
        render.requested.projections,
    )
    breaks = (variants[1:] != variants[:-1]) | (projections[1:] != projections[:-1])
    return pairwise((0, *(np.flatnonzero(breaks) + 1).tolist(), len(variants)))


def _room(context: RenderContext, render: ViewBatch) -> int:
    (width, height), limit = render.size, min(context.capabilities.max_texture_size, _MOST_ATLAS_ROWS)
    rows, items = height + height % 2, int(render.items.scenarios.item_counts[render.scenarios].max())
    return max(min(MAX_VIEWS, limit // rows, _MOST_ATLAS_PIXELS // (width * rows), _MOST_PAIRS // (items + 1)), 1)


def _atlases(
    context: RenderContext,
    passes: Sequence[Pass],
    render: ViewBatch,
    environment_of: EnvironmentOf,
    start: int,
    stop: int,
    room: int,
) -> Iterator[tuple[ViewBatch, slice]]:
    atlas = math.ceil((stop - start) / math.ceil((stop - start) / room))
    for first in range(start, stop, atlas):
        end = min(first + atlas, stop)
        batch = _some_views(render, environment_of, first, end, atlas)
        if atlas > 1 and (most := max_views(_steps(passes, batch), batch, context)) < atlas:
            yield from _atlases(context, passes, render, environment_of, first, end, most)
        else:
            yield batch, slice(first, end)


def _some_views(render: ViewBatch, environment_of: EnvironmentOf, first: int, end: int, atlas: int) -> ViewBatch:
    cameras, (width, height), tile = render.requested[first:end], render.size, render.tile
    if atlas > 1 and height % 2:  # mipmaps are chosen for 2 by 2 pixels, which must pair up as in a lone picture
        tile = (0, 0, 1, 1 + 1 / height)
        cameras, height = cameras.cropped(tile), height + 1
    return replace(
        render,
        requested=cameras,
        scenarios=render.scenarios[first:end],
        flow=render.flow and render.flow[first:end],
        environment=environment_of(first),
        environment_values=render.environment_values[first:end],
        size=(width, height),
        atlas=atlas,
        tile=tile,
    )


def _tiles(
    context: RenderContext, frame: RetainedFrame, passes: Sequence[Pass], whole: ViewBatch, view: int
) -> Iterator[Recorded]:
    """The passes that need the whole picture run once, on a smaller copy. All tiles read that, so no seams show."""
    (width, height), limit = whole.size, context.capabilities.max_texture_size
    side = min(_TILE, limit)
    shared = frozenset(slot for step in _steps(passes, whole) if step.run.full_frame for slot in step.wanted)
    shrink = min(2 * side, limit) / max(width, height)
    smaller = replace(whole, size=(math.ceil(width * shrink - 1e-6), math.ceil(height * shrink - 1e-6)))
    drawn = record_batch(context, frame, passes, smaller, shared) if shared else {}
    imported = {slot: value for slot, value in drawn.items() if slot in shared}
    size = min(side, width), min(side, height)
    for top in range(0, height, side):
        for left in range(0, width, side):
            tile = left / width, top / height, size[0] / width, size[1] / height
            batch = replace(whole, requested=whole.requested.cropped(tile), size=size, tile=tile, imported=imported)
            yield (
                batch,
                record_batch(context, frame, passes, batch, batch.outputs),
                np.s_[view : view + 1, top : top + side, left : left + side],
            )
