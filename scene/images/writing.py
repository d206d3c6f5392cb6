"""Saving a picture, so that its file is either whole or as it was before."""

import contextlib
import os
import threading
from pathlib import Path

from ...core.arrays import U8
from ...core.errors import AssetError, UsageError

_JPEG = ("JPEG", {"quality": 95, "subsampling": 0})
_FORMATS: dict[str, tuple[str, dict[str, int]]] = {
    ".png": ("PNG", {}),
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": ("WEBP", {"lossless": True, "exact": True}),
    ".tga": ("TGA", {}),
    ".bmp": ("BMP", {}),
}
_OPAQUE_FORMATS = ("JPEG", "BMP")


def check_image_path(path: str | os.PathLike[str]) -> None:
    """Raise now what `save_image` would raise about `path`, before time is spent on the picture."""
    path = Path(path)
    if path.suffix.lower() not in _FORMATS:
        raise UsageError(f"Cannot save '{path}': its extension names no format. Use one of {', '.join(_FORMATS)}.")
    if not os.path.isdir(path.parent):
        raise UsageError(f"Cannot save '{path}': the folder '{path.parent}' does not exist. Create it first.")
    if os.path.exists(path) and not os.path.isfile(path):
        raise UsageError(f"Cannot save '{path}': it exists, and is not a regular file. Choose another name.")


def save_image(path: str | os.PathLike[str], rgba: U8) -> None:
    """Save (H, W, 4) uint8 in the format that the extension names. Formats without alpha show it over white."""
    from PIL import Image

    check_image_path(path)
    if rgba.dtype != "uint8" or rgba.ndim != 3 or rgba.shape[2] != 4 or not rgba.size:
        raise UsageError(f"Cannot save '{path}': the picture is {rgba.shape} {rgba.dtype}. Pass (H, W, 4) uint8.")
    kind, options = _FORMATS[Path(path).suffix.lower()]
    image = Image.fromarray(rgba)
    if kind in _OPAQUE_FORMATS:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")

    draft = None
    try:
        target = Path(os.path.realpath(path))  # a link stays a link
        draft = target.with_name(f".vitrail-{os.getpid()}-{threading.get_ident()}")
        image.save(draft, kind, **options)
        draft.replace(target)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise AssetError(f"Cannot save '{path}': {cause}. Choose another place or format.") from error
    finally:
        if draft is not None:
            with contextlib.suppress(OSError):
                draft.unlink()
