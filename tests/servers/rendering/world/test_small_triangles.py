"""The triangle tests, against an exact rasteriser in integers."""

import numpy as np
import pytest
from vitrail.servers.rendering.world.small_triangles import SAMPLE_LOCATIONS, Raster, may_cover

SIDE, STEPS = 4, 256


def covers(corners, locations, winding):
    """Whether each of (N, 3, 2) triangles, snapped to the grid, has a sample inside it or on an edge."""
    pixels = np.stack(np.meshgrid(range(SIDE), range(SIDE)), axis=-1).reshape(-1, 1, 2)
    samples = ((pixels + locations) * STEPS).astype(int).reshape(-1, 1, 1, 2)
    x, y = np.moveaxis(np.rint(corners * STEPS).astype(int) - samples, -1, 0)
    edges = x * np.roll(y, -1, axis=2) - y * np.roll(x, -1, axis=2)
    sides = [(sign * edges >= 0).all(axis=2) & edges.any(axis=2) for sign in ((winding,) if winding else (1, -1))]
    return np.any(sides, axis=(0, 1))


def kept(corners, msaa, winding):
    return may_cover(corners.T[..., None].astype(np.float32), Raster.of((SIDE, SIDE), msaa, 1, 8), winding)[:, 0]


@pytest.mark.parametrize("winding", [-1, 0, 1])
@pytest.mark.parametrize("msaa", [1, 4])
def test_no_triangle_that_covers_a_sample_is_dropped(msaa, winding):
    """Of all sizes; a third are slivers, and a third lie about a sample, where snapping decides."""
    random, count, locations = np.random.default_rng(msaa), 3000, SAMPLE_LOCATIONS[msaa]
    corners = random.normal(size=(count, 3, 2)) * 10 ** random.uniform(-2.7, 0.3, (count, 1, 1))
    corners[::3, 2] = corners[::3, :2].mean(axis=1) + random.normal(0, 0.002, (count // 3, 2))
    centers = random.uniform(-1, SIDE + 1, (count, 2))
    centers[1::3] = centers[1::3].round() + random.choice(locations, count // 3)
    corners += centers[:, None]
    needed, found = covers(corners, locations, winding), kept(corners, msaa, winding)
    assert needed.sum() > 50 and found[needed].all()
    assert found.mean() < 0.6


def test_a_vertex_that_could_not_be_projected_keeps_its_triangle():
    offscreen = np.array([[(-5, -5), (-5, -4), (-4, -5)]] * 2, float)
    offscreen[1, 2] = np.nan
    assert kept(offscreen, 1, 1).tolist() == [False, True]
