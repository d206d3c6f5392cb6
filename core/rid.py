"""RIDs, and the tables whose rows they name.

A RID packs a row, the kind of its table, and a generation. Generations come from one counter for the whole
process, so a freed RID, or one of another server, never matches the one that a row now holds.
"""

import itertools
from collections.abc import Iterator
from enum import IntEnum, auto
from typing import Generic, SupportsIndex, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Ints
from .columns import Columns
from .errors import UsageError

_ROW_BITS, _KIND_BITS = 26, 5
MAX_ROWS = 1 << _ROW_BITS
_generations = itertools.count(1)

RIDArray = NDArray[np.int64]
RIDLike = SupportsIndex  # a RID, or an element of a RIDArray
T = TypeVar("T")


class Kind(IntEnum):
    TEXTURE = auto()
    MATERIAL = auto()
    MESH = auto()
    MULTIMESH = auto()
    SKELETON = auto()
    LIGHT = auto()
    CAMERA = auto()
    VIEWPORT = auto()
    SKY = auto()
    ENVIRONMENT = auto()
    SCENARIO = auto()
    INSTANCE = auto()
    SHADER = auto()
    CANVAS = auto()
    CANVAS_ITEM = auto()
    PARTICLES = auto()

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")


_KINDS = {kind.value: kind for kind in Kind}


class RID(int):
    """A handle to something that a server holds, until `free_rid`."""

    __slots__ = ()

    @property
    def row(self) -> int:
        return self & (MAX_ROWS - 1)

    @property
    def kind(self) -> Kind | None:
        code = self >> _ROW_BITS & (1 << _KIND_BITS) - 1
        return _KINDS.get(code) if self >> _ROW_BITS + _KIND_BITS > 0 else None

    def __repr__(self) -> str:
        return f"RID({self.kind} {self.row})" if self.kind else int.__repr__(self)


def kinds_of(rids: RIDArray) -> RIDArray:
    return rids >> _ROW_BITS & (1 << _KIND_BITS) - 1


def rows_of(rids: RIDArray) -> RIDArray:
    """The rows that RIDs name, whether or not they are still alive."""
    return rids & (MAX_ROWS - 1)


def as_rid(value: object, what: str = "RID") -> RID:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise UsageError(f"Expected a {what}, but got {type(value).__name__}. Pass what a create call returned.")
    return RID(value)


def as_rids(values: ArrayLike, what: str = "RID") -> RIDArray:
    try:
        rids = np.asarray(values)
    except ValueError:
        rids = np.asarray(None)
    if rids.ndim != 1 or (rids.size and rids.dtype.kind not in "iu"):
        raise UsageError(
            f"Expected a flat array of {what}s, but got shape {rids.shape} of {rids.dtype}. "
            "Pass what a plural create call returned, or a list of RIDs."
        )
    return rids.astype(np.int64, copy=False)


class Table(Columns):
    """Rows named by RIDs. A subclass declares its columns, and a freed row is blank again."""

    def __init__(self, kind: Kind) -> None:
        super().__init__()
        self.kind = kind
        self._noun = f"{kind} RID"
        self._vacant: list[int] = []
        self._used = 0
        self.rids = self.column("rids", np.int64, 0)

    def __len__(self) -> int:
        return self._used - len(self._vacant)

    def allocate(self, count: int) -> RIDArray:
        reused = min(count, len(self._vacant))
        used = self._used + count - reused
        if used > MAX_ROWS:
            raise UsageError(f"Cannot make {count:,} more of kind {self.kind}: the limit is {MAX_ROWS:,}. Free some.")
        self.reserve(used)
        rows = np.arange(self._used - reused, used)
        if reused:
            rows[:reused] = self._vacant[-reused:]
            del self._vacant[-reused:]
        self._used = used
        generation = next(_generations) % (1 << 32) or 1
        self.rids[rows] = rids = rows | (generation << _KIND_BITS | self.kind) << _ROW_BITS
        return rids

    def free(self, rows: Ints) -> None:
        """What `free_rid` does. A table whose rows hold more gives that back too."""
        self.release(rows)

    def release(self, rows: Ints) -> None:
        self.blank(rows)
        self._vacant += rows.tolist()

    def row(self, rid: object) -> int:
        rid = rid if type(rid) is RID else as_rid(rid, self._noun)
        row = rid & (MAX_ROWS - 1)
        if row >= self._used or not rid or self.rids.item(row) != rid:
            raise self._refusal(rid)
        return row

    def rows(self, rids: ArrayLike) -> RIDArray:
        rids = as_rids(rids, self._noun)
        rows = rows_of(rids)
        if not ((self.rids.take(rows, mode="clip") == rids).all() and rids.all()):
            first = int(self.alive(rids).argmin())
            raise self._refusal(RID(rids[first]), f" at index {first}")
        return rows

    def alive(self, rids: RIDArray) -> NDArray[np.bool_]:
        return (self.rids.take(rows_of(rids), mode="clip") == rids) & (rids != 0)

    def _refusal(self, rid: RID, place: str = "") -> UsageError:
        if rid.kind is not self.kind:
            return UsageError(
                f"{rid!r}{place} is no {self.kind} RID. Pass one that a {self.kind} create call returned."
            )
        return UsageError(
            f"{rid!r}{place} was freed, or belongs to another RenderingServer. Use a live {self.kind} of this one."
        )


class Owner(Table, Generic[T]):
    """A table that also keeps a Python object for each row."""

    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self.by_row: dict[int, T] = {}

    def add(self, item: T) -> RID:
        rid = RID(self.allocate(1)[0])
        self.by_row[rid.row] = item
        return rid

    def __getitem__(self, rid: object) -> T:
        return self.by_row[self.row(rid)]

    def __iter__(self) -> Iterator[T]:
        return iter(self.by_row.values())

    def get(self, rid: int | None) -> T | None:
        """What a stored reference names, or None if that has been freed since."""
        if rid and self.rids.item(row := rid & (MAX_ROWS - 1)) == rid:
            return self.by_row[row]
        return None

    def release(self, rows: Ints) -> None:
        super().release(rows)
        for row in rows.tolist():
            del self.by_row[row]
