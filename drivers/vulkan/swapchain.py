"""A swapchain: its images, their semaphores, and the choices that a surface leaves to us."""

import itertools
from collections.abc import Collection
from contextlib import ExitStack
from typing import NamedTuple

from ...core.errors import DeviceError
from ...servers.rendering.device.resources import Size
from .api import NULL, VK, Functions, Handle, Struct, ffi, listed, struct
from .queue import MAX_IN_FLIGHT

_SIZE_IS_OURS = 2**32 - 1  # as currentExtent: the window takes the size of its swapchain, as on Wayland
_ACQUIRE_LIMIT = 1_000_000_000  # nanoseconds


class WindowFormat(NamedTuple):
    format: int
    linear_twin: int | None = None  # of an sRGB format: the same bytes, without the encoding


_FORMATS = (
    WindowFormat(VK.FORMAT_B8G8R8A8_UNORM),
    WindowFormat(VK.FORMAT_R8G8B8A8_UNORM),
    WindowFormat(VK.FORMAT_B8G8R8A8_SRGB, VK.FORMAT_B8G8R8A8_UNORM),
    WindowFormat(VK.FORMAT_R8G8B8A8_SRGB, VK.FORMAT_R8G8B8A8_UNORM),
    WindowFormat(VK.FORMAT_A2R10G10B10_UNORM_PACK32),
    WindowFormat(VK.FORMAT_A2B10G10R10_UNORM_PACK32),
)


def choose_format(offered: Collection[int]) -> WindowFormat:
    for choice in _FORMATS:
        if choice.format in offered:
            return choice
    raise DeviceError("Vulkan offers no 8-bit or 10-bit colour format for this window. Set the display to true colour.")


def choose_size(capabilities: Struct, wanted: Size) -> Size:
    current, least, most = capabilities.currentExtent, capabilities.minImageExtent, capabilities.maxImageExtent
    if current.width != _SIZE_IS_OURS:
        return current.width, current.height
    return min(max(wanted[0], least.width), most.width), min(max(wanted[1], least.height), most.height)


class Swapchain:
    def __init__(
        self,
        vk: Functions,
        surface: Handle,
        capabilities: Struct,
        size: Size,
        format: int,
        present_mode: int,
        old: "Swapchain | None",
    ) -> None:
        if not capabilities.supportedUsageFlags & VK.IMAGE_USAGE_TRANSFER_DST_BIT:
            raise DeviceError("This Vulkan driver cannot copy a picture to a window. Update it, or use OpenGL.")
        self._vk = vk
        self.size = size
        upright = capabilities.supportedTransforms & VK.SURFACE_TRANSFORM_IDENTITY_BIT_KHR
        alphas = capabilities.supportedCompositeAlpha
        info = struct(
            "VkSwapchainCreateInfoKHR",
            surface=surface,
            minImageCount=min(max(capabilities.minImageCount, 3), capabilities.maxImageCount or 2**31),
            imageFormat=format,
            imageColorSpace=VK.COLOR_SPACE_SRGB_NONLINEAR_KHR,
            imageExtent=size,
            imageArrayLayers=1,
            imageUsage=VK.IMAGE_USAGE_TRANSFER_DST_BIT | VK.IMAGE_USAGE_COLOR_ATTACHMENT_BIT,  # overlays draw on it
            preTransform=upright or capabilities.currentTransform,
            compositeAlpha=alphas & -alphas,  # the lowest bit, which is "opaque" if that is offered
            presentMode=present_mode,
            clipped=True,
            oldSwapchain=old.handle if old else NULL,
        )
        with ExitStack() as undo:

            def create(kind: str, info: Struct) -> Handle:
                handle = vk.create(kind, info, "the window's swapchain")
                undo.callback(vk.destroy, kind, handle)
                return handle

            def semaphores(count: int) -> list[Handle]:
                return [create("Semaphore", struct("VkSemaphoreCreateInfo")) for _ in range(count)]

            self.handle = create("SwapchainKHR", info)
            self.images = list(listed("VkImage", vk.vkGetSwapchainImagesKHR, vk.handle, self.handle))
            # Only getting an image back shows that its last present is done with a semaphore: so one for each image.
            self.filled = semaphores(len(self.images))
            # A submission waits on each of these, and has ended by the time its turn comes again.
            self._unused = itertools.cycle(semaphores(MAX_IN_FLIGHT + 1))
            self.acquired = next(self._unused)
            self.destroy = undo.pop_all().close

    def acquire(self) -> tuple[int, int]:
        """A VkResult and an image's index. If there is an image, `acquired` signals when it may be written."""
        index, vk = ffi.new("uint32_t*"), self._vk
        return vk.vkAcquireNextImageKHR(vk.handle, self.handle, _ACQUIRE_LIMIT, self.acquired, NULL, index), index[0]

    def present(self, queue: Handle, index: int) -> int:
        self.acquired = next(self._unused)
        info = struct(
            "VkPresentInfoKHR",
            waitSemaphoreCount=1,
            pWaitSemaphores=ffi.new("VkSemaphore*", self.filled[index]),
            swapchainCount=1,
            pSwapchains=ffi.new("VkSwapchainKHR*", self.handle),
            pImageIndices=ffi.new("uint32_t*", index),
        )
        return self._vk.vkQueuePresentKHR(queue, info)
