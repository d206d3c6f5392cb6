"""All that a running pass may touch."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar, cast

from ....core.arrays import Array
from ....core.errors import UsageError
from ..device.commands import Attachment, Command, Dispatch, Draw, GenerateMipmaps, RenderPass, WriteBuffer
from ..device.pipeline import Blend, ComputePipeline, TargetLayout
from ..device.resources import (
    LINEAR_CLAMP,
    NEAREST_CLAMP,
    Buffer,
    BufferUsage,
    Compare,
    Format,
    Rect,
    Sampled,
    Size,
    Texture,
    TextureUsage,
)
from ..device.tables import table_size, table_writes
from ..shaders.bindings import NO_BINDINGS, Bindings
from .context import FrameStats, RenderContext
from .resources import PersistentTexture, ResourcePool, TextureSpec
from .slots import AnySlot, Slot, SlotGroup, SlotValues
from .view_batch import ViewBatch

T = TypeVar("T")

NOTHING = (0.0, 0.0, 0.0, 0.0)  # transparent black
_SMALL = 4096  # bytes
_Declared = tuple[AnySlot | SlotGroup, ...]


class Encoder:
    """Queues the commands of a view batch's passes, and keeps them for replaying."""

    def __init__(self, context: RenderContext, pool: ResourcePool, batch: ViewBatch, slots: SlotValues) -> None:
        self.context, self.pool, self.batch, self.slots = context, pool, batch, slots
        self.commands: list[Command] = []  # but for those that update a persistent texture
        self.stats = FrameStats()  # of those
        self.persistent: list[PersistentTexture] = []  # that they read
        self._open: RenderPass | None = None  # which the next draws may still join
        self.begin_pass("", (), (), frozenset())

    def begin_pass(self, name: str, reads: _Declared, writes: _Declared, wanted: frozenset[AnySlot]) -> None:
        self.name, self._reads, self._writes, self.wanted = name, reads, writes, wanted
        self.written: SlotValues = {}  # by this pass
        self.issued: list[Command] = []  # likewise, before render passes are joined

    def repeat(self, written: SlotValues, issued: list[Command], labels: set[Hashable]) -> None:
        """Do again what a pass did, with the textures of these labels."""
        self.slots |= written
        self.pool.used |= labels
        for command in issued:
            if type(command) is RenderPass:
                self._join(command)
            else:
                self._send(command)

    # Slots

    def read(self, slot: Slot[T]) -> T | None:
        if slot not in self._reads and slot.group not in self._reads:
            raise self._undeclared(slot, "reads")
        return cast(T | None, self.slots.get(slot))

    def require(self, slot: Slot[T]) -> T:
        """Read a slot that some pass always writes."""
        if (value := self.read(slot)) is None:
            raise UsageError(
                f"The pass '{self.name}' needs the slot '{slot.name}', which no earlier pass wrote. Put one before it."
            )
        return value

    def read_group(self, group: SlotGroup[T]) -> list[T]:
        if group not in self._reads:
            raise self._undeclared(group, "reads")
        return cast(list[T], [value for slot, value in self.slots.items() if slot.group is group])

    def bindings(self, *sources: Slot[Bindings] | SlotGroup[Bindings]) -> Bindings:
        """Read and join slots, and whole groups of them."""
        joined = NO_BINDINGS
        for source in sources:
            if isinstance(source, Slot):
                joined |= self.read(source) or NO_BINDINGS
            else:
                for bindings in self.read_group(source):
                    joined |= bindings
        return joined

    def write(self, slot: Slot[T], value: T) -> T:
        if slot not in self._writes and slot.group not in self._writes:
            raise self._undeclared(slot, "writes")
        self.slots[slot] = self.written[slot] = value
        return value

    # Resources

    def texture(self, label: str, spec: TextureSpec) -> Texture:
        self.flush()  # a draw that is not queued yet may use the texture that this one replaces
        return self.pool.texture(label, spec)

    def target(self, label: str, format: Format, *, mips: int = 1) -> Texture:
        """A texture of the batch's extent, to draw to and read."""
        return self.texture(label, TextureSpec(self.batch.extent, format, mips=mips))

    def upload(self, label: str, data: Array, usage: BufferUsage = "uniform", at_least: int = 0) -> Buffer:
        """A buffer that holds an array for the draws that are rendered before this label's next upload."""
        self.flush()
        buffer = self.pool.stream(f"{self.name}: {label}", max(data.nbytes, at_least), usage)
        if data.size:
            self.add(WriteBuffer(buffer, data))
        return buffer

    def memo(self, label: str, key: object, derive: Callable[[], T]) -> T:
        """What `derive` gave this pass the last time, if the key is equal. It must depend on nothing else."""
        kept = self.pool.derived.get((self.name, label))
        if kept is None or kept[0] != key:
            kept = self.pool.derived[self.name, label] = key, derive()
        return cast(T, kept[1])

    def upload_table(self, label: str, texels: Array, format: Format) -> Sampled:
        """Likewise, a texture for `table.glsl` in a fragment or compute shader."""
        texels = texels.reshape(-1, format.texel[1])
        size = table_size(len(texels), self.context.capabilities, f"The {label}")
        self.flush()
        table = self.pool.growing_texture(label, TextureSpec(size, format, TextureUsage.SAMPLED))
        for write in table_writes(table, texels):
            self.add(write)
        return Sampled(table, NEAREST_CLAMP, "fragment")

    @contextmanager
    def updating(self, label: str, topic: Hashable, spec: TextureSpec, key: Hashable) -> Iterator[PersistentTexture]:
        """Bring a persistent texture up to date. What is recorded meanwhile is done once, and not replayed."""
        self.flush()
        kept, commands, stats = self.pool.persistent(label, topic, spec, key), self.commands, self.stats
        self.commands, self.stats = [], self.context.stats
        try:
            yield kept
            self.flush()
        except BaseException:
            kept.contents = None
            raise
        finally:
            kept.version += bool(self.commands)
            self.commands, self.stats = commands, stats
        self.persistent.append(kept)

    # Commands

    def add(self, command: Command) -> None:
        self.issued.append(command)
        self._send(command)

    def render(
        self, colors: Sequence[Attachment], depth: Attachment | None, draws: list[Draw], label: str = ""
    ) -> None:
        """Neighbours with one label and the same attachments become one render pass, unless the second clears."""
        self.issued.append(command := RenderPass(label or self.name, tuple(colors), depth, draws))
        self._join(command)

    def flush(self) -> None:
        if self._open:
            command, self._open = self.pool.intern(self._open), None
            self.commands.append(command)
            self.context.queue.add(command)

    def fullscreen(
        self,
        shader: str,
        bindings: Bindings,
        targets: TargetLayout,
        blend: Blend | None = None,
        depth_compare: Compare = "always",
        write_depth: bool = False,
        **generated: str,
    ) -> Draw:
        """A draw that runs a fragment shader over the whole target, at the far plane."""
        return self.context.pipelines.fullscreen(
            shader, bindings, targets, blend, depth_compare, write_depth, generated
        )

    def fill(
        self, shader: str, bindings: Bindings, target: Texture, blend: Blend | None = None, **generated: str
    ) -> None:
        """Render such a draw into one texture: over its contents with `blend`, and else in their place."""
        draw = self.fullscreen(shader, bindings, TargetLayout((target.format,)), blend, "always", False, **generated)
        self.render([Attachment(target, None if blend else NOTHING)], None, [draw])

    def blit(
        self, source: Texture, target: Attachment, place: Rect | None = None, *defines: str, label: str = ""
    ) -> Texture:
        """Stretch a picture over a rectangle, which may reach outside the target. See `blit.frag`."""
        texture = target.texture
        place = place or (0, 0, *texture.size)
        whole_times = place[2] % source.size[0] == place[3] % source.size[1] == 0
        sampled = Sampled(source, NEAREST_CLAMP if whole_times else LINEAR_CLAMP, "fragment")
        draw = self.fullscreen(
            "blit.frag", Bindings.of("READS_UV", *defines, source=sampled), TargetLayout((texture.format,))
        )
        inside = _within(place, texture.size)
        self.render([target], None, [draw._replace(viewport=place, scissor=inside)] if inside else [], label)
        if texture.mips > 1:
            self.add(GenerateMipmaps(texture))
        return texture

    def dispatch(self, shader: str, bindings: Bindings, workgroups: tuple[int, int, int]) -> None:
        pipelines = self.context.pipelines

        def describe() -> ComputePipeline:
            source = pipelines.compose(shader, bindings.defines)
            return ComputePipeline(label=self.name, source=source, groups=(bindings.layout,))

        self.add(
            Dispatch(
                pipelines.get((shader, bindings.defines, bindings.layout), describe), (bindings.group,), workgroups
            )
        )

    def past_limit(self, cause: str, instead: str, remedy: str) -> None:
        """Refuse a render to arrays. A window goes on, with one warning."""
        if self.batch.read_back:
            raise UsageError(f"{cause}. {remedy}")
        self.context.storage.warn_once(instead, f"{cause}, so {instead}. {remedy}")

    def _join(self, new: RenderPass) -> None:
        self.stats.draw_calls += len(new.draws)
        if (old := self._open) and _continues(old, new):
            joined = [later._replace(clear=earlier.clear) for earlier, later in zip(_all(old), _all(new), strict=True)]
            colors, depth = tuple(joined[: len(new.colors)]), new.depth and joined[-1]
            new = RenderPass(new.label, colors, depth, [*old.draws, *new.draws])
        else:
            self.flush()
        self._open = new

    def _send(self, command: Command) -> None:
        """What a stream buffer holds is not sent again: the very same array, or a small one that is equal."""
        self.flush()
        self.commands.append(command)
        if type(command) is WriteBuffer and command.buffer.stream and command.buffer.usage != "storage":
            uploaded, (buffer, data, _) = self.pool.uploaded, command
            held, uploaded[buffer] = uploaded.get(buffer), data
            is_small = data.nbytes <= _SMALL
            if held is data or (held is not None and is_small and held.tobytes() == data.tobytes()):
                return
        self.context.queue.add(command)

    def _undeclared(self, slot: AnySlot | SlotGroup, verb: str) -> UsageError:
        return UsageError(f"The pass '{self.name}' {verb} '{slot.name}' without declaring it. Add it to its `{verb}`.")


def _all(render_pass: RenderPass) -> tuple[Attachment, ...]:
    return (*render_pass.colors, render_pass.depth) if render_pass.depth else render_pass.colors


def _continues(old: RenderPass, new: RenderPass) -> bool:
    earlier, later = _all(old), _all(new)
    return old.label == new.label and [(each.texture, None, each.layer, each.resolve) for each in earlier] == [
        (each.texture, each.clear, each.layer, None) for each in later
    ]


def _within(rect: Rect, size: Size) -> Rect | None:
    left, top = max(rect[0], 0), max(rect[1], 0)
    right, bottom = min(rect[0] + rect[2], size[0]), min(rect[1] + rect[3], size[1])
    return (left, top, right - left, bottom - top) if left < right and top < bottom else None
