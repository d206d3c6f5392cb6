"""OBJ, STL and PLY, from the file to the picture."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import vitrail
from tests.support.image_files import png
from tests.support.mesh_files import binary_stl, ply
from vitrail import Camera

CORNERS = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
FRONT = Camera.look_at((0, 0, 1), (0, 0, 0), fov_y=90)


def test_an_obj_texture_is_upright(main, tmp_path):
    texels = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (200, 100, 50)]], np.uint8).repeat(8, 0).repeat(8, 1)
    (tmp_path / "a.png").write_bytes(png(texels))
    (tmp_path / "a.mtl").write_text("newmtl a\nmap_Ke a.png\n")
    vertices = "".join(f"v {x} {y} {z}\nvt {(x + 1) / 2} {(y + 1) / 2}\n" for x, y, z in CORNERS)
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{vertices}usemtl a\nf 1/1 2/2 3/3 4/4\n")
    with main.load_scene(tmp_path / "a.obj", strict=True) as scene:
        color = scene.render(FRONT, size=(16, 16), environment=None, tonemap="linear").color
    assert_allclose(color[4::8, 4::8, :3], texels[4::8, 4::8], atol=1)


def test_a_cloud_shows_its_colours_as_they_are(main, tmp_path):
    vertex = ("float x, float y, float z, uchar red, uchar green, uchar blue", [(0, 0, 0, 200, 100, 50)])
    (tmp_path / "a.ply").write_bytes(ply("ascii", vertex=vertex))
    with main.load_scene(tmp_path / "a.ply") as scene:
        color = scene.render(FRONT, size=(15, 15), tonemap="linear", msaa=1).color
    assert_allclose(color[7, 7], (200, 100, 50, 255), atol=1)


@pytest.mark.parametrize(("scale", "offset"), [(1000, 0), (0.001, 0), (1, 2**20)])
def test_neither_unit_nor_place_changes_the_framed_picture(main, tmp_path, scale, offset):
    def picture(points):
        (tmp_path / "a.stl").write_bytes(binary_stl(points[[[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]]]))
        with main.load_scene(tmp_path / "a.stl") as scene:
            return scene.render(size=(32, 32), background=(0, 0, 0)).color.astype(int)

    pyramid = np.array([*CORNERS, (0, 0, 1)], float)
    plain = picture(pyramid)
    assert plain[16, 16, :3].min() > 20
    assert abs(picture(pyramid * scale + offset) - plain).mean() < 0.5


def test_files_from_real_exporters_draw(one_main, shared, caplog):
    paths = [path for path in (shared / "corpus/other").rglob("*") if path.suffix.lower() in (".obj", ".stl", ".ply")]
    assert paths
    for path in paths:
        with one_main.load_scene(path, strict=True) as scene:
            alpha = scene.render(size=(64, 64)).color[..., 3]
        assert (alpha > 0).mean() > 0.03, path
        assert not alpha[[0, -1]].any() and not alpha[:, [0, -1]].any(), path
    assert not caplog.records


def lost_map(folder):
    (folder / "a.mtl").write_text("newmtl a\nKd 0.5 0.5 0.5\nnorm gone.png\n")
    corners = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\n"
    (folder / "a.obj").write_text(f"mtllib a.mtl\n{corners}usemtl a\nf 1/1 2/2 3/3\n")
    return folder / "a.obj"


def test_a_lost_normal_map_leaves_the_shading_alone(one_main, tmp_path, caplog):
    with one_main.load_scene(lost_map(tmp_path)) as scene:
        lost = scene.render(size=(16, 16)).color
    (tmp_path / "a.mtl").write_text("newmtl a\nKd 0.5 0.5 0.5\n")

    with one_main.load_scene(tmp_path / "a.obj") as scene:
        assert (scene.render(size=(16, 16)).color == lost).all()
    assert "gone.png" in caplog.text


def test_the_one_call_can_be_strict_too(tmp_path):
    with pytest.raises(vitrail.AssetError, match=r"gone\.png"):
        vitrail.render(lost_map(tmp_path), strict=True, root=tmp_path)
