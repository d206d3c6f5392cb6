"""Saving 8-bit pictures."""

import io
import os
import zlib
from collections.abc import Callable, Collection
from pathlib import Path

from .arrays import U8
from .atomic import explain, require_replaceable, write_atomically
from .errors import AssetError, UsageError

_JPEG = ("JPEG", {"quality": 95, "subsampling": 0})
FORMATS: dict[str, tuple[str, dict[str, int]]] = {
    ".png": ("PNG", {"compress_type": zlib.Z_RLE}),  # on renders, about as small as the default and thrice as fast
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": ("WEBP", {"lossless": True, "exact": True}),
    ".tga": ("TGA", {}),
    ".bmp": ("BMP", {}),
}
_OPAQUE_FORMATS = ("JPEG", "BMP")


def check_image_path(path: str | os.PathLike[str], suffixes: Collection[str] = FORMATS.keys()) -> None:
    """Raise now what saving would raise about `path`, before time is spent on the picture."""
    if not isinstance(path, str | os.PathLike) or not isinstance(os.fspath(path), str):
        raise UsageError(f"Cannot save to an object of type {type(path).__name__}. Pass a file's path.")
    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise UsageError(f"Cannot save '{path}': its extension names no format. Use one of {', '.join(suffixes)}.")
    if not os.path.isdir(path.parent):
        raise UsageError(f"Cannot save '{path}': the folder '{path.parent}' does not exist. Create it first.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"Cannot save '{path}': it exists, and is not a regular file. Choose another name.")
    try:
        require_replaceable(path)
    except (OSError, ValueError) as error:
        raise AssetError(f"Cannot save '{path}': {explain(error)}.") from error


def encode_image(rgba: U8, suffix: str) -> bytes:
    """(H, W, 3 or 4) uint8 as a file. Formats without alpha show it over white."""
    from PIL import Image

    kind, options = FORMATS[suffix]
    image, file = Image.fromarray(rgba), io.BytesIO()
    if kind in _OPAQUE_FORMATS and image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.save(file, kind, **options)
    return file.getvalue()


def save_image(path: str | os.PathLike[str], rgba: U8) -> None:
    save_encoded(path, FORMATS, lambda suffix: encode_image(rgba, suffix))


def save_encoded(path: str | os.PathLike[str], suffixes: Collection[str], encode: Callable[[str], bytes]) -> None:
    """Write what `encode` makes for the path's extension."""
    check_image_path(path, suffixes)
    try:
        write_atomically(path, encode(Path(path).suffix.lower()))
    except (OSError, ValueError) as error:
        is_system = getattr(error, "errno", None)  # otherwise an encoder has refused the picture
        advice = explain(error) if is_system else f"{error}. Choose another name or format"
        raise AssetError(f"Cannot save '{path}': {advice}.") from error
