import pytest

import vitrail
from vitrail.platform.testing import DisplayServerSuite
from vitrail.servers.display.registry import PORTABLE_DRIVERS, Entry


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
    from vitrail.platform.offscreen import HeadlessDisplayServer

    with HeadlessDisplayServer(vitrail.DisplayRequest(window_mode=mode)) as server:
        assert server.window_can_draw()
