"""The bottom level of the hierarchy (BLAS): a tree over the triangles of a surface, for each of its poses."""

from collections.abc import Sequence

import numpy as np

from .....core.arrays import F32, F64, Ints
from .....core.errors import UsageError
from .....core.indexing import ranges, starts_of
from ...storage.meshes import Surface
from ...storage.texel_table import TexelTable
from . import bvh
from .vertices import attributes_of, posed_vertices

_MOST_AT_ONCE = 1 << 19  # triangles of several surfaces or poses; it bounds the builder's arrays


class MeshTrees:
    """A surface in some poses. Each has two ranges of the table: its tree, and its triangles, faces and vertices.

    A triangle is the addresses of its vertices, and the share of the surface's area up to its end. Its leaf has its
    corners, and its address.
    """

    def __init__(self, table: TexelTable, surface: Surface, count: int) -> None:
        if (triangles := surface.triangle_count) > bvh.MAX_BOXES:
            raise UsageError(
                f"The {surface.label} has {triangles:,} triangles, and rays take {bvh.MAX_BOXES:,}. Split it."
            )
        self.surface, self._table = surface, table
        self._sources, self._first_face = _sources(surface), surface.first_face
        surface.vertex_data.flags.writeable = False  # so an update replaces the array
        self._first_vertex = triangles + -(-triangles // 4)
        self._length = self._first_vertex + len(surface.vertex_data) * len(attributes_of(surface))
        self.first_triangles = table.take(count * self._length) + self._length * np.arange(count)
        self.poses: F32 | None = None  # that the trees were built for
        self.roots, self._tree_lengths = np.zeros((2, count), np.int64)
        self.bounds = np.zeros((count, 2, 3), np.float32)
        self.areas = np.zeros(count)

    def fits(self, surface: Surface, count: int) -> bool:
        is_current = all(old is new for old, new in zip(self._sources, _sources(surface), strict=True))
        return is_current and (len(self.roots), self._first_face) == (count, surface.first_face)

    def in_poses(self, places: Ints) -> tuple[Ints, Ints, F32, F64]:
        return self.roots[places], self.first_triangles[places], self.bounds[places], self.areas[places]

    def release(self) -> None:
        self.drop_trees(np.arange(len(self.roots)))
        self._table.give_back(self.first_triangles, np.full_like(self.first_triangles, self._length))

    def drop_trees(self, rows: Ints) -> None:
        self._table.give_back(self.roots[rows], self._tree_lengths[rows])
        self._tree_lengths[rows] = 0

    def store_triangles(self, rows: Ints, vertices: F32) -> F32:
        """Write all but the trees of these poses, and return (corner, axis, triangle) positions."""
        given, triangles = self.surface.index_data, self.surface.triangle_count
        indices = (np.arange(self.surface.count) if given is None else given.astype(np.intp)).reshape(-1, 3)
        positions = np.nan_to_num(np.moveaxis(vertices[:, :, 0, :3], 2, 0))
        corners = np.array([positions.take(each, axis=2) for each in indices.T])
        areas = np.linalg.norm(np.cross(corners[1] - corners[0], corners[2] - corners[0], axis=0), axis=0) / 2
        running = areas.cumsum(axis=1, dtype=np.float64)
        self.areas[rows] = running[:, -1]

        low, high = rows.item(0), rows.item(-1) + 1
        whole = self._table.edit(self.first_triangles.item(low), (high - low) * self._length).reshape(high - low, -1, 4)
        records, faces, attributes = np.split(whole, (triangles, self._first_vertex), axis=1)
        first_vertices, rows = self.first_triangles[rows, None, None] + self._first_vertex, rows - low
        records[rows, :, :3] = first_vertices + vertices.shape[2] * indices
        records.view(np.float32)[rows, :, 3] = running / np.maximum(running[:, -1:], 1e-300)
        faces[rows] = np.pad(self.surface.face_numbers(), (0, -triangles % 4)).reshape(-1, 4)
        attributes[rows] = vertices.view(np.uint32).reshape(len(rows), -1, 4)
        return corners.reshape(3, 3, -1)

    def hold_trees(self, rows: Ints, roots: Ints, lengths: Ints, bounds: F32) -> None:
        self.roots[rows], self._tree_lengths[rows], self.bounds[rows] = roots, lengths, bounds


def _sources(surface: Surface) -> tuple[object, ...]:
    return surface.vertex_data, surface.index_data, surface.faces


def bring_to_poses(table: TexelTable, wanted: Sequence[tuple[MeshTrees, F32]]) -> None:
    """Build the trees whose poses have changed. Those of all surfaces share their rounds."""
    group: list[tuple[MeshTrees, Ints, F32]] = []
    waiting = 0
    for trees, poses in wanted:
        if (known := trees.poses) is poses:
            continue
        is_new = known is None or known.shape != poses.shape
        stale = np.arange(len(poses)) if is_new else np.flatnonzero((known != poses).any(axis=1))
        trees.drop_trees(stale)
        trees.poses, triangles = poses, trees.surface.triangle_count
        for first in range(0, len(stale), step := max(_MOST_AT_ONCE // triangles, 1)):
            rows = stale[first : first + step]
            group.append((trees, rows, poses[rows]))
            if (waiting := waiting + len(rows) * triangles) >= _MOST_AT_ONCE:
                _build(table, group)
                group, waiting = [], 0
    if group:
        _build(table, group)


def _build(table: TexelTable, group: list[tuple[MeshTrees, Ints, F32]]) -> None:
    corners = np.concatenate(
        [trees.store_triangles(rows, posed_vertices(trees.surface, poses)) for trees, rows, poses in group], axis=2
    )
    counts = np.concatenate([np.full(len(rows), trees.surface.triangle_count) for trees, rows, _ in group])
    forest = bvh.build(corners.min(axis=0), corners.max(axis=0), counts)
    first_triangles = np.concatenate([trees.first_triangles[rows] for trees, rows, _ in group])
    leaves = np.zeros((corners.shape[2], bvh.RECORD_TEXELS, 4), np.uint32)
    leaves[..., :3] = corners.view(np.uint32).transpose(2, 0, 1)
    leaves[:, 1, 3] = ranges(first_triangles, counts) | bvh.LEAF
    forest.records[forest.leaves] = leaves
    del corners, leaves

    texels, lengths = forest.records.reshape(-1, 4), bvh.RECORD_TEXELS * forest.lengths
    table.edit(start := table.take(len(texels)), len(texels))[...] = texels
    roots, tree = start + starts_of(lengths), 0
    for trees, rows, _ in group:
        these = slice(tree, tree := tree + len(rows))
        trees.hold_trees(rows, roots[these], lengths[these], forest.bounds[these])
