"""Passes declare what they read and write, and those whose output nobody wants drop out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .shot import Shot


class Slot(StrEnum):
    """What one pass leaves in a shot for later ones. The first five are the outputs of a render."""

    COLOR = auto()
    DEPTH = auto()
    NORMAL = auto()
    ID = auto()
    HDR = auto()

    ENVIRONMENT = auto()
    SURROUNDINGS = auto()
    SHADOWS = auto()
    LIGHTS = auto()
    CELLS = auto()
    Z_BUFFER = auto()
    OCCLUSION = auto()
    REFRACTION = auto()
    GLOW = auto()


def never(shot: "Shot") -> bool:
    return False


@dataclass(frozen=True, slots=True, kw_only=True)
class Pass:
    name: str
    record: Callable[["Shot"], None]
    reads: tuple[Slot, ...] = ()  # a slot that no pass wrote reads as empty
    writes: tuple[Slot, ...]
    applies: Callable[["Shot"], object] = lambda shot: True
    fits_column: Callable[["Shot"], object] = lambda shot: True  # else each of the shot's views takes a shot of its own
    whole_view: bool = False  # it cannot work on a tile, so all the tiles of a picture share one run of it


class Step(NamedTuple):
    run: Pass
    due: set[Slot]  # those of its slots that are wanted


def schedule(passes: Sequence[Pass], shot: "Shot", outputs: Iterable[Slot]) -> list[Step]:
    """The passes that lead to these slots, from those that the shot has. Where two could write one, the later does."""
    wanted, steps = set(outputs), []
    for candidate in reversed(passes):
        due = wanted.intersection(candidate.writes).difference(shot.inputs)
        if due and candidate.applies(shot):
            steps.append(Step(candidate, due))
            wanted = (wanted - due).union(candidate.reads)
    return steps[::-1]


def record(steps: Iterable[Step], shot: "Shot") -> None:
    for run, shot.due in steps:
        shot.running = run.name
        with shot.kit.queue.profiler.scope(run.name):
            run.record(shot)
