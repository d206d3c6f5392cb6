"""Finding the items of instances. A program changes the same ones in frame after frame, so the answer is kept."""

from functools import cached_property

import numpy as np

from ....core.arrays import Ints
from ....core.columns import Columns
from ....core.indexing import Span, groups, ranges
from ..storage.changes import sorted_set
from ..storage.instances import compact


class InstanceItems(Columns):
    """Where the items of each instance are. Whoever writes a column calls `forget`."""

    def __init__(self) -> None:
        super().__init__()
        self.first = self.column("first", np.int64, 0)
        self.count = self.column("count", np.int64, 0)  # 0: it is not in the table
        self.scenario = self.column("scenario", np.int32, 0)
        self.base = self.column("base", np.int64, 0)
        self.has_copies = self.column("has_copies", np.bool_, False)
        self.is_light = self.column("is_light", np.bool_, False)
        self._last: tuple[Ints, Selection] | None = None

    def select(self, rows: Ints) -> "Selection":
        """Those of some sorted rows that are in the table."""
        if self._last is None or not (rows is self._last[0] or np.array_equal(rows, self._last[0])):
            self.reserve(rows.item(-1) + 1 if len(rows) else 0)
            self._last = rows, Selection(self, rows[self.count[rows] > 0])
        return self._last[1]

    def forget(self) -> None:
        self._last = None


class Selection:
    """Some instances, and their items."""

    def __init__(self, table: InstanceItems, rows: Ints) -> None:
        self._table, self.rows = table, rows
        firsts, counts = table.first[rows], table.count[rows]
        self.count = int(counts.sum())  # of the items
        if len(rows) == 1:
            self.items: Span = slice(firsts.item(), firsts.item() + self.count)
        else:
            self.items = compact(firsts if self.count == len(rows) else ranges(firsts, counts))

    @cached_property
    def scenarios(self) -> Ints:
        """Each once."""
        scenarios = self._table.scenario[self.rows]
        return scenarios[:1] if (scenarios == scenarios[:1]).all() else sorted_set(scenarios)

    @cached_property
    def has_lights(self) -> bool:
        return bool(self._table.is_light[self.rows].any())

    @cached_property
    def singles(self) -> tuple[Span, Span]:
        """The items that take their instance's transform as it is, and the instance of each."""
        with_copies = self._table.has_copies[self.rows]
        rest = Selection(self._table, self.rows[~with_copies]) if with_copies.any() else self
        owners = rest.rows if rest.count == len(rest.rows) else rest.rows.repeat(self._table.count[rest.rows])
        return rest.items, compact(owners)

    @cached_property
    def by_base(self) -> list[tuple[int, "Selection"]]:
        """The others: each distinct base with copies, and its instances."""
        rows = self.rows[self._table.has_copies[self.rows]]
        return [(base, Selection(self._table, rows[places])) for base, places in groups(self._table.base[rows])]
