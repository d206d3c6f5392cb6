"""Knowing trimesh's own vertex normals, which round off every sharp edge, by their value.

They are the faces' normals, weighted by angle. trimesh carries them along when a mesh is stretched, which changes the
angles, so the stretch that would explain them is looked for too. Before 5.2, it carries them as if they were edges.
"""

from collections.abc import Callable

import numpy as np

from ...core.arrays import F64, Bools, Floats, Ints

_TOLERANCE = 1e-9  # below a file's rounding, so the same normals count as given when a file holds them
_SAMPLES = 64  # vertices to which a stretch is fitted
_MOST_STEPS, _LONGEST_STEP, _PROBE = 24, 0.4, 1e-6
_STRAINS = np.array([np.outer(one, other) + np.outer(other, one) for one in np.eye(3) for other in np.eye(3)])[
    [0, 1, 2, 4, 5]  # a change of size is left out, since it changes no angle
]
_Carry = Callable[[F64], Floats]  # from a stretch, to the matrix that takes normals that were made under it back


def are_computed(normals: F64, vertices: F64, faces: Ints) -> bool:
    def errors(stretch: F64, carry: _Carry) -> F64:
        made, stable = _by_angle(vertices, faces, stretch, carry)
        return np.where(stable, abs(made - normals).max(axis=1), 0)

    if (plain := errors(np.eye(3), np.transpose)).max(initial=0) <= _TOLERANCE:
        return True
    if not np.isfinite(plain).all():
        return False
    worst = plain.argsort()[-_SAMPLES:]
    worst = worst[plain[worst] > 0]
    used, around = np.unique(faces[np.isin(faces, worst).any(axis=1)], return_inverse=True)
    for carry in np.transpose, np.linalg.inv:
        stretch = _fitted(normals[worst], used.searchsorted(worst), vertices[used], around.reshape(-1, 3), carry)
        if stretch is not None and errors(stretch, carry).max() <= _TOLERANCE:
            return True
    return False


def _fitted(normals: F64, chosen: Ints, vertices: F64, faces: Ints, carry: _Carry) -> F64 | None:
    """The stretch under which the chosen vertices get these normals, by Gauss and Newton's method."""

    def residuals(stretch: F64) -> F64:
        return (_by_angle(vertices, faces, stretch, carry)[0][chosen] - normals).ravel()

    stretch = np.eye(3)
    for _ in range(_MOST_STEPS):
        if abs(left := residuals(stretch)).max() <= _TOLERANCE / 100:
            return stretch
        slopes = np.stack([residuals(stretch + _PROBE * stretch @ each) - left for each in _STRAINS], axis=1) / _PROBE
        step = np.tensordot(np.linalg.lstsq(slopes, -left, rcond=1e-5)[0], _STRAINS, 1)
        stretch = stretch + stretch @ step / max(np.linalg.norm(step) / _LONGEST_STEP, 1)
    return None


def _by_angle(vertices: F64, faces: Ints, stretch: F64, carry: _Carry) -> tuple[F64, Bools]:
    """Normals that were made under a stretch, as they are without it, and which of them rounding does not decide."""
    corners = (vertices @ stretch)[faces]
    leaving = np.roll(corners, -1, axis=1) - corners
    across = np.cross(leaving[:, 0], leaving[:, 1])
    areas = np.linalg.norm(across, axis=1, keepdims=True)
    angles = np.arctan2(areas, -(leaving * np.roll(leaving, 1, axis=1)).sum(axis=2))
    sums = np.zeros((len(vertices), 3))
    np.add.at(sums, faces, angles[..., None] * (across / np.maximum(areas, 1e-300))[:, None])
    stable = np.linalg.norm(sums, axis=1) > 1e-3  # or else opposite faces cancel
    stable[faces[(angles.min(axis=1) < 1e-3) | (areas[:, 0] <= 1e-12)]] = False
    sums = sums @ carry(stretch)
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-300), stable
