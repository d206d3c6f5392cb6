"""Image files, written from their specifications where Pillow cannot write them. Pixels are (H, W, C)."""

import io
import itertools
import struct
import zlib

import numpy as np
from PIL import Image


def noise(channels, dtype=np.uint8, size=(5, 13)):
    """An odd width, so that rows need padding, and a run of equal pixels for the coders of runs."""
    pixels = np.random.default_rng(channels).integers(0, np.iinfo(dtype).max + 1, (*size, channels), dtype)
    pixels[:, 2:7] = pixels[:, 2:3]
    return pixels


def by_pillow(pixels, kind, **options):
    image = (
        pixels
        if isinstance(pixels, Image.Image)
        else Image.fromarray(pixels.squeeze(2) if pixels.shape[2] == 1 else pixels)
    )
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png(pixels, size=None, transparent=None):
    def chunk(tag, data):
        return struct.pack(">I", len(data)) + tag + data + struct.pack(">I", zlib.crc32(tag + data))

    height, width, channels = pixels.shape
    header = struct.pack(">IIBB3x", *(size or (width, height)), 8 * pixels.itemsize, (0, 4, 2, 6)[channels - 1])
    rows = b"".join(b"\0" + _big_endian(row) for row in pixels)
    key = b"" if transparent is None else chunk(b"tRNS", _big_endian(transparent))
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + key + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    )


def psd(pixels, packed=False, layer_count=0):
    """A negative count of layers says that the first extra channel is their transparency."""
    height, width, channels = pixels.shape
    header = struct.pack(
        ">4sH6xHIIHH", b"8BPS", 1, channels, height, width, 8 * pixels.itemsize, 1 if channels < 3 else 3
    )
    layers = struct.pack(">IIh", 6, 2, layer_count) if layer_count else bytes(4)
    rows = [_big_endian(row) for plane in pixels.transpose(2, 0, 1) for row in plane]
    if packed:
        rows = [b"".join(bytes([1 - count & 0xFF, value]) for value, count in _runs(row)) for row in rows]
        rows.insert(0, b"".join(struct.pack(">H", len(row)) for row in rows))
    return header + bytes(8) + layers + struct.pack(">H", packed) + b"".join(rows)


def radiance(rgbe, packed=False, resolution="-Y {height} +X {width}"):
    height, width, _ = rgbe.shape
    data = f"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n{resolution.format(height=height, width=width)}\n".encode()
    if not packed:
        return data + rgbe.tobytes()
    for row in rgbe:
        data += struct.pack(">BBH", 2, 2, width)
        for channel in row.T:
            data += b"".join(bytes([128 + count if count > 1 else 1, value]) for value, count in _runs(channel))
    return data


def softimage(pixels, coding):
    """`coding` is 0 for plain rows, 1 for runs, and 2 for both mixed. Alpha has a packet of its own."""
    height, width, channels = pixels.shape
    data = b"\x53\x80\xf6\x34" + bytes(84) + struct.pack(">4sHHfHH", b"PICT", width, height, 1, 3, 0)
    packets = [(0xE0, slice(0, 3)), (0x10, slice(3, 4))][: channels - 2]
    for number, (mask, _) in enumerate(packets, 1):
        data += bytes([number < len(packets), 8 * pixels.itemsize, coding, mask])
    for row, (_, own) in itertools.product(pixels, packets):
        for pixel, count in _runs([_big_endian(pixel) for pixel in row[:, own]]):
            mixed = b"\0" if count == 1 else bytes([127 + count]) if count < 129 else b"\x80" + count.to_bytes(2)
            data += pixel * count if coding == 0 else (bytes([count]) if coding == 1 else mixed) + pixel
    return data


def exr(folder, **channels):
    import OpenEXR

    path = folder / "written.exr"
    OpenEXR.File({}, {name: np.ascontiguousarray(plane) for name, plane in channels.items()}).write(str(path))
    return path.read_bytes()


def _runs(values):
    return [(value, len(list(run))) for value, run in itertools.groupby(values)]


def _big_endian(values):
    return values.astype(values.dtype.newbyteorder(">")).tobytes()
