"""The display server whose windows are Qt widgets."""

from ...core.errors import DisplayError
from ...core.extras import import_extra
from ...servers.display.display_server import DisplayServer
from ...servers.display.request import DisplayRequest


def create(request: DisplayRequest) -> DisplayServer:
    import_extra("PySide6.QtWidgets", extra="qt", purpose="The Qt display", error=DisplayError)
    from .server import QtDisplayServer

    return QtDisplayServer(request)
