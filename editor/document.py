"""What the editor's panels share: a scene, what is selected in it, and the edits made so far."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain, count

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import F64
from ..core.errors import UsageError
from ..core.rid import RIDArray
from ..scene.editing import bin_of, skinned_nodes
from ..scene.nodes.node import Node
from ..scene.scene import Scene
from .history import History
from .saving import SceneFile

_Place = tuple[Node | None, F64]  # a parent and a transform


class Document:
    def __init__(self, scene: Scene) -> None:
        self.scene, self.history = scene, History()
        self.file = SceneFile(scene)
        self._selection: Node | None = None
        self._bin: Node | None = None  # holds what was deleted, so that undoing brings the very same nodes back
        self.revision = 0  # rises when the scene or the selection has changed, by anyone's hand
        self.selected_instances: RIDArray = np.zeros(0, np.int64)  # of its whole subtree
        self.selected_bounds: F64 | None = None  # None without a mesh
        self._seen: object = None

    def close(self) -> None:
        if self._bin is not None and not self.scene.freed:
            with suppress(UsageError):  # a program has given its bones a mesh
                self._bin.free()

    @property
    def selection(self) -> Node | None:
        return self._selection if self._selection is not None and self._selection in self.scene else None

    @selection.setter
    def selection(self, node: Node | None) -> None:
        self._selection = node

    def refresh(self) -> bool:
        """Catch up with changes, and tell whether there were any."""
        scene, node = self.scene, self.selection
        state = scene.server.scenario_get_stamp(scene.scenario), scene.revision, node
        if state == self._seen:
            return False
        self._seen, self.revision = state, self.revision + 1
        subtree = scene.nodes[:0] if node is None else node.subtree
        self.selected_instances, self.selected_bounds = subtree.instances[subtree.instances != 0], subtree.bounds
        return True

    @property
    def target(self) -> F64 | None:
        """The bounds that a camera is to circle: a point, for a selection without meshes."""
        if self.selection is None or self.selected_bounds is not None:
            return self.selected_bounds
        return np.tile(self.selection.world_transform[:3, 3], (2, 1))

    def place(self, node: Node, transform: ArrayLike, verb: str) -> None:
        self.history.change(f"{verb} {name_of(node)}", partial(setattr, node, "transform"), node.transform, transform)

    def place_in_world(self, node: Node, transform: F64, verb: str) -> None:
        above = np.eye(4) if node.parent is None else node.parent.world_transform
        if np.linalg.det(above):
            local = np.linalg.solve(above, transform)
            local[3] = 0, 0, 0, 1
            self.place(node, local, verb)

    def show(self, node: Node, visible: bool) -> None:
        label = f"{'Show' if visible else 'Hide'} {name_of(node)}"
        self.history.change(label, partial(setattr, node, "visible"), node.visible, visible)

    def rename(self, node: Node, name: str) -> None:
        self.history.change("Rename", partial(setattr, node, "name"), node.name, name)

    def add(self, name: str, make: Callable[[], Node], verb: str = "Add") -> None:
        """The new node gets a name that no other has, and the selection."""
        taken = set(self.scene.nodes.names)
        stem = re.sub(r" \d+$", "", name)
        node = make()
        node.name = next(each for each in chain([name], (f"{stem} {n}" for n in count(2))) if each not in taken)
        self._move(f"{verb} {name}", node, (self._the_bin(), node.transform), (node.parent, node.transform))

    def duplicate(self, node: Node) -> None:
        self.add(name_of(node), partial(self.scene.instantiate, node, parent=node.parent), "Duplicate")

    def delete(self, node: Node) -> None:
        going = node.subtree.indices
        for mesh in skinned_nodes(self.scene):
            if mesh.index not in going and np.isin(mesh.bones.indices, going).any():
                raise UsageError(
                    f"Cannot delete {name_of(node)!r}: it holds bones of {name_of(mesh)!r}. Delete that first."
                )
        self._move(f"Delete {name_of(node)}", node, (node.parent, node.transform), (self._the_bin(), node.transform))

    def reparent(self, node: Node, parent: Node | None) -> None:
        """It stays where it is in the world."""
        if parent != node.parent:
            before = node.parent, node.transform
            node.reparent(parent)
            self._move(f"Reparent {name_of(node)}", node, before, (parent, node.transform))

    def _move(self, label: str, node: Node, before: _Place, after: _Place) -> None:
        def hang(place: _Place) -> None:
            node.parent, node.transform = place
            if node in self.scene:
                self.selection = node

        self.history.seal()
        self.history.change(label, hang, before, after)
        self.history.seal()

    def _the_bin(self) -> Node:
        self._bin = bin_of(self.scene)
        return self._bin


def name_of(node: Node) -> str:
    return node.name or f"Node {node.index}"


def mover_of(node: Node) -> Node:
    """The node whose transform moves this one. A skinned mesh ignores its own, and follows the root of its skeleton."""
    shared: list[Node] | None = None
    bones = node.bones
    for bone in bones[~np.isin(bones.parents, bones.indices)]:
        line = lineage(bone)
        shared = line if shared is None else [each for each in shared if each in line]
    if not shared:
        return node
    # An animation is likely to move the bones, but not a node that holds only them and their meshes.
    top = shared[0]
    for above in shared[1:]:
        if not all(child == top or np.isin(child.bones.indices, bones.indices).any() for child in above.children):
            break
        top = above
    return top


def lineage(node: Node) -> list[Node]:
    """The node, its parent, and so on."""
    line = [node]
    while (parent := line[-1].parent) is not None:
        line.append(parent)
    return line
