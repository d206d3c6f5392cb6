"""Building binary trees of boxes, many at once, by locally ordered clustering (Meister and Bittner, 2018).

Boxes are sorted along a Morton curve. In each round, each finds the nearby one with which it makes the smallest box,
and those that choose each other merge. Python runs for each round, of which a million boxes take about fifty.
"""

from typing import NamedTuple

import numpy as np

from .....core.arrays import F32, Bools, Ints
from .....core.indexing import starts_of

MAX_DEPTH = 40  # of a tree; the stack in `rays/hierarchy.glsl` has room for two

_SEARCH_RADIUS = 4
# By a cluster's height. Without them the large take in the small one by one, and a ray meets a sixth more nodes.
_HANDICAPS = np.float32(1.1) ** np.arange(MAX_DEPTH + 1, dtype=np.float32)
_MORTON_STEPS = (32, 0x1F00000000FFFF), (16, 0x1F0000FF0000FF), (8, 0x100F00F00F00F00F), (4, 0x10C30C30C30C30C3)
_MORTON_STEPS += ((2, 0x1249249249249249),)


class BinaryTrees(NamedTuple):
    """The given boxes keep their numbers, and those of the clusters follow."""

    boxes: F32  # (6, all): the lowest corner, and the highest negated, so that a union is one `minimum`
    children: Ints  # (2, all); of the clusters only
    roots: Ints


def cluster(given: F32, counts: Ints) -> BinaryTrees:
    """Trees over consecutive runs of (6, N) boxes. No run is empty."""
    made, left = given.shape[1], counts.copy()
    tree = np.arange(len(counts), dtype=np.int32).repeat(counts)
    every, children = np.empty((6, 2 * made - len(counts)), np.float32), np.zeros((2, 2 * made), np.int32)
    every[:, :made] = given
    numbers = _morton_order(given[:3] - given[3:], tree, counts).astype(np.int32)
    boxes, heights = given.take(numbers, axis=1), np.zeros(made, np.int8)

    while len(tree) > len(counts):
        first, second = _mutual_nearest(boxes, _HANDICAPS.take(heights), tree)
        # Chains, such as boxes that each double the last, would make a tree too deep and a round too slow.
        is_deep = heights.max() + 1 + int(left.max() - 1).bit_length() > MAX_DEPTH
        if is_deep or 32 * len(first) < len(tree) - len(counts):
            first, second = _neighbors(tree, left)
        new = slice(made, made := made + len(first))
        children[:, new] = numbers.take(first), numbers.take(second)
        every[:, new] = boxes[:, first] = np.minimum(boxes.take(first, axis=1), boxes.take(second, axis=1))
        numbers[first] = np.arange(new.start, new.stop)
        heights[first] = np.maximum(heights.take(first), heights.take(second)) + 1
        left -= np.bincount(tree.take(first), minlength=len(counts))
        kept = np.delete(np.arange(len(tree)), second)
        boxes, numbers, heights, tree = (
            boxes.take(kept, axis=1),
            numbers.take(kept),
            heights.take(kept),
            tree.take(kept),
        )
    return BinaryTrees(every, children, numbers)


def half_areas(boxes: F32) -> F32:
    x, y, z = boxes[:3] + boxes[3:]
    return x * y + z * (x + y)


def _morton_order(centers: F32, tree: Ints, counts: Ints) -> Ints:
    starts, bits = starts_of(counts), (63 - (len(counts) - 1).bit_length()) // 3  # the tree's number has the rest
    low, high = np.minimum.reduceat(centers, starts, axis=1), np.maximum.reduceat(centers, starts, axis=1)
    sides, last = np.maximum((high - low).max(axis=0), 1e-30).repeat(counts), (1 << bits) - 1
    keys = tree.astype(np.int64) << 3 * bits
    for axis in range(3):
        cells = ((centers[axis] - low[axis].repeat(counts)) / sides * last).astype(np.int64).clip(0, last)
        for shift, mask in _MORTON_STEPS:
            cells = (cells | cells << shift) & mask
        keys |= cells << axis
    return keys.argsort(kind="stable")


def _mutual_nearest(boxes: F32, handicaps: F32, tree: Ints) -> tuple[Ints, Ints]:
    count = len(tree)
    least, step = np.full(count, np.inf, np.float32), np.zeros(count, np.int8)
    for apart in range(1, min(_SEARCH_RADIUS, count - 1) + 1):
        area = half_areas(np.minimum(boxes[:, :-apart], boxes[:, apart:]))
        area *= np.maximum(handicaps[:-apart], handicaps[apart:])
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
