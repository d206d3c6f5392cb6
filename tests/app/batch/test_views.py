import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from vitrail.app.batch.transforms import read_transforms, write_transforms
from vitrail.app.batch.views import Around

from vitrail import AssetError

BOUNDS = np.array([(1000, 0, 0), (1002, 4, 4)], float)  # around (1001, 2, 2), with a radius of 3
POSE = [[0, 0, 1, 5], [0, 1, 0, 0], [-1, 0, 0, 0], [0, 0, 0, 1]]


def directions(layout, count, seed=0, name="a"):
    cameras = Around(count, layout, 30, seed, 45).cameras(BOUNDS, [(4, 3)], name)
    return np.array([camera.transform[:3, 2] for camera in cameras])


def test_a_ring_starts_in_front():
    across = np.sqrt(3) / 2
    expected = [(0, 0.5, across), (across, 0.5, 0), (0, 0.5, -across), (-across, 0.5, 0)]
    assert_allclose(directions("ring", 4), expected, atol=1e-9)


@pytest.mark.parametrize(("layout", "tolerance"), [("sphere", 0.005), ("random", 0.06)])
def test_views_cover_the_sphere_evenly(layout, tolerance):
    found = directions(layout, 1000)
    assert_allclose(found.mean(axis=0), 0, atol=tolerance)
    assert_allclose(found.T @ found / 1000, np.eye(3) / 3, atol=tolerance)


def test_or_its_upper_half():
    found = directions("hemisphere", 1000)
    assert found[:, 1].min() > 0
    assert_allclose(found.mean(axis=0), (0, 0.5, 0), atol=0.005)
    assert_allclose(found.T @ found / 1000, np.eye(3) / 3, atol=0.005)


def test_random_views_depend_on_the_seed_and_the_name_alone():
    first = directions("random", 3)
    assert_allclose(directions("random", 5)[:3], first)
    assert not np.allclose(directions("random", 3, seed=1), first)
    assert not np.allclose(directions("random", 3, name="b"), first)


@pytest.mark.parametrize("size", [(200, 100), (100, 200)])
def test_the_sphere_around_the_model_just_fits(size):
    for camera in Around(5, "sphere", 0, 0, 60).cameras(BOUNDS, [size], "a"):
        x, y, z, _ = np.linalg.solve(camera.transform, (1001, 2, 2, 1))
        assert_allclose((x, y), 0, atol=1e-9)
        assert camera.near < -z - 3 and camera.far > -z + 3
        assert 0.9 < np.tan(np.arcsin(3 / -z)) * size[1] / 2 / np.tan(np.radians(30)) / 50 < 1


@pytest.fixture
def reread(tmp_path):
    """A file's cameras, as we would write them."""

    def run(document, size=None):
        (tmp_path / "t.json").write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
        views, sizes = read_transforms(tmp_path / "t.json", size, (64, 48))
        return json.loads(write_transforms(views.cameras(BOUNDS, sizes, "a"), sizes, [{}] * len(sizes), {}))

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_original_nerf_form(reread, tmp_path, encoding):
    Image.new("RGB", (80, 60)).save(tmp_path / "r_0.png")
    document = {"camera_angle_x": np.pi / 2, "frames": [{"file_path": "./r_0", "transform_matrix": POSE}]}
    written = reread(json.dumps(document).encode(encoding))
    assert_allclose([written[key] for key in ("w", "h", "fl_x", "fl_y", "cx", "cy")], [80, 60, 40, 40, 40, 30])
    assert_allclose(written["camera_angle_x"], np.pi / 2)
    assert_allclose(written["frames"][0]["transform_matrix"], POSE, atol=1e-12)


def test_lenses_are_scaled_and_may_differ_by_frame(reread):
    frames = [{"transform_matrix": POSE}, {"transform_matrix": POSE, "fl_x": 300}]
    document = {"w": 200.0, "h": 100.0, "fl_x": 100, "fl_y": 120, "cx": 90, "cy": 60, "frames": frames}
    assert reread(document)["w"] == 200
    written = reread(document, (100, 50))
    lenses = [[frame[key] for key in ("fl_x", "fl_y", "cx", "cy")] for frame in written["frames"]]
    assert_allclose(lenses, [[50, 60, 45, 30], [150, 60, 45, 30]])
    assert "fl_x" not in written


def test_each_frame_keeps_its_own_size_and_lens(reread):
    frames = [{"transform_matrix": POSE}, {"transform_matrix": POSE, "w": 50, "h": 80, "camera_angle_x": np.pi / 2}]
    written = reread({"w": 200, "h": 100, "fl_x": 100, "frames": frames})
    found = [[frame[key] for key in ("w", "h", "fl_x", "cx", "cy")] for frame in written["frames"]]
    assert_allclose(found, [[200, 100, 100, 100, 50], [50, 80, 25, 25, 40]])
    assert "w" not in written


def test_a_lens_in_pixels_is_scaled_from_its_pictures_size(reread, tmp_path):
    Image.new("RGB", (80, 60)).save(tmp_path / "a.jpg")
    written = reread({"fl_x": 100, "frames": [{"transform_matrix": POSE, "file_path": ".\\a.jpg"}]}, (40, 30))
    assert_allclose([written[key] for key in ("w", "fl_x", "cx")], [40, 50, 20])


def test_a_distortion_of_zero_is_none(reread):
    frames = [{"transform_matrix": POSE, "distortion_params": [0] * 6}]
    assert reread({"camera_model": "OPENCV", "fl_x": 9, "k1": 0.0, "frames": frames})["w"] == 64


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"k1": 0.1, "k3": 0.2, "p2": 0.3}, {"camera_model": "OPENCV", "k1": 0.1, "k2": 0, "k3": 0.2, "p2": 0.3}),
        ({"distortion_params": [1, 2, 3, 0, 0.4, 0.5]}, {"k1": 1, "k2": 2, "k3": 3, "p1": 0.4, "p2": 0.5}),
        ({"k4": 0.1, "k6": 0.2}, {"camera_model": "FULL_OPENCV", "k4": 0.1, "k5": 0, "k6": 0.2}),
        ({"is_fisheye": True, "k3": 0.1}, {"camera_model": "OPENCV_FISHEYE", "is_fisheye": True, "k3": 0.1}),
        ({"latlong": True}, {"camera_model": "EQUIRECTANGULAR", "fl_x": 32, "fl_y": 48, "cx": 32}),
    ],
)
def test_a_lens_is_written_as_it_was_read(reread, given, expected):
    written = reread({"fl_x": 50, "frames": [{"transform_matrix": POSE}]} | given)
    assert {key: written[key] for key in expected} == expected
    assert reread(written).keys() == written.keys()


def test_frames_with_their_own_distortion_share_the_model(reread):
    written = reread({"fl_x": 50, "frames": [{"transform_matrix": POSE}, {"transform_matrix": POSE, "k1": 0.1}]})
    assert written["camera_model"] == "OPENCV" and "k1" not in written
    assert [frame.get("k1") for frame in written["frames"]] == [None, 0.1]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        (b'{"frames": [],}', "not JSON.*line 1"),
        (b"[" * 100_000, "not JSON"),
        ([], "no list 'frames'"),
        ({"fl_x": 9, "k4": -0.05, "frames": [{"transform_matrix": POSE}]}, "'k4' is -0.05.*FULL_OPENCV"),
        (
            {"fl_x": 9, "frames": [{"transform_matrix": POSE, "distortion_params": [0, 0.1]}]},
            "distortion_params.*shape",
        ),
        ({"camera_angle_x": 1, "frames": [{"transform_matrix": POSE, "file_path": "r_0"}]}, "'r_0' is not there"),
        ({"fl_x": 9, "w": 9, "frames": [{"transform_matrix": POSE}]}, "only one of 'w' and 'h'"),
        ({"frames": [3]}, r"frames\[0\]: it has no 'transform_matrix'"),
        ({"frames": [{"transform_matrix": POSE}]}, "no lens"),
        ({"camera_angle_x": 40, "frames": [{"transform_matrix": POSE}]}, "camera_angle_x, in radians, is 40"),
        ({"fl_x": 9, "camera_model": "FOV", "frames": [{"transform_matrix": POSE}]}, "camera model is 'FOV'"),
        ({"fl_x": 9, "frames": [{"transform_matrix": POSE, "is_fisheye": True, "p1": 0.1}]}, "'p1' is 0.1"),
        ({"fl_x": 9, "frames": [{"transform_matrix": np.transpose(POSE).tolist()}]}, "transposing"),
    ],
    ids=range(13),
)
def test_a_wrong_file_of_cameras(reread, document, message):
    with pytest.raises(AssetError, match=f"t.json.*{message}"):
        reread(document)
