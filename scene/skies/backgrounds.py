"""What a scene takes as its background: a name, a colour, or photos as arrays or files."""

import os
from collections.abc import Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from ...core.color import linear_to_srgb
from ...servers.rendering.storage.environments import NamedBackground
from ..files import PathLike, as_path

Background = Literal["transparent", "environment", "clear_color"] | ArrayLike | PathLike | Sequence[PathLike]


def as_background(given: object) -> object:
    """As the server takes it, and safe from the caller's later changes. The server checks names and colours."""
    if isinstance(given, str) and (given in get_args(NamedBackground) or not _may_be_file(given)):
        return given
    from ...servers.rendering.storage.photos import Photos, is_photo

    if isinstance(given, Photos):
        return given
    given = [_read(each) for each in given] if isinstance(given, list | tuple) else _read(given)
    if is_photo(given):
        return Photos(given)
    color = np.asarray(given).tolist()
    return tuple(color) if isinstance(color, list) else color


def _may_be_file(name: str) -> bool:
    return bool(os.path.splitext(name)[1]) or os.path.isfile(name)


def _read(value: object) -> object:
    if not isinstance(value, str | os.PathLike):
        return value
    from ..images import read_photo

    pixels = read_photo(as_path(value, "background"))
    if pixels.dtype.kind == "f":  # linear
        pixels = np.nan_to_num(pixels).clip(0, 1)
        colors = 3 if pixels.shape[2] > 2 else 1
        pixels[..., :colors] = linear_to_srgb(pixels[..., :colors]).clip(0, 1)
    return pixels
