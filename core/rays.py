"""Rays as users give them, and what they hit."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import F32, F64, U32, Bools, Floats
from .checks import as_array, as_floats
from .dataclass import dataclass
from .errors import UsageError


@dataclass(frozen=True, slots=True, eq=False)
class RayHits:
    """What each ray met first. The arrays lead with the shape that the rays have."""

    distance: F64  # inf where there is nothing
    position: F64  # in the world; NaN
    normal: F32  # as the `normal` output has it, for the side that was hit; 0
    id: U32  # 0
    face: NDArray[np.int32]  # -1

    @property
    def hit(self) -> Bools:
        """Which rays met something."""
        return np.isfinite(self.distance)


class Rays(NamedTuple):
    """Arrays with a row for each ray."""

    origins: Floats
    directions: Floats
    near: Floats
    far: Floats


def as_rays(origins: object, directions: object, near: object, far: object) -> tuple[Rays, tuple[int, ...]]:
    """Checked, broadcast and flattened, with the shape that they had. They may share the caller's memory."""
    vectors = _as_vectors(origins, "origins"), _as_vectors(directions, "directions")
    limits = _as_distances(near, "min_distance"), _as_distances(far, "max_distance")
    x, y, z = np.moveaxis(vectors[1], -1, 0)
    if (zero := (x == 0) & (y == 0) & (z == 0)).any():
        raise UsageError(f"directions{_first(zero)} is zero, so it points nowhere. Leave that ray out.")
    try:
        shape = np.broadcast_shapes(*[each.shape[:-1] for each in vectors], *[each.shape for each in limits])
    except ValueError:
        shapes = ", ".join(str(each.shape) for each in (*vectors, *limits))
        raise UsageError(
            f"origins, directions, min_distance and max_distance have the shapes {shapes}, which do not broadcast. "
            "Pass one of each for every ray, or one for all."
        ) from None
    rays = Rays(
        *[np.broadcast_to(each, (*shape, 3)).reshape(-1, 3) for each in vectors],
        *[np.broadcast_to(each, shape).reshape(-1) for each in limits],
    )
    return rays, shape


def _as_vectors(value: object, name: str) -> Floats:
    array = as_array(value, name)
    if array.shape == (0,):
        array = array.reshape(0, 3)
    if array.shape[-1:] != (3,):
        raise UsageError(f"{name} has shape {array.shape}. Pass an array of shape (N, 3), or any that ends in 3.")
    if array.dtype == np.float32:
        return as_floats(array, array.shape, name)
    return as_floats(array, array.shape, name, scalar=np.float64)


def _as_distances(value: object, name: str) -> F64:
    array = np.asarray(as_array(value, name), np.float64)
    if (wrong := ~(array >= 0)).any():
        raise UsageError(f"{name}{_first(wrong)} is {array[wrong][0]:g}. Pass a distance of at least 0, or inf.")
    return array


def _first(marked: Bools) -> list[int] | str:
    return np.argwhere(marked)[0].tolist() or ""
