"""Retrying commands after a failed submission. Storage relies on their effects, so as few as possible are dropped."""

from collections.abc import Iterable, Iterator, Set

from ....core.errors import DeviceError
from .commands import Command, Dispatch, Draw, Present, ReadTexture, RenderPass, WriteBuffer
from .interface import RenderingDevice, Resource
from .resources import BindGroup, Sampled

SHORTAGES = DeviceError, MemoryError  # the same commands may work later; any other exception would recur


def retryable(commands: Iterable[Command]) -> list[Command]:
    """The commands that are worth a retry: nobody waits any more for a read or a present that failed."""
    return [command for command in commands if not isinstance(command, ReadTexture | Present)]


def salvage(device: RenderingDevice, commands: Iterable[Command]) -> list[Command]:
    """Send commands one by one, so that only the faulty are lost. Return those that must wait for a retry."""
    commands = retryable(commands)
    for index, command in enumerate(commands):
        try:
            device.submit([command])
        except SHORTAGES:
            return commands[index:]
        except Exception:
            continue
    return []


def without(commands: Iterable[Command], freed: Set[Resource]) -> list[Command]:
    """Drop what uses a freed resource. A pass loses only those draws, since its picture may be kept between frames."""
    kept = [command for command in commands if freed.isdisjoint(_direct_resources(command))]
    for index, command in enumerate(kept):
        if isinstance(command, RenderPass):
            draws = [draw for draw in command.draws if freed.isdisjoint(_draw_resources(draw))]
            kept[index] = command._replace(draws=draws)
    return kept


def used_by(commands: Iterable[Command]) -> set[Resource | None]:
    """Every resource that the commands refer to."""
    used: set[Resource | None] = set()
    for command in commands:
        used.update(_direct_resources(command))
        if isinstance(command, RenderPass):
            used.update(*map(_draw_resources, command.draws))
    return used


def _direct_resources(command: Command) -> Iterator[Resource | None]:
    if isinstance(command, RenderPass):
        for attachment in filter(None, (*command.colors, command.depth)):
            yield from (attachment.texture, attachment.resolve)
    elif isinstance(command, Dispatch):
        yield from (command.pipeline, *_bound_resources(command.groups))
    else:
        yield command.buffer if isinstance(command, WriteBuffer) else command.texture


def _draw_resources(draw: Draw) -> Iterator[Resource]:
    yield from (draw.pipeline, *_bound_resources(draw.groups), *(buffer for buffer, _ in draw.vertices))
    if draw.indices:
        yield draw.indices.buffer
    if draw.indirect:
        yield draw.indirect[0]


def _bound_resources(groups: Iterable[BindGroup]) -> Iterator[Resource]:
    return (member.texture if isinstance(member, Sampled) else member for group in groups for member in group)
