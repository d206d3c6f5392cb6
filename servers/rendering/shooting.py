"""Cutting a render into shots of bounded size: many small views share a column, and a huge one is drawn in tiles."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .culling.draw_list import DrawList
from .device.interface import Capabilities
from .device.resources import Size
from .passes.graph import Pass, Step, record, schedule
from .passes.shot import MAX_VIEWS, Shot

_MOST_COLUMN_PIXELS = 1 << 21
_MOST_COLUMN_ROWS = 8192  # float32 still places a vertex to a thousandth of a pixel there
_MOST_PAIRS = 1 << 18  # of an item and a view
_MOST_PIXELS = 1 << 25  # that are drawn at once; enough for an 8K screen
_TILE = 2048


class Taken(NamedTuple):
    """A shot whose commands are queued. Its images last until the next one is taken."""

    shot: Shot
    place: tuple[slice, slice, slice]  # views, rows and columns, within the render


DrawLists = Callable[[tuple[int, ...]], DrawList]


def is_tiled(size: Size, capabilities: Capabilities) -> bool:
    return max(size) > capabilities.max_texture_size or size[0] * size[1] > _MOST_PIXELS


def shoot(passes: Sequence[Pass], render: Shot, draw_lists: DrawLists) -> Iterator[Taken]:
    """`render` may have any number of eyes, and any size."""
    (width, height), count, limit = render.size, len(render.eyes), render.kit.queue.capabilities.max_texture_size
    if is_tiled(render.size, render.kit.queue.capabilities):
        for view in range(count):
            yield from _tiles(passes, _some_views(render, view, 1, draw_lists), view, min(_TILE, limit))
        return
    rows = height + height % 2
    room = min(MAX_VIEWS, min(limit, _MOST_COLUMN_ROWS) // rows, _MOST_COLUMN_PIXELS // (width * rows))
    room = max(min(room, _MOST_PAIRS // (len(render.draw_list.batch) + 1)), 1)
    column = math.ceil(count / math.ceil(count / room))
    for first in range(0, count, column):
        shot = _some_views(render, first, column, draw_lists)
        steps = schedule(passes, shot, shot.outputs)
        if column > 1 and not _fits_column(shot, steps):
            for view in range(first, first + len(shot.eyes)):
                shot = _some_views(render, view, 1, draw_lists)
                record(schedule(passes, shot, shot.outputs), shot)
                yield Taken(shot, np.s_[view : view + 1, :, :])
        else:
            record(steps, shot)
            yield Taken(shot, np.s_[first : first + len(shot.eyes), :, :])


def _fits_column(shot: Shot, steps: list[Step]) -> bool:
    shared = "ONE_VIEW" not in shot.draw_list.features and not shot.lights.overflows
    return shared and all(step.run.fits_column(shot) for step in steps)


def _some_views(render: Shot, first: int, column: int, draw_lists: DrawLists) -> Shot:
    if len(render.eyes) == 1:
        return render
    views = slice(first, first + column)
    scenarios = render.scenarios[views]
    draw_list = draw_lists(tuple(np.unique(scenarios).tolist()))
    eyes, (width, height) = render.eyes[views], render.size
    if column > 1 and height % 2:  # mipmaps are chosen for 2 by 2 pixels, which must pair up as in a lone picture
        eyes, height = eyes.cropped((0, 0, 1, 1 + 1 / height)), height + 1
    own = {"eyes": eyes, "scenarios": scenarios, "draw_list": draw_list, "size": (width, height), "column": column}
    return replace(render, **own, inputs={}, images={})


def _tiles(passes: Sequence[Pass], whole: Shot, view: int, side: int) -> Iterator[Taken]:
    """The passes that need the whole picture run once, on a smaller copy. All tiles read that, so no seams show."""
    width, height = whole.size
    shared = [slot for step in schedule(passes, whole, whole.outputs) if step.run.whole_view for slot in step.due]
    shrink = min(2 * side, whole.kit.queue.capabilities.max_texture_size) / max(width, height)
    whole.size = math.ceil(width * shrink - 1e-6), math.ceil(height * shrink - 1e-6)
    record(schedule(passes, whole, shared), whole)
    size = min(side, width), min(side, height)
    for top in range(0, height, side):
        for left in range(0, width, side):
            part = left / width, top / height, size[0] / width, size[1] / height
            inputs = {slot: whole.inputs[slot] for slot in shared}
            tile = replace(whole, eyes=whole.eyes.cropped(part), size=size, part=part, inputs=inputs, images={})
            tile.lights = whole.lights
            record(schedule(passes, tile, tile.outputs), tile)
            yield Taken(tile, np.s_[view : view + 1, top : top + side, left : left + side])
