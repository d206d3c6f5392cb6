"""The base of display servers that take their pictures as arrays."""

from abc import abstractmethod

import numpy as np

from ...core.arrays import U8
from ...servers.display.display_server import DisplayServer
from ...servers.display.enums import Feature
from ...servers.rendering.device.commands import ReadTexture
from ...servers.rendering.device.interface import RenderingContext, RenderingDevice
from ...servers.rendering.device.resources import Texture
from ..contexts import load_rendering_driver


class BitmapDisplayServer(DisplayServer):
    """Draws off screen, on any driver, and hands each picture to `present`.

    Input and resizes come in through `push_event`, from `poll_events` or from any thread.
    """

    features = frozenset({Feature.SUBWINDOWS})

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
