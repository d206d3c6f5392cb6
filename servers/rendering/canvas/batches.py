"""Cutting a sheet's spans into draws. Neighbours merge, and nothing ever changes its place in the order."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ....core.arrays import Ints
from .pieces import BOUNDED, COLORED, KINDS, Feature

LONG_RUN = 512  # pieces of one kind, which are worth a draw with shaders that can do nothing else

# A mixed draw gets all of these, needed or not, which keeps the number of pipelines small.
_COMMON = int(Feature.PLAIN | Feature.ATLAS | Feature.SOFT | Feature.ROUND | Feature.TRIANGLES) | COLORED | BOUNDED
_REASONS = ("", "shader", "blend", "long run", "texture")


class Batch(NamedTuple):
    first: int  # piece
    pieces: int
    span: int  # its first
    features: int
    texture: int  # the one that it reads beside the atlas, or -1
    reason: str  # why it did not join the batch before


def cut(spans: np.ndarray, features: Ints, textures: Ints) -> list[Batch]:
    """`textures` numbers the spans' own textures, and is -1 for those that need none."""
    counts, kinds = spans["count"], features & KINDS
    reasons = np.zeros(len(spans), int)

    def mark(places: Ints, reason: str) -> None:
        reasons[places[reasons[places] == 0]] = _REASONS.index(reason)

    mark(_changes(spans["shader"]), "shader")
    mark(_changes(spans["blend"]), "blend")
    runs = np.append(0, _changes(kinds))
    long = np.add.reduceat(counts, runs) >= LONG_RUN
    mark(runs[1:][long[1:] | long[:-1]], "long run")
    reading = np.flatnonzero(textures >= 0)
    stretches = np.cumsum(reasons != 0)[reading]
    mark(reading[1:][(np.diff(textures[reading]) != 0) & (np.diff(stretches) == 0)], "texture")

    starts = np.append(0, np.flatnonzero(reasons))
    needed = np.bitwise_or.reduceat(features, starts)
    needed[np.bitwise_and.reduceat(kinds, starts) != needed & KINDS] |= _COMMON
    firsts = np.append(0, np.add.reduceat(counts, starts).cumsum()).tolist()
    columns = (each.tolist() for each in (starts, needed, np.maximum.reduceat(textures, starts), reasons[starts]))
    return [
        Batch(first, end - first, span, wanted, texture, _REASONS[reason])
        for (first, end), span, wanted, texture, reason in zip(pairwise(firsts), *columns, strict=True)
    ]


def _changes(values: Ints) -> Ints:
    return 1 + np.flatnonzero(values[1:] != values[:-1])
