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

    quads = (*corners(starts, np.s_[:-1], -1), *corners(ends, np.s_[1:], 1))
    fields = (Kind.SEGMENT, 0, lengths, radius, *pen.color, *quads, *starts.T, *axes.T, *cuts[:-1].T, *cuts[1:].T)
    return pieces.block(count, fields)


class Polygon(NamedTuple):
    """Rings of points, of which the first is the outline and the rest are holes, and the triangles between them."""

    points: F64
    colors: Floats
    uvs: F64 | None
    following: Ints  # each point's neighbour, going round so that the inside lies to the right
    triangles: Ints

    @staticmethod
    def of(rings: list[F64], colors: Floats, uvs: F64 | None) -> "Polygon":
        import mapbox_earcut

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
        triangles = mapbox_earcut.triangulate_float64(points, np.array(ends[1:], np.uint32)).reshape(-1, 3)
        uvs = None if uvs is None else uvs[order]
        return Polygon(points, colors[order], uvs, np.concatenate(following), triangles.astype(np.intp))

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
        inner, outer = np.arange(count), np.arange(count) + count
        rim = np.stack((inner, outer, following, following, outer, following + count), axis=1).reshape(-1, 3)
        corners = np.concatenate((self.triangles, rim))
        points = np.concatenate((self.points - shifts, self.points + shifts))
        colors = np.concatenate((self.colors, 0 * self.colors))
        uvs = None
        if self.uvs is not None:  # they move with their points, as the mapping that fits best says
            slopes = np.linalg.lstsq(self.points - self.points.mean(axis=0), self.uvs - self.uvs.mean(axis=0))[0]
            uvs = np.concatenate((self.uvs - shifts @ slopes, self.uvs + shifts @ slopes))[corners]
        return pieces.triangles(points[corners], uvs, colors[corners])


def arc(center: Numbers, radius: float, start: float, sweep: float, reach: float, scale: Numbers) -> F64:
    """Points along tangents, so that both ends face the right way. It must look round at the radius `reach`."""
    widest = math.sqrt(8 * _FLATNESS / max(reach * max(scale), 1))
    chords = min(math.ceil(abs(sweep) / widest) + 1, _MOST_CHORDS)
    angles = start + sweep / chords * np.concatenate(((0,), np.arange(chords) + 0.5, (chords,)))
    radii = np.full(chords + 2, radius)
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


def _distinct(points: F64, closed: bool) -> np.ndarray:
    """Which points differ from the one before. Of points that are all alike, the first counts."""
    differs = (points != np.roll(points, 1, axis=0)).any(axis=1)
    differs[:1] |= not (closed and differs.any())
    return differs
