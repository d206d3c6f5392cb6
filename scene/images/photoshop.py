"""The flattened picture in a Photoshop document."""

import struct

import numpy as np

from ...core.arrays import Array
from ...core.errors import AssetError
from .limits import check_size
from .pillow import open_as, reporting_damage, to_array

SIGNATURE = b"8BPS"

_HEADER = struct.Struct(">4sH6xHIIHH")  # signature, version, channels, height, width, bits, colour mode
_GREY, _RGB = 1, 3
_COLOR_CHANNELS = {_GREY: 1, _RGB: 3}
_SAMPLE_TYPES = {8: np.dtype("u1"), 16: np.dtype("u2"), 32: np.dtype("f4")}
_MOST_BYTES_PER_BYTE = 64  # PackBits


def size(data: bytes, name: str) -> tuple[int, int]:
    with reporting_damage(name):
        _, version, channels, height, width, bits, mode = _HEADER.unpack_from(data)
    if version != 1 or (bits > 8 and mode not in _COLOR_CHANNELS):
        raise AssetError(f"The image '{name}' is a kind of PSD that is not supported. Save it as an RGB PSD.")
    check_size(width, height, name, room=len(data) * _MOST_BYTES_PER_BYTE * 8 / max(bits * channels, 1))
    return width, height


def decode(data: bytes, name: str) -> Array:
    width, height = size(data, name)
    _, _, channels, _, _, bits, mode = _HEADER.unpack_from(data)
    with reporting_damage(name):
        if mode not in _COLOR_CHANNELS or bits not in _SAMPLE_TYPES:
            return to_array(open_as("Psd", data))
        colors, sample = _COLOR_CHANNELS[mode], _SAMPLE_TYPES[bits]
        if channels < colors:
            raise ValueError(f"it has {channels} channels")

        # Pillow knows neither deep samples nor grey with alpha. But channels are stored one below another, and
        # compressed byte by byte, so under another header they all are one tall 8-bit grey picture.
        header = _HEADER.pack(SIGNATURE, 1, 1, channels * height, width * sample.itemsize, 8, _GREY)
        planes = np.asarray(open_as("Psd", header + data[_HEADER.size :]))
        planes = planes.view(sample.newbyteorder(">")).reshape(channels, height, width)
        image = planes[: colors + 1].transpose(1, 2, 0).astype(sample, order="C")
        if channels > colors and sample.kind == "u" and _is_matted(data):
            _remove_white_matte(image)
        return image


def _is_matted(data: bytes) -> bool:
    """Whether the first extra channel is the layers' transparency, rather than a mask that the artist painted."""
    at = _HEADER.size
    for _ in ("palette", "resources"):
        at += 4 + struct.unpack_from(">I", data, at)[0]
    (section_size,) = struct.unpack_from(">I", data, at)
    if section_size < 6:
        return False
    layers_size, layer_count = struct.unpack_from(">Ih", data, at + 4)
    return layer_count < 0 if layers_size else data.find(b"8BIMMt16", at, at + section_size) >= 0


def _remove_white_matte(image: Array) -> None:
    white = 256**image.itemsize - 1
    color, alpha = image[..., :-1].astype(np.float32), image[..., -1:].astype(np.float32)
    if (color + alpha).min() >= 0.99 * white:  # else it was never laid over white: not all writers do that
        image[..., :-1] = np.rint(white - (white - color) * white / np.maximum(alpha, 1)).clip(0, white)
