import io
import os
import pickle
import struct

import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from vitrail.core.frame import OUTPUTS, Frame, blank_frame

from tests.support.calls import python_calls
from tests.support.image_files import noise
from tests.support.surfaces import linear
from vitrail import AssetError, Camera, CameraPoses, UsageError

K, POSE = [[20, 0, 5], [0, 30, 1], [0, 0, 1]], [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]]
CAMERA = Camera.from_intrinsics(K, POSE, (13, 5))
FLOATS = noise(4, np.uint32).astype(np.float32) / 1e7
ARRAYS = {"color": noise(4), "depth": FLOATS[..., 0], "normal": -FLOATS[..., 1:], "id": noise(1, np.uint32)[..., 0]}
ONE = Frame(ARRAYS | {"hdr": FLOATS}, [CAMERA])
TWO = Frame({name: np.stack([array, array[::-1]]) for name, array in ARRAYS.items()}, [CAMERA] * 2)


@pytest.mark.parametrize("name", ["a.png", "A.PNG", "a.webp", "a.tga"])
def test_lossless_colour(tmp_path, name):
    ONE.save(tmp_path / name)
    assert_array_equal(Image.open(tmp_path / name), noise(4))
    assert os.listdir(tmp_path) == [name]


@pytest.mark.parametrize("name", ["a.jpg", "a.bmp"])
def test_formats_without_alpha_show_it_over_white(tmp_path, name):
    Frame({"color": np.full((8, 8, 4), (255, 0, 0, 51), np.uint8)}).save(str(tmp_path / name))
    assert_allclose(Image.open(tmp_path / name).getpixel((3, 3)), (255, 204, 204), atol=2)


def exr_channels(frame, path):
    frame.save(path)
    return {
        name: channel.pixels for name, channel in OpenEXR.File(str(path), separate_channels=True).channels().items()
    }


def test_exr_keeps_every_bit(tmp_path):
    channels = exr_channels(ONE, tmp_path / "a.exr")
    assert_array_equal(np.dstack([channels[name] for name in "RGBA"]), FLOATS, strict=True)
    assert_array_equal(np.dstack([channels[f"N.{axis}"] for axis in "XYZ"]), ONE.normal, strict=True)
    assert_array_equal(channels["Z"], ONE.depth, strict=True)
    assert_array_equal(channels["id"], ONE.id, strict=True)


LABELS = Frame({"flow": [[(1.5, -2), (np.nan,) * 2, (0, 0)]], "object_position": [np.eye(3)], "face": [[0, 70000, -1]]})


def test_labels_keep_every_bit_in_exr_and_npz(tmp_path):
    channels = exr_channels(LABELS, tmp_path / "a.exr")
    assert_array_equal(np.dstack([channels["flow.U"], channels["flow.V"]]), LABELS.flow, strict=True)
    assert_array_equal(np.dstack([channels[f"object_position.{axis}"] for axis in "XYZ"]), LABELS.object_position)
    assert_array_equal(channels["face"].view(np.int32), LABELS.face)
    LABELS.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as saved:
        assert_array_equal(Frame({name: saved[name] for name in LABELS.arrays}).face, LABELS.face, strict=True)


def test_flow_in_middleburys_format(tmp_path):
    LABELS.save(tmp_path / "a.flo")
    assert struct.unpack("<f2i6f", (tmp_path / "a.flo").read_bytes()) == (202021.25, 3, 1, 1.5, -2, 1e10, 1e10, 0, 0)


def test_a_notebook_shows_labels():
    flow, places, faces = shown(LABELS).reshape(3, 3, 4)
    assert (flow[:, 3].tolist(), flow[2].tolist(), flow[0, :3].min() < 99) == ([255, 0, 255], [255] * 4, True)
    assert_array_equal(places[:, :3], 255 * np.eye(3))
    assert faces[:, 3].tolist() == [255, 255, 0]


def test_a_colour_without_alpha_is_saved_shown_and_pickled_as_opaque(tmp_path):
    frame = pickle.loads(pickle.dumps(Frame({"color": noise(3)})))
    for name in ("a.png", "a.bmp"):
        frame.save(tmp_path / name)
        assert_array_equal(Image.open(tmp_path / name), noise(3))
    assert_allclose(exr_channels(frame, tmp_path / "a.exr")["B"], linear(noise(3)[..., 2] / 255), atol=1e-6)
    assert_array_equal(shown(frame), np.dstack([noise(3), np.full(noise(3).shape[:2], 255)]))


def test_exr_without_hdr_holds_the_colour_linear_and_premultiplied(tmp_path):
    channels = exr_channels(Frame({"color": noise(4)}), tmp_path / "a.exr")
    assert_allclose(channels["G"], linear(noise(4)[..., 1] / 255) * noise(4)[..., 3] / 255, atol=1e-6)


@pytest.mark.parametrize(("frame", "leading"), [(ONE, ()), (TWO, (2,))])
def test_npz_holds_the_arrays_and_the_cameras(tmp_path, frame, leading):
    frame.save(tmp_path / "a.npz")
    with np.load(tmp_path / "a.npz") as saved:
        for name, array in frame.arrays.items():
            assert_array_equal(saved[name], array, strict=True)
        assert (saved["K"].shape, saved["format_version"]) == ((*leading, 3, 3), 1)
        assert_allclose(saved["K"] - K, 0, atol=1e-9)
        assert_allclose(saved["world_to_camera"] - POSE, 0, atol=1e-9)


@pytest.mark.parametrize(
    ("frame", "name", "error", "message"),
    [
        (ONE, "a.tiff", UsageError, "names no format.*npz"),
        (ONE, "absent/a.png", UsageError, "does not exist"),
        (TWO, "a.png", UsageError, r"frame\[i\]"),
        (Frame({"depth": ONE.depth}), "a.png", UsageError, "only colour"),
        (Frame({"color": np.zeros((1, 20000, 4), np.uint8)}), "a.webp", AssetError, "a.webp"),
    ],
)
def test_a_failed_save_changes_nothing(tmp_path, frame, name, error, message):
    for old in ("a.png", "a.webp"):
        (tmp_path / old).write_text("old")
    with pytest.raises(error, match=message):
        frame.save(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 2


@pytest.mark.parametrize(
    ("output", "values", "scale", "stored"),
    [
        ("depth", [0, 0.001, 1.2346, 65.535], None, [0, 1, 1235, 65535]),
        ("depth", [0, 200.5], 256, [0, 51328]),
        ("depth", [0, 0], 1, [0, 0]),
        ("id", [0, 7, 65535], None, [0, 7, 65535]),
    ],
)
def test_depth_and_ids_in_16_bits(tmp_path, output, values, scale, stored):
    Frame({output: [values], "color": np.zeros((1, len(values), 4))}).save(
        tmp_path / "a.png", output=output, scale=scale
    )
    assert (tmp_path / "a.png").read_bytes()[24:26] == bytes([16, 0])  # IHDR: 16 bits of grey
    assert np.asarray(Image.open(tmp_path / "a.png")).tolist() == [stored]


@pytest.mark.parametrize(
    ("name", "arrays", "options", "message"),
    [
        ("a.png", {"depth": [[2, 65.536]]}, {"output": "depth"}, r"do not fit.*between 0.5 and 999.985"),
        ("a.png", {"depth": [[0, 0.0004]]}, {"output": "depth"}, "do not fit.*Pass a scale"),
        ("a.png", {"depth": [[-1, 1]]}, {"output": "depth"}, "do not fit.*Save it as .exr"),
        ("a.png", {"depth": [[np.nan, 1]]}, {"output": "depth"}, "do not fit.*Save it as .exr"),
        ("a.png", {"depth": [[1]]}, {"output": "depth", "scale": 0}, "scale is 0"),
        ("a.png", {"id": [[65536]]}, {"output": "id"}, "65,536 does not fit"),
        ("a.png", {"depth": [[1]]}, {"output": "id"}, "has no id"),
        ("a.png", ARRAYS, {"output": "normal"}, "only colour"),
        ("a.jpg", ARRAYS, {"output": "depth"}, "only colour"),
        ("a.png", ARRAYS, {"scale": 1000}, "Only depth"),
        ("a.exr", ARRAYS, {"output": "depth", "scale": 1000}, "Only depth"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, name, arrays, options, message):
    with pytest.raises(UsageError, match=message):
        Frame(arrays).save(tmp_path / name, **options)
    assert not os.listdir(tmp_path)


def test_one_output_of_many_views(tmp_path):
    TWO.save(tmp_path / "a.npz", output="depth")
    with np.load(tmp_path / "a.npz") as saved:
        assert set(saved) == {"format_version", "depth", "K", "world_to_camera", "orthographic"}


def shown(frame):
    return np.asarray(Image.open(io.BytesIO(frame._repr_png_())))


def test_a_notebook_shows_the_colour_as_it_is():
    assert_array_equal(shown(Frame({"color": noise(4)})), noise(4))


def test_a_notebook_shows_the_other_outputs_side_by_side():
    normal = np.float32([[(0, 0, 0), (1, 0, 0), (0, -1, 0)]])
    frame = Frame({"depth": np.float32([[0, 2, 7]]), "normal": normal, "id": np.uint32([[0, 1, 2]])})
    depth, normal, ids = shown(frame).reshape(3, 3, 4)
    assert depth[1:].tolist() == [[255] * 4, [51, 51, 51, 255]]
    assert normal[1:].tolist() == [[255, 128, 128, 255], [128, 0, 128, 255]]
    assert abs(ids[1].astype(int) - ids[2]).sum() > 100
    assert depth[0, 3] == normal[0, 3] == ids[0, 3] == 0


def test_a_notebook_shows_a_bounded_grid_of_many_views():
    color = np.broadcast_to(np.arange(200, dtype=np.uint8)[:, None, None, None], (200, 2, 1024, 4))
    grid = shown(Frame({"color": color}))
    assert grid.shape == (4, 2048, 4)
    assert_array_equal(grid[:, ::512, 0], np.arange(16).reshape(4, 4))


def test_a_frames_camera_has_the_frames_own_pixels():
    doubled = Frame({"depth": np.ones((10, 26), np.float32)}, [CAMERA])
    assert_allclose(doubled.camera.intrinsics(), [[40, 0, 10.5], [0, 60, 2.5], [0, 0, 1]])

    uncalibrated = Frame(doubled.arrays, [Camera.look_at((0, 0, 3), (0, 0, 0))])
    assert_allclose(uncalibrated.camera.project((0, 0, 0))[0], (12.5, 4.5))


@pytest.mark.parametrize(
    ("arrays", "cameras", "message"),
    [
        ({}, (), "at least one output"),
        (np.zeros((2, 2, 4)), (), "Pass a dict"),
        ({"color": None}, (), "must be numbers"),
        ({"colour": np.zeros((2, 2, 4))}, (), "Choose from color"),
        ({"color": np.zeros((2, 2, 2))}, (), r"Pass \(H, W, 4\)"),
        ({"color": np.full((2, 2, 4), 0.5)}, (), "no uint8"),
        ({"depth": np.zeros((2, 2)), "id": np.zeros((2, 3))}, (), "same views"),
        ({"depth": np.zeros((2, 2))}, None, "cameras"),
        ({"depth": np.zeros((2, 2))}, ["front"], "cameras"),
    ],
)
def test_what_makes_no_frame_is_refused(arrays, cameras, message):
    with pytest.raises(UsageError, match=message):
        Frame(arrays, cameras)


@pytest.mark.parametrize("view", ["depth", [0, 1], 2, 0.5, slice(0, 1, 0)])
def test_what_is_no_view_is_refused(view):
    with pytest.raises(UsageError, match="has no view") as refusal:
        Frame({"depth": np.zeros((2, 3, 4), np.float32)})[view]
    assert isinstance(refusal.value, IndexError)


@pytest.mark.parametrize("out", [None, {"id": np.empty((3, 4), np.uint32)}])
def test_a_blank_frame_takes_few_calls(out):
    outputs = tuple(OUTPUTS)[:5]
    assert python_calls(lambda: blank_frame((4, 3), None, outputs, out, ())) - python_calls(lambda: None) < 12


def test_an_array_of_poses_costs_no_python_for_each_view(tmp_path):
    def calls(count):
        poses = CameraPoses(CAMERA, np.tile(CAMERA.transform, (count, 1, 1)))
        return python_calls(lambda: Frame({"depth": np.zeros((count, 5, 13))}, poses)[1:].save(tmp_path / "a.npz"))

    assert calls(200) < calls(2) + 20
    with np.load(tmp_path / "a.npz") as file:
        assert_allclose(file["K"], [K])
        assert_allclose(file["world_to_camera"], [POSE], atol=1e-12)
