"""A QApplication on a desktop of the test's own. A process has one at a time, so each is shut down after its tests."""

import contextlib
import gc

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from tests.support.displays import Desktop, start_weston, start_xvfb
from tests.support.waiting import wait_for

DESKTOPS = {
    "xcb": lambda: start_xvfb(window_manager=True),
    "wayland": start_weston,
    "offscreen": lambda: contextlib.nullcontext(Desktop("qt", {})),
}


@contextlib.contextmanager
def start_qt(platform, scale=1):
    with DESKTOPS[platform]() as desktop, desktop.entered(), pytest.MonkeyPatch.context() as patch:
        patch.setenv("QT_SCALE_FACTOR", str(scale))
        patch.setenv("DBUS_SESSION_BUS_ADDRESS", "disabled:")  # keeps it away from the user's own desktop
        application = QApplication(["test", "-platform", platform])
        application.setQuitOnLastWindowClosed(False)
        desktop.scale = scale
        try:
            yield desktop
        finally:
            gc.collect()
            application.shutdown()


def _run_events():
    loop = QEventLoop()
    QTimer.singleShot(0, loop.quit)
    loop.exec()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def run_until(condition, what="a condition"):
    """Run Qt's own event loop until the condition holds."""
    return wait_for(lambda: _run_events() or condition(), what)


def painted(widget):
    """What a widget paints, as (H, W, 3)."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]
