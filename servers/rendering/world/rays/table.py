"""The table that holds the hierarchy."""

from typing import TYPE_CHECKING

from .....core.arrays import Ints
from ...device.queue import CommandQueue
from ...device.resources import Format
from ...storage.texel_table import TexelTable

if TYPE_CHECKING:
    from .structures import DeviceStructures


class RayTable(TexelTable):
    """The device's own structures are made from its trees, and go when those do."""

    def __init__(self, queue: CommandQueue) -> None:
        super().__init__(queue, "rays", Format.RGBA32UI, "The triangles that rays are traced against")
        self._structures: DeviceStructures | None = None

    @property
    def structures(self) -> "DeviceStructures":
        if self._structures is None:
            from .structures import DeviceStructures

            self._structures = DeviceStructures(self._queue, self)
        return self._structures

    def give_back(self, starts: Ints, counts: Ints) -> None:
        if self._structures:
            self._structures.forget(starts[counts > 0].tolist())
        super().give_back(starts, counts)

    def clear(self) -> None:
        if self._structures:
            self._structures.forget()
        super().clear()
