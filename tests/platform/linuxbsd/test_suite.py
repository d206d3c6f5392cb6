import pytest
from vitrail.platform.testing import DisplayServerSuite

from tests.support.displays import find_picture, weston, xvfb  # noqa: F401


class DesktopSuite(DisplayServerSuite):
    gpu_validation = True

    @pytest.fixture(autouse=True)
    def _desktop(self, request):
        with request.getfixturevalue(self.fixture).entered() as self.desktop:
            yield

    def shows(self, display, picture, window_id):
        return find_picture(self.desktop.grab(), picture) is not None


class TestX11(DesktopSuite):
    display_driver, fixture = "x11", "xvfb"


class TestWayland(DesktopSuite):
    display_driver, fixture = "wayland", "weston"
