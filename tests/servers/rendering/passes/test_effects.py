"""Glow, ambient occlusion and the depth pre-pass."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import vitrail
from tests.support.mains import PAIRS, pair_flags
from tests.support.optics import decode
from tests.support.stage import MATTE, Stage, place
from vitrail import Camera


def lamp(stage, radiance, **glow):
    """A square of 4 by 4 pixels, in a picture of 128 by 128."""
    stage.look(Camera.orthographic(place((0, 0, 5)), 64))
    stage.quad(**stage.glowing((radiance,) * 3))
    stage.server.environment_set_glow(stage.environment, True, **glow)
    return decode(stage.draw((128, 128)).color[..., 0] / 255)


def test_glow_spreads_its_share_of_the_excess_evenly(stage):
    light = lamp(stage, 41, intensity=0.25, threshold=1)

    assert_allclose(light, light[::-1, ::-1].T, atol=0.02)
    assert (np.diff(light[64, 66:]) <= 0).all()
    assert light[64, 80] > 0
    due = 16 * 0.25 * 40
    assert 0.65**3 * due < light.sum() - 16 < due  # the finest level lies on the lamp, where the picture is white


def test_glow_looks_the_same_at_any_size(one_stage):
    lamp(one_stage, 41)

    def share_beyond(reach, side):
        light = decode(one_stage.draw((side, side)).color[..., 0] / 255)
        across = (np.arange(side) + 0.5) / side - 0.5
        return light[np.hypot(across, across[:, None]) > reach].sum() / side**2

    for reach in 0.06, 0.15:
        assert_allclose([share_beyond(reach, side) for side in (126, 192, 512)], share_beyond(reach, 128), rtol=0.2)


def test_nothing_glows_under_the_threshold(stage):
    assert lamp(stage, 1, threshold=1).sum() == 16


def corner(stage):
    stage.server.environment_set_ambient_light(stage.environment, (1, 1, 1))
    stage.look(Camera.look_at((0, 3, 3), (0, 0, 0)))
    stage.wall(**MATTE)
    stage.quad(place(facing=(0, -1, 0), scale=20), **MATTE)
    stage.server.environment_set_ssao(stage.environment, True, radius=1)
    return stage.radiance((256, 256))


def test_occlusion_darkens_a_corner_by_up_to_half_and_leaves_open_ground(one_stage):
    light, points = corner(one_stage)

    from_corner = np.hypot(points[..., 1], points[..., 2])
    assert_allclose(light[from_corner > 1.1], 1, atol=0.01)
    assert light[from_corner < 0.03].mean() == pytest.approx(0.5, abs=0.1)  # there, half the sky is hidden


def test_a_method_without_occlusion_says_so(caplog):
    with vitrail.Main.setup(["--headless", *pair_flags(*PAIRS[1])]) as main, Stage(main) as stage:
        assert_allclose(corner(stage)[0], 1, atol=0.01)

    assert "needs the rendering method forward_plus" in caplog.text


@pytest.mark.parametrize("msaa", [1, 4])
def test_the_depth_prepass_draws_more_and_changes_no_pixel(one_main, msaa):
    def draw(main):
        with Stage(main) as stage:
            stage.wall()
            stage.sphere(roughness=0.3)
            stage.wall(2, base_color=(1, 0, 0, 0.2), alpha_mode="mask")
            stage.light("omni", place((1, 1, 3)), intensity=9.0)
            return stage.draw(msaa=msaa).color, stage.server.get_rendering_info().draw_calls

    settings = {"rendering/driver/depth_prepass/enable": True}
    with vitrail.Main.setup(["--headless", *pair_flags(*PAIRS[0])], settings=settings) as main:
        (plain, fewer), (prepared, more) = draw(one_main), draw(main)

    assert more == fewer + 3
    assert_array_equal(prepared, plain)


def test_the_depth_prepass_hides_nothing_behind_glass():
    settings = {"rendering/driver/depth_prepass/enable": True}
    with vitrail.Main.setup(["--headless", *pair_flags(*PAIRS[0])], settings=settings) as main, Stage(main) as stage:
        stage.wall(unlit=True, base_color=(0, 1, 0))
        stage.wall(1, transmission=1, roughness=0, specular=0)

        assert stage.draw((4, 4)).color[2, 2].tolist() == [0, 255, 0, 255]
