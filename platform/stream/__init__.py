"""The display server whose window is a page in a browser."""

from ...core.errors import DisplayError
from ...core.extras import import_extra
from ...servers.display.display_server import DisplayServer
from ...servers.display.request import DisplayRequest


def create(request: DisplayRequest) -> DisplayServer:
    import_extra("aiohttp", extra="stream", purpose="The stream display", error=DisplayError)
    from .server import StreamDisplayServer

    return StreamDisplayServer(request)
