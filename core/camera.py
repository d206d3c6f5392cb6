"""Cameras, as values."""

import math
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from .arrays import F64
from .checks import as_array, as_bool, as_choice, as_floats, as_number, as_size, as_transform
from .dataclass import dataclass
from .errors import UsageError
from .lenses import COEFFICIENTS, CameraModel, as_distortion, lens_of
from .up import FROM_Y_UP, Up, as_up, up_vector

MAX_PICTURE_SIDE = 1 << 16
FRAMING_DIRECTION = (-0.5, -0.35, -1.0)
_TINY = 1e-30
_CENTERED = (0.0, 0.0)
_TO_OPENCV = np.diag((1.0, -1.0, -1.0, 1.0))  # and back


class DefaultPlane(float):
    """The distance of a clip plane that the user did not set. A render moves it if it would cut something off."""

    __slots__ = ()


NEAR, FAR = DefaultPlane(0.05), DefaultPlane(100)


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Camera:
    """A pose and a lens. It looks down its own -Z, with +Y up, and its width follows the picture's shape.

    Make one with `look_at`, `perspective`, `orthographic`, `from_bounds`, `from_intrinsics`, `equirectangular` or
    `framing`. A `near` or `far` that you leave out reads as a number, but follows the scene.
    """

    transform: F64  # camera to world, rigid and read-only
    near: float
    far: float
    fov_y: float | None = None  # degrees, for a perspective lens
    height: float | None = None  # metres, for an orthographic one
    aspect: float | None = None  # width over height, if the lens keeps it whatever the picture's shape
    shift: tuple[float, float] = _CENTERED  # of the picture's centre, right and up, in halves of the picture
    size: tuple[int, int] | None = None  # the pixels of the sensor that it was calibrated for
    flip_y: bool = False  # the picture is mirrored, so that the camera's +Y points down it
    model: CameraModel = "opencv"  # with any other, or with distortion, `fov_y` only stands for the focal length
    distortion: tuple[float, ...] = ()  # that model's coefficients, in OpenCV's order
    skew: float = 0.0  # K[0][1] over K[0][0]

    def __post_init__(self) -> None:
        if (self.fov_y is None) == (self.height is None):
            raise UsageError("A camera needs either fov_y or height. Use Camera.perspective or Camera.orthographic.")
        checked = {"transform": _rigid(self.transform), "near": as_number(self.near, "The camera's near")}
        if self.height is None:
            checked["fov_y"] = as_number(self.fov_y, "The camera's fov_y, in degrees,", (1e-4, 179.99))
            as_number(self.near, "A perspective camera's near", (_TINY, math.inf))
        else:
            checked["height"] = as_number(self.height, "The camera's height", (_TINY, math.inf))
        if self.aspect is not None:
            checked["aspect"] = as_number(self.aspect, "The camera's aspect", (_TINY, math.inf))
        if self.shift is not _CENTERED:
            checked["shift"] = tuple(as_floats(self.shift, (2,), "The camera's shift", scalar=np.float64).tolist())
        if self.size is not None:
            checked["size"] = as_size(self.size, MAX_PICTURE_SIDE, "The camera's size")
        checked["flip_y"] = as_bool(self.flip_y, "The camera's flip_y")
        has_default_types = type(self.model) is str and type(self.distortion) is tuple
        if not has_default_types or self.model != "opencv" or self.distortion:  # a pinhole is spared the checks
            checked["model"] = model = as_choice(self.model, COEFFICIENTS, "The camera's model")
            checked["distortion"] = as_distortion(self.distortion, model)
        checked["skew"] = as_number(self.skew, "The camera's skew", (-10, 10))
        endless = self.height is None and isinstance(self.far, float) and self.far == math.inf
        checked["far"] = math.inf if endless else as_number(self.far, "The camera's far")
        near, far = checked["near"], checked["far"]
        if type(self.near) is DefaultPlane:
            checked["near"] = self.near if near < far or far <= 0 else DefaultPlane(far * NEAR / FAR)
        if type(self.far) is DefaultPlane:
            checked["far"] = self.far if checked["near"] < far else DefaultPlane(2 * near)
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.far <= self.near:
            raise UsageError(f"The camera's far ({self.far:g}) is not beyond its near ({self.near:g}). Raise far.")
        if self.height is not None and lens_of(self):
            raise UsageError("An orthographic camera has no model, distortion or skew. Pass fov_y in place of height.")

    @classmethod
    def perspective(cls, transform: ArrayLike, fov_y: float = 45, near: float = NEAR, far: float = FAR) -> Self:
        """`far` may be infinite. Any scale in the transform is ignored."""
        return cls(transform=as_transform(transform, scalar=np.float64), fov_y=fov_y, near=near, far=far)

    @classmethod
    def orthographic(cls, transform: ArrayLike, height: float, near: float = NEAR, far: float = FAR) -> Self:
        return cls(transform=as_transform(transform, scalar=np.float64), height=height, near=near, far=far)

    @classmethod
    def from_bounds(
        cls,
        left: float,
        right: float,
        bottom: float,
        top: float,
        *,
        position: ArrayLike = (0, 0, 0),
        roll: float = 0,
        near: float = -1,
        far: float = 1,
    ) -> Self:
        """An orthographic camera that looks down -Z, and shows these bounds about its position, whatever the picture.

        `roll` turns it from +X towards +Y, in degrees. With `top` below `bottom`, +Y points down the picture, and
        with `right` below `left`, +X points left. Either way it sees the faces that are turned to +Z.
        """
        left, right, bottom, top = as_floats((left, right, bottom, top), (4,), "The bounds", scalar=np.float64).tolist()
        if left == right or bottom == top:
            raise UsageError(
                f"The bounds run from {left:g} to {right:g} and from {bottom:g} to {top:g}. "
                "Pass bounds that have a width and a height."
            )
        angle, transform = math.radians(as_number(roll, "The camera's roll")), np.eye(4)
        transform[:2, :2] = (math.cos(angle), -math.sin(angle)), (math.sin(angle), math.cos(angle))
        transform[:3, 3] = _vector(position, "position")
        if right < left:  # half a turn reverses both axes
            transform[:2, :2] *= -1
            left, right, bottom, top = -left, -right, -bottom, -top
        width, height = right - left, abs(top - bottom)
        return cls(
            transform=transform,
            near=near,
            far=far,
            height=height,
            aspect=width / height,
            shift=((right + left) / width, (top + bottom) / height),
            flip_y=top < bottom,
        )

    @classmethod
    def look_at(
        cls,
        eye: ArrayLike,
        target: ArrayLike,
        up: ArrayLike | Up = (0, 1, 0),
        fov_y: float = 45,
        near: float = NEAR,
        far: float = FAR,
    ) -> Self:
        """A perspective camera. `up` is a direction, or a scene's `up`.

        If it looks along `up`, the top of the picture is towards -Z (or +Y along Z).
        """
        up = up_vector(as_up(up)) if isinstance(up, str) else up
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
    def from_intrinsics(
        cls,
        K: ArrayLike,
        world_to_camera: ArrayLike,
        size: tuple[int, int],
        near: float = NEAR,
        far: float = FAR,
        *,
        distortion: ArrayLike | None = None,
        model: Literal["opencv", "fisheye"] = "opencv",
    ) -> Self:
        """A camera as OpenCV has it: +Z forward, +Y down, and pixel centres at whole numbers.

        `distortion` is the 4, 5, 8, 12 or 14 coefficients of `cv2.projectPoints`, or the 4 of `cv2.fisheye`. A
        fisheye's depth is the distance from the eye.
        """
        model = as_choice(model, ("opencv", "fisheye"), "model")
        width, height = as_size(size, MAX_PICTURE_SIDE)
        (fx, skew, cx), (zero, fy, cy), last = as_floats(K, (3, 3), "K", scalar=np.float64).tolist()
        if fx <= 0 or fy <= 0 or zero or last != [0, 0, 1]:
            raise UsageError(
                f"K is {np.asarray(K).tolist()}. Pass [[fx, s, cx], [0, fy, cy], [0, 0, 1]] with fx and fy above zero."
            )
        pose = as_array(world_to_camera, "world_to_camera")
        pose = as_transform(
            np.vstack((pose, (0, 0, 0, 1))) if pose.shape == (3, 4) else pose, "world_to_camera", np.float64
        )
        if abs(pose[:3, :3] @ pose[:3, :3].T - np.eye(3)).max() > 1e-2 or np.linalg.det(pose) < 0:
            raise UsageError("world_to_camera scales or mirrors. Pass a rotation and a translation, as [R | t].")
        return cls(
            transform=np.matmul(np.linalg.inv(pose), _TO_OPENCV, dtype=np.float64),
            near=near,
            far=far,
            fov_y=math.degrees(2 * math.atan(height / 2 / fy)),
            aspect=width * fy / (height * fx),
            shift=((width - 1 - 2 * cx) / width, (2 * cy - height + 1) / height),
            size=(width, height),
            model=model,
            distortion=as_distortion(distortion, model),
            skew=skew / fx,
        )

    @classmethod
    def equirectangular(
        cls, transform: ArrayLike, size: tuple[int, int] = (1024, 512), near: float = NEAR, far: float = FAR
    ) -> Self:
        """A panorama of all directions, with its own -Z in the middle. Its depth is the distance from the eye."""
        return cls(
            transform=as_transform(transform, scalar=np.float64),
            near=near,
            far=far,
            fov_y=math.degrees(2 * math.atan(math.pi / 2)),  # so that K turns longitude and latitude into pixels
            aspect=2.0,
            size=size,
            model="equirectangular",
        )

    @classmethod
    def framing(
        cls,
        bounds: ArrayLike,
        aspect: float = 4 / 3,
        direction: ArrayLike | None = None,
        fov_y: float = 45,
        *,
        up: Up = "y",
    ) -> Self:
        """A camera that looks along `direction` at a box (its lowest and highest corners) and just takes it in.

        By default it sees the front, from a little above and to the right: along (-0.5, -0.35, -1), where +Y is up.
        """
        direction = FROM_Y_UP[as_up(up)] @ FRAMING_DIRECTION if direction is None else direction
        low, high = as_floats(bounds, (2, 3), "bounds", scalar=np.float64)
        aspect = as_number(aspect, "aspect", (_TINY, math.inf))
        aim = cls.look_at((0, 0, 0), _vector(direction, "direction"), as_up(up), fov_y=fov_y)
        half = (high - low) / 2 if (high != low).any() else np.full(3, 0.5)
        radius = float(np.linalg.norm(half))
        corners = (BOX_CORNERS * half) @ aim.transform[:3, :3]
        slopes = np.array(aim.window(aspect)[1]) / 1.1  # leaves a margin
        distance = max(float((abs(corners[:, :2]) / slopes + corners[:, 2:]).max()), 1.1 * radius)
        transform = aim.transform.copy()
        transform[:3, 3] = (low + high) / 2 + transform[:3, 2] * distance
        near, far = DefaultPlane((distance - radius) / 4), DefaultPlane(4 * (distance + radius))
        return replace(aim, transform=transform, near=near, far=far)

    @property
    def position(self) -> F64:
        return self.transform[:3, 3]

    @property
    def world_to_camera(self) -> F64:
        """The pose as OpenCV has it."""
        return opencv_poses(self.transform)

    def window(self, aspect: float) -> tuple[tuple[float, float], tuple[float, float]]:
        """The picture's centre and half its size, along its own X and Y, in metres at a distance of one metre."""
        aspect = as_number(aspect, "aspect", (_TINY, math.inf))
        half_height = math.tan(math.radians(self.fov_y) / 2) if self.fov_y is not None else (self.height or 0) / 2
        half_width = half_height * (self.aspect or aspect)
        return (self.shift[0] * half_width, self.shift[1] * half_height), (half_width, half_height)

    def intrinsics(self, size: tuple[int, int] | None = None) -> F64:
        """OpenCV's K for a picture of this size. An orthographic camera's has pixels per metre for focal lengths."""
        if size is None and self.size is None:
            raise UsageError("This camera fits pictures of any size. Pass the size, as (width, height).")
        width, height = as_size(self.size if size is None else size, MAX_PICTURE_SIDE)
        (right, up), (half_width, half_height) = self.window(width / height)
        fx, fy = width / 2 / half_width, height / 2 / (-half_height if self.flip_y else half_height)
        return np.array(
            ((fx, fx * self.skew, (width - 1) / 2 - fx * right), (0, fy, (height - 1) / 2 + fy * up), (0, 0, 1))
        )

    def project(self, points: ArrayLike, size: tuple[int, int] | None = None) -> tuple[F64, F64]:
        """The pixels (..., 2) at which world points (..., 3) show, as column and row, and their depths.

        With distortion, a point that the lens cannot see gets NaN for its pixel.
        """
        local = (_vectors(points, 3, "points") - self.position) @ (self.transform @ _TO_OPENCV)[:3, :3]
        matrix, depths = self.intrinsics(size), local[..., 2]
        if lens := lens_of(self):
            flat, depths = lens.project(local), lens.depths(local)
        else:
            with np.errstate(divide="ignore", invalid="ignore"):
                flat = local[..., :2] / (depths[..., None] if self.height is None else 1)
        return flat * matrix.diagonal()[:2] + matrix[:2, 2], depths

    def unproject(self, pixels: ArrayLike, depths: ArrayLike, size: tuple[int, int] | None = None) -> F64:
        """The inverse of `project`. NaN for a pixel that no ray reaches."""
        matrix, pixels = self.intrinsics(size), _vectors(pixels, 2, "pixels")
        depth = as_floats(depths, pixels.shape[:-1], "depths", scalar=np.float64)[..., None]
        flat = (pixels - matrix[:2, 2]) / matrix.diagonal()[:2]
        if lens := lens_of(self):
            local = lens.rays(flat) * depth
        else:
            local = np.concatenate((flat * (depth if self.height is None else 1), depth), axis=-1)
        return local @ (self.transform @ _TO_OPENCV)[:3, :3].T + self.position


BOX_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float64)


def opencv_poses(transforms: F64) -> F64:
    """World to camera with OpenCV's axes, from (..., 4, 4) transforms of cameras."""
    return np.matmul(_TO_OPENCV, np.linalg.inv(transforms), dtype=np.float64)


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


def _vectors(value: ArrayLike, width: int, name: str) -> F64:
    array = as_array(value, name)
    return as_floats(array, (*array.shape[:-1], width), name, scalar=np.float64)


def _unit(vector: F64) -> F64:
    return vector / math.hypot(*vector.tolist())


def _cross(a: F64, b: F64) -> F64:
    """Twenty times quicker than `np.cross` on a single pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array((ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx))
