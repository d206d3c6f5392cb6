"""Cube maps, for a renderer whose materials read flat images and whose skies are panoramas."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ....core.arrays import F32, F64, U8, Array, Floats, Ints
from ....core.color import srgb_to_linear

# For the faces +X, -X, +Y, -Y, +Z and -Z of OpenGL's cube: where its picture's right and down point, and its normal.
_FACES = np.array(
    [
        [(0, 0, -1), (0, -1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, -1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, 1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, -1), (0, -1, 0)],
        [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, -1)],
    ],
    np.float64,
)
_SEAMS = np.array([(1, 1, 0), (1, -1, 0), (1, 0, 1), (1, 0, -1), (0, 1, 1), (0, 1, -1)], np.float64)  # their normals
_TOLERANCE = 0.02  # how far an edge's middle may miss its texel, on a face that is 2 wide
_MOST_SPLITS = 16
_LINEAR = srgb_to_linear(np.arange(256) / 255).astype(np.float32)
_PANORAMA_WIDTHS = 1024, 2048  # the least and the most


def wrapped(corners: F64, shape: tuple[int, ...]) -> tuple[F64, F64]:
    """Triangles, cut so that UVs can stand in for a cube map whose image has this shape. Returns them, and the UVs.

    `corners` is (triangles, 3, columns), and its first three columns are the directions that the cube is read in.
    """
    for seam in _SEAMS:
        corners = _split(corners, partial(_crossing, seam))
    corners = _split(corners, _bent)
    faces = _faces_of(corners[..., :3].sum(axis=1))[:, None]
    return corners, _texels(corners[..., :3], faces, shape) / (shape[1], shape[0])


def panorama(pixels: Array) -> F32:
    """A skybox as linear light. MuJoCo turns its cube from Y up to Z up, just as a Z-up scene turns its sky."""
    width = int(np.clip(4 * pixels.shape[1], *_PANORAMA_WIDTHS))
    longitude = ((np.arange(width, dtype=np.float32) + 0.5) / width - 0.5) * 2 * np.pi
    colors = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., :1].repeat(3, axis=2)
    polar = (np.arange(width // 2, dtype=np.float32) + 0.5) / (width // 2) * np.pi
    light = np.empty((width // 2, width, 3), np.float32)
    for band, angles in zip(np.split(light, 32), np.split(polar[:, None], 32), strict=True):  # each fits the cache
        across = np.sin(angles)
        directions = np.stack(
            np.broadcast_arrays(across * np.cos(longitude), np.cos(angles), across * np.sin(longitude)), -1
        )
        band[:] = _LINEAR.take(_bilinear(colors, _texels(directions, _faces_of(directions), pixels.shape)))
    return light


def _bilinear(pixels: Array, texels: F64) -> U8:
    height, width = pixels.shape[:2]
    places = np.maximum(texels - 0.5, 0)
    first = places.astype(np.intp)
    right, down = np.split((places - first).astype(np.float32), 2, axis=-1)
    starts, flat = first[..., 1] * width + first[..., 0], pixels.reshape(height * width, -1)
    a, b, c, d = (flat.take(starts + step, axis=0, mode="clip").astype(np.float32) for step in (0, 1, width, width + 1))
    top, bottom = a + right * (b - a), c + right * (d - c)
    return (top + down * (bottom - top) + 0.5).astype(np.uint8)


def _faces_of(directions: Floats) -> Ints:
    return (directions @ _FACES[:, 2].T.astype(directions.dtype)).argmax(axis=-1)


def _on_faces(directions: Floats, faces: Ints) -> F64:
    """From -1 to 1, right and down."""
    local = np.einsum("...ij,...j->...i", _FACES.astype(directions.dtype).take(faces, axis=0), directions)
    return (local[..., :2] / np.maximum(local[..., 2:], 1e-30)).clip(-1, 1)


def _texels(directions: Floats, faces: Ints, shape: tuple[int, ...]) -> F64:
    """Columns and rows of the image, no nearer to a face's border than the middle of its last texel."""
    side = shape[1]
    texels = 0.5 + (_on_faces(directions, faces) + 1) * ((side - 1) / 2)
    texels[..., 1] += faces * side * (shape[0] > side)
    return texels


def _crossing(seam: F64, starts: F64, ends: F64) -> tuple[F64, F64]:
    first, second = starts[..., :3] @ seam, ends[..., :3] @ seam
    crosses = (first * second < 0) & (np.minimum(abs(first), abs(second)) > 1e-6 * abs(first - second))
    return crosses.astype(np.float64), abs(second) / np.where(crosses, abs(first) + abs(second), 1)


def _bent(starts: F64, ends: F64) -> tuple[F64, F64]:
    """A cube map is projective, and UVs are linear."""
    first, second = starts[..., :3], ends[..., :3]
    faces = _faces_of(first + second)
    misses = abs(_on_faces(first + second, faces) - (_on_faces(first, faces) + _on_faces(second, faces)) / 2)
    return misses.max(axis=-1) - _TOLERANCE, np.full(faces.shape, 0.5)


def _split(corners: F64, judge: Callable[[F64, F64], tuple[F64, F64]]) -> F64:
    """Cut edges until none needs it. `judge` gives each edge's need, if above 0, and the share of its start in the cut.

    It sees the edge alone, so the triangles on both sides agree, and no crack opens.
    """
    finished = []
    for _ in range(_MOST_SPLITS):
        needs, shares = judge(corners, np.roll(corners, -1, axis=1))
        is_cut = needs.max(axis=1) > 0
        finished.append(corners[~is_cut])
        cut, edges = np.flatnonzero(is_cut), needs[is_cut].argmax(axis=1)
        start, end, apex = (corners[cut, (edges + step) % 3] for step in range(3))
        middle = (share := shares[cut, edges, None]) * start + (1 - share) * end
        corners = np.concatenate([np.stack((start, middle, apex), axis=1), np.stack((middle, end, apex), axis=1)])
        if not len(corners):
            break
    return np.concatenate([*finished, corners])
