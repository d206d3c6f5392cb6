"""Writes to buffers and textures. A run of them is recorded as a whole, behind one barrier."""

import bisect

from ...servers.rendering.device.commands import WriteBuffer, WriteTexture
from ...servers.rendering.device.resources import Texture
from .barriers import BUFFER_ANY, BUFFER_READ, COPY_TARGET
from .resources import VulkanBuffer
from .staging import Staging
from .store import Store

_Box = tuple[int, int, int, int]  # left, top, right, bottom


class Uploads:
    def __init__(self, store: Store, staging: Staging) -> None:
        self._vk, self._queue, self._barriers = store.vk, store.queue, store.barriers
        self._buffers, self._images = store.buffers, store.images
        self._staging = staging
        self._uniform_gap = store.physical.uniform_gap
        self._buffer_writes: dict[VulkanBuffer, list[WriteBuffer]] = {}
        self._texture_writes: list[WriteTexture] = []
        self._boxes: dict[tuple[Texture, int, int], _Box] = {}  # around the writes to each layer and level
        self.size = 0  # of the data that waits for `flush`

    def write_buffer(self, write: WriteBuffer) -> None:
        buffer, size = self._buffers[write.buffer], write.data.nbytes
        if not size:
            return
        if self._uniform_gap and write.buffer.usage == "uniform":
            write = WriteBuffer(write.buffer, write.data, write.offset + self._uniform_gap)
        if buffer.bytes is not None and buffer.last_use <= self._queue.completed:
            buffer.bytes[write.offset : write.offset + size] = write.data
        else:
            buffer.last_use = self._queue.serial
            self._buffer_writes.setdefault(buffer, []).append(write)
            self.size += size

    def write_texture(self, write: WriteTexture) -> None:
        if not write.data.size:
            return
        (left, top), (height, width) = write.origin, write.data.shape[:2]
        right, bottom = left + width, top + height
        part = write.texture, write.layer, write.mip
        if box := self._boxes.get(part):
            if left < box[2] and box[0] < right and top < box[3] and box[1] < bottom:
                self.flush()  # copies without a barrier between them may land in any order
            else:
                left, top, right, bottom = min(left, box[0]), min(top, box[1]), max(right, box[2]), max(bottom, box[3])
        self._boxes[part] = left, top, right, bottom
        self._texture_writes.append(write)
        self.size += write.data.nbytes

    def flush(self) -> None:
        if not self.size:
            return
        barriers = self._barriers
        if self._buffer_writes:
            barriers.order_buffers(BUFFER_READ, COPY_TARGET)
        for texture in {write.texture for write in self._texture_writes}:
            barriers.use(self._images[texture], COPY_TARGET)
        barriers.flush()
        for buffer, writes in self._buffer_writes.items():
            self._copy_to_buffer(buffer, writes)
        for write in self._texture_writes:
            self._copy_to_texture(write)
        if self._buffer_writes:
            barriers.order_buffers(COPY_TARGET, BUFFER_ANY)
        self.clear()

    def clear(self) -> None:
        self._buffer_writes.clear()
        self._texture_writes.clear()
        self._boxes.clear()
        self.size = 0

    def _copy_to_buffer(self, buffer: VulkanBuffer, writes: list[WriteBuffer]) -> None:
        """Writes that touch or overlap are laid over each other in staging memory, so one command copies them all."""
        starts: list[int] = []
        ends: list[int] = []
        for start, end in sorted([(write.offset, write.offset + write.data.nbytes) for write in writes]):
            if ends and start <= ends[-1]:
                ends[-1] = max(ends[-1], end)
            else:
                starts.append(start)
                ends.append(end)
        chunk, offset = self._staging.reserve(sum(ends) - sum(starts))
        regions = []
        for start, end in zip(starts, ends, strict=True):
            regions.append((offset, start, end - start))
            offset += end - start
        for _, data, start in writes:
            staged, region_start, _ = regions[bisect.bisect(starts, start) - 1]
            staged += start - region_start
            chunk.bytes[staged : staged + data.nbytes] = data
        self._vk.vkCmdCopyBuffer(self._queue.command_buffer(), chunk.handle, buffer.handle, len(regions), regions)

    def _copy_to_texture(self, write: WriteTexture) -> None:
        image, (height, width) = self._images[write.texture], write.data.shape[:2]
        size = width * height * write.texture.format.texel_size
        chunk, offset = self._staging.reserve(size)
        chunk.bytes[offset : offset + size] = write.data
        z, layer = (write.layer, 0) if write.texture.kind == "3d" else (0, write.layer)
        region = offset, 0, 0, (image.aspect, write.mip, layer, 1), (*write.origin, z), (width, height, 1)
        self._vk.vkCmdCopyBufferToImage(
            self._queue.command_buffer(), chunk.handle, image.handle, COPY_TARGET.layout, 1, [region]
        )
