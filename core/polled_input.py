"""The keyboard and the mouse as a state, for code that would rather ask than listen."""

from collections.abc import Container
from typing import TypeVar

from .errors import UsageError
from .input_codes import Key, MouseButton
from .input_events import (
    Event,
    InputEventKey,
    InputEventMouse,
    InputEventMouseButton,
    InputEventMouseMotion,
    InputEventMouseWheel,
    Point,
    WindowEvent,
    WindowNotification,
)

Code = TypeVar("Code", Key, MouseButton)


class _Changes:
    def __init__(self) -> None:
        self.pressed: set[Key | MouseButton] = set()
        self.released: set[Key | MouseButton] = set()
        self.motion: Point = (0.0, 0.0)
        self.wheel: Point = (0.0, 0.0)


class Input:
    """All windows' input, whether a layer handled its events or not. A key or button may be given by its name.

    "Just" means since the previous frame. In a fixed step it means since the previous step, so that a press is seen
    exactly once there too, however many steps its frame has.
    """

    def __init__(self) -> None:
        self.mouse_position: Point = (0.0, 0.0)  # in the pixels of the window that had the last mouse event
        self._keys: dict[Key, Key] = {}  # what each held key stood for when it went down, by its place
        self._buttons: set[MouseButton] = set()
        self._pressed_in = 0  # the window of the last press, which would get the releases
        self._since_frame, self._since_step = _Changes(), _Changes()
        self._recent = self._since_frame

    def is_key_pressed(self, key: Key | str) -> bool:
        return _as_code(key, Key) in self._keys.values()

    def is_physical_key_pressed(self, key: Key | str) -> bool:
        """By its place on a US keyboard, whatever the layout: for W A S D."""
        return _as_code(key, Key) in self._keys

    def is_key_just_pressed(self, key: Key | str) -> bool:
        return _as_code(key, Key) in self._recent.pressed

    def is_key_just_released(self, key: Key | str) -> bool:
        return _as_code(key, Key) in self._recent.released

    def get_axis(self, negative: Key | str, positive: Key | str) -> int:
        """-1, 0 or 1, from two physical keys."""
        return self.is_physical_key_pressed(positive) - self.is_physical_key_pressed(negative)

    def is_mouse_button_pressed(self, button: MouseButton | str) -> bool:
        return _as_code(button, MouseButton) in self._buttons

    def is_mouse_button_just_pressed(self, button: MouseButton | str) -> bool:
        return _as_code(button, MouseButton) in self._recent.pressed

    def is_mouse_button_just_released(self, button: MouseButton | str) -> bool:
        return _as_code(button, MouseButton) in self._recent.released

    @property
    def mouse_motion(self) -> Point:
        """The pixels that the mouse has just moved by, also while it is captured."""
        return self._recent.motion

    @property
    def mouse_wheel(self) -> Point:
        """The notches that the wheel has just turned by."""
        return self._recent.wheel

    # For the frame loop

    def begin_frame(self) -> None:
        self._recent = self._since_frame = _Changes()

    def begin_step(self) -> None:
        self._recent, self._since_step = self._since_step, _Changes()

    def end_steps(self) -> None:
        self._recent = self._since_frame

    def feed(self, event: Event) -> None:
        if isinstance(event, InputEventMouse):
            self.mouse_position = event.position
        if isinstance(event, InputEventKey | InputEventMouseButton) and event.pressed:
            self._pressed_in = event.window_id
        match event:
            case InputEventKey(echo=False):
                self._set_key(event.physical_keycode, event.keycode if event.pressed else None)
            case InputEventMouseButton():
                self._set_button(event.button_index, event.pressed)
            case InputEventMouseMotion():
                for changes in (self._since_frame, self._since_step):
                    changes.motion = _sum(changes.motion, event.relative)
            case InputEventMouseWheel():
                for changes in (self._since_frame, self._since_step):
                    changes.wheel = _sum(changes.wheel, event.delta)
            case WindowNotification(what=WindowEvent.FOCUS_OUT):  # the releases will go to another program
                self._release_all()

    def release_if_closed(self, open_windows: Container[int]) -> None:
        if self._pressed_in not in open_windows:
            self._release_all()

    def _release_all(self) -> None:
        for place in tuple(self._keys):
            self._set_key(place, None)
        for button in tuple(self._buttons):
            self._set_button(button, False)

    def _set_key(self, place: Key, meaning: Key | None) -> None:
        if meaning is not None:
            self._keys[place] = meaning
            self._note(meaning, True)
        elif place in self._keys:
            self._note(self._keys.pop(place), False)

    def _set_button(self, button: MouseButton, pressed: bool) -> None:
        if pressed != (button in self._buttons):
            self._buttons ^= {button}
            self._note(button, pressed)

    def _note(self, code: Key | MouseButton, pressed: bool) -> None:
        for changes in (self._since_frame, self._since_step):
            (changes.pressed if pressed else changes.released).add(code)


def _as_code(code: object, kind: type[Code]) -> Code:
    if isinstance(code, kind):
        return code
    name = code.upper() if isinstance(code, str) else ""
    if found := kind.__members__.get(f"KEY_{name}" if name.isdigit() else name):
        return found
    names = (name.lower().removeprefix("key_") for name, member in kind.__members__.items() if member)
    raise UsageError(f"There is no {kind.__name__} {code!r}. Choose from {', '.join(names)}.")


def _sum(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1]
