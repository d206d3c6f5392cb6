"""The five maps of glTF's core material, vertex colours, and what is missing."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.optics import decode, encode, reflected, unit
from tests.support.stage import MATTE, QUAD, QUAD_TRIANGLES, QUAD_UVS, place
from vitrail import Camera, Sampler, TextureMap

MAGENTA = (255, 0, 255, 255)
CORNERS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 64, 32)]], np.uint8)
SHARP = Sampler("nearest", "nearest", None)
UP = np.array((0, 0, 1.0))


@pytest.fixture(autouse=True)
def _a_quad_fills_the_view(stage):
    stage.look(Camera.orthographic(place((0, 0, 5)), 2))


def plain(stage, *levels):
    return stage.server.texture_2d_create(np.array([[levels]], np.uint8))


def test_a_texture_shows_upright_and_unchanged(stage):
    stage.quad(base_color_map=stage.server.texture_2d_create(CORNERS), unlit=True)

    assert_allclose(stage.draw((2, 2)).color[..., :3], CORNERS, atol=1)


def test_an_updated_texture_shows_at_once_at_any_size(stage):
    texture = plain(stage, 9, 9, 9)
    stage.quad(base_color_map=TextureMap(texture, sampler=SHARP), unlit=True)
    stage.draw()

    for image in CORNERS, CORNERS[::-1]:
        stage.server.texture_2d_update(texture, image)
        assert_allclose(stage.draw((2, 2)).color[..., :3], image, atol=1)


def test_uvs_are_scaled_then_turned_then_offset(stage):
    turned = TextureMap(stage.server.texture_2d_create(CORNERS), sampler=SHARP, rotation=np.pi / 2, offset=(0, 1))
    stage.quad(base_color_map=turned, unlit=True)

    assert_allclose(stage.draw((2, 2)).color[..., :3], np.rot90(CORNERS, -1), atol=1)  # (u, v) reads (v, 1 - u)


def test_mipmaps_average_in_linear_light(stage):
    checks = (255 * (np.indices((64, 64)).sum(axis=0) % 2)).astype(np.uint8)
    stage.quad(base_color_map=stage.server.texture_2d_create(checks), unlit=True)

    assert_allclose(stage.draw((5, 5)).color[..., :3], encode(0.5), atol=2)


def test_factor_map_and_vertex_colours_multiply(stage):
    material = {"base_color": (0.5, 1, 1), "base_color_map": plain(stage, 255, 128, 255), "unlit": True}
    colors = [(1, 1, 0), (1, 1, 1), (1, 1, 1), (1, 1, 0)]
    stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, uvs=QUAD_UVS, colors=colors, material=material))

    expected = [(0.5, decode(128 / 255), blue) for blue in (0.125, 0.375, 0.625, 0.875)]
    assert_allclose(stage.radiance((4, 4))[0][1], expected, rtol=0.01)


def test_metallic_is_blue_and_roughness_green_both_linear(stage):
    stage.quad(base_color=(0.9, 0.5, 0.1), metallic=0.8, metallic_roughness_map=plain(stage, 7, 102, 153))
    stage.light("directional")

    assert_allclose(stage.radiance()[0][9, 9], reflected(UP, UP, UP, (0.9, 0.5, 0.1), 0.8 * 0.6, 0.4), rtol=0.01)


@pytest.mark.parametrize("tangents", [None, [(1, 0, 0, 1)] * 4], ids=["derived", "given"])
def test_a_normal_map_has_red_to_the_right_and_green_up(stage, tangents):
    material = {"normal_map": plain(stage, 204, 153, 230), "normal_scale": 0.5, **MATTE}
    arrays = {"normals": [UP] * 4, "uvs": QUAD_UVS, "tangents": tangents}
    stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, material=material, **arrays))
    for color, to_sun in zip(np.eye(3), np.eye(3), strict=True):
        stage.light("directional", place(facing=-to_sun), color=np.pi * color)

    assert_allclose(stage.radiance()[0][9, 9], unit((0.3, 0.1, 460 / 255 - 1)), atol=3e-3)


def test_occlusion_dims_ambient_light_alone(stage):
    stage.quad(occlusion_map=plain(stage, 51, 0, 0), occlusion_strength=0.5, **MATTE)
    stage.server.environment_set_ambient_light(stage.environment, (1, 0, 0))
    stage.light("directional", color=(0, np.pi, 0))

    assert_allclose(stage.radiance()[0][9, 9], (0.6, 1, 0), atol=3e-3)


def test_normals_that_are_all_zero_count_as_none(stage):
    stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, normals=np.zeros((4, 3)), material=MATTE))
    stage.light("directional", intensity=np.pi)

    assert_allclose(stage.radiance()[0], 1, atol=3e-3)


def test_emission_needs_no_light(stage):
    stage.quad(emissive=(1, 1, 0.5), emissive_map=plain(stage, 255, 128, 255), emissive_strength=4)

    assert_allclose(stage.radiance()[0][9, 9], (4, 4 * decode(128 / 255), 2), rtol=0.01)


def test_an_edit_that_needs_another_shader_shows_at_once(stage):
    material = stage.server.material_create()
    stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, material=material))
    assert not stage.radiance()[0].any()

    stage.server.material_set_param(material, "emissive", (0.5, 0.5, 0.5))

    assert_array_equal(stage.radiance()[0], 0.5)


def test_a_surface_without_a_material_is_magenta_and_warns_once(stage, caplog):
    stage.add(stage.mesh(QUAD, QUAD_TRIANGLES))

    for _ in range(2):
        assert (stage.draw().color == MAGENTA).all()
        stage.add(None)

    assert caplog.text.count("has no material") == 1


def test_a_freed_texture_is_magenta(stage):
    stage.quad(base_color_map=(texture := plain(stage, 0, 255, 0)), unlit=True)
    stage.draw()

    stage.server.free_rid(texture)

    assert (stage.draw().color == MAGENTA).all()
