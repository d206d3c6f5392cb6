"""Turning what callers pass into what the renderer works with, or into a `UsageError`."""

import math
import operator
from collections.abc import Collection
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from .arrays import F32, Array, Bools
from .errors import UsageError

Shape = tuple[int | None, ...]  # None: any length
Limits = tuple[float, float]
ANY: Limits = (-math.inf, math.inf)
POSITIVE: Limits = (0.0, math.inf)
UNIT: Limits = (0.0, 1.0)

T = TypeVar("T")
Float = TypeVar("Float", np.float32, np.float64)

_LARGEST = float(np.finfo(np.float32).max)
_MANY = 1 << 17  # numbers, which no longer fit a processor's nearer caches
_AFFINE_ROW = np.array((0, 0, 0, 1), np.float32)
_AFFINE_BYTES = {size: _AFFINE_ROW.astype(f"f{size}").tobytes() for size in (4, 8)}


def as_array(value: object, name: str, kinds: str = "fiub") -> Array:
    """An array of one of these dtype kinds, which may share the caller's memory."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError) as error:
        raise UsageError(f"Cannot read {name} as an array: {error}") from None
    if array.size and array.dtype.kind not in kinds:
        wanted = "numbers" if "f" in kinds else "integers" if "b" not in kinds else "booleans"
        raise UsageError(f"{name} must be {wanted}, not {_describe(value)}.")
    return array


def require_shape(array: Array, shape: Shape, name: str) -> None:
    if array.shape == shape or (shape[:1] == (None,) and array.ndim and array.shape[1:] == shape[1:]):
        return
    if array.ndim != len(shape) or any(want not in (None, got) for want, got in zip(shape, array.shape, strict=True)):
        wanted = str(shape).replace("None", "N") if shape else "() (a single number)"
        raise UsageError(f"{name} has shape {array.shape}. Pass an array of shape {wanted}.")


def as_floats(
    value: object, shape: Shape, name: str, limits: Limits = ANY, scalar: type[Float] = np.float32
) -> NDArray[Float]:
    """Finite floats within limits. The result may share the caller's memory."""
    array = as_array(value, name)
    require_shape(array, shape, name)
    if array.dtype != scalar:
        with np.errstate(over="ignore"):
            array = array.astype(scalar)
    floats = np.asarray(array, scalar)
    is_long_run = floats.size >= _MANY and floats.flags.c_contiguous
    if is_long_run and limits == ANY and scalar is np.float32 and math.isfinite(np.einsum("i->", floats.ravel())):
        return floats  # after one pass over them, where their least and greatest take two
    low, high = max(limits[0], -_LARGEST), min(limits[1], _LARGEST)
    if floats.size and not (floats.min() >= low and floats.max() <= high):  # NaN fails both
        place = tuple(np.argwhere(~((floats >= low) & (floats <= high)))[0].tolist())
        raise UsageError(f"{name}{list(place) or ''} is {floats[place]:g}. Pass {_describe_limits(limits)}.")
    return floats


def as_number(value: object, name: str, limits: Limits = ANY) -> float:
    if type(value) is float and limits[0] <= value <= limits[1] and abs(value) <= _LARGEST:
        return value
    return float(as_floats(value, (), name, limits, np.float64))


def as_integer(value: object, name: str, low: int, high: int) -> int:
    if isinstance(value, int | np.integer) and not isinstance(value, bool) and low <= value <= high:
        return operator.index(value)
    raise UsageError(f"{name} is {_describe(value)}. Pass an integer from {low:,} to {high:,}.")


def as_integers(value: object, shape: Shape, name: str, low: int, high: int) -> NDArray[np.int64]:
    array = as_array(value, name, "iu")
    require_shape(array, shape, name)
    integers = array.astype(np.int64)
    if integers.size and not (integers.min() >= low and integers.max() <= high):
        place = tuple(np.argwhere((integers < low) | (integers > high))[0].tolist())
        raise UsageError(f"{name}{list(place) or ''} is {array[place]}. Pass integers from {low:,} to {high:,}.")
    return integers


def as_bool(value: object, name: str) -> bool:
    if isinstance(value, int | np.integer | np.bool_) and value in (0, 1):
        return bool(value)
    raise UsageError(f"{name} is {_describe(value)}. Pass True or False.")


def as_bools(value: object, count: int, name: str) -> Bools:
    return np.asarray(one_or_each(as_array(value, name, "biu"), (count,), name), np.bool_)


def one_or_each(value: object, shape: tuple[int, ...], name: str) -> Array:
    """Values for `shape[0]` objects, given either one for each or one for all."""
    array = as_array(value, name)
    if array.shape not in (shape, shape[1:]):
        raise UsageError(f"{name} has shape {array.shape}. Pass shape {shape}, or {shape[1:]} to set all alike.")
    return np.broadcast_to(array, shape)


def as_choice(value: object, choices: Collection[T], name: str) -> T:
    if isinstance(value, str | int):
        for choice in choices:
            if choice == value:
                return choice
    raise UsageError(f"{name} is {_describe(value)}. Choose from {', '.join(map(str, choices))}.")


def require_type(value: object, kind: type, name: str) -> None:
    if not isinstance(value, kind):
        raise UsageError(f"{name} is {_describe(value)}. Pass a value of type {kind.__name__}.")


def require_keywords(given: Collection[str], known: Collection[str], call: str) -> None:
    """For a call that passes its `**keywords` on."""
    for name in given:
        if name not in known:
            raise UsageError(f"{call} has no keyword {name!r}. Choose from {', '.join(known)}.")


def as_size(value: object, limit: int, name: str = "size") -> tuple[int, int]:
    array = as_array(value, name, "iu")
    require_shape(array, (2,), name)
    width, height = array.tolist()
    if min(width, height) < 1 or max(width, height) > limit:
        raise UsageError(f"{name} is {width}x{height}. Each side must be from 1 to the limit of {limit}.")
    return width, height


def as_colors(value: object, leading: Shape, name: str, limits: Limits = POSITIVE) -> F32:
    """RGB or RGBA, as a new RGBA array. Where the limits allow more than 1, that takes floats."""
    array = as_array(value, name)
    shape = (*leading, 3 if array.shape[-1:] == (3,) else 4)
    require_shape(array, shape, name)
    if array.size and (limits == UNIT or array.dtype.kind in "iu") and 1 < (most := array[..., :3].max()) <= 255:
        raise UsageError(f"{name} reaches {most:g}. Pass numbers from 0 to 1: divide a colour of 0-255 by 255.")
    colors = as_floats(array, shape, name, limits)
    rgba = np.ones((*colors.shape[:-1], 4), np.float32)
    rgba[..., : colors.shape[-1]] = colors
    as_floats(rgba[..., 3], leading, f"The alpha of {name}", UNIT)
    return rgba


def as_transform(value: object, name: str = "transform", scalar: type[Float] = np.float32) -> NDArray[Float]:
    return _affine(as_floats(value, (4, 4), name, scalar=scalar), name)


def as_transforms(
    value: object, count: int | None, name: str = "transforms", scalar: type[Float] = np.float32
) -> NDArray[Float]:
    array = as_array(value, name)
    if array.shape == (0,):
        array = array.reshape(0, 4, 4)
    return _affine(as_floats(array, (count, 4, 4), name, scalar=scalar), name)


def _affine(matrices: NDArray[Float], name: str) -> NDArray[Float]:
    last = matrices[..., 3, :]
    if _is_repeated(last, _AFFINE_BYTES[last.itemsize]):
        return matrices
    # Compared column by column, which is several times quicker than broadcasting over rows of four.
    if any((last[..., column] != value).any() for column, value in enumerate(_AFFINE_ROW)):
        wrong = (abs(last - _AFFINE_ROW) > 1e-4).any(axis=-1)
        if wrong.any():
            place = tuple(np.argwhere(wrong)[0].tolist())
            raise UsageError(
                f"{name}{list(place) or ''} has the last row {last[place].tolist()}, not [0, 0, 0, 1]. "
                "The translation belongs in [:3, 3]: the matrix may need transposing."
            )
        matrices = matrices.copy()
        matrices[..., 3, :] = _AFFINE_ROW
    return matrices


def _is_repeated(rows: Array, row: bytes) -> bool:
    """Bit for bit. NumPy gathers 16 bytes as quickly as 4, if they are one complex number."""
    return rows.strides[-1] == rows.itemsize and rows.view(np.complex128).tobytes() == row * (rows.nbytes // len(row))


def _describe(value: object) -> str:
    if isinstance(value, np.ndarray):
        return f"an array of {value.dtype}"
    text = repr(value)
    return text if len(text) <= 60 else f"a {type(value).__name__}"


def _describe_limits(limits: Limits) -> str:
    low, high = limits
    if high < math.inf:
        return f"a number from {low:g} to {high:g}"
    return f"a finite number of at least {low:g}" if low > -math.inf else "a finite number"
