import os

import numpy as np
import pytest

import vitrail
from tests.support.gltf import QUAD, QUAD_INDICES, QUAD_UVS, Gltf, png
from tests.support.processes import run_python
from vitrail import AssetError, LoadState, ShaderError

RED, GREEN, BLUE, MAGENTA = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255)


def save(path, data):
    path.with_name("draft").write_bytes(data)
    os.replace(path.with_name("draft"), path)


def poster(folder):
    file = Gltf()
    file.node(mesh=file.quad(TEXCOORD_0=QUAD_UVS, material=file.unlit(texture=file.texture("paint.png"))))
    return file.save(folder / "poster.glb")


def middle(scene):
    return tuple(scene.render(size=(9, 9), environment=None, tonemap="linear", msaa=1).color[4, 4, :3].tolist())


@pytest.fixture
def watching(main):
    main.assets.hot_reload = True
    yield main.assets
    main.assets.hot_reload = False


def test_a_saved_texture_shows_and_a_half_written_one_does_not(main, watching, tmp_path, until):
    path, errors = tmp_path / "paint.png", []
    save(path, png([[RED]]))
    with watching.load(path).on_failed(errors.append) as asset, main.create_scene() as scene:
        scene.add_mesh(QUAD, QUAD_INDICES, uvs=QUAD_UVS, unlit=True, base_color_map=asset.wait_for_loaded())
        assert middle(scene) == RED

        save(path, png([[GREEN]])[:40])
        until(lambda: errors, watching.poll)
        assert middle(scene) == RED

        save(path, png(np.full((5, 3, 3), BLUE)))
        until(lambda: middle(scene) == BLUE, watching.poll)


def test_a_model_follows_its_own_file_and_its_images(watching, tmp_path, until):
    path, errors = poster(tmp_path), []
    with watching.load(path).on_failed(errors.append) as asset:
        scene = asset.wait_for_loaded()
        assert middle(scene) == MAGENTA

        save(tmp_path / "paint.png", png([[GREEN]]))
        until(lambda: middle(scene) == GREEN, watching.poll)

        for count, damaged in enumerate([tmp_path / "paint.png", path], 1):
            save(damaged, damaged.read_bytes()[:40])
            until(lambda count=count: len(errors) == count, watching.poll)
            assert middle(scene) == GREEN

        file = Gltf()
        file.node(mesh=file.quad(material=file.unlit((0, 0, 1, 1))))
        file.save(path)
        until(lambda: middle(scene) == BLUE, watching.poll)
    assert scene.freed


SHADER = b"""#type surface
#include "parts/paint.glsl"
uniform float strength;
void surface(inout Surface s) { s.albedo = vec3(0.0); s.emission = strength * paint(); }
"""


def paint(body):
    return f"vec3 paint() {{\n    return {body};\n}}\n".encode()


def test_a_shader_follows_its_includes_and_outlasts_a_broken_save(main, watching, tmp_path, until):
    path, part, errors = tmp_path / "glow.glsl", tmp_path / "parts" / "paint.glsl", []
    save(path, SHADER)
    with watching.load(path).on_failed(errors.append) as asset, main.create_scene() as scene:
        with pytest.raises(ShaderError, match=r"(?s)glow\.glsl.*2.*parts/paint\.glsl"):
            asset.wait_for_loaded()

        part.parent.mkdir()
        save(part, paint("vec3(0.5, 0.0, 0.0)"))
        until(lambda: asset.state is LoadState.LOADED, watching.poll)
        scene.add_mesh(QUAD, QUAD_INDICES, shader=asset.value, strength=2.0)
        assert middle(scene) == RED

        # The compiler finds the first fault, on the main thread, and the reader the second.
        for file, broken, place in ((part, paint("purple"), "paint.glsl:2"), (path, SHADER[:30], "glow.glsl:2")):
            errors.clear()
            save(file, broken)
            until(lambda: errors, watching.poll)
            assert isinstance(errors[0], ShaderError) and place in str(errors[0])
            assert middle(scene) == RED

        save(part, paint("vec3(0.0, 0.0, 0.5)"))
        save(path, SHADER)
        until(lambda: middle(scene) == BLUE, watching.poll)
        assert asset.error is None


def test_a_models_options_are_those_of_load_scene(one_main, tmp_path):
    with one_main.assets.load(poster(tmp_path), strict=True) as asset:
        with pytest.raises(AssetError, match=r"images\[0\].*paint\.png"):
            asset.wait_for_loaded()
        assert asset.state is LoadState.FAILED


def test_the_flag_reloads_the_shown_model_even_when_it_loses_its_animation(tmp_path, until):
    def model(color, *, animated):
        file = Gltf()
        file.node(mesh=file.quad(material=file.unlit(color)))
        if animated:
            file.animation((0, "translation", [0, 1], np.zeros((2, 3))))
        return file.save(tmp_path / "a.glb")

    flags = [model((1, 0, 0, 1), animated=True), "--headless", "--hot-reload", "--resolution=9x9"]
    with vitrail.Main.setup(flags) as main:
        main.iteration()
        assert main.capture().color[4, 4, :3].argmax() == 0
        model((0, 0, 1, 1), animated=False)
        until(lambda: main.capture().color[4, 4, :3].argmax() == 2, main.iteration)


def test_a_program_that_never_closes_its_main_still_ends(tmp_path):
    save(tmp_path / "paint.png", png([[RED]]))
    code = """if True:
        import sys, vitrail
        main = vitrail.Main.setup(["--headless", "--hot-reload"])
        main.assets.load(sys.argv[1]).wait_for_loaded()
        main.iteration()
        main.assets.load(sys.argv[1], strict=True)
    """
    assert run_python(code, poster(tmp_path)).stderr == ""
