"""The lights that some views are lit by, as arrays."""

import math
from functools import cached_property

import numpy as np

from ....core.arrays import F64, Bools, Ints
from ....core.indexing import expand
from ....core.rid import rows_of
from ..storage.lights import LightKind
from .cameras import CameraArray
from .items import DrawItems

MAX_SUNS = 8  # of a view, in the uniform block; further ones are looked up as local lights are
MAX_FEW_LAMPS = 4
ENDLESS = 2.0**60  # a reach or brightness that a float32 holds exactly, and its square too
SHAPED = LightKind.SPOT, LightKind.AMBIENT_SPHERE, LightKind.AMBIENT_BOX
NO_LIGHT = -1
_MOST_MEMOS = 64
_SLACK = 1 + 1e-5  # for a spot's sphere, whose rounding grows with the range and must not cut off the tip


class ScenarioLights:
    """Arrays with a row for each light that is on in some views' scenarios. `suns` and `local` hold such rows."""

    @staticmethod
    def of(items: DrawItems, scenarios: Ints, mask: int, keeps_hidden: bool) -> "ScenarioLights":
        """The same object until a light changes."""
        memos, key = items.light_memos, (scenarios.tobytes(), mask, keeps_hidden)
        if not isinstance(lights := memos.get(key), ScenarioLights):
            if len(memos) == _MOST_MEMOS:
                memos.clear()
            lights = memos[key] = ScenarioLights(items, scenarios, mask, keeps_hidden)
        return lights

    def __init__(self, items: DrawItems, scenarios: Ints, mask: int, keeps_hidden: bool) -> None:
        """With `keeps_hidden`, those that are switched off keep their rows, and are black."""
        self.table, self._scenarios = items.storage.lights, scenarios.copy()
        self.in_one_scenario = len(scenarios) == 1 or bool((scenarios == scenarios[0]).all())
        instances, table, members = items.instances, self.table, items.lights
        homes = items.scenario_of(members)
        shown = homes == scenarios[0] if self.in_one_scenario else np.isin(homes, scenarios)
        shown &= (instances.visible[members] | keeps_hidden) & (instances.layers[members] & mask != 0)
        self.instance, self.scenario = members[shown], homes[shown]
        self.row = rows_of(instances.base[self.instance])  # in `table`
        self.kind, self.layers = table.type[self.row], table.cull_mask[self.row]
        self.kinds = frozenset(np.flatnonzero(np.bincount(self.kind)).tolist())
        self.is_on = instances.visible[self.instance]
        self.color = np.minimum(table.color[self.row] * table.intensity[self.row, None], ENDLESS) * self.is_on[:, None]

        transforms = instances.precise_transforms(self.instance)
        self.world_position = transforms[:, :3, 3]
        axes = transforms[:, :3, :3].swapaxes(1, 2)
        self.axes = axes / (np.sqrt(np.square(axes).sum(axis=2, keepdims=True)) + 1e-300)  # rows: right, up, back
        # Scaled to nothing, a light with a direction shines nowhere.
        self.casts = table.shadow[self.row] & (self.axes[:, 2].any(axis=1) | self.are(LightKind.OMNI))

        self.suns = self._suns()
        is_local = np.ones(len(self.row) + 1, np.bool_)
        is_local[self.suns] = False
        self.local = np.flatnonzero(is_local[:-1])
        self.any_casts = bool(self.casts.any())

    def are(self, kind: LightKind) -> Bools:
        return self.kind == kind.value  # NumPy takes ten times as long over a member of an enum

    def _suns(self) -> Ints:
        """Each view's directional lights, those with shadows first, and then NO_LIGHT. One row may serve all."""
        suns = np.flatnonzero(self.are(LightKind.DIRECTIONAL))
        return self._by_view(suns[np.lexsort((~self.casts[suns], self.scenario[suns]))], MAX_SUNS)

    @cached_property
    def few_lamps(self) -> Ints | None:
        """Likewise each view's local lights, if they are few and have no range: culling those spares nothing."""
        lamps = self.local[self.scenario[self.local].argsort(kind="stable")]
        endless = (self.table.range[self.row[lamps]] == np.inf) & (self.kind[lamps] <= LightKind.SPOT.value)
        if not (len(lamps) and endless.all()):
            return None
        by_view = self._by_view(lamps, MAX_FEW_LAMPS + 1)
        return by_view if by_view.shape[1] <= MAX_FEW_LAMPS else None

    def _by_view(self, lights: Ints, most: int) -> Ints:
        """They are sorted by scenario."""
        if self.in_one_scenario:
            return lights[None, :most]
        first, end = self.scenario[lights].searchsorted((self._scenarios, self._scenarios + 1))
        counts = np.minimum(end - first, most)
        by_view, (view, nth) = np.full((len(counts), counts.max()), NO_LIGHT), expand(counts)
        by_view[view, nth] = lights[first[view] + nth]
        return by_view


class VisibleLights(ScenarioLights):
    """Those lights, with where they are for the views' cameras."""

    def __init__(self, lights: ScenarioLights, cameras: CameraArray, culls: bool) -> None:
        vars(self).update(vars(lights))
        self._cameras, self.culls = cameras, culls

    @cached_property
    def position(self) -> F64:
        """About the first camera."""
        return self.world_position - self._cameras.positions[0]

    @cached_property
    def bounds(self) -> F64:
        """A sphere around all that each light reaches: its centre about the first camera, and its radius."""
        table, row = self.table, self.row
        bounds = np.empty((len(row), 4))
        bounds[:, :3], bounds[:, 3] = self.position, np.minimum(table.range[row], ENDLESS)
        if self.kinds.isdisjoint(SHAPED):
            return bounds
        spheres, boxes = self.are(LightKind.AMBIENT_SPHERE), self.are(LightKind.AMBIENT_BOX)
        bounds[spheres, 3] = table.radius[row[spheres]]
        bounds[boxes, 3] = np.linalg.norm(table.size[row[boxes]], axis=1) / 2
        spots = self.are(LightKind.SPOT) & (bounds[:, 3] < ENDLESS)
        angle, reach = np.radians(table.spot_outer_angle[row[spots]], dtype=np.float64), bounds[spots, 3]
        # A narrow cone's sphere goes through its tip and rim; a wide one's has the rim as its equator.
        narrow, through_tip = angle < math.pi / 4, 0.5 / np.maximum(np.cos(angle), 0.5)
        bounds[spots, :3] -= self.axes[spots, 2] * (reach * np.where(narrow, through_tip, np.cos(angle)))[:, None]
        bounds[spots, 3] = _SLACK * reach * np.where(narrow, through_tip, np.sin(angle))
        return bounds

    def distances(self, planes: F64, lights: Ints) -> F64:
        """(views, planes, lights): how far inside planes about each camera the lights' spheres have their centres."""
        offsets = self._cameras.positions - self._cameras.positions[0]
        normals = planes[..., :3]
        return normals @ self.bounds[lights, :3].T + (planes[..., 3:] - normals @ offsets[..., None])

    def shines_for(self, lights: Ints) -> Bools:
        """(views, lights): whether they are in the same scenario."""
        return self.scenario[lights] == self._scenarios[:, None]

    @cached_property
    def in_view(self) -> Ints:
        """The local lights that reach into some view, nearest first."""
        inside = self.distances(self._cameras.local_planes, self.local)
        seen = ((inside.min(axis=1) >= -self.bounds[self.local, 3]) & self.shines_for(self.local)).any(axis=0)
        seen &= self.is_on[self.local]
        return self.local[seen][inside[0, 4, seen].argsort(kind="stable")]
