"""A coarse first test for items that hold still, so that a vast world costs little more than the part in view."""

import numpy as np

from ....core.arrays import F32, Bools, Ints
from ....core.indexing import Span
from ..storage.changes import sorted_set

_BLOCK = 128  # items
_MOST_MOVED = 1 / 8  # of all items; past it, the blocks spare too little
_SPREADS = {  # each shift and mask moves a number's bits further apart, until two zeros lie between them
    32: 0x001F00000000FFFF,
    16: 0x001F0000FF0000FF,
    8: 0x100F00F00F00F00F,
    4: 0x10C30C30C30C30C3,
    2: 0x1249249249249249,
}


class Blocks:
    """A range of items, grouped by place into boxes. One that moves leaves its box, and passes the test from then on.

    Grouping them costs as much as many culls, so it waits until the scene has been calm for some.
    """

    def __init__(self, items: slice) -> None:
        self._items, self._count = items, items.stop - items.start
        self._boxes: tuple[Ints, F32, F32] | None = None  # members, centres and half sizes
        self._is_loose: Bools = np.zeros(self._count, np.bool_)
        self._loose: Ints = np.zeros(0, np.int64)  # like the members, counted from the range's start
        self._patience = self._wait = 4  # culls

    def note_moves(self, items: Span) -> None:
        start, stop = self._items.start, self._items.stop
        if isinstance(items, slice):
            moved = range(max(items.start, start) - start, min(items.stop, stop) - start)
        else:
            moved = items[(items >= start) & (items < stop)] - start
        if len(moved) <= _MOST_MOVED * self._count:
            moved = np.asarray(moved, np.int64)
            moved = moved[~self._is_loose[moved]]
        if len(self._loose) + len(moved) > _MOST_MOVED * self._count:
            self._patience *= 2 if self._boxes else 1
            self._boxes, self._wait = None, self._patience
            self._set_loose(self._loose[:0])
        elif len(moved):
            self._is_loose[moved], self._loose = True, np.concatenate((self._loose, moved))

    def candidates(self, spheres: F32, planes: F32) -> Span:
        """The items that may reach into any of (N, 6, 4) frustums, in order. `spheres` are those of all items."""
        if self._boxes is None:
            self._wait -= 1
            if self._wait > 0:
                return self._items
            self._boxes = self._group(spheres[:, self._items])
        (members, centers, halves), normals = self._boxes, planes[..., :3]
        furthest = np.einsum("vpa,an->vpn", normals, centers) + np.einsum("vpa,an->vpn", abs(normals), halves)
        near = members[~((furthest + planes[..., 3:]).min(axis=1) < 0).all(axis=0)].ravel()
        found = sorted_set(np.concatenate((near, self._loose), dtype=np.int32))  # which sorts in half the time
        return np.add(found, self._items.start, dtype=np.int64)

    def _group(self, spheres: F32) -> tuple[Ints, F32, F32]:
        bounded = np.isfinite(spheres[3])
        self._set_loose(np.flatnonzero(~bounded))
        order = _morton_codes(spheres[:3]).argsort().astype(np.int32)
        members = np.pad(order, (0, -len(order) % _BLOCK), "edge").reshape(-1, _BLOCK)
        origins, radii = spheres[:3, members], np.where(bounded, spheres[3], 0)[members]
        low, high = (origins - radii).min(axis=2) / 2, (origins + radii).max(axis=2) / 2
        return members, high + low, high - low

    def _set_loose(self, loose: Ints) -> None:
        self._is_loose[self._loose] = False
        self._is_loose[loose], self._loose = True, loose


def _morton_codes(points: F32) -> Ints:
    """Places along a curve that fills space: 21 bits of each coordinate, interleaved."""
    offsets = points.astype(np.float64) - points.min(axis=1, keepdims=True)
    cells = (offsets * ((2**21 - 1) / (offsets.max() or 1))).astype(np.int64)
    for shift, mask in _SPREADS.items():
        cells |= cells << shift
        cells &= mask
    return cells[0] | cells[1] << 1 | cells[2] << 2
