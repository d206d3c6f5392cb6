import html.parser
import json
import os
import threading
from urllib.parse import unquote

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from tests.support.batches import TETRAHEDRON, contents, write_models, write_textured
from tests.support.car import write_car
from tests.support.image_files import png
from tests.support.robots import link, robot
from tests.support.stage import share_differing
from vitrail import Camera, StartupError, UsageError, render_batch

SMALL = {"views": 2, "size": (32, 24), "workers": 1, "progress": False}


def names(paths):
    return sorted(path.name for path in paths)


@pytest.mark.usefixtures("fine_raster")
def test_the_cameras_and_the_arrays_agree(tmp_path, main):
    """Unprojected as a NeRF tool would, the depths of the pixels with the body's id lie on the body's box."""
    pair = main.startup.rendering_driver, main.startup.rendering_method
    drivers = {"rendering_driver": pair[0], "rendering_method": pair[1]}
    options = SMALL | drivers | {"views": 3, "layout": "random", "size": (64, 48)}
    outputs = "depth", "normal", "id", "face"
    render_batch(write_car(tmp_path / "car.glb"), tmp_path, outputs=outputs, **options)

    folder = tmp_path / "car_glb"
    lens = json.loads((folder / "transforms.json").read_text())
    (body,) = (int(number) for number, name in lens["ids"].items() if name == "Body")
    assert len(lens["frames"]) == 3
    for frame in lens["frames"]:
        depth, normal, ids = (np.load(folder / frame[f"{key}_file_path"]) for key in ("metric_depth", "normal", "id"))
        assert_allclose(
            np.asarray(Image.open(folder / frame["depth_file_path"])) * 0.001, depth, rtol=1e-6
        )  # nerfstudio
        y, x = np.nonzero(ids == body)
        rays = np.column_stack(
            [(x + 0.5 - lens["cx"]) / lens["fl_x"], (lens["cy"] - y - 0.5) / lens["fl_y"], -1 + 0 * x]
        )
        pose = np.array(frame["transform_matrix"])
        in_box = (rays * depth[y, x, None] @ pose[:3, :3].T + pose[:3, 3] - (0, 0.7, 0)) / (0.75, 0.4, 1.6)
        assert len(x) > 50
        assert ((np.load(folder / frame["face_file_path"]) >= 0) == (ids != 0)).all()
        assert_allclose(np.median(abs(abs(in_box).max(axis=1) - 1)), 0, atol=1e-3)
        assert_allclose((in_box * normal[y, x]).sum(axis=1), 1, atol=0.03)
        assert np.asarray(Image.open(folder / frame["file_path"]))[y, x, 3].mean() > 200


def test_results_do_not_depend_on_the_workers_or_on_what_else_they_drew(tmp_path):
    models = write_models(tmp_path / "models", "a/same.obj", "b/same.obj")
    write_textured(models)
    write_car(models / "car.glb")
    write_car(models / "b/car.glb")
    options = SMALL | {"layout": "random", "outputs": ("id", "depth")}
    render_batch(models, tmp_path / "one", **options)
    render_batch(models, tmp_path / "two", **options | {"workers": 2})
    assert len(contents(tmp_path / "one", "*.png")) == 10
    assert contents(tmp_path / "one") == contents(tmp_path / "two")


def test_only_what_is_missing_or_changed_is_redone(tmp_path, caplog):
    models, out = write_models(tmp_path / "in", "kept.obj", "touched.obj", "edited.obj", "lost.obj"), tmp_path / "out"
    write_textured(models)
    write_textured(models / "late")
    (models / "late/looks/a.png").unlink()
    assert len(render_batch(models, out, strict=False, **SMALL).rendered) == 6
    assert sorted(os.listdir(out / "in/kept_obj")) == [".receipt.json", "000.png", "001.png", "transforms.json"]
    assert ["Cannot find the file 'a.png'" in record.message for record in caplog.records] == [True]
    assert len(render_batch(models, out, **SMALL | {"exposure": 1, "workers": 2}, strict=False).up_to_date) == 6
    assert "despite a fault: Cannot find the file 'a.png'" in caplog.records[1].message
    (cause,) = render_batch(models, out, **SMALL).failed.values()
    assert "'a.png'" in cause and "--no-strict" in cause

    os.utime(models / "touched.obj", (0, 0))
    (models / "edited.obj").write_text((models / "edited.obj").read_text().replace("v 2", "v 3"))
    (out / "in/lost_obj/001.png").unlink()
    write_textured(models, (0, 255, 0))
    write_textured(models / "late")
    write_models(models, "new.obj")
    report = render_batch(models, out, **SMALL)
    assert (names(report.up_to_date), len(report.rendered)) == (["kept.obj", "touched.obj"], 5)
    assert np.asarray(Image.open(out / "in/textured_obj/000.png"))[..., :3].sum(axis=(0, 1)).argmax() == 1

    (out / "in/kept_obj/notes.txt").write_text("mine")
    assert len(render_batch(models, out, **SMALL | {"views": 1}).rendered) == 7
    assert names((out / "in/kept_obj").glob("[!.]*")) == ["000.png", "notes.txt", "transforms.json"]


def test_a_panorama_and_a_file_of_cameras_are_inputs_too(tmp_path):
    sky, cameras = tmp_path / "sky.png", tmp_path / "cameras.json"
    pose = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 9], [0, 0, 0, 1]]
    cameras.write_text(json.dumps({"w": 9, "h": 7, "fl_x": 9, "frames": [{"transform_matrix": pose}]}))
    options = {"cameras": cameras, "environment": sky, "background": "environment", "tonemap": "linear"}
    for color in ((200, 100, 50), (50, 100, 200)):
        sky.write_bytes(png(np.full((8, 16, 3), color, np.uint8)))
        render_batch(write_models(tmp_path, "a.obj") / "a.obj", tmp_path, progress=False, **options)
        picture = np.asarray(Image.open(tmp_path / "a_obj/000.png"))
        assert picture.shape == (7, 9, 4)
        assert_allclose(picture[0, 0, :3], color, atol=2)


@pytest.mark.parametrize("background", ["transparent", "environment", (0.3, 0.5, 0.7)])
def test_a_model_that_no_view_shows_fails_and_each_view_has_its_own_size(tmp_path, background):
    def view(z, width):
        return {"w": width, "h": 8, "transform_matrix": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, z], [0, 0, 0, 1]]}

    models = write_models(tmp_path / "in", "seen.obj")
    write_models(models, "behind.obj", text="v 0 0 9\nv 1 0 9\nv 0 1 9\nf 1 2 3\n")
    (tmp_path / "t.json").write_text(json.dumps({"fl_x": 9, "frames": [view(-5, 9), view(5, 12), view(-6, 9)]}))
    report = render_batch(models, tmp_path / "out", cameras=tmp_path / "t.json", background=background, progress=False)
    assert "none of its views shows it" in report.failed[models / "behind.obj"]
    assert os.listdir(tmp_path / "out/in") == ["seen_obj"]
    assert [Image.open(path).size for path in sorted(tmp_path.rglob("*.png"))] == [(9, 8), (12, 8), (9, 8)]


def test_references_stay_in_the_input_folder_unless_a_root_says_otherwise(tmp_path):
    write_textured(tmp_path / "in/kit")
    write_textured(tmp_path / "private")
    for name, library in (("inside", "../kit"), ("outside", "../../private")):
        write_models(tmp_path / "in/a", f"{name}.obj", text=f"mtllib {library}/looks/a.mtl\nusemtl a\n{TETRAHEDRON}")
    report = render_batch(tmp_path / "in", tmp_path / "out", **SMALL)
    assert names(report.rendered) == ["inside.obj", "textured.obj"]
    assert "--root" in report.failed[tmp_path / "in/a/outside.obj"]
    assert names(render_batch(tmp_path / "in", tmp_path / "out", root=tmp_path, **SMALL).rendered) == ["outside.obj"]


@pytest.mark.posix
def test_a_robot_is_drawn_with_its_packages_meshes_and_again_when_one_changes(tmp_path, monkeypatch, caplog):
    (meshes := tmp_path / "arm/meshes").mkdir(parents=True)
    for name in "abcdefgh":  # which are read at once
        (meshes / f"{name}.obj").write_text(f"mtllib {name}.mtl\nusemtl m\nv 1 0 0\nv 0 2 0\nv 0 0 3\nf 1 2 3\n")
        (meshes / f"{name}.mtl").write_text("newmtl m\nKd 1 0 0\n")
    (folder := tmp_path / "arm/urdf").mkdir()
    links = (link(name, f'<mesh filename="package://arm/meshes/{name}.obj"/>') for name in "abcdefgh")
    (folder / "a.urdf").write_text(robot(*links))
    monkeypatch.chdir(folder)

    def run():
        return render_batch("a.urdf", tmp_path / "out", views=1, size=(8, 6), workers=1, progress=False)

    assert run().rendered and run().up_to_date and "package" not in caplog.text
    (meshes / "h.mtl").write_text("newmtl m\nKd 0 1 0\n")
    assert run().rendered


def test_a_bad_model_costs_that_model_alone(tmp_path, hung_worker, monkeypatch):
    class OnceHung(threading.Timer):
        """Time passes only for the model that hangs, however slowly the others are drawn."""

        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.is_after_the_hang = hung_worker.exists()

        def run(self):
            while not self.is_after_the_hang and not self.finished.wait(0.01):
                if hung_worker.exists():
                    return super().run()

    monkeypatch.setattr(threading, "Timer", OnceHung)
    models = write_models(tmp_path / "in", "a.obj", "crash.obj", "fine.obj", "hang.obj", "z.obj")
    write_models(models, "damaged.obj", text="f 1 2 3")
    write_models(models, "lacking.obj", text="mtllib ../other.mtl\nv 0 0 0\n")
    (models / "link.obj").symlink_to("nowhere")
    report = render_batch(models, tmp_path / "out", root=models, timeout=0.1, **SMALL)

    assert names(report.rendered) == ["a.obj", "fine.obj", "z.obj"]
    assert names((tmp_path / "out/in").iterdir()) == ["a_obj", "fine_obj", "z_obj"]
    died = "died (exit status 9)" if os.name == "nt" else "died (Killed)"
    causes = {"crash": died, "hang": "limit of 0.1 s", "damaged": "line 1", "lacking": "outside the root"}
    for name, cause in (causes | {"link": "No such file"}).items():
        assert cause in report.failed[models / f"{name}.obj"]


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.mark.posix
def test_names_stay_text_on_the_contact_page(tmp_path):
    good, bad = '"><b>木 100% #1?&amp;.obj', "<script>alert(1).obj"
    models = write_models(write_models(tmp_path / "in", good, os.fsdecode(b"caf\xe9.obj")), bad, text="<b>")
    render_batch(list(models.iterdir()), tmp_path / "out", contact_page=True, **SMALL)

    page = Page(tmp_path / "out/index.html")
    assert good in page.text and bad in page.text
    assert not {"b", "script"} & {tag for tag, _ in page.tags}
    sources = [unquote(attributes["src"], errors="surrogateescape") for tag, attributes in page.tags if tag == "img"]
    assert sorted(sources) == sorted(contents(tmp_path / "out", "*.png")) and len(sources) == 4

    render_batch(models / good, tmp_path / "out", contact_page=True, **SMALL)
    (tmp_path / "out/index.html").write_text("mine")
    with pytest.raises(UsageError, match="which no batch wrote"):
        render_batch(models / good, tmp_path / "out", contact_page=True, **SMALL)
    assert (tmp_path / "out/index.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"views": 0}, "views is 0"),
        ({"outputs": ["dept"]}, "'dept'.*depth"),
        ({"outputs": ["flow"]}, "'flow'.*object_position"),
        ({"cameras": "t.json"}, "both"),
        ({"root": "nowhere"}, "no folder"),
        ({"background": "blue"}, "blue"),
        ({"environment": np.ones((4, 8, 3))}, "environment is of type"),
        ({"outputs": np.array(3)}, "An output"),
        ({"points": -1}, "points is -1"),
        ({"format": "llff"}, "colmap"),
        ({"progress": "no"}, "True or False"),
        ({"rendering_driver": "metal"}, "metal"),  # only a worker's renderer can tell
    ],
)
def test_a_wrong_option_is_blamed_on_no_model(tmp_path, options, message):
    with pytest.raises(UsageError, match=message):
        render_batch(write_models(tmp_path, "a.obj"), tmp_path / "out", **SMALL | options)
    assert not contents(tmp_path / "out")


def test_the_batch_stops_if_no_worker_starts(tmp_path, monkeypatch):
    models = write_models(tmp_path, "a.obj", "b.obj")
    monkeypatch.setenv("PYTHONHOME", str(tmp_path))
    with pytest.raises(StartupError, match=r"A worker died \(exit status 1\) as it started"):
        render_batch(models, tmp_path / "out", **SMALL | {"workers": 2})


@pytest.mark.full
def test_a_traced_batch_is_the_traced_render(tmp_path, one_main):
    car = write_car(tmp_path / "car.glb")
    render_batch(car, tmp_path, samples=2, seed=3, denoise=False, **SMALL)

    layout = json.loads((tmp_path / "car_glb" / "transforms.json").read_text())
    view, fov_y = layout["frames"][0], np.degrees(2 * np.arctan(layout["h"] / 2 / layout["fl_y"]))
    with one_main.load_scene(car) as scene:
        camera = Camera.perspective(view["transform_matrix"], fov_y=fov_y)
        expected = scene.render(camera, size=SMALL["size"], samples=2, seed=3, denoise=False).color
    assert share_differing(np.asarray(Image.open(tmp_path / "car_glb" / view["file_path"])), expected) < 0.02
