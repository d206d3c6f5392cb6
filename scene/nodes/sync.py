"""Keeps the server in step with a scene's nodes. Every change reaches it at once, in plural calls."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Concatenate, ParamSpec, Self, TypeVar

import numpy as np

from ...core.arrays import F64, Array, Bools, Floats, Ints
from ...core.errors import UsageError
from ...core.guard import guard_of, guarded, uninterrupted
from ...core.rid import RIDArray
from ...core.up import Up
from ...servers.rendering.materials.parameters import TextureMap
from ...servers.rendering.server import RenderingServer, companion
from ..model import NONE, Animated, Lens
from ..rids import free_living
from .affine import scatter
from .crowds import Crowds
from .emitters import Emitters
from .lights import Lights
from .morphs import Morphs
from .playback import Players, PlayerTable
from .prefab import Prefab
from .resources import Geometry, SharedResources
from .skinning import Skins
from .slots import distinct
from .table import NodeTable
from .updates import UpdateCache

FIRST_SERVER_ID = 100_000_001  # of instances that are put into a scene by hand; nodes count from 1

P = ParamSpec("P")
T = TypeVar("T")


def _despite_frees(method: Callable[Concatenate["NodeSync", P], T]) -> Callable[Concatenate["NodeSync", P], T]:
    """A user may free a node's RIDs by hand. When the server refuses one, they are forgotten, and the call repeated."""

    @functools.wraps(method)
    def call(sync: "NodeSync", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return method(sync, *args, **kwargs)
        except UsageError:
            if not sync.forget_freed():
                raise
            return method(sync, *args, **kwargs)

    return call


class NodeSync:
    """A scene's nodes, and the scenario of instances that follows them. Nodes are named by their rows."""

    freed_message = "This scene has been freed, and its nodes with it. Load or create it again."

    def __init__(self, server: RenderingServer, up: Up = "y") -> None:
        self.server, self._guard = server, guard_of(server)
        self.up: Up = up
        self.resources = companion(server, SharedResources)
        self.scenario = server.scenario_create(first_id=FIRST_SERVER_ID)
        self.nodes = nodes = NodeTable()
        self.lights, self.skins, self.morphs = Lights(server), Skins(server, nodes), Morphs(server, nodes)
        self.emitters = Emitters(self.resources)
        self.players = Players(nodes, self)
        self.crowds = Crowds(server, nodes, self.players)
        self.lenses: dict[int, Lens] = {}
        self.variant: str | None = None
        self.freed = False
        self.revision = 0  # rises whenever bounds may have changed
        self._updates = UpdateCache(server, nodes, self.skins, self.crowds)
        self._added: list[Ints] = []

    def close(self) -> None:
        self.freed = True
        self._remove(np.flatnonzero(self.nodes.serials))
        self._updates.clear()
        free_living(self.server, [self.scenario])

    def alive(self) -> Self:
        if self.freed:
            raise UsageError(self.freed_message)
        return self

    def geometry(self, row: int) -> Geometry | None:
        return self.resources.geometries.get(self.nodes.geometry.item(row))

    def local(self, rows: Ints) -> F64:
        """Read transforms through this and `world`, since the table's may be stale in a crowd."""
        self.bring_up_to_date(rows)
        return self.nodes.local.take(rows, axis=0)

    def world(self, rows: Ints) -> F64:
        self.bring_up_to_date(rows)
        return self.nodes.world.take(rows, axis=0)

    def bring_up_to_date(self, rows: Ints) -> None:
        if self.crowds.tops:
            uninterrupted(self._guard.call, self.crowds.bring_up_to_date, rows, self.revision)

    # Adding and freeing

    @contextmanager
    def adding(self) -> Iterator[None]:
        """What is added within is put in place at its end, or taken back if an exception leaves it."""
        outer, self._added = self._added, []
        with self.resources.uploading():
            try:
                yield
                if self._added:
                    self.refresh(np.concatenate(self._added))
            except BaseException:
                if self._added:
                    self._remove(self.nodes.below(np.concatenate(self._added)))
                raise
            finally:
                self._added = outer

    def allocate(self, count: int) -> Ints:
        """Call it within `adding`, and then link them."""
        rows = self.nodes.allocate(count)
        self.nodes.ids[rows] = rows + 1
        self._added.append(rows)
        return rows

    def add_empty(self, name: str, parent: int, transforms: F64) -> Ints:
        self.crowds.attach(np.array([parent]), self.revision)
        rows = self.allocate(len(transforms))
        self.nodes.names[rows], self.nodes.local[rows] = name, transforms
        self.nodes.link(rows, np.full(len(rows), parent))
        return rows

    def spawn(self, prefab: Prefab, parents: Ints) -> Ints:
        """A copy under each parent. Returns their rows, as (copies, nodes)."""
        rows = self.allocate(len(parents) * len(prefab)).reshape(len(parents), len(prefab))
        self.fill(rows, prefab, parents)
        return rows

    def fill(self, rows: Ints, prefab: Prefab, parents: Ints) -> None:
        """Make each line of empty rows into a copy of a prefab."""
        nodes, flat = self.nodes, rows.ravel()
        if not rows.size:
            return
        self.crowds.attach(parents, self.revision)
        nodes.link(flat, np.where(prefab.parents == NONE, parents[:, None], rows[:, prefab.parents]).ravel())
        for name, values in prefab.columns.items():
            getattr(nodes, name)[rows] = values
        self.resources.retain(np.concatenate([nodes.geometry[flat], nodes.material[flat]]))
        self._add_instances(flat[nodes.geometry[flat] != 0])
        for node, lens in prefab.lenses.items():
            self.lenses |= dict.fromkeys(rows[:, node].tolist(), lens)
        if prefab.lights:
            rids = np.concatenate([self.lights.add(rows[:, node], light) for node, light in prefab.lights.items()])
            nodes.light_instance[rows[:, list(prefab.lights)].T.ravel()] = self._create_instances(rids)
        for node, emitter in prefab.emitters.items():
            self._show(rows[:, node], np.array([self.emitters.add(row, emitter) for row in rows[:, node].tolist()]))
        if prefab.originals is not None:
            self._copy_settings(nodes.instance[rows], prefab.originals)
        for node, weights in prefab.weights.items():
            self.morphs.add(rows[:, node], weights)
        self.skins.add(prefab.rigs, rows)
        for player in prefab.players:
            self.players.add(player, rows)

    def strip(self, rows: Ints) -> None:
        """Leave only empty nodes at these rising rows."""
        nodes = self.nodes
        self.crowds.release(rows, self.revision)
        self.players.remove(rows)
        self.skins.remove(rows)
        self.morphs.remove(rows)
        instances = np.concatenate([nodes.instance[rows], nodes.light_instance[rows]])
        free_living(self.server, instances[instances != 0])
        self.lights.remove(rows)
        self.emitters.remove(rows)
        for row in self.lenses.keys() & (rows.tolist() if self.lenses else ()):
            del self.lenses[row]
        self.resources.release(np.concatenate([nodes.geometry[rows], nodes.material[rows]]))
        for column in (nodes.instance, nodes.light_instance, nodes.geometry, nodes.material, nodes.armature):
            column[rows] = 0
        nodes.joint[rows] = 0
        nodes.touch(rows)
        self.revision += 1

    @guarded
    def free(self, rows: Ints) -> None:
        """With their subtrees."""
        rows = self.nodes.below(rows)
        self.skins.require_unneeded(rows)
        self._remove(rows)

    # Changing

    @guarded
    def move(self, *parts: tuple[Ints, F64]) -> None:
        """Set the local transforms of rows, unless the server refuses the outcome."""
        local = self.nodes.local
        rows = np.concatenate([rows for rows, _ in parts]) if parts else self.nodes.parents[:0]
        self.crowds.attach(rows, self.revision)
        before = local.take(rows, axis=0)
        for some, transforms in parts:
            scatter(local, some, transforms)
        try:
            self.refresh(rows, visibility=False)
        except UsageError:
            local[rows] = before
            self.refresh(rows, visibility=False)
            raise

    @guarded
    def switch(self, column: Array, rows: Ints, values: Array) -> None:
        """Write to `visible` or `active`."""
        column[rows] = values
        self.refresh(rows, transforms=False)

    @guarded
    def reparent(self, rows: Ints, parents: Ints, transforms: F64) -> None:
        """The rows are distinct."""
        nodes = self.nodes
        if (looped := nodes.find_cycle(rows, parents)) is not None:
            raise UsageError(
                f"Cannot put the node {nodes.names[looped]!r} under itself or one of its descendants. "
                "Give that one another parent first."
            )
        self.crowds.attach(np.concatenate([rows, parents]), self.revision)
        before, moving = (nodes.parents[rows], nodes.local[rows]), nodes.parents[rows] != parents
        nodes.link(rows[moving], parents[moving])
        nodes.local[rows] = transforms
        try:
            self.refresh(rows)
        except UsageError:
            nodes.link(rows[moving], before[0][moving])
            nodes.local[rows] = before[1]
            self.refresh(rows)
            raise

    @_despite_frees
    def pose_crowd(self, table: PlayerTable, slots: Ints) -> Bools:
        self.revision += 1
        return self.crowds.pose(table, slots)

    @guarded
    @_despite_frees
    def set_weights(self, rows: Ints, weights: Floats) -> None:
        self.morphs.set(rows, weights)
        self.revision += 1

    @guarded
    def set_parameter(self, target: Animated, rows: Ints, values: F64) -> None:
        """What an animation changes besides poses. Copies share their materials, which take the last of the values."""
        if target.owner == "material":
            _set_material_parameter(self.server, target, values[-1])
        elif target.owner == "light":
            self.lights.set_parameter(rows, target.name, values if values.shape[1] > 1 else values[:, 0])
        elif target.owner == "blend_shape":
            weights = np.array([self.morphs.get(row) for row in rows.tolist()])
            weights[:, int(target.name)] = values[:, 0]
            self.set_weights(rows, weights)
        elif target.owner == "lens":
            for row, (value,) in zip(rows.tolist(), values.tolist(), strict=True):
                self.lenses[row] = replace(self.lenses[row], **{target.name: value})
        elif (changed := self.nodes.visible[rows] != (values[:, 0] >= 0.5)).any():
            self.switch(self.nodes.visible, rows[changed], values[changed, 0] >= 0.5)

    @guarded
    @_despite_frees
    def set_ids(self, rows: Ints, ids: Array) -> None:
        rows, ids = self._spread(rows, ids, self.nodes.model_root[rows])
        instances = self.nodes.instance[rows]
        self.server.instances_set_ids(instances[instances != 0], ids[instances != 0])
        self.nodes.ids[rows] = ids

    @guarded
    @_despite_frees
    def set_materials(self, rows: Ints, materials: RIDArray) -> None:
        """0 gives a mesh its own materials back."""
        rows, materials = self._spread(rows, materials, self._are_groups(rows))
        self._send_materials(rows, materials)
        each = distinct(rows)
        before, self.nodes.material[rows] = self.nodes.material[each], materials
        self.resources.retain(self.nodes.material[each])
        self.resources.release(before)

    @guarded
    @_despite_frees
    def set_tints(self, rows: Ints, tints: Floats) -> None:
        rows, tints = self._spread(rows, tints, self._are_groups(rows))
        self._send_tints(rows, tints)
        self.nodes.tint[rows] = tints

    def set_geometry(self, rows: Ints, base: int) -> None:
        """Swap the mesh of distinct rows for another, or for none."""
        nodes = self.nodes
        self.forget_freed()
        before, nodes.geometry[rows] = nodes.geometry[rows], base
        nodes.origin[rows] = self.resources.geometries[base].origin if base else 0
        self.resources.retain(nodes.geometry[rows])
        for instance in filter(None, nodes.instance[rows].tolist()):
            self.server.instance_set_base(instance, base or None)
        self.resources.release(before)
        nodes.touch(rows)
        self.refresh(rows, visibility=False)

    @_despite_frees
    def refresh(self, rows: Ints, *, transforms: bool = True, visibility: bool = True) -> None:
        """Evaluate the subtrees of these rows, and move and hide what follows them."""
        if len(rows):
            self.revision += 1
            update = self._updates.below(rows, whole=visibility)
            if visibility:
                update.show()
            if transforms:
                update.place()

    def forget_freed(self) -> bool:
        """Tell whether there was anything to forget."""
        used = (
            np.concatenate([self.nodes.instance, self.nodes.skeleton]) if self.crowds.tops else self.nodes.instance[:0]
        )
        if not self.server.rids_are_alive(used[used != 0]).all():
            self.crowds.attach(np.flatnonzero(self.nodes.detached), self.revision)
        found = self.skins.forget_freed()
        for rids in (self.nodes.instance, self.nodes.light_instance):
            freed = (rids != 0) & ~self.server.rids_are_alive(rids)
            rids[freed], found = 0, found or bool(freed.any())
        if found:
            self._updates.clear()
        return found

    def _remove(self, rows: Ints) -> None:
        self.strip(rows)
        self.nodes.release(rows)

    def _add_instances(self, rows: Ints) -> None:
        if not len(rows):
            return
        nodes = self.nodes
        bases = distinct(nodes.geometry[rows])
        which = bases.searchsorted(nodes.geometry[rows])
        nodes.origin[rows] = np.array([self.resources.geometries[base].origin for base in bases.tolist()])[which]
        self._show(rows, nodes.geometry[rows])

    def _show(self, rows: Ints, bases: RIDArray) -> None:
        nodes, server = self.nodes, self.server
        instances = nodes.instance[rows] = self._create_instances(bases)
        server.instances_set_ids(instances, nodes.ids[rows])
        if len(some := rows[nodes.material[rows] != 0]):
            some = some[server.rids_are_alive(nodes.material[some])]
            self._send_materials(some, nodes.material[some])
        if len(some := rows[(nodes.tint[rows] != 1).any(axis=1)]):
            self._send_tints(some, nodes.tint[some])

    def _copy_settings(self, instances: RIDArray, originals: RIDArray) -> None:
        """Layers and shadow casting, which only the server holds. `instances` has a line for each copy."""
        wanted = (instances != 0) & self.server.rids_are_alive(originals)
        self.server.instances_copy_settings(instances[wanted], np.broadcast_to(originals, wanted.shape)[wanted])

    def _create_instances(self, bases: RIDArray) -> RIDArray:
        return self.server.instances_create(bases, self.scenario, np.broadcast_to(np.eye(4), (len(bases), 4, 4)))

    def _send_materials(self, rows: Ints, materials: RIDArray) -> None:
        instances = self.nodes.instance[rows]
        drawn, given = instances != 0, materials != 0
        self.server.instances_set_material_overrides(instances[drawn & given], materials[drawn & given])
        self.server.instances_set_material_overrides(instances[drawn & ~given], None)

    def _send_tints(self, rows: Ints, tints: Floats) -> None:
        instances = self.nodes.instance[rows]
        self.server.instances_set_colors(instances[instances != 0], tints[instances != 0])

    def _are_groups(self, rows: Ints) -> Bools:
        return self.nodes.model_root[rows] | (self.nodes.geometry[rows] == 0)

    def _spread(self, rows: Ints, values: np.ndarray, groups: Bools) -> tuple[Ints, np.ndarray]:
        """Add what is below the `groups` among the rows, with the value of the nearest. Given rows come last."""
        if not (groups := groups & (self.nodes.child_counts[rows] > 0)).any():
            return rows, values
        below = self.nodes.below(rows[groups])
        inherited = values[groups][self.nodes.nearest_among(below, rows[groups])]
        return np.concatenate([below, rows]), np.concatenate([inherited, values])


def _set_material_parameter(server: RenderingServer, target: Animated, numbers: F64) -> None:
    material, (name, _, part) = target.holder, target.name.partition(".")
    if not isinstance(material, int) or not server.rids_are_alive([material]).all():
        return
    value = tuple(numbers.tolist()) if len(numbers) > 1 else numbers.item()
    if not part:
        server.material_set_param(material, name, value)
    elif isinstance(found := server.material_get_param(material, name), TextureMap):
        server.material_set_param(material, name, replace(found, **{part: value}))
