import math
import os
from unittest.mock import Mock

import numpy as np
import pytest

import vitrail
from tests.support.display_servers import Blank
from vitrail import DisplayError, DisplayRequest, Key, Screen, UsageError, VSyncMode, WindowEvent, WindowResized


def state(server):
    return [dict(vars(window)) for window in server.windows.values()], server.mouse_get_mode(), server.clipboard_get()


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        *(("window_set_size", [size]) for size in [(0, 5), (5, -1), (16385, 1), (1.5, 2), (1, 2, 3), "12", 7, None]),
        ("window_set_position", [(40000, 0)]),
        ("window_set_position", [(math.nan, 0)]),
        ("window_set_title", [b"bytes"]),
        ("window_set_title", ["a\0b"]),
        ("window_set_title", ["fine", 7]),
        ("window_set_title", ["fine", []]),
        ("window_set_mode", ["huge"]),
        ("window_set_mode", [9]),
        ("window_set_mode", [VSyncMode.ENABLED]),
        ("window_set_flag", [1 << 5, True]),
        ("window_set_vsync_mode", [True]),
        ("window_set_input_event_callback", ["function"]),
        ("mouse_set_mode", [None]),
        ("cursor_set_shape", [4]),
        ("clipboard_set", [5]),
        ("screen_get_size", [1]),
        ("has_feature", ["teleport"]),
        ("create_sub_window", [(0, 0)]),
        ("delete_sub_window", [0]),
        ("delete_sub_window", [1]),
        ("push_event", ["a"]),
        ("push_event", [WindowResized(size=(-1, 2))]),
        ("push_event", [vitrail.WindowRescaled(scale=0)]),
        ("push_event", [vitrail.InputEventMouseMotion(position=(1, 2), relative=(math.nan, 0))]),
        ("push_event", [vitrail.InputEventMouseWheel(position=(1, 2), delta=1)]),
        ("push_event", [vitrail.InputEventMouseButton(position=None, button_index=vitrail.MouseButton.LEFT)]),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(server, method, arguments):
    before = state(server)
    with pytest.raises(UsageError):
        getattr(server, method)(*arguments)
    assert server.process_events() == [] and state(server) == before


def test_names_numbers_and_arrays_are_taken(server):
    server.window_set_mode("Fullscreen")
    server.window_set_vsync_mode(3)
    server.window_set_size(np.array([30, 20]))
    assert server.window_get_mode() is vitrail.WindowMode.FULLSCREEN
    assert server.window_get_vsync_mode() is VSyncMode.MAILBOX
    assert server.window_get_size() == (30, 20)


def test_a_missing_feature_is_an_error_that_names_it(server):
    assert server.has_feature("subwindows") and not server.has_feature("mouse_warp")
    with pytest.raises(DisplayError, match="MOUSE_WARP"):
        server.warp_mouse((1, 1))


def test_size_limits_bound_the_window_and_each_other(server):
    server.window_set_min_size((300, 0))
    assert server.window_get_size() == (300, 100)
    server.window_set_max_size((0, 80))
    server.window_set_size((10, 500))
    assert server.window_get_size() == (300, 80)
    with pytest.raises(UsageError, match="Change the other limit"):
        server.window_set_max_size((299, 0))
    assert server.window_get_max_size() == (0, 80)


def test_each_event_reaches_its_own_windows_callback(server):
    other, heard = server.create_sub_window((8, 6), position=(3, 4)), []
    for kind in ("rect_changed", "window_event", "input_event", "input_text", "drop_files"):
        getattr(server, f"window_set_{kind}_callback")(lambda value, kind=kind: heard.append((kind, value)), other)
    key = vitrail.InputEventKey(window_id=other, keycode=Key.A)
    for event in [
        vitrail.InputEventKey(keycode=Key.B),
        key,
        vitrail.TextEntered(window_id=other, text="é"),
        vitrail.FilesDropped(window_id=other, paths=("a.glb",)),
        WindowResized(window_id=other, size=(9, 7)),
        vitrail.WindowRescaled(window_id=other, scale=1.5),
        vitrail.WindowNotification(window_id=other, what=WindowEvent.FOCUS_IN),
    ]:
        server.push_event(event)
    server.process_events()
    assert heard == [
        ("input_event", key),
        ("input_text", "é"),
        ("drop_files", ("a.glb",)),
        ("rect_changed", (3, 4, 9, 7)),
        ("window_event", WindowEvent.DPI_CHANGE),
        ("window_event", WindowEvent.FOCUS_IN),
    ]
    assert (server.window_get_scale(other), server.window_is_focused(other)) == (1.5, True)
    assert (server.window_get_scale(), server.window_is_focused()) == (1, False)


def test_of_a_storm_of_resizes_each_window_hears_its_last(server):
    other = server.create_sub_window()
    for side in range(1, 1001):
        server.push_event(WindowResized(window_id=other * (side % 2), size=(side, side)))
    assert [(event.window_id, event.size) for event in server.process_events()] == [(1, (999, 999)), (0, (1000, 1000))]


def test_a_callback_may_delete_its_window_whose_id_is_never_reused(server):
    other, heard = server.create_sub_window(), []
    server.window_set_input_text_callback(lambda text: (heard.append(text), server.delete_sub_window(other)), other)
    for text in "ab":
        server.push_event(vitrail.TextEntered(window_id=other, text=text))
    server.process_events()
    server.push_event(vitrail.TextEntered(window_id=other, text="c"))
    assert heard == ["a"] and server.process_events() == []
    assert server.create_sub_window() == other + 1


def test_a_window_is_on_the_screen_that_shows_most_of_it(server):
    server.list_screens = lambda: [Screen(size=(1000, 800)), Screen(size=(500, 400), position=(1000, 0), scale=2)]
    server.window_set_position((899, 0))
    assert server.window_get_current_screen() == 0
    server.window_set_position((901, 0))
    assert server.screen_get_scale() == 2 and server.screen_get_usable_rect() == (1000, 0, 500, 400)
    assert server.screen_get_size(server.SCREEN_PRIMARY) == (1000, 800)


def test_the_driver_never_gets_a_window_without_area(server):
    device = Mock()
    server.push_event(WindowResized(size=(0, 0)))
    server.process_events()
    server.window_prepare(device)
    server.window_show_texture(device, Mock())
    assert device.mock_calls == [] and not server.can_any_window_draw()


def test_the_driver_grants_the_vsync_mode_and_lets_go_before_a_window_is_destroyed(server):
    device = Mock(**{"configure_window.return_value": VSyncMode.ENABLED})
    other = server.create_sub_window(vsync_mode="mailbox")
    server.windows[other].destroy = device.destroyed
    server.window_prepare(device, other)
    assert server.window_get_vsync_mode(other) is VSyncMode.ENABLED
    server.delete_sub_window(other)
    assert [call[0] for call in device.mock_calls] == ["configure_window", "release_window", "destroyed"]


def test_a_forked_child_leaves_its_parents_server_open(server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "getpid", lambda: -1)
        server.close()
    assert server.get_window_list() == [0]


@pytest.mark.parametrize("fields", [{"size": (0, 1)}, {"screen": -3}, {"window_mode": "tiled"}, {"title": None}])
def test_a_request_is_checked_when_it_is_made(fields):
    with pytest.raises(UsageError):
        DisplayRequest(**fields)


def test_a_server_needs_a_request():
    with pytest.raises(UsageError, match="DisplayRequest"):
        Blank("vulkan")
