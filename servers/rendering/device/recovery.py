"""What is left of commands that could not be sent. Storage counts on their effects, so few are given up."""

from collections.abc import Iterable, Iterator, Set

from ....core.errors import DeviceError
from .commands import Command, Dispatch, Draw, Present, ReadTexture, RenderPass, WriteBuffer
from .interface import RenderingDevice, Resource
from .resources import BindGroup, Sampled

SHORTAGES = DeviceError, MemoryError  # the same commands may work later; any other exception would recur


def lasting(commands: Iterable[Command]) -> list[Command]:
    """Those that are worth sending late: nobody waits any more for a read or a present that failed."""
    return [command for command in commands if not isinstance(command, ReadTexture | Present)]


def salvage(device: RenderingDevice, commands: Iterable[Command]) -> list[Command]:
    """Send commands one by one, so that only the faulty are lost. Return those that a shortage keeps back."""
    commands = lasting(commands)
    for index, command in enumerate(commands):
        try:
            device.submit([command])
        except SHORTAGES:
            return commands[index:]
        except Exception:
            continue
    return []


def without(commands: Iterable[Command], freed: Set[Resource]) -> list[Command]:
    """A pass loses only the draws that use what is freed, since its picture may be kept from frame to frame."""
    kept = [command for command in commands if freed.isdisjoint(_own_resources(command))]
    for index, command in enumerate(kept):
        if isinstance(command, RenderPass):
            kept[index] = command._replace(draws=[draw for draw in command.draws if freed.isdisjoint(_drawn(draw))])
    return kept


def used_by(commands: Iterable[Command]) -> set[Resource | None]:
    used: set[Resource | None] = set()
    for command in commands:
        used.update(_own_resources(command), *map(_drawn, command.draws if isinstance(command, RenderPass) else ()))
    return used


def _own_resources(command: Command) -> Iterator[Resource | None]:
    if isinstance(command, RenderPass):
        for attachment in filter(None, (*command.colors, command.depth)):
            yield from (attachment.texture, attachment.resolve)
    elif isinstance(command, Dispatch):
        yield from (command.pipeline, *_bound(command.groups))
    else:
        yield command.buffer if isinstance(command, WriteBuffer) else command.texture


def _drawn(draw: Draw) -> Iterator[Resource]:
    yield from (draw.pipeline, *_bound(draw.groups), *(buffer for buffer, _ in draw.vertices))
    if draw.indices:
        yield draw.indices.buffer


def _bound(groups: Iterable[BindGroup]) -> Iterator[Resource]:
    return (member.texture if isinstance(member, Sampled) else member for group in groups for member in group)
