"""Photos that stand behind a scene. They stay on the host, as each view batch takes only its own pixels of them."""

from collections.abc import Iterable
from itertools import count
from typing import cast

import numpy as np

from ....core.arrays import U8
from ....core.checks import UNIT, as_array, as_floats, as_integers
from ....core.errors import UsageError
from ....core.frame import as_picture_size
from ..device.resources import Size

_serials = count(1)


class Photos:
    """The copy that an environment keeps of its background photo, or of one for each view. Others may be given it."""

    def __init__(self, given: object) -> None:
        self.per_view: bool = is_list_of_photos(given)
        photos = cast(Iterable[object], given) if self.per_view else [given]
        self.images: tuple[U8, ...] = tuple(map(_as_photo, photos))  # read-only (H, W, 4) sRGB, with straight alpha
        self._is_opaque = all(image[..., 3].min() == 255 for image in self.images)
        self._serial = next(_serials)
        self._stretched: dict[int, U8] = {}

    def __repr__(self) -> str:
        return f"Photos({len(self.images)})"

    def _at_size(self, number: int, size: Size) -> U8:
        """One of them, stretched if it has another size."""
        image = self.images[number]
        if image.shape[1::-1] == size:
            return image
        if number not in self._stretched or self._stretched[number].shape[1::-1] != size:
            from PIL import Image

            self._stretched[number] = np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BICUBIC))
        return self._stretched[number]


def is_photo(value: object) -> bool:
    """Whether a background is more than a colour. A few rows of three or four numbers are colours."""
    if isinstance(value, Photos) or is_list_of_photos(value):
        return True
    shape = as_array(value, "background").shape
    return len(shape) > 2 or (len(shape) == 2 and shape[1] > 4)


def is_list_of_photos(value: object) -> bool:
    if isinstance(value, list | tuple) and value and not isinstance(value[0], list | tuple):
        return np.ndim(value[0]) > 1  # their sizes may differ
    return (array := as_array(value, "background")).ndim == 4 and len(array) > 0


def _as_photo(value: object) -> U8:
    pixels = as_array(value, "A background photo", "fiu")
    if pixels.ndim not in (2, 3) or not 1 <= (pixels := np.atleast_3d(pixels)).shape[2] <= 4:
        raise UsageError(
            f"A background photo has shape {pixels.shape}. Pass (H, W), or (H, W, C) with 1 to 4 channels; "
            "or a list of those, with one for each view."
        )
    as_picture_size(pixels.shape[1::-1])
    if pixels.dtype.kind == "f":
        pixels = as_floats(pixels, (None,) * 3, "A background photo of floats", UNIT) * 255 + 0.5
    elif pixels.dtype == np.uint16:
        pixels = (pixels.astype(np.uint32) + 128) // 257
    elif pixels.dtype != np.uint8:
        pixels = as_integers(pixels, (None,) * 3, "A background photo", 0, 255)
    photo, channels = np.empty((*pixels.shape[:2], 4), np.uint8), pixels.shape[2]
    for channel in range(3):
        photo[..., channel] = pixels[..., channel if channels > 2 else 0]
    photo[..., 3] = 255 if channels % 2 else pixels[..., -1]
    photo.flags.writeable = False
    return photo
