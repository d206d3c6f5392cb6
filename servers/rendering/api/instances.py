"""Instances and scenarios. A singular call is its plural twin, on one instance."""

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F64, U32, Ints
from ....core.checks import (
    as_array,
    as_bools,
    as_choice,
    as_colors,
    as_floats,
    as_integer,
    as_integers,
    as_transform,
    one_or_each,
)
from ....core.errors import UsageError
from ....core.rid import MAX_ROWS, RID, RIDArray, RIDLike, Table, as_rid, as_rids, kinds_of, rows_of
from ..storage.changes import Change
from ..storage.instances import ALL_LAYERS, SHADOW_CASTING, ShadowCasting, compact
from .base import Calls, as_placements, reference


class InstanceCalls(Calls):
    def scenario_create(self, *, first_id: int = 1) -> RID:
        """Make a world, which holds instances and which viewports show. Their default ids are `first_id` or more."""
        return RID(self.scenarios_create(1, first_id=first_id)[0])

    def scenarios_create(self, count: int, *, first_id: int = 1) -> RIDArray:
        table, first_id = self._storage.scenarios, as_integer(first_id, "first_id", 1, 2**32 - MAX_ROWS)
        rids = table.allocate(as_integer(count, "count", 0, MAX_ROWS))
        table.first_id[rows_of(rids)] = first_id
        return rids

    def scenario_set_environment(self, scenario: RIDLike, environment: RIDLike | None) -> None:
        table, environments = self._storage.scenarios, self._storage.environments
        table.environment[table.row(scenario)] = 0 if environment is None else environments.row(environment)

    def scenarios_set_environments(self, scenarios: ArrayLike, environments: ArrayLike | None) -> None:
        """One for each, one for all, or None."""
        rows = self._storage.scenarios.rows(scenarios)
        chosen = _references(environments, len(rows), "environments", self._storage.environments)
        self._storage.scenarios.environment[rows] = rows_of(chosen)

    def instance_create(
        self, base: RIDLike | None = None, scenario: RIDLike | None = None, transform: ArrayLike | None = None
    ) -> RID:
        """Make an instance. It shows once it has a base (a mesh, multimesh, particles or light) and a scenario."""
        placed = np.eye(4) if transform is None else as_transform(transform, scalar=np.float64)
        return RID(self.instances_create(None if base is None else as_rid(base), scenario, placed[None])[0])

    def instances_create(self, bases: ArrayLike | None, scenario: RIDLike | None, transforms: ArrayLike) -> RIDArray:
        """Make an instance for each of (N, 4, 4) transforms, with one base each or one for all."""
        storage, table = self._storage, self._storage.instances
        placed = as_placements(transforms, None)
        checked, scenario = self._bases(bases, len(placed)), reference(scenario, storage.scenarios)
        rids = table.allocate(len(placed))
        rows = rows_of(rids)
        span = compact(rows)
        table.base[span] = checked
        table.place(span, placed)
        self._enter(rows, scenario)
        return rids

    def instance_set_base(self, instance: RIDLike, base: RIDLike | None) -> None:
        table = self._storage.instances
        rows = np.array([table.row(instance)])
        table.base[rows] = self._bases(None if base is None else as_rid(base), 1)
        table.note(Change.REPLACED, rows)

    def instance_set_scenario(self, instance: RIDLike, scenario: RIDLike | None) -> None:
        self.instances_set_scenario(_one(instance), None if scenario is None else as_rid(scenario, "scenario RID"))

    def instances_set_scenario(self, instances: ArrayLike, scenario: ArrayLike | None) -> None:
        """Move instances to one scenario, to one each, or with None to none."""
        rows = self._storage.instances.rows(instances)
        self._enter(rows, _references(scenario, len(rows), "scenario", self._storage.scenarios))

    def instance_set_transform(self, instance: RIDLike, transform: ArrayLike) -> None:
        self.instances_set_transforms(_one(instance), as_transform(transform, scalar=np.float64)[None])

    def instances_set_transforms(self, instances: ArrayLike, transforms: ArrayLike) -> None:
        """Place N instances by (N, 4, 4) object-to-world matrices. Float64 translations keep their precision."""
        table = self._storage.instances
        count, span, distinct = table.find(instances)
        table.place(span, as_placements(transforms, count))
        table.note(Change.MOVED, distinct)

    def instance_get_transform(self, instance: RIDLike) -> F64:
        return self.instances_get_transforms(_one(instance))[0]

    def instances_get_transforms(self, instances: ArrayLike) -> F64:
        return self._storage.instances.precise_transforms(self._storage.instances.rows(instances))

    def instance_set_visible(self, instance: RIDLike, visible: bool) -> None:
        self.instances_set_visible(_one(instance), visible)

    def instances_set_visible(self, instances: ArrayLike, visible: ArrayLike) -> None:
        rows = self._storage.instances.rows(instances)
        self._storage.instances.visible[rows] = as_bools(visible, len(rows), "visible")
        self._storage.instances.note(Change.SWITCHED, rows)

    def instance_set_layer_mask(self, instance: RIDLike, mask: int) -> None:
        """Put an instance on some of 20 layers, by which cameras and lights select. It starts on the first."""
        self.instances_set_layer_masks(_one(instance), mask)

    def instances_set_layer_masks(self, instances: ArrayLike, masks: ArrayLike) -> None:
        rows = self._storage.instances.rows(instances)
        each = one_or_each(masks, rows.shape, "masks")
        self._storage.instances.layers[rows] = as_integers(each, rows.shape, "masks", 0, ALL_LAYERS)
        self._storage.instances.note(Change.SWITCHED, rows)

    def instance_set_id(self, instance: RIDLike, id: int) -> None:
        """Choose what the `id` output shows, such as a class label. At first, it is unique among live instances."""
        self.instances_set_ids(_one(instance), id)

    def instances_set_ids(self, instances: ArrayLike, ids: ArrayLike) -> None:
        rows = self._storage.instances.rows(instances)
        self._storage.instances.id[rows] = as_integers(
            one_or_each(ids, rows.shape, "ids"), rows.shape, "ids", 0, 2**32 - 1
        )
        self._storage.instances.note(Change.RESTYLED, rows)

    def instances_get_ids(self, instances: ArrayLike) -> U32:
        return self._storage.instances.ids(self._storage.instances.rows(instances)).astype(np.uint32)

    def instance_geometry_set_cast_shadows_setting(self, instance: RIDLike, setting: ShadowCasting) -> None:
        self.instances_set_cast_shadows_setting(_one(instance), setting)

    def instances_set_cast_shadows_setting(self, instances: ArrayLike, setting: ShadowCasting) -> None:
        rows = self._storage.instances.rows(instances)
        self._storage.instances.casting[rows] = SHADOW_CASTING.index(as_choice(setting, SHADOW_CASTING, "setting"))
        self._storage.instances.note(Change.SWITCHED, rows)

    def instances_copy_settings(self, instances: ArrayLike, sources: ArrayLike) -> None:
        """Give instances the layers and the shadow casting of others: one for each, or one for all."""
        table = self._storage.instances
        rows = table.rows(instances)
        originals = table.rows(one_or_each(sources, rows.shape, "sources"))
        table.layers[rows], table.casting[rows] = table.layers[originals], table.casting[originals]
        table.note(Change.SWITCHED, rows)

    def instance_geometry_set_material_override(self, instance: RIDLike, material: RIDLike | None) -> None:
        self.instances_set_material_overrides(_one(instance), None if material is None else as_rid(material))

    def instances_set_material_overrides(self, instances: ArrayLike, materials: ArrayLike | None) -> None:
        """Draw all surfaces of each instance with another material: one each, one for all, or None for their own."""
        storage = self._storage
        rows = storage.instances.rows(instances)
        storage.instances.material[rows] = _references(materials, len(rows), "materials", storage.materials)
        storage.instances.note(Change.REPLACED, rows)

    def instance_set_color(self, instance: RIDLike, color: ArrayLike) -> None:
        """Multiply the base colour of one instance by a linear colour. An alpha below 1 makes it blend."""
        self.instances_set_colors(_one(instance), as_colors(color, (), "color"))

    def instances_set_colors(self, instances: ArrayLike, colors: ArrayLike) -> None:
        table, array = self._storage.instances, as_array(colors, "colors")
        rows = table.rows(instances)
        was_faded = table.color[rows, 3] < 1
        table.color[rows], table.has_colors = as_colors(array, rows.shape if array.ndim > 1 else (), "colors"), True
        if len(rebinned := rows[was_faded != (table.color[rows, 3] < 1)]):
            table.note(Change.REPLACED, rebinned)
        table.note(Change.RESTYLED, rows)

    def instance_attach_skeleton(self, instance: RIDLike, skeleton: RIDLike | None) -> None:
        self.instances_attach_skeletons(_one(instance), None if skeleton is None else as_rid(skeleton, "skeleton RID"))

    def instances_attach_skeletons(self, instances: ArrayLike, skeletons: ArrayLike | None) -> None:
        table = self._storage.instances
        rows = table.rows(instances)
        table.skeleton[rows] = _references(skeletons, len(rows), "skeletons", self._storage.skeletons)
        table.note(Change.REPLACED, rows)

    def instance_set_blend_shape_weights(self, instance: RIDLike, weights: ArrayLike) -> None:
        self.instances_set_blend_shape_weights(_one(instance), as_floats(weights, (None,), "weights")[None])

    def instances_set_blend_shape_weights(self, instances: ArrayLike, weights: ArrayLike) -> None:
        """Weigh the first K blend shapes of N instances by an (N, K) array. Any further shapes weigh nothing."""
        rows = self._storage.instances.rows(instances)
        self._storage.instances.set_weights(rows, as_floats(weights, (len(rows), None), "weights"))

    def _enter(self, rows: Ints, scenario: int | RIDArray) -> None:
        table = self._storage.instances
        table.scenario[rows] = scenario
        table.first_id[rows] = self._storage.scenarios.first_id[rows_of(np.asarray(scenario, np.int64))]
        table.note(Change.REPLACED, rows)

    def _bases(self, bases: ArrayLike | None, count: int) -> RIDArray:
        tables = [drawable.table for drawable in self._renderer.world.expander.drawables.values()]
        return _references(bases, count, "bases", *tables, self._storage.lights)


def _one(instance: RIDLike) -> list[RID]:
    return [as_rid(instance, "instance RID")]


def _references(values: ArrayLike | None, count: int, name: str, *tables: Table) -> RIDArray:
    """Live RIDs of any of the tables, given one for each object or one for all; zeros for None."""
    if values is None:
        return np.zeros(count, np.int64)
    rids = as_rids(one_or_each(values, (count,), name))
    alive = np.logical_or.reduce([table.alive(rids) for table in tables])
    if not alive.all():
        index = int(alive.argmin())
        for table in tables:
            if table.kind == kinds_of(rids)[index]:
                table.row(rids[index])
        kinds = " or ".join(str(table.kind) for table in tables)
        raise UsageError(f"{name}[{index}] is {RID(rids[index])!r}. Pass the RID of a {kinds}.")
    return rids
