"""A scene's skins, whose bones are all worked out at once."""

import numpy as np

from ..core.arrays import F64, Ints
from ..core.rid import RID, RIDArray
from ..servers.rendering.server import RenderingServer
from .model import Skin


class Skeletons:
    def __init__(self, server: RenderingServer) -> None:
        self._server = server
        self._skeletons: list[tuple[RID, RIDArray]] = []  # with the instances that each bends
        self._starts = np.zeros(1, np.intp)  # of each skin's joints, and the end of the last
        self._joints = np.zeros(0, np.intp)
        self._inverse_binds = np.zeros((0, 4, 4))

    def __len__(self) -> int:
        return len(self._skeletons)

    def extend(self, skins: list[tuple[Skin, RID, RIDArray]], first_row: int) -> None:
        """Add skins, with a skeleton and the instances of each. Their joints count from `first_row`."""
        if skins:
            self._skeletons += [(skeleton, instances) for _, skeleton, instances in skins]
            ends = self._starts[-1] + np.cumsum([len(skin.joints) for skin, *_ in skins])
            self._starts = np.concatenate([self._starts, ends])
            self._joints = np.concatenate([self._joints, *(skin.joints + first_row for skin, *_ in skins)])
            self._inverse_binds = np.concatenate([self._inverse_binds, *(skin.inverse_binds for skin, *_ in skins)])

    def truncate(self, count: int) -> None:
        del self._skeletons[count:]
        self._starts = self._starts[: count + 1]
        self._joints, self._inverse_binds = self._joints[: self._starts[-1]], self._inverse_binds[: self._starts[-1]]

    def bones(self, skin: int, world: F64) -> F64:
        """From the mesh's space to the world's."""
        span = slice(self._starts[skin], self._starts[skin + 1])
        return world[self._joints[span]] @ self._inverse_binds[span]

    def update(self, rows: Ints, world: F64) -> None:
        """Send the bones of each skin that has a joint among the rising `rows`."""
        if not self._skeletons:
            return
        moved = rows.take(np.searchsorted(rows, self._joints), mode="clip") == self._joints
        skins = np.flatnonzero(np.logical_or.reduceat(moved, self._starts[:-1]))
        if not len(skins):
            return
        # A skin ignores its mesh's transform. So the instance is put at the first joint, which keeps the bones'
        # numbers small wherever the model is, and is mirrored if that joint is, which keeps the faces' winding.
        firsts, counts = self._starts[:-1], np.diff(self._starts)
        anchors = np.tile(np.eye(4), (len(firsts), 1, 1))
        with np.errstate(over="ignore", invalid="ignore"):
            bones = world[self._joints] @ self._inverse_binds
            anchors[:, 0, 0] = np.where(np.linalg.det(bones[firsts, :3, :3]) < 0, -1, 1)
            anchors[:, :3, 3] = world[self._joints[firsts], :3, 3]
            bones[:, :3, 3] -= np.repeat(anchors[:, :3, 3], counts, axis=0)
            bones[:, 0] *= np.repeat(anchors[:, 0, :1], counts, axis=0)

        instances = []
        for skin in skins.tolist():
            skeleton, bent = self._skeletons[skin]
            self._server.skeleton_set_bone_transforms(skeleton, bones[self._starts[skin] : self._starts[skin + 1]])
            instances.append(bent)
        transforms = np.repeat(anchors[skins], list(map(len, instances)), axis=0)
        self._server.instances_set_transforms(np.concatenate(instances), transforms)
