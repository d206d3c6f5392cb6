"""Telling which surfaces cannot overlap themselves, and so need no depth peeling."""

from typing import Literal

import numpy as np

from ....core.arrays import F32, Array

Convexity = Literal["flat", "convex", "hollow", "any"]

MOST_TESTED = 8192  # triangles; the test takes each of them times each vertex
_ROUNDING = 2e-6  # of the largest coordinate: how far a vertex may lie off a plane and still count as on it
_CHUNK = 256  # triangles. The first few settle most surfaces that are not convex


def convexity(points: F32, indices: Array | None) -> Convexity:
    """Open or closed, a surface is convex if all its vertices are behind each face, and hollow if they are in front.

    A ray then meets at most one front and one back of it.
    """
    corners = (points if indices is None else points[indices.astype(np.intp)]).reshape(-1, 3, 3).astype(np.float64)
    edges = corners[:, 1:] - corners[:, :1]
    normals = np.cross(edges[:, 0], edges[:, 1])
    offsets = np.einsum("na,na->n", normals, corners[:, 0])
    tolerance = _ROUNDING * abs(points).max()
    centered = points - points.mean(axis=0, dtype=np.float64)
    thinnest = np.linalg.eigh(np.einsum("va,vb->ab", centered, centered))[1][:, 0]
    if abs(centered @ thinnest).max() <= tolerance:
        return "flat"
    # Rounding tilts a small face more than this allows for. Allowing for that would miss a card just over a sheet.
    areas = np.linalg.norm(normals, axis=1)
    slack = np.where(areas > tolerance * abs(edges).max(axis=(1, 2)), tolerance * areas, np.inf)  # slivers hide nothing
    in_front = behind = False
    for first in range(0, len(normals), _CHUNK):
        faces = slice(first, first + _CHUNK)
        heights = np.einsum("fa,av->fv", normals[faces], np.ascontiguousarray(points.T, np.float64))
        in_front |= bool((heights.max(axis=1) - offsets[faces] > slack[faces]).any())
        behind |= bool((offsets[faces] - heights.min(axis=1) > slack[faces]).any())
        if in_front and behind:
            return "any"
    return "hollow" if in_front else "convex"
