"""Working through a large file in blocks, so that what each step makes on the way stays small."""

from collections.abc import Callable, Iterator
from typing import TypeVar, cast

import numpy as np

from ....core.arrays import F32, Floats

Rows = TypeVar("Rows", bound=np.ndarray)

BLOCK_ROWS = 1 << 13
_BLOCK_CHARACTERS = 1 << 17


def map_rows(function: Callable[[Rows], Floats], rows: Rows, shape: tuple[int, ...]) -> F32:
    """`function(rows)`, for one that turns each row by itself into floats of this shape."""
    result = np.empty((len(rows), *shape), np.float32)
    for start in range(0, len(rows), BLOCK_ROWS):
        result[start : start + BLOCK_ROWS] = function(cast(Rows, rows[start : start + BLOCK_ROWS]))
    return result


def blocks_of_lines(text: str) -> Iterator[str]:
    """Joined by newlines, they are the text again."""
    start = 0
    while (end := text.find("\n", start + _BLOCK_CHARACTERS)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]
