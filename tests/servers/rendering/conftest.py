import pytest

from tests.support.stage import Stage


@pytest.fixture
def stage(main):
    """The test runs once for each driver and method pair."""
    with Stage(main) as stage:
        yield stage


@pytest.fixture
def one_stage(one_main):
    """For a test whose result does not depend on the driver."""
    with Stage(one_main) as stage:
        yield stage


@pytest.fixture
def fine_raster(main):
    """For a test that needs corners placed to 1/256 of a pixel. SwiftShader snaps them to 1/16."""
    if (bits := main.rendering_server.capabilities.subpixel_bits) < 8:
        pytest.skip(f"this adapter has {bits} sub-pixel bits")
