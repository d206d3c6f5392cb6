"""What a shader is given: resources under their names, and the defines that switch on the code that reads them."""

from typing import Literal, NamedTuple

from ..device.pipeline import Binding, BindLayout
from ..device.resources import BindGroup, Buffer, Sampled, Texture


class Inputs(NamedTuple):
    defines: tuple[str, ...] = ()
    layout: BindLayout = ()
    group: BindGroup = ()

    @staticmethod
    def of(*defines: str, **resources: Buffer | Sampled | Texture) -> "Inputs":
        layout = tuple(Binding(name, _kind(resource)) for name, resource in resources.items())
        return Inputs(defines, layout, tuple(resources.values()))

    def __or__(self, other: "Inputs") -> "Inputs":
        return Inputs(self.defines + other.defines, self.layout + other.layout, self.group + other.group)


def _kind(resource: Buffer | Sampled | Texture) -> Literal["uniforms", "texture", "image"]:
    return "uniforms" if isinstance(resource, Buffer) else "texture" if isinstance(resource, Sampled) else "image"
