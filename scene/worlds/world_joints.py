"""Posing a robot in every world."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import F64, Ints
from ...core.checks import as_floats, one_or_each, require_type
from ..nodes.joints import Joints
from ..nodes.property_array import read_only
from ..nodes.sync import NodeSync


class WorldJoints(Mapping[str, F64]):
    """As `Joints`, with a position for each world. One number sets all alike."""

    def __init__(self, sync: NodeSync, first_subtrees: Callable[[], Ints], worlds: int) -> None:
        self._sync, self._first = sync, Joints(sync, first_subtrees)
        self._offsets = np.arange(worlds) * (sync.nodes.end // worlds)  # from the first world's rows to each one's

    def __repr__(self) -> str:
        return f"WorldJoints({list(self)})"

    def __iter__(self) -> Iterator[str]:
        return iter(self._first)

    def __len__(self) -> int:
        return len(self._first)

    def __contains__(self, name: object) -> bool:
        return name in self._first

    def __getitem__(self, name: str) -> F64:
        return read_only(self._sync.nodes.joint_position[self._first._row_of(name) + self._offsets])

    def __setitem__(self, name: str, positions: ArrayLike) -> None:
        require_type(name, str, "The joint's name")
        self.update({name: positions})

    def update(self, positions: Mapping[str, ArrayLike]) -> None:
        """Move these joints and their mimics at once."""

        def checked(value: object, name: str) -> F64:
            return as_floats(one_or_each(value, shape := self._offsets.shape, name), shape, name, scalar=np.float64)

        self._first._move(positions, checked, self._offsets)
