"""Shapes as (N, 2, 3) segments."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import F64
from ...core.camera import BOX_CORNERS

_EDGES = np.array([(a, b) for a, b in combinations(BOX_CORNERS, 2) if (a != b).sum() == 1])


def box(low: ArrayLike, high: ArrayLike) -> F64:
    return np.where(_EDGES < 0, low, high).astype(np.float64)


def loop(points: F64) -> F64:
    return np.stack((points, np.roll(points, -1, axis=0)), axis=1)


def spokes(points: F64) -> F64:
    """From the origin to each point."""
    return np.stack((np.zeros_like(points), points), axis=1)


def ring(radius: float, z: float = 0.0, sides: int = 48) -> F64:
    """Points about the Z axis."""
    angles = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    return np.column_stack((radius * np.cos(angles), radius * np.sin(angles), np.full(sides, z)))


def globe(radius: float, sides: int = 48) -> F64:
    return np.concatenate([np.roll(loop(ring(radius, sides=sides)), turn, axis=2) for turn in range(3)])


def placed(shape: F64, axes: F64, origins: F64) -> F64:
    """A copy for each of (N, 3, 3) axes and (N, 3) origins."""
    return (np.einsum("nij,sej->nsei", axes, shape) + origins[:, None, None]).reshape(-1, 2, 3)
