"""Arrays that shaders index, as 2D textures: OpenGL ES 3.0 has no texel or storage buffers. See `table.glsl`."""

import numpy as np

from ....core.arrays import Array
from ....core.errors import UsageError
from .commands import WriteTexture
from .interface import Capabilities
from .resources import Size, Texture


def table_width(capabilities: Capabilities) -> int:
    """A power of two, so that shaders split an index with a shift and a mask."""
    return min(1 << capabilities.max_texture_size.bit_length() - 1, 4096)


def table_size(texels: int, capabilities: Capabilities, what: str) -> Size:
    width = table_width(capabilities)
    rows = -(-texels // width)
    if rows > capabilities.max_texture_size:
        limit = width * capabilities.max_texture_size
        raise UsageError(f"{what} would take {texels:,} texels, and this device holds {limit:,}. Use fewer.")
    return width, max(rows, 1)


def table_writes(table: Texture, texels: Array, first_row: int = 0) -> list[WriteTexture]:
    """Commands that fill a table from an (N, channels) array, which they take over."""
    width = table.size[0]
    rows, rest = divmod(len(texels), width)
    texels = np.ascontiguousarray(texels)
    writes = [WriteTexture(table, texels[: rows * width].reshape(rows, width, -1), (0, first_row))] if rows else []
    if rest:
        writes.append(WriteTexture(table, texels[None, rows * width :], (0, first_row + rows)))
    return writes
