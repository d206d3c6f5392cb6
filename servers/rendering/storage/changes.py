"""The log of what has changed since the last frame, so that a frame works on that alone."""

from enum import Enum, auto

import numpy as np

from ....core.arrays import Ints

_NONE = np.zeros(0, np.int64)
_LEAST_MERGED = 1024


class Change(Enum):
    """What happened to an instance, or to every instance that uses a resource."""

    REPLACED = auto()  # made, freed, or drawn with another surface, pipeline or bind group
    MOVED = auto()  # or posed
    RESHAPED = auto()  # its vertices were overwritten
    SWITCHED = auto()  # visibility, layers or shadow casting
    RESTYLED = auto()  # anything else that shows, such as a colour, a texel or an id
    REPAINTED = auto()  # texels that no outline depends on, and so no shadow
    REBOUND = auto()  # likewise, but they took a new texture on the device


class Log:
    """Numbers that were noted since they were last taken. Repeats are merged, so it never outgrows what it names."""

    def __init__(self) -> None:
        self.length = 0
        self._parts: list[Ints] = []
        self._limit = _LEAST_MERGED

    def add(self, numbers: Ints) -> None:
        """The array now belongs to the log."""
        if self.length > self._limit:
            self._parts = [self.take()]
            self.length = len(self._parts[0])
            self._limit = max(2 * self.length, _LEAST_MERGED)
        if len(numbers):
            self._parts.append(numbers)
            self.length += len(numbers)

    def take(self) -> Ints:
        """In order, and each once."""
        parts, self._parts, self.length = self._parts, [], 0
        return sorted_set(*parts) if parts else _NONE


class Changes:
    """Calls note their changes here, and `World` takes them."""

    def __init__(self) -> None:
        self.instances: dict[Change, Log] = {}  # of rows
        self.resources: dict[Change, Log] = {}  # of RIDs of any other kind
        self.resource_counts = dict.fromkeys(Change, 0)  # of all the notes that those logs ever had

    @property
    def backlog(self) -> int:
        return sum(log.length for log in self.resources.values())

    def note_instances(self, change: Change, rows: Ints) -> None:
        (self.instances.get(change) or self.instances.setdefault(change, Log())).add(rows)

    def note_resources(self, change: Change, rids: Ints | int) -> None:
        self.resource_counts[change] += 1
        (self.resources.get(change) or self.resources.setdefault(change, Log())).add(np.array(rids, np.int64, ndmin=1))


def sorted_set(*parts: Ints) -> Ints:
    """As `np.unique` of them all, but at almost no cost for one array that is a sorted set already."""
    numbers = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if len(numbers) < 2 or (numbers[1:] > numbers[:-1]).all():
        return numbers
    numbers = np.sort(numbers)
    return numbers[np.concatenate(((True,), numbers[1:] != numbers[:-1]))]
