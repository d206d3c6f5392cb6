"""The outputs that label points, from rays cast in float64."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.optics import cast, interior

LABELS = "face", "object_position", "flow"


def moved(transform, points):
    return points @ transform[:3, :3].T + transform[:3, 3]


def assert_labels(frame, then_camera, *parts, least=60):
    """Each part is a mesh's (T, 3, 3) corners: as it was given, in the world now, and in the world then (or NaN)."""
    given, now, then = (np.concatenate(each) for each in zip(*parts, strict=True))
    numbers = np.concatenate([np.arange(len(part[0])) for part in parts])
    camera, (width, height) = frame.camera, frame.size
    pixels = np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)
    origins = camera.unproject(pixels, np.zeros((height, width)))
    rays = camera.unproject(pixels, np.ones((height, width))) - origins
    depth, hit = cast(origins, rays, now)
    seen, empty = interior(hit) & (hit >= 0), interior(hit) & (hit < 0)
    assert seen.sum() >= least

    points, hit = (origins + depth[..., None] * rays)[seen], hit[seen]
    edges = (now[hit, 1:] - now[hit, :1]).swapaxes(1, 2)
    shares = (np.linalg.pinv(edges) @ (points - now[hit, 0])[..., None])[..., 0]
    weights = np.column_stack((1 - shares.sum(axis=1), shares))[..., None]
    if "face" in frame.arrays:
        assert_array_equal(frame.face[seen], numbers[hit])
        assert (frame.face[empty] == -1).all()
    if "object_position" in frame.arrays:
        assert_allclose(frame.object_position[seen], (weights * given[hit]).sum(axis=1), atol=0.02, rtol=5e-7)
        assert not frame.object_position[empty].any()
    if "flow" in frame.arrays:
        earlier = (weights * then[hit]).sum(axis=1)
        places, depths = then_camera.project(np.nan_to_num(earlier), frame.size)
        places[np.isnan(earlier[:, 0]) | ((depths <= 0) & (then_camera.height is None))] = np.nan
        assert_allclose(frame.flow[seen], places - pixels[seen], atol=0.05, rtol=0.01)
        assert not frame.flow[empty].any()
