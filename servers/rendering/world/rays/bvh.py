"""Bounding volume hierarchies as `rays/hierarchy.glsl` walks them: four wide, with boxes of bytes (Ylitie and others,
2017). A fetch is the dearest thing in a step, so a node and a leaf are both records of three texels.

    node    corner x, y, z          cell size in x and y, 16 bits each
            lowest cells x, y, z    its first child's record << 3 | how many it has
            highest cells x, y, z   cell size in z

A word of cells has a byte for each child. A tree's records count from its root, and a node's children are consecutive.
A leaf has LEAF in place of the children, and the rest of it is its user's.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .....core.arrays import F32, U32, Ints
from .....core.indexing import starts_of
from .clustering import BinaryTrees, cluster, half_areas

RECORD_TEXELS = 3
LEAF = 1 << 31
MAX_BOXES = 1 << 24  # of a tree; the stack has 25 bits for a record

_SLACK = np.float32(1e-6)  # of a box's coordinates, and...
_CELL_SLACK = np.float32(0.01)  # ...of a cell: they cover the rounding of a ray's
_NODES_AT_ONCE = 1 << 14


class Forest(NamedTuple):
    """Trees with one box in each leaf."""

    records: U32  # (N, 3, 4): those of each tree in turn, with the leaves left blank
    lengths: Ints  # how many each tree has
    leaves: Ints  # each box's place among all of them
    bounds: F32  # (trees, 2, 3)


class _Nodes(NamedTuple):
    tree: Ints
    record: Ints
    children: Ints  # (4, N) boxes of the binary trees, or -1
    first_child: Ints  # its record


def build(lows: F32, highs: F32, counts: Ints) -> Forest:
    """Trees over consecutive runs of (3, N) corners. No run is empty."""
    count, slack = lows.shape[1], _SLACK * np.maximum(abs(lows), abs(highs)).max(axis=0)
    binary = cluster(np.concatenate((lows - slack, -highs - slack)), counts)
    lengths = np.ones_like(counts)
    levels = list(_widened(binary, count, lengths))
    starts, records = starts_of(lengths), np.zeros((lengths.sum(), RECORD_TEXELS, 4), np.uint32)
    places = np.empty(binary.boxes.shape[1] + 1, np.int64)  # -1 finds the spare one
    places[binary.roots] = starts
    for level in levels:
        for first in range(0, len(level.tree), _NODES_AT_ONCE):
            nodes = _Nodes._make(column[..., first : first + _NODES_AT_ONCE] for column in level)
            roots = starts.take(nodes.tree)
            records[roots + nodes.record] = _packed(binary.boxes, nodes).transpose(2, 0, 1)
            places[nodes.children] = roots + nodes.first_child + np.arange(4)[:, None]
    bounds = binary.boxes[:, binary.roots].T.reshape(-1, 2, 3) * np.array([[1], [-1]], np.float32)
    return Forest(records, lengths, places[:count].copy(), bounds)


def _widened(binary: BinaryTrees, leaves: int, lengths: Ints) -> Iterator[_Nodes]:
    """Level by level. A node twice gives up its largest child for that one's two. `lengths` counts the records."""
    areas = np.append(np.fmax(half_areas(binary.boxes), 0), np.float32(-1))
    areas[:leaves] = -1
    tree = np.flatnonzero(binary.roots >= leaves)
    boxes, record = binary.roots.take(tree), np.zeros_like(tree)
    while len(tree):
        children = np.full((4, len(tree)), -1, np.int32)
        children[:2] = binary.children.take(boxes, axis=1)
        for free in 2, 3:
            sizes = areas.take(children[:free])
            opening = np.flatnonzero(sizes.max(axis=0) >= 0)
            largest = sizes.take(opening, axis=1).argmax(axis=0)
            children[largest, opening], children[free, opening] = binary.children[:, children[largest, opening]]
        counts = (children >= 0).sum(axis=0)
        added = np.bincount(tree, counts, len(lengths)).astype(np.int64)
        first_child = starts_of(counts) + (lengths - starts_of(added)).take(tree)
        lengths += added
        yield _Nodes(tree, record, children, first_child)
        parent, slot = np.divmod(np.flatnonzero(np.transpose(children >= leaves)), 4)
        tree, boxes, record = tree.take(parent), children[slot, parent], first_child.take(parent) + slot


def _packed(boxes: F32, nodes: _Nodes) -> U32:
    """(3, 4, N) words."""
    present = nodes.children >= 0
    lows, negated = np.split(boxes.take(np.where(present, nodes.children, nodes.children[0]), axis=1), 2)
    corner = lows.min(axis=1)
    sides = np.maximum((-negated.min(axis=1) - corner) / np.float32(254), np.float32(1e-30))
    sides = sides.view(np.uint32) + 0xFFFF & 0xFFFF0000  # rounded up to 16 bits
    origin, cell = corner[:, None], sides.view(np.float32)[:, None]
    cells = np.floor((lows - origin) / cell - _CELL_SLACK), np.ceil((-negated - origin) / cell + _CELL_SLACK)

    words = np.empty((RECORD_TEXELS, 4, len(nodes.tree)), np.uint32)
    words[0, :3] = corner.view(np.uint32)
    for texel, each in zip(words[1:], cells, strict=True):
        a, b, c, d = each.clip(0, 255).astype(np.uint32).swapaxes(0, 1)
        texel[:3] = a | b << 8 | c << 16 | d << 24
    words[:, 3] = sides[0] | sides[1] >> 16, nodes.first_child << 3 | present.sum(axis=0), sides[2]
    return words
