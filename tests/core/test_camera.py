import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyglm import glm

from vitrail import Camera, CameraPoses, UsageError

K = np.array([(500.0, 0, 300.5), (0, 450.0, 260.25), (0, 0, 1)])
WORLD_TO_CAMERA = np.array(glm.translate(glm.vec3(0.1, -0.2, 4)) * glm.rotate(0.7, glm.vec3(1, 2, 3)), float)
POINTS = np.random.default_rng(0).uniform(-1, 1, (20, 3))


def test_look_at_agrees_with_glm():
    camera = Camera.look_at((1, 2, 3), (0, 1, -1), fov_y=60)

    view, lens = glm.lookAt((1, 2, 3), (0, 1, -1), (0, 1, 0)), glm.perspective(np.radians(60), 4 / 3, 0.05, 100)
    x, y, _ = np.array([glm.project(point.tolist(), view, lens, (0, 0, 640, 480)) for point in POINTS]).T
    assert_allclose(camera.project(POINTS, (640, 480))[0], np.column_stack((x, 480 - y)) - 0.5, atol=1e-3)


def test_a_glm_matrix_places_a_camera_as_an_array_does():
    assert_allclose(Camera.perspective(glm.translate(glm.vec3(1, 2, 3))).position, (1, 2, 3))


@pytest.mark.parametrize("pose", [WORLD_TO_CAMERA, WORLD_TO_CAMERA[:3]], ids=["4x4", "3x4"])
def test_a_calibrated_camera_projects_as_opencv_and_gives_its_matrices_back(pose):
    camera = Camera.from_intrinsics(K, pose, (640, 480))

    local = POINTS @ WORLD_TO_CAMERA[:3, :3].T + WORLD_TO_CAMERA[:3, 3]
    pixels, depths = camera.project(POINTS)
    assert_allclose(pixels, (local @ K.T)[:, :2] / local[:, 2:], atol=1e-3)
    assert_allclose(depths, local[:, 2], atol=1e-5)
    assert_allclose(camera.intrinsics(), K, atol=1e-9)
    assert_allclose(camera.world_to_camera, WORLD_TO_CAMERA, atol=1e-5)


@pytest.mark.parametrize("camera", [Camera.look_at((0, 5, 0), (0, 0, 0)), Camera.orthographic(np.eye(4), 3)])
def test_unproject_undoes_project(camera):
    assert_allclose(camera.unproject(*camera.project(POINTS, (64, 48)), (64, 48)), POINTS, atol=1e-12)


@pytest.mark.parametrize("scale", [1e-3, 1, 1e5])
def test_framing_takes_in_a_box_of_any_size_and_little_more(scale):
    low, high = scale * np.array([(10, 20, 30), (14, 21, 32.0)])
    corners = np.where(np.indices((2, 2, 2)).reshape(3, -1).T, high, low)

    camera = Camera.framing((low, high))

    pixels, depths = camera.project(corners, (400, 300))
    assert 0.85 < abs((pixels + 0.5) / (200, 150) - 1).max() < 1
    assert camera.near < depths.min() and depths.max() < camera.far


def test_poses_share_a_lens_and_drop_their_scale():
    poses = CameraPoses(Camera.perspective(np.eye(4), fov_y=30), [np.diag((2, 2, 2, 1)), WORLD_TO_CAMERA])

    assert (len(poses), poses[1].fov_y) == (2, 30)
    assert_allclose(poses.poses, [np.eye(4), WORLD_TO_CAMERA], atol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Camera.look_at((1, 1, 1), (1, 1, 1)), "apart from the eye"),
        (lambda: Camera.look_at((0, 0, np.nan), (0, 0, 0)), "is nan"),
        (lambda: Camera.perspective(np.eye(4), fov_y=180), "fov_y"),
        (lambda: Camera.perspective(np.eye(4), near=2, far=1), "Raise far"),
        (lambda: Camera.from_intrinsics(K.T, np.eye(4), (640, 480)), r"\[\[fx, s, cx\]"),
        (lambda: Camera.from_intrinsics(K, np.diag((1, 1, -1, 1)), (640, 480)), "mirrors"),
        (lambda: Camera.perspective(np.eye(4)).intrinsics(), "Pass the size"),
    ],
)
def test_a_camera_that_cannot_see_is_refused(make, message):
    with pytest.raises(UsageError, match=message):
        make()
