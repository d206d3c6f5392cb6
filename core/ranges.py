"""Sub-allocation: handing out parts of one span."""

import bisect


class Ranges:
    """First fit over a sorted list of gaps, which merge when their neighbours come back."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._gaps = [(0, size)] if size else []  # start, end

    @property
    def unused(self) -> bool:
        return self._gaps == [(0, self.size)]

    @property
    def end(self) -> int:
        """Of the last range that is taken."""
        return self._gaps[-1][0] if self._gaps and self._gaps[-1][1] == self.size else self.size

    def take(self, size: int, alignment: int = 1) -> int | None:
        """The offset of a new range, or None if no gap holds it."""
        for index, (start, end) in enumerate(self._gaps):
            offset = -(-start // alignment) * alignment
            if offset + size <= end:
                self._gaps[index : index + 1] = [(a, b) for a, b in ((start, offset), (offset + size, end)) if a < b]
                return offset
        return None

    def give_back(self, offset: int, size: int) -> None:
        if not size:
            return
        start, end = offset, offset + size
        first = last = bisect.bisect(self._gaps, (start, start))
        if first and self._gaps[first - 1][1] == start:
            first -= 1
            start = self._gaps[first][0]
        if last < len(self._gaps) and self._gaps[last][0] == end:
            end = self._gaps[last][1]
            last += 1
        self._gaps[first:last] = [(start, end)]

    def grow(self, size: int) -> None:
        old, self.size = self.size, size
        self.give_back(old, size - old)
