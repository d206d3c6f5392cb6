"""Radiance HDR: three 8-bit mantissas that share an exponent, in plain or run-length coded rows."""

import re

import numpy as np

from ...core.arrays import F32, U8
from ...core.errors import AssetError
from .limits import check_size, damaged

SIGNATURE = b"#?"

_RESOLUTION = re.compile(rb"\n\r?\n([-+])([XY]) +(\d{1,10}) +([-+])(?!\2)[XY] +(\d{1,10}) *\r?\n")
_MAX_HEADER_BYTES = 1 << 16
_MOST_PIXELS_PER_BYTE = 16  # a run of 127 takes two bytes in each of four channels
_SCALES = np.append(0.0, 2.0 ** (np.arange(1, 256) - 136)).astype(np.float32)  # by exponent; 0 means black


def size(data: bytes, name: str) -> tuple[int, int]:
    resolution, width, height = _read_header(data, name)
    return (width, height) if resolution[2] == b"Y" else (height, width)


def decode(data: bytes, name: str) -> F32:
    resolution, width, height = _read_header(data, name)
    rgbe = _unpack(data, resolution.end(), width, height, name)
    row_sign, row_axis, _, column_sign, _ = resolution.groups()
    x_sign, y_sign = column_sign, row_sign
    if row_axis == b"X":
        rgbe, x_sign, y_sign = rgbe.transpose(1, 0, 2), row_sign, column_sign
    rgbe = rgbe[:: 1 if y_sign == b"-" else -1, :: 1 if x_sign == b"+" else -1]

    image = np.empty((*rgbe.shape[:2], 3), np.float32)
    scale = _SCALES[rgbe[..., 3]]
    for channel in range(3):
        np.multiply(rgbe[..., channel], scale, out=image[..., channel])
    return image


def _read_header(data: bytes, name: str) -> tuple[re.Match[bytes], int, int]:
    """The header's last line, and the length and number of the stored rows, which may be the picture's columns."""
    resolution = _RESOLUTION.search(data, 0, _MAX_HEADER_BYTES)
    if resolution is None:
        raise damaged(name, "its Radiance header has no line like '-Y 512 +X 1024'")
    if b"FORMAT=32-bit_rle_xyze" in data[: resolution.start()]:
        raise AssetError(f"The image '{name}' holds XYZ colours, which are not supported. Save it as RGB.")
    width, height = int(resolution[5]), int(resolution[3])
    check_size(width, height, name, room=(len(data) - resolution.end()) * _MOST_PIXELS_PER_BYTE)
    return resolution, width, height


def _unpack(data: bytes, at: int, width: int, height: int, name: str) -> U8:
    """The (H, W, 4) bytes. A coded row starts with a mark, and holds one channel after another."""
    mark = b"\2\2" + width.to_bytes(2) if 8 <= width < 0x8000 else None
    if mark is None or data.find(mark, at) < 0:
        if len(data) - at < 4 * width * height:
            raise damaged(name, f"the file is too short for {width} x {height} pixels")
        return np.frombuffer(data, np.uint8, 4 * width * height, at).reshape(height, width, 4)

    planes = np.empty((height, 4, width), np.uint8)
    for y in range(height):
        if data.startswith(mark, at):
            row, at = _expand_runs(data, at + 4, 4 * width)
            order = "C"
        else:
            row, at = data[at : at + 4 * width], at + 4 * width
            order = "F"
        if len(row) != 4 * width:
            raise damaged(name, f"row {y} does not hold {width} pixels")
        planes[y] = np.frombuffer(row, np.uint8).reshape((4, width), order=order)
    return planes.transpose(0, 2, 1)


def _expand_runs(data: bytes, at: int, length: int) -> tuple[bytearray, int]:
    """Up to about `length` bytes from the runs that start at `at`, and the place where those end."""
    row = bytearray()
    end = len(data)
    while len(row) < length and at < end:
        count = data[at]
        if count > 128:
            row += data[at + 1 : at + 2] * (count - 128)
            at += 2
        elif count:
            row += data[at + 1 : at + 1 + count]
            at += 1 + count
        else:
            break
    return row, at
