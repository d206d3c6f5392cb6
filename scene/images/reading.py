"""Choosing an image's decoder by its content, since extensions and MIME types are often wrong."""

import os
from typing import Protocol

import numpy as np

from ...core.arrays import F32, Array
from ...core.color import srgb_to_linear
from ..files import read_file

EXTENSIONS = (
    *(".png", ".jpg", ".jpeg", ".webp", ".avif", ".gif", ".bmp", ".tga", ".tif", ".tiff", ".dds"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".psd", ".hdr", ".exr", ".pic"),
)

_BRIGHTEST = float(np.finfo(np.float16).max)


class _Decoder(Protocol):
    """What each image format's module provides."""

    def size(self, data: bytes, name: str) -> tuple[int, int]: ...
    def decode(self, data: bytes, name: str) -> Array: ...


def read_image(path: str | os.PathLike[str]) -> Array:
    """Read an image file as `decode_image` does."""
    return decode_image(read_file(path), os.fspath(path))


def read_photo(path: str | os.PathLike[str]) -> Array:
    """As `read_image`, but upright, as EXIF says. A model's UVs refer to the pixels as stored, so its maps are not."""
    data, name = read_file(path), os.fspath(path)
    pixels = decode_image(data, name)
    read_orientation = getattr(_decoder(data), "orientation", None)  # only Pillow's formats have EXIF
    orientation = read_orientation(data, name) if read_orientation else None
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    down, right = (-1 if orientation in flipped else 1 for flipped in ((3, 4, 7, 8), (2, 3, 6, 7)))
    return np.ascontiguousarray(pixels[::down, ::right])


def decode_image(data: bytes | memoryview, name: str) -> Array:
    """Decode to (H, W, 1..4) uint8 or uint16 as stored, or to linear float32. `name` is only for messages."""
    data = bytes(data)
    return _decoder(data).decode(data, name)


def decode_texture(data: bytes, name: str) -> Array:
    """As `decode_image`, but 8-bit colour comes as read-only RGBA, which the server takes without a copy."""
    from . import pillow

    return pillow.decode(data, name, padded=True) if _decoder(data) is pillow else decode_image(data, name)


def image_size(data: bytes | memoryview, name: str) -> tuple[int, int]:
    """The width and height in the header, checked against the limit and the file's length. Nothing is decoded."""
    data = bytes(data)
    return _decoder(data).size(data, name)


def read_panorama(path: str | os.PathLike[str]) -> F32:
    """Read any image as (H, W, 3) linear light. Integers are taken for sRGB, and alpha is left out."""
    image = read_photo(path)
    color = image[..., :3] if image.shape[2] >= 3 else image[..., :1].repeat(3, axis=2)
    if color.dtype.kind != "f":
        return srgb_to_linear(np.linspace(0, 1, 256**color.itemsize)).astype(np.float32)[color.astype(np.uint16)]
    if color.min() >= 0 and color.max() < np.inf:
        return np.ascontiguousarray(color, np.float32)
    # One such texel would spread over the whole of a filtered sky. Infinity is what overflows a half-float EXR.
    return np.nan_to_num(color, nan=0.0, posinf=_BRIGHTEST).clip(min=0.0).astype(np.float32)


def _decoder(data: bytes) -> _Decoder:
    from . import exr, radiance, softimage

    own: dict[bytes, _Decoder] = {radiance.SIGNATURE: radiance, softimage.SIGNATURE: softimage, exr.SIGNATURE: exr}
    for signature, decoder in own.items():
        if data.startswith(signature):
            return decoder
    from . import photoshop, pillow  # these import Pillow

    return photoshop if data.startswith(photoshop.SIGNATURE) else pillow
