import numpy as np
import pytest
from vitrail.servers.rendering.storage.convexity import convexity

from tests.support.stage import place, sphere_arrays

TILT = place((0.3, 1, -2), facing=(1, 2, 3))


def tilted(points):
    return (points @ TILT[:3, :3].T + TILT[:3, 3]).astype(np.float32)


@pytest.mark.parametrize("rings", [4, 16, 40])
def test_rounding_leaves_a_ball_convex_and_a_dent_does_not(rings):
    points, triangles = sphere_arrays(rings)
    assert convexity(tilted(points), triangles) == "convex"
    assert convexity(tilted(points), triangles[:, ::-1]) == "hollow"
    points[len(points) // 2] *= 0.5
    assert convexity(tilted(points), triangles) == "any"


def test_rounding_leaves_a_fine_grid_flat():
    corners = np.indices((60, 60, 1)).reshape(3, -1).T[:, None] + np.array(((0, 0, 0), (1, 0, 0), (0, 1, 0)))
    assert convexity(tilted(corners.reshape(-1, 3) / 30), None) == "flat"
