import pickle
from dataclasses import replace

import numpy as np
import pytest

from tests.support.lenses import LENSES, POSE, SIZE, calibration, camera_with, pixel_grid, published_pixels
from vitrail import Camera, CameraPoses, Frame, UsageError

ALL = [*LENSES, "equirectangular"]
K = [[50, 0, 47.5], [0, 50, 35], [0, 0, 1]]


def _seen_points(camera):
    pixels = pixel_grid().reshape(-1, 2) + 0.25
    depths = np.random.default_rng(0).uniform(0.5, 9, len(pixels))
    points = camera.unproject(pixels, depths)
    reached = ~np.isnan(points[:, 0])
    assert reached.mean() > 0.9
    return points[reached], pixels[reached], depths[reached]


@pytest.mark.parametrize("name", ALL)
def test_project_and_unproject_follow_the_published_formulas(name):
    camera = camera_with(name)
    points, pixels, depths = _seen_points(camera)

    np.testing.assert_allclose(published_pixels(name, points), pixels, atol=1e-4)
    np.testing.assert_allclose(camera.project(points)[0], pixels, atol=1e-4)
    local = points @ POSE[:3, :3].T + POSE[:3, 3]
    np.testing.assert_allclose(local[:, 2] if camera.model == "opencv" else np.linalg.norm(local, axis=1), depths)
    np.testing.assert_allclose(camera.project(points)[1], depths)
    np.testing.assert_allclose(camera.project(points, (192, 213))[0], (pixels + 0.5) * (2, 3) - 0.5, atol=1e-3)


@pytest.mark.full
@pytest.mark.parametrize("name", [name for name in LENSES if name != "skew"])  # cv2.projectPoints ignores skew
def test_project_agrees_with_opencv(name):
    cv2, camera = pytest.importorskip("cv2"), camera_with(name)
    (matrix, model, distortion), points = calibration(name), _seen_points(camera)[0]
    points = points[points @ POSE[2, :3] + POSE[2, 3] > 0.01]  # OpenCV's fisheye ends at 180 degrees
    arguments = points[None], cv2.Rodrigues(POSE[:3, :3])[0], POSE[:3, 3].copy(), matrix, np.array(distortion, float)

    if model == "fisheye":
        expected = cv2.fisheye.projectPoints(*arguments, alpha=matrix[0, 1] / matrix[0, 0])[0]
    else:
        expected = cv2.projectPoints(*arguments)[0]

    np.testing.assert_allclose(camera.project(points)[0], expected.reshape(-1, 2), atol=1e-6)


def test_a_point_past_the_fold_of_the_polynomial_does_not_come_back_into_the_picture():
    camera = Camera.from_intrinsics(K, np.eye(4), SIZE, distortion=(-1 / 3, 0, 0, 0))  # r - r^3 / 3 peaks at r = 1

    pixels, _ = camera.project([(0.99, 0, 1), (1.01, 0, 1), (1.7, 0, 1), (0, 0, -1)])

    np.testing.assert_allclose(pixels[0], (47.5 + 50 * (0.99 - 0.99**3 / 3), 35))
    assert np.isnan(pixels[1:]).all()
    points = camera.unproject([(47.5 + 50 * 0.66, 35), (47.5 + 50 * 0.67, 35)], (1, 1))
    assert np.isfinite(points[0]).all() and np.isnan(points[1]).all()


@pytest.mark.parametrize("apart", [-1e-4, -1e-6, 1e-6, 1e-4])
def test_a_lens_goes_on_past_a_pole_that_a_zero_all_but_cancels(apart):
    above, below = np.convolve((1, -0.1), (1, -1 / (0.36 + apart))), (1, -1 / 0.36)  # the ring is at r = 0.6
    camera = Camera.from_intrinsics(K, np.eye(4), SIZE, distortion=(*above[1:], 0.004, 0, 0, below[1], 0, 0))
    x = np.array((0.1, 0.55, 0.65, 1.2))

    pixels, _ = camera.project(np.column_stack((x, 0 * x, 1 + 0 * x)))

    expected = x * np.polyval(above[::-1], x * x) / np.polyval(below[::-1], x * x)
    np.testing.assert_allclose(pixels[:, 0], 47.5 + 50 * expected)
    points = camera.unproject(pixel_grid(), np.ones(SIZE[::-1]))
    np.testing.assert_allclose(camera.project(points)[0], pixel_grid(), atol=1e-6)
    sound = Camera.from_intrinsics(K, np.eye(4), SIZE, distortion=(-0.1, 0, 0.004, 0))
    np.testing.assert_allclose(sound.project(points)[0], pixel_grid(), atol=0.4)


@pytest.mark.parametrize("name", ALL)
def test_a_lens_survives_pickling_and_other_poses(name):
    camera = camera_with(name)
    points = _seen_points(camera)[0][::50]

    for copy in pickle.loads(pickle.dumps(camera)), CameraPoses(camera, camera.transform[None])[0]:
        np.testing.assert_allclose(copy.project(points)[0], camera.project(points)[0], atol=1e-9)


def test_a_camera_that_was_pickled_before_lenses_is_a_pinhole():
    camera, old = Camera.from_intrinsics(K, POSE, SIZE), Camera.__new__(Camera)

    old.__setstate__(camera.__getstate__()[:9])

    np.testing.assert_array_equal(old.project((0.1, 0.2, 0))[0], camera.project((0.1, 0.2, 0))[0])


def test_an_npz_frame_holds_all_that_makes_its_cameras_again(tmp_path):
    cameras = [camera_with("tilt"), camera_with("fisheye"), Camera.from_intrinsics(K, POSE, SIZE)]
    Frame({"depth": np.ones((3, *SIZE[::-1]))}, cameras).save(tmp_path / "lenses.npz")
    Frame({"depth": np.ones(SIZE[::-1])}, cameras[2:]).save(tmp_path / "pinhole.npz")

    with np.load(tmp_path / "lenses.npz") as saved, np.load(tmp_path / "pinhole.npz") as plain:
        assert (saved["format_version"], plain["format_version"]) == (2, 1)
        assert saved["model"].tolist() == ["opencv", "fisheye", "opencv"]
        np.testing.assert_array_equal(saved["distortion"][0], LENSES["tilt"][3])
        np.testing.assert_array_equal(saved["distortion"][1], (*LENSES["fisheye"][3], *[0] * 10))
        np.testing.assert_allclose(saved["K"][1], calibration("fisheye")[0])


def test_coefficients_come_as_opencv_gives_them():
    for given in np.array([[0.1, 0.2, 0, 0]]), np.array([[0.1], [0.2], [0], [0]]), [0.1, 0.2, 0, 0]:
        assert Camera.from_intrinsics(K, POSE, SIZE, distortion=given).distortion == (0.1, 0.2, 0, 0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"distortion": [0.1] * 6}, "4 or 5 or 8 or 12 or 14 numbers"),
        ({"distortion": [0.1] * 5, "model": "fisheye"}, "Pass 4 numbers"),
        ({"distortion": np.zeros((2, 2))}, r"shape \(2, 2\)"),
        ({"distortion": [np.nan, 0, 0, 0]}, "nan"),
        ({"distortion": [0] * 12 + [30, 0]}, "radians"),
        ({"model": "kannala"}, "fisheye"),
    ],
)
def test_a_wrong_lens_is_refused(keywords, message):
    with pytest.raises(UsageError, match=message):
        Camera.from_intrinsics(K, POSE, SIZE, **keywords)


def test_parallel_rays_have_no_lens():
    with pytest.raises(UsageError, match="orthographic"):
        replace(Camera.orthographic(np.eye(4), 2), model="fisheye")
