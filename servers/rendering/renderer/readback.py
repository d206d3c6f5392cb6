"""Bringing a frame's outputs back from the device, without waiting until they are wanted."""

from collections import deque
from collections.abc import Callable

import numpy as np

from ....core.arrays import Array
from ....core.errors import UsageError
from ....core.frame import Frame
from ....core.guard import guarded
from ..device.commands import ReadTexture
from ..device.queue import CommandQueue
from ..device.resources import Texture

_MOST_BYTES_IN_FLIGHT = 64 << 20
_WORTH_A_SUBMISSION = 1 << 20  # bytes


class PendingFrame:
    """A frame that the device may still be drawing."""

    def __init__(self, frame: Frame, reads: "Reads") -> None:
        self._frame, self._reads, self._guard = frame, reads, reads.guard
        self._missing = 0  # reads
        self._lost = False
        self._post_process: Callable[[], None] | None = None  # what is left to do to the arrays once they are read

    @guarded
    def done(self) -> bool:
        """Whether `result` would return at once."""
        self._reads.collect()
        return not self._missing

    @guarded
    def result(self) -> Frame:
        """Wait for the frame."""
        while self._missing:
            self._reads.finish_oldest()
        if self._lost:
            raise UsageError("This frame was lost to an earlier error, or its Main has closed. Request it again.")
        if self._post_process:
            self._post_process()
            self._post_process = None
        return self._frame


class Reads:
    """The read-backs of one server, which finish in order. Their memory is bounded, whether collected or not."""

    def __init__(self, queue: CommandQueue) -> None:
        self._queue, self.guard = queue, queue.guard
        self.under_way: deque[tuple[ReadTexture, Array, PendingFrame]] = deque()
        self._unsent = 0  # of those, the newest
        self._bytes = 0

    def add(self, texture: Texture, rows: int, into: Array, owner: PendingFrame) -> None:
        """Fill (views, height, width, channels) from the top left corners of an atlas of views of so many rows."""
        (views, height, width, _), (scalar, channels) = into.shape, texture.format.texel
        shape = views, rows if views > 1 else height, width, channels
        fitting = into if (into.shape, into.dtype) == (shape, scalar) else np.empty(shape, scalar)
        read = ReadTexture(texture, fitting, (0, 0, width, views * shape[1]))
        while self.under_way and self._bytes + fitting.nbytes > _MOST_BYTES_IN_FLIGHT:
            self.finish_oldest()
        self._queue.add(read)
        self.under_way.append((read, into, owner))
        self._unsent, self._bytes, owner._missing = self._unsent + 1, self._bytes + fitting.nbytes, owner._missing + 1

    def send(self) -> None:
        self._queue.submit()
        self._unsent = 0

    def send_if_many(self) -> None:
        """Come between a render's batches. The device then draws one while its neighbours are copied and recorded."""
        if sum(self.under_way[-1 - nth][0].into.nbytes for nth in range(self._unsent)) >= _WORTH_A_SUBMISSION:
            self.send()
            self.collect()

    def collect(self) -> None:
        while len(self.under_way) > self._unsent and self._queue.device.is_read_done(self.under_way[0][0]):
            self.finish_oldest()

    def finish_oldest(self) -> None:
        if len(self.under_way) == self._unsent:
            self.send()
        read, into, owner = self.under_way[0]
        try:
            self._queue.device.finish_read(read)
        except BaseException:
            owner._lost = True
            raise
        finally:
            self._forget(self.under_way.popleft())
        if read.into is not into:
            _convert(read.into[:, : into.shape[1]], into)

    def withdraw_unsent(self) -> None:
        while self._unsent:
            self._unsent -= 1
            self._queue.withdraw(self.under_way[-1][0])
            self._forget(self.under_way.pop())

    def abandon(self) -> None:
        while self.under_way:
            self.under_way[0][2]._lost = True
            self._forget(self.under_way.popleft())

    def _forget(self, entry: tuple[ReadTexture, Array, PendingFrame]) -> None:
        self._bytes -= entry[0].into.nbytes
        entry[2]._missing -= 1


def _convert(texels: Array, into: Array) -> None:
    if into.shape == texels.shape:
        into[...] = texels
    else:
        for channel in range(into.shape[3]):  # several times quicker than one copy that is three wide
            into[..., channel] = texels[..., channel]
    if into.dtype.kind == "i":  # every target is 0 where nothing is hit, so `face` is drawn plus one
        np.subtract(into, 1, out=into)
