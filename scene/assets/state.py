"""The loader's records. The scheduler changes them, under its lock."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import field
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, Protocol

from ...core.dataclass import dataclass
from ...core.errors import LoadCancelled, VitrailError
from ..files import file_stamp

Callback = Callable[[Any], object]


class LoadState(StrEnum):
    """How far a load has come."""

    QUEUED = auto()
    LOADING = auto()
    LOADED = auto()
    FAILED = auto()
    CANCELLED = auto()
    FREED = auto()


class ValueMaker(Protocol):
    """The main thread's half of an `AssetFormat`."""

    def create(self, data: Any, /) -> object: ...
    def update(self, value: Any, data: Any, /) -> object: ...
    def free(self, value: Any, /) -> None: ...


@dataclass(eq=False)
class Entry:
    """A file in the cache. It is read once, and again whenever it changes."""

    key: Hashable
    path: Path
    read: Callable[["ReadJob"], object]
    format: ValueMaker
    users: list["Reference"] = field(default_factory=list)
    pending: "ReadJob | None" = None  # under way
    good: "ReadJob | None" = None  # the one that `value` came from
    bad: "ReadJob | None" = None  # a later one, that `error` came from
    value: object = None
    error: VitrailError | None = None
    reported: bool = False  # whether anyone has been told of the error

    @property
    def dependencies(self) -> Iterator["Entry"]:
        for job in filter(None, (self.pending, self.good, self.bad)):
            yield from (each.entry for each in job.dependencies if each.ended is None)

    def reach(self) -> dict["Entry", "Entry | None"]:
        """This entry and all that it depends on, each with the one that it was reached from."""
        found: dict[Entry, Entry | None] = {self: None}
        queue = list(found)
        for entry in queue:
            for other in entry.dependencies:
                if other not in found:
                    found[other] = entry
                    queue.append(other)
        return found


@dataclass(eq=False)
class ReadJob:
    """One read of an entry's file, with the files and assets that it used."""

    entry: Entry
    previous: object  # on a reload, the value so far
    started: bool = False
    progress: float = 0.0
    stamps: dict[Path, object] = field(default_factory=dict)
    dependencies: list["Reference"] = field(default_factory=list)

    @property
    def outdated(self) -> bool:
        return any(file_stamp(path) != stamp for path, stamp in self.stamps.items())

    def watch(self, path: Path) -> None:
        self.require_wanted()
        self.stamps.setdefault(path, file_stamp(path))

    def require_wanted(self) -> None:
        if self.entry.pending is not self:
            raise LoadCancelled(f"Loading '{self.entry.path}' was cancelled. Let this error end the read.")


@dataclass(eq=False)
class Reference:
    """One user's counted reference to an entry."""

    entry: Entry
    holder: ReadJob | None  # the read that asked for it, if one did
    ended: LoadState | None = None
    callbacks: dict[LoadState, list[Callback]] = field(default_factory=lambda: defaultdict(list))
