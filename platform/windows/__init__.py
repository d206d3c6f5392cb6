"""The display server of Windows."""

from ...servers.display.display_server import DisplayServer
from ...servers.display.registry import Registry
from ...servers.display.request import DisplayRequest


def register(registry: Registry) -> None:
    registry.register("windows", _create, lambda: ("vulkan", "opengl3", "opengl3_angle"))


def _create(request: DisplayRequest) -> DisplayServer:
    from .server import WindowsDisplayServer

    return WindowsDisplayServer(request)
