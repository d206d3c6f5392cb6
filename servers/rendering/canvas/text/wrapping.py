"""Breaking a paragraph into lines."""

import bisect
import unicodedata
from itertools import accumulate, pairwise

from .shaping import Paragraph

SPACES = " \u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2008\u2009\u200a\u200b\u205f\u3000"
_GLUE = "\u00a0\u2007\u2011\u202f\u2060\ufeff"
_DASHES = "-\u2010\u2012\u2013\u2014"
_SLACK = 1e-6  # so that text fits the width that was measured for it


def wrap(paragraph: Paragraph, width: float) -> list[tuple[int, int]]:
    """Where each line starts and ends, without the spaces at a break. A word wider than a line is broken."""
    text = paragraph.text
    advances = [0.0] * len(text)
    for glyph in paragraph.shape(0, len(text)):
        advances[glyph.character] += glyph.advance
    reach = [0.0, *accumulate(max(advance, 0) for advance in advances)]
    clusters = [*paragraph.starts, len(text)]
    breaks = [after for before, after in pairwise(paragraph.starts) if _may_break(text, before, after)] + [len(text)]
    lines, start = [], 0
    while start < len(text):
        fits = bisect.bisect(reach, reach[start] + width + _SLACK) - 1
        while fits < len(text) and text[fits] in SPACES:  # they hang beyond the edge
            fits += 1
        end = _last(breaks, start, fits) or _last(clusters, start, fits) or clusters[bisect.bisect(clusters, start)]
        lines.append((start, start + len(text[start:end].rstrip(SPACES))))
        start = end
    return lines or [(0, 0)]


def _last(places: list[int], start: int, limit: int) -> int:
    """The last of these after `start` and up to `limit`, or 0."""
    count = bisect.bisect(places, limit)
    return places[count - 1] if count and places[count - 1] > start else 0


def _may_break(text: str, first: int, second: int) -> bool:
    """After spaces, after a dash within a word, and around ideographs, but not inside their punctuation."""
    before, after = text[first], text[second]
    if after in SPACES or before in SPACES:
        return after not in SPACES
    if before in _GLUE or after in _GLUE:
        return False
    if before in _DASHES:
        return after.isalpha() and first > 0 and text[first - 1] not in SPACES
    wide = {unicodedata.east_asian_width(before), unicodedata.east_asian_width(after)} & {"W", "F"}
    opens, closes = (
        unicodedata.category(before) in ("Ps", "Pi"),
        unicodedata.category(after) in ("Pe", "Pf", "Po", "Lm"),
    )
    return bool(wide) and not opens and not closes
