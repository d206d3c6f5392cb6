"""Steps around lavapipe's first inlining of uniforms, which Debian 12 ships (Mesa 22.3, `lvp_inline_uniforms.c`).

It notes the uniforms that a shader branches on in a table, which it writes with the wrong stride. So:

- A note on a pipeline's fourth uniform block lands on the table's counts, and the stack is overwritten later.
- For the other blocks it reads back an offset of 0. If the shader reads that word, it is compiled anew for every draw,
  and none of those programs is freed.

Nothing is kept in either place: a repeat of an earlier block is the fourth, and each block starts with a gap.
"""

import re
from collections.abc import Sequence

GAP = 16  # bytes


def is_affected(driver: str) -> bool:
    return bool(re.match(r"llvmpipe Mesa 2[23]\.", driver))


def repeats(kinds: Sequence[str]) -> list[int]:
    """How many descriptors each binding of a set takes. Shaders read only the first."""
    counts = [1] * len(kinds)
    if blocks := [index for index, kind in enumerate(kinds) if kind == "uniforms"][:3]:
        counts[blocks[-1]] += 4 - len(blocks)
    return counts


def with_gaps(source: str) -> str:
    # A pattern that begins with plain text is found ten times as quickly as one with `\b`.
    return re.sub(r"UNIFORMS(?<!\wUNIFORMS)\((\w+)\)\s*\{", r"\g<0> vec4 vitrail_gap_in_\1;", source)
