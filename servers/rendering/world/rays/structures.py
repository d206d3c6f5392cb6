"""The hierarchy once more, as a device's acceleration structures.

They hold a box for each triangle, and the shader tests the triangle. A device's own test is watertight only within one
mesh, and so would let rays slip between instances.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...device.queue import CommandQueue
from ...device.resources import AccelerationStructure, StructureInstances
from ...storage.texel_table import TexelTable
from . import bvh
from .scene import ENTRY, MESH, TO_WORLD, RayScene

_ROUNDING = 4e-7  # as in `rays/triangles.glsl`
_MARGIN = 0.02  # around a box, of the size of its mesh's median triangle


class Structure(NamedTuple):
    """That of a tree."""

    resource: AccelerationStructure
    margin: float  # of a mesh's boxes. For a scene, how far from its anchor rays may start for those to cover rounding


class DeviceStructures:
    """Those of a table's trees, by their roots. `are_quicker` is what trials have found, by the size of the scene."""

    def __init__(self, queue: CommandQueue, table: TexelTable) -> None:
        self._queue, self._table = queue, table
        self._by_root: dict[int, Structure] = {}
        self.are_quicker: dict[int, bool] = {}
        self.have_failed = False

    def of(self, scene: RayScene) -> Structure:
        """The scene is not empty."""
        if scene.root not in self._by_root:
            self._by_root[scene.root] = self._of_scene(scene)
        return self._by_root[scene.root]

    def forget(self, roots: Iterable[int] | None = None) -> None:
        """By default, all."""
        for root in list(self._by_root) if roots is None else roots:
            if structure := self._by_root.pop(root, None):
                self._queue.free(structure.resource)

    def _of_scene(self, scene: RayScene) -> Structure:
        texels = self._table.texels
        records = texels[scene.root : scene.first_item].reshape(-1, bvh.RECORD_TEXELS, 4)
        leaves = np.flatnonzero(records[:, 1, 3] >= bvh.LEAF)
        items = records[leaves, 1, 3] - bvh.LEAF
        roots, firsts, chosen = np.unique(texels[items + ENTRY, 3], return_index=True, return_inverse=True)
        for root, item in zip(roots.tolist(), items[firsts].tolist(), strict=True):
            if root not in self._by_root:
                self._by_root[root] = self._of_mesh(*texels[item + MESH, :2].tolist())
        meshes, margins = zip(*[self._by_root[root] for root in roots.tolist()], strict=True)

        models = texels[items[:, None] + TO_WORLD + np.arange(3)].view(np.float32)
        magnification = abs(records[leaves, :, :3].view(np.float32)).sum(axis=2).max(axis=1)
        reach = np.take(margins, chosen) / (_ROUNDING * magnification) - abs(models[..., 3]).max(axis=1)
        instances = StructureInstances(meshes, chosen, models, leaves)
        return Structure(self._queue.create(AccelerationStructure(label="scene", instances=instances)), reach.min())

    def _of_mesh(self, first_triangle: int, count: int) -> Structure:
        texels = self._table.texels
        a, b, c = (texels[each, :3].view(np.float32) for each in texels[first_triangle : first_triangle + count, :3].T)
        boxes = np.nan_to_num(np.stack((np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)), axis=1))
        margin = _MARGIN * float(np.median((boxes[:, 1] - boxes[:, 0]).max(axis=1)))
        boxes += (margin + 2 * _ROUNDING * abs(boxes).max()) * np.array([[-1], [1]], np.float32)
        return Structure(self._queue.create(AccelerationStructure(label="mesh", boxes=boxes)), margin)
