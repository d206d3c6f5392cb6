"""The renderer's one way to the device."""

from typing import TypeVar

import numpy as np

from ....core.arrays import Array
from ....core.errors import DeviceError
from .commands import Command, ReadTexture, WriteBuffer, WriteTexture
from .interface import RenderingDevice, Resource
from .recovery import SHORTAGES, salvage, without
from .resources import Buffer, Texture

R = TypeVar("R", bound=Resource)

_MAX_WAITING_BYTES = 64 << 20


class CommandQueue:
    """Gathers commands into submissions, and keeps resources alive until the commands that use them are sent."""

    def __init__(self, device: RenderingDevice) -> None:
        self.device = device
        self.capabilities = device.capabilities
        self.profiler = device.profiler
        self.texture_memory = self.buffer_memory = 0
        self._commands: list[Command] = []
        self._waiting_bytes = 0
        self._refused = False  # the last submission
        self._retired: list[Resource] = []
        self._live: set[Resource] = set()

    def create(self, resource: R) -> R:
        try:
            self.device.create(resource)
        except DeviceError:
            if not self._retired:
                raise
            self.submit()  # what was freed may make room
            self.device.create(resource)
        self._live.add(resource)
        self._count(resource, 1)
        return resource

    def free(self, resource: Resource | None) -> None:
        if resource is None:
            return
        self._live.remove(resource)
        self._count(resource, -1)
        if self._commands:
            self._retired.append(resource)
        else:
            self.device.free(resource)

    def add(self, command: Command) -> None:
        self._commands.append(command)

    def withdraw(self, command: Command) -> None:
        """Take a command back, if it has not been sent."""
        self._commands = [other for other in self._commands if other is not command]

    def upload(self, command: WriteBuffer | WriteTexture) -> None:
        """Add a lasting resource's contents, which must not pile up in a program that loads much and draws seldom."""
        if self._waiting_bytes > _MAX_WAITING_BYTES:
            self.submit()
        self._commands.append(command)
        self._waiting_bytes += command.data.nbytes

    def submit(self, *last: Command) -> None:
        """If this is refused or interrupted, the commands stay for the next try."""
        if self._refused:  # perhaps for want of the memory that they keep from being freed
            self._commands = without(self._commands, set(self._retired))
            self._free_retired()
        if self._commands or last:
            try:
                self.device.submit([*self._commands, *last])
            except SHORTAGES:
                self._refused = True
                raise
            except Exception:
                self._commands = salvage(self.device, self._commands)
                self._refused = True
                raise
        self._commands, self._waiting_bytes, self._refused = [], 0, False
        self._free_retired()

    def read(self, texture: Texture) -> Array:
        scalar, channels = texture.format.texel
        read = ReadTexture(texture, np.empty((texture.size[1], texture.size[0], channels), scalar))
        self.submit(read)
        self.device.finish_read(read)
        return read.into

    def close(self) -> None:
        self._commands = []
        self._retired += self._live
        self._live = set()
        self.submit()

    def _free_retired(self) -> None:
        while self._retired:
            self.device.free(self._retired.pop())

    def _count(self, resource: Resource, sign: int) -> None:
        if isinstance(resource, Texture):
            self.texture_memory += sign * resource.byte_size
        elif isinstance(resource, Buffer):
            self.buffer_memory += sign * resource.size
