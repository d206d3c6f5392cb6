"""Checking what 2D calls are given. Plain tuples take a short way, since programs make these calls in loops."""

import math

import numpy as np

from ....core.arrays import F32, F64, Array, Bools
from ....core.checks import UNIT, Limits, as_array, as_colors, as_floats, as_number, one_or_each

FAR = 1e9  # the largest coordinate; its square, scaled, still fits a float32
COORDINATES: Limits = (-FAR, FAR)
LENGTHS: Limits = (0.0, FAR)
WHITE = (1.0, 1.0, 1.0, 1.0)

Numbers = tuple[float, ...]


def as_numbers(value: object, count: int, name: str) -> Numbers:
    if type(value) is tuple and len(value) == count:
        try:
            if math.hypot(*value) <= FAR:
                return tuple(map(float, value))
        except (TypeError, OverflowError):
            pass
    return tuple(as_floats(value, (count,), name, COORDINATES, np.float64).tolist())


def as_length(value: object, name: str) -> float:
    return float(value) if type(value) is int and 0 <= value <= FAR else as_number(value, name, LENGTHS)


def as_color(value: object, name: str = "color") -> Numbers:
    if type(value) is tuple and 3 <= len(value) <= 4:
        red, green, blue, alpha = (*value, 1.0)[:4]
        plain = {type(red), type(green), type(blue), type(alpha)} <= {int, float}
        if plain and 0 <= red <= 1 and 0 <= green <= 1 and 0 <= blue <= 1 and 0 <= alpha <= 1:
            return red * alpha, green * alpha, blue * alpha, alpha
    return tuple(premultiplied(as_array(value, name), (), name).tolist())


def as_each_color(value: object, count: int, name: str = "colors") -> Numbers | F32:
    """One colour for all, or the four channels of one for each."""
    if value is WHITE:
        return WHITE
    array = as_array(value, name)
    array = array.reshape(0, 4) if array.shape == (0,) and not count else array
    return as_color(value, name) if array.ndim < 2 else premultiplied(array, (count,), name).T


def straight(array: Array, leading: tuple[int, ...], name: str) -> F32:
    return as_colors(np.divide(array, np.float32(255)) if array.dtype == np.uint8 else array, leading, name, UNIT)


def premultiplied(array: Array, leading: tuple[int, ...], name: str) -> F32:
    colors = straight(array, leading, name)
    colors[..., :3] *= colors[..., 3:]
    return colors


def as_rows(value: object, width: int, name: str, count: int | None = None) -> F64:
    """A new (N, width) array of coordinates."""
    array = as_array(value, name)
    array = array.reshape(0, width) if array.shape == (0,) else array
    return as_floats(array.astype(np.float64), (count, width), name, COORDINATES, np.float64)


def as_data(value: object, width: int, name: str, count: int | None = None) -> F64:
    """As `as_rows`, for what people plot: a row with a value that is masked or not finite comes out as all NaN."""
    array = as_array(value, name)
    if array.ndim != 2 or not array.size or not (gaps := ~np.isfinite(array) | _mask_of(value)).any():
        return as_rows(array, width, name, count)
    missing = np.asarray(gaps.any(axis=1))
    rows = as_rows(np.where(missing[:, None], 0, array), width, name, count)
    rows[missing] = np.nan
    return rows


def as_each(value: object, count: int, name: str, limits: Limits = LENGTHS) -> float | F64:
    """One number for all, or a new array of one for each."""
    if type(value) is int and limits[0] <= value <= limits[1]:
        return float(value)
    if as_array(value, name).ndim == 0:
        return as_number(value, name, limits)
    return np.array(as_floats(one_or_each(value, (count,), name), (count,), name, limits, np.float64))


def _mask_of(value: object) -> Bools | bool:
    """Touching `np.ma` imports it, so plain arrays and lists stay away."""
    return np.ma.getmaskarray(value) if type(value) is not np.ndarray and isinstance(value, np.ndarray) else False
