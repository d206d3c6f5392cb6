"""Image files as arrays: (H, W, C), top row first, where C counts grey, grey and alpha, RGB or RGBA."""

from .limits import MAX_PIXELS
from .reading import decode_image, image_size, read_image, read_panorama
from .resizing import shrink
from .writing import check_image_path, save_image

__all__ = [
    "MAX_PIXELS",
    "check_image_path",
    "decode_image",
    "image_size",
    "read_image",
    "read_panorama",
    "save_image",
    "shrink",
]
