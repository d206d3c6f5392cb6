"""The device memory that a viewport draws in. It is kept by label, so that a steady frame allocates nothing."""

from collections.abc import Hashable
from typing import NamedTuple

from ....core.arrays import Array
from ..device.commands import RenderPass
from ..device.queue import CommandQueue
from ..device.resources import Buffer, BufferUsage, Format, Size, Texture, TextureUsage

DRAWN_AND_READ = TextureUsage.TARGET | TextureUsage.SAMPLED
_PERSISTENT_BYTES = 384 << 20  # of one viewport
_MOST_RENDER_PASSES = 256


class TextureSpec(NamedTuple):
    """A texture's description as a value."""

    size: Size
    format: Format
    usage: TextureUsage = DRAWN_AND_READ
    samples: int = 1
    mips: int = 1
    layers: int = 0  # with any, it is an array

    def create(self, queue: CommandQueue, label: str) -> Texture:
        size, format, usage, samples, mips, layers = self
        kind = "array" if layers else "2d"
        return queue.create(
            Texture(
                label=label,
                size=size,
                format=format,
                usage=usage,
                kind=kind,
                layers=layers or 1,
                mips=mips,
                samples=samples,
            )
        )


class PersistentTexture:
    """A texture whose contents last from frame to frame. Viewports that want the same contents share one."""

    def __init__(self, texture: Texture, spec: TextureSpec, failures: int) -> None:
        self.texture, self.spec, self.failures = texture, spec, failures
        self.key: Hashable = None  # under which other viewports find it
        self.contents: object = None  # what its pass knows of them; None if nothing
        self.version = 0  # of those
        self.holders = 0


SharedTextures = dict[Hashable, PersistentTexture]


class ResourcePool:
    """The textures and stream buffers of one viewport."""

    def __init__(self, queue: CommandQueue, shared: SharedTextures) -> None:
        self._queue, self._shared = queue, shared
        self._buffers: dict[str, Buffer] = {}
        self._textures: dict[str, tuple[TextureSpec, Texture]] = {}
        self._persistent: dict[Hashable, PersistentTexture] = {}
        self._nested: dict[Hashable, ResourcePool] = {}
        self._memos: dict[str, object] = {}
        self._uploaded: dict[Buffer, Array] = {}
        self._failures = queue.failures
        self.filled_by: object = None  # the recorded batch whose uploads its buffers hold
        self.derived: dict[Hashable, tuple[object, object]] = {}  # keys and values, for `Encoder.memo`
        self._render_passes: dict[Hashable, RenderPass] = {}  # the last, by label and targets, until a texture goes
        self.textures_read: set[int] = set()  # the RIDs that users' passes were given in the last picture
        self.used: set[Hashable] = set()  # the labels that were asked for since the last `trim`

    @property
    def memos(self) -> dict[str, object]:
        """By a texture's label: what a pass knows of its contents."""
        self._forget_after_failure()
        return self._memos

    @property
    def uploaded(self) -> dict[Buffer, Array]:
        """The array that each stream buffer is known to hold."""
        self._forget_after_failure()
        return self._uploaded

    def texture(self, label: str, spec: TextureSpec) -> Texture:
        self.used.add(label)
        if label not in self._textures or self._textures[label][0] != spec:
            self._drop(label)
            self._textures[label] = spec, spec.create(self._queue, label)
        return self._textures[label][1]

    def growing_texture(self, label: str, spec: TextureSpec) -> Texture:
        """One with at least so many rows."""
        rows = min(1 << (spec.size[1] - 1).bit_length(), self._queue.capabilities.max_texture_size)
        if label in self._textures:
            rows = max(rows, self._textures[label][1].size[1])
        return self.texture(label, spec._replace(size=(spec.size[0], rows)))

    def stream(self, label: str, size: int, usage: BufferUsage) -> Buffer:
        """A buffer of at least this size."""
        buffer = self._buffers.get(label)
        if buffer is None or buffer.size < size:
            if buffer:
                self._uploaded.pop(buffer, None)
                self._queue.free(self._buffers.pop(label))
            grown = Buffer(label=label, size=1 << max(size - 1, 255).bit_length(), usage=usage, stream=True)
            buffer = self._buffers[label] = self._queue.create(grown)
        return buffer

    def persistent(self, label: str, topic: Hashable, spec: TextureSpec, key: Hashable) -> PersistentTexture:
        """The texture that any viewport keeps under this `key`, or else the one that this one had for the `topic`."""
        name, key = self._within_budget(label, topic), (label, spec, key)
        self.used.add(name)
        held, found = self._persistent.get(name), self._shared.get(key)
        if found is None and held and held.holders == 1 and held.spec == spec:
            found = self._shared[key] = self._shared.pop(held.key)
        elif found is None or found is not held:
            self._release(name)
            found = found or PersistentTexture(spec.create(self._queue, label), spec, self._queue.failures)
            found.holders += 1
            self._shared[key] = self._persistent[name] = found
        found.key = key
        if found.failures != (failures := self._queue.failures):
            found.contents, found.failures = None, failures
        return found

    def nested(self, label: Hashable) -> "ResourcePool":
        """A pool for targets of another size, which is trimmed and freed with this one."""
        self.used.add(label)
        if label not in self._nested:
            self._nested[label] = ResourcePool(self._queue, self._shared)
        return self._nested[label]

    def intern(self, new: RenderPass) -> RenderPass:
        """The last such render pass if it is equal, since the driver replays an object that it knows."""
        if (last := self._render_passes.get(key := new[:3])) is not None and last == new:
            return last
        if len(self._render_passes) == _MOST_RENDER_PASSES:
            self._render_passes.clear()
        self._render_passes[key] = new
        return new

    def holds(self, texture: object) -> bool:
        return any(held is texture for _, held in self._textures.values())

    def trim(self, *, persistent: bool = True) -> None:
        """Free the textures that nothing has asked for since the last call."""
        used, self.used = self.used, set()
        for label in {*self._textures} - used:
            self._drop(label)
        for name in {*self._persistent} - used if persistent else ():
            self._release(name)
        for label, pool in list(self._nested.items()) if self._nested else ():
            if label in used:
                pool.trim(persistent=persistent)
            else:
                self._nested.pop(label).free()

    def free(self) -> None:
        self.used, self.derived, self._render_passes, self._uploaded = set(), {}, {}, {}
        self.filled_by = None
        self.trim()
        while self._buffers:
            self._queue.free(self._buffers.popitem()[1])

    def _forget_after_failure(self) -> None:
        if self._failures != (failures := self._queue.failures):
            self._memos, self._uploaded, self._failures = {}, {}, failures

    def _within_budget(self, label: str, topic: Hashable) -> Hashable:
        """Past the budget, all further topics take turns with one texture."""
        if (label, topic) in self._persistent:
            return label, topic
        in_use = sum(held.texture.byte_size for name, held in self._persistent.items() if name in self.used)
        return label, topic if in_use < _PERSISTENT_BYTES else None

    def _release(self, name: Hashable) -> None:
        if held := self._persistent.pop(name, None):
            held.holders -= 1
            self._render_passes.clear()
            if not held.holders:
                self._queue.free(self._shared.pop(held.key).texture)

    def _drop(self, label: str) -> None:
        if label in self._textures:
            self._queue.free(self._textures.pop(label)[1])
            self._memos.pop(label, None)
            self._render_passes.clear()
