"""Materials."""

from ....core.rid import RID, RIDLike
from ..materials.values import Value, Values, checked_value, require_parameter
from .base import Calls, name_of


class MaterialCalls(Calls):
    def material_create(self, *, label: str = "", **parameters: object) -> RID:
        """Make a standard material: glTF's, but not metallic by default. Colours are linear."""
        return self._storage.materials.create(name_of(label, "material"), self._checked_values(parameters))

    def material_set_param(self, material: RIDLike, parameter: str, value: object) -> None:
        require_parameter(parameter)
        self.material_set_params(material, **{parameter: value})

    def material_set_params(self, material: RIDLike, /, **parameters: object) -> None:
        materials = self._storage.materials
        materials.edit(materials.row(material), self._checked_values(parameters))

    def material_get_param(self, material: RIDLike, parameter: str) -> Value | float:
        require_parameter(parameter)
        value = self._storage.materials[material].values[parameter]
        return value[0] if isinstance(value, tuple) and len(value) == 1 else value

    def _checked_values(self, parameters: dict[str, object]) -> Values:
        return {name: checked_value(name, value, self._storage.textures) for name, value in parameters.items()}
