"""Passes declare what they read and write, and those whose output nobody wants drop out."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ....core.dataclass import dataclass
from ..device.commands import Command
from ..shaders.bindings import Bindings
from .context import RenderContext
from .encoder import Encoder
from .slots import AnySlot, SlotGroup, SlotValues
from .view_batch import MAX_VIEWS, ViewBatch


def one_view(batch: ViewBatch, context: RenderContext) -> int:
    """The `max_views` of a pass that cannot work on an atlas."""
    return 1


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Pass:
    """One step of a frame. `record` may touch only the slots that are declared here."""

    name: str
    record: Callable[[Encoder], None]
    reads: tuple[AnySlot | SlotGroup, ...] = ()  # a slot that no pass has written reads as None
    writes: tuple[AnySlot | SlotGroup, ...]
    enabled: Callable[[ViewBatch], object] | None = None  # None: always
    max_views: Callable[[ViewBatch, RenderContext], int] | None = None  # of this batch, that it can draw at once
    full_frame: bool = False  # it cannot work on a tile, so all the tiles of a picture share one run of it
    cacheable: bool = True  # its commands depend on nothing but the batch, and can be replayed
    # It learns where cameras and meshes are only from `batch.visibility` and its slots, as `enabled` always must. While
    # it asks the first nothing of that kind and the second stay the same, it is replayed in a frame of mere motion.
    steady: bool = False


class Step(NamedTuple):
    """A scheduled pass, with those of its slots that are wanted."""

    run: Pass
    wanted: frozenset[AnySlot]


class StepRecord(NamedTuple):
    """What a step did."""

    written: SlotValues
    commands: list[Command]
    labels: set[Hashable] | None  # of the textures that it used; None if it must run again once anything has moved


def schedule(passes: Sequence[Pass], batch: ViewBatch, outputs: Iterable[AnySlot]) -> list[Step]:
    """The passes that lead to these slots. Where two could write one from nothing, the later does.

    An imported slot takes the place of such a pass. Those that read it and write it again still run.
    """
    grouped = [slot for each in passes for slot in each.writes if type(slot) is AnySlot and slot.group]
    needed, steps = set(outputs), []
    groups = {slot.group for slot in needed}  # that have had a needed slot
    for candidate in reversed(passes):
        reads, writes = candidate.reads, candidate.writes
        if groups.isdisjoint(writes):
            wanted = needed.intersection(writes)
        else:
            wanted = {slot for slot in needed if slot in writes or slot.group in writes}
        if wanted and batch.imported and candidate.cacheable:
            wanted -= batch.imported.keys() - reads
        if wanted and (candidate.enabled is None or candidate.enabled(batch)):
            steps.append(Step(candidate, frozenset(wanted)))
            needed -= wanted
            for read in reads:
                if isinstance(read, SlotGroup):
                    needed.update([slot for slot in grouped if slot.group is read])
                    groups.add(read)
                else:
                    needed.add(read)
                    groups.add(read.group)
    return steps[::-1]


def max_views(steps: Iterable[Step], batch: ViewBatch, context: RenderContext) -> int:
    return max(min([step.run.max_views(batch, context) for step in steps if step.run.max_views], default=MAX_VIEWS), 1)


def record(steps: Iterable[Step], encoder: Encoder, earlier: Iterable[StepRecord] = ()) -> list[StepRecord]:
    """`earlier` is what the same steps did for a batch that differs only in where its cameras and meshes are."""
    queue, records, changed = encoder.context.queue, [], set()
    frees = queue.frees
    for step, last in zip_longest(steps, earlier):
        if last and last.labels is not None and changed.isdisjoint(step.run.reads) and queue.frees == frees:
            encoder.repeat(last.written, last.commands, last.labels)
            records.append(last)
            continue
        records.append(new := _run(step, encoder))
        for slot in new.written.keys() | last.written if last else ():
            before, now = last.written.get(slot), new.written.get(slot)
            if not (now is before or (type(now) is type(before) is Bindings and now == before)):
                changed.update((slot, slot.group))
    encoder.flush()
    return records


def _run(step: Step, encoder: Encoder) -> StepRecord:
    (run, wanted), pool, visibility = step, encoder.pool, encoder.batch.visibility
    used, reads = pool.used, (visibility.motion_reads, len(encoder.persistent))
    labels = pool.used = set() if run.steady else used
    encoder.begin_pass(run.name, run.reads, run.writes, wanted)
    try:
        with encoder.context.queue.profiler.scope(run.name):
            run.record(encoder)
    finally:
        pool.used = used | labels if run.steady else used
    holds = run.steady and reads == (visibility.motion_reads, len(encoder.persistent))
    return StepRecord(encoder.written, encoder.issued, labels if holds else None)
