"""Compositing, tone mapping and anti-aliasing."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.optics import decode, encode
from tests.support.stage import place
from vitrail import Camera

TONE_MAPPERS = ["linear", "reinhard", "aces", "agx", "neutral"]


def aces(light):
    into = np.array([(0.59719, 0.35458, 0.04823), (0.07600, 0.90834, 0.01566), (0.02840, 0.13383, 0.83777)])
    back = np.array([(1.60475, -0.53108, -0.07367), (-0.10208, 1.10813, -0.00605), (-0.00327, -0.07276, 1.07602)])
    x = into @ light
    return back @ ((x**2 + 0.0245786 * x - 0.000090537) / (0.983729 * x**2 + 0.4329510 * x + 0.238081))


def neutral(light):
    lowest = light.min()
    light = light - (lowest - lowest**2 / 0.16 if lowest <= 0.08 else 0.04)
    peak = light.max()
    if peak <= 0.76:
        return light
    new_peak = 1 - 0.24**2 / (peak + 1 - 2 * 0.76)
    kept = 1 / (0.15 * (peak - new_peak) + 1)
    return light * new_peak / peak * kept + new_peak * (1 - kept)


CURVES = {
    "linear": lambda light: light,
    "reinhard": lambda light: light / (1 + light),
    "aces": aces,
    "neutral": neutral,
}
LIGHTS = np.array([(0.001, 0.002, 0.003), (0.02, 0.05, 0.1), (0.18, 0.18, 0.18), (0.9, 0.3, 0.1), (6, 2, 0.5)])


def stripes(stage, lights):
    """A pixel for each light, in a picture that is one pixel high."""
    stage.look(Camera.orthographic(place((len(lights) - 1, 0, 5)), 2))
    for index, light in enumerate(lights):
        stage.quad(
            place((2 * index, 0, 0)),
            base_color=(0, 0, 0),
            emissive=light / max(*light, 1),
            emissive_strength=max(*light, 1),
        )
    return len(lights), 1


@pytest.mark.parametrize("msaa", [1, 4], ids=["folded", "separate"])
@pytest.mark.parametrize("name", CURVES)
def test_tone_mappers_follow_their_curves(stage, name, msaa):
    size = stripes(stage, LIGHTS)
    stage.server.environment_set_tonemap(stage.environment, name, exposure=1.5)

    pixels = stage.draw(size, msaa=msaa).color[0]

    assert_allclose(pixels[:, :3], [encode(CURVES[name](1.5 * light)) for light in LIGHTS], atol=0.75)


def test_agx_spans_its_stops_and_keeps_grey_grey(stage):
    stops = np.arange(-10, 7)  # about middle grey; its range is -10 to 6.5
    size = stripes(stage, 0.18 * 2.0 ** stops[:, None] * np.ones(3))
    stage.server.environment_set_tonemap(stage.environment, "agx")

    pixels = stage.draw(size).color[0, :, :3].astype(int)

    assert np.ptp(pixels, axis=1).max() <= 1
    assert (np.diff(pixels[:, 0]) >= 0).all()
    assert pixels[0, 0] == 0 and pixels[-1, 0] > 248
    assert pixels[10, 0] == pytest.approx(encode(0.5**2.2), abs=2)  # the curve's pivot


def test_every_level_is_encoded_exactly(stage):
    size = stripes(stage, decode(np.arange(256) / 255)[:, None] * np.ones(3))

    assert_array_equal(stage.draw(size).color[0, :, 0], np.arange(256))


@pytest.mark.parametrize("msaa", [1, 4])
@pytest.mark.parametrize("name", TONE_MAPPERS)
def test_the_background_comes_back_as_given(stage, name, msaa):
    stage.server.environment_set_tonemap(stage.environment, name, exposure=3)
    for levels in (1, 77, 254, 255), (200, 3, 128, 90):
        stage.background(np.array(levels) / 255)

        assert (stage.draw((3, 2), msaa=msaa).color == levels).all()


def test_half_transparent_white_blends_in_linear_light(stage):
    stage.wall(base_color=(1, 1, 1, 0.5), alpha_mode="blend", unlit=True)

    assert_allclose(stage.draw().color[..., :3], encode(0.5), atol=1)  # 187.5; blending sRGB values gives 127.5


def test_alpha_is_straight_over_a_transparent_background(stage):
    stage.background("transparent")
    stage.quad(base_color=(0.5, 0.2, 1, 0.25), alpha_mode="blend", unlit=True)

    frame = stage.draw(outputs=("color", "hdr"))

    assert_allclose(frame.color[16, 16], (*encode(np.array((0.5, 0.2, 1))), 63.75), atol=1)
    assert_allclose(frame.hdr[16, 16], (0.125, 0.05, 0.25, 0.25), rtol=2e-3)
    assert not frame.color[0, 0].any()


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_blended_surfaces_go_back_to_front(stage, order):
    for index in order:
        stage.wall(index, base_color=(*np.eye(3)[index], 0.5), alpha_mode="blend", unlit=True, double_sided=index == 1)

    assert_allclose(stage.radiance()[0][16, 16], (0.125, 0.25, 0.5), rtol=2e-3)


def test_an_opaque_surface_hides_what_is_blended_behind_it_and_ignores_its_own_alpha(stage):
    stage.wall(-1, base_color=(1, 0, 0, 0.5), alpha_mode="blend", unlit=True)
    stage.wall(base_color=(0, 1, 0, 0.1), alpha_mode="opaque", unlit=True)

    assert (stage.draw().color == (0, 255, 0, 255)).all()


@pytest.mark.parametrize(("alpha", "level"), [(0.29, 0), (0.31, 255)])
def test_a_mask_keeps_all_or_nothing(stage, alpha, level):
    stage.wall(base_color=(1, 1, 1, alpha), alpha_mode="mask", alpha_cutoff=0.3, unlit=True)

    assert (stage.draw().color[..., 0] == level).all()


def test_msaa_covers_an_edge_pixel_by_its_area(stage):
    stage.background("transparent")
    stage.look(Camera.orthographic(place((0, 0, 5)), 2))
    stage.quad(place((-10, 0, 0), scale=10), base_color=(0.2, 0.2, 0.2), unlit=True)

    pixels = stage.draw((3, 3), msaa=4).color[1]

    assert_allclose(pixels[:, 3], (255, 127.5, 0), atol=1)
    assert_allclose(pixels[:2, :3], encode(0.2), atol=1)  # no dark fringe


@pytest.mark.parametrize("size", [(1, 1), (641, 359), (3, 257)])
def test_odd_sizes_come_back_top_row_first_in_arrays_of_their_own(stage, size):
    stage.look(Camera.orthographic(place((0, 0, 5)), 2))
    past_centre = 0.5 / size[1]  # a quarter of a pixel
    corner = stage.quad(place((past_centre - 3, 3 - past_centre, 0), scale=3), base_color=(1, 0, 0), unlit=True)

    pixels = stage.draw(size).color
    stage.server.free_rid(corner)
    stage.draw(size)

    expected = np.full((size[1], size[0], 4), (0, 0, 0, 255))
    expected[: size[1] // 2 + 1, : size[0] // 2 + 1, 0] = 255
    assert pixels.flags.c_contiguous
    assert_array_equal(pixels, expected)


def test_a_viewport_without_a_camera_is_black(stage):
    stage.background((1, 1, 1))
    stage.wall(unlit=True)
    stage.server.viewport_attach_camera(stage.viewport, None)

    assert (stage.draw().color == (0, 0, 0, 255)).all()


def test_the_mean_of_the_samples_is_the_same_whether_the_output_pass_or_a_resolve_takes_it(stage, monkeypatch):
    context = stage.server._renderer.context
    if not context.capabilities.reads_samples:
        pytest.skip("this adapter always resolves")
    stage.sphere(base_color=(0.9, 0.4, 0.1), unlit=True)
    read = stage.draw((33, 31), msaa=4).color
    stage.draw((8, 8))  # or the frame would be replayed
    monkeypatch.setattr(context, "capabilities", replace(context.capabilities, reads_samples=False))

    assert len(np.unique(read[..., 0])) > 3
    assert_allclose(read, stage.draw((33, 31), msaa=4).color.astype(int), atol=1)
