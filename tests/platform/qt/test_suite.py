import numpy as np
import pytest
from vitrail.platform.testing import DisplayServerSuite

from tests.support.displays import find_picture
from tests.support.qt import painted, start_qt


class QtSuite(DisplayServerSuite):
    display_driver, gpu_validation, scale = "qt", True, 1

    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def _desktop(cls):
        with start_qt(cls.platform, cls.scale) as cls.desktop:
            yield

    def shows(self, display, picture, window_id):
        return find_picture(self.desktop.grab(), picture) is not None


@pytest.mark.full
class TestX11(QtSuite):
    platform = "xcb"


class TestX11AtAFractionalScale(QtSuite):
    platform, scale = "xcb", 1.5


@pytest.mark.full
class TestWayland(QtSuite):
    platform = "wayland"


@pytest.mark.full
class TestOffscreen(QtSuite):
    platform = "offscreen"

    def shows(self, display, picture, window_id):
        return np.array_equal(painted(display.server.windows[window_id].widget), picture[..., :3])
