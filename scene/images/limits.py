"""What every image decoder checks before it allocates, and how it reports damage."""

import math

from ...core.errors import AssetError

MAX_PIXELS = 16384 * 16384


def damaged(name: str, cause: object) -> AssetError:
    return AssetError(f"The image '{name}' is damaged: {str(cause).rstrip('.')}. Save or download it again.")


def check_size(width: int, height: int, name: str, *, room: float = math.inf) -> None:
    """Check the size in a header. `room` is the most pixels that the file's bytes could hold, at best compression."""
    if width <= 0 or height <= 0:
        raise damaged(name, f"its size is {width} x {height}")
    if width * height > MAX_PIXELS:
        raise AssetError(
            f"The image '{name}' has {width} x {height} pixels, past the limit of {MAX_PIXELS:,}. Scale it down."
        )
    if width * height > room:
        raise damaged(name, f"the file is too short for {width} x {height} pixels")
