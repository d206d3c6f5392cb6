"""The display server of macOS."""

from ...servers.display.display_server import DisplayServer
from ...servers.display.registry import Registry
from ...servers.display.request import DisplayRequest


def register(registry: Registry) -> None:
    registry.register("macos", _create, lambda: ("vulkan", "opengl3", "opengl3_angle"))


def _create(request: DisplayRequest) -> DisplayServer:
    from .server import MacOSDisplayServer

    return MacOSDisplayServer(request)
