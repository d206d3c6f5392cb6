"""Light from all around, the backdrop, and fog."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.optics import encode, interior, unit
from tests.support.stage import MATTE, place
from vitrail import Camera


def panorama(radiance, height=64):
    """From a function of directions. +X is at the centre, and +Z a quarter turn to its right."""
    around, polar = np.meshgrid((np.arange(2 * height) + 0.5) / height - 1, (np.arange(height) + 0.5) / height)
    around, polar = np.pi * around, np.pi * polar
    directions = np.stack((np.sin(polar) * np.cos(around), np.cos(polar), np.sin(polar) * np.sin(around)), axis=-1)
    return np.broadcast_to(radiance(directions), directions.shape).astype(np.float32)


def tinted(directions):
    return 0.5 + 0.4 * directions


def on_the_sphere(stage):
    frame = stage.draw((48, 48), ("hdr", "normal", "id"))
    inside = interior(frame.id) & (frame.id != 0)
    return frame.hdr[inside, :3], frame.normal[inside]


@pytest.mark.parametrize("metallic", [0, 0.5, 1])
def test_a_white_sphere_vanishes_in_a_furnace(stage, metallic):
    stage.sky(panorama(lambda _: 0.5))
    material = stage.server.material_create(metallic=metallic)
    stage.server.instance_geometry_set_material_override(stage.sphere(place(scale=1.8)), material)

    for roughness in np.linspace(0, 1, 6):
        stage.server.material_set_param(material, "roughness", roughness)
        assert_allclose(on_the_sphere(stage)[0], 0.5, rtol=0.01)


def test_a_sky_without_lighting_shows_and_sheds_nothing(one_stage):
    stage, server = one_stage, one_stage.server
    server.environment_set_sky(
        stage.environment, server.sky_create(panorama(lambda _: 0.5), lighting=False), shadows=True
    )
    server.environment_set_background(stage.environment, "environment")
    stage.sphere(place(scale=1.8), **MATTE)

    assert not on_the_sphere(stage)[0].any()
    assert_allclose(stage.radiance()[0][0, 0], 0.5)


def test_a_matte_surface_takes_the_cosine_mean_of_the_sky(stage):
    stage.sky(panorama(tinted), energy=2)
    stage.sphere(place(scale=1.8), **MATTE)

    light, normals = on_the_sphere(stage)

    assert_allclose(light, 2 * tinted(2 / 3 * normals), atol=0.02)


def test_a_sun_past_the_range_of_half_floats_sheds_all_its_light(one_stage):
    sky = np.zeros((256, 512, 3), np.float32)
    sky[127:129, 383:385] = 1e6  # at +Z
    one_stage.sky(sky)
    one_stage.wall(**MATTE)

    assert_allclose(one_stage.radiance()[0], 1e6 * (2 * np.pi / 256) ** 2 / np.pi, rtol=0.02)


def test_a_mirror_shows_the_sky_turned_by_its_rotation(stage):
    stage.look(Camera.orthographic(place((0, 0, 5)), 4))
    stage.sky(panorama(tinted), rotation=90)
    stage.sphere(place(scale=1.8), metallic=1, roughness=0)

    light, normals = on_the_sphere(stage)

    x, y, z = (2 * normals[:, 2:] * normals - (0, 0, 1)).T
    assert_allclose(light, tinted(np.stack((-z, y, x), axis=1)), atol=0.015)  # the sky's +Z now lies at +X


@pytest.mark.parametrize("towards", [(1, 0, 0), (-1, 0.2, 0), (0, 1, 0), (0.3, -0.5, 1)], ids=str)
def test_the_backdrop_shows_the_panorama_with_no_seam(stage, towards):
    stage.look(camera := Camera.look_at((0, 0, 0), towards, fov_y=80))
    stage.sky(panorama(tinted))
    stage.background("environment")

    frame = stage.draw((40, 30), ("color", "depth"))

    pixels = np.stack(np.meshgrid(np.arange(40), np.arange(30)), axis=-1)
    rays = unit(camera.unproject(pixels, np.ones((30, 40)), (40, 30)))
    assert_allclose(frame.color[..., :3], encode(tinted(rays)), atol=2)
    assert not frame.depth.any()


def test_ambient_light_gives_a_white_surface_its_colour(stage):
    stage.server.environment_set_ambient_light(stage.environment, (0.1, 0.2, 0.4), 2)
    stage.wall(roughness=0.6)

    assert_allclose(stage.radiance()[0][16, 16], (0.2, 0.4, 0.8), rtol=0.01)


def test_the_brightest_part_of_a_sky_casts_a_shadow(stage):
    to_sun = unit((1, 0, 1))
    stage.sky(panorama(lambda directions: 0.1 + 100 * (directions @ to_sun > 0.995)[..., None]), shadows=True)
    stage.look(Camera.orthographic(place((0, 0, 5)), 4))
    stage.wall(**MATTE)
    stage.quad(place((0, 0, 1), scale=0.4))

    light = stage.radiance()[0][16, :, 0]

    sun = 100 * 2 * np.pi * 0.005 * to_sun[2] / np.pi
    assert light[24] == pytest.approx(0.1 + sun, rel=0.15)
    assert light[8] == pytest.approx(0.1, abs=0.1 * sun)


@pytest.mark.parametrize("falloff", [0, 0.8])
def test_fog_lets_through_what_beers_law_does(stage, falloff):
    fog = {"color": (0, 0, 1), "density": 0.2, "height": -0.5, "height_falloff": falloff}
    stage.server.environment_set_fog(stage.environment, True, **fog)
    stage.wall(base_color=(1, 0, 0), unlit=True)

    light, points = stage.radiance()

    heights = points[..., 1:2] * (np.arange(400) + 0.5) / 400
    density = 0.2 * np.exp(-falloff * (heights + 0.5).clip(0)).mean(axis=-1)
    through = np.exp(-density * np.linalg.norm(points - (0, 0, 5), axis=-1))
    assert_allclose(light, np.stack((through, 0 * through, 1 - through), axis=-1), atol=2e-3)


def test_orthographic_rays_cross_the_fog_side_by_side(stage):
    stage.server.environment_set_fog(stage.environment, True, color=(0, 0, 0), density=0.2, height_falloff=0.8)
    stage.look(Camera.orthographic(place((0, 0, 5)), 8))
    stage.wall(unlit=True)

    light, points = stage.radiance()

    assert_allclose(light[..., 0], np.exp(-5 * 0.2 * np.exp(-0.8 * points[..., 1].clip(0))), atol=2e-3)
