"""Seeds, tiles, windows, progress, and what is rasterised beside the traced picture."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vitrail.app.interrupts import Terminated, clean_termination
from vitrail.core.color import srgb_to_linear
from vitrail.servers.rendering.graph import resources
from vitrail.servers.rendering.passes.tracing import accumulate

from tests.support.stage import MATTE, place
from tests.support.tracing import even_sky, pixel_places
from vitrail import Camera, UsageError

RED_GLOW = """#type surface
void surface(inout Surface s) { s.albedo = vec3(0.0); s.emission.r = 1.0; }
"""


@pytest.fixture
def corner(stage):
    """A ball on a wall, in whose soft shadow there is noise."""
    stage.sky(even_sky())
    stage.wall(-1, base_color=(0.8, 0.8, 0.8), **MATTE)
    stage.ball = stage.sphere(base_color=(0, 0, 0), **MATTE)
    return stage


def ambient_occlusion(side):
    x, y = pixel_places(side)
    return 0.8 * (1 - (x**2 + y**2 + 1) ** -1.5), np.hypot(x, y) > 1.1


def test_labels_are_the_rasterisers(corner):
    labels = "depth", "normal", "id", "face", "object_position"
    plain = corner.draw((16, 16), ("color", *labels))

    traced = corner.trace(2, outputs=("color", *labels), denoise=True)

    for name in labels:
        assert_array_equal(traced.arrays[name], plain.arrays[name])
    assert (traced.color != plain.color).any()


def test_a_seed_gives_one_picture_however_the_work_is_divided(corner, monkeypatch):
    first, other = corner.light_of(3, (20, 12), seed=1), corner.light_of(3, (20, 12), seed=2)
    monkeypatch.setattr(accumulate, "_tile_side", lambda *_: 7)

    assert_array_equal(corner.light_of(3, (20, 12), seed=1), first)
    assert (first != other).mean() > 0.1


def test_the_denoiser_more_than_halves_the_error_and_keeps_the_mean(corner):
    expected, on_wall = ambient_occlusion(48)

    noisy, smooth = (corner.light_of(16, (48, 48), denoise=each)[..., 0] - expected for each in (False, True))

    assert smooth[on_wall].std() < noisy[on_wall].std() / 2
    assert abs(smooth[on_wall].mean()) < 0.004
    assert abs(noisy[on_wall].mean()) < 0.004


def test_a_window_is_rasterised_while_things_move_and_then_refines(corner):
    server, viewport = corner.server, corner.viewport
    plain = corner.draw((16, 16)).color
    server.viewport_set_size(viewport, 16, 16)
    server.viewport_set_active(viewport, True)
    server.viewport_set_samples(viewport, 8)

    def shown():
        server.force_draw()
        return server.viewport_get_frame(viewport).color

    pictures = [shown()]
    while server.viewport_is_refining(viewport):
        pictures.append(shown())

    assert_allclose(pictures[0], plain, atol=1)
    assert 4 < len(pictures) <= 9
    assert_array_equal(shown(), pictures[-1])
    assert_array_equal(server.viewport_render(viewport).color, pictures[-1])
    shown(), shown()
    server.instance_set_transform(corner.ball, np.eye(4))
    assert_array_equal(shown(), pictures[0])
    server.viewport_set_samples(viewport, 8, progressive=False)
    assert_array_equal(shown(), pictures[-1])


def test_progress_rises_to_one_over_all_views(corner):
    shares = []
    corner.server.viewport_set_samples(corner.viewport, 16, denoise=False, progress=shares.append)

    corner.draw((16, 16), cameras=[Camera.orthographic(place((x, 0, 5)), height=4) for x in (0, 1)])

    assert shares == sorted(shares)
    assert shares[0] == 0
    assert 0.5 in shares
    assert shares[-1] == 1


@pytest.mark.parametrize(("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, Terminated)])
def test_an_interrupted_render_leaves_the_next_one_whole(corner, number, raised):
    def interrupt(share):
        shares.append(share)
        if share == 0:
            signal.raise_signal(number)

    expected, shares = corner.light_of(), []
    with pytest.raises(raised), clean_termination():
        corner.light_of(progress=interrupt)

    assert max(shares) < 0.5
    assert_array_equal(corner.light_of(), expected)


def test_progress_may_not_change_what_is_being_traced(corner):
    expected = corner.light_of()
    with pytest.raises(UsageError, match="from `progress`"):
        corner.light_of(progress=lambda _: corner.server.free_rid(corner.ball))

    assert_array_equal(corner.light_of(), expected)


def test_a_turning_camera_makes_no_textures(corner, monkeypatch):
    corner.server.viewport_set_size(corner.viewport, 16, 16)
    corner.server.viewport_set_active(corner.viewport, True)
    corner.server.viewport_set_samples(corner.viewport, 8)
    corner.server.force_draw()
    monkeypatch.delattr(resources.TextureSpec, "create")

    corner.look(Camera.orthographic(place((0, 0, 5), facing=(0.1, 0, -1)), height=4))
    corner.server.force_draw()

    assert corner.server.viewport_is_refining(corner.viewport)


@pytest.mark.full
def test_the_faces_of_a_lens_refine_however_large_they_are(corner, monkeypatch):
    monkeypatch.setattr(resources, "_PERSISTENT_BYTES", 0)
    server, viewport = corner.server, corner.viewport
    corner.look(Camera.equirectangular(place((0, 0, 2))))
    server.viewport_set_size(viewport, 16, 8)
    server.viewport_set_active(viewport, True)
    server.viewport_set_samples(viewport, 2)

    for _ in range(4):
        server.force_draw()

    assert not server.viewport_is_refining(viewport)
    assert_array_equal(server.viewport_get_frame(viewport).color, server.viewport_render(viewport).color)


def test_what_cannot_be_traced_is_rasterised_at_its_depth(corner):
    shader = corner.server.shader_create(RED_GLOW)
    corner.quad(place((-1, 0, -0.5)), shader=shader)
    corner.quad(place((1.5, 1.5, 2), scale=0.5), unlit=True, base_color=(0, 1, 0, 0.5), billboard=True)
    expected, on_wall = ambient_occlusion(16)

    light = corner.light_of(64)

    x, y = pixel_places()
    assert_allclose(
        light[(x < 0) & (abs(y) < 1) & on_wall][:, 0] - light[(x < 0) & (abs(y) < 1) & on_wall][:, 1], 1, atol=0.01
    )
    assert_allclose(light[np.hypot(x, y) < 0.8], 0, atol=0.01)
    assert_allclose(light[:4, 12:], expected[:4, 12:, None] / 2 + (0, 0.5, 0), atol=0.03)
    assert_allclose(light[12:, 12:, 0], expected[12:, 12:], atol=0.04)


def test_a_catcher_darkens_a_photo_by_the_share_of_sky_that_it_loses(stage):
    stage.sky(even_sky())
    stage.wall(-1, shadow_catcher=True)
    stage.sphere(base_color=(0, 0, 0), **MATTE)
    lit, on_wall = ambient_occlusion(32)

    stage.background("transparent")
    alpha = stage.trace(32, (32, 32), denoise=True).hdr[..., 3]
    stage.background(np.full((32, 32, 3), 255, np.uint8))
    color = stage.trace(32, (32, 32), ("color",), denoise=True).color

    errors = alpha[on_wall] - (1 - lit[on_wall] / 0.8)
    assert abs(errors.mean()) < 0.005
    assert errors.std() < 0.025
    assert_allclose(srgb_to_linear(color[on_wall][:, 0] / 255), 1 - alpha[on_wall], atol=0.01)


def test_a_panorama_is_traced_through_its_faces(stage):
    shares = []
    stage.cube(place(scale=3), inside_out=True, base_color=(0.5, 0.5, 0.5), emissive=(1, 1, 1), **MATTE)
    stage.look(Camera.equirectangular(np.eye(4)))

    assert stage.light_of(16, (16, 8), progress=shares.append).mean() == pytest.approx(2, rel=0.02)
    assert shares.index(1) == len(shares) - 1
