"""Keeps llvmpipe's rasteriser threads busy, under either API.

It shades vertices and bins triangles on one thread, and its other threads start on the pixels only at a flush. So a
long render pass is drawn in portions with a flush after each, and one is rasterised while the next is binned.
"""

import os
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

from ..servers.rendering.device.commands import Draw
from ..servers.rendering.device.interface import Adapter
from .submissions import WHOLE_PRIMITIVES, split_draw

MOST_PORTIONS = 128  # of one pass
_ENOUGH_PORTIONS = 6  # to keep the threads busy; each flush costs a walk over all the tiles of its target
_INSTANCE_COST = 15  # vertices, that take as long as starting an instance
_LEAST_VERTICES = 12_000  # in a portion, which then takes a millisecond or so
_MOST_VERTICES = 48_000  # past it, the binned triangles leave the cache, and the allocator gives their pages back


def gains_from_flushes(adapter: Adapter) -> bool:
    return adapter.name.startswith("llvmpipe") and (os.cpu_count() or 1) > 1


def in_portions(draws: Sequence[Draw]) -> tuple[Sequence[Draw], list[int]]:
    """The same work in the same order, and the places of the draws to flush before. Portions have about equal sizes."""
    sizes = [_size_of_one(draw) * draw.instances for draw in draws]
    wanted = max(min(sum(sizes) // _LEAST_VERTICES, _ENOUGH_PORTIONS), sum(sizes) // _MOST_VERTICES)
    if (portions := min(wanted, MOST_PORTIONS)) < 2:
        return draws, []
    share = sum(sizes) // portions + WHOLE_PRIMITIVES
    if max(sizes) > share:
        draws = [part for draw in draws for part in split_draw(draw, share * draw.count // _size_of_one(draw))]
        sizes = [_size_of_one(draw) * draw.instances for draw in draws]
    ends = list(accumulate(sizes))
    return draws, sorted({bisect(ends, share * nth) for nth in range(1, portions)} - {0, len(draws)})


def _size_of_one(draw: Draw) -> int:
    return draw.count + _INSTANCE_COST
