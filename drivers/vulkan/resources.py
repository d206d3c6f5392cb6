"""Buffers, images and samplers."""

from contextlib import ExitStack
from typing import Any

from ...servers.rendering.device.resources import Sampler, Texture, TextureUsage
from .adapter import PhysicalDevice
from .api import VK, Functions, Handle, check, ffi, struct
from .conversions import COMPARES, FILTERS, MIP_FILTERS, VIEW_TYPES, WRAPS, attachment_usage
from .memory import DEVICE, Allocator, Purpose

_ANY_LEVEL = 1000.0  # VK_LOD_CLAMP_NONE
_TOP_LEVEL = 0.25  # rounds to level 0, yet leaves the choice between the two filters


class VulkanBuffer:
    __slots__ = ("_allocator", "_vk", "allocation", "bytes", "handle", "last_use", "size")

    def __init__(self, vk: Functions, allocator: Allocator, size: int, usage: int, purpose: Purpose, what: str) -> None:
        self._vk, self._allocator = vk, allocator
        self.size = size
        self.last_use = 0  # the serial number of a submission
        allocator.require_possible(size, what)
        with ExitStack() as undo:
            self.handle = vk.create("Buffer", struct("VkBufferCreateInfo", size=size, usage=usage), what)
            undo.callback(vk.destroy, "Buffer", self.handle)
            requirements = ffi.new("VkMemoryRequirements*")
            vk.vkGetBufferMemoryRequirements(vk.handle, self.handle, requirements)
            self.allocation = block, offset, _ = allocator.allocate(requirements, purpose, what, image=False)
            undo.callback(allocator.free, self.allocation)
            check(vk.vkBindBufferMemory(vk.handle, self.handle, block.memory, offset), "give memory to " + what)
            undo.pop_all()
        # If mapped, its memory: a slice takes any contiguous array of just that many bytes.
        self.bytes: Any = ffi.buffer(block.address + offset, size) if block.pool.mapped else None

    def destroy(self) -> None:
        self.bytes = None
        self._vk.destroy("Buffer", self.handle)
        self._allocator.free(self.allocation)


class VulkanImage:
    def __init__(self, vk: Functions, allocator: Allocator, texture: Texture, format: int) -> None:
        self._vk, self._allocator = vk, allocator
        self.texture = texture
        self.sampled = TextureUsage.SAMPLED in texture.usage
        self.aspect = VK.IMAGE_ASPECT_DEPTH_BIT if texture.format.is_depth else VK.IMAGE_ASPECT_COLOR_BIT
        depth, layers = (texture.layers, 1) if texture.kind == "3d" else (1, texture.layers)
        self.whole = (self.aspect, 0, texture.mips, 0, layers)  # a VkImageSubresourceRange
        self._format = format
        self._views: dict[tuple[int, ...], Handle] = {}
        self._what = what = f"texture {texture.label!r}"
        allocator.require_possible(texture.byte_size, what)
        info = struct(
            "VkImageCreateInfo",
            flags=VK.IMAGE_CREATE_CUBE_COMPATIBLE_BIT if texture.kind == "cube" else 0,
            imageType=VK.IMAGE_TYPE_3D if texture.kind == "3d" else VK.IMAGE_TYPE_2D,
            format=self._format,
            extent=(*texture.size, depth),
            mipLevels=texture.mips,
            arrayLayers=layers,
            samples=texture.samples,
            tiling=VK.IMAGE_TILING_OPTIMAL,
            usage=self._usage(),
        )
        with ExitStack() as undo:
            self.handle = vk.create("Image", info, what)
            undo.callback(vk.destroy, "Image", self.handle)
            requirements = ffi.new("VkMemoryRequirements*")
            vk.vkGetImageMemoryRequirements(vk.handle, self.handle, requirements)
            self._allocation = block, offset, _ = allocator.allocate(requirements, DEVICE, what, image=True)
            undo.callback(allocator.free, self._allocation)
            check(vk.vkBindImageMemory(vk.handle, self.handle, block.memory, offset), "give memory to " + what)
            undo.pop_all()

    def sampled_view(self) -> Handle:
        return self._view(VIEW_TYPES[self.texture.kind], *self.whole)

    def storage_view(self) -> Handle:
        return self._view(VIEW_TYPES[self.texture.kind], self.aspect, 0, 1, 0, self.texture.layers)

    def target_view(self, layer: int) -> Handle:
        return self._view(VK.IMAGE_VIEW_TYPE_2D, self.aspect, 0, 1, layer, 1)

    def destroy(self) -> None:
        for view in self._views.values():
            self._vk.destroy("ImageView", view)
        self._vk.destroy("Image", self.handle)
        self._allocator.free(self._allocation)

    def _view(self, *key: int) -> Handle:
        """The key is a view type, then a subresource range."""
        view = self._views.get(key)
        if view is None:
            info = struct(
                "VkImageViewCreateInfo",
                image=self.handle,
                viewType=key[0],
                format=self._format,
                subresourceRange=key[1:],
            )
            view = self._views[key] = self._vk.create("ImageView", info, "a view of " + self._what)
        return view

    def _usage(self) -> int:
        texture = self.texture
        usage = VK.IMAGE_USAGE_SAMPLED_BIT if self.sampled else 0
        if texture.samples == 1 and not texture.format.is_depth:
            usage |= VK.IMAGE_USAGE_TRANSFER_SRC_BIT | VK.IMAGE_USAGE_TRANSFER_DST_BIT
        if TextureUsage.TARGET in texture.usage:
            usage |= attachment_usage(texture.format)
        if TextureUsage.STORAGE in texture.usage:
            usage |= VK.IMAGE_USAGE_STORAGE_BIT
        return usage


def create_sampler(vk: Functions, physical: PhysicalDevice, sampler: Sampler) -> Handle:
    anisotropy = min(sampler.anisotropy, physical.limits.maxSamplerAnisotropy)
    info = struct(
        "VkSamplerCreateInfo",
        magFilter=FILTERS[sampler.mag_filter],
        minFilter=FILTERS[sampler.min_filter],
        mipmapMode=MIP_FILTERS[sampler.mip_filter or "nearest"],
        addressModeU=WRAPS[sampler.wrap_u],
        addressModeV=WRAPS[sampler.wrap_v],
        addressModeW=WRAPS[sampler.wrap_v],
        anisotropyEnable=anisotropy > 1 and physical.features.samplerAnisotropy,
        maxAnisotropy=anisotropy,
        compareEnable=sampler.compare is not None,
        compareOp=COMPARES[sampler.compare or "never"],
        maxLod=_ANY_LEVEL if sampler.mip_filter else _TOP_LEVEL,
    )
    return vk.create("Sampler", info, "a sampler")
