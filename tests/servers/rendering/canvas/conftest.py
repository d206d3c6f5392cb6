import pytest

from tests.support.canvas import Easel


@pytest.fixture
def easel(stage):
    """The test runs once for each driver and method pair."""
    return Easel(stage)


@pytest.fixture
def one_easel(one_stage):
    return Easel(one_stage)
