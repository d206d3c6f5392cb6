"""The interface to windows, screens and input."""

import itertools
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence, Set
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, NoReturn, Self

from numpy.typing import ArrayLike

from ...core.arrays import U8
from ...core.checks import as_bool, require_type
from ...core.errors import DisplayError, UsageError
from ...core.guard import refuse_pickling
from ..rendering.device.commands import Present
from ..rendering.device.interface import RenderingContext, RenderingDevice
from ..rendering.device.resources import Rect, Size, Texture
from . import checks
from .enums import (
    MAIN_WINDOW_ID,
    SCREEN_OF_MAIN_WINDOW,
    SCREEN_PRIMARY,
    CursorShape,
    Feature,
    HandleType,
    MouseMode,
    VSyncMode,
    WindowFlags,
    WindowMode,
)
from .registry import ATTEMPT, PORTABLE_DRIVERS, REGISTRY, CreateFunction, DriversFunction
from .request import DisplayRequest
from .window import DisplayWindow, Screen

if TYPE_CHECKING:
    from ...core.input_events import Event, InputEvent, Point, WindowEvent
    from .event_queue import EventQueue


class DisplayServer(ABC):
    """Owns windows, reports what the user does, and gives a rendering driver somewhere to draw.

    Calls are checked here, once. A subclass overrides only the methods of the first section, which get checked
    arguments and have defaults that work. Window sizes and mouse positions are in pixels. Where an enum is
    expected, its member's name does too: `window_set_mode("fullscreen")`.
    """

    MAIN_WINDOW_ID = MAIN_WINDOW_ID
    SCREEN_OF_MAIN_WINDOW = SCREEN_OF_MAIN_WINDOW
    SCREEN_PRIMARY = SCREEN_PRIMARY

    name = ""  # the registry fills it in
    features: Set[Feature] = frozenset()
    main_thread_only = False  # True refuses calls from other threads, but for `push_event`

    def __init__(self, request: DisplayRequest) -> None:
        """Open the main window, hidden, and load the rendering driver. If either fails, both are undone.

        A subclass puts what it opens after this on `cleanup`, which `close` unwinds, as does a failed start.
        """
        if not isinstance(request, DisplayRequest):
            raise UsageError(f"Cannot make a display server from {request!r}. Pass a DisplayRequest.")
        self.request = request
        self.windows: dict[int, DisplayWindow] = {}
        self._sub_window_ids = itertools.count(MAIN_WINDOW_ID + 1)
        self._device: RenderingDevice | None = None
        self._vsync_granted: dict[int, VSyncMode] = {}
        self._mouse_mode = MouseMode.VISIBLE
        self._mouse_position: Point = (0.0, 0.0)
        self._cursor_shape = CursorShape.ARROW
        self._cursor_images: dict[CursorShape, tuple[U8 | None, tuple[int, int]]] = {}
        self._icon: U8 | None = None
        self._clipboard = ""
        self._process_id = os.getpid()
        with ExitStack() as undo:
            undo.callback(self._destroy_windows)
            self.windows[MAIN_WINDOW_ID] = self.open_window(MAIN_WINDOW_ID, request)
            self.rendering_context = self.create_rendering_context()
            undo.callback(self.rendering_context.close)
            self.cleanup = undo.pop_all()
        if attempt := ATTEMPT.get():
            attempt.callback(lambda: self.cleanup.close())

    # What a subclass provides

    @classmethod
    def get_rendering_drivers(cls) -> Sequence[str]:
        return PORTABLE_DRIVERS

    @abstractmethod
    def create_rendering_context(self) -> RenderingContext:
        """Load `self.request.rendering_driver`. The main window is open by now."""

    def open_window(self, window_id: int, request: DisplayRequest) -> DisplayWindow:
        return DisplayWindow(window_id, request, self.push_event)

    def on_started(self) -> None:  # noqa: B027
        """Start-up has settled on this server. Until now it could have been dropped, so it had to stay unnoticed."""

    def poll_events(self) -> None:  # noqa: B027
        """Pass what has happened since the last call to `push_event`, without waiting."""

    def list_screens(self) -> Sequence[Screen]:
        """The screens, the primary one first. By default there is one, which the main window fills."""
        window = self.windows[MAIN_WINDOW_ID]
        return [Screen(size=window.size, scale=window.scale)]

    def read_clipboard(self) -> str:
        return self._clipboard

    def write_clipboard(self, text: str) -> None:
        self._clipboard = text

    def close(self) -> None:
        """Release the driver and the windows, after the device has been closed. A second call does nothing."""
        if os.getpid() == self._process_id:  # what a forked child inherits still belongs to its parent
            if self.windows:
                self._require_usable()
            self.cleanup.close()

    # The registry

    @staticmethod
    def register_create_function(
        name: str, create: CreateFunction, get_drivers: DriversFunction, explicit_only: bool = False
    ) -> None:
        """Offer a server to `Main.setup`. With `explicit_only` it starts only when named, and has no fallback."""
        REGISTRY.register(name, create, get_drivers, explicit_only)

    @staticmethod
    def unregister_create_function(name: str) -> None:
        REGISTRY.unregister(name)

    @staticmethod
    def get_create_function_count() -> int:
        return len(REGISTRY.entries)

    @staticmethod
    def get_create_function_name(index: int) -> str:
        return REGISTRY.at(index).name

    @staticmethod
    def get_create_function_rendering_drivers(index: int) -> list[str]:
        return list(REGISTRY.at(index).drivers())

    # Identity and events

    def get_name(self) -> str:
        return self.name or type(self).__name__

    def has_feature(self, feature: Feature | str) -> bool:
        return checks.as_member(feature, Feature, "feature") in self.features

    @cached_property
    def _events(self) -> "EventQueue":
        """Made at its first use, since a program that only takes pictures has none. Two threads may come at once."""
        from .event_queue import EventQueue

        return vars(self).setdefault("_events", EventQueue(self.windows))

    def push_event(self, event: "Event") -> None:
        """Queue an event for `process_events`, as if the user had caused it. Any thread may call this."""
        self._events.push(event)

    def process_events(self) -> list["Event"]:
        """Collect what has happened to all windows, run their callbacks, and return it in order."""
        from ...core.input_events import InputEventMouse

        self._require_usable()
        self.poll_events()
        events = self._events.drain()
        for event in events:
            if isinstance(event, InputEventMouse):
                self._mouse_position = event.position
            self._events.deliver(event)
        return events

    def window_set_rect_changed_callback(self, callback: Callable[[Rect], object] | None, window_id: int = 0) -> None:
        self._events.set_callback(self._window(window_id), "rect_changed", callback)

    def window_set_window_event_callback(
        self, callback: Callable[["WindowEvent"], object] | None, window_id: int = 0
    ) -> None:
        self._events.set_callback(self._window(window_id), "window_event", callback)

    def window_set_input_event_callback(
        self, callback: Callable[["InputEvent"], object] | None, window_id: int = 0
    ) -> None:
        self._events.set_callback(self._window(window_id), "input_event", callback)

    def window_set_input_text_callback(self, callback: Callable[[str], object] | None, window_id: int = 0) -> None:
        self._events.set_callback(self._window(window_id), "input_text", callback)

    def window_set_drop_files_callback(
        self, callback: Callable[[tuple[str, ...]], object] | None, window_id: int = 0
    ) -> None:
        self._events.set_callback(self._window(window_id), "drop_files", callback)

    # Screens

    def get_screen_count(self) -> int:
        return len(self._screens())

    def get_primary_screen(self) -> int:
        return 0

    def screen_get_position(self, screen: int = SCREEN_OF_MAIN_WINDOW) -> tuple[int, int]:
        return self._screen(screen).position

    def screen_get_size(self, screen: int = SCREEN_OF_MAIN_WINDOW) -> Size:
        return self._screen(screen).size

    def screen_get_usable_rect(self, screen: int = SCREEN_OF_MAIN_WINDOW) -> Rect:
        found = self._screen(screen)
        return found.usable_rect or (*found.position, *found.size)

    def screen_get_dpi(self, screen: int = SCREEN_OF_MAIN_WINDOW) -> int:
        return self._screen(screen).dpi

    def screen_get_scale(self, screen: int = SCREEN_OF_MAIN_WINDOW) -> float:
        return self._screen(screen).scale

    def screen_get_refresh_rate(self, screen: int = SCREEN_OF_MAIN_WINDOW) -> float:
        return self._screen(screen).refresh_rate

    # The life of a window

    def get_window_list(self) -> list[int]:
        return list(self.windows)

    def create_sub_window(
        self,
        size: Size = (640, 480),
        *,
        title: str | None = None,
        position: tuple[int, int] | None = None,
        mode: WindowMode | str = WindowMode.WINDOWED,
        vsync_mode: VSyncMode | str = VSyncMode.DISABLED,
        flags: WindowFlags | str = WindowFlags.NONE,
    ) -> int:
        """Open another window and return its id, which is never reused. It appears with its first picture.

        V-sync is off unless asked for, since windows that each wait for the screen can divide the frame rate.
        """
        request = replace(
            self.request,
            size=size,
            title=self.window_get_title() if title is None else title,
            position=position,
            screen=self.window_get_current_screen(),
            window_mode=mode,
            vsync_mode=vsync_mode,
            flags=flags,
        )
        self._require_feature(Feature.SUBWINDOWS, "open a second window")
        window_id = next(self._sub_window_ids)
        window = self.windows[window_id] = self.open_window(window_id, request)
        if self._icon is not None:
            window.set_icon(self._icon)
        for shape, cursor in self._cursor_images.items():
            window.set_cursor_image(shape, *cursor)
        self._update_pointer()
        return window_id

    def show_window(self, window_id: int = 0) -> None:
        window = self._window(window_id)
        if not window.visible:
            window.show()

    def delete_sub_window(self, window_id: int) -> None:
        window = self._window(window_id)
        if window.id == MAIN_WINDOW_ID:
            raise UsageError("Cannot delete window 0: the main window lasts as long as its server. Quit instead.")
        if self._vsync_granted.pop(window.id, None) is not None and self._device:
            self._device.release_window(window.id)
        if "_events" in vars(self):
            self._events.forget(window)
        self.windows.pop(window.id).destroy()

    def window_get_native_handle(self, handle_type: HandleType | str, window_id: int = 0) -> int:
        """The window system's own handle, or 0 if there is none."""
        return self._window(window_id).get_native_handle(checks.as_member(handle_type, HandleType, "handle type"))

    # Drawing

    def window_can_draw(self, window_id: int = 0) -> bool:
        return self._window(window_id).can_draw()

    def can_any_window_draw(self) -> bool:
        return any(map(self.window_can_draw, self.windows))

    def window_prepare(self, device: RenderingDevice, window_id: int = 0) -> None:
        """Make the window's swapchain, and show nothing. Start-up finds out this way whether a driver can present."""
        window = self._window(window_id)
        if min(window.size) > 0:
            self._device = device
            self._vsync_granted.setdefault(window.id, window.vsync_mode)  # a failure may leave a surface to release
            self._vsync_granted[window.id] = device.configure_window(window.id, window.size, window.vsync_mode)

    def window_show_texture(self, device: RenderingDevice, texture: Texture, window_id: int = 0) -> None:
        """Show a finished RGBA8 picture. The rendering server calls this once for each frame and window."""
        self.show_window(window_id)
        if self.window_can_draw(window_id):
            self.window_prepare(device, window_id)
            device.submit([Present(texture, window_id)])

    # Geometry. A desktop has the last word, and may answer later: read the result after `process_events`.

    def window_set_size(self, size: Size, window_id: int = 0) -> None:
        """Ask for a size, which is brought within the window's limits."""
        window = self._window(window_id)
        window.set_size(window.within_limits(checks.as_size(size)))

    def window_get_size(self, window_id: int = 0) -> Size:
        return self._window(window_id).size

    def window_set_position(self, position: tuple[int, int], window_id: int = 0) -> None:
        self._window(window_id).set_position(checks.as_position(position))

    def window_get_position(self, window_id: int = 0) -> tuple[int, int]:
        return self._window(window_id).position

    def window_set_min_size(self, size: Size, window_id: int = 0) -> None:
        """A side of 0 has no limit."""
        window = self._window(window_id)
        _set_limits(window, checks.as_size(size, "minimum size", smallest=0), window.max_size)

    def window_get_min_size(self, window_id: int = 0) -> Size:
        return self._window(window_id).min_size

    def window_set_max_size(self, size: Size, window_id: int = 0) -> None:
        """A side of 0 has no limit."""
        window = self._window(window_id)
        _set_limits(window, window.min_size, checks.as_size(size, "maximum size", smallest=0))

    def window_get_max_size(self, window_id: int = 0) -> Size:
        return self._window(window_id).max_size

    def window_get_scale(self, window_id: int = 0) -> float:
        """How much to enlarge text and controls in this window; 2 on a typical HiDPI screen."""
        return self._window(window_id).scale

    def window_get_current_screen(self, window_id: int = 0) -> int:
        return self._window(window_id).screen_among(self._screens())

    # State

    def window_set_title(self, title: str, window_id: int = 0) -> None:
        self._window(window_id).set_title(checks.as_text(title, "window title"))

    def window_get_title(self, window_id: int = 0) -> str:
        return self._window(window_id).title

    def window_set_mode(self, mode: WindowMode | str, window_id: int = 0) -> None:
        self._window(window_id).set_mode(checks.as_member(mode, WindowMode, "window mode"))

    def window_get_mode(self, window_id: int = 0) -> WindowMode:
        return self._window(window_id).mode

    def window_set_flag(self, flag: WindowFlags | str, enabled: bool, window_id: int = 0) -> None:
        window, flag = self._window(window_id), checks.as_member(flag, WindowFlags, "window flag")
        window.set_flags(window.flags | flag if as_bool(enabled, "enabled") else window.flags & ~flag)

    def window_get_flag(self, flag: WindowFlags | str, window_id: int = 0) -> bool:
        return checks.as_member(flag, WindowFlags, "window flag") in self._window(window_id).flags

    def window_set_vsync_mode(self, mode: VSyncMode | str, window_id: int = 0) -> None:
        window = self._window(window_id)
        window.vsync_mode = checks.as_member(mode, VSyncMode, "v-sync mode")
        if window.id in self._vsync_granted and self._device:
            self.window_prepare(self._device, window.id)

    def window_get_vsync_mode(self, window_id: int = 0) -> VSyncMode:
        """The mode in effect. It differs from the one asked for where the driver lacks that."""
        window = self._window(window_id)
        return self._vsync_granted.get(window.id, window.vsync_mode)

    def set_icon(self, image: ArrayLike | None) -> None:
        """Give all windows an (H, W, 3 or 4) picture as their icon. Without `Feature.ICON` nothing shows it."""
        self._require_usable()
        self._icon = None if image is None else checks.as_icon(image)
        for window in self.windows.values():
            window.set_icon(self._icon)

    def window_is_focused(self, window_id: int = 0) -> bool:
        return self._window(window_id).focused

    # Pointer and clipboard

    def mouse_set_mode(self, mode: MouseMode | str) -> None:
        self._require_usable()
        self._mouse_mode = checks.as_member(mode, MouseMode, "mouse mode")
        self._update_pointer()

    def mouse_get_mode(self) -> MouseMode:
        return self._mouse_mode

    def mouse_get_position(self) -> "Point":
        """Where the last mouse event happened, in the pixels of its window."""
        return self._mouse_position

    def warp_mouse(self, position: tuple[int, int], window_id: int = 0) -> None:
        window, position = self._window(window_id), checks.as_position(position, "mouse position")
        self._require_feature(Feature.MOUSE_WARP, "move the pointer")
        window.warp_mouse(position)

    def cursor_set_shape(self, shape: CursorShape | str) -> None:
        self._require_usable()
        self._cursor_shape = checks.as_member(shape, CursorShape, "cursor shape")
        self._update_pointer()

    def cursor_set_custom_image(
        self, image: ArrayLike | None, shape: CursorShape | str = CursorShape.ARROW, hotspot: tuple[int, int] = (0, 0)
    ) -> None:
        """Show a picture of up to 256x256 in place of a shape; None undoes it. `hotspot` is the pixel that points."""
        self._require_usable()
        shape = checks.as_member(shape, CursorShape, "cursor shape")
        cursor = self._cursor_images[shape] = (None, (0, 0)) if image is None else checks.as_cursor(image, hotspot)
        for window in self.windows.values():
            window.set_cursor_image(shape, *cursor)

    def cursor_get_shape(self) -> CursorShape:
        return self._cursor_shape

    def clipboard_set(self, text: str) -> None:
        self._require_usable()
        self.write_clipboard(checks.as_text(text, "clipboard text"))

    def clipboard_get(self) -> str:
        """The text on the clipboard; empty if it holds none."""
        self._require_usable()
        return self.read_clipboard()

    def __reduce__(self) -> NoReturn:
        refuse_pickling()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_usable(self) -> None:
        if not self.windows:
            raise UsageError(f"The display server {self.get_name()!r} is closed. Use it before its Main closes.")
        if self.main_thread_only and threading.current_thread() is not threading.main_thread():
            raise UsageError(
                f"The display server {self.get_name()!r} was called from {threading.current_thread().name}. "
                "Windows belong to the main thread: call it from there."
            )

    def _require_feature(self, feature: Feature, action: str) -> None:
        if feature not in self.features:
            raise DisplayError(
                f"The display server {self.get_name()!r} cannot {action}. "
                f"Ask has_feature(Feature.{feature.name}) first, or choose another with --display-driver."
            )

    def _window(self, window_id: int) -> DisplayWindow:
        self._require_usable()
        try:
            return self.windows[window_id]
        except (KeyError, TypeError):
            raise UsageError(f"There is no window {window_id!r}. The open ones are {list(self.windows)}.") from None

    def _screens(self) -> Sequence[Screen]:
        self._require_usable()
        return self.list_screens()

    def _screen(self, screen: int) -> Screen:
        screens = self._screens()
        require_type(screen, Integral, "The screen")
        if screen == SCREEN_OF_MAIN_WINDOW:
            screen = self.window_get_current_screen()
        return screens[checks.as_screen(0 if screen == SCREEN_PRIMARY else screen, len(screens))]

    def _update_pointer(self) -> None:
        for window in self.windows.values():
            window.set_pointer(self._mouse_mode, self._cursor_shape)

    def _destroy_windows(self) -> None:
        while self.windows:
            self.windows.popitem()[1].destroy()  # the newest first: all share the main window's OpenGL objects


def _set_limits(window: DisplayWindow, min_size: Size, max_size: Size) -> None:
    if any(0 < high < low for low, high in zip(min_size, max_size, strict=True)):
        raise UsageError(
            f"Window {window.id} cannot have the minimum size {min_size} with the maximum size {max_size}. "
            "Change the other limit first."
        )
    window.set_size_limits(min_size, max_size)
    if min(window.size) > 0 and (size := window.within_limits(window.size)) != window.size:
        window.set_size(size)
