"""A handle to many of a scene's nodes, which reads and changes them as arrays."""

from collections.abc import Iterator, Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import F32, F64, U32, Bools, Ints
from ...core.checks import (
    as_array,
    as_bool,
    as_bools,
    as_colors,
    as_floats,
    as_integers,
    as_transforms,
    one_or_each,
    require_type,
)
from ...core.errors import UsageError
from ...core.guard import Guard, guard_of, guarded
from ...core.rid import RID, Kind, RIDArray, as_rids, kinds_of
from ...core.up import up_vector
from ..model import NONE
from . import transforms
from .extent import bounds_of
from .player import AnimationPlayerArray
from .property_array import of_property, read_only
from .sync import NodeSync
from .table import MAX_ID
from .transforms import DEGREES, ROTATION, SCALE


class NodeArray:
    """Many nodes of one scene, read and changed without a loop. Index it as an array, or by names.

    What can be set takes one value for all, or one for each.
    """

    __slots__ = ("_checked", "_serials", "_slots", "_sync")

    def __init__(self, sync: NodeSync, rows: Ints, serials: Ints | None = None) -> None:
        self._sync, self._slots = sync, read_only(rows)
        self._serials = sync.nodes.serials[rows] if serials is None else serials
        self._checked = sync.nodes.version if serials is None else NONE  # the version at which all were alive

    def __repr__(self) -> str:
        return f"NodeArray of {len(self):,}"

    def __len__(self) -> int:
        return len(self._slots)

    def __iter__(self) -> "Iterator[Node]":
        return (Node(self._sync, *each) for each in zip(self._slots.tolist(), self._serials.tolist(), strict=True))

    @overload
    def __getitem__(self, key: int | np.integer | str) -> "Node": ...  # pyright: ignore[reportOverlappingOverload]
    @overload
    def __getitem__(self, key: slice | Sequence[int] | Sequence[str] | np.ndarray) -> "NodeArray": ...
    def __getitem__(self, key: object) -> "Node | NodeArray":
        if isinstance(key, str):
            return self[[key]][0]
        if isinstance(key, list | tuple) and all(isinstance(name, str) for name in key):
            rows = dict(zip(reversed(self.names), reversed(self._rows.tolist()), strict=True))
            if missing := [name for name in key if name not in rows]:
                raise no_such_name(missing[0], self.names)
            return NodeArray(self._sync, np.array([rows[name] for name in key], np.intp))
        try:
            rows, serials = self._slots[key], self._serials[key]  # pyright: ignore[reportArgumentType, reportCallIssue] - NumPy is the judge
        except (IndexError, TypeError, ValueError) as error:
            raise UsageError(f"Cannot pick from {len(self):,} nodes: {error}. Pass names, indices or a mask.") from None
        if not rows.ndim:
            return Node(self._sync, int(rows), int(serials))
        return NodeArray(self._sync, rows.ravel(), serials.ravel())

    def find(self, name: str) -> "NodeArray":
        """For each node, the first of this name in its subtree."""
        require_type(name, str, "The name to find")
        nodes, (tops, which) = self._sync.nodes, np.unique(self._rows, return_inverse=True)
        below = nodes.below(tops)
        above, found = nodes.in_order(below[nodes.names[below] == name]), np.full(len(tops) + 1, NONE)
        matches, oldest = above, np.full(len(tops) + 1, np.iinfo(np.int64).max)
        while len(matches):  # once, unless some of the nodes lie below others
            owners = nodes.nearest_among(above, tops)
            np.minimum.at(oldest, owners, nodes.serials[matches])
            first = nodes.serials[matches] == oldest[owners]
            found[owners[first]] = matches[first]
            above = np.where(owners == NONE, NONE, nodes.parents[tops[owners]])
            matches, above = matches[above != NONE], above[above != NONE]
        if len(lacking := tops[found[:-1] == NONE]):
            names = nodes.names[nodes.below(lacking[:1])].tolist()
            raise no_such_name(name, names, f" under {nodes.names[lacking[0]]!r}")
        return NodeArray(self._sync, found[which])

    @property
    def freed(self) -> Bools:
        return read_only(self._sync.nodes.serials[self._slots] != self._serials)

    @guarded
    def free(self) -> None:
        """As `Node.free`, for those that are not freed yet."""
        if len(rows := self._slots[~self.freed]):
            self._sync.free(rows)

    @property
    def indices(self) -> Ints:
        return read_only(self._sync.nodes.indices_of(self._rows))

    @property
    def ids(self) -> U32:
        return of_property(self, "ids", self._sync.nodes.ids[self._rows])

    @ids.setter
    def ids(self, value: ArrayLike) -> None:
        shape = (len(self),)
        self._sync.set_ids(self._rows, as_integers(one_or_each(value, shape, "ids"), shape, "ids", 0, MAX_ID))

    @property
    def names(self) -> list[str]:
        return self._sync.nodes.names[self._rows].tolist()

    @property
    def parents(self) -> Ints:
        """Indices in `Scene.nodes`, or -1 for a root. It can also be set to whatever `reparent` takes."""
        return of_property(self, "parents", self._sync.nodes.indices_of(self._sync.nodes.parents[self._rows]))

    @parents.setter
    def parents(self, value: "NodeArray | Node | str | ArrayLike | None") -> None:
        self.reparent(value, keep_world_transform=False)

    @guarded
    def reparent(
        self, parents: "NodeArray | Node | str | ArrayLike | None", *, keep_world_transform: bool = True
    ) -> None:
        """Hang them from a node or from none, or each from its own, and leave them where they are in the world."""
        sync, shape, rows = self._sync, (len(self),), self._rows
        if parents is None or isinstance(parents, Node | str):
            above = np.full(shape, NONE if parents is None else row_of(parents, sync, "parent"))
        elif isinstance(parents, NodeArray):
            if parents._sync is not sync or len(parents) != len(self):
                raise UsageError(f"Cannot put a {self!r} under a {parents!r}. Pass as many nodes, of the same scene.")
            above = parents._rows
        else:
            listed = sync.nodes.listed()
            indices = as_integers(one_or_each(parents, shape, "parents"), shape, "parents", NONE, len(listed) - 1)
            above = np.append(listed, NONE)[indices]
        transforms.reparent(sync, rows, above, as_bool(keep_world_transform, "keep_world_transform"))

    @property
    def subtrees(self) -> "NodeArray":
        """These nodes and all below them."""
        return NodeArray(self._sync, self._sync.nodes.in_order(self._sync.nodes.below(self._rows)))

    @property
    def instances(self) -> RIDArray:
        """The server's instance of each node's mesh, or 0."""
        return read_only(self._sync.nodes.instance[self._rows])

    @property
    def transforms(self) -> F64:
        return of_property(self, "transforms", self._sync.local(self._rows))

    @transforms.setter
    def transforms(self, value: ArrayLike) -> None:
        self._sync.move((self._rows, as_transforms(value, len(self), scalar=np.float64)))

    @property
    def positions(self) -> F64:
        return of_property(self, "positions", self._sync.local(self._rows)[:, :3, 3].copy())

    @positions.setter
    def positions(self, value: ArrayLike) -> None:
        local = self._sync.local(self._rows)
        local[:, :3, 3] = self._vectors(value, 3, "positions")
        self._sync.move((self._rows, local))

    @property
    def rotations(self) -> F64:
        return self._part("rotations", ROTATION)

    @rotations.setter
    def rotations(self, value: ArrayLike) -> None:
        self._set_part(ROTATION, self._vectors(value, 4, "rotations"))

    @property
    def rotations_degrees(self) -> F64:
        return self._part("rotations_degrees", DEGREES)

    @rotations_degrees.setter
    def rotations_degrees(self, value: ArrayLike) -> None:
        self._set_part(DEGREES, self._vectors(value, 3, "rotations_degrees"))

    @property
    def scales(self) -> F64:
        """(N, 3). It may also be set to one number, or to (N, 1) for a size each."""
        return self._part("scales", SCALE)

    @scales.setter
    def scales(self, value: ArrayLike) -> None:
        array = as_array(value, "scales")
        uniform = array.shape in ((), (len(self), 1))
        self._set_part(SCALE, self._vectors(np.broadcast_to(array, (len(self), 3)) if uniform else array, 3, "scales"))

    @guarded
    def look_at(self, targets: ArrayLike, up: ArrayLike | None = None, *, model_front: bool = False) -> None:
        """As `Node.look_at`."""
        up = up_vector(self._sync.up) if up is None else up
        points, ups = self._vectors(targets, 3, "targets"), self._vectors(up, 3, "up")
        transforms.look_at(self._sync, self._rows, points, ups, as_bool(model_front, "model_front"))

    @property
    def world_transforms(self) -> F64:
        return read_only(self._sync.world(self._rows))

    @property
    def bounds(self) -> F64 | None:
        """Around the meshes of these nodes themselves, or None if none shows."""
        return bounds_of(self._sync, self._rows)

    @property
    def visible(self) -> Bools:
        return of_property(self, "visible", self._sync.nodes.visible[self._rows])

    @visible.setter
    def visible(self, value: ArrayLike) -> None:
        self._sync.switch(self._sync.nodes.visible, self._rows, as_bools(value, len(self), "visible"))

    @property
    def materials(self) -> RIDArray:
        """Each node's `material`, or 0."""
        return of_property(self, "materials", self._sync.nodes.material[self._rows])

    @materials.setter
    def materials(self, value: ArrayLike | None) -> None:
        rids = as_rids(one_or_each(0 if value is None else value, (len(self),), "materials"), "material RID")
        wrong = (rids != 0) & ~(self._sync.server.rids_are_alive(rids) & (kinds_of(rids) == Kind.MATERIAL))
        if wrong.any():
            raise UsageError(f"{RID(rids[wrong][0])!r} is no live material. Pass one from material_create, or None.")
        self._sync.set_materials(self._rows, rids)

    @property
    def tints(self) -> F32:
        return of_property(self, "tints", self._sync.nodes.tint[self._rows])

    @tints.setter
    def tints(self, value: ArrayLike) -> None:
        self._sync.set_tints(self._rows, _as_tints(value, len(self)))

    @property
    def animation(self) -> AnimationPlayerArray:
        """The player of each node."""
        return AnimationPlayerArray(self._sync, self._sync.nodes.player[self._rows], "One of these nodes")

    @property
    def _rows(self) -> Ints:
        if self._checked != self._sync.alive().nodes.version:
            if (freed := self.freed).any():
                raise UsageError(
                    f"Of these {len(self):,} nodes, number {freed.argmax():,} has been freed. Use nodes[~nodes.freed]."
                )
            self._checked = self._sync.nodes.version
        return self._slots

    @property
    def _guard(self) -> Guard:
        return guard_of(self._sync.server)

    def _vectors(self, value: ArrayLike, length: int, name: str) -> F64:
        return as_floats(one_or_each(value, shape := (len(self), length), name), shape, name, scalar=np.float64)

    def _part(self, name: str, part: slice) -> F64:
        return of_property(self, name, transforms.parts_of(self._sync, self._rows)[:, part].copy())

    @guarded
    def _set_part(self, part: slice, values: F64) -> None:
        transforms.set_part(self._sync, self._rows, part, values)


def _as_tints(value: ArrayLike, count: int) -> F32:
    array = as_array(value, "tint")
    colors = as_colors(array, (count,) if array.ndim > 1 else (), "tint")
    if (colors[..., 3] != 1).any():
        raise UsageError("A tint has no alpha. To make a node see-through, give it a `material` that is.")
    return np.broadcast_to(colors[..., :3], (count, 3))


# Each of the two classes makes the other, so each module imports the other last.
from .node import Node, no_such_name, row_of  # noqa: E402
