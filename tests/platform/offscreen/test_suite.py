from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from vitrail.platform.offscreen import bitmap
from vitrail.platform.testing import DisplayServerSuite
from vitrail.servers.display.registry import PORTABLE_DRIVERS, Entry

import vitrail


class Discarder(vitrail.BitmapDisplayServer):
    def present(self, image, window_id):
        pass


class TestBitmap(DisplayServerSuite):
    display_driver = "discarder"
    gpu_validation = True

    def entry(self):
        return Entry("discarder", Discarder, lambda: PORTABLE_DRIVERS)

    def test_a_window_without_area_or_minimised_gets_no_picture(self, display):
        server = display.server
        server.window_set_mode("minimized")
        display.draw()
        server.window_set_mode("windowed")
        server.push_event(vitrail.WindowResized(size=(0, 5)))
        server.process_events()
        assert not server.can_any_window_draw() and not display.presented
        server.push_event(vitrail.WindowResized(size=(7, 5)))
        self.assert_draws(display)
        assert display.presented[0].shape == (5, 7, 4)

    def test_the_suite_notices_a_wrong_picture(self, display):
        picture = display.draw()
        assert self.shows(display, picture, 0)
        assert not self.shows(display, picture[::-1], 0)


class TestHeadless(DisplayServerSuite):
    display_driver = "headless"

    def shows(self, display, picture, window_id):
        return not display.presented  # nothing is read back


@pytest.mark.parametrize("mode", vitrail.WindowMode)
def test_headless_draws_whatever_mode_the_project_starts_in(mode):
    from vitrail.platform.offscreen.headless import HeadlessDisplayServer

    with HeadlessDisplayServer(vitrail.DisplayRequest(window_mode=mode)) as server:
        assert server.window_can_draw()


@pytest.mark.parametrize(("vsync", "rate", "waited"), [("enabled", 50, 0.06), ("disabled", 50, 0), ("enabled", -1, 0)])
def test_vsync_holds_frames_to_the_refresh_rate_of_a_screen_that_has_one(monkeypatch, vsync, rate, waited):
    clock = SimpleNamespace(now=100.0, perf_counter=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(bitmap, "time", clock)
    with Discarder(vitrail.DisplayRequest(vsync_mode=vsync)) as server:
        server.list_screens = lambda: [vitrail.Screen(size=(8, 8), refresh_rate=rate)]
        for _ in range(4):
            server.window_show_texture(Mock(), Mock(size=(8, 8)))
    assert clock.now - 100 == pytest.approx(waited)
