"""Vitrail's warnings and errors."""

import logging
from collections.abc import Callable

from ..gui import theme
from ..gui.library import icons, imgui
from ..gui.panel import Panel
from ..gui.widgets import note, plain, tool

MOST_MESSAGES = 200


class Messages(logging.Handler):
    """The latest different messages, and how often each came. Any thread may log."""

    def __init__(self, heard: Callable[[], None]) -> None:
        super().__init__(logging.WARNING)
        self.counts: dict[tuple[bool, str], int] = {}  # by whether it is an error, and its text
        self._heard = heard

    def emit(self, record: logging.LogRecord) -> None:
        key, counts = (record.levelno >= logging.ERROR, record.getMessage()), dict(self.counts)
        counts[key] = counts.pop(key, 0) + 1
        self.counts = dict(list(counts.items())[-MOST_MESSAGES:])  # a new one, as the main thread may be reading
        self._heard()


class Console(Panel):
    def __init__(self, messages: Messages) -> None:
        super().__init__("Console")
        self.messages = messages

    def on_draw(self) -> None:
        counts = self.messages.counts
        if not counts:
            note("No warnings.")
            return
        if tool(icons.ICON_FA_TRASH_CAN, "Clear"):
            self.messages.counts = {}
        if tool(icons.ICON_FA_COPY, "Copy all"):
            imgui.set_clipboard_text("\n".join(text for _, text in counts).encode(errors="replace").decode())
        imgui.same_line()
        imgui.begin_child("messages")
        for (is_error, text), count in reversed(counts.items()):
            symbol = icons.ICON_FA_CIRCLE_XMARK if is_error else icons.ICON_FA_TRIANGLE_EXCLAMATION
            imgui.text_colored(theme.ERROR if is_error else theme.WARNING, symbol)
            imgui.same_line()
            imgui.text_wrapped(plain(text) + f"  ({count} times)" * (count > 1))
        imgui.end_child()
