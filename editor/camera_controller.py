"""Moving a camera by mouse and keys, as plain geometry. The editor's views and the plain window both use it."""

import math
from collections.abc import Set
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import F64
from ..core.camera import Camera
from ..core.checks import POSITIVE, as_bool, as_floats, as_number, require_type
from ..core.errors import UsageError
from ..core.input_codes import Key, MouseButton
from ..core.input_events import Point
from ..core.polled_input import Input
from ..core.up import FROM_Y_UP, Up, as_up, up_vector

ZOOM_PER_NOTCH = 0.88
EASING = 14.0  # each second leaves exp(-EASING) of the way
HURRY = 4.0  # Shift multiplies the speed of flight by this

FLIGHT_KEYS = {
    Key.D: (1, 0, 0),
    Key.A: (-1, 0, 0),
    Key.E: (0, 1, 0),
    Key.Q: (0, -1, 0),
    Key.W: (0, 0, 1),
    Key.S: (0, 0, -1),
}
SIDE_KEYS = {
    Key.UP: (0, 1, 0),
    Key.DOWN: (0, -1, 0),
    Key.RIGHT: (1, 0, 0),
    Key.LEFT: (-1, 0, 0),
    Key.PAGEUP: (0, 0, 1),
    Key.PAGEDOWN: (0, 0, -1),
}
BUTTONS = (MouseButton.LEFT, MouseButton.RIGHT, MouseButton.MIDDLE)

_ARRIVED = 1e-3  # of the way
_ZOOM_RANGE = 1e3  # either way from what was framed
_SMALLEST = 1e-20  # a box of less than this counts as a point
_FARTHEST = 1e30  # bounds are cut off here, so that the clip planes stay within float32
_MARGIN = 1.1


class Controls(NamedTuple):
    """What the user does during one frame."""

    size: tuple[int, int]  # of the view, in pixels
    hovered: bool = True  # the pointer is over the view, and no widget is active
    buttons: MouseButton = MouseButton.NONE  # held
    motion: Point = (0.0, 0.0)
    wheel: float = 0.0
    held: frozenset[Key] = frozenset()  # by their place on the keyboard
    pressed: frozenset[Key] = frozenset()  # in this frame

    @classmethod
    def from_input(cls, input: Input, size: tuple[int, int]) -> Self:
        """For a view that fills its window."""
        require_type(input, Input, "input")
        return cls(
            size,
            buttons=MouseButton(sum(filter(input.is_mouse_button_pressed, BUTTONS))),
            motion=input.mouse_motion,
            wheel=input.mouse_wheel[1],
            held=frozenset(filter(input.is_physical_key_pressed, (*FLIGHT_KEYS, Key.SHIFT, Key.ALT))),
            pressed=frozenset(filter(input.is_key_just_pressed, (*SIDE_KEYS, Key.F))),
        )


class _Pose(NamedTuple):
    """Angles, unlike an up vector, still tell the heading when the camera looks straight up or down."""

    pivot: F64  # on the view axis
    distance: float
    yaw: float
    pitch: float  # how far the camera is raised above the pivot
    roll: float
    up: Up

    @property
    def basis(self) -> F64:
        return FROM_Y_UP[self.up] @ _about(1, self.yaw) @ _about(0, -self.pitch) @ _about(2, self.roll)

    @property
    def position(self) -> F64:
        return self.pivot + self.basis[:, 2] * self.distance

    def towards(self, goal: "_Pose", share: float) -> "_Pose":
        yaw, pitch, roll = (
            own + share * math.remainder(to - own, math.tau) for own, to in zip(self[2:5], goal[2:5], strict=True)
        )
        distance = self.distance + share * (goal.distance - self.distance)
        return _Pose(self.pivot + share * (goal.pivot - self.pivot), distance, yaw, pitch, roll, self.up)


class CameraController:
    """Keeps a camera aimed at a pivot: at first the point of its view axis that is nearest to the middle of `bounds`.

    `bounds` is the lowest and highest corner of the scene, from which speeds and clip planes follow. It orbits
    about `up`.
    """

    def __init__(self, camera: Camera, bounds: ArrayLike, *, up: Up = "y") -> None:
        if not isinstance(camera, Camera):
            raise UsageError(f"Cannot control {camera!r}. Pass a Camera.")
        self.selection: F64 | None = None  # the bounds that are orbited and framed in place of the scene's
        self.moved = False  # from the camera that it was given
        self._lens, self.bounds = camera, bounds
        basis = camera.transform[:3, :3]
        depth = float((camera.position - self._centre) @ basis[:, 2])
        self._fallback_radius = abs(depth) or 1.0
        distance = max(depth, self._radius / 10)  # the middle may be beside the camera, or behind it
        angles = _angles(FROM_Y_UP[as_up(up)].T @ basis)
        self._pose = _Pose(camera.position - basis[:, 2] * distance, distance, *angles, up)
        self._first_distance = self._framed_distance = distance
        self._goal: _Pose | None = None
        self._way_left = 0.0
        self._buttons = MouseButton.NONE
        self._drag: tuple[MouseButton, str] | None = None

    @property
    def bounds(self) -> F64:
        return self._bounds

    @bounds.setter
    def bounds(self, value: ArrayLike) -> None:
        self._bounds = _as_bounds(value)
        self._camera: Camera | None = None

    @property
    def camera(self) -> Camera:
        """The same object, until something changes."""
        self._camera = self._camera or self._make_camera()
        return self._camera

    @property
    def pivot(self) -> F64:
        return self._pose.pivot.copy()

    @property
    def distance(self) -> float:
        return self._pose.distance

    @property
    def dragging(self) -> bool:
        return self._drag is not None

    @property
    def easing(self) -> bool:
        return self._goal is not None

    def update(self, controls: Controls, seconds: float) -> None:
        """Advance by one frame. A drag must begin while the view is hovered, and then lasts wherever it goes."""
        seconds = as_number(seconds, "seconds", POSITIVE)
        controls = _checked(controls)
        self._ease(seconds)
        pushed, self._buttons = controls.buttons & ~self._buttons, controls.buttons
        if self._drag is not None:
            self._continue_drag(self._drag[1], controls, seconds)
            self._drag = self._drag if self._drag[0] in controls.buttons else None
        elif controls.hovered:
            self._drag = _drag_of(pushed, Key.ALT in controls.held)
        if not (controls.hovered or self.dragging) or min(controls.size) <= 0:
            return
        if controls.wheel:
            self.zoom(controls.wheel)
        target, aspect = self._bounds if self.selection is None else self.selection, controls.size[0] / controls.size[1]
        if Key.F in controls.pressed:
            self.frame(target, aspect)
        for key in sorted(controls.pressed & SIDE_KEYS.keys()):
            self.frame(target, aspect, side=FROM_Y_UP[self._pose.up] @ SIDE_KEYS[key])

    # Moves, which take effect at once and end any easing

    def orbit(self, right: float, down: float, about: ArrayLike | None = None) -> None:
        """Turn what is seen, in radians, as a drag that way would: about a point, or else the pivot."""
        pose = self._pose
        centre = pose.pivot if about is None else as_floats(about, (3,), "about", scalar=np.float64)
        pitch = min(max(pose.pitch + as_number(down, "down"), -math.pi / 2), math.pi / 2)
        turned = pose._replace(yaw=pose.yaw - as_number(right, "right"), pitch=pitch)
        self._take(turned._replace(pivot=centre + turned.basis @ pose.basis.T @ (pose.pivot - centre)))

    def look(self, right: float, down: float) -> None:
        """Turn the camera where it stands, in radians."""
        self.orbit(right, down, about=self._pose.position)

    def pan(self, right: float, down: float) -> None:
        """Slide what lies at the pivot's depth, by shares of the picture's height."""
        span = 2 * self._lens.window(1)[1][1] * self.distance / (self._first_distance if self._lens.height else 1)
        step = self._pose.basis[:, :2] @ (-as_number(right, "right"), as_number(down, "down"))
        self._take(self._pose._replace(pivot=self._pose.pivot + span * step))

    def fly(self, right: float, up: float, forward: float) -> None:
        """Move by multiples of the scene's radius. Up is the world's."""
        basis = self._pose.basis
        right, up, forward = as_floats((right, up, forward), (3,), "The flight", scalar=np.float64)
        step = basis[:, 0] * right + up_vector(self._pose.up) * up - basis[:, 2] * forward
        self._take(self._pose._replace(pivot=self._pose.pivot + self._radius * step))

    def zoom(self, notches: float) -> None:
        """Come closer by the same factor for each notch, so that no scale of model is too large or too small."""
        distance = self.distance * ZOOM_PER_NOTCH ** min(max(as_number(notches, "notches"), -200), 200)
        nearest, farthest = sorted((self._framed_distance, self._first_distance))
        self._take(self._pose._replace(distance=min(max(distance, nearest / _ZOOM_RANGE), farthest * _ZOOM_RANGE)))

    def frame(self, bounds: ArrayLike, aspect: float, side: ArrayLike | None = None) -> None:
        """Begin to ease to where a box fits the picture: seen from the direction `side`, or else as now."""
        low, high = _as_bounds(bounds)
        radius = _MARGIN * (_radius_of(high - low) or self._radius / 10)  # a light has no size
        half = min(self._lens.window(as_number(aspect, "aspect", (1e-9, 1e9)))[1])
        # The sphere around the box touches the frustum, so it fits from every side.
        distance = radius / half * (self._first_distance if self._lens.height else math.hypot(1, half))
        heading = self._goal or self._pose
        angles = heading[2:5]
        if side is not None:
            eye = as_floats(side, (3,), "side", scalar=np.float64) @ FROM_Y_UP[heading.up]
            angles = _angles(Camera.look_at(eye, (0, 0, 0)).transform[:3, :3])
        self._goal, self._way_left = _Pose((low + high) / 2, distance, *angles, heading.up), 1.0
        self._framed_distance = distance

    @property
    def _centre(self) -> F64:
        return self._bounds.mean(axis=0)

    @property
    def _radius(self) -> float:
        return _radius_of(self._bounds[1] - self._bounds[0]) or self._fallback_radius

    def _make_camera(self) -> Camera:
        """The clip planes follow the bounds, with room for an animation to leave them."""
        lens, pose, radius = self._lens, self._pose, self._radius
        transform = np.eye(4)
        transform[:3, :3], transform[:3, 3] = pose.basis, pose.position
        depth = float((transform[:3, 3] - self._centre) @ transform[:3, 2])
        if lens.height is not None:
            height = lens.height * pose.distance / self._first_distance
            return replace(lens, transform=transform, height=height, near=depth - 4 * radius, far=depth + 4 * radius)
        near = max((depth - radius) / 8, min(pose.distance, radius) / 200)
        return replace(lens, transform=transform, near=near, far=8 * (max(depth, pose.distance) + radius))

    def _take(self, pose: _Pose) -> None:
        self._pose, self._goal, self._camera, self.moved = pose, None, None, True

    def _ease(self, seconds: float) -> None:
        if self._goal is not None:
            goal, left = self._goal, math.exp(-EASING * seconds)
            self._way_left *= left
            if self._way_left < _ARRIVED:
                self._take(goal)
            else:
                self._take(self._pose.towards(goal, 1 - left))
                self._goal = goal

    def _continue_drag(self, kind: str, controls: Controls, seconds: float) -> None:
        right, down = (pixels / max(controls.size[1], 1) for pixels in controls.motion)
        down *= -1 if self._lens.flip_y else 1
        if kind == "look" and (steps := [step for key, step in FLIGHT_KEYS.items() if key in controls.held]):
            heading = np.sum(steps, axis=0)
            reach = seconds * (HURRY if Key.SHIFT in controls.held else 1) / max(np.linalg.norm(heading), 1)
            self.fly(*heading * reach)
        if not (right or down):
            return
        if kind == "pan":
            self.pan(right, down)
        elif kind == "look":
            self.look(right * math.pi / 2, down * math.pi / 2)
        else:  # the view's height is half a turn
            about = self._centre if self.selection is None else _as_bounds(self.selection).mean(axis=0)
            self.orbit(right * math.pi, down * math.pi, about)


def _checked(controls: Controls) -> Controls:
    require_type(controls, Controls, "controls")
    require_type(controls.buttons, MouseButton, "The controls' buttons")
    for keys in (controls.held, controls.pressed):
        require_type(keys, Set, "The controls' keys")
    return controls._replace(
        size=tuple(as_floats(controls.size, (2,), "The controls' size").tolist()),
        hovered=as_bool(controls.hovered, "The controls' hovered"),
        motion=tuple(as_floats(controls.motion, (2,), "The controls' motion", scalar=np.float64).tolist()),
        wheel=as_number(controls.wheel, "The controls' wheel"),
    )


def _drag_of(pushed: MouseButton, alt: bool) -> tuple[MouseButton, str] | None:
    if MouseButton.RIGHT in pushed:
        return MouseButton.RIGHT, "look"
    if MouseButton.MIDDLE in pushed:
        return MouseButton.MIDDLE, "orbit" if alt else "pan"
    return (MouseButton.LEFT, "orbit") if alt and MouseButton.LEFT in pushed else None


def _as_bounds(value: ArrayLike) -> F64:
    return as_floats(value, (2, 3), "bounds", scalar=np.float64).clip(-_FARTHEST, _FARTHEST)


def _radius_of(sides: F64) -> float:
    radius = math.hypot(*sides.tolist()) / 2
    return radius if radius > _SMALLEST else 0.0


def _angles(basis: F64) -> tuple[float, float, float]:
    """Yaw, pitch and roll. At a pole, where yaw and roll are the same turn, it is all yaw."""
    x, y, z = basis[:, 2].tolist()
    pitch = math.atan2(y, level := math.hypot(x, z))
    if level < 1e-9:
        return math.atan2(-basis[2, 0], basis[0, 0]), pitch, 0.0
    return math.atan2(x, z), pitch, math.atan2(basis[1, 0], basis[1, 1])


def _about(axis: int, angle: float) -> F64:
    rotation, first, second = np.eye(3), (axis + 1) % 3, (axis + 2) % 3
    rotation[first, first] = rotation[second, second] = math.cos(angle)
    rotation[second, first], rotation[first, second] = math.sin(angle), -math.sin(angle)
    return rotation
