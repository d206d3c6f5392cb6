"""From characters to glyphs: a paragraph is cut into runs of one direction, script and font, which HarfBuzz shapes."""

# uharfbuzz has no type stubs.
# pyright: reportAttributeAccessIssue=false

import functools
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import uharfbuzz as hb

from . import bidi
from .face import Face

MISSING = 0  # the glyph of a character that no font has
MISSING_ADVANCE = 0.6  # ems
_CONTEXT = 5  # characters to each side of a run that HarfBuzz looks at, for joining
_JOINER = "\u200d"


class Typeface(NamedTuple):
    face: Face
    features: tuple[tuple[str, int], ...]


class Glyph(NamedTuple):
    """Lengths are in ems, with y down."""

    face: Face
    number: int
    character: int  # the first that it stands for
    advance: float
    x: float
    y: float


class Paragraph:
    def __init__(self, typefaces: Sequence[Typeface], text: str, base: int | None) -> None:
        self.text = text
        self.base, self._levels = bidi.resolve(text, base)
        self.starts = [index for index in range(len(text)) if not _extends(text, index)]  # of clusters
        self._styles: list[tuple[Typeface, str | None]] = []  # of each character
        script = next(filter(None, map(_script, text)), None)
        for start, end in zip(self.starts, [*self.starts[1:], len(text)], strict=False):
            script = _script(text[start]) or script
            self._styles += [(_choose(typefaces, text[start:end]), script)] * (end - start)

    def shape(self, start: int, end: int) -> list[Glyph]:
        """The glyphs of these characters as one line, from left to right."""
        line = self.text[start:end]
        levels = bidi.line_levels(line, self._levels[start:end], self.base)
        runs, last = [], 0
        for (level, (typeface, script)), members in groupby(zip(levels, self._styles[start:end], strict=True)):
            first, last = last, last + len(list(members))
            runs.append((level, _shape(typeface, line, first, last, script, level, start)))
        return [glyph for index in bidi.visual_order([level for level, _ in runs]) for glyph in runs[index][1]]


def _shape(typeface: Typeface, line: str, start: int, end: int, script: str | None, level: int, at: int) -> list[Glyph]:
    face, buffer, first = typeface.face, hb.Buffer(), max(start - _CONTEXT, 0)
    buffer.add_codepoints([*map(ord, line[first : end + _CONTEXT])], start - first, end - start)
    buffer.direction = "rtl" if level & 1 else "ltr"
    buffer.script = script or "Zyyy"  # the language stays unset, or the machine's locale would change the picture
    hb.shape(face.shaper, buffer, dict(typeface.features))
    em = 1 / face.units
    glyphs = [
        Glyph(
            face,
            info.codepoint,
            at + first + info.cluster,
            MISSING_ADVANCE if info.codepoint == MISSING else place.x_advance * em,
            place.x_offset * em,
            -place.y_offset * em,
        )
        for info, place in zip(buffer.glyph_infos, buffer.glyph_positions or (), strict=True)
    ]
    face.check({glyph.number for glyph in glyphs} - {MISSING})
    return glyphs


def _choose(typefaces: Sequence[Typeface], cluster: str) -> Typeface:
    """The first that has the whole cluster, composed or not; else the first that has its letter."""
    if len(typefaces) > 1:
        seen = "".join(each for each in cluster if not _is_invisible(each))
        for forms in ([unicodedata.normalize(form, seen) for form in ("NFC", "NFD")], [seen[:1]]):
            for typeface in typefaces:
                if any(all(ord(each) in typeface.face.characters for each in form) for form in forms):
                    return typeface
    return typefaces[0]


def _extends(text: str, index: int) -> bool:
    """Whether a character belongs with the one before it: a mark, a joiner, what that joins, or a skin tone."""
    character = text[index]
    if not index or character.isascii():
        return False
    joined = _JOINER in (character, text[index - 1]) or character == "\u200c"
    return joined or unicodedata.category(character)[0] == "M" or "\U0001f3fb" <= character <= "\U0001f3ff"


def _is_invisible(character: str) -> bool:
    return unicodedata.category(character) == "Cf" or "VARIATION SELECTOR" in unicodedata.name(character, "")


@functools.lru_cache(maxsize=1 << 14)
def _script(character: str) -> str | None:
    """None for spaces, digits and the like, which take the script around them."""
    buffer = hb.Buffer()
    buffer.add_codepoints([ord(character)])
    buffer.guess_segment_properties()
    return buffer.script
