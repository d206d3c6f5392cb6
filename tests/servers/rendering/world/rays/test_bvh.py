import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.world.rays import bvh
from vitrail.servers.rendering.world.rays.clustering import MAX_DEPTH


def walk(records, root, record=0, above=()):
    """The place of each leaf under a record, with the boxes on the way to it."""
    frame, lows, highs = records[root + record]
    if not lows[3]:
        yield root + record, above
        return
    corner = frame[:3].view(np.float32).astype(float)
    cell = np.array([frame[3] & 0xFFFF0000, frame[3] << 16, highs[3]], np.uint32).view(np.float32).astype(float)
    for child in range(lows[3] & 7):
        box = [corner + cell * (cells[:3] >> 8 * child & 255) for cells in (lows, highs)]
        yield from walk(records, root, (lows[3] >> 3) + child, (*above, box))


def scattered(count):
    return np.random.default_rng(1).normal(size=(3, count)), 0.1


@pytest.mark.parametrize(
    ("centers", "size"),
    [
        scattered(600),
        (np.zeros((3, 600)), 1.0),
        (np.zeros((3, 600)), 0.0),
        (np.indices((20, 30, 1)).reshape(3, -1), 0.5),
        (1.1 ** np.arange(600) * np.ones((3, 1)) * 1e-12, 0.0),
    ],
    ids=["scattered", "all alike", "one point", "a grid", "each further than the last"],
)
def test_each_box_is_in_its_tree_once_and_within_all_above_it(centers, size):
    lows, highs, counts = np.float32(centers - size), np.float32(centers + size), np.array([1, 2, 500, 1, 96])

    forest = bvh.build(lows, highs, counts)

    for tree, (start, count) in enumerate(zip(counts.cumsum() - counts, counts, strict=True)):
        found = list(walk(forest.records, forest.lengths[:tree].sum()))
        assert_array_equal(sorted(place for place, _ in found), np.sort(forest.leaves[start : start + count]))
        for place, boxes in found:
            around, box = np.array([forest.bounds[tree], *boxes]), np.flatnonzero(forest.leaves == place).item()
            assert len(boxes) <= MAX_DEPTH
            assert (around[:, 0] <= lows[:, box]).all()
            assert (around[:, 1] >= highs[:, box]).all()


def test_a_leaf_has_a_tight_box_beside_others_that_are_far_away():
    centers = np.random.default_rng(1).uniform(size=(3, 2000))
    centers[:, 0] = 1e4

    forest = bvh.build(np.float32(centers - 0.01), np.float32(centers + 0.01), np.array([2000]))

    sides = [np.ptp(boxes[-2], axis=0).max() for _, boxes in walk(forest.records, 0) if len(boxes) > 1]
    assert np.median(sides) < 0.2  # four points of 2,000 in a unit cube take up one of 0.13
