"""A frame as one picture to look at."""

import math
from typing import TYPE_CHECKING

import numpy as np

from .arrays import U8, Array
from .image_files import encode_image

if TYPE_CHECKING:
    from .frame import Frame

MAX_VIEWS, MAX_SIDE = 16, 2048

_GOLDEN_RATIO = np.uint32(0x9E3779B1)  # in 32 bits: multiplying by it scatters neighbouring numbers


def preview_png(frame: "Frame") -> bytes:
    """Each output of a view beside the next, and the first views in a grid. A large one skips pixels."""
    views = [frame] if frame.count is None else [frame[view] for view in range(min(frame.count, MAX_VIEWS))]
    columns = math.ceil(math.sqrt(len(views) / len(frame.arrays)))
    rows = math.ceil(len(views) / columns)
    step = math.ceil(max(columns * len(frame.arrays) * frame.size[0], rows * frame.size[1]) / MAX_SIDE)
    cells = [np.hstack([_shown(name, array[::step, ::step]) for name, array in view.arrays.items()]) for view in views]
    cells += [np.zeros_like(cells[0])] * (rows * columns - len(cells))
    grid = np.vstack([np.hstack(cells[row * columns : (row + 1) * columns]) for row in range(rows)])
    return encode_image(grid, ".png")


def _shown(name: str, array: Array) -> U8:
    if name in ("color", "hdr") and array.shape[2] == 3:
        array = np.dstack([array, np.full_like(array[..., 0], 255 if name == "color" else 1)])
    if name == "color":
        return array.astype(np.uint8)
    if name == "face":
        name, array = "id", np.add(array, 1)
    values = np.atleast_3d(array).astype(np.float32, order="C")
    alpha = values.any(axis=2, keepdims=True)
    if name == "depth":  # the nearest is white
        hits = values[alpha] if alpha.any() else np.zeros(1)
        color = (1 - 0.8 * (values - hits.min()) / (np.ptp(hits) or 1)).repeat(3, axis=2)
    elif name == "normal":
        color = values / 2 + 0.5
    elif name == "object_position":  # the box of what is seen is the cube of colours
        hits = values[values.any(axis=2)] if alpha.any() else np.zeros((1, 3))
        color = (values - hits.min(axis=0)) / np.maximum(np.ptp(hits, axis=0), 1e-30)
    elif name == "flow":  # the hue is its direction, and white is none
        alpha, vectors = np.isfinite(values[..., :1]), np.nan_to_num(values).view(np.complex64)
        hues = 0.5 + 0.5 * np.cos(np.angle(vectors) - math.tau / 3 * np.arange(3))
        color = 1 - (1 - hues) * abs(vectors) / max(abs(vectors).max(), 1)
    elif name == "id":
        color = (array.astype(np.uint32)[..., None] * _GOLDEN_RATIO >> (24, 16, 8) & 255) / 255
    else:
        alpha = values[..., 3:]
        color = (values[..., :3] / np.maximum(alpha, 1e-6)).clip(0, 1) ** (1 / 2.2)
    return np.rint(np.dstack([color, alpha]).clip(0, 1) * 255).astype(np.uint8)
