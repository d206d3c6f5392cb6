"""Lights. One shines as the base of an instance, along that instance's -Z."""

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import Array
from ....core.rid import RID, RIDArray, RIDLike, as_rid
from ..storage.lights import LightKind
from .base import Calls


class LightCalls(Calls):
    def directional_light_create(self, **parameters: object) -> RID:
        """Make a light from infinitely far, with its intensity in lux."""
        return self._light_create(LightKind.DIRECTIONAL, parameters)

    def omni_light_create(self, **parameters: object) -> RID:
        """Make a point light, with its intensity in candela. A finite `range` makes it much cheaper."""
        return self._light_create(LightKind.OMNI, parameters)

    def spot_light_create(self, **parameters: object) -> RID:
        """Make a point light within a cone, whose angles are in degrees from the axis."""
        return self._light_create(LightKind.SPOT, parameters)

    def ambient_sphere_light_create(self, **parameters: object) -> RID:
        """Make light that comes from all sides, within `radius` of its instance and nowhere else."""
        return self._light_create(LightKind.AMBIENT_SPHERE, parameters)

    def ambient_box_light_create(self, **parameters: object) -> RID:
        """Make light that comes from all sides, within a box of `size` centred on its instance and nowhere else."""
        return self._light_create(LightKind.AMBIENT_BOX, parameters)

    def lights_duplicate(self, lights: ArrayLike) -> RIDArray:
        """Make a light like each of these. One may be named many times."""
        table = self._storage.lights
        return table.duplicate(table.rows(lights))

    def light_set_param(self, light: RIDLike, parameter: str, value: object) -> None:
        self.lights_set_param([as_rid(light, "light RID")], parameter, value)

    def light_get_param(self, light: RIDLike, parameter: str) -> float | bool | tuple[float, ...]:
        value = self.lights_get_param([as_rid(light, "light RID")], parameter)[0].tolist()
        return tuple(value) if isinstance(value, list) else value

    def lights_get_param(self, lights: ArrayLike, parameter: str) -> Array:
        table = self._storage.lights
        rows = table.rows(lights)
        return table.parameter(parameter, table.type[rows])[rows]

    def lights_set_param(self, lights: ArrayLike, parameter: str, values: object) -> None:
        """Set a parameter of many lights, to one value each or to one for all."""
        table = self._storage.lights
        table.set(table.rows(lights), parameter, values)

    def light_set_color(self, light: RIDLike, color: ArrayLike) -> None:
        self.light_set_param(light, "color", color)

    def light_set_shadow(self, light: RIDLike, enabled: bool) -> None:
        self.light_set_param(light, "shadow", enabled)

    def light_set_cull_mask(self, light: RIDLike, mask: int) -> None:
        """Light only the instances on these layers, and let only those cast its shadow."""
        self.light_set_param(light, "cull_mask", mask)

    def _light_create(self, kind: LightKind, parameters: dict[str, object]) -> RID:
        lights, kinds = self._storage.lights, np.array([kind], np.int32)
        checked = {name: lights.checked(name, value, kinds) for name, value in parameters.items()}
        rid = RID(lights.allocate(1)[0])
        for name, value in {"type": kinds, **checked}.items():
            getattr(lights, name)[rid.row : rid.row + 1] = value
        return rid
