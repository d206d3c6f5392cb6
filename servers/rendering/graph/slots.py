"""Slots: the named values that one pass leaves for later ones. Any module may declare one."""

from typing import Generic, TypeVar

from ....core.dataclass import dataclass
from ..device.resources import Texture
from ..shaders.bindings import Bindings

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class SlotGroup(Generic[T]):
    """Slots that a pass can read or write all together, so that a new one needs no edit to that pass."""

    name: str


@dataclass(frozen=True, eq=False)
class Slot(Generic[T]):
    """The name of a value of type T. Its identity is its handle."""

    name: str
    group: SlotGroup[T] | None = None


AnySlot = Slot  # whatever it holds
SlotValues = dict[AnySlot, object]


def value_of(values: SlotValues, slot: Slot[T]) -> T:
    return values[slot]  # pyright: ignore[reportReturnType] - `cast` is a call, in every frame


LIGHTING = SlotGroup[Bindings]("lighting")  # what every pass that shades surfaces binds
SURFACE_OUTPUTS = SlotGroup[Texture]("surface outputs")  # images of the nearest surface, such as its depth

COLOR = Slot[Texture]("color")  # the picture: sRGB with straight alpha
HDR = Slot[Texture]("hdr")  # the scene's linear light, premultiplied
VIEWS = Slot[Bindings]("views")  # what `views.glsl` reads
IS_OPAQUE = Slot[bool]("is opaque")  # of an imported COLOR, whose background no longer tells
