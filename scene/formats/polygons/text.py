"""Text formats, a block of lines at a time. NumPy finds the words and reads the numbers: Python sees only odd lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import F64, U8, Bools, Ints
from ....core.errors import AssetError
from ....core.indexing import ranges
from ....core.text import decode_text, open_text
from ..source import DAMAGED, Source
from .ragged import Ragged

NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
NOT_FINITE = r"[-+]?+(?i:nan(?:\(\w++\))?|inf(?:inity)?|1\.#\S++)"  # with Microsoft's, like -nan(ind) and 1.#QNAN
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")

_BLOCK_CHARACTERS = 1 << 18
_PADDING = "\0\x1a"
_SPACE = ord(" ")
_COMMENT = re.compile(rb"#(?<!1\.#).*")
_ROW = re.compile(rf"(?:(?:{NUMBER}|{NOT_FINITE})(?: |$))*+")
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_POWERS_OF_TEN = 10.0 ** np.arange(16)


class Line(NamedTuple):
    """One line of a file, with its place for messages."""

    number: int
    text: str  # with single spaces between words, and none around them
    is_last: bool  # with no line end after it

    @property
    def place(self) -> str:
        return f"line {self.number}"

    def error(self, source: Source, cause: str) -> AssetError:
        remedy = DAMAGED if self.is_last else "Correct or remove it."
        if "," in self.text:
            remedy = "Write numbers with a decimal point, and spaces between."
        return source.error(self.place, f"{self.text[:60]!r} {cause}. {remedy}")


class Lines:
    """Whole lines of a file, from the one with the number `first`. A `#` starts a comment, which has no words."""

    def __init__(self, text: str, first: int = 1) -> None:
        self.text, self.first = text, first
        data = (text if text.isascii() else re.sub(r"[^\S\0-\x7f]", " ", text)).encode(errors="replace")
        data = (_COMMENT.sub(b"", data) if b"#" in data else data) + b"\n" + bytes(8)
        self._bytes = np.frombuffer(data, np.uint8)
        self._starts, self._ends = word_bounds(self._bytes)
        self._breaks = np.flatnonzero(self._bytes == ord("\n"))
        ends = np.searchsorted(self._starts, self._breaks)
        self.counts: Ints = np.diff(ends, prepend=0)  # of each line's words
        self._first_words = ends - self.counts

    def line(self, index: int, *, with_comment: bool = False) -> Line:
        text = self._texts[index] if with_comment else re.sub(r"#(?<!1\.#).*", "", self._texts[index])
        return Line(self.first + index, " ".join(text.split()), index == len(self.counts) - 1)

    def each(self, chosen: Bools, *, with_comments: bool = False) -> Iterator[Line]:
        return (self.line(index, with_comment=with_comments) for index in np.flatnonzero(chosen).tolist())

    def starting_with(self, word: str) -> Bools:
        """The lines whose first word is this one, of up to eight characters."""
        return self._keywords == int.from_bytes(word.encode(), "little")

    def of_numbers(self) -> Bools:
        """The lines that start as a number does, and not as a remark."""
        letters = (self._keywords & 0xFF | 0x20) - ord("a") < 26
        for index in np.flatnonzero(letters).tolist():
            letters[index] = not re.match(rf"\s*+{NOT_FINITE}(?![^\s,;])", self._texts[index])
        return (self.counts > 0) & ~letters

    def words(self, chosen: Bools, *, after_keyword: bool = False) -> bytes:
        """Those of the chosen lines, with nothing but spaces around them."""
        if not len(rows := np.flatnonzero(chosen)):
            return b""
        if rows[-1] - rows[0] < len(rows) and after_keyword:  # one run of lines, as in nearly all files
            keywords = self._first_words[rows]
            start, lengths = self._starts[keywords[0]], self._ends[keywords] - self._starts[keywords]
            characters = np.maximum(self._bytes[start : self._breaks[rows[-1]] + 1], _SPACE)
            characters[ranges(self._starts[keywords] - start, lengths)] = _SPACE
            return characters.tobytes()
        starts = self._ends[self._first_words[rows]] if after_keyword else np.append(0, self._breaks + 1)[rows]
        edges = np.column_stack([starts, self._breaks[rows] + 1]).ravel()
        kept = (np.arange(len(edges) - 1) % 2 == 0).repeat(np.diff(edges))
        return np.maximum(self._bytes[edges[0] : edges[-1]][kept], _SPACE).tobytes()

    def numbers(self, chosen: Bools, *, after_keyword: bool = False) -> Ragged:
        """Raises ValueError if a word is none."""
        values = parse_numbers(self.words(chosen, after_keyword=after_keyword))
        return Ragged(self.counts[chosen] - after_keyword, values)

    def checked_numbers(self, source: Source, chosen: Bools, expected: str, *, after_keyword: bool = False) -> Ragged:
        try:
            return self.numbers(chosen, after_keyword=after_keyword)
        except ValueError:
            for line in self.each(chosen):
                if not _ROW.fullmatch(line.text.partition(" ")[2] if after_keyword else line.text):
                    break
            raise line.error(source, f"is not {expected}") from None  # pyright: ignore[reportPossiblyUnboundVariable]

    @cached_property
    def _texts(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _keywords(self) -> NDArray[np.uint64]:
        """The first eight bytes of each line's first word, as one number."""
        keywords, words = np.zeros(len(self.counts), np.uint64), self._first_words[self.counts > 0]
        eights = np.ndarray(len(self._bytes) - 7, "<u8", self._bytes, strides=(1,))[self._starts[words]]
        unused = (8 * (8 - (self._ends[words] - self._starts[words])).clip(0, None)).astype(np.uint64)
        keywords[self.counts > 0] = eights << unused >> unused
        return keywords


def text_blocks(source: Source, data: bytes, first: int = 1) -> Iterator[tuple[str, int]]:
    """Whole lines, and the number of the first. One that ends in a backslash stays with the next."""
    file, done = open_text(data, "surrogateescape"), 0
    with _decoding(source):
        upcoming = file.read(_BLOCK_CHARACTERS)
        while upcoming:
            parts = [upcoming, file.readline()]
            while "".join(parts[-2:]).rstrip(" \t\n").endswith("\\") and parts[-1].strip():
                parts.append(file.readline())
            text, upcoming = "".join(parts), file.read(_BLOCK_CHARACTERS)
            text = text if upcoming else text.rstrip(_PADDING)
            if (hole := text.find("\0" * 64)) >= 0:  # the rows that were in it would shift all that follow
                line = first + text.count("\n", 0, hole)
                raise source.error(f"line {line}", f"a part of the file is blank. {DAMAGED}")
            source.report(0.8 * (done := done + len(text)) / len(data))
            yield text, first
            first += text.count("\n")


def as_text(source: Source, data: bytes) -> str:
    """Bytes that are not UTF-8 are kept, so that names still match each other, and files on this disk."""
    with _decoding(source):
        return decode_text(data, "surrogateescape").rstrip(_PADDING)


@contextmanager
def _decoding(source: Source) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise source.error("", f"its text begins as {error.encoding.upper()}, and is not. {DAMAGED}") from None


def printable(source: Source, name: str) -> str:
    """A name from `as_text` that can be written out."""
    escaped = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    if escaped != name:
        source.warn("", r"its names are not UTF-8, so they have codes like \xe9 for letters. Save it as UTF-8.")
    return escaped


def word_bounds(characters: U8) -> tuple[Ints, Ints]:
    """Where each word starts and ends, in bytes that end with a space."""
    is_inside = np.concatenate([[False], characters > _SPACE])
    edges = np.flatnonzero(is_inside[1:] != is_inside[:-1])
    return edges[::2], edges[1::2]


def parse_integers(words: bytes) -> Ints:
    """Raises ValueError unless all are whole numbers."""
    if not words or words.isspace():
        return np.empty(0, np.int64)
    if not (others := words.translate(None, b"0123456789 ")):  # the quickest parser, which checks too little
        return np.fromstring(words, np.int64, sep=" ")
    if others.strip(b"+-"):
        raise ValueError("not whole numbers")
    if b"0" * 19 in words.translate(_DIGITS_AS_ZEROS):  # NumPy 2.0 would read it as a float, and warn
        raise ValueError("too many digits for 64 bits")
    return np.loadtxt([words.decode()], np.int64, comments=None, ndmin=1)


def parse_numbers(words: bytes) -> F64:
    """Raises ValueError unless all are numbers. Each word has a space after it.

    Most are short decimals. Those are read several times as quickly as integers, and then divided by a power of ten,
    which rounds correctly while both fit a double's 53 bits (Clinger's fast path).
    """
    characters = np.frombuffer(words, np.uint8)
    (starts, ends), points = word_bounds(characters), np.flatnonzero(characters == ord("."))
    if not words.translate(None, b"0123456789+-. ") and (ends - starts).max(initial=0) <= len(_POWERS_OF_TEN):
        values = parse_integers(words.replace(b".", b"")).astype(np.float64)
        each_has_one = len(points) == len(starts) and ((starts <= points) & (points < ends)).all()
        owners = np.arange(len(points)) if each_has_one else np.searchsorted(starts, points, side="right") - 1
        if len(values) != len(starts) or not np.diff(owners).all() or np.isin(characters[points + 1], [*b"+-"]).any():
            raise ValueError("a stray decimal point")
        values[owners] /= _POWERS_OF_TEN[ends[owners] - points - 1]
        return values
    text = words.decode("ascii")
    text = re.sub(NOT_FINITE, "nan", text) if "#" in text or "(" in text else text
    return np.loadtxt([text], np.float64, comments=None, ndmin=1)


class NumberRows:
    """The lines of numbers in a text, to be taken in order. Remarks between them are passed over."""

    def __init__(self, source: Source, blocks: Iterator[tuple[str, int]]) -> None:
        lines = (Lines(text, first) for text, first in blocks)
        self._blocks = (some.checked_numbers(source, some.of_numbers(), "numbers like -1.5") for some in lines)
        self._left = Ragged(np.empty(0, int), np.empty(0))

    def any_left(self) -> bool:
        while not len(self._left.counts) and (block := next(self._blocks, None)) is not None:
            self._left = block
        return len(self._left.counts) > 0

    def take(self, count: int) -> Iterator[Ragged]:
        """So many rows, in blocks. Raises EOFError if there are fewer."""
        while count:
            if not self.any_left():
                raise EOFError
            rows, self._left = self._left.rows(0, count), self._left.rows(count, len(self._left.counts))
            count -= len(rows.counts)
            yield rows
