"""Photos as backgrounds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from tests.support.lenses import camera_with
from tests.support.stage import place
from vitrail import AssetError, Camera, Painter, UsageError

SIZE = 48, 35
PINHOLE = Camera.look_at((0, 0, 5), (0, 0, 0))
CAMERAS = {"pinhole": PINHOLE, "fisheye": camera_with("wide fisheye", SIZE, PINHOLE.world_to_camera)}
BOARD, BESIDE = np.s_[..., 17:20, 21:23, :], np.s_[..., :, :8, :]


def noise(*leading, channels=3):
    return np.random.default_rng(0).integers(0, 256, (*leading, *SIZE[::-1], channels), np.uint8)


def linear(levels):
    return np.where(levels <= 10, levels / 255 / 12.92, ((levels / 255 + 0.055) / 1.055) ** 2.4)


@pytest.mark.parametrize("lens", CAMERAS)
def test_a_photo_comes_through_unchanged_wherever_nothing_is_drawn(stage, lens):
    stage.background(photo := noise())
    stage.quad(unlit=True, base_color=(1, 0, 0))
    stage.server.environment_set_tonemap(stage.environment, "aces", exposure=3)
    stage.server.viewport_set_use_debanding(stage.viewport, True)

    frame = stage.draw(SIZE, ("color", "id"), cameras=CAMERAS[lens], msaa=4)

    rows, columns = np.nonzero(frame.id)
    is_clear = np.ones(SIZE[::-1], bool)
    is_clear[rows.min() - 2 : rows.max() + 3, columns.min() - 2 : columns.max() + 3] = False
    assert_array_equal(frame.color[is_clear][:, :3], photo[is_clear])
    assert (frame.color[..., 3] == 255).all() and np.ptp(frame.color[BOARD], axis=(0, 1)).max() <= 1


@pytest.mark.parametrize("lens", CAMERAS)
def test_each_view_may_have_its_own(one_stage, lens):
    one_stage.quad(unlit=True)
    photos, cameras = noise(3, channels=4), [CAMERAS[lens]] * 3

    for given in photos, list(photos[::-1]), photos[0]:
        one_stage.background(given)
        color = one_stage.draw(SIZE, cameras=cameras).color
        assert_array_equal(color[BESIDE], np.broadcast_to(given, color.shape)[BESIDE])
        assert (color[BOARD] == 255).all()

    one_stage.background(photos)
    with pytest.raises(UsageError, match="3 photos, and the render 2 views"):
        one_stage.draw(SIZE, cameras=cameras[:2])


@pytest.mark.parametrize("lens", CAMERAS)
def test_tiles_show_their_own_parts(one_stage, monkeypatch, lens):
    one_stage.background(photo := noise())
    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._TILE", 32)
    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._MOST_PIXELS", 1500)
    monkeypatch.setattr("vitrail.servers.rendering.world.lens_faces._LARGEST", 32)

    assert_array_equal(one_stage.draw(SIZE, cameras=CAMERAS[lens]).color[..., :3], photo)


@pytest.mark.parametrize("lens", CAMERAS)
@pytest.mark.parametrize(("mode", "kept"), [("mix", 0.5), ("add", 1)])
def test_surfaces_blend_over_it_in_linear_light(one_stage, lens, mode, kept):
    one_stage.background(photo := noise() // 2)
    one_stage.quad(unlit=True, base_color=(0.4, 0.4, 0.4, 0.5), blend_mode=mode)

    color = one_stage.draw(SIZE, cameras=CAMERAS[lens]).color[..., :3]

    assert_allclose(linear(color[BOARD]), 0.2 + kept * linear(photo[BOARD]), atol=0.005)
    assert_array_equal(color[BESIDE], photo[BESIDE])


@pytest.mark.parametrize("lens", CAMERAS)
def test_glass_looks_through_to_it(one_stage, lens):
    rows, columns = np.indices(SIZE[::-1])
    one_stage.background(photo := np.dstack((5 * columns, 7 * rows, 0 * rows)))
    one_stage.quad(place((0, 0, 4), scale=2), transmission=1, roughness=0, specular=0)

    color = one_stage.draw(SIZE, cameras=CAMERAS[lens]).color[..., :3]

    assert_allclose(color[10:26, 14:30], photo[10:26, 14:30], atol=5)


@pytest.mark.full
@pytest.mark.parametrize("lens", CAMERAS)
def test_splats_blend_over_it_in_srgb(stage, lens):
    stage.background(photo := np.full((*SIZE[::-1], 3), (40, 120, 200)))
    mesh, white = stage.server.mesh_create(), np.full((1, 1, 3), np.sqrt(np.pi))
    stage.server.mesh_add_surface_from_gaussians(mesh, [(0, 0, 0)], [(9, 9, 0.1)], [(0, 0, 0, 1)], [0.5], white)
    stage.add(mesh)

    color = stage.draw(SIZE, cameras=CAMERAS[lens]).color[..., :3]

    assert_allclose(color[BOARD], (photo[BOARD] + 255) / 2, atol=3)


def test_a_window_stretches_it_under_the_canvas_and_follows_a_change(one_main, one_stage):
    server, viewport = one_stage.server, one_stage.viewport
    server.viewport_set_size(viewport, 8, 8)
    for level in 40, 90:
        one_stage.background(np.full((3, 5, 3), level, np.uint8))
        with Painter(one_main.rendering_server).begin(viewport) as painter:
            painter.draw_rect((0, 0, 8, 1), (1, 1, 1))
        server.viewport_draw(viewport)

        color = server.viewport_get_frame(viewport).color
        assert (color[0] == 255).all() and (color[1:] == (level, level, level, 255)).all()


def test_a_scene_takes_arrays_and_files_for_one_render_or_for_good(one_main, tmp_path):
    photos = noise(2)
    for number, photo in enumerate(photos):
        Image.fromarray(photo).save(tmp_path / f"{number}.png")
    with one_main.create_scene() as scene:

        def drawn(cameras=PINHOLE, **look):
            return scene.render(cameras, size=SIZE, **look).color[..., :3]

        scene.set_environment(None, background=(kept := photos[0].copy()))
        kept[:] = 0
        for given in str(tmp_path / "1.png"), photos[1] / 255, photos[1].astype(np.uint16) * 257, photos[1].tolist():
            assert_array_equal(drawn(background=given), photos[1])
        assert_array_equal(drawn([PINHOLE] * 2, background=[tmp_path / "0.png", photos[1]]), photos)
        assert_array_equal(drawn(background=photos[1, ..., 0]), photos[1, ..., :1].repeat(3, axis=2))
        assert_array_equal(drawn(), photos[0])
        with scene.replicate(2) as worlds:
            assert_array_equal(worlds.render(PINHOLE, size=SIZE, background=photos).color[..., :3], photos)

        for wrong, error, message in (
            (photos[0] * 1.0, UsageError, "floats"),
            (np.zeros((4, 4, 5)), UsageError, "shape"),
            (np.zeros((0, 4, 3)), UsageError, "size"),
            ("trasparent", UsageError, "transparent"),
            (tmp_path / "none.png", AssetError, "none.png"),
        ):
            with pytest.raises(error, match=message):
                drawn(background=wrong)
        assert_array_equal(drawn(), photos[0])
