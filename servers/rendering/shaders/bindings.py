"""What a shader is given: resources under their names, and the defines that switch on the code that reads them."""

from typing import NamedTuple

from ..device.pipeline import Binding, BindLayout
from ..device.resources import BindGroup, Bound, binding_kind


class Bindings(NamedTuple):
    """A bind group with its layout and its defines. Join two with `|`."""

    defines: tuple[str, ...] = ()
    layout: BindLayout = ()
    group: BindGroup = ()

    @staticmethod
    def of(*defines: str, **resources: Bound) -> "Bindings":
        layout = tuple([Binding(name, binding_kind(resource)) for name, resource in resources.items()])
        return Bindings(defines, layout, tuple(resources.values()))

    def __or__(self, other: "Bindings") -> "Bindings":
        return Bindings(self.defines + other.defines, self.layout + other.layout, self.group + other.group)


NO_BINDINGS = Bindings()
