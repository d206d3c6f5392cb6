"""The stained glass: the outlines of the panes, and their colour at any point. The rose has a radius of 1."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.arrays import F64
from .shapes import Points, circle, in_space, pointed_arch

Color = tuple[float, float, float]  # linear

BLUE: Color = (0.012, 0.06, 0.75)
AZURE: Color = (0.05, 0.36, 1.0)
RUBY: Color = (0.85, 0.012, 0.035)
AMBER: Color = (1.0, 0.27, 0.012)
GOLD: Color = (1.0, 0.62, 0.06)
GREEN: Color = (0.015, 0.48, 0.17)
VIOLET: Color = (0.27, 0.025, 0.62)
PEARL: Color = (1.0, 0.88, 0.66)

FOLDS = 12
_LEAD = 0.0026  # half the width of the metal between two pieces
_DIAMOND = 0.042
_TONES = np.random.default_rng(1145).uniform(0.45, 1.0, (61, 1))  # no two pieces are quite alike


class Band(NamedTuple):
    """Pieces of glass out to `size`, as a share of the way to the outline. Smaller bands lie on top."""

    size: float
    colors: Sequence[Color]
    pieces: int = 0  # around the centre; 0 makes a lattice of diamonds
    scallop: float = 0.0  # how deeply the edge is notched between pieces


class Pane(NamedTuple):
    outline: Points  # closed, counter-clockwise, and all in sight of the origin
    bands: Sequence[Band]
    distance: float = 0.0  # from the middle of the rose
    offset: float = 0.0  # in folds

    @property
    def angles(self) -> F64:
        """Where its copies stand around the rose. The first is at the top."""
        return (np.arange(FOLDS if self.distance else 1) + self.offset) * 2 * np.pi / FOLDS

    def color(self, points: Points) -> F64:
        angle, radius = np.angle(points * -1j), abs(points)
        reach = np.interp(angle, np.angle(self.outline * -1j), abs(self.outline), period=2 * np.pi)
        colors = np.zeros((*points.shape, 3))
        for number, band in enumerate(self.bands):
            around = angle * band.pieces / (2 * np.pi) + 0.5
            edge = reach * band.size * (1 - band.scallop * (1 - abs(np.sin(np.pi * around))))
            if band.pieces:
                piece = tone = np.floor(around).astype(int) % band.pieces
                seam = to_whole(around) * 2 * np.pi / band.pieces * radius if band.pieces > 1 else edge
            else:
                u, v = (points.imag * 0.6 + points.real) / _DIAMOND, (points.imag * 0.6 - points.real) / _DIAMOND
                piece = (np.floor(u) * 3 + np.floor(v) * 5).astype(int)
                tone = (np.floor(u) * 7 + np.floor(v) * 18).astype(int)
                seam = np.minimum(to_whole(u), to_whole(v)) * _DIAMOND * 0.86
            glass = np.array(band.colors)[piece % len(band.colors)] * _TONES[(tone + 13 * number) % len(_TONES)]
            glass *= (_clear_of_lead(seam) * np.clip(0.55 + (edge - radius) * 22, 0, 1.15))[..., None]
            colors = np.where((radius < edge)[..., None], glass, colors)
            colors *= _clear_of_lead(abs(edge - radius))[..., None]
        return colors

    def picture(self, texels_per_unit: float) -> F64:
        """Over the outline's box, as `shapes.plate` maps it."""
        corners = in_space(self.outline)[:, :2]
        (left, bottom), (right, top) = corners.min(0), corners.max(0)
        return self.color(grid(left + 1j * top, right + 1j * bottom, texels_per_unit))


def grid(top_left: complex, bottom_right: complex, texels_per_unit: float) -> Points:
    """The centres of a picture's texels."""
    span = bottom_right - top_left
    counts = (round(abs(side) * texels_per_unit) for side in (span.real, span.imag))
    x, y = ((np.arange(count) + 0.5) / count for count in counts)
    return top_left + x * span.real + 1j * y[:, None] * span.imag


def rose_color(points: Points) -> F64:
    """The whole window, black where there is stone."""
    colors = np.zeros((*points.shape, 3))
    fold = 2 * np.pi / FOLDS
    for pane in ROSE:
        near = abs(abs(points) - pane.distance) < abs(pane.outline).max()
        nearest = (np.round(np.angle(points[near] * -1j) / fold - pane.offset) + pane.offset) * fold
        colors[near] += pane.color(points[near] * np.exp(-1j * nearest * bool(pane.distance)) - 1j * pane.distance)
    return colors


def to_whole(values: NDArray[np.floating]) -> F64:
    """The distance to the nearest whole number."""
    return abs(values - np.round(values))


def _clear_of_lead(distance: F64) -> F64:
    return np.clip(2 * distance / _LEAD - 1, 0, 1)


def _foil(radius: float, lobes: int) -> Points:
    around = circle(lobes * 8)
    return 1j * around * radius * (0.66 + 0.34 * abs(np.cos(np.angle(around) * lobes / 2)))


def _lancet(width: float, springing: float, foot: float) -> Points:
    """A pointed window around its middle, which narrows to `foot` at the sill."""
    arch = pointed_arch(width, springing, 8)
    arch[[0, -1]] = foot / 2, -foot / 2
    sides = np.linspace(arch, np.roll(arch, -1), 4, endpoint=False).T.ravel()  # short edges, for `color` to follow
    return np.append(sides, sides[0]) - 0.5j * arch.imag.max()


_MEDALLION = (Band(0.42, [GOLD, AMBER], 8, 0.35), Band(0.17, [PEARL], 1))

ROSE = (
    Pane(
        0.165 * circle(40),
        [Band(1, [AZURE, BLUE], 24), Band(0.84, [RUBY], 12, 0.25), Band(0.56, [GOLD, AMBER], 12, 0.3), _MEDALLION[1]],
    ),
    Pane(
        _lancet(0.205, 0.27, 0.068),
        [Band(1, [RUBY, AMBER], 22), Band(0.76, [BLUE, AZURE, BLUE, BLUE]), Band(0.4, [GOLD, PEARL], 4, 0.45)],
        distance=0.425,
    ),
    Pane(
        0.132 * circle(32),
        [Band(1, [GOLD, AMBER], 20), Band(0.82, [VIOLET, BLUE], 8), Band(0.76, [RUBY], 8, 0.35), *_MEDALLION],
        distance=0.695,
        offset=0.5,
    ),
    Pane(
        _foil(0.148, 4),
        [Band(1, [AZURE, BLUE, BLUE]), Band(0.66, [GREEN], 4, 0.5), Band(0.36, [GOLD], 4), Band(0.18, [RUBY], 1)],
        distance=0.832,
    ),
    Pane(_foil(0.072, 3), [Band(1, [RUBY, AMBER, RUBY], 3), Band(0.4, [GOLD], 1)], distance=0.905, offset=0.5),
)

LANCET = Pane(_lancet(0.27, 1.0, 0.27), [Band(1, [BLUE, BLUE, AZURE, VIOLET, BLUE, BLUE, BLUE])])
ROUNDEL = Pane(_foil(0.118, 4), [Band(1, [RUBY, AMBER], 16), Band(0.74, [GREEN, AZURE], 4), *_MEDALLION])
