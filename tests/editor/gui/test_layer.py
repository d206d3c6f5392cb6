import numpy as np
import pytest
from vitrail.editor.gui.library import imgui

import vitrail


class Calls(vitrail.Layer):
    def __init__(self, call):
        self.on_imgui = call


def test_triangles_clips_textures_and_text_are_drawn_over_the_window(main):
    server = main.rendering_server
    texture = server.texture_2d_create(np.uint8([[(0, 0, 255)]]))

    def draw():
        drawn = imgui.get_background_draw_list()
        drawn.add_rect_filled((0, 0), (80, 40), 0xFF000000)
        drawn.push_clip_rect((2, 2), (6, 6))
        drawn.add_rect_filled((0, 0), (9, 9), 0x800000FF)
        drawn.pop_clip_rect()
        drawn.add_image(gui.texture(texture), (10, 0), (20, 10))
        drawn.add_text((30, 10), 0xFFFFFFFF, "Höhe")

    gui, layer = main.push_overlay(vitrail.ImGuiLayer()), main.push_layer(Calls(draw))
    try:
        main.iteration()
        picture = main.capture().color[..., :3]
    finally:
        main.pop_layer(layer)
        main.pop_overlay(gui)
        server.free_rid(texture)
    np.testing.assert_allclose(picture[3, :8, 0], (0, 0, 128, 128, 128, 128, 0, 0), atol=1)
    assert (picture[:10, 10:20] == (0, 0, 255)).all() and 30 < (picture[10:30, 30:70, 1] > 128).sum() < 200


def test_an_error_inside_a_window_reaches_the_user_and_the_next_frame_is_clean(hands):
    def fail():
        imgui.begin("Broken")
        imgui.push_id(1)
        raise KeyError("mine")

    layer = hands.main.push_layer(Calls(fail))
    with pytest.raises(KeyError, match="mine"):
        hands.frames(1)
    hands.main.pop_layer(layer)
    hands.frames(1)


def test_the_clipboard_cursor_and_scale_are_the_display_servers(hands):
    state, display = {"text": ""}, hands.main.display_server

    def draw():
        imgui.set_next_window_size((300, 100))
        imgui.begin("Form")
        state["text"], state["size"] = imgui.input_text_with_hint("name", "", state["text"])[1], imgui.get_font_size()
        imgui.end()

    hands.main.push_layer(Calls(draw))
    display.clipboard_set("pâte")
    hands.click(hands.find("name", across=0.1))
    hands.press("ctrl+v")
    assert state == {"text": "pâte", "size": 14} and display.cursor_get_shape() is vitrail.CursorShape.IBEAM
    for scale in (2, 1):
        hands.send(vitrail.WindowRescaled(scale=scale))
        assert state["size"] == 14 * scale


def test_zooming_out_step_by_step_and_back_leaves_the_spacing_as_it_was(hands):
    seen = []
    hands.main.push_layer(
        Calls(lambda: seen.append((*imgui.get_style().frame_padding, imgui.get_style().grab_min_size)))
    )
    for scale in (0.9, 0.8, 0.67, 0.5, 0.33, 0.25, 0.1, 2):
        hands.send(vitrail.WindowRescaled(scale=scale))
    assert seen[-1] == (12, 8, 24)
    hands.send(vitrail.WindowRescaled(scale=1))
    assert seen[-1] == (6, 4, 12)
