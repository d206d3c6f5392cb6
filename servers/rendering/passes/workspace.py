"""The device memory that a viewport draws in. It is kept by label, so that a steady frame allocates nothing."""

from ....core.arrays import Array
from ..device.commands import WriteBuffer
from ..device.queue import CommandQueue
from ..device.resources import NEAREST_CLAMP, Buffer, BufferUsage, Format, Sampled, Size, Texture, TextureUsage
from ..device.tables import table_size, table_writes

_DRAWN_AND_READ = TextureUsage.TARGET | TextureUsage.SAMPLED


class Workspace:
    def __init__(self, queue: CommandQueue) -> None:
        self._queue = queue
        self._buffers: dict[str, Buffer] = {}
        self._textures: dict[str, tuple[object, Texture]] = {}
        self._used: set[str] = set()
        self._memos: dict[str, dict[int, object]] = {}
        self._failures = queue.failures
        self.picture: Texture | None = None  # of the last draw, if that made one

    @property
    def memos(self) -> dict[str, dict[int, object]]:
        """By a texture's label: what passes know of its contents."""
        if self._failures != (failures := self._queue.failures):
            self._memos, self._failures = {}, failures
        return self._memos

    def texture(
        self,
        label: str,
        size: Size,
        format: Format,
        usage: TextureUsage = _DRAWN_AND_READ,
        *,
        samples: int = 1,
        mips: int = 1,
        layers: int = 0,
    ) -> Texture:
        """With `layers`, it is an array."""
        self._used.add(label)
        description = size, format, usage, samples, mips, layers
        if label not in self._textures or self._textures[label][0] != description:
            self._drop(label)
            texture = Texture(
                label=label,
                size=size,
                format=format,
                usage=usage,
                kind="array" if layers else "2d",
                layers=layers or 1,
                mips=mips,
                samples=samples,
            )
            self._textures[label] = description, self._queue.create(texture)
        return self._textures[label][1]

    def rows(self, label: str, size: Size, format: Format, usage: TextureUsage = TextureUsage.SAMPLED) -> Texture:
        """A texture with at least this many rows."""
        rows = min(1 << (size[1] - 1).bit_length(), self._queue.capabilities.max_texture_size)
        if label in self._textures:
            rows = max(rows, self._textures[label][1].size[1])
        return self.texture(label, (size[0], rows), format, usage)

    def table(self, label: str, words: Array) -> Sampled:
        """Upload an array of uint32, for `table.glsl`."""
        table = self.rows(label, table_size(words.size, self._queue.capabilities, f"The {label}"), Format.R32UI)
        for write in table_writes(table, words.reshape(-1, 1)):
            self._queue.add(write)
        return Sampled(table, NEAREST_CLAMP)

    def stream(self, label: str, data: Array, usage: BufferUsage = "uniform", at_least: int = 0) -> Buffer:
        """Upload an array, for the passes that are recorded before this label's next upload."""
        buffer, size = self._buffers.get(label), max(data.nbytes, at_least, 256)
        if buffer is None or buffer.size < size:
            self._queue.free(self._buffers.pop(label, None))
            grown = Buffer(label=label, size=1 << (size - 1).bit_length(), usage=usage, stream=True)
            buffer = self._buffers[label] = self._queue.create(grown)
        if data.size:
            self._queue.add(WriteBuffer(buffer, data))
        return buffer

    def holds(self, texture: object) -> bool:
        return any(own is texture for _, own in self._textures.values())

    def trim(self) -> None:
        """Free the textures that nothing has asked for since the last call."""
        for label in self._textures.keys() - self._used:
            self._drop(label)
        self._used = set()

    def free(self) -> None:
        self._used = set()
        self.trim()
        while self._buffers:
            self._queue.free(self._buffers.popitem()[1])

    def _drop(self, label: str) -> None:
        if label in self._textures:
            texture = self._textures.pop(label)[1]
            self.picture = None if self.picture is texture else self.picture
            self._queue.free(texture)
            self.memos.pop(label, None)
