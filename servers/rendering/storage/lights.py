"""Lights: their kinds and parameters."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import F32, Bools, Ints
from ....core.checks import POSITIVE, Limits, as_array, as_bools, as_choice, as_floats, as_integers, one_or_each
from ....core.errors import UsageError
from ....core.rid import Kind, RIDArray, Table, rows_of
from .changes import Change, Changes
from .instances import ALL_LAYERS

MAX_CASCADES = 4


class LightKind(IntEnum):
    """`direct.glsl` knows these values."""

    OMNI = 0
    SPOT = 1
    AMBIENT_SPHERE = 2
    AMBIENT_BOX = 3
    DIRECTIONAL = 4


class Parameter(NamedTuple):
    """The kinds of light that have a parameter, and its range."""

    kinds: tuple[LightKind, ...]
    limits: Limits = POSITIVE  # where the default is infinite, infinity is allowed too


_ALL = tuple(LightKind)
_CASTING = (LightKind.OMNI, LightKind.SPOT, LightKind.DIRECTIONAL)
PARAMETERS = {
    "color": Parameter(_ALL),
    "intensity": Parameter(_ALL),
    "cull_mask": Parameter(_ALL, (0, ALL_LAYERS)),
    "range": Parameter((LightKind.OMNI, LightKind.SPOT), (1e-12, math.inf)),
    "attenuation": Parameter((LightKind.OMNI, LightKind.SPOT), (0, 2)),
    "spot_inner_angle": Parameter((LightKind.SPOT,), (0, 90)),
    "spot_outer_angle": Parameter((LightKind.SPOT,), (0, 90)),
    "radius": Parameter((LightKind.AMBIENT_SPHERE,), (1e-12, math.inf)),
    "size": Parameter((LightKind.AMBIENT_BOX,), (1e-12, math.inf)),
    "shadow": Parameter(_CASTING),
    "shadow_bias": Parameter(_CASTING),
    "shadow_splits": Parameter((LightKind.DIRECTIONAL,), (1, MAX_CASCADES)),
    "shadow_max_distance": Parameter((LightKind.DIRECTIONAL,), (1e-12, math.inf)),
}
_MAY_BE_ENDLESS = ("range", "shadow_max_distance")


class Lights(Table):
    """A column for each parameter."""

    def __init__(self, changes: Changes) -> None:
        super().__init__(Kind.LIGHT)
        self._changes = changes
        self.type = self.column("type", np.int32, 0)
        self.color = self.column("color", np.float32, (1, 1, 1))
        self.intensity = self.column("intensity", np.float32, 1)
        self.cull_mask = self.column("cull_mask", np.int32, ALL_LAYERS)
        self.range = self.column("range", np.float32, math.inf)
        self.attenuation = self.column("attenuation", np.float32, 2)  # the power of the distance that divides its light
        self.spot_inner_angle = self.column("spot_inner_angle", np.float32, 0)
        self.spot_outer_angle = self.column("spot_outer_angle", np.float32, 45)
        self.radius = self.column("radius", np.float32, 1)
        self.size = self.column("size", np.float32, (1, 1, 1))
        self.shadow = self.column("shadow", np.bool_, False)
        self.shadow_bias = self.column("shadow_bias", np.float32, 1)
        self.shadow_splits = self.column("shadow_splits", np.int32, MAX_CASCADES)
        self.shadow_max_distance = self.column("shadow_max_distance", np.float32, math.inf)

    def set(self, rows: Ints, name: str, values: object) -> None:
        getattr(self, name)[rows] = self.checked(name, values, self.type[rows])
        self._changes.note_resources(Change.RESTYLED, self.rids[rows])

    def duplicate(self, rows: Ints) -> RIDArray:
        copies = rows_of(rids := self.allocate(len(rows)))
        for name in ("type", *PARAMETERS):
            getattr(self, name)[copies] = getattr(self, name)[rows]
        return rids

    def free(self, rows: Ints) -> None:
        self._changes.note_resources(Change.REPLACED, self.rids[rows])
        self.release(rows)

    def parameter(self, name: str, kinds: NDArray[np.int32]) -> NDArray[np.generic]:
        """The column of a parameter, which lights of all these kinds must have."""
        as_choice(name, PARAMETERS, "A light's parameter")
        for kind in map(LightKind, np.flatnonzero(np.bincount(kinds)).tolist()):
            known = [known for known, parameter in PARAMETERS.items() if kind in parameter.kinds]
            if name not in known:
                label = kind.name.lower().replace("_", " ")
                raise UsageError(f"A light of the kind {label} has no {name!r}. Choose from {', '.join(known)}.")
        return getattr(self, name)

    def checked(self, name: str, value: object, kinds: NDArray[np.int32]) -> F32 | Bools | NDArray[np.int64]:
        """A parameter's values for lights of these kinds, given one for each or one for all."""
        column, what = self.parameter(name, kinds), f"The light's {name}"
        shape, (low, high) = (len(kinds), *column.shape[1:]), PARAMETERS[name].limits
        if column.dtype == np.bool_:
            return as_bools(value, len(kinds), what)
        given = as_array(value, what)
        one_or_each(given, shape, what)
        if column.dtype == np.int32:
            return as_integers(given, given.shape, what, int(low), int(high))
        endless = (given == math.inf) & (name in _MAY_BE_ENDLESS)
        return np.where(
            endless, np.float32(math.inf), as_floats(np.where(endless, 1, given), given.shape, what, (low, high))
        )
