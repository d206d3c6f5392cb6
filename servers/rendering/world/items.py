"""The table of all that can be drawn. An item is one surface of one instance, or of one copy in a multimesh.

The table is sorted by scenario and then by instance, so a scenario is a range of rows. New items join an unsorted tail
and freed ones stay as dead rows, until those reach an eighth of the table and it is compacted. So a change costs what
it touches. Nothing outside may keep an item's row from one frame to the next.
"""

import itertools
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import numpy as np

from ....core.arrays import F32, F64, Bools, Floats, Ints
from ....core.columns import Columns
from ....core.indexing import Span, as_indices, expand, groups, ranges, rows_at, starts_of
from ....core.rid import Kind, RIDArray, kinds_of, rows_of
from ..materials.traits import Needs
from ..options import DeviceCulling
from ..storage.changes import sorted_set
from ..storage.instances import SHADOW_CASTING, Instances
from .billboards import swept_halves
from .bins import NOTHING, Bin
from .blocks import Blocks
from .bounds import deformed_boxes, fit_spheres, world_boxes
from .expansion import Expander
from .selection import InstanceItems, Selection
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
        self.edits = 0  # how often a change other than a move was applied
        self.device_culling: DeviceCulling | None = None
        self._on_device: DeviceItems | None = None
        self.styling = 0  # a version that moves leave alone, unless they mirror an item or set `lights_move`
        self.lights_move = False  # one has, so what is derived from them follows motion
        self.light_memos: dict[Hashable, object] = {}  # what was derived from the lights, until one of them changes
        self._of_instance = InstanceItems()
        self._blocks: dict[int, Blocks] = {}
        self._lookups: dict[str, tuple[RIDArray, Ints]] = {}
        self._last_users: tuple[bytes, Ints] | None = None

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
        of_instance.has_copies[rows], of_instance.base[rows] = parts.has_copies[firsts], instances.base[rows]
        of_instance.is_light[rows] = is_light = self.storage.lights.alive(instances.base[rows])
        self._forget_places()

        part, copy = expand(parts.copies)
        new = slice(self.size, self.size + len(part))
        self._make_room(new.stop)
        self.size, instance, bin = new.stop, parts.instance[part], parts.bin[part]
        self.scenario[new], self.instance[new], self.copy[new] = of_instance.scenario[instance], instance, copy
        self.bin[new], self.mesh[new], self.material[new] = bin, parts.mesh[part], parts.material[part]
        self.base[new], self.skeleton[new] = instances.base[instance], instances.skeleton[instance]
        self.bins.count_users(parts.bin, 1)
        self.scenarios.count(of_instance.scenario[parts.instance], self.bins.needs[parts.bin], parts.copies)
        if is_light.any():
            self.lights = sorted_set(self.lights, rows[is_light])

        added = Selection(of_instance, rows)
        self._set_layers(added)
        self._set_boxes(new)
        self._set_tints(added)
        self._set_transforms(added)
        self._set_spheres(new)
        self._finish(added)

    def remove(self, rows: Ints) -> None:
        if not (chosen := self._begin(rows)):
            return
        bins, scenarios, items = self.bin[chosen.items], self.scenario[chosen.items], as_indices(chosen.items)
        self.bins.count_users(bins[self.copy[items] == 0], -1)
        self.scenarios.count(scenarios, self.bins.needs[bins], -np.ones(len(bins), np.int64))
        self._new_version(chosen)
        if chosen.has_lights:
            self.lights = np.setdiff1d(self.lights, chosen.rows, assume_unique=True)
        self.scenario[items], self.seen_on[items], self.casts_on[items] = DEAD, 0, 0
        self._of_instance.count[chosen.rows] = 0
        self._dead += len(items)
        self._tell_device(items)
        self._forget_places()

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
        if chosen := self._begin(rows):
            self._set_transforms(chosen)
            if self.scenarios.any_need & Needs.DEFORMATIONS:
                self._set_boxes(chosen.items)
            flipped, first_light = self._set_spheres(chosen.items), chosen.has_lights and not self.lights_move
            self.lights_move |= chosen.has_lights
            self._finish(chosen, restyled=flipped or first_light)
            self._tell_device(chosen.items, only_moved=True)

    def reshape(self, rows: Ints) -> None:
        if chosen := self._begin(rows):
            for number in set(np.unique(self.bin[chosen.items]).tolist()) - {NOTHING}:
                self.bins.update_box(number)
            self._set_boxes(chosen.items)
            self._set_spheres(chosen.items)
            self._finish(chosen)
            self._tell_device(chosen.items)

    def switch(self, rows: Ints) -> None:
        if chosen := self._begin(rows):
            self._set_layers(chosen)
            self._finish(chosen)
            self._tell_device(chosen.items)

    def restyle(self, rows: Ints) -> None:
        if (chosen := self._of_instance.select(rows)).count:
            self._set_tints(chosen)
            cut_out = self.bins.needs[self.bin[chosen.items]] & Needs.MATERIAL_FOR_OUTLINE != 0
            self.stamp[as_indices(chosen.items)[cut_out]] = self._new_version(chosen)
            self._tell_device(chosen.items)

    def repaint(self, rows: Ints) -> None:
        if (chosen := self._of_instance.select(rows)).count:
            self._new_version(chosen)

    def rebind(self, rows: Ints) -> None:
        """Put them in the bins of their materials' new bind groups. If this raises, they have left the table."""
        if (chosen := self._of_instance.select(rows)).count:
            stamps, scenarios = self.stamp[chosen.items].copy(), self.scenario_of(chosen.rows)
            self.remove(chosen.rows)
            self.add(chosen.rows, scenarios)
            self.stamp[self._of_instance.select(chosen.rows).items] = stamps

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
        self._dead, self._blocks, self._lookups, self.styling = 0, {}, {}, next(_clock)
        self.light_memos.clear()  # some are of scenarios that are gone
        self._forget_places()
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
        if self._last_users and self._last_users[0] == rids.tobytes():
            return self._last_users[1]
        for kind, places in groups(kinds_of(rids)):
            if kind == Kind.SCENARIO:
                self.scenarios.reserve(len(self.storage.scenarios.rids))
                found.append(self.members(sorted_set(rows_of(rids[places])))[0])
            else:
                found += self._look_up(_USED_AS.get(kind, "base"), rids[places])
        items = np.concatenate(found)
        users = sorted_set(self.instance[items[self.scenario[items] != DEAD]].astype(np.int64))
        self._last_users = rids.tobytes(), users
        return users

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

    def _forget_places(self) -> None:
        self._of_instance.forget()
        self._last_users = None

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

    def _begin(self, rows: Ints) -> Selection | None:
        """Come before a change to what some instances cover. None: the table has none of them."""
        chosen = self._of_instance.select(rows)
        if not chosen.count:
            return None
        if self.scenarios.any_bounds:
            if 16 * chosen.count > self.size:  # starting afresh is cheaper
                self.scenarios.has_bounds[chosen.scenarios] = False
            else:
                self.scenarios.adjust_bounds(*self._extents(chosen.items), -1)
        return chosen

    def _finish(self, chosen: Selection, *, restyled: bool = True) -> None:
        """Come after it."""
        if self.scenarios.any_bounds and self.scenarios.has_bounds[chosen.scenarios].any():
            self.scenarios.adjust_bounds(*self._extents(chosen.items), 1)
        self.stamp[chosen.items] = self._new_version(chosen, restyled=restyled)

    def _new_version(self, chosen: Selection, *, restyled: bool = True) -> int:
        self.scenarios.version[chosen.scenarios] = version = next(_clock)
        if restyled:
            self.styling = version
        if chosen.has_lights:
            self.light_memos.clear()
        return version

    def _set_spheres(self, items: Span) -> bool:
        """And tell whether any has changed its winding."""
        if self.scenarios.any_need & Needs.BILLBOARD:
            self._sweep_boxes(items)
        in_place = isinstance(items, slice)
        spheres = self.spheres[:, items] if in_place else np.empty((4, len(items)), np.float32)
        mirrored = fit_spheres(rows_at(self.transform, items), self.reach[items], spheres)
        if not in_place:
            self.spheres[:, items] = spheres
        for blocks in self._blocks.values():
            blocks.note_moves(items)
        if flipped := mirrored.tobytes() != self.mirrored[items].tobytes():
            self.mirrored[items] = mirrored
        return flipped

    def _extents(self, items: Span) -> tuple[Ints, F32]:
        """The scenarios and the corners of those that are seen or cast shadows."""
        shown = as_indices(items)[self.seen_on[items] | self.casts_on[items] != 0]
        centers, halves = self.world_boxes(shown)
        return self.scenario[shown], np.stack((centers - halves, centers + halves), axis=1)

    def _set_layers(self, chosen: Selection) -> None:
        items = chosen.items
        instances, owners, needs = self.instances, self.instance[items], self.bins.needs.take(self.bin[items])
        layers = instances.layers.take(owners) * (instances.visible.take(owners) & (needs != 0))
        casting = instances.casting.take(owners)
        self.seen_on[items] = layers * _SEEN.take(casting)
        self.casts_on[items] = layers * (_CASTS.take(casting) & (needs & Needs.NO_SHADOW == 0))
        for base, users in chosen.by_base:
            if (shown := self._expander.describe(base).shown) is not None:
                shown = np.tile(shown, users.count // len(shown))
                self.seen_on[users.items] *= shown
                self.casts_on[users.items] *= shown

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

    def _set_transforms(self, chosen: Selection) -> None:
        instances, (singles, owners) = self.instances, chosen.singles
        if self.remainder is None and (instances.has_remainders or self.bins.has_origins):
            self.remainder = self.column("remainder", np.float32, np.zeros(3))
        self.transform[singles] = rows_at(instances.transform, owners)
        if self.remainder is not None:
            self.remainder[singles] = rows_at(instances.remainder, owners)
        for base, users in chosen.by_base:
            geometry = self._expander.describe(base)
            assert geometry.transforms is not None
            owners = users.rows.repeat(len(geometry.surfaces))
            self._place_copies(owners, users.items, geometry.transforms, geometry.in_world)
        if self.bins.has_origins:
            items = chosen.items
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

    def _set_tints(self, chosen: Selection) -> None:
        copies = [(users, self._expander.describe(base).colors) for base, users in chosen.by_base]
        colored = [(users, colors) for users, colors in copies if colors is not None]
        if self.tint is None and (colored or self.instances.has_colors):
            self.tint = self.column("tint", np.float32, np.ones(4))
        if self.tint is not None:
            self.tint[chosen.items] = self.instances.color.take(self.instance[chosen.items], axis=0)
            for users, colors in colored:
                self.tint[users.items] *= np.tile(colors, (users.count // len(colors), 1))
