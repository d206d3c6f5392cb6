"""Drawing triangles with a user's shader, which is given by a material, or by itself with its default values."""

from ....core.rid import RID, Kind
from ..materials.shading import Shading
from ..materials.values import DEFAULTS
from ..passes.shot import Shot
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from ..storage.materials import Material
from ..storage.storage import Storage
from .placing import View

_ENGINE = UniformBlock.declared_in("vitrail.glsl", "Engine")
_IDENTITY = ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))


class OwnShaders:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._defaults: dict[int, Material] = {}  # by shader

    def shading(self, rid: int) -> Shading | None:
        """None if the shader or the material has been freed since, or the shader is no longer a whole program."""
        materials, shading = self._storage.materials, None
        if RID(rid).kind is Kind.MATERIAL:
            shading = materials.get(rid) and materials.shading(RID(rid).row)
        elif code := self._storage.shaders.get(rid):
            material = self._defaults.setdefault(rid, Material(code.name, DEFAULTS, rid))
            if material.shading is None or material.shading.kind.code is not code:
                material.shading = materials.shade(material)
            shading = material.shading
        return shading if shading and shading.kind.code and not shading.kind.code.is_surface else None

    def engine_values(self, shot: Shot, label: str, view: View) -> Inputs:
        width, height = view.whole
        projection = ((2 / width, 0, 0, -1), (0, -2 / height, 0, 1), *_IDENTITY[2:])
        time = self._storage.shaders.time
        block = _ENGINE.pack(view=_IDENTITY, projection=projection, view_projection=projection, time=time)
        return shot.views | Inputs.of(Engine=shot.workspace.stream(f"{label} engine values", block))

    def forget_freed(self) -> None:
        for rid in [rid for rid in self._defaults if not self._storage.shaders.get(rid)]:
            self._storage.queue.free(self._defaults.pop(rid).uniforms)
