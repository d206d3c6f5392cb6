"""Passes declare what they read and write, and those whose output nobody wants drop out."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ....core.dataclass import dataclass
from .context import RenderContext
from .encoder import Encoder
from .slots import AnySlot, SlotGroup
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


class Step(NamedTuple):
    """A scheduled pass, with those of its slots that are wanted."""

    run: Pass
    wanted: frozenset[AnySlot]


def schedule(passes: Sequence[Pass], batch: ViewBatch, outputs: Iterable[AnySlot]) -> list[Step]:
    """The passes that lead to these slots. Where two could write one from nothing, the later does.

    An imported slot takes the place of such a pass. Those that read it and write it again still run.
    """
    grouped = [slot for each in passes for slot in each.writes if isinstance(slot, AnySlot) and slot.group]
    needed, steps = set(outputs), []
    for candidate in reversed(passes):
        reads, writes = candidate.reads, candidate.writes
        wanted = {slot for slot in needed if slot in writes or slot.group in writes}
        if batch.imported and candidate.cacheable:
            wanted -= batch.imported.keys() - reads
        if wanted and (candidate.enabled is None or candidate.enabled(batch)):
            steps.append(Step(candidate, frozenset(wanted)))
            needed -= wanted
            needed.update([slot for slot in reads if isinstance(slot, AnySlot)])
            needed.update([slot for slot in grouped if slot.group in reads])
    return steps[::-1]


def max_views(steps: Iterable[Step], batch: ViewBatch, context: RenderContext) -> int:
    return max(min([step.run.max_views(batch, context) for step in steps if step.run.max_views], default=MAX_VIEWS), 1)


def record(steps: Iterable[Step], encoder: Encoder) -> None:
    profiler = encoder.context.queue.profiler
    for run, wanted in steps:
        with profiler.scope(run.name):
            encoder.begin_pass(run.name, run.reads, run.writes, wanted)
            run.record(encoder)
    encoder.flush()
