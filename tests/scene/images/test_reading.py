import contextlib
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from vitrail.scene.images import decode_image, image_size, read_panorama, shrink

from tests.support import image_files as files
from tests.support.damage import damaged_copies
from tests.support.image_files import by_pillow, noise
from tests.support.surfaces import linear
from vitrail import AssetError

EXACT = {
    "png": (files.png, (1, 2, 3, 4), (np.uint8, np.uint16)),
    "psd": (files.psd, (1, 2, 3, 4), (np.uint8, np.uint16)),
    "packed psd": (lambda pixels: files.psd(pixels, packed=True), (1, 2, 3, 4), (np.uint8, np.uint16)),
    "tga": (lambda pixels: by_pillow(pixels, "TGA"), (1, 2, 3, 4), (np.uint8,)),
    "packed tga": (lambda pixels: by_pillow(pixels, "TGA", rle=True, orientation=1), (1, 3, 4), (np.uint8,)),
    "bmp": (lambda pixels: by_pillow(pixels, "BMP"), (1, 3), (np.uint8,)),
    "webp": (lambda pixels: by_pillow(pixels, "WEBP", lossless=True, exact=True), (3, 4), (np.uint8,)),
    **{f"pic {n}": (lambda pixels, n=n: files.softimage(pixels, n), (3, 4), (np.uint8, np.uint16)) for n in range(3)},
}


@pytest.mark.parametrize("size", [(5, 13), (1, 1)])
@pytest.mark.parametrize("kind", EXACT)
def test_lossless_formats_give_their_pixels_back(kind, size):
    write, layouts, types = EXACT[kind]
    for pixels in (noise(channels, dtype, size) for channels in layouts for dtype in types):
        assert_array_equal(decode_image(write(pixels), "image"), pixels, strict=True)
        assert image_size(write(pixels), "image") == size[::-1]


@pytest.mark.parametrize("kind", ["PNG", "GIF", "BMP", "TGA"])
def test_a_palette_is_resolved(kind):
    palette, indices = noise(3, size=(1, 13))[0], np.arange(26, dtype=np.uint8).reshape(2, 13) % 13
    image = Image.fromarray(indices)
    image.putpalette(palette.tobytes())
    assert_array_equal(decode_image(by_pillow(image, kind), "image"), palette[indices])
    if kind in ("PNG", "GIF"):
        assert_array_equal(decode_image(by_pillow(image, kind, transparency=9), "image")[..., 3], 255 * (indices != 9))


@pytest.mark.parametrize("channels", [1, 3])
def test_a_transparent_colour_is_compared_in_all_16_bits(channels):
    pixels = np.full((1, 2, channels), 0x1234, np.uint16)
    pixels[0, 1] += 1
    assert decode_image(files.png(pixels, transparent=pixels[0, 0]), "image")[0, :, -1].tolist() == [0, 0xFFFF]


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("progressive", [False, True])
def test_jpeg(mode, progressive):
    image = Image.new("RGB", (13, 5), (200, 100, 50)).convert(mode)
    expected = 0.299 * 200 + 0.587 * 100 + 0.114 * 50 if mode == "L" else (200, 100, 50)
    pixels = decode_image(by_pillow(image, "JPEG", quality=95, progressive=progressive), "image")
    assert_allclose(pixels, np.broadcast_to(expected, (5, 13, 1 if mode == "L" else 3)), atol=2)


@pytest.mark.parametrize("at", [33, -12])
@pytest.mark.parametrize("kind", [b"zTXt", b"iCCP"])
def test_a_pngs_large_notes_are_passed_over(kind, at):
    data, note = files.png(noise(3)), kind + b"XMP\0\0" + zlib.compress(bytes(2 << 20))
    chunk = struct.pack(">I", len(note) - 4) + note + struct.pack(">I", zlib.crc32(note))
    assert_array_equal(decode_image(data[:at] + chunk + data[at:], "image"), noise(3))


def test_a_tga_with_unused_alpha_and_a_run_across_rows():
    data = struct.pack("<2xB9xHHBB", 10, 4, 2, 32, 0) + bytes([0x86, 3, 2, 1, 0, 0x00, 6, 5, 4, 0])
    common, last = [1, 2, 3, 255], [4, 5, 6, 255]
    assert decode_image(data + bytes(26), "image").tolist() == [[common] * 3 + [last], [common] * 4]
    assert decode_image(data, "image").shape == (2, 4, 4)


def test_photoshops_white_matte_is_removed():
    half_red_over_white = np.array([[[255, 127, 127, 128]]], np.uint8)
    assert decode_image(files.psd(half_red_over_white, layer_count=-1), "image").tolist() == [[[255, 0, 0, 128]]]


def test_a_long_softimage_run():
    pixels = np.full((2, 300, 3), 7, np.uint8)
    assert_array_equal(decode_image(files.softimage(pixels, 2), "image"), pixels)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("resolution", "upright"),
    [
        ("-Y {height} +X {width}", lambda stored: stored),
        ("+Y {height} -X {width}", lambda stored: stored[::-1, ::-1]),
        ("+X {height} +Y {width}", np.rot90),
    ],
)
def test_radiance(packed, resolution, upright):
    rgbe = noise(4)
    rgbe[..., 3] = 120 + rgbe[..., 3] % 16
    expected = upright(rgbe[..., :3] / 256 * 2.0 ** (rgbe[..., 3:] - 128.0))
    data = files.radiance(rgbe, packed, resolution)
    assert_array_equal(decode_image(data, "image"), expected)
    assert image_size(data, "image") == expected.shape[1::-1]


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_exr_in_its_layouts(tmp_path, dtype):
    color, alpha = noise(3).astype(dtype), np.full((5, 13, 1), 0.25, dtype)
    assert_array_equal(decode_image(files.exr(tmp_path, RGB=color), "image"), color)
    assert_array_equal(decode_image(files.exr(tmp_path, Z=color[..., 0]), "image"), color[..., :1])
    layer = {f"beauty.{name}": color[..., number] for number, name in enumerate("RGB")}
    assert_array_equal(decode_image(files.exr(tmp_path, **layer), "image"), color)
    premultiplied = files.exr(tmp_path, RGBA=np.dstack([color * alpha, alpha]))
    assert_array_equal(decode_image(premultiplied, "image"), np.dstack([color, alpha]))


def test_a_panorama_is_finite_linear_light(tmp_path):
    path = tmp_path / "sky.jpg"  # the content decides
    path.write_bytes(files.png(noise(2)))
    assert_allclose(read_panorama(path), linear(noise(2)[..., [0, 0, 0]] / 255), atol=1e-6)
    path.write_bytes(files.exr(tmp_path, RGB=np.array([[[np.nan, np.inf, -1]]], np.float16)))
    assert read_panorama(path).tolist() == [[[0, 65504, 0]]]


def test_shrinking_averages():
    pixels = np.array([[[0], [1000], [3000], [5000]]], np.uint16)
    assert_array_equal(shrink(pixels, 2), np.array([[[500], [4000]]], np.uint16), strict=True)


def claiming(side):
    """Small files whose headers claim a square of this side."""
    pixels = noise(3)
    patches = [
        (files.psd(pixels), 14, struct.pack(">II", side, side)),
        (files.softimage(pixels, 2), 92, struct.pack(">HH", side, side)),
        (by_pillow(pixels, "BMP"), 18, struct.pack("<II", side, side)),
        (by_pillow(pixels, "TGA"), 12, struct.pack("<HH", side, side)),
        (jpeg := by_pillow(pixels, "JPEG"), jpeg.index(b"\xff\xc0") + 5, struct.pack(">HH", side, side)),
    ]
    return [
        files.png(pixels, size=(side, side)),
        files.radiance(noise(4), resolution=f"-Y {side} +X {side}"),
        *(data[:at] + patch + data[at + len(patch) :] for data, at, patch in patches),
    ]


@pytest.mark.parametrize(("side", "cause"), [(16385, "past the limit of 268,435,456"), (16384, "damaged")])
def test_a_size_is_checked_against_the_limit_and_the_bytes(side, cause):
    for data in claiming(side):
        with pytest.raises(AssetError, match=f"'huge'.*{cause}"):
            decode_image(data, "huge")


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"<html>Not Found</html>", "no known format")])
def test_what_is_no_image(data, cause):
    with pytest.raises(AssetError, match=f"'wood.png' is.*{cause}"):
        decode_image(data, "wood.png")


SAMPLES = {
    **{
        kind: lambda _, write=write, types=types: write(noise(3, types[-1]))
        for kind, (write, _, types) in EXACT.items()
    },
    "jpeg": lambda _: by_pillow(noise(3), "JPEG"),
    "gif": lambda _: by_pillow(noise(3), "GIF"),
    "radiance": lambda _: files.radiance(noise(4), packed=True),
    "exr": lambda folder: files.exr(folder, RGB=noise(3).astype(np.float16)),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_a_damaged_image_decodes_or_raises_our_error(tmp_path, kind):
    for data in damaged_copies(SAMPLES[kind](tmp_path), 150):
        with contextlib.suppress(AssetError):
            pixels = decode_image(data, "image")
            assert pixels.shape[1::-1] == image_size(data, "image") and 1 <= pixels.shape[2] <= 4
