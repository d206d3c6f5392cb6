"""Real windows, with the contexts of GLX and of EGL."""

import sys
from pathlib import Path

import pytest

from tests.support.displays import xvfb  # noqa: F401

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs an X server")


@pytest.mark.parametrize(("driver", "api"), [("gl", "glx"), ("gl", "egl"), ("es", "egl")])
def test_windows_show_the_exact_bytes_through_resizes_and_beside_a_headless_device(xvfb, driver, api):  # noqa: F811
    xvfb.run(sys.executable, Path(__file__).with_name("window_scenario.py"), driver, api)
