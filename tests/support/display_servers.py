"""Display servers of the tests' own."""

import contextlib
from unittest.mock import Mock

from vitrail.servers.display.registry import PORTABLE_DRIVERS

import vitrail
from tests.support.waiting import wait_for


class Blank(vitrail.DisplayServer):
    """The interface alone, with no driver behind it."""

    features = frozenset({vitrail.Feature.SUBWINDOWS})

    def create_rendering_context(self):
        return Mock()


class Recorder(vitrail.BitmapDisplayServer):
    def __init__(self, request):
        super().__init__(request)
        self.pictures = []

    def present(self, image, window_id):
        self.pictures.append((window_id, image))


@contextlib.contextmanager
def registered(name, create, drivers=PORTABLE_DRIVERS, explicit_only=True):
    vitrail.DisplayServer.register_create_function(name, create, lambda: drivers, explicit_only)
    try:
        yield
    finally:
        vitrail.DisplayServer.unregister_create_function(name)


def hear(server, kind, count=1, *, pump=None):
    """Process events until `count` of this kind have come, and return all of that kind."""
    heard = []

    def enough():
        if pump:
            pump()
        heard.extend(event for event in server.process_events() if isinstance(event, kind))
        return len(heard) >= count

    wait_for(enough, f"{count} of {kind}")
    return heard
