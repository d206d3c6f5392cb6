"""Copies textures into NumPy arrays."""

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import Array
from ...core.errors import DeviceError
from ...servers.rendering.device.commands import ReadTexture
from ...servers.rendering.device.resources import Format
from . import enums as GL
from .api import Functions, ffi, generate, integer
from .conversions import FORMATS
from .fence import Fence
from .framebuffers import Framebuffers


class _Transfer(NamedTuple):
    """The form in which texels leave the device."""

    channels: int
    scalar: int
    texel: tuple[type[np.generic], int]


class _Staging(NamedTuple):
    name: int
    size: int


class _Pending(NamedTuple):
    transfer: _Transfer
    staging: _Staging
    fence: Fence


# OpenGL ES promises these forms only, besides one of the driver's choosing.
_BYTES = _Transfer(GL.RGBA, GL.UNSIGNED_BYTE, (np.uint8, 4))
_FLOATS = _Transfer(GL.RGBA, GL.FLOAT, (np.float32, 4))
_INTEGERS = _Transfer(GL.RGBA_INTEGER, GL.UNSIGNED_INT, (np.uint32, 4))
_PROMISED = {
    Format.R8: _BYTES,
    Format.RGBA8: _BYTES,
    Format.RGBA8_SRGB: _BYTES,
    Format.RGBA16F: _FLOATS,
    Format.R32F: _FLOATS,
    Format.RG32F: _FLOATS,
    Format.RGBA32F: _FLOATS,
    Format.R32UI: _INTEGERS,
    Format.RGBA32UI: _INTEGERS,
}


class Readback:
    """A GPU copies into a staging buffer while Python goes on.

    A software renderer would draw the frame first either way, so it skips that copy and fills the array at once.
    """

    def __init__(self, gl: Functions, framebuffers: Framebuffers, *, es: bool, staged: bool) -> None:
        self._gl = gl
        self._framebuffers = framebuffers
        self._es = es
        self._staged = staged
        self._spare: list[_Staging] = []
        self.pending: dict[ReadTexture, _Pending] = {}

    def start(self, read: ReadTexture) -> None:
        gl = self._gl
        self._framebuffers.bind(GL.READ_FRAMEBUFFER, (read.texture, 0))
        transfer = self._transfer(read.texture.format)
        if self._staged:
            self.discard(read)
            staging = self._bind_staging(_byte_size(read, transfer))
            self._read_pixels(read, transfer, ffi.NULL)
            gl.BindBuffer(GL.PIXEL_PACK_BUFFER, 0)
            self.pending[read] = _Pending(transfer, staging, Fence(gl))
        elif transfer.texel == read.texture.format.texel and read.into.flags.c_contiguous:
            self._read_pixels(read, transfer, ffi.from_buffer(read.into, require_writable=True))
        else:
            texels = np.empty(_byte_size(read, transfer), np.uint8)
            self._read_pixels(read, transfer, ffi.from_buffer(texels))
            _fill(read, transfer, texels)

    def finish(self, read: ReadTexture) -> None:
        gl = self._gl
        transfer, staging, fence = self.pending[read]
        size = _byte_size(read, transfer)
        try:
            fence.wait()
            gl.BindBuffer(GL.PIXEL_PACK_BUFFER, staging.name)
            mapped = gl.MapBufferRange(GL.PIXEL_PACK_BUFFER, 0, size, GL.MAP_READ_BIT)
            if mapped:
                _fill(read, transfer, np.frombuffer(ffi.buffer(mapped, size), np.uint8))
            if not mapped or not gl.UnmapBuffer(GL.PIXEL_PACK_BUFFER):
                gl.GetError()
                raise DeviceError(
                    f"Could not read {read.texture.label!r} back: the device is out of memory, or was lost. "
                    "Free something, or use smaller sizes."
                )
        except BaseException:
            self.discard(read)
            raise
        gl.BindBuffer(GL.PIXEL_PACK_BUFFER, 0)
        fence.delete()
        self._spare.append(self.pending.pop(read).staging)

    def discard(self, read: ReadTexture) -> None:
        """Give a read up, with its buffer, which may have failed to get its memory."""
        if pending := self.pending.pop(read, None):
            pending.fence.delete()
            self._gl.DeleteBuffers(1, [pending.staging.name])

    def close(self) -> None:
        for read in list(self.pending):
            self.discard(read)
        self._gl.DeleteBuffers(len(self._spare), [staging.name for staging in self._spare])
        self._spare.clear()

    def _transfer(self, format: Format) -> _Transfer:
        _, channels, scalar = FORMATS[format]
        exact = _Transfer(channels, scalar, format.texel)
        if not self._es or exact == _PROMISED[format] or self._drivers_choice() == (channels, scalar):
            return exact
        return _PROMISED[format]

    def _drivers_choice(self) -> tuple[int, int]:
        get = self._gl.GetIntegerv
        return integer(get, GL.IMPLEMENTATION_COLOR_READ_FORMAT), integer(get, GL.IMPLEMENTATION_COLOR_READ_TYPE)

    def _bind_staging(self, size: int) -> _Staging:
        """There are never more buffers than reads have been in flight at once, and they only grow."""
        gl = self._gl
        name, capacity = self._spare.pop() if self._spare else (generate(gl.GenBuffers), 0)
        gl.BindBuffer(GL.PIXEL_PACK_BUFFER, name)
        if capacity < size:
            gl.BufferData(GL.PIXEL_PACK_BUFFER, size, ffi.NULL, GL.STREAM_READ)
        return _Staging(name, max(capacity, size))

    def _read_pixels(self, read: ReadTexture, transfer: _Transfer, destination: Any) -> None:
        self._gl.ReadPixels(*read.area, transfer.channels, transfer.scalar, destination)


def _byte_size(read: ReadTexture, transfer: _Transfer) -> int:
    (_, _, width, height), (scalar, channels) = read.area, transfer.texel
    return width * height * channels * np.dtype(scalar).itemsize


def _fill(read: ReadTexture, transfer: _Transfer, data: Array) -> None:
    (scalar, channels), (_, wanted) = transfer.texel, read.texture.format.texel
    read.into[...] = data.view(scalar).reshape(-1, channels)[:, :wanted].reshape(read.into.shape)
