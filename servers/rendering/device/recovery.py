"""What is left of commands that could not be sent, once resources that they use are freed."""

from collections.abc import Iterable, Iterator, Set

from .commands import Command, Dispatch, Draw, RenderPass, WriteBuffer
from .interface import Resource
from .resources import BindGroup, Sampled


def without(commands: Iterable[Command], freed: Set[Resource]) -> list[Command]:
    """A pass loses only the draws that use one, since its picture may be kept from frame to frame."""
    kept = [command for command in commands if freed.isdisjoint(_own_resources(command))]
    for index, command in enumerate(kept):
        if isinstance(command, RenderPass):
            kept[index] = command._replace(draws=[draw for draw in command.draws if freed.isdisjoint(_drawn(draw))])
    return kept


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
