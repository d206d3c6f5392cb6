"""A floor that catches shadows, seen from above. A slab, out of view, shades its left half."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.lenses import camera_with
from tests.support.stage import place
from vitrail import Camera

SIZE = 32, 32
SHADED, LIT = np.s_[8:24, 8:13], np.s_[8:24, 20:]
PHOTO = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)


def linear(levels):
    return np.where(levels <= 10, levels / 255 / 12.92, ((levels / 255 + 0.055) / 1.055) ** 2.4)


def set_up(stage, light="directional", **material):
    """The light gives 3 times what the ambient light does, so a quarter is left in shadow."""
    stage.wall(shadow_catcher=True, **material)
    stage.quad(place((-10, 0, 6), scale=10))
    stage.server.environment_set_ambient_light(stage.environment, (1, 1, 1), 0.5)
    if light == "directional":
        stage.light(light, intensity=1.5 * np.pi, shadow=True)
    else:
        stage.light(light, place((0, 0, 30)), intensity=1.5 * np.pi * 900, range=1000, shadow=True)


@pytest.mark.parametrize("light", ["directional", pytest.param("spot", marks=pytest.mark.full)])
def test_it_darkens_a_photo_by_the_light_that_is_lost_and_hides_what_is_behind(stage, light):
    set_up(stage, light)
    stage.background(PHOTO)
    stage.wall(-1, unlit=True)
    stage.quad(place((0, 0, 0.1), scale=20), shadow_catcher=True)  # a second one darkens nothing twice

    color = stage.draw(SIZE, msaa=4).color[..., :3]

    assert_array_equal(color[LIT], PHOTO[LIT])
    assert_allclose(linear(color[SHADED]), linear(PHOTO[SHADED]) / 4, atol=0.006)


@pytest.mark.parametrize("light", ["directional", "omni"])
def test_on_a_transparent_background_the_shadow_is_alpha(one_stage, light):
    set_up(one_stage, light, base_color=(1, 0, 0, 0.5))
    one_stage.background("transparent")

    frame = one_stage.draw(SIZE, ("color", "depth"))

    assert not frame.color[LIT].any() and not frame.color[..., :3].any()
    assert_allclose(frame.color[SHADED][..., 3], 255 * 0.75 * 0.5, atol=1.5)
    assert_allclose(frame.depth, 5, rtol=1e-5)


@pytest.mark.parametrize("case", ["sky", "adding", "glass", "lens"])
def test_the_background_shows_through_it(one_stage, case):
    set_up(one_stage)
    one_stage.wall(-1, unlit=True)
    one_stage.background((0.8, 0.8, 0.8))
    behind = linear(np.array(204))
    if case == "sky":
        one_stage.server.environment_set_ambient_light(one_stage.environment, (0, 0, 0))
        one_stage.sky(np.full((4, 8, 3), behind := 0.5, np.float32))
        one_stage.background("environment")
    elif case == "adding":
        one_stage.wall(1, unlit=True, base_color=(0, 0, 0), blend_mode="add")
    elif case == "glass":
        one_stage.wall(1, transmission=1, roughness=0, specular=0)
    else:
        one_stage.look(camera_with("barrel", SIZE, Camera.look_at((0, 0, 5), (0, 0, 0)).world_to_camera))

    light = linear(one_stage.draw(SIZE).color[..., :3])

    assert_allclose(light[LIT], behind, atol=0.006)
    assert_allclose(light[8:24, 6:11], behind / 4, atol=0.006)


def test_ambient_occlusion_darkens_it_only_near_things(one_stage):
    one_stage.wall(shadow_catcher=True)
    one_stage.sphere(place((0, 0, 0.3), scale=0.5))
    one_stage.background("transparent")
    one_stage.server.environment_set_ambient_light(one_stage.environment, (1, 1, 1))
    one_stage.server.environment_set_ssao(one_stage.environment, True, radius=0.6)
    one_stage.look(Camera.look_at((0, -3, 4), (0, 0, 0)))

    frame = one_stage.draw((64, 64), ("color", "depth"))

    pixels = np.stack(np.meshgrid(np.arange(64), np.arange(64)), axis=-1)
    points = frame.camera.unproject(pixels, frame.depth)
    apart, on_floor = np.linalg.norm(points, axis=-1), abs(points[..., 2]) < 1e-3
    assert frame.color[on_floor & (apart < 0.6)][:, 3].mean() > 20
    assert not frame.color[apart > 1.6][:, 3].any()
