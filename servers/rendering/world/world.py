"""Keeping the draw items in step with storage."""

from collections.abc import Sequence

import numpy as np

from ....core.arrays import Ints
from ....core.indexing import groups
from ....core.rid import rows_of
from ..storage.changes import Change, Log, sorted_set
from ..storage.storage import Storage
from .drawables import Drawable
from .expansion import Expander
from .items import DrawItems

# Past 1e19 m a square overflows float32. An infinite reach is just never culled, and sorts last.
allowing_overflow = np.errstate(over="ignore", invalid="ignore")


class World:
    """All the scenarios of a server, as one table of draw items that follows the log of changes.

    A new instance waits until its scenario is looked at. So its textures reach the device only then, and whatever is
    wrong with it concerns no other scenario.
    """

    def __init__(self, storage: Storage, drawables: Sequence[Drawable]) -> None:
        self.expander = Expander(storage, drawables)
        self.items = DrawItems(self.expander, storage.instances)
        self._storage, self._changes = storage, storage.changes
        self._waiting: dict[int, Log] = {}  # rows of instances, by the row of their scenario
        self._scenario_rids = None  # replaced when the table grows

    def update(self, scenarios: Ints) -> DrawItems:
        """Apply the changes, and add the instances that wait in these rows of scenarios."""
        self._storage.materials.refresh()
        if self._changes.instances or self._changes.resources:
            self._apply_changes()
        if self._scenario_rids is not self._storage.scenarios.rids:
            self._scenario_rids = self._storage.scenarios.rids
            self.items.scenarios.reserve(len(self._scenario_rids))
        if self._waiting and (due := self._waiting.keys() & scenarios.tolist()):
            self._add_waiting(due)
        return self.items

    @allowing_overflow
    def _apply_changes(self) -> None:
        storage, changes, items = self._storage, self._changes, self.items
        with storage.queue.profiler.scope("draw list"):
            resources_replaced = Change.REPLACED in changes.resources
            if (replaced := self._take(Change.REPLACED)) is not None:
                items.edits += 1
                items.remove(replaced)
                self._enqueue(replaced)
                items.bins.evict_unused(all=resources_replaced)
            for change, apply in (
                (Change.RESHAPED, items.reshape),
                (Change.MOVED, items.move),
                (Change.SWITCHED, items.switch),
                (Change.RESTYLED, items.restyle),
                (Change.REPAINTED, items.repaint),
                (Change.REBOUND, self._rebind),
            ):
                if (rows := self._take(change)) is not None:
                    items.edits += change is not Change.MOVED
                    apply(rows)
            items.compact_if_due()

    def _rebind(self, rows: Ints) -> None:
        try:
            self.items.rebind(rows)
        except Exception:  # it comes again when their own scenario is drawn
            self._enqueue(rows)
        self.items.bins.evict_unused(all=True)

    def _take(self, change: Change) -> Ints | None:
        """The instances that a kind of change has happened to, themselves or through what they use."""
        noted, resources = self._changes.instances.pop(change, None), self._changes.resources.pop(change, None)
        found = [noted.take()] if noted else []
        if resources and len(rids := resources.take()):
            found.append(self.items.users(rids))
        return None if not found else found[0] if len(found) == 1 else sorted_set(*found)

    def _enqueue(self, rows: Ints) -> None:
        table, scenarios = self._storage.scenarios, self._storage.instances.scenario[rows]
        placed = table.alive(scenarios)
        rows = rows[placed]
        for scenario, places in groups(rows_of(scenarios[placed])):
            self._waiting.setdefault(scenario, Log()).add(rows[places])

    @allowing_overflow
    def _add_waiting(self, scenarios: set[int]) -> None:
        storage, items = self._storage, self.items
        with storage.queue.profiler.scope("draw list"):
            rows = sorted_set(*[self._waiting.pop(scenario).take() for scenario in scenarios])
            noted = storage.instances.scenario[rows]  # which they may have left since
            due = storage.scenarios.alive(noted) & np.isin(rows_of(noted), list(scenarios)) & ~items.holds(rows)
            try:
                items.add(rows[due], rows_of(noted[due]))
            except BaseException:
                self._enqueue(rows[due])
                raise
            items.compact_if_due()
