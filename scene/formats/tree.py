"""A model's nodes, gathered one by one, and the transform that brings a file's space into glTF's."""

import numpy as np

from ...core.arrays import F64
from ...core.up import FROM_Y_UP, Up
from ..model import NONE, Nodes
from .polygons.geometry import MAX_COORDINATE
from .source import Source

MAX_NODES = 1 << 20


def to_metres_upright(unit: float, up: Up) -> F64:
    """The transform of a file's root, if its unit is so many metres and its axis "y" or "z" points up."""
    transform = np.eye(4)
    transform[:3, :3] = unit * FROM_Y_UP[up].T
    return transform


class Tree:
    """Collects nodes within the file's limits, and gives them as arrays."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._rows: list[tuple[str, int, F64, int]] = []

    def add(self, name: str, parent: int, transform: F64, mesh: int = NONE) -> int:
        self.require_room(1)
        self._rows.append((name, parent, transform, mesh))
        return len(self._rows) - 1

    def require_room(self, count: int) -> None:
        """Parts that hold copies of parts let a small file ask for any number."""
        if len(self._rows) + count > MAX_NODES:
            raise self._source.error("", f"it has more than the limit of {MAX_NODES:,} nodes. Split or simplify it.")

    def nodes(self) -> Nodes:
        names, parents, transforms, meshes = zip(*self._rows, strict=True)
        nodes = Nodes([*names], np.array(parents), np.array(transforms, np.float64), np.array(meshes))
        nodes.transforms[:, 3] = (0, 0, 0, 1)
        if len(wrong := np.flatnonzero(~(abs(nodes.transforms) <= MAX_COORDINATE).all(axis=(1, 2)))):
            cause = "its transform is too large or no number. Correct it, or export the file again."
            raise self._source.error(f"node {names[wrong[0]]!r}", cause)
        return nodes
