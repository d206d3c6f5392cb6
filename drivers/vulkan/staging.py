"""Mapped buffers that carry data to and from the device, recycled so that a steady frame creates none."""

from collections.abc import Callable

from .memory import round_up
from .queue import Queue
from .resources import VulkanBuffer

_CHUNK_SIZE = 1 << 20
_ALIGNMENT = 64  # a multiple of every texel size
_SPARE_LIFE = 64  # submissions


class BufferPool:
    def __init__(self, queue: Queue, create: Callable[[int], VulkanBuffer]) -> None:
        self._queue = queue
        self._create = create
        self._spares: list[VulkanBuffer] = []

    def take(self, size: int) -> VulkanBuffer:
        for buffer in reversed(self._spares):
            if size <= buffer.size <= 2 * size:
                self._spares.remove(buffer)
                return buffer
        # Sizes come in eighths of an octave, so that one that creeps up does not need a new buffer each time.
        return self._create(round_up(size, 1 << max(size.bit_length() - 4, 0)))

    def give_back(self, *buffers: VulkanBuffer) -> None:
        for buffer in buffers:
            buffer.last_use = self._queue.serial
        self._spares += buffers

    def trim(self) -> None:
        """Destroy the spares that nothing has wanted for a while."""
        while self._spares and self._spares[0].last_use < self._queue.serial - _SPARE_LIFE:
            self._spares.pop(0).destroy()

    def clear(self) -> None:
        while self._spares:
            self._spares.pop().destroy()


class Staging:
    """Room for one recording's uploads, in chunks that come round again when its submission has ended."""

    def __init__(self, queue: Queue, pool: BufferPool) -> None:
        self._queue = queue
        self._pool = pool
        self._chunks: list[VulkanBuffer] = []
        self._offset = 0  # in the last chunk
        self.size = 0

    def reserve(self, size: int) -> tuple[VulkanBuffer, int]:
        if not self._chunks or self._offset + size > self._chunks[-1].size:
            self._chunks.append(self._pool.take(max(size, _CHUNK_SIZE)))
            self._offset = 0
            self.size += self._chunks[-1].size
        offset = self._offset
        self._offset = round_up(offset + size, _ALIGNMENT)
        return self._chunks[-1], offset

    def release(self) -> None:
        """The recording was submitted or abandoned."""
        if chunks := self._chunks:
            self._chunks, self.size = [], 0
            self._queue.defer(lambda: self._pool.give_back(*chunks))
