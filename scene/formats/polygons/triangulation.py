"""Cutting polygons into triangles that cover them exactly, whether they are convex or not."""

import numpy as np

from ....core.arrays import F64, Bools, Ints
from ..source import Source
from .blocks import BLOCK_ROWS, blocks
from .geometry import are_sound, placed_elements
from .hashing import Hashes, outline_hashes, place_hashes
from .ragged import Ragged
from .twins import have_twins

MAX_CORNERS = 1 << 16  # of one polygon; at worst, clipping ears takes time in the square of this


def triangulate(source: Source, positions: F64, polygons: Ragged) -> tuple[Ints, Ints]:
    """(T, 3) triangles wound like the polygons that can be drawn, and for each the polygon that it came from.

    Triangles are made of corners, that is of indices into `polygons.values`, since UVs may belong to corners.
    """
    if polygons.counts.max(initial=0) > MAX_CORNERS:
        raise source.error("", f"a face has more than {MAX_CORNERS:,} corners. Triangulate it.")
    sizes, starts = np.flatnonzero(np.bincount(polygons.counts)).tolist(), polygons.starts.astype(np.int32)
    triangles, owners = [np.empty((0, 3), np.int32)], [np.empty(0, np.int32)]
    places, is_sound = place_hashes(positions) if max(sizes, default=0) > 3 else None, are_sound(positions)
    for size in sizes:
        if size < 3:
            source.warn("", "some faces have fewer than three corners. They are skipped.")
            continue
        rows = np.flatnonzero(polygons.counts == size).astype(np.int32)
        corners = starts[rows, None] + np.arange(size, dtype=np.int32)
        if not is_sound.all():
            placed = placed_elements(source, positions, polygons.values[corners])
            rows, corners = rows[placed], corners[placed]
        if places is None or size == 3:
            triangles.append(corners)
            owners.append(rows)
            continue
        backwards = _align_twins(places, polygons.values, corners)
        for some in blocks(len(rows), max(4 * BLOCK_ROWS // size, 1)):
            cut = _cut(positions, polygons.values[corners[some]])
            whose = cut[:, 0] // size
            cut = np.where(backwards[some][whose, None], cut[:, ::-1], cut)
            triangles.append(corners[some].ravel()[cut])
            owners.append(rows[some][whose])
    joined, whose = np.concatenate(triangles), np.concatenate(owners)
    order = np.argsort(whose, kind="stable") if (whose[1:] < whose[:-1]).any() else slice(None)
    return joined[order], whose[order]


def triangle_numbers(sizes: Ints, owners: Ints, meshes: Ints | None = None) -> Ints | None:
    """Of what `triangulate` made, counting n - 2 for each polygon of n corners, drawn or not. None: they are in order.

    With the mesh of each polygon, the count starts again in each.
    """
    counts = np.maximum(sizes - 2, 0)
    if meshes is None and counts.sum() == len(owners):
        return None
    starts = counts.cumsum() - counts
    if meshes is not None:
        order = meshes.argsort(kind="stable")
        through = counts[order].cumsum() - counts[order]
        starts[order] = through - through[meshes[order].searchsorted(meshes[order])]
    made = np.bincount(owners, minlength=len(sizes))
    return ((starts - made.cumsum() + made)[owners] + np.arange(len(owners))).astype(np.int32)


def _align_twins(places: Hashes, vertices: Ints, corners: Ints) -> Bools:
    """Give twins one order of corners, so that they are cut alike. Returns which were reversed for that."""
    outlines, size = outline_hashes(places, vertices[corners]), corners.shape[1]
    twins = have_twins(outlines)
    backwards = twins & (outlines < 0)
    first = places[vertices[corners[twins]]].argmin(axis=1)
    order = (first[:, None] + np.where(backwards[twins, None], -1, 1) * np.arange(size)) % size
    corners[twins] = np.take_along_axis(corners[twins], order, axis=1)
    return backwards


def _cut(positions: F64, polygons: Ints) -> Ints:
    count, size = polygons.shape
    corners = np.arange(count * size, dtype=np.int32).reshape(count, size)
    outlines = positions.take(polygons, axis=0)
    outlines = outlines - outlines[:, :1]
    # Twice the vector area of each triangle in the fan around the first corner. They sum to the polygon's.
    areas = np.cross(outlines[:, 1:-1], outlines[:, 2:])
    normals = areas.sum(axis=1)
    folded = (np.einsum("nkc,nc->nk", areas, normals) < 0).any(axis=1)
    if size == 4:  # then the other diagonal lies inside
        corners[folded] = np.roll(corners[folded], 1, axis=1)
        folded[:] = False

    fan = np.stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], axis=1)
    pieces = [corners[~folded][:, fan].reshape(-1, 3)]
    pieces += [corners[n][_clip_ears(outlines[n], normals[n])] for n in np.flatnonzero(folded)]
    return np.concatenate(pieces)


def _clip_ears(outline: F64, normal: F64) -> Ints:
    import mapbox_earcut

    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1))
    triangles = mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).reshape(-1, 3).astype(int)
    a, b, c = outline[triangles.T]
    return triangles if np.cross(b - a, c - a).sum(axis=0) @ normal >= 0 else triangles[:, ::-1]
