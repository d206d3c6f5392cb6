"""Strokes, polygons and curves as pieces. They are cut for a scale, in pixels to the unit along x and y."""

import math
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Floats, Ints
from . import pieces
from .pieces import Kind
from .values import Numbers

CAPS = ("butt", "square", "round")
JOINS = ("miter", "bevel", "round")
MITER_LIMIT = 4.0  # as in SVG: a join whose tip is longer than this many widths is bevelled

_FLATNESS = 0.05  # pixels between a curve and its chords
_MOST_CHORDS = 1024  # of one curve
_MOST_RECUT = 2048  # points of a polygon: moved, they may cross, and earcut is then far slower
_MOST_PASSED = 16  # points, by one corner of a polygon that shrinks
_UNCUT = 1e12


class Pen(NamedTuple):
    color: Numbers
    width: float
    join: str
    cap: str


def stroke(points: F64, closed: bool, pen: Pen, scale: Numbers) -> F32:
    """One quad for each segment. Neighbours meet along the bisector of their corner, so no pixel is blended twice.

    Where a corner is too sharp for the length of its segments, they overlap instead. A segment ends in a half disc,
    or is cut by a line: (normal, distance) about that end, with x pointing outwards.
    """
    points = points[_distinct(points, closed)]
    if len(points) < 2:
        points, closed = np.concatenate((points, points)), False
    starts, ends = (points, np.roll(points, -1, axis=0)) if closed else (points[:-1], points[1:])
    lengths = np.hypot(*(ends - starts).T)
    axes = np.where(lengths[:, None] > 0, (ends - starts) / np.maximum(lengths, 1e-300)[:, None], (1, 0))
    normals, count = axes[:, ::-1] * (-1, 1), len(axes)
    if not count or (pen.cap == "butt" and not lengths.any()):
        return np.empty((0, pieces.WIDTH), np.float32)
    radius, margin = pen.width / 2, 0.75 / min(scale)
    outer = radius + margin

    # Joint i lies at the start of segment i. The last is the first again, or else both are caps.
    before, after = np.arange(-1, count), np.arange(count + 1) % count
    cos, sin = (axes[before] * axes[after]).sum(axis=1), (normals[before] * axes[after]).sum(axis=1)
    side = np.where(sin < 0, 1.0, -1.0)  # the corner's outer one
    half_cos, half_sin = np.sqrt(np.clip((1 + cos) / 2, 0, 1)), np.sqrt(np.clip((1 - cos) / 2, 0, 1))
    half_tan = half_sin / np.maximum(half_cos, 1e-9)
    room = lengths / 2
    if not closed:
        room[[0, -1]] *= 2
    snug = outer * half_tan <= np.minimum(room[before], room[after])
    mitered = (pen.join == "miter") & (half_cos * MITER_LIMIT >= 1)
    reach = np.where(mitered, outer * half_tan, outer if pen.join == "round" else outer * np.minimum(2 * half_sin, 1))
    cuts = np.stack(
        (
            np.where(mitered, abs(sin), half_sin),
            side * np.where(mitered, cos, half_cos),
            np.where(mitered, np.where(snug, _UNCUT, radius), radius * half_cos),
            np.zeros(count + 1),
        ),
        axis=1,
    )
    if pen.join == "round":
        cuts[:] = 1, 0, _UNCUT, 1
    if not closed:
        beyond = 0 if pen.cap == "butt" else radius
        snug[[0, -1]], reach[[0, -1]] = False, beyond + margin
        cuts[[0, -1]] = (1, 0, _UNCUT, 1) if pen.cap == "round" else (1, 0, beyond, 0)

    # Both segments at a snug joint get the very same corners, so the rasteriser leaves no crack.
    bisectors = (normals[before] + normals[after]) / np.maximum(1 + cos, 1e-18)[:, None]

    def corners(at: F64, joints: slice, outwards: int) -> pieces.Fields:
        across = outer * np.where(snug[joints, None], bisectors[joints], normals)
        middle = at + outwards * np.where(snug[joints], 0, reach[joints])[:, None] * axes
        return (*(middle - across).T, *(middle + across).T)

    near, far = corners(starts, np.s_[:-1], -1), corners(ends, np.s_[1:], 1)
    fields = (Kind.SEGMENT, 0, *starts.T, *near, *pen.color, *far, *axes.T, lengths, radius, *cuts[:-1].T, *cuts[1:].T)
    return pieces.block(count, fields)


class Polygon(NamedTuple):
    """Rings of points, of which the first is the outline and the rest are holes, and the triangles between them."""

    points: F64
    colors: Floats
    uvs: F64 | None
    following: Ints  # each point's neighbour, going round so that the inside lies to the right
    ends: list[int]  # of the rings
    triangles: Ints

    @staticmethod
    def of(rings: list[F64], colors: Floats, uvs: F64 | None) -> "Polygon":
        kept, following, ends, first = [], [], [0], 0
        for number, ring in enumerate(rings):
            order = np.flatnonzero(_distinct(ring, True))
            x, y = (ring[order] - ring[:1]).T
            clockwise = (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() > 0
            kept.append(first + (order if clockwise == (number == 0) else order[::-1]))
            following.append(ends[-1] + np.roll(np.arange(len(order)), -1))
            ends.append(ends[-1] + len(order))
            first += len(ring)
        order = np.concatenate(kept)
        points = np.concatenate(rings)[order]
        uvs = None if uvs is None else uvs[order]
        return Polygon(points, colors[order], uvs, np.concatenate(following), ends[1:], _triangulate(points, ends[1:]))

    def fill(self, scale: Numbers) -> F32:
        """The triangles, drawn half a pixel small, within a rim that fades over one pixel."""
        count, following = len(self.points), self.following
        if not len(self.triangles):
            return np.empty((0, pieces.WIDTH), np.float32)
        edges = (self.points[following] - self.points) * scale
        leaving = edges[:, ::-1] * (1, -1) / np.maximum(np.hypot(*edges.T), 1e-300)[:, None]
        arriving = np.empty_like(leaving)
        arriving[following] = leaving
        miters = (arriving + leaving) / np.maximum(1 + (arriving * leaving).sum(axis=1, keepdims=True), 0.1)
        shifts = miters / 2 / scale
        shrunk, triangles, edge = self._inside(shifts, scale)
        inner, outer = np.arange(count), np.arange(count) + count
        rim = np.stack((inner, outer, following, following, outer, following + count), axis=1).reshape(-1, 3)
        corners = np.concatenate((triangles, rim))
        points = np.concatenate((shrunk, self.points + shifts))
        colors = np.concatenate((self.colors[triangles], np.concatenate((edge, 0 * edge))[rim]))
        uvs = None
        if self.uvs is not None:  # they move with their points, as the mapping that fits best says
            slopes = np.linalg.lstsq(self.points - self.points.mean(axis=0), self.uvs - self.uvs.mean(axis=0))[0]
            uvs = (self.uvs + (points.reshape(2, -1, 2) - self.points) @ slopes).reshape(-1, 2)[corners]
        return pieces.triangles(points[corners], uvs, colors)

    def _inside(self, shifts: F64, scale: Numbers) -> tuple[F64, Ints, Floats]:
        """The points where the rim starts, the triangles between them, and the rim's colours there.

        Moving the points may fold slivers over their neighbours, which would show as streaks of double blending.
        """
        shrunk = _on_grid(self.points - shifts, scale)
        if self._tiles(shrunk, self.triangles):
            return shrunk, self.triangles, self.colors
        if few := len(shrunk) <= _MOST_RECUT:
            merged = shrunk[self._overtakers(shifts)]
            if self._tiles(merged, triangles := _triangulate(merged, self.ends)):
                return merged, triangles, self.colors
        if (self.colors[:, 3] == 1).all():  # then folds do not show
            return shrunk, self.triangles, self.colors
        whole = _on_grid(self.points, scale)  # it keeps its size, and gets only the rim's outer half
        return whole, _triangulate(whole, self.ends) if few else self.triangles, self.colors / 2

    def _overtakers(self, shifts: F64) -> Ints:
        """For each point, itself or the corner that passes it in shrinking, and would tie a loop in the ring."""
        shrunk, reach, leaders = self.points - shifts, np.hypot(*shifts.T), np.arange(len(shifts))
        edges = self.points[self.following] - self.points
        for _ in range(_MOST_PASSED):
            pairs = np.stack((leaders, leaders[self.following]))
            first, second = pairs[:, ((shrunk[pairs[1]] - shrunk[pairs[0]]) * edges).sum(axis=1) < 0]
            if not len(first):
                break
            winners, successors = np.where(reach[first] >= reach[second], first, second), np.arange(len(shifts))
            successors[first + second - winners] = winners
            leaders = successors[leaders]
        return leaders

    def _tiles(self, points: F64, triangles: Ints) -> bool:
        """Whether the triangles have just the area that the rings enclose, with their points moved to these."""
        x, y = (points - points[0]).T
        enclosed = (x * y[self.following] - y * x[self.following]).sum() / 2
        return math.isclose(areas(points[triangles]).sum(), enclosed, rel_tol=1e-9)


def areas(triangles: Floats) -> Floats:
    (ax, ay), (bx, by), (cx, cy) = triangles.transpose(1, 2, 0)
    return abs((bx - ax) * (cy - ay) - (by - ay) * (cx - ax)) / 2


def arc(center: Numbers, start: float, sweep: float, reach: float, radius: float, scale: Numbers) -> F64:
    """Points along tangents, so that both ends face the right way. It must look round at the radius `reach`."""
    widest = math.sqrt(8 * _FLATNESS / max(reach * max(scale), 1))
    chords = min(math.ceil(abs(sweep) / widest) + 1, _MOST_CHORDS)
    angles = start + sweep / chords * np.concatenate(((0,), np.arange(chords) + 0.5, (chords,)))
    radii = np.full(chords + 2, radius, float)
    radii[1:-1] /= math.cos(sweep / chords / 2)
    return center + radii[:, None] * np.stack((np.cos(angles), np.sin(angles)), axis=1)


def bezier(controls: F64, scale: Numbers) -> F64:
    """Points along a curve of any degree, as many as Wang's formula asks for."""
    degree = len(controls) - 1
    bend = np.hypot(*(np.diff(controls, 2, axis=0) * scale).T).max()
    chords = min(math.ceil(math.sqrt(degree * (degree - 1) * bend / (8 * _FLATNESS))) + 1, _MOST_CHORDS)
    time, powers = np.linspace(0, 1, chords + 1)[:, None], np.arange(degree + 1)
    weights = [math.comb(degree, power) for power in range(degree + 1)] * time**powers * (1 - time) ** powers[::-1]
    return weights @ controls


def _on_grid(points: F64, scale: Numbers) -> F64:
    """Where `canvas.vert` will put them, unless they are turned or zoomed by an odd factor."""
    return np.round(points * scale * 16) / 16 / scale


def _triangulate(points: F64, ends: list[int]) -> Ints:
    import mapbox_earcut

    return mapbox_earcut.triangulate_float64(points, np.array(ends, np.uint32)).reshape(-1, 3).astype(np.intp)


def _distinct(points: F64, closed: bool) -> np.ndarray:
    """Which points differ from the one before. Of points that are all alike, the first counts."""
    differs = (points != np.roll(points, 1, axis=0)).any(axis=1)
    differs[:1] |= not (closed and differs.any())
    return differs
