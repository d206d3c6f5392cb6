"""The base of display servers that take their pictures as arrays."""

import time
from abc import abstractmethod

import numpy as np

from ...core.arrays import U8
from ...servers.display.display_server import DisplayServer
from ...servers.display.enums import Feature, VSyncMode
from ...servers.rendering.device.commands import ReadTexture
from ...servers.rendering.device.interface import RenderingContext, RenderingDevice
from ...servers.rendering.device.resources import Texture
from ..contexts import load_rendering_driver


class BitmapDisplayServer(DisplayServer):
    """Draws off screen, on any driver, and hands each picture to `present`.

    Input and resizes come in through `push_event`, from `poll_events` or from any thread. If `list_screens` gives a
    refresh rate, a window with v-sync gets no more frames than that.
    """

    features = frozenset({Feature.SUBWINDOWS})
    _last_refresh = 0.0

    @abstractmethod
    def present(self, image: U8, window_id: int) -> None:
        """Show a drawn frame: (H, W, 4) sRGB with straight alpha, top row first. The array is yours to keep."""

    def create_rendering_context(self) -> RenderingContext:
        return load_rendering_driver(self.request)

    def window_prepare(self, device: RenderingDevice, window_id: int = 0) -> None:
        """There is no swapchain to make."""

    def window_show_texture(self, device: RenderingDevice, texture: Texture, window_id: int = 0) -> None:
        self.show_window(window_id)
        if self.window_can_draw(window_id):
            width, height = texture.size
            image = np.empty((height, width, 4), np.uint8)
            read = ReadTexture(texture, image)
            device.submit([read])
            device.finish_read(read)
            self.present(image, window_id)
            self._wait_for_refresh(window_id)

    def _wait_for_refresh(self, window_id: int) -> None:
        window = self.windows.get(window_id)  # `present` may have deleted it
        if window is None or window.vsync_mode not in (VSyncMode.ENABLED, VSyncMode.ADAPTIVE):
            return
        if (rate := self.screen_get_refresh_rate(self.window_get_current_screen(window_id))) > 0:
            now = time.perf_counter()
            self._last_refresh = max(self._last_refresh + 1 / rate, now)
            time.sleep(self._last_refresh - now)
