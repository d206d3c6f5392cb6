"""Cameras, as values."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import F64
from .checks import as_floats, as_number, as_transform
from .errors import UsageError

_TINY = 1e-30


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Camera:
    """A pose and a lens. It looks down its own -Z, with +Y up, and its width follows the picture's shape.

    Make one with `look_at`, `perspective`, `orthographic` or `framing`.
    """

    transform: F64  # camera to world, rigid and read-only
    near: float
    far: float
    fov_y: float | None = None  # degrees, for a perspective lens
    height: float | None = None  # metres, for an orthographic one

    def __post_init__(self) -> None:
        if (self.fov_y is None) == (self.height is None):
            raise UsageError("A camera needs either fov_y or height. Use Camera.perspective or Camera.orthographic.")
        checked = {"transform": _rigid(self.transform), "near": as_number(self.near, "The camera's near")}
        if self.height is None:
            checked["fov_y"] = as_number(self.fov_y, "The camera's fov_y, in degrees,", (1e-4, 179.99))
            as_number(self.near, "A perspective camera's near", (_TINY, math.inf))
        else:
            checked["height"] = as_number(self.height, "The camera's height", (_TINY, math.inf))
        endless = self.height is None and isinstance(self.far, float) and self.far == math.inf
        checked["far"] = math.inf if endless else as_number(self.far, "The camera's far")
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.far <= self.near:
            raise UsageError(f"The camera's far ({self.far:g}) is not beyond its near ({self.near:g}). Raise far.")

    @classmethod
    def perspective(cls, transform: ArrayLike, fov_y: float = 45, near: float = 0.05, far: float = 100) -> Self:
        """`far` may be infinite. Any scale in the transform is ignored."""
        return cls(transform=as_transform(transform, scalar=np.float64), fov_y=fov_y, near=near, far=far)

    @classmethod
    def orthographic(cls, transform: ArrayLike, height: float, near: float = 0.05, far: float = 100) -> Self:
        return cls(transform=as_transform(transform, scalar=np.float64), height=height, near=near, far=far)

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike = (0, 1, 0),
        fov_y: float = 45,
        near: float = 0.05,
        far: float = 100,
    ) -> Self:
        """A perspective camera. If it looks along `up`, the top of the picture is towards -Z (or +Y along Z)."""
        eye, target, up = _vector(eye, "eye"), _vector(target, "target"), _vector(up, "up")
        if not (eye != target).any() or not up.any():
            raise UsageError(
                f"A camera at {eye.tolist()} cannot look at {target.tolist()} with up {up.tolist()}. "
                "Pass a target apart from the eye, and an up that is not zero."
            )
        transform = np.eye(4)
        transform[:3, :3], transform[:3, 3] = basis_facing(target - eye, up), eye
        return cls(transform=transform, fov_y=fov_y, near=near, far=far)

    @classmethod
    def framing(
        cls, bounds: ArrayLike, aspect: float = 4 / 3, direction: ArrayLike = (-0.5, -0.35, -1), fov_y: float = 45
    ) -> Self:
        """A camera that looks along `direction` at a box (its lowest and highest corners) and just takes it in."""
        low, high = as_floats(bounds, (2, 3), "bounds", scalar=np.float64)
        aspect = as_number(aspect, "aspect", (_TINY, math.inf))
        aim = cls.look_at((0, 0, 0), _vector(direction, "direction"), fov_y=fov_y)
        half = (high - low) / 2 if (high != low).any() else np.full(3, 0.5)
        radius = float(np.linalg.norm(half))
        corners = (BOX_CORNERS * half) @ aim.transform[:3, :3]
        slopes = aim.half_extent(aspect) / 1.1  # leaves a margin
        distance = max(float((abs(corners[:, :2]) / slopes + corners[:, 2:]).max()), 1.1 * radius)
        transform = aim.transform.copy()
        transform[:3, 3] = (low + high) / 2 + transform[:3, 2] * distance
        return replace(aim, transform=transform, near=(distance - radius) / 4, far=4 * (distance + radius))

    @property
    def position(self) -> F64:
        return self.transform[:3, 3]

    def half_extent(self, aspect: float) -> F64:
        """Half the picture's width and height, in metres at a distance of one metre."""
        half = math.tan(math.radians(self.fov_y) / 2) if self.fov_y is not None else (self.height or 0) / 2
        return np.array((half * aspect, half))


BOX_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float64)


def basis_facing(forward: F64, up: F64) -> F64:
    """The rotation whose -Z is `forward`, and whose +Y is as near to `up` as it can be."""
    back = _unit(-forward)
    hints = (_unit(up), np.array((0.0, 0.0, -1.0)), np.array((0.0, 1.0, 0.0)))
    right = _unit(next(side for side in (_cross(hint, back) for hint in hints) if side @ side > 1e-18))
    return np.array((right, _cross(back, right), back)).T


def _rigid(value: ArrayLike) -> F64:
    transform = as_transform(value, "The camera's transform", np.float64).copy()
    if not (transform[:3, 1].any() and transform[:3, 2].any()):
        raise UsageError("The camera's transform has a Y or Z axis of no length. Pass a rotation and a translation.")
    transform[:3, :3] = basis_facing(-transform[:3, 2], transform[:3, 1])
    transform.flags.writeable = False
    return transform


def _vector(value: ArrayLike, name: str) -> F64:
    return as_floats(value, (3,), f"The camera's {name}", scalar=np.float64)


def _unit(vector: F64) -> F64:
    return vector / math.hypot(*vector.tolist())


def _cross(a: F64, b: F64) -> F64:
    """Twenty times quicker than `np.cross` on a single pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))
