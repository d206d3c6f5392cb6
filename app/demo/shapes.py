"""Meshes and transforms from formulas. A point of the XY plane is a complex number."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...core.arrays import F64

Points = NDArray[np.complexfloating] | F64  # NumPy's type hints take a real array times 1j for a real one


class Shape(NamedTuple):
    positions: F64
    triangles: NDArray[np.int64]
    normals: F64 | None = None
    uvs: F64 | None = None
    colors: F64 | None = None


def circle(count: int) -> Points:
    """Counter-clockwise around the unit circle, and back at the start."""
    return np.exp(2j * np.pi * np.linspace(0, 1, count + 1))


def pointed_arch(width: float, springing: float, count: int = 12) -> Points:
    """An equilateral arch, counter-clockwise from its right foot to its left. The arcs start at `springing`."""
    arc = width * (np.exp(1j * np.linspace(0, np.pi / 3, count)) - 0.5) + 1j * springing
    right = np.concatenate(([width / 2], arc))
    return np.concatenate((right, -right[-2::-1].conj()))


def in_space(points: Points, z: ArrayLike = 0.0) -> F64:
    return np.stack(np.broadcast_arrays(points.real, points.imag, np.asarray(z, np.float64)), axis=-1)


def plate(outline: Points) -> Shape:
    """A closed outline, filled from its middle and facing +Z. A picture stretches over its box."""
    points = np.append(outline, outline.mean()).astype(np.complex128)
    rim = np.arange(len(outline) - 1)
    positions = in_space(points)
    across = (positions[:, :2] - positions[:, :2].min(0)) / np.ptp(positions[:, :2], axis=0)
    triangles = np.stack((np.full_like(rim, len(outline)), rim, rim + 1), axis=-1)
    return Shape(positions, triangles, uvs=np.stack((across[:, 0], 1 - across[:, 1]), axis=-1))


def rectangle(width: float, height: float) -> Shape:
    corner = complex(width, height) / 2
    return plate(np.array((corner, -corner.conjugate(), -corner, corner.conjugate(), corner)))


def tube(path: Points, radius: float, sides: int = 6) -> Shape:
    """A round moulding along a path, mitred at its corners."""
    steps = np.diff(path) / abs(np.diff(path))
    ends = steps[[-1, 0]] if abs(path[0] - path[-1]) < 1e-9 else steps[[0, -1]]
    steps = np.concatenate((ends[:1], steps, ends[1:]))
    bisectors = (steps[:-1] + steps[1:])[:, None] / 2j
    section = circle(sides)
    normals = in_space(bisectors / abs(bisectors) * section.real, section.imag)
    offsets = in_space(section.real / bisectors.conj(), section.imag)
    return _sheet(in_space(path)[:, None] + radius * offsets, normals)


def lathe(profile: ArrayLike, sides: int = 24, *, smooth: bool = True) -> Shape:
    """Turn a profile about +Y. It runs upwards, and its points are radius + height * 1j."""
    outline = np.asarray(profile, np.complex128)[:, None]
    outward = np.gradient(outline, axis=0) / 1j
    around = circle(sides)
    positions = in_space(outline.real * around, outline.imag)[..., [0, 2, 1]]
    normals = in_space(outward.real * around, outward.imag)[..., [0, 2, 1]] / abs(outward)[..., None]
    shape = _sheet(positions, normals)
    return shape if smooth else shape._replace(normals=None)


def sphere(radius: float) -> Shape:
    return lathe(radius * np.exp(1j * np.pi * np.linspace(-0.5, 0.5, 21)), 32)


def ribbons(centres: F64, across: F64, colors: F64) -> Shape:
    """Bands along (N, M, 3) paths, of (N, M, 4) colours. They fade out towards their edges, `across` to either side."""
    sides = np.array((-1.0, 0.0, 1.0))[:, None]
    positions = centres[:, :, None] + sides * across[:, None, None]
    faded = colors[:, :, None] * np.where(sides, (1, 1, 1, 0), 1)
    triangles = _sheet(positions[0], positions[0]).triangles + positions[0].size // 3 * np.c_[: len(centres)][:, None]
    return Shape(positions.reshape(-1, 3), triangles.reshape(-1, 3), colors=faded.reshape(-1, 4))


def placed(positions: ArrayLike, *turns: tuple[str, ArrayLike], scale: ArrayLike = 1.0) -> F64:
    """Transforms that scale, then turn by each (axis, radians) in order, then move. The arguments broadcast."""
    basis = np.eye(3) * np.asarray(scale, np.float64)[..., None, None]
    for axis, radians in turns:
        cos, sin = np.cos(radians), np.sin(radians)
        first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
        rotation = np.tile(np.eye(3), (*cos.shape, 1, 1))
        rotation[..., first, first] = rotation[..., second, second] = cos
        rotation[..., second, first], rotation[..., first, second] = sin, -sin
        basis = rotation @ basis
    positions = np.asarray(positions, np.float64)
    transforms = np.tile(np.eye(4), (*np.broadcast_shapes(basis.shape[:-2], positions.shape[:-1]), 1, 1))
    transforms[..., :3, :3], transforms[..., :3, 3] = basis, positions
    return transforms


def _sheet(positions: F64, normals: F64) -> Shape:
    """Join a grid of vertices. The front is the side on which going down a column, then along a row, turns left."""
    index = np.arange(positions.size // 3).reshape(positions.shape[:2])
    a, b, c, d = index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]
    triangles = np.stack((a, b, c, a, c, d), axis=-1).reshape(-1, 3)
    return Shape(positions.reshape(-1, 3), triangles, normals.reshape(-1, 3))
