import contextlib

import pytest
from vitrail.platform.stream import site
from vitrail.platform.stream.server import StreamDisplayServer

from tests.support.display_servers import Blank
from tests.support.streams import Client
from tests.support.waiting import PATIENCE, wait_for
from vitrail import DisplayRequest, ProjectSettings


class Driverless(StreamDisplayServer):
    create_rendering_context = Blank.create_rendering_context


@pytest.fixture(autouse=True)
def _no_deadlines(monkeypatch):
    """A slow machine must not count as a dead viewer, or as a thread that will not end."""
    monkeypatch.setattr(site, "_HEARTBEAT", None)
    monkeypatch.setattr(site, "_CLOSING_TIME", PATIENCE)


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack):
    """Start a stream with no driver behind it: the test calls `present` itself."""

    def start(**values):
        settings = ProjectSettings()
        for name, value in values.items():
            settings.set(f"display/stream/{name}", value)
        return stack.enter_context(Driverless(DisplayRequest(size=(64, 48), settings=settings)))

    return start


@pytest.fixture
def server(start):
    return start()


@pytest.fixture
def join(server, stack):
    def join(**options):
        before = server.get_viewer_count()
        client = stack.enter_context(Client(server.url, **options))
        wait_for(lambda: server.get_viewer_count() > before, "the viewer")
        return client

    return join
