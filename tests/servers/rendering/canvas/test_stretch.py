"""Stretch modes and the HiDPI scale."""

import numpy as np
import pytest
from vitrail.servers.rendering.canvas.stretch import Stretch, fit

import vitrail
from tests.support.canvas import GREEN, RED, WHITE, box_of

BASE = (320, 180)


@pytest.mark.parametrize(
    ("stretch", "window", "size", "area", "drawn"),
    [
        (Stretch("disabled", scale=2), (800, 600), (400, 300), (0, 0, 800, 600), (800, 600)),
        (Stretch("canvas_items", BASE, "ignore"), (800, 600), BASE, (0, 0, 800, 600), (800, 600)),
        (Stretch("canvas_items", BASE, "keep"), (800, 600), BASE, (0, 75, 800, 450), (800, 450)),
        (Stretch("canvas_items", BASE, "keep"), (1000, 360), BASE, (180, 0, 640, 360), (640, 360)),
        (Stretch("canvas_items", BASE, "keep_width"), (800, 600), (320, 240), (0, 0, 800, 600), (800, 600)),
        (Stretch("canvas_items", BASE, "keep_width"), (1000, 360), BASE, (180, 0, 640, 360), (640, 360)),
        (Stretch("canvas_items", BASE, "keep_height"), (1000, 360), (500, 180), (0, 0, 1000, 360), (1000, 360)),
        (Stretch("canvas_items", BASE, "expand", 2), (800, 600), (160, 120), (0, 0, 800, 600), (800, 600)),
        (Stretch("viewport", BASE, "keep"), (800, 600), BASE, (0, 75, 800, 450), BASE),
        (Stretch("viewport", BASE, "keep", 1, "integer"), (800, 600), BASE, (80, 120, 640, 360), BASE),
        (Stretch("viewport", BASE, "keep", 1, "integer"), (160, 90), BASE, (0, 0, 160, 90), BASE),
        (Stretch("viewport", BASE, "expand", 2), (800, 600), (160, 120), (0, 0, 800, 600), (160, 120)),
    ],
)
def test_a_canvas_fits_its_window(stretch, window, size, area, drawn):
    fitted = fit(stretch, window, 1.0)
    assert (fitted.size, fitted.area, fitted.drawn) == (size, area, drawn)


@pytest.mark.parametrize("mode", ["canvas_items", "viewport"])
def test_bars_frame_3d_and_2d_and_raw_drawing_lies_over_them(easel, mode):
    stage, server = easel.stage, easel.server
    stage.wall(base_color=(0, 0, 1), unlit=True)
    server.viewport_set_size(stage.viewport, 64, 48)
    server.viewport_set_stretch(stage.viewport, mode, (16, 8))
    with easel.painter.begin(stage.viewport, stretch=False) as painter:
        assert painter.size == (64, 48)
        painter.draw_rect((1, 1, 2, 19), GREEN)
        painter.push_anchor((0, 0, 0))
        painter.draw_rect((0, 0, 1, 1), (0, 0.4, 0))
    with easel.painter.begin(stage.viewport) as painter:
        assert painter.size == (16, 8)
        painter.draw_rect((-5, -5, 7.5, 8), RED)
    picture = server.viewport_render(stage.viewport).color
    assert box_of(picture[..., 2]) == (0, 8, 64, 40)
    assert box_of(picture[..., 1] == 255) == (1, 1, 3, 20)
    assert picture[8, 7:13, 0].tolist() == (
        [255, 255, 255, 0, 0, 0] if mode == "canvas_items" else pytest.approx([255, 128, 128, 128, 128, 0], abs=1)
    )
    assert box_of(picture[..., 1] == 102) == (32, 24, 33, 25)
    assert (picture[:8, 4:] == (0, 0, 0, 255)).all()
    np.testing.assert_allclose(server.viewport_pixels_to_canvas(stage.viewport, (10, 20)), (2.5, 3))


def test_the_project_sets_the_main_windows_stretch_and_filter():
    settings = {
        "display/window/size/viewport_width": 8,
        "display/window/size/viewport_height": 8,
        "display/window/stretch/mode": "2d",
        "display/window/stretch/aspect": "keep_height",
        "display/window/stretch/scale": 2.0,
        "display/window/stretch/scale_mode": "integer",
        "rendering/textures/canvas_textures/default_texture_filter": 0,
    }
    with vitrail.Main.setup(["--headless", "--resolution", "39x28"], settings=settings) as main:
        server = main.rendering_server
        texture = server.texture_2d_create(np.array([(255, 0)], np.uint8))
        with vitrail.Painter(server).begin() as painter:
            assert painter.size == (6.5, 4)
            painter.draw_texture(texture, (0, 0, 4, 4))
        main.iteration()
        assert box_of(main.capture().color[..., 0] == 255) == (0, 2, 12, 26)
        server.free_rid(texture)


def test_a_hidpi_window_enlarges_the_canvas_and_keeps_text_sharp():
    with vitrail.Main.setup(["--headless", "--resolution", "64x40"]) as main:
        painter, pictures = vitrail.Painter(main.rendering_server), []
        for scale in (1, 2):
            main.display_server._window(0).scale = scale
            with painter.begin():
                assert painter.size == (64 / scale, 40 / scale)
                painter.draw_text("Sharp", (2 / scale, 4 / scale), WHITE, size=20 / scale)
            pictures.append(main.capture().color)
    np.testing.assert_array_equal(*pictures)
    assert pictures[0][..., 0].max() == 255
