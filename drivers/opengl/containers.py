"""A cache for container objects: the framebuffers and vertex arrays that tie resources together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

from ...servers.rendering.device.resources import Buffer, Texture

Container = TypeVar("Container")


class ContainerCache(Generic[Container]):
    """A container keeps its members' memory alive, so it is deleted as soon as one of them is freed."""

    def __init__(self, delete: Callable[[Container], None]) -> None:
        self._delete = delete
        self._containers: dict[Hashable, Container] = {}
        self._members: dict[Hashable, set[Buffer | Texture]] = {}
        self._keys: defaultdict[Buffer | Texture, set[Hashable]] = defaultdict(set)
        self.get = self._containers.get

    def add(self, key: Hashable, container: Container, members: Iterable[Buffer | Texture]) -> None:
        self._containers[key] = container
        self._members[key] = set(members)
        for member in self._members[key]:
            self._keys[member].add(key)

    def forget(self, resource: Buffer | Texture) -> None:
        for key in self._keys.pop(resource, ()):
            self._delete(self._containers.pop(key))
            for member in self._members.pop(key) - {resource}:
                self._keys[member].remove(key)

    def close(self) -> None:
        for container in self._containers.values():
            self._delete(container)
        self._containers.clear()
        self._members.clear()
        self._keys.clear()
