"""Posing a robot by its joints' names."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ...core.arrays import F64, Ints
from ...core.checks import as_number, require_type
from ...core.errors import UsageError
from ..model import Joint
from .sync import NodeSync


class Joints(Mapping[str, float]):
    """The positions of a subtree's joints, in radians or metres. Set one as an item, or many with `update`."""

    def __init__(self, sync: NodeSync, subtree: Callable[[], Ints]) -> None:
        self._sync, self._subtree = sync, subtree

    def __repr__(self) -> str:
        return f"Joints({dict(self)})"

    def __iter__(self) -> Iterator[str]:
        return iter(self.limits)

    def __len__(self) -> int:
        return len(self.limits)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self.limits

    def __getitem__(self, name: str) -> float:
        return self._sync.nodes.joint_position.item(self._row_of(name))

    def __setitem__(self, name: str, position: float) -> None:
        require_type(name, str, "The joint's name")
        self.update({name: position})

    @property
    def limits(self) -> dict[str, tuple[float, float]]:
        """As the file states them. A position past them is drawn as given, since a simulator's may be."""
        return {joint.name: joint.limits for joint in self._joints().values() if joint.leader == joint.name}

    def update(self, positions: Mapping[str, float]) -> None:
        """Move these joints and their mimics at once. Where copies of a robot have the same names, all move."""
        self._move(positions, lambda value, name: np.array([as_number(value, name)]), np.zeros(1, np.intp))

    def _row_of(self, name: str) -> int:
        joints = self._joints()
        row = next((row for row, joint in joints.items() if joint.name == name), None)
        if row is None:
            raise _NoSuchJoint(name, joints)
        return row

    def _move(self, positions: Mapping[str, object], check: Callable[[object, str], F64], offsets: Ints) -> None:
        """Copies of the subtree lie at `offsets` from its rows, and `check` gives a position for each."""
        require_type(positions, Mapping, "positions")
        joints = self._joints()
        leaders = {joint.leader for joint in joints.values()}
        if unknown := [name for name in positions if name not in leaders]:
            raise _NoSuchJoint(unknown[0], joints)
        given = {name: check(value, f"The position of the joint {name!r}") for name, value in positions.items()}
        moved = {row: j.multiplier * given[j.leader] + j.offset for row, j in joints.items() if j.leader in given}
        if moved:
            self._sync.move(*((row + offsets, joints[row].poses(each)) for row, each in moved.items()))
            self._sync.nodes.joint_position[np.add.outer(list(moved), offsets)] = list(moved.values())

    def _joints(self) -> dict[int, Joint]:
        rows = self._subtree()
        rows = rows[self._sync.nodes.joint[rows].astype(bool)]
        return dict(zip(rows.tolist(), self._sync.nodes.joint[rows], strict=True))


class _NoSuchJoint(UsageError, KeyError):
    """A KeyError too, for `Mapping.get`."""

    __str__ = UsageError.__str__

    def __init__(self, name: object, joints: dict[int, Joint]) -> None:
        leaders = {joint.name: joint.leader for joint in joints.values()}
        if isinstance(name, str) and name in leaders:
            super().__init__(f"The joint {name!r} mimics {leaders[name]!r}. Set that one.")
        else:
            names = ", ".join(map(repr, list(dict.fromkeys(leaders.values()))[:40]))
            remedy = f"Try {names}" if names else "There are none: they come from a URDF or MJCF file"
            super().__init__(f"No joint that moves is named {name!r}. {remedy}.")
