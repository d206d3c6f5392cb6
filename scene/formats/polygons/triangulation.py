"""Cutting polygons into triangles that cover them exactly, whether they are convex or not."""

import numpy as np

from ....core.arrays import F64, Ints
from .blocks import BLOCK_ROWS

MAX_CORNERS = 1 << 16  # of one polygon; at worst, clipping ears takes time in the square of this


def triangulate(positions: F64, polygons: Ints) -> tuple[Ints, Ints]:
    """(T, 3) triangles wound like the (N, K) polygons, and for each the polygon that it came from.

    Triangles are made of corners, that is of indices into `polygons.ravel()`, since UVs may belong to corners.
    """
    step = max(BLOCK_ROWS // (size := polygons.shape[1]), 1)
    blocks = [_cut(positions, polygons[start : start + step]) + start * size for start in range(0, len(polygons), step)]
    triangles = np.concatenate(blocks)
    return triangles, triangles[:, 0] // size


def _cut(positions: F64, polygons: Ints) -> Ints:
    count, size = polygons.shape
    corners = np.arange(count * size, dtype=np.int32).reshape(count, size)
    if size == 3:
        return corners

    outlines = positions[polygons] - positions[polygons[:, :1]]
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
