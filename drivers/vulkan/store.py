"""What a device holds: the Vulkan object behind each resource, and all that lives as long as the device."""

from typing import TYPE_CHECKING

from ...servers.rendering.device.interface import AdapterType, Resource
from ...servers.rendering.device.pipeline import ComputePipeline, Pipeline
from ...servers.rendering.device.resources import AccelerationStructure, Buffer, Texture
from .adapter import PhysicalDevice
from .api import VK, Functions
from .barriers import Barriers
from .bindings import Bindings
from .conversions import BUFFER_USAGES
from .memory import DEVICE, READ_BACK, SHARED, UPLOAD, Allocator, Purpose
from .pipeline import VulkanPipeline, create_pipeline
from .queue import Queue
from .resources import VulkanBuffer, VulkanImage
from .staging import BufferPool

if TYPE_CHECKING:
    from .acceleration import VulkanStructure


class Store:
    def __init__(self, vk: Functions, physical: PhysicalDevice) -> None:
        self.vk = vk
        self.physical = physical
        self.buffers: dict[Buffer, VulkanBuffer] = {}
        self.images: dict[Texture, VulkanImage] = {}
        self.structures: dict[AccelerationStructure, VulkanStructure] = {}
        self.pipelines: dict[Pipeline | ComputePipeline, VulkanPipeline] = {}
        self.queue = Queue(vk, physical.queue_family)
        self.allocator = Allocator(vk, physical, self._reclaim)
        self.barriers = Barriers(vk, self.queue)
        self.bindings = Bindings(vk, physical, self.queue, self.buffers, self.images, self.structures)
        self.upload_pool = self._pool(VK.BUFFER_USAGE_TRANSFER_SRC_BIT, UPLOAD, "a buffer for uploads")
        self.read_pool = self._pool(VK.BUFFER_USAGE_TRANSFER_DST_BIT, READ_BACK, "a buffer for a read-back")
        # Where memory is shared, buffers are mapped, and a write to one that is idle needs no command at all.
        self._buffer_purpose = SHARED if physical.adapter.type in (AdapterType.CPU, AdapterType.INTEGRATED) else DEVICE

    def create(self, resource: Resource) -> None:
        if isinstance(resource, Buffer):
            usage = BUFFER_USAGES[resource.usage] | VK.BUFFER_USAGE_TRANSFER_DST_BIT
            size = resource.size + self.physical.uniform_gap * (resource.usage == "uniform")
            self.buffers[resource] = VulkanBuffer(
                self.vk, self.allocator, size or 1, usage, self._buffer_purpose, f"buffer {resource.label!r}"
            )
        elif isinstance(resource, Texture):
            self.create_image(resource)
        elif isinstance(resource, AccelerationStructure):
            from .acceleration import create_structure

            self.structures[resource] = create_structure(self, resource)
        else:
            layout = self.bindings.pipeline_layout(resource.groups)
            self.pipelines[resource] = create_pipeline(self.vk, resource, layout, self.physical)

    def create_image(self, texture: Texture, format: int | None = None) -> None:
        """`format` replaces the texture's own, for one that the interface has no name for."""
        format = format or self.physical.formats[texture.format]
        image = self.images[texture] = VulkanImage(self.vk, self.allocator, texture, format)
        self.barriers.add(image)

    def free(self, resource: Resource) -> None:
        if isinstance(resource, Buffer):
            self.bindings.forget(resource)
            self.queue.defer(self.buffers.pop(resource).destroy)
        elif isinstance(resource, Texture):
            self.bindings.forget(resource)
            self.barriers.remove(self.images[resource])
            self.queue.defer(self.images.pop(resource).destroy)
        elif isinstance(resource, AccelerationStructure):
            self.bindings.forget(resource)
            self.queue.defer(self.structures.pop(resource).destroy)
        else:
            handle = self.pipelines.pop(resource).handle
            self.queue.defer(lambda: self.vk.destroy("Pipeline", handle))

    def destroy(self) -> None:
        """The device is idle, or lost."""
        self.queue.destroy()
        for resource in (*self.pipelines, *self.structures, *self.images, *self.buffers):
            self.free(resource)
        self.bindings.destroy()
        self._reclaim()

    def _pool(self, usage: int, purpose: Purpose, what: str) -> BufferPool:
        return BufferPool(self.queue, lambda size: VulkanBuffer(self.vk, self.allocator, size, usage, purpose, what))

    def _reclaim(self) -> None:
        self.queue.drain()
        self.upload_pool.clear()
        self.read_pool.clear()
