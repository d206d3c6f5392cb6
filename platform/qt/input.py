"""Turns the keyboard and mouse events of one widget into ours."""

import sys
from collections.abc import Callable, Iterator

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QCursor, QGuiApplication, QKeyEvent, QMouseEvent, QSinglePointEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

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

_NOTCH = 120  # eighths of a degree
_CTRL, _META = ("Meta", "Control") if sys.platform == "darwin" else ("Control", "Meta")  # Qt calls Command "Control"
_MODIFIER_NAMES = {Modifiers.SHIFT: "Shift", Modifiers.CTRL: _CTRL, Modifiers.ALT: "Alt", Modifiers.META: _META}
_MODIFIERS = {ours: Qt.KeyboardModifier[f"{name}Modifier"] for ours, name in _MODIFIER_NAMES.items()}

_BY_NAME = {
    **{key.value: key for key in Key},
    _CTRL.lower(): Key.CTRL,
    _META.lower(): Key.META,
    "super_l": Key.META,
    "super_r": Key.META,
    "altgr": Key.ALT,
    "return": Key.ENTER,
    "enter": Key.KP_ENTER,
    "backtab": Key.TAB,
}
_KEYS = {code.value: key for name, code in Qt.Key.__members__.items() if (key := _BY_NAME.get(name[4:].lower()))}
_KEYPAD = {
    **{ord(digit): Key(f"kp_{digit}") for digit in "0123456789"},
    ord("."): Key.KP_PERIOD,
    ord(","): Key.KP_PERIOD,
    ord("/"): Key.KP_DIVIDE,
    ord("*"): Key.KP_MULTIPLY,
    ord("-"): Key.KP_SUBTRACT,
    ord("+"): Key.KP_ADD,
}

# The keys that a layout rearranges, by their PC scan codes. X11 and Wayland add 8 to those; macOS reports none.
_ROWS = {2: "1234567890-=", 16: "qwertyuiop[]", 30: "asdfghjkl;'`", 43: "\\zxcvbnm,./"}
_PLACES = {code: Key.from_character(letter) for first, row in _ROWS.items() for code, letter in enumerate(row, first)}


class WidgetInput:
    def __init__(self, window_id: int, push_event: Callable[[Event], None]) -> None:
        self._window_id, self._push_event = window_id, push_event
        self._position: Point | None = None
        self._anchor: QPoint | None = None  # where a captured pointer is held, on the desktop

    def forget_position(self) -> None:
        """The pointer has jumped, which must not count as motion."""
        if self._anchor is None:
            self._position = None

    def capture(self, widget: QWidget, captured: bool) -> None:
        if captured and self._anchor is None:
            widget.grabMouse()
            self._anchor = _centre_pointer(widget)
        elif not captured and self._anchor is not None:
            widget.releaseMouse()
            self._anchor = self._position = None

    def take(self, widget: QWidget, event: QKeyEvent | QMouseEvent | QWheelEvent) -> None:
        for ours in self._key(event) if isinstance(event, QKeyEvent) else self._mouse(widget, event):
            self._push_event(ours)

    def _key(self, event: QKeyEvent) -> Iterator[Event]:
        pressed, modifiers = event.type() is QEvent.Type.KeyPress, _modifiers_of(event)
        if event.isAutoRepeat() and not pressed:
            return
        place = _PLACES.get(event.nativeScanCode() - (0 if QGuiApplication.platformName() == "windows" else 8))
        key = _KEYS.get(event.key())
        if event.modifiers() & Qt.KeyboardModifier.KeypadModifier:
            key = place = _KEYPAD.get(event.key(), key)
        elif place and Modifiers.SHIFT in modifiers and not Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z:
            key = place  # Qt names the shifted symbol
        yield InputEventKey(
            window_id=self._window_id,
            modifiers=modifiers,
            keycode=key or place or Key.UNKNOWN,
            physical_keycode=place or Key.UNKNOWN,
            pressed=pressed,
            echo=event.isAutoRepeat(),
        )
        # Windows reports AltGr, which types, as Ctrl and Alt.
        is_shortcut = modifiers & (Modifiers.CTRL | Modifiers.META) and Modifiers.ALT not in modifiers
        if pressed and not is_shortcut and event.text() and event.text().isprintable():
            yield TextEntered(window_id=self._window_id, text=event.text())

    def _mouse(self, widget: QWidget, event: QMouseEvent | QWheelEvent) -> Iterator[Event]:
        last, position = self._position, self._locate(widget, event)
        self._position = position
        state = {
            "window_id": self._window_id,
            "modifiers": _modifiers_of(event),
            "position": position,
            "button_mask": _as_buttons(event.buttons()),
        }
        if isinstance(event, QWheelEvent):
            yield InputEventMouseWheel(
                delta=(event.angleDelta().x() / _NOTCH, event.angleDelta().y() / _NOTCH), **state
            )
        elif event.type() is not QEvent.Type.MouseMove:
            if button := _as_buttons(event.button()):
                pressed = event.type() is not QEvent.Type.MouseButtonRelease  # a double click is the second press
                yield InputEventMouseButton(button_index=button, pressed=pressed, **state)
        elif position != last:
            last_x, last_y = last or position
            yield InputEventMouseMotion(relative=(position[0] - last_x, position[1] - last_y), **state)

    def _locate(self, widget: QWidget, event: QSinglePointEvent) -> Point:
        scale = widget.devicePixelRatio()
        if self._anchor is None or self._position is None:
            return event.position().x() * scale, event.position().y() * scale
        # The pointer is asked, since the event may be from before it was last put back.
        if event.type() is not QEvent.Type.MouseMove or (moved := QCursor.pos() - self._anchor).isNull():
            return self._position
        self._anchor = _centre_pointer(widget)
        return self._position[0] + moved.x() * scale, self._position[1] + moved.y() * scale


def _centre_pointer(widget: QWidget) -> QPoint:
    """Return where it ends up: Wayland leaves it where it was."""
    if not QGuiApplication.platformName().startswith("wayland"):
        QCursor.setPos(widget.mapToGlobal(widget.rect().center()))
    return QCursor.pos()


def _modifiers_of(event: QKeyEvent | QSinglePointEvent) -> Modifiers:
    return Modifiers(sum(ours for ours, theirs in _MODIFIERS.items() if event.modifiers() & theirs))


def _as_buttons(buttons: Qt.MouseButton) -> MouseButton:
    return MouseButton(buttons.value & sum(MouseButton))  # Qt's first five bits are ours
