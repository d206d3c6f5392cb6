"""Recorded commands, replayed while nothing that they depend on has changed.

An unchanged view batch is replayed whole. One in which only cameras and meshes have moved keeps its schedule, and runs
only the passes that follow them.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from ..device.commands import Command, Dispatch, WriteBuffer, WriteTexture
from ..device.recovery import used_by
from ..device.resources import Texture, binding_kind
from ..graph.context import RenderContext
from ..graph.encoder import Encoder
from ..graph.passes import Pass, Step, StepRecord, record, schedule
from ..graph.resources import ResourcePool
from ..graph.slots import AnySlot, SlotValues
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs

_MOST_RETAINED = 8  # view batches of one frame; each holds its uploads
_IS_CACHEABLE, _VERSION = attrgetter("cacheable"), attrgetter("version")


class _Key(NamedTuple):
    """All that a view batch's commands depend on."""

    setting: object
    motion: object  # the cameras, the time and the versions of the scenarios
    styling: int  # tells whether those versions differ by more than moves


class RecordedBatch:
    """The commands of a view batch's cacheable passes, and the slots that those left."""

    def __init__(
        self,
        key: _Key,
        passes: Sequence[Pass],
        steps: list[Step],
        schedule_holds: bool,
        records: list[StepRecord],
        encoder: Encoder,
    ) -> None:
        """With `schedule_holds`, the steps stay the same wherever things move."""
        self.key, self.passes, self.steps, self.records = key, passes, steps, records
        self.schedule_holds, self.is_whole = schedule_holds, all(map(_IS_CACHEABLE, passes))
        self.commands, self.slots, self.stats = encoder.commands, encoder.slots, encoder.stats
        self.persistent, self.versions = encoder.persistent, [*map(_VERSION, encoder.persistent)]
        self.labels = frozenset[Hashable](encoder.pool.used)
        self.frees = encoder.context.queue.frees  # when all its resources were last known to be alive

    @cached_property
    def without_uploads(self) -> list[Command]:
        """What is left to do while its buffers and tables still hold their contents."""
        places = [_written(command) for command in self.commands]
        times = Counter(places)
        return [command for command, place in zip(self.commands, places, strict=True) if not place or times[place] > 1]


class RetainedFrame:
    """Records the view batches of one viewport's frames. Each is compared with its match in the frame before."""

    def __init__(self, context: RenderContext, pool: ResourcePool) -> None:
        self._context, self.pool = context, pool
        self._batches: dict[int, RecordedBatch] = {}
        self._count = 0  # of batches in this frame
        self.is_new = False  # whether this frame is more than a replay of the last
        self._nested: dict[Hashable, RetainedFrame] = {}

    def begin(self) -> None:
        self._count, self.is_new = 0, False
        if self._nested:
            self._nested = {label: frame for label, frame in self._nested.items() if frame._count}
            for frame in self._nested.values():
                frame.begin()

    def nested(self, label: Hashable) -> "RetainedFrame":
        """One with a pool of its own, for batches of another size that this frame's are made of."""
        pool = self.pool.nested(label)
        if label not in self._nested or self._nested[label].pool is not pool:
            self._nested[label] = RetainedFrame(self._context, pool)
        return self._nested[label]

    def record(self, passes: Sequence[Pass], batch: ViewBatch, outputs: Iterable[AnySlot]) -> SlotValues:
        """Queue the commands that lead to these slots, and return all that the passes wrote.

        Under the profiler every pass runs, so that each has its time.
        """
        context, place, key = self._context, self._count, self._key(batch, outputs)
        self._count += 1
        kept = self._batches.get(place)
        is_same = kept and kept.key.motion == key.motion
        if not (kept and (is_same or kept.key.styling == key.styling) and self._is_valid(kept, key)):
            kept = None
        if kept and kept.is_whole and kept.passes == passes and (is_same or kept.schedule_holds):
            if is_same:
                return self._replay(kept)
            steps, cacheable, schedule_holds = kept.steps, kept.steps, True
        else:
            steps, schedule_holds = schedule(passes, batch, outputs), not batch.visibility.motion_reads
            cacheable = list(takewhile(lambda step: step.run.cacheable, steps))
            kept = kept if kept and kept.steps == cacheable else None
        self.is_new = True
        if kept and is_same:
            slots = self._replay(kept)
        else:
            self.pool.filled_by, encoder = None, Encoder(context, self.pool, batch, dict(batch.imported))
            records, slots = record(cacheable, encoder, kept.records if kept else ()), encoder.slots
            context.stats.add(encoder.stats)
            self.pool.filled_by = kept = RecordedBatch(key, passes, cacheable, schedule_holds, records, encoder)
            if place < _MOST_RETAINED:
                self._batches[place] = kept
        if len(cacheable) < len(steps):
            slots = record_steps(context, self.pool, batch, steps[len(cacheable) :], dict(slots)).slots
        return slots

    def _key(self, batch: ViewBatch, outputs: object) -> _Key:
        summaries, context = batch.items.scenarios, self._context
        setting = (
            (batch.scenarios.tobytes(), batch.requested.perspective, batch.requested.flip_y, batch.culling),
            (batch.environment_values.tobytes(), batch.clear_color, batch.transparent, batch.imported),
            (batch.size, batch.atlas, batch.tile, batch.msaa, batch.outputs, batch.read_back, outputs),
            (
                batch.post_light,
                batch.offsets_faces,
                batch.settings,
                context.options,
                context.queue.failures,
                batch.flow and batch.flow.key,
            ),
        )
        time = summaries.any_need & Needs.TIME and batch.visibility.needs & Needs.TIME and context.storage.shaders.time
        return _Key(
            setting, (batch.requested.key, summaries.version[batch.scenarios].tobytes(), time), batch.items.styling
        )

    def _is_valid(self, kept: RecordedBatch, key: _Key) -> bool:
        queue = self._context.queue
        if queue.profiler.enabled or kept.key.setting != key.setting:
            return False
        if kept.frees != queue.frees:
            textures = [value for value in kept.slots.values() if isinstance(value, Texture)]
            if not queue.holds(*used_by(kept.commands) - {None}, *textures):
                return False
            kept.frees = queue.frees
        return [*map(_VERSION, kept.persistent)] == kept.versions

    def _replay(self, kept: RecordedBatch) -> SlotValues:
        context = self._context
        if kept is self.pool.filled_by:
            context.queue.extend(kept.without_uploads)
        else:
            context.queue.extend(kept.commands)
            self.pool.uploaded.clear()
        context.stats.add(kept.stats)
        self.pool.filled_by = kept
        self.pool.used |= kept.labels
        return kept.slots


def record_steps(
    context: RenderContext, pool: ResourcePool, batch: ViewBatch, steps: list[Step], slots: SlotValues
) -> Encoder:
    encoder = Encoder(context, pool, batch, slots)
    record(steps, encoder)
    context.stats.add(encoder.stats)
    return encoder


def _written(command: Command) -> Hashable:
    """The place that an upload fills, or those that a compute shader may."""
    if isinstance(command, Dispatch):
        return tuple(each for group in command.groups for each in group if binding_kind(each) in ("image", "storage"))
    if isinstance(command, WriteTexture):
        return command.texture, command.origin
    return command.buffer if isinstance(command, WriteBuffer) else None
