"""2D transforms and cameras. Inside, a transform is the top two rows of its matrix, as six numbers."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F64
from ....core.checks import as_array, as_floats, as_number
from ....core.dataclass import dataclass
from ....core.errors import UsageError
from .values import COORDINATES, FAR, Numbers, as_numbers

Affine = Numbers
IDENTITY: Affine = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)
MOST_COMPOSED = FAR**2  # the largest number in a product of transforms; its square still fits a float32

T = TypeVar("T", Numbers, F64)


def transform_2d(position: ArrayLike = (0, 0), rotation: ArrayLike = 0, scale: ArrayLike = 1) -> F64:
    """A (3, 3) matrix that scales, turns clockwise by degrees, and then moves.

    For (N, 3, 3), pass (N, 2) positions, N rotations, or (N, 2) or (N, 1) scales.
    """
    given = {"position": position, "rotation": rotation, "scale": scale}
    arrays = {name: as_array(value, name) for name, value in given.items()}
    move, turn, grow = (as_floats(each, each.shape, name, COORDINATES, np.float64) for name, each in arrays.items())
    try:
        (x, y), turn = np.moveaxis(move, -1, 0), np.radians(turn)
        wide, high = np.moveaxis(np.broadcast_to(grow, (*grow.shape[:-1], 2)), -1, 0)
        cos, sin = np.cos(turn), np.sin(turn)
        cells = np.broadcast_arrays(cos * wide, -sin * high, x, sin * wide, cos * high, y, 0, 0, 1)
    except ValueError:
        raise UsageError(
            f"position, rotation and scale have the shapes {move.shape}, {turn.shape} and {grow.shape}. "
            "Pass (2,), () and () or (2,) for one transform, or (N, 2), (N,) and (N, 1) or (N, 2) for many."
        ) from None
    return np.stack(cells, axis=-1).reshape(*cells[0].shape, 3, 3)


@dataclass(frozen=True, slots=True)
class Camera2D:
    """Shows `center` in the middle of the picture, enlarged by `zoom`. The camera turns clockwise, by degrees."""

    center: tuple[float, float] = (0.0, 0.0)
    zoom: float = 1.0
    rotation: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "center", as_numbers(self.center, 2, "The camera's center"))
        object.__setattr__(self, "zoom", as_number(self.zoom, "The camera's zoom", (1 / FAR, FAR)))
        object.__setattr__(self, "rotation", as_number(self.rotation, "The camera's rotation", COORDINATES))

    def transform(self, size: ArrayLike) -> F64:
        """From the world to a canvas of this size."""
        matrix = transform_2d(np.divide(as_numbers(size, 2, "size"), 2), -self.rotation, self.zoom)
        matrix[:2, 2] -= matrix[:2, :2] @ self.center
        return matrix


def as_camera(value: object) -> Camera2D:
    if not isinstance(value, Camera2D):
        raise UsageError(f"Expected a Camera2D, but got {type(value).__name__}. Make one with vitrail.Camera2D.")
    return value


def as_affines(value: object, leading: tuple[int, ...], name: str = "transform") -> F64:
    """(..., 6) from matrices of shape (3, 3) or (2, 3)."""
    array = as_array(value, name)
    array = array.reshape(0, 3, 3) if array.shape == leading == (0,) else array
    rows = 2 if array.shape[-2:] == (2, 3) else 3
    matrices = as_floats(array, (*leading, rows, 3), name, COORDINATES, np.float64)
    if rows == 3 and (abs(matrices[..., 2, :] - (0, 0, 1)) > 1e-4).any():
        raise UsageError(
            f"The last row of {name} is not [0, 0, 1]. The translation belongs in [:2, 2]: it may need transposing."
        )
    return matrices[..., :2, :].reshape(*leading, 6)


def as_affine(value: object) -> Affine:
    return tuple(as_affines(value, ()).tolist())


def compose(outer: T, inner: T) -> T:
    """The product of two transforms, or of arrays of them."""
    if isinstance(outer, np.ndarray) and isinstance(inner, np.ndarray):
        return np.stack(compose(tuple(outer.T), tuple(inner.T)), axis=-1)
    a, b, x, c, d, y = outer
    e, f, u, g, h, v = inner
    product = a * e + b * g, a * f + b * h, a * u + b * v + x, c * e + d * g, c * f + d * h, c * u + d * v + y
    return product  # pyright: ignore[reportReturnType]


def stepped(scales: F64) -> F64:
    """Scales rounded to eight steps in each octave, so that a smooth zoom seldom needs new glyphs and curves."""
    fraction, exponent = np.frexp(np.clip(scales, 1 / FAR, FAR))
    return np.ldexp(np.round(fraction * 16) / 16, exponent)


def scales_of(affines: F64) -> F64:
    """How much each of the two axes is stretched."""
    return np.hypot(affines[..., :2], affines[..., 3:5])
