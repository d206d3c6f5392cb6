import pytest

from tests.support.display_servers import Blank
from vitrail import DisplayRequest


@pytest.fixture
def server():
    with Blank(DisplayRequest(size=(200, 100))) as server:
        yield server
