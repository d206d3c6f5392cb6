"""Polygons as triangles, with anti-aliased edges. They are cut for a scale, in pixels to the unit along x and y."""

from functools import cached_property

import numpy as np

from ....core.arrays import F32, F64, Bools, Floats, Ints
from ....core.dataclass import dataclass
from ....core.errors import UsageError
from . import primitives
from .crossings import cross, uncrossed
from .paths import distinct
from .slivers import Ribbons, cut_slivers
from .triangulation import MOST_CLIPPED, successors, tiles, triangulate
from .values import Numbers

_MOST_PASSED = 16  # points, by one corner of a polygon that shrinks
_PAIRS_PER_EDGE = 64  # that are searched for a crossing, unless the triangles have shown that there is one
_MOST_NUDGES = 8  # each parts edges that lie on each other in its own way, and a few ways defeat the triangulation
_RIBBON = (0, 1, 3, 3, 1, 4, 1, 2, 4, 4, 2, 5)  # of one side, the middle and the other side, at both ends


@dataclass(frozen=True)
class Polygon:
    """Rings of points, which are outlines and their holes, and the triangles between them."""

    points: F64
    colors: Floats
    uvs: F64 | None
    lengths: Ints  # of the rings, which go round so that the inside lies to the right

    @cached_property
    def following(self) -> Ints:
        return successors(self.lengths)

    @cached_property
    def triangles(self) -> Ints:
        return triangulate(self.points, self.lengths)

    @staticmethod
    def of(rings: list[F64], colors: Floats, uvs: F64 | None) -> "Polygon":
        """The first ring is the outline, and the rest are holes."""
        kept, first = [], 0
        for number, ring in enumerate(rings):
            order = np.flatnonzero(distinct(ring, True))
            x, y = (ring[order] - ring[:1]).T
            clockwise = (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() > 0
            kept.append(first + (order if clockwise == (number == 0) else order[::-1]))
            first += len(ring)
        order = np.concatenate(kept)
        points, uvs = np.concatenate(rings)[order], None if uvs is None else uvs[order]
        return Polygon(points, colors[order], uvs, np.array([len(each) for each in kept]))

    def even_odd(self) -> "Polygon":
        """Itself or, if its rings cross or a hole lies outside, what they enclose an odd number of times."""
        if self._is_convex() or (not cross(self.points, self.following, _PAIRS_PER_EDGE) and self._is_tiled(1e-6)):
            return self
        for seed in range(_MOST_NUDGES):
            vertices, lengths = uncrossed(self._vertices((1, 1)), self.lengths, seed)
            if (parted := Polygon(*_columns(vertices, (1, 1)), lengths))._is_tiled(1e-3):
                return parted
        raise UsageError("The polygon crosses itself where its edges also lie on each other. Pass rings that do not.")

    def _is_convex(self) -> bool:
        """Whether it is one ring that always turns right, and goes round once."""
        (x, y), following = (self.points[self.following] - self.points).T, self.following
        turns_right, reversals = x * y[following] > y * x[following], (x > 0) != (x[following] > 0)
        return len(self.lengths) == 1 and bool(turns_right.all() and reversals.sum() == 2)

    def _is_tiled(self, tolerance: float) -> bool:
        few = len(self.points) <= MOST_CLIPPED  # or else repairing the triangles would take quadratic time
        triangles = self.triangles if few else triangulate(self.points, self.lengths, repair=False)
        return not len(self.points) or tiles(self.points, self.following, triangles, tolerance)

    def _vertices(self, scale: Numbers) -> F64:
        uvs = () if self.uvs is None else (self.uvs,)
        return np.hstack((self.points * scale, self.colors, *uvs), dtype=np.float64)

    def fill(self, scale: Numbers) -> F32:
        if not len(vertices := self._vertices(scale)):
            return np.empty((0, primitives.WIDTH), np.float32)
        if (cut := cut_slivers(vertices, self.following)) is None:
            return self._within_rim(scale, np.zeros(len(vertices), bool))
        ribbons = _ribbon_triangles(cut.ribbons, scale)
        bodies = Polygon(*_columns(cut.vertices, scale), cut.lengths)
        return np.concatenate((bodies._within_rim(scale, cut.at_cut), ribbons))

    def _within_rim(self, scale: Numbers, at_cut: Bools) -> F32:
        """The triangles, drawn half a pixel small, within a rim that fades over one pixel, but not across a cut."""
        count, following = len(self.points), self.following
        if not len(self.triangles):
            return np.empty((0, primitives.WIDTH), np.float32)
        edges = (self.points[following] - self.points) * scale
        leaving = edges[:, ::-1] * (1, -1) / np.maximum(np.hypot(*edges.T), 1e-300)[:, None]
        arriving = np.empty_like(leaving)
        arriving[following] = leaving
        miters = (arriving + leaving) / np.maximum(1 + (arriving * leaving).sum(axis=1, keepdims=True), 0.1)
        if len(cuts := np.flatnonzero(at_cut)):  # their ends move along them, and so stay against the ribbon
            along = leaving[cuts, ::-1] * (-1, 1)
            for ends, outwards, normals in (cuts, -along, arriving), (following[cuts], along, leaving):
                miters[ends] = outwards / np.maximum((outwards * normals[ends]).sum(axis=1, keepdims=True), 0.5)
        shifts = miters / 2 / scale
        shrunk, triangles, edge = self._inside(shifts, scale)
        inner, outer = np.arange(count), np.arange(count) + count
        rim = np.stack((inner, outer, following, following, outer, following + count), axis=1)[~at_cut].reshape(-1, 3)
        corners = np.concatenate((triangles, rim))
        points = np.concatenate((shrunk, self.points + shifts))
        colors = np.concatenate((self.colors[triangles], np.concatenate((edge, 0 * edge))[rim]))
        uvs = None
        if self.uvs is not None:  # they move with their points, as the mapping that fits best says
            slopes = np.linalg.lstsq(self.points - self.points.mean(axis=0), self.uvs - self.uvs.mean(axis=0))[0]
            uvs = (self.uvs + (points.reshape(2, -1, 2) - self.points) @ slopes).reshape(-1, 2)[corners]
        return primitives.triangles(points[corners], uvs, colors)

    def _inside(self, shifts: F64, scale: Numbers) -> tuple[F64, Ints, Floats]:
        """The points where the rim starts, the triangles between them, and the rim's colours there.

        Moving the points may fold slivers over their neighbours, which would show as streaks of double blending.
        """
        shrunk = _on_grid(self.points - shifts, scale)
        if tiles(shrunk, self.following, self.triangles):
            return shrunk, self.triangles, self.colors
        opaque = (self.colors[:, 3] == 1).all()  # then folds do not show
        if (few := len(shrunk) <= MOST_CLIPPED) or not opaque:
            merged = shrunk[self._overtakers(shifts)]
            if tiles(merged, self.following, triangles := triangulate(merged, self.lengths, repair=False)):
                return merged, triangles, self.colors
        if opaque:
            return shrunk, self.triangles, self.colors
        whole = _on_grid(self.points, scale)  # it keeps its size, and gets only the rim's outer half
        return whole, triangulate(whole, self.lengths) if few else self.triangles, self.colors / 2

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


def _on_grid(points: F64, scale: Numbers) -> F64:
    """Where `canvas.vert` will put them, unless they are turned or zoomed by an odd factor."""
    return np.round(points * scale * 16) / 16 / scale


def _ribbon_triangles(ribbons: Ribbons, scale: Numbers) -> F32:
    vertices = ribbons.ends[:, :, None].repeat(3, axis=2)
    vertices[..., :2] += ribbons.across[:, :, None] * ((-1,), (0,), (1,))
    vertices[..., 2:6] *= ribbons.opacity[..., None, None] * ((0,), (1,), (0,))
    width = vertices.shape[-1]
    points, colors, uvs = _columns(vertices.reshape(-1, 6, width)[:, _RIBBON].reshape(-1, 3, width), scale)
    return primitives.triangles(points, uvs, colors)


def _columns(vertices: F64, scale: Numbers) -> tuple[F64, F64, F64 | None]:
    """Points, colours and uvs."""
    return vertices[..., :2] / scale, vertices[..., 2:6], vertices[..., 6:] if vertices.shape[-1] > 6 else None
