"""Turns the keyboard and mouse callbacks of one GLFW window into events."""

import functools
from collections.abc import Callable
from typing import Any

from ...core.input_codes import Key, Modifiers, MouseButton
from ...core.input_events import (
    Event,
    InputEventKey,
    InputEventMouseButton,
    InputEventMouseMotion,
    InputEventMouseWheel,
    Point,
    TextEntered,
)

_MODIFIERS = {Key.SHIFT: Modifiers.SHIFT, Key.CTRL: Modifiers.CTRL, Key.ALT: Modifiers.ALT, Key.META: Modifiers.META}
_BUTTONS = dict(enumerate(MouseButton))  # GLFW numbers them in the same order, and its modifier bits are ours too
_GLFW_NAMES = {
    Key.BRACKETLEFT: ["LEFT_BRACKET"],
    Key.BRACKETRIGHT: ["RIGHT_BRACKET"],
    Key.QUOTELEFT: ["GRAVE_ACCENT"],
    Key.PAGEUP: ["PAGE_UP"],
    Key.PAGEDOWN: ["PAGE_DOWN"],
    Key.CAPSLOCK: ["CAPS_LOCK"],
    Key.SCROLLLOCK: ["SCROLL_LOCK"],
    Key.NUMLOCK: ["NUM_LOCK"],
    Key.PRINT: ["PRINT_SCREEN"],
    Key.KP_PERIOD: ["KP_DECIMAL"],
    Key.SHIFT: ["LEFT_SHIFT", "RIGHT_SHIFT"],
    Key.CTRL: ["LEFT_CONTROL", "RIGHT_CONTROL"],
    Key.ALT: ["LEFT_ALT", "RIGHT_ALT"],
    Key.META: ["LEFT_SUPER", "RIGHT_SUPER"],
}


@functools.cache
def _keys_by_code(glfw: Any) -> dict[int, Key]:
    return {getattr(glfw, f"KEY_{name}"): key for key in Key for name in _GLFW_NAMES.get(key, [key.value.upper()])}


class WindowInput:
    def __init__(self, glfw: Any, handle: Any, window_id: int, push_event: Callable[[Event], None]) -> None:
        self.pixels_per_unit = 1.0  # macOS and Wayland measure windows in units larger than a pixel
        self._glfw = glfw
        self._handle = handle
        self._window_id = window_id
        self._push_event = push_event
        self._keys = _keys_by_code(glfw)
        self._modifiers = Modifiers.NONE
        self._held_modifier_keys: set[int] = set()
        self._buttons = MouseButton.NONE
        self._position: Point | None = None
        glfw.set_key_callback(handle, self._on_key)
        glfw.set_char_callback(handle, self._on_character)
        glfw.set_cursor_pos_callback(handle, self._on_motion)
        glfw.set_mouse_button_callback(handle, self._on_button)
        glfw.set_scroll_callback(handle, self._on_wheel)

    def forget_position(self) -> None:
        """The pointer has jumped, which must not count as motion."""
        self._position = None

    def _on_key(self, _handle: Any, code: int, scancode: int, action: int, modifiers: int) -> None:
        physical = self._keys.get(code, Key.UNKNOWN)
        pressed = action != self._glfw.RELEASE
        self._modifiers = Modifiers(modifiers & 0xF)
        if physical in _MODIFIERS:
            # X11 reports the modifiers as they were before this key, and other systems as they are after it.
            (self._held_modifier_keys.add if pressed else self._held_modifier_keys.discard)(code)
            self._modifiers &= ~_MODIFIERS[physical]
            if any(self._keys[held] is physical for held in self._held_modifier_keys):
                self._modifiers |= _MODIFIERS[physical]

        # A layout that prints no Latin letter on a key leaves it its US name, so that shortcuts still work.
        keycode = physical
        if self._glfw.KEY_SPACE < code <= self._glfw.KEY_WORLD_2:  # the keys that a layout rearranges
            keycode = Key.from_character(self._glfw.get_key_name(code, scancode) or "") or physical
        self._push_event(
            InputEventKey(
                window_id=self._window_id,
                modifiers=self._modifiers,
                keycode=keycode,
                physical_keycode=physical,
                pressed=pressed,
                echo=action == self._glfw.REPEAT,
            )
        )

    def _on_character(self, _handle: Any, code_point: int) -> None:
        self._push_event(TextEntered(window_id=self._window_id, text=chr(code_point)))

    def _on_motion(self, _handle: Any, x: float, y: float) -> None:
        x, y = x * self.pixels_per_unit, y * self.pixels_per_unit
        last_x, last_y = self._position or (x, y)
        self._position = x, y
        self._push_event(InputEventMouseMotion(relative=(x - last_x, y - last_y), **self._mouse_state()))

    def _on_button(self, _handle: Any, index: int, action: int, modifiers: int) -> None:
        if button := _BUTTONS.get(index):
            pressed = action == self._glfw.PRESS
            self._modifiers = Modifiers(modifiers & 0xF)
            self._buttons = self._buttons | button if pressed else self._buttons & ~button
            self._push_event(InputEventMouseButton(button_index=button, pressed=pressed, **self._mouse_state()))

    def _on_wheel(self, _handle: Any, x: float, y: float) -> None:
        self._push_event(InputEventMouseWheel(delta=(x, y), **self._mouse_state()))

    def _mouse_state(self) -> dict[str, Any]:
        if self._position is None:
            x, y = self._glfw.get_cursor_pos(self._handle)
            self._position = x * self.pixels_per_unit, y * self.pixels_per_unit
        return {
            "window_id": self._window_id,
            "modifiers": self._modifiers,
            "position": self._position,
            "button_mask": self._buttons,
        }
