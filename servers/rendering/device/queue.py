"""The command queue, through which the renderer creates resources and submits all its work."""

from collections.abc import Container
from typing import TypeVar

from ....core.errors import DeviceError
from ....core.guard import Guard
from .commands import Command, WriteBuffer, WriteTexture
from .interface import RenderingDevice, Resource
from .recovery import SHORTAGES, salvage, used_by, without
from .resources import Buffer, Texture

R = TypeVar("R", bound=Resource)

_MAX_WAITING_BYTES = 64 << 20


class CommandQueue:
    """Gathers commands into submissions, and keeps resources alive until the commands that use them are sent."""

    def __init__(self, device: RenderingDevice) -> None:
        self.device = device
        self.guard = Guard()  # held by the thread that may use this queue, and the tables behind it
        self.capabilities = device.capabilities
        self.profiler = device.profiler
        self.texture_memory = self.buffer_memory = 0
        self.frees = 0  # how many resources were ever freed
        self._commands: list[Command] = []
        self._waiting_bytes = 0
        self._refused: list[Command] = []  # they go before the others
        self._failures = 0
        self._retired: list[Resource] = []
        self._live: set[Resource] = set()

    @property
    def failures(self) -> int:
        """How many submissions have failed. Their passes may lose draws, so each one invalidates cached pictures."""
        return self._failures + self.device.late_failures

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
        self.frees += 1
        self._count(resource, -1)
        if self._commands or self._refused:
            self._retired.append(resource)
        else:
            self.device.free(resource)

    def add(self, command: Command) -> None:
        self._commands.append(command)

    def extend(self, commands: list[Command]) -> None:
        self._commands += commands

    def holds(self, *resources: Resource | None) -> bool:
        """Whether none of these has been freed."""
        return self._live.issuperset(resources)

    def withdraw(self, command: Command) -> None:
        """Take a command back, if it has not been sent."""
        for commands in self._refused, self._commands:
            commands[:] = [other for other in commands if other is not command]

    def upload(self, command: WriteBuffer | WriteTexture) -> None:
        """Add an upload, and submit if many are waiting: a program may load much and seldom draw."""
        if self._waiting_bytes > _MAX_WAITING_BYTES:
            self.submit()
        self._commands.append(command)
        self._waiting_bytes += command.data.nbytes

    def submit(self, *last: Command) -> None:
        """Submit what was added, and then `last`. If this fails or is interrupted, what was added stays for a retry."""
        if self._refused:  # perhaps for want of the memory that they keep from being freed
            self._refused = without(self._refused, set(self._retired))
            self._free_retired(but=used_by(self._commands))
        if (commands := self._refused + self._commands) or last:
            try:
                self.device.submit([*commands, *last])
            except Exception as error:
                self._refused = commands if isinstance(error, SHORTAGES) else salvage(self.device, commands)
                self._commands, self._failures = [], self._failures + 1
                raise
        self._refused, self._commands, self._waiting_bytes = [], [], 0
        if self._retired:
            self._free_retired()

    def close(self) -> None:
        self._refused, self._commands = [], []
        self._retired += self._live
        self._live = set()
        self.submit()

    def _free_retired(self, but: Container[Resource | None] = ()) -> None:
        retired, self._retired = self._retired, [resource for resource in self._retired if resource in but]
        for resource in retired:
            if resource not in but:
                self.device.free(resource)

    def _count(self, resource: Resource, sign: int) -> None:
        if isinstance(resource, Texture):
            self.texture_memory += sign * resource.byte_size
        elif isinstance(resource, Buffer):
            self.buffer_memory += sign * resource.size
