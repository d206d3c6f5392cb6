"""Each format is read back as its tools read it. The model is a tetrahedron, so we know where points belong."""

import json
import os
import struct
from pathlib import Path

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from trimesh.transformations import quaternion_matrix
from vitrail.app.batch.points import PointSampler

from tests.support.batches import contents, write_models
from vitrail import Camera, Frame, UsageError, render_batch

SMALL = {"size": (48, 36), "workers": 1, "progress": False}
FOLDER = Path("out/a_obj")
# Red, with its corners at (100, 0, 0) and 20, 10 and 10 further along each axis.
FAR_AND_LARGE = (
    "v 100 0 0 1 0 0\nv 120 0 0 1 0 0\nv 100 10 0 1 0 0\nv 100 0 10 1 0 0\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
)
CORNER, SIDES = (100, 0, 0), (20, 10, 10)


@pytest.fixture(autouse=True)
def _model(_in_an_empty_folder):
    write_models(Path(), "a.obj", text=FAR_AND_LARGE)


def assert_on_the_model(points, corner=CORNER, sides=SIDES):
    weights = (points - corner) / sides
    assert len(points) > 20
    assert_allclose(np.column_stack((weights, 1 - weights.sum(axis=1))).min(axis=1), 0, atol=0.01)


def read(name):
    return json.loads((FOLDER / name).read_text())


def test_a_normalized_model_in_the_blender_format():
    options = {"views": 10, "layout": "hemisphere", "fov_y": 22, "outputs": ["depth"], "points": 200}
    render_batch("a.obj", "out", format="blender", normalize=True, **options | SMALL)
    corner, sides = (-0.5, -0.25, -0.25), (1, 0.5, 0.5)
    assert_allclose(read("transforms.json")["model_to_world"] @ np.array((*CORNER, 1)), (*corner, 1), atol=1e-12)
    cloud = trimesh.load(FOLDER / read("transforms.json")["ply_file_path"])
    assert len(cloud.vertices) == 200 and (cloud.colors[:, 0] > cloud.colors[:, 1]).all()
    assert_on_the_model(cloud.vertices, corner, sides)

    splits = {split: read(f"transforms_{split}.json") for split in ("train", "val", "test")}
    assert [len(split["frames"]) for split in splits.values()] == [8, 2, 2]
    frames = splits["train"]["frames"] + splits["test"]["frames"]
    assert len({frame["file_path"] for frame in frames}) == 10
    for frame in frames:
        width, height = Image.open(FOLDER / f"{frame['file_path']}.png").size
        focal, pose = width / 2 / np.tan(splits["test"]["camera_angle_x"] / 2), np.array(frame["transform_matrix"])
        depth = np.load(FOLDER / f"{frame['file_path']}.depth.npy")
        y, x = np.nonzero(depth)
        rays = np.column_stack(((x + 0.5 - width / 2) / focal, (height / 2 - y - 0.5) / focal, -np.ones(len(x))))
        assert_on_the_model(rays * depth[y, x, None] @ pose[:3, :3].T + pose[:3, 3], corner, sides)
        assert pose[1, 3] > 0 and depth[y, x].min() > 2 and depth.max() < 6  # NeRF's near and far


def records(name, read_one):
    def take(layout):
        return struct.unpack(f"<{layout}", file.read(struct.calcsize(f"<{layout}")))

    with (FOLDER / "sparse/0" / name).open("rb") as file:
        found = {record[0]: record[1:] for record in (read_one(take) for _ in range(take("Q")[0]))}
        assert not file.read()
    return found


def read_image(take):
    number, *pose, lens = take("I7dI")
    name = b"".join(iter(lambda: take("c")[0], b"\0")).decode()
    return number, pose, lens, name, [take("ddQ") for _ in range(take("Q")[0])]


def test_the_colmap_format_and_leaving_it():
    poses = [Camera.look_at(eye, (105, 3, 3)).transform.tolist() for eye in ((130, 20, 20), (95, -9, -30))]
    frames = [{"transform_matrix": poses[0]}, {"transform_matrix": poses[1], "w": 40, "cx": 15, "fl_y": 70}]
    Path("t.json").write_text(json.dumps({"w": 48, "h": 36, "fl_x": 60, "frames": frames}))
    options = {"cameras": "t.json", "progress": False}
    render_batch("a.obj", "out", format="colmap", contact_page=True, **options)
    assert "a_obj/images/001.png" in Path("out/index.html").read_text()
    assert [frame["file_path"] for frame in read("transforms.json")["frames"]] == ["images/000.png", "images/001.png"]

    lenses, images = records("cameras.bin", lambda take: take("IiQQ4d")), records("images.bin", read_image)
    points = records("points3D.bin", lambda take: take("Q3d3BdQII"))
    assert_allclose(list(lenses.values()), [(1, 48, 36, 60, 60, 24, 18), (1, 40, 36, 60, 70, 15, 18)])
    assert_on_the_model(np.array([point[:3] for point in points.values()]))
    for number, (x, y, z, *color, _, _, image, observation) in points.items():
        pose, lens, name, observations = images[image]
        seen = quaternion_matrix(pose[:4])[:3, :3] @ (x, y, z) + pose[4:]
        pixel = seen[:2] / seen[2] * lenses[lens][3:5] + lenses[lens][5:]
        assert_allclose(observations[observation], (*pixel, number), atol=1e-6)
        assert list(Image.open(FOLDER / "images" / name).getpixel(tuple(map(int, pixel)))[:3]) == color

    assert render_batch(".", ".", format="colmap", **options).rendered.keys() == {Path("a.obj")}  # not its points
    assert render_batch("a.obj", "out", format="colmap", **options).up_to_date
    render_batch("a.obj", "out", **options)
    assert sorted(os.listdir(FOLDER)) == [".receipt.json", "000.png", "001.png", "transforms.json"]


def test_a_batch_draws_distortion_and_tells_colmap_of_it():
    frames = [{"transform_matrix": Camera.look_at((120, 12, 12), (105, 3, 3)).transform.tolist()}]
    lens = {"w": 48, "h": 36, "fl_x": 50, "k1": 0.9, "p2": 0.05, "frames": frames}
    Path("t.json").write_text(json.dumps(lens))
    render_batch("a.obj", "out", cameras="t.json", format="colmap", progress=False)

    assert_allclose(
        records("cameras.bin", lambda take: take("IiQQ8d"))[1], (4, 48, 36, 50, 50, 24, 18, 0.9, 0, 0, 0.05)
    )
    pose, _, _, observations = records("images.bin", read_image)[1]
    points = np.array([point[:3] for point in records("points3D.bin", lambda take: take("Q3d3BdQII")).values()])
    seen = points @ quaternion_matrix(pose[:4])[:3, :3].T + pose[4:]
    x, y = seen[:, :2].T / seen[:, 2]
    r2 = x * x + y * y
    bent = np.column_stack((x * (1 + 0.9 * r2) + 0.05 * (r2 + 2 * x * x), y * (1 + 0.9 * r2) + 0.1 * x * y))
    assert_allclose(np.array(observations)[:, :2], 50 * bent + (24, 18), atol=1e-6)
    weights = (points - CORNER) / SIDES  # on a face, one of these or what they leave of 1 is 0
    assert np.percentile(abs(np.column_stack((weights, 1 - weights.sum(axis=1)))).min(axis=1), 95) < 1e-3

    Path("t.json").write_text(json.dumps(lens | {"k1": 0, "p2": 0, "latlong": True}))
    with pytest.raises(UsageError, match="no panoramas"):
        render_batch("a.obj", "out", cameras="t.json", format="colmap")


def test_normalizing_changes_no_picture():
    render_batch("a.obj", "out", views=2, **SMALL)
    plain = np.asarray(Image.open(FOLDER / "001.png"))
    assert render_batch("a.obj", "out", views=2, normalize=True, **SMALL).rendered
    assert_allclose(np.asarray(Image.open(FOLDER / "001.png")), plain, atol=1)


@pytest.mark.parametrize(("lens", "count"), [({}, 1), ({"cx": 3}, 2), ({"fl_y": 10}, 2), ({"k1": 0.1}, 2)])
def test_views_that_the_blender_format_cannot_hold(lens, count):
    frames = [{"transform_matrix": np.eye(4).tolist()}] * count
    Path("t.json").write_text(json.dumps({"w": 8, "h": 8, "fl_x": 9, "frames": frames} | lens))
    with pytest.raises(UsageError, match="The blender format"):
        render_batch("a.obj", "out", cameras="t.json", format="blender")
    assert not contents(Path("out"))


def test_every_pixel_that_hits_has_the_same_chance():
    sampler, depth = PointSampler(1000), np.ones((50, 40))
    for view in range(20):
        depth[:25] = view % 2  # so odd views have twice the hits
        arrays = {"depth": depth, "color": np.zeros((50, 40, 4)), "normal": np.zeros((50, 40, 3))}
        sampler.add(view, Frame(arrays), Camera.perspective(np.eye(4)))
    points = sampler.points()
    assert len(np.unique(points[["view", "pixel"]])) == 1000
    assert_allclose([np.mean(points["view"] % 2), np.mean(points["view"] < 10)], [2 / 3, 1 / 2], atol=0.05)
    assert_array_equal(points["position"][:, 2], -1)
