"""Making an image fit a device whose textures are smaller."""

import numpy as np

from ...core.arrays import Array


def shrink(pixels: Array, max_side: int) -> Array:
    """Average an (H, W, C) image down until no side is past `max_side`. UVs do not care that its shape changes."""
    height, width = pixels.shape[:2]
    if max(height, width) <= max_side:
        return pixels
    return np.stack(
        [resize_plane(plane, min(width, max_side), min(height, max_side)) for plane in pixels.transpose(2, 0, 1)],
        axis=2,
    )


def resize_plane(plane: Array, width: int, height: int) -> Array:
    """One (H, W) channel at another size, in the same type."""
    from PIL import Image

    resized = np.array(Image.fromarray(plane.astype(np.float32)).resize((width, height), Image.Resampling.BOX))
    return (resized if plane.dtype.kind == "f" else np.rint(resized)).astype(plane.dtype)
