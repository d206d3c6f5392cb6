"""Bone matrices, blend shape weights and user matrices, in the one table that vertex shaders read them from."""

import numpy as np

from ....core.arrays import F32, Ints
from ....core.rid import Kind, RIDArray, Table, rows_of
from ..device.queue import CommandQueue
from ..device.resources import Format
from .changes import Change, Changes
from .texel_table import TexelTable

_LONG_RUN = 100  # matrices, from which a copy of their own is quicker than indexing each texel


class Deformations(TexelTable):
    """Its ranges belong to skeletons and instances."""

    def __init__(self, queue: CommandQueue) -> None:
        super().__init__(queue, "deformations", Format.RGBA32F, "All bones, blend shape weights and user matrices")

    def write_runs(self, starts: Ints, lengths: Ints, matrices: F32) -> None:
        """Write (N, 3, 4) matrices to these ranges in turn. Ranges that adjoin, as a crowd's do, are one copy."""
        offsets = lengths.cumsum() - lengths
        breaks = np.flatnonzero(np.diff(starts - offsets, prepend=-1))
        if len(matrices) < _LONG_RUN * len(breaks):
            places = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
            return self.write(places, matrices.reshape(-1, 4))
        for start, run in zip(starts[breaks].tolist(), np.split(matrices, offsets[breaks[1:]] // 3), strict=False):
            self.edit(start, 3 * len(run)).reshape(-1, 3, 4)[:] = run


class Skeletons(Table):
    """Ranges of bones in the table of deformations, where a bone is three rows of its matrix."""

    def __init__(self, changes: Changes, deformations: Deformations) -> None:
        super().__init__(Kind.SKELETON)
        self._changes, self._deformations = changes, deformations
        self.start = self.column("start", np.int64, 0)
        self.bones = self.column("bones", np.int64, 0)

    def create(self, count: int, bones: int) -> RIDArray:
        start = self._deformations.take(3 * bones * count)
        rows = rows_of(rids := self.allocate(count))
        self.start[rows], self.bones[rows] = start + 3 * bones * np.arange(count), bones
        self.pose(rows, np.broadcast_to(np.eye(4, dtype=np.float32), (bones * count, 4, 4)))
        return rids

    def resize(self, row: int, bones: int) -> None:
        if self.bones[row] != bones:
            start = self._deformations.take(3 * bones)
            self._give_back(np.array([row]))
            self.start[row], self.bones[row] = start, bones

    def pose(self, rows: Ints, bones: F32) -> None:
        starts, lengths = self.start[rows], 3 * self.bones[rows]
        self._deformations.write_runs(starts, lengths, bones[:, :3])
        self._changes.note_resources(Change.MOVED, self.rids[rows])

    def free(self, rows: Ints) -> None:
        self._give_back(rows)
        self.release(rows)

    def _give_back(self, rows: Ints) -> None:
        self._deformations.give_back(self.start[rows], 3 * self.bones[rows])
        self._changes.note_resources(Change.REPLACED, self.rids[rows])
