"""Keeping the hierarchies in step with the draw items. A change rebuilds its scenario's tree, and only the meshes
whose vertices or poses it has changed.
"""

from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from .....core.arrays import F32, F64, Ints
from .....core.errors import UsageError
from .....core.indexing import expand, groups, starts_of
from ...storage.instances import FAR
from ...storage.meshes import Surface
from ...storage.storage import Storage
from ..bins import Bin
from ..items import DrawItems
from ..world import allowing_overflow
from .materials import MATERIAL_TEXELS, MapKey, RayMaterials, flags_of, is_hit_by_rays
from .meshes import MeshTrees, bring_to_poses
from .scene import BinColumns, ItemColumns, RayScene, build_scene
from .table import RayTable
from .vertices import attribute_places, poses_of

_MOST_SCENES = 16  # that are kept, of those most recently asked for
_ANCHOR_STEP = 32.0  # metres that a far eye can move before its scenario's tree is built about another point
_REST_POSE = np.zeros((1, 0), np.float32)


class _BinTrees(NamedTuple):
    """The trees of a bin's items."""

    bin: Bin
    trees: MeshTrees
    rows: slice  # of those items, in `ItemColumns`
    instances: Ints | None  # that have a tree each; None if the bin is at rest
    pose: Ints  # each item's place among the trees


class _Contents(NamedTuple):
    """What a scenario holds, wherever that is."""

    edits: int  # of the draw items, when it was listed
    found: Ints
    placed: ItemColumns
    materials: BinColumns
    unsettled: list[_BinTrees]  # whose rows of `placed` are still to be filled, or follow poses


class _CachedScenario:
    """A scenario's tree, with what it alone uses."""

    def __init__(self) -> None:
        self.scene: RayScene | None = None
        self.contents: _Contents | None = None
        self.posed: dict[int, MeshTrees] = {}  # by bin
        self.surfaces: set[Surface] = set()  # whose trees `scene` leads to
        self.maps: set[MapKey] = set()


class RayWorld:
    """All that a server's rays are traced against."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self.table = RayTable(storage.queue)
        self._materials = RayMaterials(self.table, storage.textures)
        self._watched: set[Surface] = set()  # that tell `_free` of their end
        self._at_rest: dict[Surface, MeshTrees] = {}
        self._kept: dict[int, _CachedScenario] = {}  # by the scenario's row; the most recently used last

    @allowing_overflow
    def scene(self, items: DrawItems, scenario: int, near: F64) -> RayScene:
        """A scenario that is up to date in `items`, for rays that start near this point."""
        anchor = tuple(np.where(abs(near) > FAR, np.round(near / _ANCHOR_STEP) * _ANCHOR_STEP, 0).tolist())
        if self.table.taken:
            with suppress(UsageError):  # the table is full, perhaps of what this scenario does not need
                return self._scene(items, scenario, anchor)
        return self._scene(items, scenario, anchor)

    def _scene(self, items: DrawItems, scenario: int, anchor: tuple[float, ...]) -> RayScene:
        version = items.scenarios.version.item(scenario)
        try:
            kept = self._kept[scenario] = self._kept.pop(scenario, None) or _CachedScenario()
            if kept.scene is None or (kept.scene.version, kept.scene.anchor) != (version, anchor):
                self._drop_tree(kept)
                while len(self._kept) > _MOST_SCENES:
                    self._forget(next(iter(self._kept)))
                kept.scene = build_scene(self.table, items, *self._gather(items, scenario, kept), version, anchor)
                self._release_maps()
        except BaseException:
            self._clear()  # so no step above need be able to undo itself
            raise
        return kept.scene

    def _gather(self, items: DrawItems, scenario: int, kept: _CachedScenario) -> tuple[ItemColumns, BinColumns]:
        """If things have only moved, Python runs for no bin but those with poses."""
        found = items.members(np.array([scenario]))[0]
        found = found[items.seen_on[found] | items.casts_on[found] != 0]
        found = found[items.instance[found].argsort(kind="stable")]  # so the tree has no trace of past edits
        if not (kept.contents and kept.contents.edits == items.edits and np.array_equal(kept.contents.found, found)):
            kept.contents = self._list(items, found, kept)
        _, _, placed, materials, unsettled = kept.contents

        wanted = {
            each.trees: _REST_POSE if each.instances is None else self._poses(items, each.bin, each.instances)
            for each in unsettled
        }
        bring_to_poses(self.table, list(wanted.items()))
        for each in unsettled:
            columns = placed.root, placed.first_triangle, placed.bounds, placed.area
            for column, values in zip(columns, each.trees.in_poses(each.pose), strict=True):
                column[each.rows] = values
        unsettled[:] = [each for each in unsettled if each.instances is not None]
        return placed, materials

    def _list(self, items: DrawItems, found: Ints, kept: _CachedScenario) -> _Contents:
        bins = items.bins
        by_bin = [
            (number, found[places])
            for number, places in sorted(groups(items.bin[found]), key=lambda group: group[1][0])
            if is_hit_by_rays(bins.by_number[number], bins.needs.item(number))
        ]
        for number in kept.posed.keys() - {number for number, _ in by_bin}:
            kept.posed.pop(number).release()
        kept.surfaces = {bins.by_number[number].surface for number, _ in by_bin}

        counts = np.array([len(members) for _, members in by_bin], np.int64)
        chosen, total = np.concatenate([found[:0], *[members for _, members in by_bin]]), counts.sum()
        roots, firsts = np.zeros((2, total), np.int64)
        placed = ItemColumns(
            chosen, expand(counts)[0], roots, firsts, np.zeros((total, 2, 3), np.float32), np.zeros(total)
        )
        unsettled = [
            self._bin_trees(items, number, members, slice(start, start + len(members)), kept)
            for (number, members), start in zip(by_bin, starts_of(counts).tolist(), strict=True)
        ]
        return _Contents(items.edits, found, placed, self._describe(items, by_bin, kept), unsettled)

    def _bin_trees(self, items: DrawItems, number: int, members: Ints, rows: slice, kept: _CachedScenario) -> _BinTrees:
        bin = items.bins.by_number[number]
        surface = bin.surface
        if surface not in self._watched:
            surface.memory.callback(partial(self._free, surface))
            self._watched.add(surface)
        if not (bin.skinned or surface.shapes):
            trees = self._at_rest[surface] = self._renewed(self._at_rest.get(surface), surface, 1)
            return _BinTrees(bin, trees, rows, None, np.zeros(1, np.int64))
        instances, pose = np.unique(items.instance[members], return_inverse=True)
        trees = kept.posed[number] = self._renewed(kept.posed.get(number), surface, len(instances))
        return _BinTrees(bin, trees, rows, instances, pose)

    def _poses(self, items: DrawItems, bin: Bin, instances: Ints) -> F32:
        return poses_of(self._storage, items.instances, instances, bin.surface, bin.skinned)

    def _renewed(self, trees: MeshTrees | None, surface: Surface, count: int) -> MeshTrees:
        if trees and trees.fits(surface, count):
            return trees
        if trees:
            trees.release()
        return MeshTrees(self.table, surface, count)

    def _describe(self, items: DrawItems, by_bin: list[tuple[int, Ints]], kept: _CachedScenario) -> BinColumns:
        count, table = len(by_bin), self._storage.materials
        described = BinColumns(
            *np.zeros((3, count), np.int64),
            origin=np.zeros((count, 3)),
            records=np.zeros((count, MATERIAL_TEXELS, 4), np.uint32),
            emission=np.zeros((count, 3), np.float32),
        )
        self._materials.used = kept.maps = set()
        for nth, (number, members) in enumerate(by_bin):
            bin = items.bins.by_number[number]
            flags, values = flags_of(bin, items.bins.needs.item(number)), table[items.material.item(members[0])].values
            row = number, flags, attribute_places(bin.surface), bin.shader_origin or 0
            for column, value in zip(described, (*row, *self._materials.record(bin, flags, values)), strict=True):
                column[nth] = value
        return described

    def _drop_tree(self, kept: _CachedScenario) -> None:
        if kept.scene:
            self.table.give_back(np.array([kept.scene.root]), np.array([kept.scene.length]))
            kept.scene = None

    def _forget(self, scenario: int) -> None:
        kept = self._kept.pop(scenario)
        self._drop_tree(kept)
        for trees in kept.posed.values():
            trees.release()

    def _release_maps(self) -> None:
        self._materials.keep_only(set().union(*(each.maps for each in self._kept.values())))

    def _free(self, surface: Surface) -> None:
        self._watched.discard(surface)
        if trees := self._at_rest.pop(surface, None):
            trees.release()
        for kept in [each for each in self._kept.values() if surface in each.surfaces]:
            self._drop_tree(kept)
            kept.contents = None
            kept.surfaces.remove(surface)
            if not kept.surfaces:
                kept.maps = set()
                self._release_maps()
            for number in [number for number, trees in kept.posed.items() if trees.surface is surface]:
                kept.posed.pop(number).release()
        if self.table.taken < len(self.table.texels) // 4:  # building the rest again is the way to shrink it
            self._clear()

    def _clear(self) -> None:
        self._at_rest, self._kept = {}, {}
        self._materials = RayMaterials(self.table, self._storage.textures)
        self.table.clear()
