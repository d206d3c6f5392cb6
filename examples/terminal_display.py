"""A display server that draws in the terminal: each character is a half block in two colours, and so two pixels.

    vitrail --script examples/terminal_display.py --display-driver terminal [SCENE]

Ctrl-C quits. The terminal needs 24-bit colour; a smaller font gives a finer picture.
"""

import shutil
import sys
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import vitrail

SUPERSAMPLING = 2  # pixels drawn along each side of a half block, whose mean smooths the edges
CELL = "\x1b[38;2;{};{};{};48;2;{};{};{}m▀"  # the upper pixel is the text colour, the lower one the background
HOME, RESET, CLEAR = "\x1b[H", "\x1b[0m", "\x1b[2J"
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


class TerminalDisplayServer(vitrail.BitmapDisplayServer):
    features = frozenset()  # there is room for one window only

    def __init__(self, request: vitrail.DisplayRequest) -> None:
        # A start-up attempt may still fail after this, so the terminal is left alone until the first picture.
        super().__init__(replace(request, size=picture_size()))
        self._shown_shape: tuple[int, ...] | None = None
        self.cleanup.callback(self._restore_terminal)

    def poll_events(self) -> None:
        if (size := picture_size()) != self.window_get_size():
            self.push_event(vitrail.WindowResized(size=size))

    def list_screens(self) -> list[vitrail.Screen]:
        return [vitrail.Screen(size=picture_size(), refresh_rate=30)]  # v-sync then holds the frame rate to this

    def present(self, image: NDArray[np.uint8], window_id: int) -> None:
        if image.shape != self._shown_shape:
            self._shown_shape = image.shape
            write(HIDE_CURSOR + CLEAR)
        write(HOME + as_half_blocks(image))

    def _restore_terminal(self) -> None:
        if self._shown_shape:
            write(RESET + SHOW_CURSOR)


def picture_size() -> tuple[int, int]:
    """All of the terminal but its last line, which is kept for the cursor so that nothing scrolls."""
    columns, lines = shutil.get_terminal_size()
    return columns * SUPERSAMPLING, max(lines - 1, 1) * 2 * SUPERSAMPLING


def as_half_blocks(image: NDArray[np.uint8]) -> str:
    lines, columns = image.shape[0] // (2 * SUPERSAMPLING), image.shape[1] // SUPERSAMPLING
    image = image[: lines * 2 * SUPERSAMPLING, : columns * SUPERSAMPLING]
    over_black = image[..., :3] * (image[..., 3:] / 255)
    halves = over_black.reshape(lines, 2, SUPERSAMPLING, columns, SUPERSAMPLING, 3).mean(axis=(2, 4))
    cells = halves.round().astype(int).transpose(0, 2, 1, 3).reshape(lines, columns * 6)
    return "".join((CELL * columns).format(*line) + RESET + "\n" for line in cells.tolist())


def write(text: str) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())  # as UTF-8, whatever the locale
    sys.stdout.buffer.flush()


vitrail.DisplayServer.register_create_function(
    "terminal", TerminalDisplayServer, TerminalDisplayServer.get_rendering_drivers, explicit_only=True
)
