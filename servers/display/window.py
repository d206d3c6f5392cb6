"""The windows and screens behind a display server's ids."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...core.arrays import U8
from ...core.dataclass import dataclass
from ..rendering.device.resources import Rect, Size
from .checks import MAX_WINDOW_SIDE
from .enums import CursorShape, HandleType, MouseMode, WindowFlags, WindowMode
from .request import DisplayRequest

if TYPE_CHECKING:
    from ...core.input_events import Event


@dataclass(frozen=True, slots=True, kw_only=True)
class Screen:
    size: Size
    position: tuple[int, int] = (0, 0)
    usable_rect: Rect | None = None  # without panels and docks; None is all of it
    dpi: int = 96
    scale: float = 1.0
    refresh_rate: float = -1.0  # in hertz; -1 is unknown


class DisplayWindow:
    """A window that only remembers what it is told. A server with real ones extends the methods that it can honour.

    Arguments arrive checked. What the user does to a window is reported through `push_event`, and the server
    then updates `size`, `position`, `scale` and `focused`.
    """

    def __init__(self, window_id: int, request: DisplayRequest, push_event: Callable[["Event"], None]) -> None:
        self.id = window_id
        self.push_event = push_event
        self.title = request.title
        self.size = request.size
        self.position = request.position or (0, 0)
        self.min_size: Size = (0, 0)  # a side of 0 has no limit
        self.max_size: Size = (0, 0)
        self.mode = request.window_mode
        self.flags = request.flags
        self.vsync_mode = request.vsync_mode
        self.scale = 1.0
        self.focused = False
        self.visible = False
        self.lost = False  # destroyed by another program, so that no layer can keep it open

    def show(self) -> None:
        """Appear. A window starts hidden, so that a failed start-up attempt is never seen."""
        self.visible = True

    def destroy(self) -> None:
        """Release the native window. The driver has already let go of it."""

    def can_draw(self) -> bool:
        return not self.lost and min(self.size) > 0 and self.mode is not WindowMode.MINIMIZED

    def within_limits(self, size: Size) -> Size:
        width, height = (
            min(max(side, low), high or MAX_WINDOW_SIDE)
            for side, low, high in zip(size, self.min_size, self.max_size, strict=True)
        )
        return width, height

    def screen_among(self, screens: Sequence[Screen]) -> int:
        """The index of the screen that shows most of this window."""

        def overlap(screen: Screen) -> int:
            width, height = (
                max(min(start + length, other_start + other_length) - max(start, other_start), 0)
                for start, length, other_start, other_length in zip(
                    self.position, self.size, screen.position, screen.size, strict=True
                )
            )
            return width * height

        return max(range(len(screens)), key=lambda index: overlap(screens[index]), default=0)

    def set_title(self, title: str) -> None:
        self.title = title

    def set_size(self, size: Size) -> None:
        from ...core.input_events import WindowResized

        self.size = size
        self.push_event(WindowResized(window_id=self.id, size=size))

    def set_position(self, position: tuple[int, int]) -> None:
        from ...core.input_events import WindowMoved

        self.position = position
        self.push_event(WindowMoved(window_id=self.id, position=position))

    def set_size_limits(self, min_size: Size, max_size: Size) -> None:
        self.min_size, self.max_size = min_size, max_size

    def set_mode(self, mode: WindowMode) -> None:
        self.mode = mode

    def set_flags(self, flags: WindowFlags) -> None:
        self.flags = flags

    def set_pointer(self, mode: MouseMode, shape: CursorShape) -> None:
        """Set how the pointer looks and behaves over this window."""

    def set_cursor_image(self, shape: CursorShape, image: U8 | None, hotspot: tuple[int, int]) -> None:
        """From now on show this RGBA picture for a shape, or with None the system's own."""

    def set_icon(self, image: U8 | None) -> None:
        """Take an RGBA picture, or with None the system's default."""

    def warp_mouse(self, position: tuple[int, int]) -> None:
        """Move the pointer. Called only on a server with `Feature.MOUSE_WARP`."""

    def get_native_handle(self, handle_type: HandleType) -> int:
        return 0
