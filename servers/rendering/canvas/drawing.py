"""Drawings, which calls are recorded in, and display lists, which are the arrays that they are baked into."""

import math
from collections.abc import Callable, Sequence
from itertools import chain, compress
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Ints
from . import primitives
from .transforms import IDENTITY, Affine, scales_of, stepped
from .values import WHITE, Numbers

if TYPE_CHECKING:
    from .atlas import Atlas

BLENDS = ("mix", "add", "multiply")
NO_ANCHOR = (math.nan,) * 3
NO_CLIP = -1

# An anchor is a 3D point. Where there is one, the transform starts from the place in the picture at which it shows.
_PLACEMENT = [("transform", "f8", 6), ("anchor", "f8", 3), ("clip", "i8")]
_LOOK = [("tint", "f4", 4), ("blend", "u4"), ("nearest", "u4")]
_CONTENT = [("features", "u4"), ("density", "f4"), ("texture", "i8"), ("shader", "i8")]
_ROWS = [("width", "i8"), ("count", "i8")]
SPAN = np.dtype(_PLACEMENT + _LOOK + _CONTENT + _ROWS)
CLIP = np.dtype(_PLACEMENT)  # the unit square under that transform, within that other clip

Recipe = Callable[[Numbers, "Atlas"], F32]  # makes primitives for a scale


class State(NamedTuple):
    transform: Affine = IDENTITY
    anchor: Numbers = NO_ANCHOR
    clip: int = NO_CLIP
    tint: Numbers = WHITE
    blend: int = 0
    nearest: bool = False


class Span:
    """Primitives in a row that share a state, a texture and the features that they need."""

    __slots__ = ("density", "features", "parts", "shader", "state", "texture")

    def __init__(self, state: State, features: int, texture: int = 0, shader: int = 0) -> None:
        self.state, self.features, self.texture, self.shader = state, features, texture, shader
        self.density = 0.0  # the most texels to the unit
        self.parts: list[list[primitives.Fields] | F32 | Recipe] = []

    def add(self, part: primitives.Fields | F32 | Recipe) -> None:
        parts = self.parts
        if not isinstance(part, tuple):
            parts.append(part)
        elif parts and isinstance(parts[-1], list):
            parts[-1].append(part)
        else:
            parts.append([part])


class DisplayList(NamedTuple):
    """All that is drawn in one go, in order. Each primitive holds the index of its span."""

    primitives: dict[int, F32]  # a table for each width of row
    spans: np.ndarray
    clips: np.ndarray

    @property
    def size(self) -> int:
        return sum(map(len, self.primitives.values()))


class Baked(NamedTuple):
    """A drawing's part of a display list. Thousands of buffers join far faster than thousands of structured arrays."""

    blocks: list[F32]  # of primitives
    spans: bytes
    clips: bytes


class Drawing:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.clips: list[tuple[Affine, Numbers, int]] = []
        self.viewports: set[int] = set()  # whose pictures it shows

    @property
    def has_recipes(self) -> bool:
        return any(callable(part) for span in self.spans for part in span.parts)

    def extend(self, other: "Drawing") -> None:
        """Take over another drawing's contents."""
        first = len(self.clips)
        self.clips += [(*clip[:2], NO_CLIP if clip[2] == NO_CLIP else first + clip[2]) for clip in other.clips]
        for span in other.spans:
            if span.state.clip != NO_CLIP:
                span.state = span.state._replace(clip=first + span.state.clip)
        self.spans += other.spans
        self.viewports |= other.viewports

    def span(self, state: State, features: int, texture: int = 0, shader: int = 0) -> Span:
        """The last span if it suits, or else a new one."""
        if self.spans:
            last = self.spans[-1]
            if last.features == features and last.texture == texture and last.shader == shader:  # noqa: SIM102
                if last.state == state:
                    return last
        self.spans.append(Span(state, features, texture, shader))
        return self.spans[-1]

    def bake(self, view_scale: Numbers, own_scale: Numbers, atlas: "Atlas") -> Baked:
        """Make the primitives, for a picture with so many pixels to the unit, and a canvas item that is so enlarged."""
        blocks: list[F32] = []
        rows = []
        state, scale = None, view_scale
        for span in self.spans:
            runs: list[list[int]] = []  # the width of rows, and how many in a row have it
            for part in span.parts:
                if callable(part):
                    if state is None or state[:2] != span.state[:2]:
                        state = span.state
                        outer = own_scale if state.anchor is NO_ANCHOR else 1
                        scale = tuple((stepped(scales_of(np.array(state.transform)) * outer) * view_scale).tolist())
                    part = part(scale, atlas)
                if not len(part):
                    continue
                blocks.append(block := np.array(part, np.float32) if isinstance(part, list) else part)
                if not runs or runs[-1][0] != block.shape[1]:
                    runs.append([block.shape[1], 0])
                runs[-1][1] += len(block)
            for run in runs:
                rows.append((*span.state, span.features, span.density, span.texture, span.shader, *run))
        return Baked(blocks, np.array(rows, SPAN).tobytes(), np.array(self.clips, CLIP).tobytes())


def join(parts: Sequence[Baked]) -> tuple[DisplayList, Ints, Ints]:
    """A display list, with the part that each of its spans and clips came from."""
    blocks, span_bytes, clip_bytes = zip(*parts, strict=True) if len(parts) else ((), (), ())
    spans, span_counts = _records(span_bytes, SPAN)
    clips, clip_counts = _records(clip_bytes, CLIP)
    owners = [np.arange(len(parts)).repeat(counts) for counts in (span_counts, clip_counts)]
    for records, owner in zip((spans, clips), owners, strict=True) if len(clips) else ():
        first_clips = np.cumsum(clip_counts) - clip_counts
        records["clip"] += np.where(records["clip"] == NO_CLIP, 0, first_clips[owner])
    return DisplayList(_tables([*chain.from_iterable(blocks)], spans), spans, clips), owners[0], owners[1]


def is_anchored(anchors: F64) -> np.ndarray:
    return ~np.isnan(anchors[..., 0])


def _tables(blocks: list[F32], spans: np.ndarray) -> dict[int, F32]:
    widths = [*map(itemgetter(1), map(attrgetter("shape"), blocks))]
    tables = {width: np.concatenate([*compress(blocks, map(width.__eq__, widths))]) for width in set(widths)}
    for width, table in tables.items():
        counts = spans["count"] * (spans["width"] == width)
        table[:, primitives.SPAN] = np.arange(len(spans), dtype=np.float32).repeat(counts)
    return tables


def _records(buffers: Sequence[bytes], dtype: np.dtype) -> tuple[np.ndarray, Ints]:
    counts = np.fromiter(map(len, buffers), np.int64, len(buffers)) // dtype.itemsize
    return np.frombuffer(bytearray().join(buffers), dtype), counts
