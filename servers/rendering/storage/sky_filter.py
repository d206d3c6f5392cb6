"""Pre-filtering a panorama into a cube with one level for each roughness (Karis's split sum).

A lobe about the view direction depends only on the angle between two directions. Between two rows of a panorama it
is therefore a circular convolution along the row, which an FFT does exactly: there is no sampling noise.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import F32, F64, Floats
from ....core.disk_cache import cached, source_of

LEVELS = (
    5  # roughness 0, 1/4 ... 1, as `indirect.glsl` expects. The last lobe is a cosine, so it is the irradiance too.
)
_CUBE_SIZE = 256
_ROWS = (128, 64, 48, 32)  # of the panorama that each rough level is convolved on
_MAIN_LIGHT_COSINE = np.cos(np.radians(25))
LUMINANCE = (0.2126, 0.7152, 0.0722)
_STORED = np.dtype(
    [
        *[(f"level {level}", np.float16, (6, _CUBE_SIZE >> level, _CUBE_SIZE >> level, 4)) for level in range(LEVELS)],
        ("main light", np.float32, (2, 3)),
    ]
)


class FilteredSky(NamedTuple):
    """A sky's light, blurred for each roughness."""

    levels: list[NDArray[np.float16]]  # each (6, size, size, 4)
    main_direction: F64  # towards the brightest part above the horizon
    main_irradiance: F64  # that part's, on a surface facing it


def filter_sky(panorama: F32) -> FilteredSky:
    inputs = source_of(__name__), repr(panorama.shape).encode(), panorama.data
    stored = np.frombuffer(cached("skies", inputs, _STORED.itemsize, lambda: _filter(panorama[..., :3])), _STORED)[0]
    levels = [stored[f"level {level}"] for level in range(LEVELS)]
    return FilteredSky(levels, *stored["main light"].astype(np.float64))


def _filter(panorama: F32) -> bytes:
    sharp = resized_panorama(panorama, 2 * _CUBE_SIZE) if len(panorama) > 2 * _CUBE_SIZE else panorama
    blurred = [_convolved(resized_panorama(sharp, rows), level / (LEVELS - 1)) for level, rows in enumerate(_ROWS, 1)]
    cubes = [_cube(source, _CUBE_SIZE >> level) for level, source in enumerate([sharp, *blurred])]
    return np.array((*cubes, _main_light(resized_panorama(sharp, len(blurred[1])), blurred[1])), _STORED).tobytes()


def _polar_angles(rows: int) -> F64:
    return (np.arange(rows) + 0.5) * np.pi / rows


def _row_edges(rows: int) -> F64:
    """Edges spaced by solid angle, so that the difference of two is in proportion to the row's."""
    return -np.cos(np.linspace(0, np.pi, rows + 1))


def resized_panorama(panorama: F32, rows: int) -> F32:
    """Means over solid angle, so that a small sun keeps its energy."""
    height, width = panorama.shape[:2]
    columns = _rebinned(panorama.swapaxes(0, 1), np.linspace(0, 1, width + 1), np.linspace(0, 1, 2 * rows + 1))
    return _rebinned(columns.swapaxes(0, 1), _row_edges(height), _row_edges(rows))


def _rebinned(values: F32, old_edges: F64, new_edges: F64) -> F32:
    """The means of a step function, given along the first axis, over other steps."""
    edges = np.union1d(old_edges, new_edges)
    source = np.searchsorted(old_edges, edges[:-1], side="right") - 1
    starts = np.searchsorted(edges, new_edges[:-1])
    shares = np.diff(edges) / np.repeat(np.diff(new_edges), np.diff(starts, append=len(source)))
    return np.add.reduceat(values[source] * shares.astype(np.float32)[:, None, None], starts)


def _convolved(panorama: F32, roughness: float) -> F32:
    rows, columns = panorama.shape[:2]
    polar, around = _polar_angles(rows), np.cos(np.arange(columns) * 2 * np.pi / columns).astype(np.float32)
    solid_angles, alpha2 = np.diff(_row_edges(rows)).astype(np.float32)[:, None], roughness**4
    heights, radii = np.cos(polar).astype(np.float32)[:, None], np.sin(polar).astype(np.float32)[:, None]
    spectra = np.fft.rfft(panorama.astype(np.float64), axis=1)
    result = np.empty_like(spectra)
    for row in range(rows):
        n_l = heights[row] * heights + radii[row] * radii * around
        lobe = np.maximum(n_l, 0) * solid_angles / np.square((1 + n_l) / 2 * (alpha2 - 1) + 1)  # GGX, at (N.H)^2
        kernel = np.fft.rfft(lobe.astype(np.float64), axis=1).real
        result[row] = np.einsum("rf,rfc->fc", kernel / kernel[:, 0].sum(), spectra)
    return np.fft.irfft(result, columns, axis=1).clip(0).astype(np.float32)


def _cube(panorama: F32, size: int) -> NDArray[np.float16]:
    s, t = np.meshgrid(*[(np.arange(size, dtype=np.float32) + 0.5) * 2 / size - 1] * 2)
    one = np.ones_like(s)
    faces = [(one, -t, -s), (-one, -t, s), (s, one, t), (s, -one, -t), (s, -t, one), (-s, -t, -one)]
    x, y, z = np.array(faces, np.float64).swapaxes(0, 1)  # in single precision, angles differ between processors
    rows, columns = panorama.shape[:2]
    u = ((0.5 + np.arctan2(z, x) / (2 * np.pi)) * columns - 0.5).astype(np.float32)
    v = (np.arctan2(np.hypot(x, z), y) / np.pi * rows - 0.5).clip(0, rows - 1).astype(np.float32)
    left, top = np.floor(u), np.floor(v)
    texels = panorama.reshape(-1, 3)

    def along_row(row: Floats) -> Floats:
        a, b = (texels.take(row.astype(int) * columns + (left + step).astype(int) % columns, axis=0) for step in (0, 1))
        return a + (b - a) * (u - left)[..., None]

    above, below = along_row(top), along_row(np.minimum(top + 1, rows - 1))
    cube = np.ones((6, size, size, 4), np.float16)
    cube[..., :3] = np.minimum(above + (below - above) * (v - top)[..., None], np.finfo(np.float16).max)
    return cube


def _main_light(panorama: F32, blurred: F32) -> tuple[F64, F64]:
    rows, columns = panorama.shape[:2]
    polar, azimuth = np.meshgrid(_polar_angles(rows), _polar_angles(columns) * 2 - np.pi, indexing="ij")
    directions = np.stack((np.sin(polar) * np.cos(azimuth), np.cos(polar), np.sin(polar) * np.sin(azimuth)), axis=-1)
    peak = directions.reshape(-1, 3)[(blurred[: rows // 2] @ LUMINANCE).argmax()]
    solid_angles = np.diff(_row_edges(rows))[:, None] * 2 * np.pi / columns
    flux = panorama * (solid_angles * (directions @ peak > _MAIN_LIGHT_COSINE))[..., None]
    direction = np.einsum("rc,rca->a", flux @ LUMINANCE, directions) + 1e-20 * peak
    direction /= np.linalg.norm(direction)
    return direction, np.einsum("rc,rca->a", directions @ direction, flux)
