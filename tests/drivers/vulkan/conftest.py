from contextlib import ExitStack, closing

import pytest

from tests.support.devices import open_context
from tests.support.vulkan import Interceptor


@pytest.fixture
def vk(monkeypatch):
    return Interceptor(monkeypatch)


@pytest.fixture
def start(vk):
    """Opens a context whose calls pass through `vk`."""
    with ExitStack() as stack:
        yield lambda window_system=None: stack.enter_context(closing(open_context("vulkan", window_system)))
