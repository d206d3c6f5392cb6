"""The Qt display server."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from PySide6.QtCore import QCoreApplication, QEvent, QThread
from PySide6.QtGui import QGuiApplication, QScreen

from ...core.arrays import U8
from ...core.input_events import Event
from ...servers.display import checks
from ...servers.display.enums import MAIN_WINDOW_ID, Feature, VSyncMode
from ...servers.display.request import DisplayRequest
from ...servers.display.window import DisplayWindow, Screen
from ..offscreen.bitmap import BitmapDisplayServer
from .application import require_application, require_connection
from .widget import PictureWidget
from .window import EmbeddedWindow, TopLevelWindow


class QtDisplayServer(BitmapDisplayServer):
    """Each window is a widget: one of its own on the desktop, or one that the program has handed to `embed`."""

    features = frozenset(Feature) - {Feature.TOUCHSCREEN, Feature.MOUSE_WARP}
    main_thread_only = True

    def __init__(self, request: DisplayRequest) -> None:
        checks.require_main_thread()
        require_application()
        self.on_change: Callable[[], None] = lambda: None  # a frame is called for; it may come on any thread
        super().__init__(request)

    def embed(self, widget: PictureWidget) -> int:
        """Make a widget a window: the main one, unless another widget has that. Return the window's id."""
        main = self._qt_window(MAIN_WINDOW_ID)
        is_taken = main.widget is not None and not isinstance(main, TopLevelWindow)
        replaced = self._qt_window(self.create_sub_window()) if is_taken else main
        # Waiting for the screen would hold up the program's other widgets.
        request = replace(self.request, title=replaced.title, vsync_mode=VSyncMode.DISABLED)
        replaced.destroy()
        window = self.windows[replaced.id] = EmbeddedWindow(replaced.id, request, self.push_event, widget, self._wake)
        window.set_pointer(self.mouse_get_mode(), self.cursor_get_shape())
        return window.id

    def open_window(self, window_id: int, request: DisplayRequest) -> DisplayWindow:
        screen = request.choose_screen(QGuiApplication.screens())
        window = TopLevelWindow(window_id, request, self.push_event, self._wake)
        if request.position:
            window.set_position(request.position)
        else:
            window.centre_on(screen.availableGeometry())
        return window

    def push_event(self, event: Event) -> None:
        super().push_event(event)
        self._wake()

    def poll_events(self) -> None:
        if QThread.currentThread().loopLevel() == 0:  # else Qt's own loop is running this frame
            QCoreApplication.processEvents()
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            require_connection()
        for window_id in self.get_window_list():
            if window_id != MAIN_WINDOW_ID and self._qt_window(window_id).widget is None:
                self.delete_sub_window(window_id)

    def present(self, image: U8, window_id: int) -> None:
        self._qt_window(window_id).present(image)

    def list_screens(self) -> Sequence[Screen]:
        return [_describe(screen) for screen in QGuiApplication.screens()]

    def read_clipboard(self) -> str:
        return QGuiApplication.clipboard().text()

    def write_clipboard(self, text: str) -> None:
        QGuiApplication.clipboard().setText(text)

    def _wake(self) -> None:
        self.on_change()

    def _qt_window(self, window_id: int) -> EmbeddedWindow:
        return cast(EmbeddedWindow, self._window(window_id))


def _describe(screen: QScreen) -> Screen:
    scale, whole, usable = screen.devicePixelRatio(), screen.geometry(), screen.availableGeometry()
    return Screen(
        size=(round(whole.width() * scale), round(whole.height() * scale)),
        position=(whole.x(), whole.y()),
        usable_rect=(usable.x(), usable.y(), round(usable.width() * scale), round(usable.height() * scale)),
        dpi=round(screen.physicalDotsPerInch() * scale),
        scale=scale,
        refresh_rate=screen.refreshRate() or -1,
    )
