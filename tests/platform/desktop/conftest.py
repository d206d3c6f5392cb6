import contextlib

import pytest
from vitrail.platform.testing import DisplayUnderTest
from vitrail.servers.display.registry import REGISTRY

from tests.support.displays import openbox, weston, xvfb  # noqa: F401
from vitrail import DisplayRequest


@pytest.fixture
def start():
    """Open a window on a desktop, and draw to it once."""
    with contextlib.ExitStack() as stack:

        def start(desktop, **fields):
            stack.enter_context(desktop.entered())
            fields = {"size": (200, 120), "position": (100, 80), "gpu_validation": True, **fields}
            display = DisplayUnderTest(REGISTRY.find(desktop.display_driver), DisplayRequest(**fields))
            stack.enter_context(display).draw()
            return display

        yield start
