"""The demo's pictures of stone, marble and surroundings. All are in linear light."""

import numpy as np

from ...core.arrays import F32, F64, Bools
from . import glass
from .shapes import Points, in_space

MASONRY_SIZE = 6  # metres, after which it repeats
_COURSE = 0.375  # the height of a stone; it is twice as long


def masonry() -> tuple[F32, F32]:
    """The colour and the normal map of a wall of worn blocks."""
    per_metre = 64
    texels = glass.grid(MASONRY_SIZE * 1j, MASONRY_SIZE + 0j, per_metre) / _COURSE
    course = np.floor(texels.imag)
    along = (texels.real + course + 0.4 * np.sin(2.4 * course)) / 2
    block = (np.floor(along) % (MASONRY_SIZE / _COURSE / 2) * 7 + course * 23).astype(int)
    to_joint = _COURSE * np.minimum(2 * glass.to_whole(along), glass.to_whole(texels.imag))
    wear = _clouds(len(texels), 1.4)
    face = np.clip((to_joint - 0.004 + 0.003 * wear) / 0.025, 0, 1)

    tones = np.random.default_rng(1).uniform(0.55, 0.9, 97)[block % 97]
    height = 0.014 * np.sqrt(face) + 0.007 * wear  # in metres
    down, right = (per_metre / 2 * (np.roll(height, -1, axis) - np.roll(height, 1, axis)) for axis in (0, 1))
    normals = in_space(-right + 1j * down, 1.0)
    normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
    color = (tones + 0.07 * wear) * (0.35 + 0.65 * face)
    return color.clip(0, 1).astype(np.float32), (normals / 2 + 0.5).astype(np.float32)


def marble(ground: Points) -> F64:
    """Dark and light tiles laid on the diagonal, at a square grid of points in metres."""
    is_dark = _is_dark(ground)
    veins = np.exp(-6 * abs(np.sin(2.5 * _clouds(len(ground), 1.8) + 2 * is_dark)))
    return np.where(is_dark, 0.012 + 0.018 * veins, 0.075 - 0.025 * veins)


def panorama() -> F64:
    """What metal and glass reflect: a rose at each end of the nave, clear windows between, and the floor."""
    angles = glass.grid(-np.pi + 0.5j * np.pi, np.pi - 0.5j * np.pi, 160 / np.pi)  # longitude + latitude * 1j
    longitude, latitude = angles.real[..., None], angles.imag[..., None]
    ground = np.exp(1j * angles.real) * 1.5 / np.tan(np.minimum(angles.imag, -0.05))
    floor = (0.012 + 0.1 * ~_is_dark(ground))[..., None] * (1.0, 0.7, 0.6) * -np.sin(latitude)
    dusk = np.where(latitude > 0, np.cos(latitude) * (0.05, 0.065, 0.085), floor + 0.01)
    bay = glass.to_whole(longitude * 4 / np.pi + 0.5)
    windows = (latitude > 0.15) & (latitude < 0.75 - 8 * bay**2) & (bay < 0.15) & (abs(np.sin(longitude)) < 0.6)
    daylight = np.where(np.cos(longitude) > 0, (1.0, 0.62, 0.3), (0.25, 0.45, 1.0))
    ahead, behind = ((angles - centre) / 0.62 for centre in (-np.pi / 2 + 0.45j, np.pi / 2 + 0.5j))
    roses = 4 * glass.rose_color(ahead) + 1.5 * glass.rose_color(behind)
    return dusk + roses + 3 * daylight * windows


def _is_dark(ground: Points) -> Bools:
    diagonal = ground * (0.5 + 0.5j)
    return (np.floor(diagonal.real) + np.floor(diagonal.imag)) % 2 == 1


def _clouds(side: int, smoothness: float) -> F64:
    """Noise that tiles, with a deviation of 1."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)) * side
    white = np.fft.rfft2(np.random.default_rng(side).normal(size=(side, side)))
    noise = np.fft.irfft2(white * (frequency > 0) / (frequency + 8) ** smoothness, (side, side))
    return noise / noise.std()
