"""The lower level of the hierarchy: a tree over the triangles of a surface, for each pose that it is seen in."""

from collections.abc import Sequence

import numpy as np

from .....core.arrays import F32, F64, Ints
from ...storage.meshes import Surface
from ...storage.texel_table import TexelTable
from . import bvh
from .vertices import attributes_of, posed_vertices

_MOST_AT_ONCE = 1 << 21  # triangles of several poses; it bounds the builder's arrays


class MeshTrees:
    """A surface in some poses. Each has a range of the table, with its nodes, its triangles and its vertices.

    A triangle is the addresses of its vertices, and the share of the surface's area up to its end.
    """

    def __init__(self, table: TexelTable, surface: Surface, count: int) -> None:
        self.surface, self._table = surface, table
        self._vertex_data, self._index_data = surface.vertex_data, surface.index_data
        surface.vertex_data.flags.writeable = False  # so an update replaces the array
        node_texels = bvh.NODE_TEXELS * (surface.triangle_count - 1)
        self._length = node_texels + surface.triangle_count + len(surface.vertex_data) * len(attributes_of(surface))
        self._starts = table.take(count * self._length) + self._length * np.arange(count)
        self.first_triangles = self._starts + node_texels
        self.poses: F32 | None = None  # that the trees were built for
        self.roots = np.zeros(count, np.int64)
        self.bounds = np.zeros((count, 2, 3), np.float32)
        self.areas = np.zeros(count)

    def fits(self, surface: Surface, count: int) -> bool:
        is_current = self._vertex_data is surface.vertex_data and self._index_data is surface.index_data
        return is_current and count == len(self.roots)

    def in_poses(self, places: Ints) -> tuple[Ints, Ints, F32, F64]:
        return self.roots[places], self.first_triangles[places], self.bounds[places], self.areas[places]

    def release(self) -> None:
        self._table.give_back(self._starts, np.full_like(self._starts, self._length))

    def indices(self) -> Ints:
        given = self._index_data
        return (np.arange(self.surface.count) if given is None else given.astype(np.int64)).reshape(-1, 3)

    def store(self, rows: Ints, vertices: F32, areas: F32, forest: bvh.Forest) -> None:
        count, triangles = areas.shape
        starts, first_triangles = self._starts[rows, None], self.first_triangles[rows, None]
        texels = np.zeros((count, self._length, 4), np.uint32)
        nodes, corners, attributes = np.split(texels, np.cumsum((bvh.NODE_TEXELS * (triangles - 1), triangles)), axis=1)
        links = bvh.addresses(forest.links.reshape(count, -1), starts, first_triangles, 1).reshape(count, -1, 2)
        bvh.pack_nodes(forest.boxes.reshape(count, -1, 2, 2, 3), links, nodes.reshape(count, -1, 2, 2, 4))
        corners[..., :3] = (first_triangles + triangles)[..., None] + vertices.shape[2] * self.indices()
        running = areas.cumsum(axis=1, dtype=np.float64)
        corners.view(np.float32)[..., 3] = running / np.maximum(running[:, -1:], 1e-300)
        attributes[...] = vertices.view(np.uint32).reshape(count, -1, 4)

        low, high = rows.item(0), rows.item(-1) + 1
        whole = self._table.edit(self._starts.item(low), (high - low) * self._length)
        whole.reshape(high - low, -1, 4)[rows - low] = texels
        self.roots[rows] = bvh.addresses(forest.roots, starts[:, 0], first_triangles[:, 0], 1)
        self.bounds[rows], self.areas[rows] = forest.bounds, running[:, -1]


def bring_to_poses(wanted: Sequence[tuple[MeshTrees, F32]]) -> None:
    """Build the trees whose poses have changed. Those of all surfaces share their rounds."""
    group: list[tuple[MeshTrees, Ints, F32]] = []
    waiting = 0
    for trees, poses in wanted:
        known, triangles = trees.poses, trees.surface.triangle_count
        if known is None or known.shape != poses.shape:
            stale = np.arange(len(poses))
        else:
            stale = np.flatnonzero((known != poses).any(axis=1))
        trees.poses = None if len(stale) else known  # until they are all built
        for first in range(0, len(stale), step := max(_MOST_AT_ONCE // triangles, 1)):
            rows = stale[first : first + step]
            group.append((trees, rows, posed_vertices(trees.surface, poses[rows])))
            if (waiting := waiting + len(rows) * triangles) >= _MOST_AT_ONCE:
                _build(group)
                group, waiting = [], 0
    if group:
        _build(group)
    for trees, poses in wanted:
        trees.poses = poses


def _build(group: list[tuple[MeshTrees, Ints, F32]]) -> None:
    by_mesh = [
        np.moveaxis(vertices[:, :, 0, :3], 2, 0).take(trees.indices().T, axis=2).transpose(2, 0, 1, 3).reshape(3, 3, -1)
        for trees, _, vertices in group
    ]
    corners = np.nan_to_num(np.concatenate(by_mesh, axis=2), copy=False)  # (corner, axis, triangle)
    counts = np.concatenate([np.full(len(rows), trees.surface.triangle_count) for trees, rows, _ in group])
    forest = bvh.build(corners.min(axis=0), corners.max(axis=0), counts)
    areas = np.linalg.norm(np.cross(corners[1] - corners[0], corners[2] - corners[0], axis=0), axis=0) / 2

    tree = triangle = 0
    for trees, rows, vertices in group:
        these, total = slice(tree, tree + len(rows)), len(rows) * trees.surface.triangle_count
        nodes = slice(triangle - tree, triangle + total - these.stop)
        part = bvh.Forest(forest.boxes[nodes], forest.links[nodes], forest.roots[these], forest.bounds[these])
        trees.store(rows, vertices, areas[triangle : triangle + total].reshape(len(rows), -1), part)
        tree, triangle = these.stop, triangle + total
