"""The widget that shows a window's pictures."""

from typing import Protocol

from PySide6.QtCore import QEvent, QMargins, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from ...core.arrays import U8


class Listener(Protocol):
    def hear(self, widget: "PictureWidget", event: QEvent, /) -> bool:
        """Return whether the event is used up, so that the widget's parents do not get it."""
        ...


class PictureWidget(QWidget):
    """It paints with Qt's own rasteriser and has no native window, so it works on any platform and in any parent."""

    listener: Listener | None = None
    preferred_size = QSize()
    _image: QImage | None = None

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled)  # dead keys, too, go through an input method
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def set_picture(self, picture: U8 | None) -> None:
        if picture is None:
            self._image = None
        else:
            height, width = picture.shape[:2]
            self._image = QImage(picture.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
        self._picture = picture  # the image only borrows its memory
        self.update()

    def sizeHint(self) -> QSize:
        return self.preferred_size

    def paintEvent(self, event: QPaintEvent) -> None:
        if (image := self._image) is None:
            return
        with QPainter(self) as painter:
            # At a fractional scale the widget may begin within a pixel. The picture must begin on one.
            to_device = painter.deviceTransform()
            corner = to_device.map(QPointF()).toPoint()
            painter.setWorldTransform(to_device.inverted()[0])
            painter.drawImage(corner, image)
            # Its last column and row fill what is left: part of a unit, or more until a resize has been drawn.
            (x, y), (width, height) = (corner.x(), corner.y()), (image.width(), image.height())
            rest = to_device.mapRect(self.rect()).size().grownBy(QMargins(1, 1, 1, 1))
            more_x, more_y = max(rest.width() - width, 0), max(rest.height() - height, 0)
            painter.drawImage(QRect(x + width, y, more_x, height), image, QRect(width - 1, 0, 1, height))
            painter.drawImage(QRect(x, y + height, width, more_y), image, QRect(0, height - 1, width, 1))
            painter.fillRect(QRect(x + width, y + height, more_x, more_y), image.pixelColor(width - 1, height - 1))

    def event(self, event: QEvent) -> bool:
        if self.listener is None or not self.listener.hear(self, event):
            return super().event(event)
        if event.type() is QEvent.Type.Close:
            event.ignore()  # which is how Qt is told to leave the window open
        else:
            super().event(event)  # for a subclass's handlers, and for Tab to move the focus
            event.accept()
        return True
