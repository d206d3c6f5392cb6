"""Arithmetic on arrays of indices, in place of loops."""

from typing import TypeVar

import numpy as np

from .arrays import Ints

Span = Ints | slice
Rows = TypeVar("Rows", bound=np.ndarray)


def starts_of(counts: Ints) -> Ints:
    return counts.cumsum() - counts


def expand(counts: Ints) -> tuple[Ints, Ints]:
    """For counts (2, 3): the owners (0, 0, 1, 1, 1) and the places (0, 1, 0, 1, 2)."""
    owner = np.arange(len(counts)).repeat(counts)
    return owner, np.arange(len(owner)) - starts_of(counts)[owner]


def ranges(starts: Ints, counts: Ints, step: int = 1) -> Ints:
    """For starts (10, 20) and counts (2, 3): (10, 11, 20, 21, 22)."""
    return np.arange(0, step * counts.sum(), step) + (starts - step * starts_of(counts)).repeat(counts)


def as_indices(span: Span) -> Ints:
    return np.arange(span.start, span.stop) if isinstance(span, slice) else span


def rows_at(array: Rows, span: Span) -> Rows:
    """As `array[span]`, which is several times slower with an array of indices."""
    return array[span] if isinstance(span, slice) else array.take(span, axis=0)  # pyright: ignore[reportReturnType]


def distinct(values: Ints) -> tuple[list[int], Ints]:
    """The values in order, each once, and the place of each among those. None is negative."""
    if not len(values) or (values == values[0]).all():
        return values[:1].tolist(), np.zeros(len(values), np.int64)
    if values.max() > 4 * len(values):
        unique, place = np.unique(values, return_inverse=True)
        return unique.tolist(), place
    present = np.bincount(values) > 0  # counting is ten times as quick as sorting
    return np.flatnonzero(present).tolist(), (present.cumsum() - 1).take(values)


def groups(labels: Ints) -> list[tuple[int, Ints]]:
    """Each distinct label, with its places."""
    if not len(labels) or (labels == labels[0]).all():
        return [(label, np.arange(len(labels))) for label in labels[:1].tolist()]
    order = labels.argsort(kind="stable")
    unique, starts = np.unique(labels[order], return_index=True)
    return list(zip(unique.tolist(), np.split(order, starts[1:]), strict=True))
