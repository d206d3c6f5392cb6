"""The display servers of Linux and the BSDs."""

from ...servers.display.display_server import DisplayServer
from ...servers.display.registry import PORTABLE_DRIVERS, Registry
from ...servers.display.request import DisplayRequest


def register(registry: Registry) -> None:
    registry.register("x11", _create_x11, lambda: PORTABLE_DRIVERS)
    registry.register("wayland", _create_wayland, lambda: PORTABLE_DRIVERS)


def _create_x11(request: DisplayRequest) -> DisplayServer:
    from .x11 import X11DisplayServer

    return X11DisplayServer(request)


def _create_wayland(request: DisplayRequest) -> DisplayServer:
    from .wayland import WaylandDisplayServer

    return WaylandDisplayServer(request)
