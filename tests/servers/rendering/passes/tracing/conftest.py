import pytest

from tests.support.tracing import TracedStage


@pytest.fixture
def stage(one_main):
    with TracedStage(one_main) as stage:
        yield stage
