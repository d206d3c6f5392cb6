"""Windows on real desktops, as other programs see them."""

import ctypes
import struct
import threading

import pytest
from PIL import Image
from vitrail.app.appearance import apply_appearance
from vitrail.servers.display.registry import REGISTRY

import vitrail
from tests.support.display_servers import hear
from tests.support.displays import SCREEN_SIZE, find_picture, start_weston
from tests.support.waiting import wait_for
from vitrail import DisplayError, DisplayRequest, WindowEvent, WindowMode


def settle(display, condition, what):
    """A desktop may wait for a picture before it acts."""
    server = display.server
    display.wait_until(lambda: (server.window_can_draw() and display.draw(), condition())[1], what)


def test_a_window_appears_with_its_first_picture_where_it_was_asked_to(start, xvfb):
    display = start(xvfb)
    hidden = display.server.create_sub_window((40, 30), title="Second", position=(400, 300))
    assert xvfb.run("xdotool", "search", "--onlyvisible", "--name", "Second", status=1) == ""
    first, second = display.draw(), display.draw(hidden, seed=1)
    display.wait_until(lambda: find_picture(xvfb.grab(), second) == (400, 300), "the second window")
    assert find_picture(xvfb.grab(), first) == (100, 80)


def test_without_a_position_it_is_centred_on_the_screen(start, xvfb):
    display = start(xvfb, position=None)
    assert display.server.screen_get_size() == SCREEN_SIZE
    display.wait_until(lambda: find_picture(xvfb.grab(), display.draw()) == (300, 240), "the centre")


def test_a_screen_that_is_not_there_gives_way_to_the_primary_one(start, xvfb, caplog):
    assert start(xvfb, position=None, screen=3).server.window_get_current_screen() == 0
    assert "no screen 3 among [0]" in caplog.text


@pytest.mark.parametrize("driver", ["vulkan", "opengl3", "opengl3_es"])
def test_a_storm_of_resizes_by_the_user_ends_in_the_right_picture(start, xvfb, driver):
    display = start(xvfb, rendering_driver=driver)
    window = display.server.window_get_native_handle("window_handle")
    steps = [
        word for step in range(40) for word in ("windowsize", window, 1 + 11 * step, 300 - 7 * step, "sleep", 0.005)
    ]
    storm = threading.Thread(target=xvfb.xdotool, args=[*steps, "windowsize", window, 333, 77])
    storm.start()
    while storm.is_alive():
        display.server.process_events()
        display.draw()
    settle(display, lambda: display.server.window_get_size() == (333, 77), "the last size")
    display.wait_until(lambda: find_picture(xvfb.grab(), display.draw(seed=1)) == (100, 80), "the picture")


@pytest.mark.parametrize("driver", ["vulkan", "opengl3"])
@pytest.mark.parametrize("desktop", ["openbox", "weston"])
def test_every_mode_is_entered_and_left(request, start, desktop, driver):
    desktop = request.getfixturevalue(desktop)
    getattr(desktop, "host", desktop).xdotool("mousemove", 799, 599)
    display = start(desktop, rendering_driver=driver)
    server = display.server
    settle(display, server.window_is_focused, "the focus")
    reached = {
        WindowMode.MAXIMIZED: lambda: server.window_get_size()[0] > 700,
        WindowMode.FULLSCREEN: lambda: server.window_get_size() == SCREEN_SIZE,
        WindowMode.MINIMIZED: lambda: not server.window_can_draw(),
    }
    for mode, looks_so in reached.items():
        server.window_set_mode(mode)
        settle(display, lambda: server.window_get_mode() is mode and looks_so(), mode.name)  # noqa: B023
        server.window_set_mode("windowed")
        settle(
            display,
            lambda: server.window_get_mode() is WindowMode.WINDOWED and server.window_get_size() == (200, 120),
            f"the way back from {mode.name}",
        )
    display.wait_until(lambda: find_picture(desktop.grab(), display.draw(seed=1)), "the picture")


def announce_size(server, width, height):
    """Send the synthetic ConfigureNotify with which Openbox comes ahead of making a window smaller."""
    xlib, structure_notify_mask = ctypes.CDLL("libX11.so.6"), ctypes.c_long(1 << 17)
    display, window = map(server.window_get_native_handle, ("display_handle", "window_handle"))
    event = struct.pack("iLiPLLiiii", 22, 0, True, display, window, window, 100, 80, width, height).ljust(192, b"\0")
    xlib.XSendEvent(ctypes.c_void_p(display), ctypes.c_ulong(window), False, structure_notify_mask, event)
    xlib.XSync(ctypes.c_void_p(display), False)


@pytest.mark.parametrize("driver", ["vulkan", "opengl3"])
def test_a_size_that_is_announced_before_it_is_so_is_not_missed(start, xvfb, driver):
    display = start(xvfb, rendering_driver=driver)
    server = display.server
    announce_size(server, 90, 50)
    server.process_events()
    display.draw()
    xvfb.xdotool("windowsize", "--sync", server.window_get_native_handle("window_handle"), 90, 50)
    server.process_events()
    assert server.window_get_size() == (90, 50)
    display.wait_until(lambda: find_picture(xvfb.grab(), display.draw(seed=1)) == (100, 80), "the picture")


def test_a_mode_that_comes_and_goes_between_two_frames_does_not_stick(start, openbox):
    display = start(openbox)
    server = display.server
    settle(display, server.window_is_focused, "the focus")
    state = ("xprop", "-id", server.window_get_native_handle("window_handle"), "_NET_WM_STATE")
    for mode in ("maximized", "windowed"):
        with openbox.window_manager_paused():
            server.window_set_mode(mode)
        wait_for(lambda: ("MAXIMIZED" in openbox.run(*state)) == (mode == "maximized"), mode)  # noqa: B023
    server.process_events()
    assert server.window_get_mode() is WindowMode.WINDOWED


@pytest.mark.parametrize("driver", ["vulkan", "opengl3"])
def test_wayland_keeps_its_connection_through_any_change_to_a_maximised_window(start, weston, driver):
    display = start(weston, rendering_driver=driver, window_mode="maximized")
    server = display.server
    for method, *arguments in [
        ("window_set_size", (150, 100)),
        ("window_set_flag", "borderless", True),
        ("window_set_flag", "borderless", False),
        ("window_set_min_size", (20, 20)),
        *(("window_set_mode", mode) for mode in ("fullscreen", "maximized", "minimized", "maximized", "windowed")),
    ]:
        getattr(server, method)(*arguments)
        for _ in range(2):  # the first picture comes before any event, as when a layer makes the call
            display.draw()
            server.process_events()
    assert server.window_get_size() == (150, 100)


@pytest.mark.parametrize("desktop", ["openbox", "weston"])
def test_a_window_may_start_in_full_screen(request, start, desktop):
    display = start(request.getfixturevalue(desktop), window_mode="fullscreen")
    settle(display, lambda: display.server.window_get_size() == SCREEN_SIZE, "full screen")
    assert display.server.window_get_mode() is WindowMode.FULLSCREEN


def test_the_window_manager_is_told_of_title_flags_and_limits(start, openbox):
    display = start(openbox, flags="always_on_top")
    server = display.server
    server.window_set_title("Plain $(title)")
    server.window_set_min_size((50, 40))
    server.window_set_max_size((300, 0))
    window = server.window_get_native_handle("window_handle")
    wanted = ['"Plain $(title)"', "_NET_WM_STATE_ABOVE", "minimum size: 50 by 40", "maximum size: 300 by 16384"]
    display.wait_until(lambda: all(text in openbox.run("xprop", "-id", window) for text in wanted), str(wanted))
    server.window_set_flag("resize_disabled", True)
    display.wait_until(lambda: "maximum size: 200 by 120" in openbox.run("xprop", "-id", window), "a fixed size")


def test_the_close_button_only_asks(start, openbox):
    display = start(openbox)
    server, heard = display.server, []
    second = server.create_sub_window((60, 50))
    server.window_set_window_event_callback(heard.append, second)
    display.draw(second)
    display.wait_until(lambda: server.window_is_focused(second), "the focus")
    window = server.window_get_native_handle("window_handle", second)
    openbox.xdotool("windowactivate", "--sync", window, "key", "alt+F4")  # Openbox closes what it holds to be active
    display.wait_until(lambda: WindowEvent.CLOSE_REQUEST in heard, "the request")
    assert server.get_window_list() == [0, second]


def test_a_move_by_the_user_is_reported(start, xvfb):
    server = start(xvfb).server
    server.process_events()
    xvfb.xdotool("windowmove", server.window_get_native_handle("window_handle"), 31, 47)
    assert hear(server, vitrail.WindowMoved)[-1].position == server.window_get_position() == (31, 47)


def test_two_servers_share_the_library_and_close_in_any_order(start, xvfb):
    first = start(xvfb, rendering_driver="opengl3")
    second = start(xvfb, rendering_driver="opengl3_es", position=(400, 80))
    first.draw()
    first.close()
    second.wait_until(lambda: find_picture(xvfb.grab(), second.draw(seed=1)) == (400, 80), "the picture")


def test_one_process_cannot_be_on_two_desktops_at_once(start, xvfb, weston):
    first = start(xvfb)
    with pytest.raises(DisplayError, match="has windows open on x11"):
        start(weston)
    first.close()
    assert start(weston).server.get_name() == "wayland"


def test_other_threads_are_refused(start, xvfb):
    server, errors = start(xvfb).server, []

    def call():
        for action in (server.process_events, lambda: REGISTRY.find("x11").create(DisplayRequest())):
            with pytest.raises(vitrail.VitrailError, match="main thread") as error:
                action()
            errors.append(error)

    thread = threading.Thread(target=call)
    thread.start()
    thread.join()
    assert len(errors) == 2


def test_a_missing_desktop_is_named(monkeypatch, tmp_path):
    with pytest.raises(DisplayError, match="DISPLAY is not set"):
        REGISTRY.find("x11").create(DisplayRequest())
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "gone"))
    with pytest.raises(DisplayError, match=r"Cannot reach the Wayland compositor at .*gone"):
        REGISTRY.find("wayland").create(DisplayRequest())


def test_a_compositor_without_a_seat_is_an_error_and_no_crash(start):
    with start_weston(seat=False) as desktop, pytest.raises(DisplayError, match="no seat"):
        start(desktop)


def test_an_icon_and_a_cursor_reach_the_x_server(start, xvfb, tmp_path, caplog):
    Image.new("RGB", (3, 2), (255, 128, 0)).save(tmp_path / "orange.png")
    files = {"application/config/icon": "orange.png", "display/mouse_cursor/custom_image": "orange.png"}
    settings = vitrail.ProjectSettings.load(tmp_path, overrides=files)
    settings.set("display/mouse_cursor/custom_image_hotspot", (2, 1))
    display = start(xvfb)
    apply_appearance(display.server, settings)
    second = display.server.create_sub_window((40, 30))
    xvfb.xdotool("mousemove", 150, 100)

    def icon(window_id):
        handle = display.server.window_get_native_handle("window_handle", window_id)
        return xvfb.run("xprop", "-id", handle, "-notype", "32c", " $0+", "_NET_WM_ICON").split(None, 1)[1].strip()

    display.wait_until(lambda: icon(0) == icon(second) == "3, 2" + f", {0xFFFF8000}" * 6, "the icon")
    display.wait_until(lambda: cursor_on_screen(display.server) == (3, 2, 2, 1), "the cursor")
    display.server.cursor_set_custom_image(None)
    display.wait_until(lambda: cursor_on_screen(display.server) != (3, 2, 2, 1), "the arrow")

    (tmp_path / "orange.png").unlink()
    apply_appearance(display.server, settings)
    assert "application/config/icon is ignored" in caplog.text


def cursor_on_screen(server):
    """Its width, height and hotspot, which follow the pointer's position in an XFixesCursorImage."""
    get_image = ctypes.CDLL("libXfixes.so.3").XFixesGetCursorImage
    get_image.argtypes, get_image.restype = [ctypes.c_void_p], ctypes.POINTER(ctypes.c_ushort)
    return tuple(get_image(server.window_get_native_handle("display_handle"))[2:6])
