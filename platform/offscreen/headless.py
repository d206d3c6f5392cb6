"""The display server of machines without a display."""

from dataclasses import replace

from ...core.arrays import U8
from ...servers.display.enums import WindowMode
from ...servers.display.request import DisplayRequest
from ...servers.display.window import DisplayWindow
from ...servers.rendering.device.interface import RenderingDevice
from ...servers.rendering.device.resources import Texture
from .bitmap import BitmapDisplayServer


class HeadlessDisplayServer(BitmapDisplayServer):
    """Every frame is really drawn, and can be read from its viewport, but no window keeps it."""

    def open_window(self, window_id: int, request: DisplayRequest) -> DisplayWindow:
        # Nobody could restore a window that a project starts minimised, so it would never be drawn.
        if request.window_mode is WindowMode.MINIMIZED:
            request = replace(request, window_mode=WindowMode.WINDOWED)
        return super().open_window(window_id, request)

    def present(self, image: U8, window_id: int) -> None:
        """Discard the picture."""

    def window_show_texture(self, device: RenderingDevice, texture: Texture, window_id: int = 0) -> None:
        """Skip the read-back of a picture that would be discarded."""
        self.show_window(window_id)
