from vitrail.platform.testing import DisplayServerSuite

from tests.support.streams import Client


class TestStream(DisplayServerSuite):
    display_driver, gpu_validation = "stream", True

    def start(self, rendering_driver):
        display = super().start(rendering_driver)
        display.viewer = display.enter_context(Client(display.server.url))
        return display

    def shows(self, display, picture, window_id):
        return display.viewer.shows(picture)
