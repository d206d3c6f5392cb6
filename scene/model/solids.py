"""The vertices of boxes, planes and round solids: centred, with +Y as their axis, and with normals and UVs."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import F64, Ints

_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)], np.float64)  # of a picture, counter-clockwise from its top left
_QUAD = np.array([(0, 1, 2), (0, 2, 3)])
_X, _Y, _Z = np.eye(3)
_FACES = np.array([(_X, _Y), (-_X, _Y), (_Z, _Y), (-_Z, _Y), (_Y, -_Z), (-_Y, _Z)])  # a normal, and a picture's up


class Solid(NamedTuple):
    """A shape's triangles, as the arrays that `add_mesh` takes."""

    positions: F64
    indices: Ints
    normals: F64
    uvs: F64

    def turned(self, rotation: F64) -> "Solid":
        return self._replace(positions=self.positions @ rotation.T, normals=self.normals @ rotation.T)


def box(size: F64) -> Solid:
    """Each face shows the whole picture."""
    return _joined(*(_face(normal, up, size, normal / 2) for normal, up in _FACES))


def plane(size: F64) -> Solid:
    return _face(_Y, -_Z, np.array((size[0], 0, size[1])), np.zeros(3))


def sphere(radius: float, segments: int) -> Solid:
    normals = _arc(0, np.pi, -(-segments // 2))
    return _revolved(radius * normals, normals, segments)


def capsule(radius: float, height: float, segments: int) -> Solid:
    rings = -(-segments // 4)
    normals = np.concatenate((_arc(0, np.pi / 2, rings), _arc(np.pi / 2, np.pi, rings)))
    outline = radius * normals
    outline[:, 1] += np.repeat((1, -1), rings + 1) * (height / 2 - radius)
    return _revolved(outline, normals, segments)


def frustum(top: float, bottom: float, height: float, segments: int) -> Solid:
    """A cylinder or a cone, by the radii of its two ends."""
    # A cone's normals turn quickly near its tip, where triangles as long as its side would show as facets.
    shares = np.linspace(0, 1, 2 if top == bottom else max(segments // 4, 2))[:, None] ** 2
    outline = (1 - shares) * (top, height / 2) + shares * (bottom, -height / 2)
    normal = np.array((height, bottom - top)) / np.hypot(height, bottom - top)
    caps = (_cap(radius, side * height / 2, segments) for radius, side in ((top, 1), (bottom, -1)) if radius)
    return _joined(_revolved(outline, np.tile(normal, (len(outline), 1)), segments), *caps)


def _face(normal: F64, up: F64, size: F64, centre: F64) -> Solid:
    positions = (centre + (_CORNERS - 0.5) @ (np.cross(up, normal), -up)) * size
    return Solid(positions, _QUAD, np.tile(normal, (4, 1)), _CORNERS)


def _arc(start: float, end: float, steps: int) -> F64:
    """Distances from the axis and heights, at angles from the top. Rounding makes those at the poles exactly 0."""
    angles = np.linspace(start, end, steps + 1)
    return np.column_stack((np.sin(angles), np.cos(angles))).round(15)


def _revolved(outline: F64, normals: F64, segments: int) -> Solid:
    """An outline that runs downwards, turned about the axis. The picture's middle faces +Z, and its seam -Z."""
    x, z = _arc(-np.pi, np.pi, segments).T
    directions = np.column_stack((x, np.ones_like(x), z))
    positions, normals = ((directions[:, None] * each[:, (0, 1, 0)]).reshape(-1, 3) for each in (outline, normals))
    along = np.append(0, np.linalg.norm(np.diff(outline, axis=0), axis=1).cumsum())
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, segments + 1), along / along[-1], indexing="ij"), axis=-1)
    rows = len(outline)
    first = (np.arange(segments)[:, None] * rows + np.arange(rows - 1)).ravel()
    triangles = (first[:, None, None] + np.array((0, 1, rows + 1, rows))[_QUAD]).reshape(-1, 3)
    corners = positions[triangles]
    has_area = (corners != np.roll(corners, 1, axis=1)).any(axis=2).all(axis=1)
    return Solid(positions, triangles[has_area], normals, uvs.reshape(-1, 2))


def _cap(radius: float, height: float, segments: int) -> Solid:
    side = 1 if height > 0 else -1
    disc = _revolved(np.array([(0, height), (radius, height)][::side]), np.array([(0.0, side)] * 2), segments)
    return disc._replace(uvs=0.5 + disc.positions[:, ::2] * (1, side) / (2 * radius))


def _joined(*parts: Solid) -> Solid:
    firsts = np.cumsum([0, *(len(part.positions) for part in parts)])
    shifted = (part._replace(indices=part.indices + first) for part, first in zip(parts, firsts, strict=False))
    return Solid(*map(np.concatenate, zip(*shifted, strict=True)))
