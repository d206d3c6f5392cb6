"""How a model's references are found, and kept within bounds."""

import os
import socket
import unicodedata

import pytest
from vitrail.scene import files
from vitrail.scene.formats import read_model

from tests.support.gltf import Gltf, png
from vitrail import AssetError


@pytest.fixture
def shade(tmp_path):
    """Read `models/a.gltf`, which refers to an image, among these images. Returns which of them it found."""

    def read(reference, *images, root=None):
        for number, name in enumerate(images):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(png([[number]]))
        (tmp_path / "models").mkdir(exist_ok=True)
        file = Gltf()
        file.mesh(material=file.unlit(texture=file.texture(reference)))
        model = read_model(file.save(tmp_path / "models" / "a.gltf"), strict=True, root=root and tmp_path / root)
        return model.meshes[0].surfaces[0].material.parameters["base_color_map"].image.pixels.item()

    return read


@pytest.mark.parametrize(
    ("reference", "image"),
    [
        ("a%20b.png", "a b.png"),
        ("a b.png", "a b.png"),
        ("100%.png", "100%.png"),
        ("a%20b.png", "a%20b.png"),
        ("%E6%9C%A8.png", "木.png"),
        ("a+b#1.png", "a+b#1.png"),
        ("./maps/a.png", "maps/a.png"),
        ("maps\\a.png", "maps/a.png"),
        ("Maps/A.PNG", "maps/a.png"),
        (unicodedata.normalize("NFD", "é.png"), "é.png"),
        ("../maps/a.png", "../maps/a.png"),
        ("C:\\Users\\me\\maps\\a.png", "maps/a.png"),
        ("file:///C:/Users/me/a.png", "a.png"),
        ("../../gone/a.png", "a.png"),
        ("a.png", "../textures/a.png"),
    ],
)
def test_a_reference_is_found_as_exporters_write_it(shade, reference, image):
    assert shade(reference, "models/other.png", f"models/{image}") == 1


def test_the_exact_reference_wins(shade):
    assert shade("maps/a%20b.png", "models/a b.png", "models/maps/a%20b.png", "models/maps/a b.png") == 2


def test_names_that_differ_only_in_case_are_not_guessed_between(shade):
    with pytest.raises(AssetError, match=r"could be 'Ab\.png' or 'aB\.png'"):
        shade("ab.png", "models/Ab.png", "models/aB.png")


def test_a_url_is_refused_and_its_server_hears_nothing(shade):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        with pytest.raises(AssetError, match="may not use the network"):
            shade(f"http://127.0.0.1:{server.getsockname()[1]}/a.png", "models/a.png")
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "reference", ["../a.png", "..\\a.png", "%2E%2E%2Fa.png", "{}/a.png", "file://{}/a.png", "link"]
)
def test_root_keeps_references_inside(shade, tmp_path, reference):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "link").symlink_to(tmp_path / "a.png")
    reference = reference.format(tmp_path)
    assert shade(reference, "a.png") == shade(reference, root=".") == 0
    with pytest.raises(AssetError, match=r"images\[0\].*outside the root folder"):
        shade(reference, root="models")


def test_a_refusal_does_not_tell_whether_the_file_outside_exists(shade):
    with pytest.raises(AssetError, match="outside the root folder"):
        shade("../absent.png", root="models")


def test_no_texture_folder_is_searched_outside_the_root(shade):
    with pytest.raises(AssetError, match="Cannot find"):
        shade("a.png", "textures/a.png", root="models")


def test_root_also_holds_for_buffers(tmp_path):
    file = Gltf()
    file.mesh()
    (tmp_path / "inner").mkdir()
    (tmp_path / "a.bin").write_bytes(file.binary)
    file["buffers"] = [{"uri": "../a.bin", "byteLength": len(file.binary)}]
    path = file.save(tmp_path / "inner" / "a.gltf")
    assert read_model(path).meshes
    with pytest.raises(AssetError, match=r"buffers\[0\].*outside the root folder"):
        read_model(path, root=path.parent)


@pytest.mark.parametrize("reference", ["a\0b", "a%00b", "a" * 300, "a/" * 3000, "", "."], ids=range(6))
def test_a_reference_that_names_no_file_is_an_asset_error(shade, reference):
    with pytest.raises(AssetError, match=r"images\[0\]"):
        shade(reference)


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.glb")
    with pytest.raises(AssetError, match="a pipe"):
        read_model(tmp_path / "a.glb")


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "a.glb").open("wb") as file:
        file.truncate(files.MAX_FILE_BYTES + 1)
    with pytest.raises(AssetError, match="past the limit of 4,294,967,296"):
        read_model(tmp_path / "a.glb")
