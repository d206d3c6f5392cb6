"""Copies textures into NumPy arrays: through a mapped buffer, or on lavapipe straight into the array."""

import mmap
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...core.arrays import Array
from ...servers.rendering.device.commands import ReadTexture
from ...servers.rendering.device.resources import Rect
from .api import NULL, VK, Handle, Struct, check, ffi, struct
from .barriers import BUFFER_READ, COPY_SOURCE, COPY_TARGET, HOST_READ
from .resources import VulkanBuffer
from .store import Store

_LEAST_IMPORTED = 256 << 10  # bytes; fewer are copied sooner than their pages are imported
_ALIGNMENT = 16  # of a copy's place in a buffer: the largest texel


class _Imported(NamedTuple):
    """The pages under an array, as a buffer. It keeps the array alive for the device."""

    array: Array
    handle: Handle
    memory: Handle


class Reads:
    """The read-backs that are under way."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pending: dict[ReadTexture, tuple[VulkanBuffer | _Imported, int]] = {}  # with a submission's number
        self._importer = _Importer(store) if store.physical.imports_host_memory else None

    def start(self, read: ReadTexture) -> None:
        store, image, area = self._store, self._store.images[read.texture], read.area
        size = area[2] * area[3] * read.texture.format.texel_size
        imported = self._importer.take(read.into) if self._importer and size >= _LEAST_IMPORTED else None
        buffer, offset = imported or (store.read_pool.take(size), 0)
        self._pending[read] = buffer, store.queue.serial
        store.barriers.use(image, COPY_SOURCE)
        # No draw reads this buffer. But older validation layers (1.3.239) count an instance stream by the draw's
        # vertices, far past its end, and would report hazards here unless the copy is ordered against all draws.
        store.barriers.order_buffers(BUFFER_READ, COPY_TARGET)
        store.barriers.flush()
        region = _region(offset, image.aspect, area)
        store.vk.vkCmdCopyImageToBuffer(
            store.queue.command_buffer(), image.handle, COPY_SOURCE.layout, buffer.handle, 1, region
        )
        store.barriers.order_buffers(COPY_TARGET, HOST_READ)
        store.barriers.order_buffers(COPY_TARGET, BUFFER_READ)

    def is_done(self, read: ReadTexture) -> bool:
        self._store.queue.poll()
        return self._pending[read][1] <= self._store.queue.completed

    def finish(self, read: ReadTexture) -> None:
        store, (buffer, serial), into = self._store, self._pending[read], read.into
        try:
            store.queue.wait(serial)
            if isinstance(buffer, VulkanBuffer):
                store.allocator.invalidate(buffer.allocation)
                into[...] = np.ndarray(into.shape, into.dtype, buffer.bytes)
        except BaseException:
            self.give_up([read])
            raise
        self._release(self._pending.pop(read)[0])

    def give_up(self, reads: list[ReadTexture]) -> None:
        for buffer, _ in [self._pending.pop(read) for read in reads if read in self._pending]:
            self._store.queue.defer(lambda buffer=buffer: self._release(buffer))

    def destroy(self) -> None:
        """The device is idle, or lost."""
        self.give_up(list(self._pending))

    def _release(self, buffer: VulkanBuffer | _Imported) -> None:
        if isinstance(buffer, VulkanBuffer):
            self._store.read_pool.give_back(buffer)
        else:
            vk = self._store.vk
            vk.vkDestroyBuffer(vk.handle, buffer.handle, NULL)
            vk.vkFreeMemory(vk.handle, buffer.memory, NULL)


class _Importer:
    """Lavapipe has one type of memory, and only notes the address. A GPU would have to pin the pages in every frame."""

    def __init__(self, store: Store) -> None:
        self._vk, kind = store.vk, VK.EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT
        external = struct("VkExternalMemoryBufferCreateInfo", handleTypes=kind)
        self._buffer = struct("VkBufferCreateInfo", pNext=external, usage=VK.BUFFER_USAGE_TRANSFER_DST_BIT)
        self._pages = struct("VkImportMemoryHostPointerInfoEXT", handleType=kind)
        self._memory = struct("VkMemoryAllocateInfo", pNext=self._pages)
        self._made_buffer, self._made_memory = ffi.new("VkBuffer*"), ffi.new("VkDeviceMemory*")

    def take(self, array: Array) -> tuple[_Imported, int] | None:
        """And the array's offset in the buffer. None if its bytes are not in one aligned run."""
        if not array.flags.c_contiguous or (address := int(ffi.cast("uintptr_t", ffi.from_buffer(array)))) % _ALIGNMENT:
            return None
        vk, offset = self._vk, address % mmap.PAGESIZE
        self._pages.pHostPointer = ffi.cast("void*", address - offset)
        self._buffer.size = self._memory.allocationSize = -(-(offset + array.nbytes) // mmap.PAGESIZE) * mmap.PAGESIZE
        check(vk.vkAllocateMemory(vk.handle, self._memory, NULL, self._made_memory), "import an array")
        memory, handle = self._made_memory[0], NULL
        try:
            check(vk.vkCreateBuffer(vk.handle, self._buffer, NULL, self._made_buffer), "import an array")
            handle = self._made_buffer[0]
            check(vk.vkBindBufferMemory(vk.handle, handle, memory, 0), "import an array")
        except BaseException:
            vk.vkDestroyBuffer(vk.handle, handle, NULL)
            vk.vkFreeMemory(vk.handle, memory, NULL)
            raise
        return _Imported(array, handle, memory), offset


@lru_cache(maxsize=64)
def _region(offset: int, aspect: int, area: Rect) -> Struct:
    return ffi.new("VkBufferImageCopy*", (offset, 0, 0, (aspect, 0, 0, 1), (*area[:2], 0), (*area[2:], 1)))
