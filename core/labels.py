"""What `annotate` gives back."""

import operator
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .arrays import F64, Bools, Ints
from .errors import UsageError, ViewIndexError
from .indexing import ranges

_RUNS_AT_ONCE = 4096


class Runs(NamedTuple):
    """Masks as stretches of pixel rows, which take memory by their outlines and not by their areas."""

    mask: Ints
    row: Ints
    left: Ints
    right: Ints  # past the last pixel

    @staticmethod
    def of(picture: Ints) -> "Runs":
        """Of a picture that holds each mask's number plus one."""
        edges = np.ones((len(picture), picture.shape[1] + 1), np.bool_)
        np.not_equal(picture[:, 1:], picture[:, :-1], out=edges[:, 1:-1])
        rows, columns = np.divmod(np.flatnonzero(edges).astype(np.int32), edges.shape[1])
        starts = np.flatnonzero(columns < picture.shape[1])
        masks = picture[rows[starts], columns[starts]].astype(np.int32) - 1
        return Runs(masks, rows[starts], columns[starts], columns[starts + 1]).take(masks >= 0)

    @staticmethod
    def join(parts: Sequence["Runs"]) -> "Runs":
        """Sorted by mask."""
        joined = Runs(*np.concatenate([np.zeros((4, 0), np.int32), *parts], axis=1, dtype=np.int32))
        return joined.take(joined.mask.argsort(kind="stable"))

    def take(self, chosen: Ints | Bools | slice) -> "Runs":
        return Runs(*(column[chosen] for column in self))


class Labels:
    """Masks and boxes, one for each node that was given to `Scene.annotate`.

    Masks are kept run-length encoded until they are read. For many nodes, read those of `labels[i]` or of a slice.
    """

    def __init__(self, size: tuple[int, int], count: int, visible: Runs, amodal: Runs, *, single: bool = False) -> None:
        self.size = size  # of the picture
        self._count, self._visible, self._amodal, self._single = count, visible, amodal, single

    def __repr__(self) -> str:
        return f"Labels({self._count:,} in {self.size[0]}x{self.size[1]})"

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int | slice) -> "Labels":
        """Some of them; or one, whose arrays then lack the leading N."""
        try:
            chosen = range(self._count)[index if isinstance(index, slice) else operator.index(index)]
        except (IndexError, TypeError, ValueError):
            raise ViewIndexError(f"Cannot pick {index!r} from {self!r}. Pass an index or a slice.") from None
        masks = np.array(chosen, np.int32, ndmin=1)
        visible, amodal = _renumbered(self._visible, masks), _renumbered(self._amodal, masks)
        return Labels(self.size, len(masks), visible, amodal, single=isinstance(chosen, int))

    def __iter__(self) -> Iterator["Labels"]:
        return (self[index] for index in range(self._count))

    @cached_property
    def masks(self) -> Bools:
        """(N, H, W): the pixels that show it, as in the `id` output."""
        return self._filled(self._visible)

    @cached_property
    def amodal_masks(self) -> Bools:
        """(N, H, W): the pixels that would show it, if nothing else were there."""
        return self._filled(self._amodal)

    @cached_property
    def boxes(self) -> Ints:
        """(N, 4) left, top, width and height of `masks`, in whole pixels, as COCO has them; zeros for an empty one."""
        return self._boxes(self._visible)

    @cached_property
    def amodal_boxes(self) -> Ints:
        """(N, 4): the same of `amodal_masks`, with what lies in the margin."""
        return self._boxes(self._amodal)

    @cached_property
    def areas(self) -> Ints:
        """(N,) pixels in `masks`."""
        return self._areas(self._visible)

    @cached_property
    def amodal_areas(self) -> Ints:
        """(N,) pixels in `amodal_masks`, with those in the margin."""
        return self._areas(self._amodal)

    @cached_property
    def visible_shares(self) -> F64:
        """(N,) `areas` over `amodal_areas`; 0 for what is out of view."""
        return np.minimum(self.areas / np.maximum(self.amodal_areas, 1), 1.0)

    def _filled(self, runs: Runs) -> Bools:
        width, height = self.size
        try:
            masks = np.zeros((self._count, height, width), np.bool_)
        except MemoryError:
            raise UsageError(f"There is no memory for all masks of {self!r}. Read those of a slice.") from None
        runs = runs.take((runs.row >= 0) & (runs.row < height) & (runs.left >= 0) & (runs.right <= width))
        for first in range(0, len(runs.mask), _RUNS_AT_ONCE):
            mask, row, left, right = runs.take(slice(first, first + _RUNS_AT_ONCE))
            masks.ravel()[ranges((mask.astype(np.int64) * height + row) * width + left, right - left)] = True
        return masks[0] if self._single else masks

    def _boxes(self, runs: Runs) -> Ints:
        boxes, (seen, starts) = np.zeros((self._count, 4), np.int64), np.unique(runs.mask, return_index=True)
        boxes[seen, :2] = np.minimum.reduceat((runs.left, runs.row), starts, axis=1).T
        boxes[seen, 2:] = np.maximum.reduceat((runs.right, runs.row + 1), starts, axis=1).T - boxes[seen, :2]
        return boxes[0] if self._single else boxes

    def _areas(self, runs: Runs) -> Ints:
        areas = np.bincount(runs.mask, runs.right - runs.left, self._count).astype(np.int64)
        return areas[0] if self._single else areas


def _renumbered(runs: Runs, masks: Ints) -> Runs:
    first, end = runs.mask.searchsorted((masks, masks + 1))
    return runs.take(ranges(first, end - first))._replace(mask=np.arange(len(masks)).repeat(end - first))
