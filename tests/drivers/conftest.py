"""One headless, validated device for each driver, shared by the tests of the device interface."""

from contextlib import closing

import pytest

from tests.support.devices import DRIVERS, Bench, open_context, treated_as_discrete


@pytest.fixture(scope="session", params=[*DRIVERS, "vulkan-discrete", "opengl3_es-discrete"])
def driver(request):
    return request.param


@pytest.fixture
def context(driver):
    """A context that is the test's own."""
    with closing(open_context(driver.removesuffix("-discrete"))) as context:
        yield context


@pytest.fixture(scope="session")
def device(driver):
    name, _, discrete = driver.partition("-")
    with treated_as_discrete(name if discrete else None):
        context = open_context(name)
        device = context.create_device()
    with closing(context):
        yield device


@pytest.fixture
def bench(device):
    with closing(Bench(device)) as bench:
        yield bench
