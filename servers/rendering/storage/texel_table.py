"""A table for shaders to index, which is handed out in ranges and uploaded by the rows that have changed."""

import numpy as np

from ....core.arrays import Array, Ints
from ....core.ranges import Ranges
from ..device.queue import CommandQueue
from ..device.resources import Format, Texture
from ..device.tables import table_size, table_width, table_writes


class TexelTable:
    """`texels` is its copy on the host. `contents` says what it holds, for the error when that outgrows the device."""

    def __init__(self, queue: CommandQueue, label: str, format: Format, contents: str) -> None:
        self._queue, self._label, self._format, self._contents = queue, label, format, contents
        self._ranges = Ranges(0)
        self.taken = 0  # texels
        self._width = table_width(queue.capabilities)
        self._texture: Texture | None = None
        self._stale = np.zeros(0, np.bool_)  # by row
        self.texels: np.ndarray = np.zeros((0, 4), format.texel[0])

    def take(self, count: int) -> int:
        if not count:
            return 0
        while (start := self._ranges.take(count)) is None:
            needed = table_size(self._ranges.end + count, self._queue.capabilities, self._contents)[1]
            rows = min(needed + needed // 4, self._queue.capabilities.max_texture_size)
            grown = np.zeros((rows * self._width, 4), self.texels.dtype)
            grown[: len(self.texels)] = self.texels
            self.texels, self._stale = grown, np.arange(rows) < needed
            self._ranges.grow(len(grown))
        self.taken += count
        return start

    def give_back(self, starts: Ints, counts: Ints) -> None:
        held = counts > 0
        if not held.any():
            return
        starts, ends = np.sort(starts[held]), np.sort((starts + counts)[held])
        apart = starts[1:] != ends[:-1]  # neighbours go back as one
        for start, end in zip(starts[np.r_[True, apart]].tolist(), ends[np.r_[apart, True]].tolist(), strict=True):
            self._ranges.give_back(start, end - start)
            self.taken -= end - start

    def write(self, places: Ints, texels: Array) -> None:
        self.texels[places] = texels
        self._stale[places // self._width] = True

    def edit(self, start: int, count: int) -> np.ndarray:
        """A range of `texels` to fill, before the next `take`."""
        self._stale[start // self._width : -(-(start + count) // self._width)] = True
        return self.texels[start : start + count]

    def texture(self) -> Texture:
        """The table on the device, brought up to date."""
        size = (self._width, max(len(self._stale), 1))
        if self._texture is None or self._texture.size != size:
            grown = self._queue.create(Texture(label=self._label, size=size, format=self._format))
            self._queue.free(self._texture)
            self._texture = grown
        if self._stale.any():
            for first, end in np.flatnonzero(np.diff(self._stale, prepend=False, append=False)).reshape(-1, 2).tolist():
                texels = self.texels[first * self._width : end * self._width].copy()
                for write in table_writes(self._texture, texels, first):
                    self._queue.add(write)
            self._stale[:] = False
        return self._texture

    def clear(self) -> None:
        """Give up all ranges, and the memory."""
        texture, self._texture, self._ranges, self.taken = self._texture, None, Ranges(0), 0
        self._stale, self.texels = self._stale[:0].copy(), self.texels[:0].copy()
        self._queue.free(texture)
