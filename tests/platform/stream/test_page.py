"""The page, in Chromium."""

import numpy as np
import pytest

import vitrail
from tests.support.car import write_car
from tests.support.display_servers import hear
from tests.support.streams import chromium, decode  # noqa: F401
from tests.support.waiting import wait_for
from vitrail import InputEventKey, Key, Modifiers, MouseButton


@pytest.fixture
def visit(chromium, stack):  # noqa: F811
    """Open a server's page. It must raise no error, and ask for nothing but itself."""

    def visit(server, width=160, height=90, **options):
        context = chromium.new_context(viewport={"width": width, "height": height}, **options)
        page, errors, requests = context.new_page(), [], set()
        stack.callback(context.close)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.add(request.url))
        page.goto(server.url)
        visits.append((errors, requests, server.url))
        return page

    visits = []
    yield visit
    for errors, requests, url in visits:
        assert (errors, requests) == ([], {url})


@pytest.fixture
def live(server, visit):
    """Open a page at twice the pixel ratio, with a picture of its size in it."""

    def live(**options):
        page = visit(server, device_scale_factor=2, **options)
        assert hear(server, vitrail.WindowResized)[0].size == (320, 180) and server.window_get_scale() == 2
        server.present(np.zeros((180, 320, 4), np.uint8), 0)
        in_state(page, "live")
        return page

    return live


def in_state(page, state):
    wait_for(lambda: page.get_attribute("body", "data-state") == state, f"the state {state!r}")
    return page.text_content("#status")


def test_the_page_shows_the_headless_picture_through_a_resize_a_reload_and_a_drag(visit, stack, tmp_path):
    car = write_car(tmp_path / "car.glb", animated=False)
    main = stack.enter_context(vitrail.Main.setup(["--display-driver", "stream", "--resolution", "8x8"]))
    main.show_scene(main.load_scene(car))

    def headless(size):
        with vitrail.Main.setup(["--headless", "--resolution", size]) as other:
            other.show_scene(other.load_scene(car))
            other.iteration()
            return other.capture().color[..., :3]

    def wait_to_see(picture):
        wait_for(lambda: main.iteration() and np.array_equal(decode(page.screenshot()), picture()), "the picture")

    page, first, second = visit(main.display_server, device_scale_factor=1.5), headless("240x135"), headless("150x180")
    assert first.std() > 10
    wait_to_see(lambda: first)
    page.set_viewport_size({"width": 100, "height": 120})
    wait_to_see(lambda: second)
    assert main.rendering_server.viewport_get_size(main.viewport) == (150, 180)
    page.reload()
    wait_to_see(lambda: second)

    page.mouse.move(30, 60)
    page.mouse.down()
    page.mouse.move(60, 60)
    page.mouse.up()
    wait_for(lambda: main.iteration() and main.input.is_mouse_button_just_released("left"), "the drag")
    turned = main.capture().color[..., :3]
    assert (turned != second).any(axis=2).mean() > 0.05
    wait_to_see(lambda: turned)


def test_the_mouse_arrives_in_pixels_and_notches(server, live):
    page = live()
    page.mouse.move(15, 10)
    page.mouse.down(button="right")
    page.mouse.move(21, 12)
    page.mouse.up(button="right")
    page.mouse.wheel(0, -200)
    *_, down, move, up, wheel = hear(server, vitrail.InputEventMouse, 5)
    assert (down.button_index, down.position, down.button_mask) == (MouseButton.RIGHT, (30, 20), MouseButton.RIGHT)
    assert (move.relative, move.position, up.pressed) == ((12, 4), (42, 24), False)
    assert wheel.delta == (0, 1)  # a notch is 100 of the page's pixels, which are twice the size here


def test_keys_text_and_the_clipboard_arrive(server, live):
    page = live(permissions=["clipboard-read", "clipboard-write"])
    page.keyboard.press("Shift+KeyA")
    page.keyboard.press("Tab")
    page.keyboard.insert_text("窓")
    events = hear(server, InputEventKey | vitrail.TextEntered, 8)
    keys = [(event.keycode, event.modifiers) for event in events if isinstance(event, InputEventKey) and event.pressed]
    assert keys == [(Key.SHIFT, Modifiers.SHIFT), (Key.A, Modifiers.SHIFT), (Key.TAB, Modifiers.NONE)]
    assert [event.text for event in events if isinstance(event, vitrail.TextEntered)] == ["A", "窓"]

    server.clipboard_set("naïve")
    wait_for(lambda: page.evaluate("navigator.clipboard.readText()") == "naïve", "the copied text")
    page.evaluate("navigator.clipboard.writeText('Größe')")
    pasted = []
    server.window_set_input_event_callback(
        lambda key: pasted.append((key.keycode, key.pressed, server.clipboard_get()))
    )
    page.keyboard.press("Control+v")
    hear(server, InputEventKey, 4)
    assert (Key.V, True, "Größe") in pasted


def test_a_finger_is_a_touch_and_a_click(server, live):
    live(has_touch=True).touchscreen.tap(15, 10)
    events = hear(server, vitrail.InputEventScreenTouch | vitrail.InputEventMouseButton, 4)
    assert [(event.position, event.pressed) for event in events] == [((30, 20), True)] * 2 + [((30, 20), False)] * 2


def test_a_title_stays_text_and_the_cursor_follows(server, live):
    title = "</title><script>throw 1</script><b>窓"
    server.window_set_title(title)
    server.cursor_set_shape("ibeam")
    page = live()
    assert page.title() == title and page.locator("b").count() == 0
    assert page.evaluate("document.body.style.cursor") == "text"


def test_the_page_shows_its_state_and_reconnects_by_itself(server, visit):
    page = visit(server, 400, 100)
    assert in_state(page, "waiting") == "Waiting for a picture…"
    server.present(np.zeros((100, 400, 4), np.uint8), 0)
    assert in_state(page, "live") == ""
    page.evaluate("""() => {
        const status = document.getElementById("status");
        window.told = [];
        new MutationObserver(() => told.push(status.textContent)).observe(status, { childList: true });
    }""")
    (viewer,) = server._channel.viewers
    server._site._loop.call_soon_threadsafe(viewer._transport.abort)
    wait_for(lambda: page.evaluate("told")[-1:] == [""], "the page to come back")
    assert page.evaluate("told")[0] == "The connection is lost. Trying again…"
    server.close()
    assert in_state(page, "ended") == "The application has ended."
