import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.world.rays import bvh


def walk(forest, first_node, link, depth=0):
    """Each leaf under a link, with its depth and the boxes on the way to it."""
    if link < 0:
        yield ~link, depth, []
        return
    for box, child in zip(forest.boxes[first_node + link], forest.links[first_node + link], strict=True):
        for leaf, at, boxes in walk(forest, first_node, child, depth + 1):
            yield leaf, at, [box, *boxes]


def scattered(count):
    return np.random.default_rng(1).normal(size=(3, count)), 0.1


@pytest.mark.parametrize(
    ("centers", "size"),
    [
        scattered(600),
        (np.zeros((3, 600)), 1.0),
        (np.indices((20, 30, 1)).reshape(3, -1), 0.5),
        (1.1 ** np.arange(600) * np.ones((3, 1)) * 1e-12, 0.0),
    ],
    ids=["scattered", "all alike", "a grid", "each further than the last"],
)
def test_each_box_is_in_its_tree_once_and_within_all_above_it(centers, size):
    lows, highs, counts = np.float32(centers - size), np.float32(centers + size), np.array([1, 2, 500, 1, 96])

    forest = bvh.build(lows, highs, counts)

    for tree, (start, count) in enumerate(zip(counts.cumsum() - counts, counts, strict=True)):
        leaves = list(walk(forest, start - tree, forest.roots[tree]))
        assert_array_equal(sorted(leaf for leaf, _, _ in leaves), np.arange(count))
        for leaf, depth, boxes in leaves:
            around = np.array([forest.bounds[tree], *boxes])
            assert depth <= bvh.MAX_DEPTH
            assert (around[:, 0] <= lows[:, start + leaf]).all()
            assert (around[:, 1] >= highs[:, start + leaf]).all()
