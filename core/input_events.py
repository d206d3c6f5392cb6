"""What happens to a window, as immutable values. Positions are in its pixels, from the top left corner."""

from enum import IntEnum

from .dataclass import dataclass
from .input_codes import JoyAxis, JoyButton, Key, Modifiers, MouseButton

Point = tuple[float, float]


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    window_id: int = 0


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEvent(Event):
    """A key, the mouse, a finger or a gamepad."""

    modifiers: Modifiers = Modifiers.NONE


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventKey(InputEvent):
    keycode: Key  # by the user's layout, for shortcuts
    physical_keycode: Key = Key.UNKNOWN  # by its place on a US keyboard, for W A S D; left out, it is `keycode`
    pressed: bool = True
    echo: bool = False  # a repeat of a held key

    def __post_init__(self) -> None:
        if self.physical_keycode is Key.UNKNOWN:
            object.__setattr__(self, "physical_keycode", self.keycode)


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventMouse(InputEvent):
    position: Point
    button_mask: MouseButton = MouseButton.NONE  # the buttons that are held after this event


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventMouseButton(InputEventMouse):
    button_index: MouseButton
    pressed: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventMouseMotion(InputEventMouse):
    relative: Point = (0.0, 0.0)


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventMouseWheel(InputEventMouse):
    delta: Point  # in notches, fractional on a touchpad; positive scrolls to the left and up


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventScreenTouch(InputEvent):
    """A finger came down or left. Fingers also act as the mouse, so most programs can pass over these."""

    index: int  # tells the fingers that are down apart
    position: Point
    pressed: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventScreenDrag(InputEvent):
    index: int
    position: Point
    relative: Point = (0.0, 0.0)


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventJoypadButton(InputEvent):
    device: int = 0
    button_index: JoyButton
    pressed: bool = True


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventJoypadMotion(InputEvent):
    device: int = 0
    axis: JoyAxis
    axis_value: float  # as the device reports it, with no dead zone


@dataclass(frozen=True, slots=True, kw_only=True)
class InputEventAction(InputEvent):
    """Presses or releases an action itself, as a button on a touch screen or a test would."""

    action: str
    pressed: bool = True
    strength: float = 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class JoyConnectionChanged(Event):
    """A gamepad was plugged in or pulled out. Those that are there at the start come in the first frame."""

    device: int = 0
    connected: bool = True
    name: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class TextEntered(Event):
    """What the user typed, after the layout, dead keys and the input method have had their say."""

    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class FilesDropped(Event):
    paths: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class WindowResized(Event):
    size: tuple[int, int]  # a side may be 0, and then nothing is drawn


@dataclass(frozen=True, slots=True, kw_only=True)
class WindowMoved(Event):
    position: tuple[int, int]  # on the desktop


@dataclass(frozen=True, slots=True, kw_only=True)
class WindowRescaled(Event):
    scale: float  # how much to enlarge text and controls; 2 on a typical HiDPI screen


@dataclass(frozen=True, slots=True, kw_only=True)
class WindowExposed(Event):
    """The window has lost its picture. That matters only to a program that does not draw every frame."""


class WindowEvent(IntEnum):
    MOUSE_ENTER = 0
    MOUSE_EXIT = 1
    FOCUS_IN = 2
    FOCUS_OUT = 3
    CLOSE_REQUEST = 4  # only a request: the window stays until the program deletes it or quits
    DPI_CHANGE = 6  # how a window event callback hears of `WindowRescaled`


@dataclass(frozen=True, slots=True, kw_only=True)
class WindowNotification(Event):
    what: WindowEvent
