import contextlib
import gc
import itertools
import runpy
import sys
import threading
import weakref

import numpy as np
import pytest
import shiboken6
from PySide6.QtCore import QCoreApplication, QPoint
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QWidget
from vitrail.app.qt_view import _FrameTimer

import vitrail
from tests.support.displays import find_picture
from tests.support.processes import ROOT
from tests.support.qt import painted, run_until, start_qt

ABOVE = vitrail.Camera.look_at((3, 6, 5), (0, 0, 0))


@pytest.fixture(autouse=True)
def _slots_raise_nothing(monkeypatch):
    errors = []
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _traceback: errors.append(error))
    yield errors
    assert not errors


@pytest.fixture
def row():
    """Put widgets side by side in a window, an odd number of units from its edge."""
    windows = []

    def row(*widgets):
        windows.append(window := QWidget())
        layout = QHBoxLayout(window)
        layout.setContentsMargins(5, 7, 5, 7)
        for widget in widgets:
            widget.setFixedSize(81, 61)
            layout.addWidget(widget)
        window.show()
        return window

    yield row
    for window in filter(shiboken6.isValid, windows):
        shiboken6.delete(window)


@pytest.fixture
def start():
    with contextlib.ExitStack() as stack:
        yield lambda *flags: stack.enter_context(vitrail.Main.setup(["--display-driver", "qt", *flags]))


def picture_of(view):
    server = view.main.rendering_server
    return server.viewport_get_frame(server.viewport_find_from_screen_attachment(view.window_id)).color


def next_frame_in(main):
    """The milliseconds that the next frame was put off by, or None if none is due."""
    QCoreApplication.sendPostedEvents()
    frames = _FrameTimer._by_main.get(main)
    return frames._timer.interval() if frames and frames._timer.isActive() else None


def settle(main):
    """Wait until no frame is due, and return the number of frames."""
    run_until(lambda: next_frame_in(main) is None, "the frames to stop")
    return main.frame_count


class TestOnADesktop:
    @pytest.fixture(
        scope="class", params=[("xcb", 1), ("xcb", 1.5), pytest.param(("wayland", 1), marks=pytest.mark.full)], ids=str
    )
    @classmethod
    def desktop(cls, request):
        with start_qt(*request.param) as desktop:
            yield desktop

    @pytest.mark.parametrize("driver", ["vulkan", "opengl3"])
    def test_two_views_show_one_scene_as_headless_does_also_in_a_new_parent(self, desktop, start, row, car, driver):
        size = {1: "81x61", 1.5: "121x91"}[desktop.scale]
        expected = []
        with vitrail.Main.setup(["--headless", "--resolution", size, "--rendering-driver", driver]) as headless:
            for camera in (None, ABOVE):
                headless.show_scene(headless.load_scene(car), camera)
                headless.iteration()
                expected.append(headless.capture().color)
        assert min(picture.std(axis=(0, 1))[0] for picture in expected) > 10

        main = start("--rendering-driver", driver)
        scene, views = main.load_scene(car), [vitrail.QtView(main=main) for _ in expected]
        for view, camera in zip(views, (None, ABOVE), strict=True):
            view.show_scene(scene, camera)
        old = row(*views)
        run_until(lambda: all(find_picture(desktop.grab(), picture) for picture in expected), "both pictures")
        row(views[1])
        shiboken6.delete(old)
        run_until(lambda: not find_picture(desktop.grab(), expected[0]), "the first view to go")
        views[1].redraw()
        run_until(lambda: find_picture(desktop.grab(), expected[1]), "the second view in its new window")

    def test_a_drag_turns_its_view_alone_and_keys_follow_the_focus(self, desktop, start, row, car):
        main, field, heard = start(), QLineEdit(), []
        mouse = getattr(desktop, "host", desktop)
        mouse.xdotool("mousemove", 799, 599)
        scene, (first, second) = main.load_scene(car), (vitrail.QtView(main=main) for _ in range(2))
        first.show_scene(scene, ABOVE)
        second.show_scene(scene)
        main.display_server.window_set_input_text_callback(heard.append, second.window_id)
        # Until the window manager has come to this window, the screen may show an earlier test's, with the same car.
        run_until(row(first, second, field).isActiveWindow, "the window")
        settle(main)
        before = picture_of(first), picture_of(second)
        x, y = run_until(lambda: find_picture(desktop.grab(), before[1]), "the view")

        mouse.xdotool("mousemove", x + 20, y + 20, "mousedown", 1, "mousemove_relative", 30, 0, "mouseup", 1)
        run_until(lambda: not np.array_equal(picture_of(second), before[1]), "the camera to turn")
        assert np.array_equal(picture_of(first), before[0])
        run_until(lambda: main.display_server.window_is_focused(second.window_id), "the focus")
        mouse.xdotool("key", "a", "Tab", "b")
        run_until(lambda: field.text() == "b" and not main.display_server.window_is_focused(second.window_id))
        assert heard == ["a"] and not main.input.is_key_pressed("tab")

    def test_it_draws_beside_qts_own_opengl(self, desktop, start, row, car):
        class Green(QOpenGLWidget):
            def paintGL(self):
                functions = self.context().functions()
                functions.glClearColor(0, 1, 0, 1)
                functions.glClear(0x4000)

        main = start("--rendering-driver", "opengl3")
        view, green = vitrail.QtView(main=main), Green()
        view.show_scene(main.load_scene(car))
        row(view, green)
        for _ in range(3):
            green.update()
            view.redraw()
            settle(main)
        for picture in (picture_of(view), np.full((50, 50, 3), (0, 255, 0))):
            run_until(lambda picture=picture: find_picture(desktop.grab(), picture), "both pictures")


class TestOffscreen:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def _application(cls):
        with start_qt("offscreen"):
            yield

    def test_it_draws_on_demand_or_continuously_and_never_while_hidden(self, start, row, car):
        main = start()
        view, scene = vitrail.QtView(main=main), main.load_scene(car)
        view.show_scene(scene, background=(0, 0, 1))
        window = row(view)
        frames = settle(main)
        scene.set_environment(background=(1, 0, 0))
        window.repaint()
        assert settle(main) == frames and painted(view)[0, 0].tolist() == [0, 0, 255]
        thread = threading.Thread(target=lambda: [view.redraw() for _ in range(9)])
        thread.start()
        thread.join()
        assert settle(main) == frames + 1 and painted(view)[0, 0].tolist() == [255, 0, 0]

        view.continuous = True
        run_until(lambda: main.frame_count > frames + 5)
        window.hide()
        frames = settle(main)
        assert not main.display_server.can_any_window_draw()
        window.show()
        run_until(lambda: main.frame_count > frames + 5)

    def test_a_limit_on_the_frame_rate_never_sleeps_in_qts_loop(self, row, clock):
        with vitrail.Main.setup(["--display-driver", "qt", "--max-fps", "1"], clock=clock) as main:
            row(vitrail.QtView(main=main, continuous=True))
            run_until(lambda: main.frame_count)
            assert next_frame_in(main) >= 1000 and clock.slept == 0

    def test_a_transparent_background_shows_the_parent(self, start, row, car):
        view = vitrail.QtView(main=start())
        view.show_scene(view.main.load_scene(car), background="transparent")
        window = row(view)
        window.setPalette(window.palette().color(window.palette().ColorRole.Link))
        settle(view.main)
        corner, pixels = view.mapTo(window, QPoint()), painted(window)
        assert np.array_equal(pixels[corner.y(), corner.x()], pixels[0, 0]) and pixels[0, 0, 2] > 200

    @pytest.mark.parametrize("order", list(itertools.permutations(["first", "second", "main"])), ids="-".join)
    def test_views_and_their_main_close_in_any_order(self, row, car, order):
        main = vitrail.Main.setup(["--display-driver", "qt"])
        scene, views = main.load_scene(car), {name: vitrail.QtView(main=main) for name in ("first", "second")}
        for view in views.values():
            view.show_scene(scene)
        window = row(*views.values())
        settle(main)
        for name in order:
            main.close() if name == "main" else views.pop(name).deleteLater()
            for view in views.values():
                view.redraw()
            window.resize(window.width() + 9, 99)
            settle(main)
        forgotten = weakref.ref(main)
        del main, scene, view
        gc.collect()
        assert forgotten() is None

    def test_a_deleted_view_frees_what_it_had_and_hands_the_main_window_on(self, start, car):
        main = start()
        first, scene = vitrail.QtView(main=main), main.load_scene(car)
        first.show_scene(scene)
        before = main.rendering_server.get_rid_counts(), len(main.layers)
        second = vitrail.QtView(main=main)
        second.show_scene(scene)
        second.resize(40, 30)
        second.show()
        settle(main)
        assert (first.window_id, second.window_id) == (0, 1)
        del first, second
        gc.collect()
        run_until(lambda: main.display_server.get_window_list() == [0])
        assert (main.rendering_server.get_rid_counts(), len(main.layers)) == before
        assert vitrail.QtView(main=main).window_id == 0

    @pytest.mark.parametrize("index", [0, 1])
    def test_a_key_held_in_a_view_is_released_when_that_is_deleted(self, start, row, index):
        main = start()
        views = [vitrail.QtView(main=main) for _ in range(2)]
        row(*views)
        views[index].setFocus()
        run_until(lambda: main.display_server.window_is_focused(index), "the focus")
        QTest.keyPress(views[index], "w")
        run_until(lambda: main.input.is_key_pressed("w"), "the key")
        shiboken6.delete(views[index])
        settle(main)
        assert not main.input.is_key_pressed("w")

    def test_a_main_that_a_view_started_closes_with_the_last_view(self, row):
        first = vitrail.QtView()
        main, server = first.main, first.main.display_server
        second = vitrail.QtView(main=main)
        row(first, second)
        first.deleteLater()
        settle(main)
        assert server.windows
        second.deleteLater()
        run_until(lambda: not server.windows)

    def test_quitting_is_a_signal_and_an_exception_only_stops_the_frames(self, start, row, _slots_raise_nothing):
        class Faulty(vitrail.Layer):
            def on_update(self, timestep):
                self.main.pop_layer(self)
                raise KeyError("mine")

        main, codes = start(), []
        view = vitrail.QtView(main=main, continuous=True)
        view.quit_requested.connect(codes.append)
        row(view)
        run_until(lambda: main.frame_count > 3)
        main.push_layer(Faulty())
        frames = settle(main)
        assert isinstance(_slots_raise_nothing.pop(), KeyError)
        main.quit(3)
        assert settle(main) == frames + 1 and codes == [3]

    def test_a_wrong_main_is_refused(self, start, one_main):
        with pytest.raises(vitrail.UsageError, match="--display-driver"):
            vitrail.QtView(main=one_main)
        with pytest.raises(vitrail.UsageError, match="main="):
            vitrail.QtView(one_main)
        (closed := start()).close()
        with pytest.raises(vitrail.UsageError, match="closed"):
            vitrail.QtView(main=closed)

    def test_the_examples_controls_change_both_views(self, car):
        window = runpy.run_path(ROOT / "examples" / "qt_viewer.py")["Window"](car)
        with window.view.main as main:
            window.resize(400, 300)
            window.show()
            settle(main)
            before = [painted(view).mean() for view in (window.view, window.overview)]
            window.exposure.setValue(-30)
            settle(main)
            assert painted(window.view).mean() < before[0] and painted(window.overview).mean() < before[1]


def test_a_main_may_outlive_the_application(start):
    with start_qt("offscreen"):
        view = vitrail.QtView(main=start(), continuous=True)
    view.main.quit()
    view.main.close()
    assert not view.main.display_server.windows
