"""A scene's skins, whose bones are all worked out at once."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.arrays import F64, Ints
from ..core.rid import RIDArray
from ..servers.rendering.server import RenderingServer


class Rig(NamedTuple):
    joints: Ints  # rows of the hierarchy
    inverse_binds: F64
    instances: RIDArray  # those that it bends

    def bones(self, world: F64) -> F64:
        """From the mesh's space to the world's."""
        return world[self.joints] @ self.inverse_binds


class Skeletons:
    """A fixed set of rigs, by the RID of each one's skeleton."""

    def __init__(self, server: RenderingServer, rigs: Mapping[int, Rig]) -> None:
        self.rigs = rigs
        self._server = server

    @cached_property
    def _end_to_end(self) -> tuple[list[int], Ints, Ints, F64]:
        joints, inverse_binds, _ = zip(*self.rigs.values(), strict=True)
        starts = np.cumsum([0, *map(len, joints)])
        return list(self.rigs), starts, np.concatenate(joints), np.concatenate(inverse_binds)

    def update(self, rows: Ints, world: F64) -> None:
        """Send the bones of each rig that has a joint among the rising `rows`."""
        if not self.rigs:
            return
        skeletons, starts, joints, inverse_binds = self._end_to_end
        firsts, counts = starts[:-1], np.diff(starts)
        moved = rows.take(np.searchsorted(rows, joints), mode="clip") == joints
        chosen = np.flatnonzero(np.logical_or.reduceat(moved, firsts))
        if not len(chosen):
            return
        # A skin ignores its mesh's transform. So the instance is put at the first joint, which keeps the bones'
        # numbers small wherever the model is, and is mirrored if that joint is, which keeps the faces' winding.
        anchors = np.tile(np.eye(4), (len(firsts), 1, 1))
        with np.errstate(over="ignore", invalid="ignore"):
            bones = world[joints] @ inverse_binds
            anchors[:, 0, 0] = np.where(np.linalg.det(bones[firsts, :3, :3]) < 0, -1, 1)
            anchors[:, :3, 3] = world[joints[firsts], :3, 3]
            bones[:, :3, 3] -= np.repeat(anchors[:, :3, 3], counts, axis=0)
            bones[:, 0] *= np.repeat(anchors[:, 0, :1], counts, axis=0)

        instances = []
        for index in chosen.tolist():
            self._server.skeleton_set_bone_transforms(skeletons[index], bones[starts[index] : starts[index + 1]])
            instances.append(self.rigs[skeletons[index]].instances)
        transforms = np.repeat(anchors[chosen], list(map(len, instances)), axis=0)
        self._server.instances_set_transforms(np.concatenate(instances), transforms)
