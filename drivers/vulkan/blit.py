"""The scaling copy that makes mipmaps and fills windows."""

from typing import NamedTuple

from ...servers.rendering.device.resources import Size
from .api import VK, Functions, Handle


class Level(NamedTuple):
    """One mip level of a colour image, in its present layout."""

    image: Handle
    layout: int
    size: Size
    mip: int = 0
    layers: int = 1

    @property
    def subresource(self) -> tuple[int, int, int, int]:
        return VK.IMAGE_ASPECT_COLOR_BIT, self.mip, 0, self.layers


def blit(vk: Functions, commands: Handle, source: Level, target: Level) -> None:
    """Vulkan decodes an sRGB source before it filters, and encodes for an sRGB target."""
    region = source.subresource, ((0, 0, 0), (*source.size, 1)), target.subresource, ((0, 0, 0), (*target.size, 1))
    filter = VK.FILTER_NEAREST if source.size == target.size else VK.FILTER_LINEAR
    vk.vkCmdBlitImage(commands, source.image, source.layout, target.image, target.layout, 1, [region], filter)


def copy(vk: Functions, commands: Handle, source: Level, target: Level) -> None:
    """Copy the bytes as they are, between levels of one size."""
    region = source.subresource, (0, 0, 0), target.subresource, (0, 0, 0), (*target.size, 1)
    vk.vkCmdCopyImage(commands, source.image, source.layout, target.image, target.layout, 1, [region])
