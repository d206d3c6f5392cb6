"""Keeping the hierarchies in step with the draw items. A change rebuilds its scenario's tree, and only the meshes
whose vertices or poses it has changed.
"""

from functools import partial

import numpy as np

from .....core.arrays import F32, F64, Ints
from ...device.resources import Format
from ...storage.instances import FAR
from ...storage.meshes import Surface
from ...storage.storage import Storage
from ...storage.texel_table import TexelTable
from ..indexing import groups
from ..items import DrawItems
from ..world import allowing_overflow
from .materials import MATERIAL_TEXELS, RayMaterials, flags_of, is_hit_by_rays
from .meshes import MeshTrees, bring_to_poses
from .scene import Materials, Placed, RayScene, build_scene
from .vertices import attribute_places, poses_of

_MOST_SCENES = 16  # that are kept, of those most recently asked for
_REST_POSE = np.zeros((1, 0), np.float32)


class _Kept:
    """A scenario's tree, with what it alone uses."""

    def __init__(self) -> None:
        self.scene: RayScene | None = None
        self.posed: dict[int, MeshTrees] = {}  # by bin
        self.maps: set[tuple[int, int]] = set()


class RayWorld:
    """All that a server's rays are traced against."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self.table = TexelTable(storage.queue, "rays", Format.RGBA32UI, "The triangles that rays are traced against")
        self._materials = RayMaterials(self.table, storage.textures)
        self._at_rest: dict[Surface, MeshTrees | None] = {}  # has every surface that rays have met
        self._kept: dict[int, _Kept] = {}  # by the scenario's row; the most recently used last

    @allowing_overflow
    def scene(self, items: DrawItems, scenario: int, near: F64) -> RayScene:
        """A scenario that is up to date in `items`, for rays that start near this point."""
        anchor = tuple((np.round(near / (2 * FAR)) * 2 * FAR).tolist())
        version = items.scenarios.version.item(scenario)
        kept = self._kept[scenario] = self._kept.pop(scenario, None) or _Kept()
        if kept.scene is None or (kept.scene.version, kept.scene.anchor) != (version, anchor):
            self._drop_tree(kept)
            while len(self._kept) > _MOST_SCENES:
                self._forget(next(iter(self._kept)))
            kept.scene = build_scene(self.table, items, *self._gather(items, scenario, kept), version, anchor)
            self._materials.keep_only(set().union(*(each.maps for each in self._kept.values())))
        return kept.scene

    def _gather(self, items: DrawItems, scenario: int, kept: _Kept) -> tuple[Placed, Materials]:
        found, bins = items.members(np.array([scenario]))[0], items.bins
        found = found[items.seen_on[found] | items.casts_on[found] != 0]
        found = found[items.instance[found].argsort(kind="stable")]  # so the tree has no trace of past edits
        by_bin = [
            (number, found[places])
            for number, places in sorted(groups(items.bin[found]), key=lambda group: group[1][0])
            if is_hit_by_rays(bins.by_number[number], bins.needs.item(number))
        ]
        for number in kept.posed.keys() - {number for number, _ in by_bin}:
            kept.posed.pop(number).release()

        meshes = [self._trees(items, number, members, kept) for number, members in by_bin]
        bring_to_poses(list({trees: poses for trees, poses, _ in meshes}.items()))
        columns = [
            (members, np.full(len(members), nth), *trees.in_poses(pose))
            for nth, ((_, members), (trees, _, pose)) in enumerate(zip(by_bin, meshes, strict=True))
        ]
        none = np.zeros(0, np.int64)
        empty = none, none, none, none, np.zeros((0, 2, 3), np.float32), np.zeros(0)
        return Placed(*map(np.concatenate, zip(empty, *columns, strict=True))), self._describe(items, by_bin, kept)

    def _trees(self, items: DrawItems, number: int, members: Ints, kept: _Kept) -> tuple[MeshTrees, F32, Ints]:
        """The trees of a bin's items, the poses that those are to have, and each item's place among them."""
        bin = items.bins.by_number[number]
        surface = bin.surface
        if surface not in self._at_rest:
            self._at_rest[surface] = None
            surface.memory.callback(partial(self._free, surface))
        if not (bin.skinned or surface.shapes):
            trees = self._at_rest[surface] = self._renewed(self._at_rest[surface], surface, 1)
            return trees, _REST_POSE, np.zeros(len(members), np.int64)
        rows, pose = np.unique(items.instance[members], return_inverse=True)
        trees = kept.posed[number] = self._renewed(kept.posed.get(number), surface, len(rows))
        return trees, poses_of(self._storage, items.instances, rows, surface, bin.skinned), pose

    def _renewed(self, trees: MeshTrees | None, surface: Surface, count: int) -> MeshTrees:
        if trees and trees.fits(surface, count):
            return trees
        renewed = MeshTrees(self.table, surface, count)
        if trees:
            trees.release()
        return renewed

    def _describe(self, items: DrawItems, by_bin: list[tuple[int, Ints]], kept: _Kept) -> Materials:
        count, table = len(by_bin), self._storage.materials
        described = Materials(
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

    def _drop_tree(self, kept: _Kept) -> None:
        if kept.scene:
            self.table.give_back(np.array([kept.scene.start]), np.array([kept.scene.length]))
            kept.scene = None

    def _forget(self, scenario: int) -> None:
        kept = self._kept.pop(scenario)
        self._drop_tree(kept)
        for trees in kept.posed.values():
            trees.release()

    def _free(self, surface: Surface) -> None:
        if trees := self._at_rest.pop(surface):
            trees.release()
        if not self._at_rest:
            for scenario in list(self._kept):
                self._forget(scenario)
            self._materials.keep_only(set())
            self.table.clear()
