"""What materials are made from: textures and shaders."""

from collections.abc import Callable
from typing import TypeVar

from ....core.arrays import Ints
from ....core.rid import Kind, Owner

T = TypeVar("T")


class MaterialSources(Owner[T]):
    """A table that knows which materials use each of its rows, so that a change to one touches only those."""

    def __init__(self, kind: Kind) -> None:
        super().__init__(kind)
        self.users: dict[int, set[int]] = {}  # by RID: the rows of the materials that use it, or once did
        self.replaced: set[int] = set()  # the materials among those that must be bound again at their next refresh
        self.listeners: list[Callable[[T], None]] = []  # told of each item that leaves the table

    def replace(self, row: int, item: T) -> None:
        self._retire(row)
        self.by_row[row] = item
        self.replaced.update(self.users.get(self.rids.item(row), ()))

    def free(self, rows: Ints) -> None:
        for row in rows.tolist():
            self._retire(row)
            self.replaced.update(self.users.pop(self.rids.item(row), ()))
        self.release(rows)

    def _retire(self, row: int) -> None:
        for listener in self.listeners:
            listener(self.by_row[row])
