"""Real key presses and pointer moves, sent through the X server."""

import itertools
import subprocess

import pytest

import vitrail
from tests.support.display_servers import hear
from tests.support.displays import background, find_picture, start_weston, start_xvfb
from tests.support.waiting import wait_for
from vitrail import InputEventKey, InputEventMouseButton, InputEventMouseMotion, Key, Modifiers, MouseButton

SEEDS = itertools.count(1)  # an earlier window's picture stays on the screen until the desktop gets round to it


def point_at(display, desktop, x, y):
    """Move the pointer into the window, wherever the desktop has put it. Return the window's corner."""
    seed = next(SEEDS)
    corner = wait_for(lambda: (display.server.process_events(), locate(display, desktop, seed))[1], "the window")
    mouse = getattr(desktop, "host", desktop)
    mouse.xdotool("mousemove", corner[0] + x, corner[1] + y)
    return mouse, corner


def locate(display, desktop, seed):
    getattr(desktop, "host", desktop).xdotool("mousemove", 799, 599)  # Weston's cursor would be in the picture
    picture = display.draw(seed=seed)
    return find_picture(desktop.grab(), picture)


@pytest.fixture(params=["openbox", "weston"])
def pointed(request, start):
    """A focused window with the pointer at (30, 20), and the X server whose input it gets."""
    desktop = request.getfixturevalue(request.param)
    display = start(desktop)
    mouse, _ = point_at(display, desktop, 30, 20)
    mouse.xdotool("click", 1)
    hear(display.server, InputEventMouseButton, 2)
    display.wait_until(display.server.window_is_focused, "the focus")
    return display.server, mouse


def test_keys_carry_their_modifiers_and_type_text(pointed):
    server, desktop = pointed
    desktop.xdotool("key", "shift+a", "Escape")
    events = hear(server, InputEventKey | vitrail.TextEntered, 7)
    keys = [(event.keycode, event.pressed, event.modifiers) for event in events if isinstance(event, InputEventKey)]
    assert keys[:2] == [(Key.SHIFT, True, Modifiers.SHIFT), (Key.A, True, Modifiers.SHIFT)]
    assert keys[-2:] == [(Key.ESCAPE, True, Modifiers.NONE), (Key.ESCAPE, False, Modifiers.NONE)]
    assert [event.text for event in events if isinstance(event, vitrail.TextEntered)] == ["A"]


def test_a_drag_and_the_wheel_are_reported_in_pixels_and_notches(pointed):
    server, desktop = pointed
    desktop.xdotool("mousedown", 3, "mousemove_relative", 12, 5)
    down, move = hear(server, vitrail.InputEventMouse, 2)
    desktop.xdotool("mouseup", 3, "click", 4)
    up, wheel = hear(server, vitrail.InputEventMouse, 2)
    assert (down.button_index, down.position, down.button_mask) == (MouseButton.RIGHT, (30, 20), MouseButton.RIGHT)
    assert (move.relative, move.position, move.button_mask) == ((12, 5), (42, 25), MouseButton.RIGHT)
    assert (up.pressed, up.button_mask) == (False, MouseButton.NONE)
    assert wheel.delta == (0, 1) and server.mouse_get_position() == (42, 25)


def test_a_layout_changes_the_keycode_and_not_the_physical_key(start):
    with start_xvfb(window_manager=True) as desktop:
        desktop.xdotool("key", "shift")  # XTEST's keyboard takes a layout only once it has been used
        desktop.run("setxkbmap", "fr")
        with start(desktop) as display:
            display.wait_until(display.server.window_is_focused, "the focus")
            desktop.xdotool("key", 24)  # Q on a US keyboard
            key = hear(display.server, InputEventKey)[0]
    assert (key.keycode, key.physical_keycode) == (Key.A, Key.Q)


def test_a_captured_mouse_moves_without_bounds(start, openbox):
    display = start(openbox)
    server = display.server
    point_at(display, openbox, 30, 20)
    display.wait_until(server.window_is_focused, "the focus")
    server.mouse_set_mode("captured")
    server.process_events()
    moved = 0
    for _ in range(20):
        openbox.xdotool("mousemove_relative", 50, 0)
        moved += sum(event.relative[0] for event in hear(server, InputEventMouseMotion))
    assert moved == 1000  # wider than the screen


def test_warping_moves_the_pointer(start, xvfb):
    display = start(xvfb)
    xvfb.xdotool("windowfocus", display.server.window_get_native_handle("window_handle"))
    display.wait_until(display.server.window_is_focused, "the focus")
    display.server.warp_mouse((7, 9))
    assert xvfb.xdotool("getmouselocation").startswith("x:107 y:89 ")


def test_the_clipboard_is_shared_with_other_programs(start, xvfb):
    server = start(xvfb).server
    server.clipboard_set("naïve 窓")
    with background("xclip", "-selection", "clipboard", "-out", stdout=subprocess.PIPE) as reader:
        wait_for(lambda: (server.process_events(), reader.poll() is not None)[1], "xclip")
        assert reader.stdout.read().decode() == "naïve 窓"
    with background("xclip", "-quiet", "-selection", "clipboard", stdin=subprocess.PIPE) as writer:
        writer.stdin.write("Größe".encode())
        writer.stdin.close()
        wait_for(lambda: server.clipboard_get() == "Größe", "the other program's text")
    with pytest.raises(vitrail.UsageError, match="at most 8 MiB"):
        server.clipboard_set("x" * ((8 << 20) + 1))


@pytest.mark.parametrize("driver", ["vulkan", "opengl3"])
def test_on_a_hidpi_screen_sizes_and_positions_are_in_pixels(start, driver):
    with start_weston(scale=2) as desktop, start(desktop, rendering_driver=driver) as display:
        server = display.server
        display.wait_until(lambda: (display.draw(), server.window_get_scale() == 2)[1], "the scale")
        server.window_set_size((120, 80))
        mouse, _ = point_at(display, desktop, 30, 20)  # finds the picture, pixel for pixel
        mouse.xdotool("click", 1)
        assert hear(server, InputEventMouseButton)[0].position == (30, 20)
        assert server.window_get_size() == (120, 80)
