"""Windows on an X server."""

import ctypes
import os

from ...core.errors import DisplayError
from ..desktop.server import DesktopDisplayServer


class X11DisplayServer(DesktopDisplayServer):
    system = "x11"
    connection_remedy = "Check that DISPLAY names a running X server and that libx11-6 is installed, or use --headless."
    vulkan_remedy = "Install libvulkan1 and libx11-xcb1, with mesa-vulkan-drivers or your GPU maker's driver."
    opengl_remedy = "Install libegl1, with libgl1-mesa-dri or your GPU maker's driver."

    def check_desktop(self) -> None:
        if not os.environ.get("DISPLAY"):
            raise DisplayError(
                "There is no X server: DISPLAY is not set. Run it in a desktop session or over `ssh -X`, "
                "or use --headless."
            )

    def find_socket(self) -> int:
        return ctypes.CDLL("libX11.so.6").XConnectionNumber(ctypes.c_void_p(self._glfw.get_x11_display()))
