"""One headless, validated device for each driver, shared by the tests of the device interface."""

from contextlib import closing

import pytest

from tests.support.devices import Bench


def open_context(driver):
    if driver == "vulkan":
        from vitrail.drivers.vulkan.context import VulkanContext

        return VulkanContext(validation=True)
    from vitrail.drivers.opengl.context import OpenGLContext

    return OpenGLContext(es=driver == "opengl3_es", validation=True)


@pytest.fixture(scope="session", params=["vulkan", "opengl3", "opengl3_es"])
def driver(request):
    return request.param


@pytest.fixture
def context(driver):
    """A context that is the test's own."""
    with closing(open_context(driver)) as context:
        yield context


@pytest.fixture(scope="session")
def device(driver):
    with closing(open_context(driver)) as context, closing(context.create_device()) as device:
        yield device


@pytest.fixture
def bench(device):
    with closing(Bench(device)) as bench:
        yield bench
