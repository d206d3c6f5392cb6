"""From a window's events to Dear ImGui's, and its cursor back."""

from collections import deque

from ...core.input_codes import Key, Modifiers, MouseButton
from ...core.input_events import (
    Event,
    InputEvent,
    InputEventKey,
    InputEventMouse,
    InputEventMouseButton,
    InputEventMouseMotion,
    InputEventMouseWheel,
    TextEntered,
    WindowEvent,
    WindowNotification,
)
from ...servers.display.enums import CursorShape
from .library import imgui

_RENAMED = {
    "bracketleft": "left_bracket",
    "bracketright": "right_bracket",
    "quoteleft": "grave_accent",
    "pageup": "page_up",
    "pagedown": "page_down",
    "capslock": "caps_lock",
    "scrolllock": "scroll_lock",
    "numlock": "num_lock",
    "print": "print_screen",
    "meta": "left_super",
    "kp_period": "keypad_decimal",
    "unknown": "none",
    **{name: f"left_{name}" for name in ("shift", "ctrl", "alt")},
    **{name: f"{name}_arrow" for name in ("left", "right", "up", "down")},
    **{str(digit): f"_{digit}" for digit in range(10)},
    **{f"kp_{digit}": f"keypad{digit}" for digit in range(10)},
}
KEYS = {key: imgui.Key[_RENAMED.get(key, key.replace("kp_", "keypad_"))] for key in Key}
BUTTONS = {button: index for index, button in enumerate(MouseButton)}

_MODIFIERS = {
    Modifiers.SHIFT: imgui.Key.mod_shift,
    Modifiers.CTRL: imgui.Key.mod_ctrl,
    Modifiers.ALT: imgui.Key.mod_alt,
    Modifiers.META: imgui.Key.mod_super,
}
_CURSORS = {
    imgui.MouseCursor_.text_input: CursorShape.IBEAM,
    imgui.MouseCursor_.resize_all: CursorShape.MOVE,
    imgui.MouseCursor_.resize_ns: CursorShape.VSIZE,
    imgui.MouseCursor_.resize_ew: CursorShape.HSIZE,
    imgui.MouseCursor_.resize_nesw: CursorShape.BDIAGSIZE,
    imgui.MouseCursor_.resize_nwse: CursorShape.FDIAGSIZE,
    imgui.MouseCursor_.hand: CursorShape.POINTING_HAND,
    imgui.MouseCursor_.not_allowed: CursorShape.FORBIDDEN,
}


def is_wanted(io: imgui.IO, event: Event) -> bool:
    if isinstance(event, InputEventKey | TextEntered):
        return io.want_capture_keyboard
    return isinstance(event, InputEventMouse) and io.want_capture_mouse


def feed(io: imgui.IO, events: deque[Event]) -> None:
    """Hand over a frame's events. A slow frame gathers many, and those that would hide an earlier one wait.

    Widgets must see where the pointer is before its button changes, and a press with the modifiers that it had.
    """
    moved, held = False, None
    while events:
        event = events[0]
        if moved and isinstance(event, InputEventMouseButton):
            return
        if isinstance(event, InputEvent) and held not in (None, event.modifiers):
            return
        moved |= isinstance(event, InputEventMouseMotion)
        if isinstance(event, InputEventKey | InputEventMouseButton) and event.pressed:
            held = event.modifiers
        _feed(io, events.popleft())


def _feed(io: imgui.IO, event: Event) -> None:
    if isinstance(event, InputEvent):
        for modifier, key in _MODIFIERS.items():
            io.add_key_event(key, modifier in event.modifiers)
    if isinstance(event, InputEventMouse):
        io.add_mouse_pos_event(*event.position)
    match event:
        case InputEventKey(echo=False) if event.keycode is not Key.UNKNOWN:
            io.add_key_event(KEYS[event.keycode], event.pressed)
        case TextEntered():
            io.add_input_characters_utf8(event.text.encode(errors="replace").decode())
        case InputEventMouseButton() if event.button_index in BUTTONS:
            io.add_mouse_button_event(BUTTONS[event.button_index], event.pressed)
        case InputEventMouseWheel():
            io.add_mouse_wheel_event(*event.delta)
        case WindowNotification(what=WindowEvent.FOCUS_IN | WindowEvent.FOCUS_OUT):
            io.add_focus_event(event.what is WindowEvent.FOCUS_IN)
        case WindowNotification(what=WindowEvent.MOUSE_EXIT) if not imgui.is_any_mouse_down():
            io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)


def cursor_shape() -> CursorShape:
    return _CURSORS.get(imgui.MouseCursor_(imgui.get_mouse_cursor()), CursorShape.ARROW)
