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
    def _all(self) -> "_EndToEnd":
        joints, inverse_binds, instances = zip(*self.rigs.values(), strict=True)
        counts = np.array([len(each) for each in joints])
        owners = np.repeat(np.arange(len(counts)), [len(each) for each in instances])
        joined = map(np.concatenate, (joints, inverse_binds, instances))
        return _EndToEnd(np.array(list(self.rigs), np.int64), counts, owners, *joined)

    def update(self, rows: Ints, world: F64) -> None:
        """Send the bones of each rig that has a joint among the rising `rows`."""
        if not self.rigs:
            return
        skeletons, counts, owners, joints, inverse_binds, instances = self._all
        moved = rows.take(np.searchsorted(rows, joints), mode="clip") == joints
        chosen = np.logical_or.reduceat(moved, counts.cumsum() - counts)
        if not chosen.any():
            return
        if not chosen.all():
            kept = np.repeat(chosen, counts)
            skeletons, counts, joints, inverse_binds = (
                skeletons[chosen],
                counts[chosen],
                joints[kept],
                inverse_binds[kept],
            )
            instances, owners = instances[chosen[owners]], (chosen.cumsum() - 1)[owners[chosen[owners]]]

        # A skin ignores its mesh's transform. So the instance is put at the first joint, which keeps the bones'
        # numbers small wherever the model is, and is mirrored if that joint is, which keeps the faces' winding.
        firsts, anchors = counts.cumsum() - counts, np.tile(np.eye(4), (len(counts), 1, 1))
        with np.errstate(over="ignore", invalid="ignore"):
            bones = world[joints] @ inverse_binds
            anchors[:, 0, 0] = np.where(np.linalg.det(bones[firsts, :3, :3]) < 0, -1, 1)
            anchors[:, :3, 3] = world[joints[firsts], :3, 3]
            bones[:, :3, 3] -= np.repeat(anchors[:, :3, 3], counts, axis=0)
            bones[:, 0] *= np.repeat(anchors[:, 0, :1], counts, axis=0)
        self._server.skeletons_set_bone_transforms(skeletons, bones)
        self._server.instances_set_transforms(instances, anchors[owners])


class _EndToEnd(NamedTuple):
    skeletons: RIDArray
    counts: Ints  # of each rig's joints
    owners: Ints  # the rig of each instance
    joints: Ints
    inverse_binds: F64
    instances: RIDArray
