"""Cutting off the parts of a polygon that are thinner than a pixel, which a rim along each edge would draw too bold.

The lines between pixels cross the polygon in chords. Cut along the short ones, it falls into faces. Those between
two cuts become ribbons, and specks become dabs, each with as much ink as it has area. The rest are bodies.

A vertex is a row that starts with its place in pixels. The columns after that are interpolated.
"""

from typing import NamedTuple

import numpy as np

from ....core.arrays import F64, Bools, Ints
from ....core.indexing import ranges
from .triangulation import ring_areas

_PARALLEL = 0.85  # the cosine of the widest wedge whose tip counts as thin; a rim follows a wider one well enough
_THIN = 1.125  # pixels, so that the rims of what is left stay apart on a grid of sixteenths
_SPECK = 2.5  # square pixels, below which a compact face is all rim
_CROSSINGS, _CROSSINGS_PER_POINT = 2048, 4  # a longer outline is crossed by fewer lines


class Ribbons(NamedTuple):
    """Each runs between two vertices, and fades from there to nothing at both sides. The arrays lead with (N, 2)."""

    ends: F64
    across: F64  # to one side
    opacity: F64


class Cut(NamedTuple):
    vertices: F64  # of the bodies, ring by ring, with their inside to the right
    at_cut: Bools  # whether the edge that leaves each is a cut
    lengths: Ints  # of the rings
    ribbons: Ribbons


def cut_slivers(vertices: F64, following: Ints) -> Cut | None:
    """None if there are none."""
    points = vertices[:, :2]
    step = max(1, abs(points[following] - points).sum() / (_CROSSINGS + _CROSSINGS_PER_POINT * len(points)))
    edges, shares = _short_chords((points - points[0] // 1) / step, following, _THIN / step)
    if not len(edges) and ring_areas(points, following, np.zeros(len(points), int))[0] >= _SPECK:
        return None
    vertices, following, at_cut = _cut(vertices, following, edges, shares)
    order, faces = _rings(following)
    points, areas = vertices[:, :2], ring_areas(vertices[:, :2], following, faces)
    lengths = np.hypot(*(points[following] - points).T)

    cuts = order[at_cut[order] & (np.bincount(faces, at_cut) == 2)[faces[order]]].reshape(-1, 2)
    middles = (vertices[cuts] + vertices[following[cuts]]) / 2
    chords, run = (points[following[cuts]] - points[cuts]) * ((1,), (-1,)), np.diff(middles[..., :2], axis=1)
    ink = abs(chords[..., 0] * run[..., 1] - chords[..., 1] * run[..., 0]).mean(axis=1)
    reach = np.hypot(*run[:, 0].T)
    thin = (reach < 3 * step) & (abs(areas[faces[cuts[:, 0]]] - ink) <= reach / 4)  # or else it bulges between them
    cuts, opacity = cuts[thin], lengths[cuts[thin]].clip(1e-9, 1)
    ribbons = Ribbons(middles[thin], chords[thin] / opacity[..., None], opacity)
    left = np.ones(len(areas), bool)
    left[faces[cuts[:, 0]]] = False

    specks = left & (areas > -1e-6) & (areas < np.where(np.bincount(faces, lengths) < 5 * _SPECK, _SPECK, 1))
    centers = np.stack([np.bincount(faces, column) for column in vertices.T], axis=1) / np.bincount(faces)[:, None]
    ribbons = Ribbons(*map(np.concatenate, zip(ribbons, _dabs(centers[specks], areas[specks]), strict=True)))
    left &= ~specks
    order = order[(left[faces] & ~_stubs(lengths, following, at_cut))[order]]
    return Cut(vertices[order], at_cut[order], np.bincount(faces[order], minlength=len(left))[left], ribbons)


def _short_chords(points: F64, following: Ints, limit: float) -> tuple[Ints, F64]:
    """Where lines of whole x or y cross a thin part: pairs of edges, and how far along them."""
    spans = points[following] - points
    headings = spans / np.maximum(np.hypot(*spans.T), 1e-300)[:, None]
    cells = np.floor(points).astype(np.int64)
    counts, firsts = abs(cells[following] - cells).ravel(), np.minimum(cells[following], cells).ravel() + 1
    runs = np.arange(len(counts)).repeat(counts)
    edges, axes = runs >> 1, runs & 1
    lines = ranges(firsts, counts)
    shares = (lines - points.ravel()[runs]) / spans.ravel()[runs]
    places = points.ravel()[runs ^ 1] + shares * spans.ravel()[runs ^ 1]

    chords = np.lexsort((places, 2 * lines + axes)).reshape(-1, 2)  # a line goes in and comes out by turns
    chords = chords[places[chords[:, 1]] - places[chords[:, 0]] < 1.5 * limit]
    (one, other), (low, high), axis = headings[edges[chords.T]], places[chords.T], axes[chords[:, 0]]
    squareness = abs(one - other)[np.arange(len(axis)), axis] / 2
    facing = (one * other).sum(axis=1) < -_PARALLEL
    thin = facing & (squareness > np.where(axis, 0.73, 0.67)) & ((high - low) * squareness < limit)

    # Where a sliver turns through the diagonal, a chord may cross one of the other direction.
    line, crossing = lines[chords[:, 0]], thin & (np.floor(low) < np.floor(high))
    nodes = np.where(axis, np.floor(high) + 1j * line, line + 1j * np.floor(high))
    if (rivals := crossing & (axis == 0)).any():
        thin &= ~(crossing & (axis == 1) & np.isin(nodes, nodes[rivals]))
    return edges[chords[thin].ravel()], shares[chords[thin].ravel()].clip(0, 1)


def _cut(vertices: F64, following: Ints, edges: Ints, shares: F64) -> tuple[F64, Ints, Bools]:
    """The faces' vertices, the next of each, and whether a cut leads there. Crossings come in pairs, and get twins."""
    count, crossings = len(vertices), np.arange(len(edges))
    added = vertices[edges] + shares[:, None] * (vertices[following[edges]] - vertices[edges])
    on_edge = np.concatenate((np.arange(count), edges))
    order = np.lexsort((np.concatenate((np.zeros(count), shares)), on_edge))
    onward = np.empty_like(order)
    onward[order] = np.where(np.diff(on_edge[order], append=-1), following[on_edge[order]], np.roll(order, -1))
    following = np.concatenate((onward[:count], len(order) + (crossings ^ 1), onward[count:]))
    return np.concatenate((vertices, added, added)), following, following >= len(order)


def _dabs(centers: F64, areas: F64) -> Ribbons:
    areas = areas.clip(0)[:, None].repeat(2, axis=1)
    sides = np.sqrt(areas.clip(1))
    ends = centers[:, None].repeat(2, axis=1)
    ends[..., 0] += sides * (-0.5, 0.5)
    return Ribbons(ends, sides[..., None] * (0, 1), areas / sides**2)


def _stubs(lengths: F64, following: Ints, at_cut: Bools) -> Bools:
    """The ends of the cuts that leave less than a pixel of a faint sliver standing out of a body."""
    preceding = following.argsort()
    before, after = preceding[preceding], following[following]
    stubs = at_cut & (lengths < 0.5) & (np.maximum(lengths[preceding], lengths[following]) < 1.5)
    stubs &= ~(at_cut[before] | at_cut[after])
    return stubs | stubs[preceding]


def _rings(following: Ints) -> tuple[Ints, Ints]:
    """The vertices ring by ring, and the ring of each. They find their least member by leaps that double."""
    least, steps_to_least, leap = np.arange(len(following)), np.zeros(len(following), int), 1
    while (less := least[following] < least).any():
        least = np.where(less, least[following], least)
        steps_to_least = np.where(less, leap + steps_to_least[following], steps_to_least)
        following, leap = following[following], 2 * leap
    return np.lexsort((-steps_to_least, least)), np.unique(least, return_inverse=True)[1]
