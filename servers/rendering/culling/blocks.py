"""A coarse first test for items that hold still, so that a vast world costs little more than the part in view."""

import numpy as np

from ....core.arrays import F32, Bools, Ints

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
    """Neighbouring spheres, in boxes. One that moves leaves its box, and passes the test from then on.

    Sorting them costs as much as many culls, so it waits until the scene has been calm for some.
    """

    def __init__(self, origins: F32, radii: F32, unbounded: Ints) -> None:
        """The arrays, (3, N) and (N,), are the owner's: it reports their changes to `note_moves`."""
        self._origins, self._radii, self._unbounded = origins, radii, unbounded
        self._boxes: tuple[Ints, F32, F32] | None = None  # members, centres and half sizes
        self._moved: Bools = np.zeros(len(radii), np.bool_)
        self._patience = self._wait = 4  # culls

    def note_moves(self, moved: Bools) -> None:
        self._moved |= moved
        if np.count_nonzero(self._moved) > _MOST_MOVED * len(moved):
            self._patience *= 2 if self._boxes else 1
            self._boxes, self._wait, self._moved[:] = None, self._patience, False

    def candidates(self, planes: F32) -> Ints | None:
        """The items that may reach inside all planes, in order; None for all."""
        if self._boxes is None:
            self._wait -= 1
            if self._wait > 0 or not len(self._radii):
                return None
            self._boxes, self._moved[:] = self._gather(), False
        (members, centers, halves), normals = self._boxes, planes[:, :3]
        near = self._moved.copy()
        furthest = np.einsum("pa,an->pn", normals, centers) + np.einsum("pa,an->pn", abs(normals), halves)
        near[members[(furthest + planes[:, 3:]).min(axis=0) >= 0]] = near[self._unbounded] = True
        return np.flatnonzero(near)

    def _gather(self) -> tuple[Ints, F32, F32]:
        order = _morton_codes(self._origins).argsort()
        members = np.pad(order, (0, -len(order) % _BLOCK), "edge").reshape(-1, _BLOCK)
        origins, radii = self._origins[:, members], self._radii[members]
        low, high = (origins - radii).min(axis=2) / 2, (origins + radii).max(axis=2) / 2
        return members, high + low, high - low


def _morton_codes(points: F32) -> Ints:
    """Places along a curve that fills space: 21 bits of each coordinate, interleaved."""
    offsets = points.astype(np.float64) - points.min(axis=1, keepdims=True)
    cells = (offsets * ((2**21 - 1) / (offsets.max() or 1))).astype(np.int64)
    for shift, mask in _SPREADS.items():
        cells |= cells << shift
        cells &= mask
    return cells[0] | cells[1] << 1 | cells[2] << 2
