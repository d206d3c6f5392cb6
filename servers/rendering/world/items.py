"""The table of all that can be drawn. An item is one surface of one instance, or of one copy in a multimesh.

The table is sorted by scenario and then by instance, so a scenario is a range of rows. New items join an unsorted tail
and freed ones stay as dead rows, until those reach an eighth of the table and it is compacted. So a change costs what
it touches. Nothing outside may keep an item's row from one frame to the next.
"""

import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ....core.arrays import F32, F64, Bools, Floats, Ints
from ....core.columns import Columns
from ....core.rid import Kind, RIDArray, kinds_of, rows_of
from ..materials.traits import Needs
from ..options import DeviceCulling
from ..storage.changes import sorted_set
from ..storage.instances import SHADOW_CASTING, Instances, compact
from .billboards import swept_halves
from .bins import NOTHING, Bin
from .blocks import Blocks
from .bounds import bounding_spheres, deformed_boxes, world_boxes
from .drawables import BaseGeometry
from .expansion import Expander
from .indexing import Span, as_indices, expand, groups, ranges, starts_of
from .summaries import ScenarioSummaries

if TYPE_CHECKING:
    from .device_items import DeviceItems, DeviceShare

DEAD = -1  # in place of a scenario
_LEAST_COMPACTED = 64  # rows of the tail and dead ones
_LEAST_BLOCKED = 2048  # items in a scenario, below which a coarse test spares nothing
_USED_AS: dict[int, str] = {Kind.MESH: "mesh", Kind.MATERIAL: "material", Kind.SKELETON: "skeleton"}  # or else a base

# For each of SHADOW_CASTING: whether cameras see an instance, and whether it casts.
_SEEN = np.array([setting != "shadows_only" for setting in SHADOW_CASTING])
_CASTS = np.array([setting != "off" for setting in SHADOW_CASTING])
_IDENTITY = np.eye(4, dtype=np.float32)
_clock = itertools.count(1)  # one for all tables, so that no two states ever share a version


class _InstanceItems(Columns):
    """Where the items of each instance are."""

    def __init__(self) -> None:
        super().__init__()
        self.first = self.column("first", np.int64, 0)
        self.count = self.column("count", np.int64, 0)  # 0: it is not in the table
        self.scenario = self.column("scenario", np.int32, 0)
        self.has_copies = self.column("has_copies", np.bool_, False)


class DrawItems(Columns):
    """Arrays with a row for each item. The methods that change it take sorted rows of `instances`."""

    def __init__(self, expander: Expander, instances: Instances) -> None:
        super().__init__()
        self.storage, self.bins, self.instances, self._expander = expander.storage, expander.bins, instances, expander
        self.scenario = self.column("scenario", np.int32, DEAD)
        self.instance = self.column("instance", np.int32, 0)
        self.copy = self.column("copy", np.int32, 0)  # its number in a multimesh
        self.bin = self.column("bin", np.int32, NOTHING)
        self.base = self.column("base", np.int64, 0)  # these four are the RIDs whose changes concern it
        self.mesh = self.column("mesh", np.int64, 0)
        self.material = self.column("material", np.int64, 0)
        self.skeleton = self.column("skeleton", np.int64, 0)
        self.transform = self.column("transform", np.float32, _IDENTITY)
        self.mirrored = self.column("mirrored", np.bool_, False)
        self.box = self.column("box", np.float32, np.zeros((2, 3)))  # centre and half size, in its own space
        self.reach = self.column("reach", np.float32, 0)  # of that box from its origin; infinite if it has no bounds
        self.seen_on = self.column("seen_on", np.int32, 0)  # the layers on which cameras see it
        self.casts_on = self.column("casts_on", np.int32, 0)
        self.stamp = self.column("stamp", np.int64, 0)  # the version at which its shadow last changed
        self.remainder: F32 | None = None  # what float32 lost of the translation, once something lies far out
        self.tint: F32 | None = None  # once something has a colour of its own
        self.spheres = np.zeros((4, 1), np.float32)  # centres and radii, laid out for the first test of culling

        self.scenarios = ScenarioSummaries()
        self.lights: Ints = np.zeros(0, np.int64)  # rows of instances, in order
        self.size = self.sorted = self._dead = 0  # counts of rows
        self.device_culling: DeviceCulling | None = None
        self._on_device: DeviceItems | None = None
        self._of_instance = _InstanceItems()
        self._blocks: dict[int, Blocks] = {}
        self._lookups: dict[str, tuple[RIDArray, Ints]] = {}

    def add(self, rows: Ints, scenarios: Ints, adapt: Callable[[Bin], Bin] | None = None) -> None:
        """Add instances that are not in the table. If this raises, nothing has changed."""
        instances, of_instance = self.instances, self._of_instance
        parts = self._expander.expand(instances, rows, adapt)
        if not len(parts.bin):
            return
        of_instance.reserve(len(instances.rids))
        self.scenarios.reserve(int(scenarios.max()) + 1)
        of_instance.scenario[rows] = scenarios
        firsts = np.flatnonzero(np.concatenate(((True,), parts.instance[1:] != parts.instance[:-1])))
        rows, counts = parts.instance[firsts], np.add.reduceat(parts.copies, firsts)
        of_instance.first[rows], of_instance.count[rows] = self.size + starts_of(counts), counts
        of_instance.has_copies[rows] = parts.has_copies[firsts]

        part, copy = expand(parts.copies)
        new = slice(self.size, self.size + len(part))
        self._make_room(new.stop)
        self.size, instance, bin = new.stop, parts.instance[part], parts.bin[part]
        self.scenario[new], self.instance[new], self.copy[new] = of_instance.scenario[instance], instance, copy
        self.bin[new], self.mesh[new], self.material[new] = bin, parts.mesh[part], parts.material[part]
        self.base[new], self.skeleton[new] = instances.base[instance], instances.skeleton[instance]
        self.bins.count_users(parts.bin, 1)
        self.scenarios.count(of_instance.scenario[parts.instance], self.bins.needs[parts.bin], parts.copies)
        if len(lights := rows[self.storage.lights.alive(instances.base[rows])]):
            self.lights = sorted_set(self.lights, lights)

        self._set_layers(rows, new)
        self._set_boxes(new)
        self._set_tints(rows, new)
        self._set_transforms(rows, new)
        self._finish(rows, new)

    def remove(self, rows: Ints) -> None:
        rows, items = self._find(rows)
        if not len(rows):
            return
        self._begin(rows, items)
        bins, scenarios, items = self.bin[items], self.scenario[items], as_indices(items)
        self.bins.count_users(bins[self.copy[items] == 0], -1)
        self.scenarios.count(scenarios, self.bins.needs[bins], -np.ones(len(bins), np.int64))
        self.scenarios.version[scenarios] = next(_clock)
        if (bins == NOTHING).any():
            self.lights = np.setdiff1d(self.lights, rows, assume_unique=True)
        self.scenario[items], self.seen_on[items], self.casts_on[items] = DEAD, 0, 0
        self._of_instance.count[rows] = 0
        self._dead += len(items)
        self._tell_device(items)

    def repeat(self, items: Ints, bins: Ints) -> Ints:
        """Append these items again, in other bins. Their instances lose track of them: for short-lived tables."""
        new = np.arange(self.size, self.size + len(items))
        self._make_room(self.size + len(items))
        self.size += len(items)
        for name in self._blanks:
            getattr(self, name)[new] = getattr(self, name)[items]
        self.spheres[:, new], self.bin[new], self.copy[new] = self.spheres[:, items], bins, 0
        self.bins.count_users(bins, 1)
        self.scenarios.count(self.scenario[new], self.bins.needs[bins], np.ones(len(new), np.int64))
        return new

    def discard(self) -> None:
        """Let go of the bins, when a short-lived table has been drawn."""
        held = (self.scenario[: self.size] != DEAD) & (self.copy[: self.size] == 0)
        self.bins.count_users(self.bin[: self.size][held], -1)
        self.bins.evict_unused(all=False)

    def move(self, rows: Ints) -> None:
        rows, items = self._find(rows)
        if len(rows):
            self._begin(rows, items)
            self._set_transforms(rows, items)
            if self.scenarios.any_need & Needs.DEFORMATIONS:
                self._set_boxes(items)
            self._finish(rows, items)
            self._tell_device(items, only_moved=True)

    def reshape(self, rows: Ints) -> None:
        rows, items = self._find(rows)
        if len(rows):
            self._begin(rows, items)
            for number in set(np.unique(self.bin[items]).tolist()) - {NOTHING}:
                self.bins.update_box(number)
            self._set_boxes(items)
            self._finish(rows, items)
            self._tell_device(items)

    def switch(self, rows: Ints) -> None:
        rows, items = self._find(rows)
        if len(rows):
            self._begin(rows, items)
            self._set_layers(rows, items)
            self._finish(rows, items, moved=False)
            self._tell_device(items)

    def restyle(self, rows: Ints) -> None:
        rows, items = self._find(rows)
        if len(rows):
            self._set_tints(rows, items)
            self.scenarios.version[self._of_instance.scenario[rows]] = version = next(_clock)
            cut_out = self.bins.needs[self.bin[items]] & Needs.MATERIAL_FOR_OUTLINE != 0
            self.stamp[as_indices(items)[cut_out]] = version
            self._tell_device(items)

    def compact_if_due(self) -> None:
        if self.size - self.sorted + self._dead <= max(self.size // 8, _LEAST_COMPACTED):
            return
        alive = np.flatnonzero(self.scenario[: self.size] != DEAD)
        keys = self.scenario[alive].astype(np.int64) << 32 | self.instance[alive]
        if len(alive) < self.size or (keys[1:] < keys[:-1]).any():
            order = alive[keys.argsort(kind="stable")]
            self.reorder(order)
            self.spheres[:, : len(order)] = self.spheres[:, order]
            instance = self.instance[: len(order)]
            firsts = np.flatnonzero(np.diff(instance, prepend=-1))
            self._of_instance.first[instance[firsts]] = firsts
        self.size = self.sorted = len(alive)
        self.scenarios.set_ranges(self.scenario[: self.size])
        self._dead, self._blocks, self._lookups = 0, {}, {}
        if self._on_device:
            self._on_device.free_buffers()
            self._on_device = None

    def device_share(self, scenarios: Ints, views: int) -> "DeviceShare | None":
        """What the device culls for views of these scenarios, in an atlas of so many. None: NumPy culls all."""
        rule, scenario = self.device_culling, scenarios.item(0)
        if not rule or self.scenarios.item_counts[scenario] < rule.least_items or (scenarios != scenario).any():
            return None
        if not self._on_device:
            from .device_items import DeviceItems

            self._on_device = DeviceItems(self, rule)
        return self._on_device.share(self, scenario, views)

    def holds(self, rows: Ints) -> Bools:
        self._of_instance.reserve(len(self.instances.rids))
        return self._of_instance.count[rows] > 0

    def scenario_of(self, rows: Ints) -> Ints:
        return self._of_instance.scenario[rows]

    def users(self, rids: Ints) -> Ints:
        """The instances that are drawn with any of these resources, or are in any of these scenarios."""
        found, rids = [], rids.astype(np.int64, copy=False)
        for kind, places in groups(kinds_of(rids)):
            if kind == Kind.SCENARIO:
                self.scenarios.reserve(len(self.storage.scenarios.rids))
                found.append(self.members(sorted_set(rows_of(rids[places])))[0])
            else:
                found += self._look_up(_USED_AS.get(kind, "base"), rids[places])
        items = np.concatenate(found)
        return sorted_set(self.instance[items[self.scenario[items] != DEAD]].astype(np.int64))

    def members(self, scenarios: Ints) -> tuple[Ints, Ints]:
        """Pairs of an item, which may be dead, and the place in `scenarios` of its scenario."""
        starts = self.scenarios.start[scenarios]
        place, nth = expand(self.scenarios.end[scenarios] - starts)
        items = starts[place] + nth
        if self.sorted == self.size:
            return items, place
        tail = self.scenario[self.sorted : self.size]
        order = tail.argsort(kind="stable")
        first, end = tail[order].searchsorted((scenarios, scenarios + 1))
        tail_place, nth = expand(end - first)
        return np.concatenate((items, self.sorted + order[first[tail_place] + nth])), np.concatenate(
            (place, tail_place)
        )

    def near(self, scenario: int, planes: F32 | None) -> Span:
        """A scenario's items, in the order of the table, less some that lie outside all of these frustums."""
        found: Span = slice(self.scenarios.start.item(scenario), self.scenarios.end.item(scenario))
        if planes is not None and found.stop - found.start >= _LEAST_BLOCKED:
            if scenario not in self._blocks:
                self._blocks[scenario] = Blocks(found)
            found = self._blocks[scenario].candidates(self.spheres, planes)
        if self.sorted < self.size and len(tail := (self.scenario[self.sorted : self.size] == scenario).nonzero()[0]):
            return np.concatenate((as_indices(found), self.sorted + tail))
        return found

    def world_boxes(self, items: Span) -> tuple[F32, F32]:
        """The centres and half sizes of boxes along the world's axes."""
        return world_boxes(self.transform[items], self.box[items])

    def precise_centers(self, items: Ints) -> F64:
        """Of their boxes, in the world."""
        transforms = self.transform.take(items, axis=0)
        centers = np.einsum("nij,nj->ni", transforms[:, :3, :3], self.box[items, 0]) + transforms[:, :3, 3].astype(
            float
        )
        return centers if self.remainder is None else centers + self.remainder.take(items, axis=0)

    def bounds(self, scenarios: Ints) -> F64:
        """(N, 2, 3) corners of all that is seen or casts shadows in each scenario; NaN if there is nothing."""
        if len(unknown := scenarios[~self.scenarios.has_bounds[scenarios]]):
            unknown = sorted_set(unknown)
            self.scenarios.set_bounds(unknown, *self._extents(self.members(unknown)[0]))
        return self.scenarios.bounds[scenarios].astype(np.float64)

    def loose_bounds(self, scenarios: Ints) -> F64:
        """Those, widened by what float32 may have rounded away far out."""
        bounds = self.bounds(scenarios)
        return bounds if self.remainder is None else bounds + 2e-7 * abs(bounds) * ((-1,), (1,))

    def _find(self, rows: Ints) -> tuple[Ints, Span]:
        """Those of the instances that are in the table, and their items."""
        of_instance = self._of_instance
        of_instance.reserve(len(self.instances.rids))
        span = compact(rows)
        firsts, counts = of_instance.first[span], of_instance.count[span]
        if len(rows) == 1:
            return rows[counts > 0], slice(firsts.item(), firsts.item() + counts.item())
        if (counts == 1).all():
            return rows, compact(firsts.copy())
        return rows[counts > 0], compact(ranges(firsts, counts))

    def _look_up(self, column: str, rids: RIDArray) -> tuple[Ints, Ints]:
        """The first copies that have one of these in a column: by an index in the sorted rows, and then in the tail."""
        values: RIDArray = getattr(self, column)
        if column not in self._lookups:
            items = np.flatnonzero((self.copy[: self.sorted] == 0) & (values[: self.sorted] != 0))
            items = items[values[items].argsort(kind="stable")]
            self._lookups[column] = values[items], items
        keys, items = self._lookups[column]
        first, end = keys.searchsorted((rids, rids + 1))
        tail = values[self.sorted : self.size]
        in_tail = rids.take(rids.searchsorted(tail), mode="clip") == tail
        return items[ranges(first, end - first)], self.sorted + np.flatnonzero(in_tail)

    def _tell_device(self, items: Span, *, only_moved: bool = False) -> None:
        if self._on_device:
            self._on_device.note(self, items, only_moved=only_moved)

    def _make_room(self, size: int) -> None:
        self.reserve(size)
        if (missing := len(self.bin) - self.spheres.shape[1]) > 0:
            self.spheres = np.concatenate((self.spheres, np.zeros((4, missing), np.float32)), axis=1)

    def _begin(self, rows: Ints, items: Span) -> None:
        """Come before a change to what some items cover."""
        if not self.scenarios.any_bounds:
            return
        if 16 * len(self.bin[items]) > self.size:  # starting afresh is cheaper
            self.scenarios.has_bounds[self._of_instance.scenario[rows]] = False
        else:
            self.scenarios.adjust_bounds(*self._extents(items), -1)

    def _finish(self, rows: Ints, items: Span, *, moved: bool = True) -> None:
        """Come after it."""
        if moved:
            if self.scenarios.any_need & Needs.BILLBOARD:
                self._sweep_boxes(items)
            self.spheres[:, items], self.mirrored[items] = bounding_spheres(self.transform[items], self.reach[items])
            for blocks in self._blocks.values():
                blocks.note_moves(items)
        scenarios = self._of_instance.scenario[compact(rows)]
        if self.scenarios.any_bounds and self.scenarios.has_bounds[scenarios].any():
            self.scenarios.adjust_bounds(*self._extents(items), 1)
        self.stamp[items] = self.scenarios.version[scenarios] = next(_clock)

    def _extents(self, items: Span) -> tuple[Ints, F32]:
        """The scenarios and the corners of those that are seen or cast shadows."""
        shown = as_indices(items)[self.seen_on[items] | self.casts_on[items] != 0]
        centers, halves = self.world_boxes(shown)
        return self.scenario[shown], np.stack((centers - halves, centers + halves), axis=1)

    def _set_layers(self, rows: Ints, items: Span) -> None:
        instances, owners, needs = self.instances, self.instance[items], self.bins.needs.take(self.bin[items])
        layers = instances.layers.take(owners) * (instances.visible.take(owners) & (needs != 0))
        casting = instances.casting.take(owners)
        self.seen_on[items] = layers * _SEEN.take(casting)
        self.casts_on[items] = layers * (_CASTS.take(casting) & (needs & Needs.NO_SHADOW == 0))
        for _, span, geometry in self._by_base(rows[self._of_instance.has_copies[rows]]):
            if geometry.shown is not None:
                shown = np.tile(geometry.shown, len(self.bin[span]) // len(geometry.shown))
                self.seen_on[span] *= shown
                self.casts_on[span] *= shown

    def _set_boxes(self, items: Span) -> None:
        bins, bin = self.bins, self.bin[items]
        box, needs = bins.box.take(bin, axis=0), bins.needs.take(bin)
        if (needs & Needs.DEFORMATIONS).any():
            weights = self.instances.weights_sum[self.instance[items]]
            skeletons = np.where(bins.skinned[bin], self.skeleton[items], 0)
            box = deformed_boxes(self.storage, box, bins.shape_reach[bin] * weights[:, None], skeletons)
        corner = abs(box[:, 0]) + box[:, 1]
        self.box[items] = box
        self.reach[items] = np.where(needs & Needs.NO_CULLING, np.inf, np.sqrt(np.einsum("na,na->n", corner, corner)))

    def _sweep_boxes(self, items: Span) -> None:
        turning = self.bins.needs.take(self.bin[items]) & Needs.BILLBOARD != 0
        if not turning.all():
            items = as_indices(items)[turning]
        self.box[items, 1] = swept_halves(self.transform[items], self.bins.box.take(self.bin[items], axis=0))
        self.box[items, 0] = 0

    def _set_transforms(self, rows: Ints, items: Span) -> None:
        instances, with_copies = self.instances, self._of_instance.has_copies[compact(rows)]
        if self.remainder is None and (instances.has_remainders or self.bins.has_origins):
            self.remainder = self.column("remainder", np.float32, np.zeros(3))
        if not with_copies.all():
            singles = self._find(rows[~with_copies])[1] if with_copies.any() else items
            owners = self.instance[singles]
            if isinstance(singles, slice):  # "raise" would go through a buffer
                instances.transform.take(owners, axis=0, out=self.transform[singles], mode="clip")
            else:
                self.transform[singles] = instances.transform.take(owners, axis=0)
            if self.remainder is not None:
                self.remainder[singles] = instances.remainder.take(owners, axis=0)
        for owners, span, geometry in self._by_base(rows[with_copies]):
            assert geometry.transforms is not None
            self._place_copies(owners.repeat(len(geometry.surfaces)), span, geometry.transforms, geometry.in_world)
        if self.bins.has_origins:
            self._move_to_origins(as_indices(items)[self.bins.origin[self.bin[items]].any(axis=1)])

    def _move_to_origins(self, items: Ints) -> None:
        assert self.remainder is not None
        transforms, origins = self.transform[items].astype(np.float64), self.bins.origin[self.bin[items]]
        places = np.einsum("nij,nj->ni", transforms[:, :3, :3], origins) + transforms[:, :3, 3] + self.remainder[items]
        self.transform[items, :3, 3] = places
        self.remainder[items] = places - self.transform[items, :3, 3]

    def _place_copies(self, owners: Ints, items: Span, local: Floats, in_world: bool) -> None:
        precise = self.remainder is not None or local.dtype == np.float64
        outer = self.instances.precise_transforms(owners) if precise else self.instances.transform[owners]
        if in_world:
            outer[:] = _IDENTITY
        unmoved = len(owners) == 1 and (outer == _IDENTITY).all()
        self.transform[items] = placed = local if unmoved else (outer[:, None] @ local).reshape(-1, 4, 4)
        if precise:
            if self.remainder is None:
                self.remainder = self.column("remainder", np.float32, np.zeros(3))
            self.remainder[items] = placed[:, :3, 3] - self.transform[items, :3, 3]

    def _set_tints(self, rows: Ints, items: Span) -> None:
        copies = self._by_base(rows[self._of_instance.has_copies[rows]])
        colored = [(span, geometry.colors) for _, span, geometry in copies if geometry.colors is not None]
        if self.tint is None and (colored or self.instances.has_colors):
            self.tint = self.column("tint", np.float32, np.ones(4))
        if self.tint is not None:
            self.tint[items] = self.instances.color.take(self.instance[items], axis=0)
            for span, colors in colored:
                self.tint[span] *= np.tile(colors, (len(self.bin[span]) // len(colors), 1))

    def _by_base(self, rows: Ints) -> list[tuple[Ints, Span, BaseGeometry]]:
        """For each distinct base of some instances: those instances, their items, and what it shows."""
        if not len(rows):
            return []
        by_base = groups(self.instances.base[rows])
        return [(*self._find(rows[places]), self._expander.describe(base)) for base, places in by_base]
