"""Rows of different lengths, such as the corners of polygons or the numbers on lines of text."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import Bools, Ints
from ....core.dataclass import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class Ragged:
    """Rows of any length, in one flat array."""

    counts: Ints
    values: NDArray  # of all the rows, end to end

    @staticmethod
    def join(pieces: Sequence["Ragged"]) -> "Ragged":
        counts = np.concatenate([piece.counts for piece in pieces], dtype=np.int32)
        return Ragged(counts, np.concatenate([piece.values for piece in pieces]))

    @property
    def starts(self) -> Ints:
        return self.counts.cumsum(dtype=np.intp) - self.counts

    def select(self, chosen: Bools) -> "Ragged":
        return self if chosen.all() else Ragged(self.counts[chosen], self.values[chosen.repeat(self.counts)])

    def rows(self, start: int, stop: int) -> "Ragged":
        counts, first = self.counts[start:stop], self.counts[:start].sum()
        return Ragged(counts, self.values[first : first + counts.sum()])

    def columns(self, count: int, blank: float) -> NDArray:
        """The first values of each row, as (N, count). What a row lacks is `blank`."""
        if len(self.counts) and self.counts.min() == self.counts.max() >= count:
            return self.values.reshape(len(self.counts), -1)[:, :count]
        present = np.arange(count) < self.counts[:, None]
        columns = np.full(present.shape, blank, self.values.dtype)
        columns[present] = self.values[(self.starts[:, None] + np.arange(count))[present]]
        return columns
