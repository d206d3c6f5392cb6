"""The one texture that glyphs and small images share."""

import itertools
from collections.abc import Hashable

import numpy as np

from ....core.arrays import U8
from ..device.commands import WriteTexture
from ..device.queue import CommandQueue
from ..device.resources import Format, Texture

FIRST_SIDE = 256
LAST_SIDE = 2048  # which every device has, so that all draw alike
LARGEST_GLYPH = 512.0  # pixels to the em; larger text is magnified

_epochs = itertools.count()


class AtlasFull(Exception):
    """Clear the atlas, and bake the frame again."""


class Atlas:
    """Packed in shelves. It doubles up to its limit, and what it holds stays in place until it is cleared."""

    def __init__(self, queue: CommandQueue) -> None:
        self._queue = queue
        self._pixels: U8 = np.zeros((FIRST_SIDE, FIRST_SIDE, 4), np.uint8)
        self._texture: Texture | None = None
        self._dirty: list[tuple[int, int, int, int]] = []  # left, top, right, bottom
        self.largest_glyph = LARGEST_GLYPH
        self.glyphs_rasterized = 0
        self.clear()

    @property
    def side(self) -> int:
        return len(self._pixels)

    def clear(self) -> None:
        self.epoch = next(_epochs)  # no other atlas has the same
        self.glyphs: dict[Hashable, tuple[int, ...]] = {}
        self._shelves: dict[int, tuple[int, int]] = {}  # by height: where the newest shelf's free part starts
        self._bottom = 0

    def add(self, pixels: U8) -> tuple[int, int]:
        """Copy premultiplied RGBA, or one channel of coverage, to a free place."""
        height, width = pixels.shape[:2]
        step = max(4, 1 << height.bit_length() >> 3)
        shelf = -(-height // step) * step
        while True:
            left, top = self._shelves.get(shelf, (LAST_SIDE, 0))
            if left + width > self.side:
                left, top = 0, self._bottom
            if max(left + width, top + shelf) <= self.side:
                break
            if self.side >= LAST_SIDE:
                raise AtlasFull
            self._pixels = np.pad(self._pixels, ((0, self.side), (0, self.side), (0, 0)))
        self._shelves[shelf], self._bottom = (left + width, top), max(self._bottom, top + shelf)
        self.write((left, top), pixels)
        return left, top

    def write(self, place: tuple[int, int], pixels: U8) -> None:
        (left, top), (height, width) = place, pixels.shape[:2]
        self._pixels[top : top + height, left : left + width] = pixels
        self._dirty.append((left, top, left + width, top + height))

    def texture(self) -> Texture:
        """The device's copy, brought up to date."""
        if self._texture is None or self._texture.size[0] != self.side:
            grown = self._queue.create(Texture(label="canvas atlas", size=(self.side, self.side), format=Format.RGBA8))
            self._queue.free(self._texture)
            self._texture, self._dirty = grown, [(0, 0, self.side, self.side)]
        if self._dirty:
            lefts, tops, rights, bottoms = zip(*self._dirty, strict=True)
            left, top = min(lefts), min(tops)
            changed = self._pixels[top : max(bottoms), left : max(rights)].copy()
            self._queue.add(WriteTexture(self._texture, changed, (left, top)))
            self._dirty = []
        return self._texture
