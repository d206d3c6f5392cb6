"""Building bounding volume hierarchies, many at once, by locally ordered clustering (Meister and Bittner, 2018).

Boxes are sorted along a Morton curve. In each round, each finds the nearby one with which it makes the smallest box,
and those that choose each other merge. Python runs for each round, of which a million boxes take about forty.
"""

from typing import NamedTuple

import numpy as np

from .....core.arrays import F32, U32, Bools, Ints
from ..indexing import expand, starts_of

MAX_DEPTH = 31  # of a tree; the stack in `rays/traversal.glsl` has room for two
NODE_TEXELS = 4
LEAF = 1 << 31  # marks a link that leads to no node

_SEARCH_RADIUS = 4
_MORTON_BITS = 14  # for each axis, which leaves 22 for the tree's number
_SLACK = np.float32(1e-6)  # of a box's coordinates; it covers the rounding of a ray's


class Forest(NamedTuple):
    """Binary trees with one box in each leaf, so one of N boxes has N - 1 nodes. Those of each tree are together."""

    boxes: F32  # (nodes, 2, 2, 3): the lowest and highest corner of both children
    links: Ints  # (nodes, 2): the children's numbers within the tree; ~n for its nth box
    roots: Ints  # likewise, for each tree
    bounds: F32  # (trees, 2, 3)


def build(lows: F32, highs: F32, counts: Ints) -> Forest:
    """Trees over consecutive runs of (3, N) corners. No run is empty."""
    tree, nth = expand(counts)
    slack = _SLACK * np.maximum(abs(lows), abs(highs)).max(axis=0)
    order = _morton_order(lows + highs, tree, counts)
    # With the highest corner negated, a union is one `minimum`.
    boxes = np.concatenate((lows - slack, -highs - slack)).take(order, axis=1)
    links, heights = ~nth.take(order), np.zeros(len(order), np.int8)
    first_node, made, left = starts_of(counts - 1), np.zeros_like(counts), counts.copy()
    node_boxes, node_links = np.empty((len(order) - len(counts), 2, 6), np.float32), np.empty((len(order), 2), np.int64)

    while len(tree) > len(counts):
        first, second = _mutual_nearest(boxes, tree)
        # Chains, such as boxes that each double the last, would make a tree too deep and a round too slow.
        if heights.max() + 1 + int(left.max() - 1).bit_length() > MAX_DEPTH or 32 * len(first) < left.sum() - len(left):
            first, second = _neighbors(tree, left)
        owner = tree.take(first)
        merges = np.bincount(owner, minlength=len(counts))
        numbers = np.arange(len(first)) + (made - starts_of(merges)).take(owner)
        nodes, pair = numbers + first_node.take(owner), (boxes.take(first, axis=1), boxes.take(second, axis=1))
        node_boxes[nodes] = np.stack((pair[0].T, pair[1].T), axis=1)
        node_links[nodes] = np.stack((links.take(first), links.take(second)), axis=1)

        boxes[:, first], links[first] = np.minimum(*pair), numbers
        heights[first] = np.maximum(heights.take(first), heights.take(second)) + 1
        kept = np.delete(np.arange(len(tree)), second)
        boxes, links, heights, tree = boxes.take(kept, axis=1), links.take(kept), heights.take(kept), tree.take(kept)
        made, left = made + merges, left - merges

    node_boxes[..., 3:] *= -1
    bounds = np.stack((boxes[:3].T, -boxes[3:].T), axis=1)
    return Forest(node_boxes.reshape(-1, 2, 2, 3), node_links[: len(node_boxes)], links, bounds)


def addresses(links: Ints, nodes: Ints | int, leaves: Ints | int, leaf_texels: int) -> Ints:
    """Links as shaders follow them, for trees whose nodes and leaves start at these texels."""
    return np.where(links < 0, leaves + leaf_texels * ~links | LEAF, nodes + NODE_TEXELS * links)


def pack_nodes(boxes: F32, links: Ints, texels: U32) -> None:
    """Fill (..., 2, 2, 4) texels. A child's lowest corner has its link beside it."""
    texels[..., :3], texels[..., 0, 3] = boxes.view(np.uint32), links


def _morton_order(centers: F32, tree: Ints, counts: Ints) -> Ints:
    starts = starts_of(counts)
    low, high = np.minimum.reduceat(centers, starts, axis=1), np.maximum.reduceat(centers, starts, axis=1)
    sides = np.maximum((high - low).max(axis=0), 1e-30)
    cells = ((centers - low.repeat(counts, axis=1)) / sides.repeat(counts) * ((1 << _MORTON_BITS) - 1)).astype(np.int64)
    steps = np.arange(1 << _MORTON_BITS, dtype=np.uint64)
    spread = sum((steps >> np.uint64(bit) & np.uint64(1)) << np.uint64(3 * bit) for bit in range(_MORTON_BITS))
    keys = tree.astype(np.uint64) << np.uint64(3 * _MORTON_BITS)
    for axis, column in enumerate(cells):
        keys |= np.take(spread, column, mode="clip") << np.uint64(axis)
    return keys.argsort(kind="stable")


def _mutual_nearest(boxes: F32, tree: Ints) -> tuple[Ints, Ints]:
    count = len(tree)
    least, step = np.full(count, np.inf, np.float32), np.zeros(count, np.int8)
    for apart in range(1, min(_SEARCH_RADIUS, count - 1) + 1):
        union = np.minimum(boxes[:, :-apart], boxes[:, apart:])
        x, y, z = union[:3] + union[3:]
        area = x * y + z * (x + y)
        if apart == 1:  # in a regular grid, where all tie, pairs still choose each other
            area[1::2] *= np.float32(1.0001)
        area[tree[:-apart] != tree[apart:]] = np.inf
        for side, towards in (slice(None, -apart), apart), (slice(apart, None), -apart):
            better: Bools = area < least[side]
            step[side] += better * (np.int8(towards) - step[side])
            np.minimum(least[side], area, out=least[side])
    first = np.flatnonzero(step > 0)
    second = first + step.take(first)
    mutual = step.take(second) == -step.take(first)
    return first[mutual], second[mutual]


def _neighbors(tree: Ints, counts: Ints) -> tuple[Ints, Ints]:
    nth = np.arange(len(tree)) - starts_of(counts).take(tree)
    second = np.flatnonzero(nth & 1)
    return second - 1, second
