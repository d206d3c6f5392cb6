"""Which draw items the device culls, in which order, and which of them have changed since it was told.

It takes the opaque items of bins that have many. Python runs for each of its draws, in view or not, so the other bins
stay with NumPy, as does all that is sorted or turned to face a camera. Everything here names rows of the table of
items, and is dropped when that is compacted.
"""

import itertools
import weakref
from collections.abc import Hashable

import numpy as np

from ....core.arrays import F32, U32, Ints
from ....core.columns import Columns
from ....core.indexing import Span, as_indices, groups
from ..device.commands import MAX_INDIRECT_VERTICES
from ..device.resources import Buffer
from ..materials.traits import Needs
from ..options import DeviceCulling
from ..storage.changes import Log
from .items import DEAD, DrawItems

PLACEMENT_SIZE, DETAILS_SIZE = 64, 80  # bytes of a row on the device: see `cull_items.glsl`

_NUMPYS = Needs.SORTING | Needs.REFRACTION | Needs.SPLATS | Needs.BILLBOARD
_NOT_HELD = -1
_MOST_PAIRS = 65535 * 128 - 1  # of an item and a view: what one dispatch has invocations for
_MOST_PAIRS_OF_AN_ATLAS = 1 << 20  # each takes 96 bytes of the streams, in view or not
_NO_ROWS = np.zeros(0, np.int64)
_clock = itertools.count(1)


class DeviceShare:
    """The items of one scenario that the device culls, sorted by bin and then by instance.

    Those that join later are sorted apart, and the device merges the two lists. So adding one never rewrites `order`.
    """

    def __init__(self, table: "DeviceItems", items: DrawItems, scenario: int) -> None:
        self.table, self.scenario = table, scenario
        self.counts: Ints = np.zeros(2 * len(items.bins.needs), np.int64)  # by twice the bin, plus one if mirrored
        self.rest: Ints = as_indices(items.near(scenario, None))  # what is left to NumPy
        self.seen = items.size  # later rows are in neither
        self.order, self._keys = _sorted(items, self._take(items))
        self._late, self._late_keys = _NO_ROWS, _NO_ROWS

    @property
    def length(self) -> int:
        """Of the merged list, in which dead items keep their places."""
        return len(self.order) + len(self._late)

    @property
    def insertions(self) -> U32:
        """Each one's place in the merged list, and its row."""
        places = self._keys.searchsorted(self._late_keys) + np.arange(len(self._late))
        return np.stack((places, self._late), axis=1).astype(np.uint32)

    @property
    def late_count(self) -> int:
        return len(self._late)

    def ranges(self, bins: Ints) -> tuple[Ints, Ints, Ints]:
        """Where each bin starts and ends in the merged list, and an item from its start."""
        edges = np.array((bins, bins + 1)) << 32
        early, late = self._keys.searchsorted(edges), self._late_keys.searchsorted(edges)
        firsts, is_early = np.empty(len(bins), np.int64), early[0] < early[1]
        firsts[is_early], firsts[~is_early] = self.order[early[0, is_early]], self._late[late[0, ~is_early]]
        return early[0] + late[0], early[1] + late[1], firsts

    def others(self, items: DrawItems, planes: F32 | None) -> Ints:
        """The items that NumPy must test against some frustums."""
        if 8 * len(self.rest) <= self.length:
            return self.rest
        near = as_indices(items.near(self.scenario, planes))
        return near[self.table.key.take(near) == _NOT_HELD]

    def catch_up(self, items: DrawItems) -> None:
        """Place the items that were added since the last call."""
        new = self.seen + np.flatnonzero(items.scenario[self.seen : items.size] == self.scenario)
        self.seen = items.size
        if len(new):
            self.rest = np.concatenate((self.rest, new))
            self.counts = np.pad(self.counts, (0, 2 * len(items.bins.needs) - len(self.counts)))
            if len(taken := self._take(items)):
                self._late, self._late_keys = _sorted(items, np.concatenate((self._late, taken)))
                self.table.free_buffer(("insertions", self.scenario))

    def _take(self, items: DrawItems) -> Ints:
        """Move from `rest` what the device can cull, and return that."""
        rest, needs = self.rest[items.scenario.take(self.rest) != DEAD], items.bins.needs
        bins = items.bin.take(rest)
        counts = np.bincount(bins, minlength=len(needs)) + self.counts[0::2] + self.counts[1::2]
        suits = (needs & (Needs.DRAWING | _NUMPYS) == Needs.DRAWING) & (counts >= self.table.rule.least_in_bin)
        for number in np.flatnonzero(suits).tolist():
            suits[number] = 0 < items.bins.by_number[number].corners <= MAX_INDIRECT_VERTICES
        chosen = suits.take(bins)
        self.rest, taken = rest[~chosen], rest[chosen]
        self.table.hold(items, taken, self)
        return taken


class DeviceItems(Columns):
    """Arrays with a row for each draw item, and the buffers that mirror the table. `DrawItems` reports its changes."""

    def __init__(self, items: DrawItems, rule: DeviceCulling) -> None:
        super().__init__()
        self.key = self.column("key", np.int32, _NOT_HELD)  # under which its share counts it
        self.scenario = self.column("scenario", np.int32, DEAD)  # which a dead item still remembers here
        self.casts = self.column("casts", np.bool_, False)
        self.rule, self.queue = rule, items.storage.queue
        self.buffers: dict[Hashable, Buffer] = {}
        self.failures = self.queue.failures  # when those were filled
        self.moved, self.changed = Log(), Log()  # rows whose placements, and whose details, the buffers lack
        self.casters_version = next(_clock)  # changes whenever the shadow of a held item does
        self._stamp = 0  # the newest of those items'
        self._held = 0  # how many there are
        self._spare: tuple[F32, weakref.ref[F32]] | None = None  # and the part of it that was last lent
        self._shares: dict[int, DeviceShare] = {}

    def share(self, items: DrawItems, scenario: int, views: int) -> DeviceShare | None:
        """None if the device would gain too little, or its buffers could not hold so much."""
        room = 1 << self.queue.capabilities.max_storage_size.bit_length() - 1
        if items.size * DETAILS_SIZE > room:
            return None
        self.reserve(items.size)
        if (share := self._shares.get(scenario)) is None:
            share = self._shares[scenario] = DeviceShare(self, items, scenario)
        elif share.seen < items.size:
            share.catch_up(items)
        fits = share.length * views <= min(room // 64, _MOST_PAIRS if views == 1 else _MOST_PAIRS_OF_AN_ATLAS)
        return share if fits and share.counts.sum() >= self.rule.least_items else None

    def hold(self, items: DrawItems, rows: Ints, share: DeviceShare) -> None:
        self.key[rows], self.scenario[rows] = (keys := _draw_keys(items, rows)), share.scenario
        share.counts += np.bincount(keys, minlength=len(share.counts))
        self.casters_version, self._held = next(_clock), self._held + len(rows)
        self.note(items, rows)

    def note(self, items: DrawItems, span: Span, *, only_moved: bool = False) -> None:
        """Come after any change to some items."""
        self.reserve(items.size)
        if not (held := self.key[span] != _NOT_HELD).all():
            span = as_indices(span)[held]
        if not len(old := self.key[span]):
            return
        new = np.where(items.scenario[span] == DEAD, _NOT_HELD, _draw_keys(items, span))
        recounted, rows = np.flatnonzero(old != new), as_indices(span)
        for scenario, places in groups(self.scenario.take(rows.take(recounted))):
            counts, arrived = self._shares[scenario].counts, new.take(recounted[places])
            np.subtract.at(counts, old.take(recounted[places]), 1)
            np.add.at(counts, arrived[arrived != _NOT_HELD], 1)
        self.key[span], self._held = new, self._held - np.count_nonzero(new.take(recounted) == _NOT_HELD)

        casts, stamp = items.casts_on[span] != 0, items.stamp[span].max()
        if (stamp > self._stamp or len(recounted)) and (casts | self.casts[span]).any():
            self.casters_version = next(_clock)
        self.casts[span], self._stamp = casts, max(stamp, self._stamp)

        if not self._held:
            self.free_buffers()
        elif self.buffers:
            self.moved.add(rows)
            if not only_moved:
                self.changed.add(rows)
            elif items.scenarios.any_need & Needs.DEFORMATIONS:  # a pose changes the box too
                self.changed.add(rows[items.bins.needs.take(new >> 1) & Needs.DEFORMATIONS != 0])

    def lend_matrices(self, count: int) -> F32:
        """An array for a command. Fresh pages cost three times the copy, so the last one's is used if that is gone."""
        is_free = self._spare and self._spare[1]() is None and count <= len(self._spare[0]) <= 4 * count
        whole = self._spare[0] if self._spare and is_free else np.empty((count, 4, 4), np.float32)
        self._spare = whole, weakref.ref(lent := whole[:count])
        return lent

    def free_buffer(self, name: Hashable) -> None:
        self.queue.free(self.buffers.pop(name, None))

    def free_buffers(self) -> None:
        """They are filled anew when they are next needed."""
        for name in list(self.buffers):
            self.free_buffer(name)
        self.moved, self.changed, self.failures, self._spare = Log(), Log(), self.queue.failures, None


def _draw_keys(items: DrawItems, span: Span) -> Ints:
    return 2 * items.bin[span] + items.mirrored[span]


def _sorted(items: DrawItems, rows: Ints) -> tuple[Ints, Ints]:
    """Those rows in drawing order, and what they are sorted by."""
    keys = items.bin.take(rows).astype(np.int64) << 32 | items.instance.take(rows)
    order = keys.argsort(kind="stable")
    return rows.take(order), keys.take(order)
