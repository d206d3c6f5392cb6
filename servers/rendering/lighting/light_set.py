"""The lights that a shot is lit by, as arrays."""

import math
from functools import cached_property

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ....core.rid import rows_of
from ..culling.draw_list import DrawList
from ..culling.viewpoints import Viewpoints
from ..storage.instances import ALL_LAYERS
from ..storage.lights import LightKind
from ..storage.viewports import CameraState

MAX_SUNS = 8  # in the uniform block; further ones are looked up as local lights are
ENDLESS = 2.0**60  # a reach or brightness that a float32 holds exactly, and its square too
_SLACK = 1 + 1e-5  # for a spot's sphere, whose rounding grows with the range and must not cut off the tip

_SHAPED = LightKind.SPOT, LightKind.AMBIENT_SPHERE, LightKind.AMBIENT_BOX
_KIND_DEFINES = {
    LightKind.OMNI: (),
    LightKind.SPOT: ("SPOT_LIGHTS",),
    LightKind.AMBIENT_SPHERE: ("AMBIENT_LIGHTS",),
    LightKind.AMBIENT_BOX: ("AMBIENT_LIGHTS",),
    LightKind.DIRECTIONAL: ("TABLED_SUNS",),
}


class LightSet:
    """Arrays have a row for each light that is switched on. `suns`, `local` and `tabled` are such rows."""

    def __init__(self, draw_list: DrawList, eyes: Viewpoints, scenarios: Ints, camera: CameraState, limit: int) -> None:
        self._storage, self._eyes, self._scenarios = draw_list.storage, eyes, scenarios
        self._culls, self._limit = camera.cull_lights, limit
        instances, table, members = self._storage.instances, self._storage.lights, draw_list.lights
        self.instance = members[instances.visible[members] & (instances.layers[members] & camera.cull_mask != 0)]
        self.row = rows_of(instances.base[self.instance])  # in the storage's table of lights
        self.kind, self.casts, self.layers = table.type[self.row], table.shadow[self.row], table.cull_mask[self.row]
        self.kinds = frozenset(np.flatnonzero(np.bincount(self.kind)).tolist())
        self.color = np.minimum(table.color[self.row] * table.intensity[self.row, None], ENDLESS)

        transforms = instances.precise_transforms(self.instance)
        self.position = transforms[:, :3, 3] - eyes.positions[0]
        axes = transforms[:, :3, :3].swapaxes(1, 2)
        self.axes = axes / (np.sqrt(np.square(axes).sum(axis=2, keepdims=True)) + 1e-300)  # rows: right, up, back
        self.casts &= self.axes[:, 2].any(axis=1) | self.are(LightKind.OMNI)  # scaled to nothing, it shines nowhere

        self.lenses = np.zeros((len(self.row), 4), np.float32)  # the shadow pass sets them, and its maps' axes

        is_local = np.ones(len(self.row), np.bool_)
        in_one_world = len(scenarios) == 1 or (scenarios == scenarios[0]).all()
        suns = np.flatnonzero(self.are(LightKind.DIRECTIONAL) & in_one_world)
        self.suns = suns[(~self.casts[suns]).argsort(kind="stable")][:MAX_SUNS]
        is_local[self.suns] = False
        self.local = np.flatnonzero(is_local)

    def are(self, kind: LightKind) -> Bools:
        return self.kind == kind.value  # NumPy takes ten times as long over a member of an enum

    def defines(self) -> tuple[str, ...]:
        """They follow all the lights, not those in view, so that moving the camera compiles nothing."""
        defines = [f"SUNS {len(self.suns)}"] if len(self.suns) else []
        if len(self.local):
            kinds = map(LightKind, np.flatnonzero(np.bincount(self.kind[self.local])).tolist())
            defines += ["LOCAL_LIGHTS", *dict.fromkeys(name for kind in kinds for name in _KIND_DEFINES[kind])]
        return tuple(defines + ["LIGHT_MASKS"] * bool((self.layers != ALL_LAYERS).any()))

    @cached_property
    def bounds(self) -> F64:
        """A sphere around all that each light reaches: its centre about the first eye, and its radius."""
        table, row = self._storage.lights, self.row
        bounds = np.empty((len(row), 4))
        bounds[:, :3], bounds[:, 3] = self.position, np.minimum(table.range[row], ENDLESS)
        if self.kinds.isdisjoint(_SHAPED):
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
        """(eyes, planes, lights): how far inside planes about each eye the lights' spheres have their centres."""
        offsets = self._eyes.positions - self._eyes.positions[0]
        normals = planes[..., :3]
        return normals @ self.bounds[lights, :3].T + (planes[..., 3:] - normals @ offsets[..., None])

    def shines_for(self, lights: Ints) -> Bools:
        """(eyes, lights): whether they are in the same scenario."""
        return self._storage.instances.scenario[self.instance[lights]] == self._scenarios[:, None]

    @cached_property
    def in_view(self) -> Ints:
        """The local lights that reach into some eye's view, nearest first."""
        inside = self.distances(self._eyes.own_planes, self.local)
        seen = ((inside.min(axis=1) >= -self.bounds[self.local, 3]) & self.shines_for(self.local)).any(axis=0)
        return self.local[seen][inside[0, 4, seen].argsort(kind="stable")]

    @property
    def overflows(self) -> bool:
        return len(self.local) > self._limit and len(self.in_view) > self._limit

    @cached_property
    def tabled(self) -> Ints:
        """The rows of the shaders' table. Their order by depth keeps the lights of a cell in few words."""
        if self.overflows:
            self._storage.warn_once(
                "lights",
                f"{len(self.in_view):,} lights are in view, and this rendering method draws the nearest "
                f"{self._limit:,}. Shorten their ranges; forward_plus draws the most.",
            )
        unseen = () if self._culls else (np.setdiff1d(self.local, self.in_view),)
        return np.concatenate((self.in_view, *unseen))[: self._limit]

    def records(self) -> F32:
        """The table that `light_cells.glsl` describes."""
        table, lights = self._storage.lights, self.tabled
        row, kind = self.row[lights], self.kind[lights]
        records = np.zeros((len(lights), 8, 4), np.float32)
        records[:, 0, :3], records[:, 0, 3] = self.position[lights], table.range[row].astype(np.float64) ** -2
        records[:, 1, :3], records[:, 1, 3] = self.color[lights], kind + 8 * self.layers[lights]
        records[:, 2, 3], records[:, 3:6, :3] = 1, self.axes[lights]
        records[:, 6], records[:, 7] = self.lenses[lights], self.bounds[lights]
        if self.kinds.isdisjoint(_SHAPED):
            return records
        spots, spheres, boxes = (self.are(kind)[lights] for kind in _SHAPED)
        angles = table.spot_inner_angle[row[spots]], table.spot_outer_angle[row[spots]]
        inner, outer = np.cos(np.radians(angles, dtype=np.float64))
        slope = 1 / np.maximum(inner - outer, 1e-3)
        records[spots, 2, :3], records[spots, 2, 3] = self.axes[lights[spots], 2] * slope[:, None], -outer * slope
        records[spheres, 3:6] /= table.radius[row[spheres], None, None]
        records[boxes, 3:6] /= table.size[row[boxes], :, None] / 2
        return records
