"""Windows on a Wayland compositor."""

import os
from typing import Any

from ...core.errors import DisplayError
from ...servers.display.enums import Feature, WindowMode
from ..desktop.server import DesktopDisplayServer
from ..desktop.window import DesktopWindow
from .wayland_globals import list_globals


class WaylandWindow(DesktopWindow):
    """Wayland never tells a window that it is minimised, and a frame shown meanwhile would wait for its return.

    So a window that minimised itself counts as such until it is focused again.
    """

    def set_mode(self, mode: WindowMode) -> None:
        if self.visible and self.mode is WindowMode.MINIMIZED and mode is not WindowMode.MINIMIZED:
            # Nor is there a request to come back: the window has to be mapped anew.
            self._glfw.hide_window(self.handle)
            self._glfw.show_window(self.handle)
        super().set_mode(mode)
        if mode is WindowMode.MINIMIZED:
            self.mode = mode

    def _on_focus(self, _handle: Any, focused: int) -> None:
        super()._on_focus(_handle, focused)
        if focused:
            self._on_mode_change()


class WaylandDisplayServer(DesktopDisplayServer):
    system = "wayland"
    features = DesktopDisplayServer.features - {Feature.MOUSE_WARP}
    window_type = WaylandWindow
    connection_remedy = "Install libwayland-cursor0, libwayland-egl1 and libxkbcommon0, or use --display-driver x11."
    vulkan_remedy = "Install libvulkan1, with mesa-vulkan-drivers or your GPU maker's driver."
    opengl_remedy = "Install libegl1, with libgl1-mesa-dri or your GPU maker's driver."

    def check_desktop(self) -> None:
        if "WAYLAND_SOCKET" in os.environ:  # an inherited connection, which a look at it would use up
            return
        if "wl_seat" not in list_globals():  # GLFW 3.4 would crash
            raise DisplayError(
                "The Wayland compositor has no seat, that is no keyboard or pointer. "
                "Use one with input devices, or --headless."
            )
