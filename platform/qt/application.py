"""The process's one QApplication."""

import ctypes
import functools
import os
import sys
from typing import Any

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QApplication

from ...core.errors import DisplayError

_LAST_RESORT = "minimal"  # a platform plug-in that always loads, and shows nothing


def require_application() -> None:
    """The program's own is used, on whatever platform it runs. One that is made here stays until the process ends."""
    existing = QCoreApplication.instance()
    if existing is None:
        _start()
    elif not isinstance(existing, QApplication):
        raise DisplayError(f"The Qt display needs widgets, which a {type(existing).__name__} lacks. Use QApplication.")


def require_connection() -> None:
    """When its X server goes, Qt only ends its own event loop. When a compositor does, it ends the process."""
    application: Any = QCoreApplication.instance()
    if application is None or application.platformName() != "xcb":
        return
    if _xcb().xcb_connection_has_error(ctypes.c_void_p(application.nativeInterface().connection())):
        raise DisplayError(
            "The connection to the x11 desktop is lost, and the windows with it. "
            "Start the program again on a running desktop, or use --headless."
        )


@functools.cache
def _xcb() -> ctypes.CDLL:
    return ctypes.CDLL("libxcb.so.1")


def _start() -> None:
    """Qt aborts the process if none of the plug-ins that it is given loads, so it is given one that does."""
    wanted = os.environ.get("QT_QPA_PLATFORM") or _desktops()
    if not wanted:
        raise DisplayError(
            "Qt has no desktop: neither DISPLAY nor WAYLAND_DISPLAY is set. "
            "Run it in a desktop session, or use --display-driver stream or --headless."
        )
    application = QApplication(["vitrail", "-platform", f"{wanted};{_LAST_RESORT}"])
    if application.platformName() == _LAST_RESORT:
        application.shutdown()
        raise DisplayError(
            f"Qt cannot start on {wanted!r}. Check that the desktop is running, and on X11 install libxcb-cursor0, "
            "libxcb-icccm4, libxcb-keysyms1, libxcb-shape0 and libxkbcommon-x11-0. QT_DEBUG_PLUGINS=1 tells more."
        )


def _desktops() -> str:
    found = [
        name for name, variable in (("wayland", "WAYLAND_DISPLAY"), ("xcb", "DISPLAY")) if os.environ.get(variable)
    ]
    return {"win32": "windows", "darwin": "cocoa"}.get(sys.platform, ";".join(found))
