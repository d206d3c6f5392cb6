"""Normals for triangles that came without: shared across smooth edges, and split along sharp ones."""

import numpy as np

from ....core.arrays import F64, Floats, Ints

CREASE_ANGLE = 30.0  # degrees between two faces

# A triangle's smoothing group is one of these, or a positive number that it shares with those it blends into.
BY_ANGLE, FLAT = -1, 0


def smooth(positions: F64, triangles: Ints, groups: Ints) -> tuple[Ints, F64]:
    """Gather the 3T corners into fans that share a normal. Returns each corner's fan, and each fan's normal."""
    points = positions[triangles]
    leaving = unit(np.roll(points, -1, axis=1) - points)  # along the edge that starts at each corner
    faces = unit(np.cross(leaving[:, 0], leaving[:, 1]))

    one, other = _shared_edges(_weld(positions)[triangles])
    a, b = one // 3, other // 3
    gentle = np.einsum("ec,ec->e", faces[a], faces[b]) > np.cos(np.radians(CREASE_ANGLE - 0.01))
    blends = (groups[a] == groups[b]) & np.where(groups[a] == BY_ANGLE, gentle, groups[a] != FLAT)
    fans = _fans(one[blends], other[blends], triangles.size)

    # Weighted by angle, a normal does not depend on how the polygons around it were cut up.
    angles = np.arccos(-np.einsum("tkc,tkc->tk", leaving, np.roll(leaving, 1, axis=1)).clip(-1, 1))
    sums = np.stack([np.bincount(fans, (angles * faces[:, [axis]]).ravel()) for axis in range(3)], axis=1)
    sums[~sums.any(axis=1)] = (0, 1, 0)
    return fans, unit(sums.astype(np.float64, copy=False))


def unit(vectors: Floats) -> F64:
    """Normalise along the last axis. What has no direction becomes zero."""
    lengths = np.sqrt(np.einsum("...c,...c->...", vectors, vectors, dtype=np.float64))[..., None]
    return np.divide(vectors, lengths, out=np.zeros(vectors.shape), where=(lengths > 0) & (lengths < np.inf))


def _weld(positions: F64) -> Ints:
    """One number for all the vertices in a place, so that a seam in the UVs is no seam in the shading."""
    order = np.lexsort(positions.T)
    places = np.zeros(len(positions), np.int64)
    places[order[1:]] = np.diff(positions[order], axis=0).any(axis=1).cumsum()
    return places


def _shared_edges(triangles: Ints) -> tuple[Ints, Ints]:
    """Pairs of corners whose edges join the same two vertices in opposite directions. No corner is in two pairs."""
    starts, ends = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    keys = 2 * (np.minimum(starts, ends) * (starts.max() + 1) + np.maximum(starts, ends)) + (starts > ends)
    order = np.argsort(keys)
    keys = keys[order]
    pairs = np.flatnonzero(keys[:-1] ^ keys[1:] == 1)
    return order[pairs], order[pairs + 1]


def _fans(one: Ints, other: Ints, count: int) -> Ints:
    """Name each corner's fan after its lowest corner, looking twice as far around the vertex at each step."""
    edges, twins = np.concatenate([one, other]), np.concatenate([other, one])
    across = twins + np.where(twins % 3 == 2, -2, 1)  # an edge starts at the vertex where its twin ends
    lowest, left, right = np.arange(count), np.arange(count), np.arange(count)
    left[edges], right[across] = across, edges
    while True:
        lower = np.minimum(lowest, np.minimum(lowest[left], lowest[right]))
        if np.array_equal(lower, lowest):
            return lowest
        lowest, left, right = lower, left[left], right[right]
