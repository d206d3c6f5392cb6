"""The elements of a PLY file as tables of arrays."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import field
from typing import NamedTuple

import numpy as np

from ....core.arrays import Array, Ints
from ....core.dataclass import dataclass
from ....core.indexing import ranges
from ..polygons.blocks import BLOCK_ROWS
from ..polygons.ragged import Ragged
from ..polygons.text import UTF16_MARKS, Line, NumberRows, as_text, text_blocks
from ..source import DAMAGED, Source

_MAX_HEADER_BYTES = 1 << 20
_END_OF_HEADER = re.compile(rb"[\r\n][ \t]*+end_header[ \t]*+(?:\r\n|[\r\n]|\Z)")
_TYPES = {"char": "i1", "int8": "i1", "short": "i2", "int16": "i2", "int": "i4", "int32": "i4", "int64": "i8"}
_TYPES |= {f"u{name}": code.replace("i", "u") for name, code in _TYPES.items()}
_INTEGER = "|".join(_TYPES)
_TYPES |= {"float": "f4", "float32": "f4", "double": "f8", "float64": "f8"}
_ALLOWED = re.compile(
    r"(?:format (?:ascii|binary_(?:little|big)_endian)|element \S+ [0-9]{1,18}"
    rf"|property (?:list (?:{_INTEGER}) )?(?:{'|'.join(_TYPES)}) \S+)(?: .*)?"
    r"|(?!(?:format|element|property) ).*"  # a comment, with its keyword or without
)


@dataclass(frozen=True, slots=True)
class Table:
    """An element's properties, by name."""

    columns: dict[str, Array] = field(default_factory=dict)
    lists: dict[str, Ragged] = field(default_factory=dict)


class Contents(NamedTuple):
    """A file's tables by element name, and the textures that its header names."""

    elements: dict[str, Table]
    textures: list[str]


class _Property(NamedTuple):
    """A column, as the header declares it."""

    name: str
    scalar: np.dtype
    length: np.dtype | None  # of a list


def read_tables(source: Source) -> Contents:
    data = source.read(growth=4)
    if data.startswith(UTF16_MARKS):
        data = as_text(source, data).encode(errors="replace")
    end = _END_OF_HEADER.search(data, 0, _MAX_HEADER_BYTES)
    written = as_text(source, data[: end.end()]).removesuffix("\n") if end else ""
    lines = [" ".join(line.replace("\0", " ").split()).lower() for line in written.split("\n")]
    header = "\n".join(lines)
    if end is None or not (encoding := re.search(r"^format (\S+)", header, re.MULTILINE)):
        raise source.error("header", "it lacks the line 'format' or 'end_header'. Check that it is a PLY file.")
    for number, line in enumerate(lines, 1):
        if not _ALLOWED.fullmatch(line):
            raise Line(number, line, False).error(source, "is not a line of a PLY header")

    is_text, order = encoding[1] == "ascii", ">" if "big" in encoding[1] else "<"
    rows = _TextRows(source, data, len(lines)) if is_text else _BinaryRows(data, end.end())
    elements: dict[str, Table] = {}
    for declaration in header.split("\nelement ")[1:]:
        name, count = declaration.split(maxsplit=2)[:2]
        properties = [
            _Property(key, np.dtype(order + _TYPES[kind]), np.dtype(order + _TYPES[length]) if length else None)
            for length, kind, key in re.findall(r"\nproperty (?:list (\S+) )?(\S+) (\S+)", declaration)
        ]
        if int(count) and properties:
            try:
                if int(count) > len(data):
                    raise EOFError
                elements[name] = rows.table(int(count), properties)
            except EOFError:
                cause = f"the header counts {int(count):,}, but the file ends before that"
                raise source.error(f"element {name}", f"{cause}. {DAMAGED}") from None
            except (ValueError, IndexError) as error:
                raise source.error(
                    f"element {name}", "a row is not what the header lists. Export the file again."
                ) from error
    if rows.any_left():
        if not is_text:  # unlike lines, bytes do not show whether they were split into the right rows
            raise source.error("header", "there is more data than it counts. Correct its counts and types.")
        source.warn("header", "there are more rows than it counts. They are skipped.")
    return Contents(elements, re.findall(r"(?im)^[ \t]*comment[ \t]+texturefile[ \t]+(.*\S)", written))


class _TextRows(NumberRows):
    """The body of an ASCII file, read one element after another."""

    def __init__(self, source: Source, data: bytes, header_lines: int) -> None:
        def body() -> Iterator[tuple[str, int]]:
            for text, first in text_blocks(source, data):
                skipped = max(header_lines + 1 - first, 0)
                yield "".join(text.split("\n", skipped)[skipped:]), first + skipped

        super().__init__(source, body())

    def table(self, count: int, properties: list[_Property]) -> Table:
        return _joined(self._split(rows, properties) for rows in self.take(count))

    @staticmethod
    def _split(rows: Ragged, properties: list[_Property]) -> Table:
        def read(at: Ints, scalar: np.dtype) -> Array:
            """Text often has more digits than its type would keep, and a narrow type would hide a wrong index."""
            values = rows.values[at]
            if scalar.kind == "f":
                return values
            if not (np.isfinite(values) & (values == np.rint(values))).all():
                raise ValueError("not a whole number")
            return narrow if ((narrow := values.astype(scalar)) == values).all() else values.astype(np.int64)

        table, ends = _walk(rows.starts, len(rows.values), properties, read, lambda _: 1)
        if (ends != rows.starts + rows.counts).any():
            raise ValueError("a row of another length")
        return table


class _BinaryRows:
    """The body of a binary file, read one element after another."""

    def __init__(self, data: bytes, start: int) -> None:
        self._data, self._at = data, start

    def any_left(self) -> bool:
        """Padding and a last line of text do not count."""
        return not re.fullmatch(rb"[\s!-~]{0,256}", self._data[self._at :].strip(b"\0\r\n\x1a"))

    def table(self, count: int, properties: list[_Property]) -> Table:
        least = sum((entry.scalar if entry.length is None else entry.length).itemsize for entry in properties)
        if count * least > len(self._data) - self._at:
            raise EOFError
        if any(entry.length is not None for entry in properties):
            return _joined(self._blocks(count, properties))
        rows = np.frombuffer(self._data, [("", entry.scalar) for entry in properties], count, self._at)
        self._at += rows.nbytes
        return Table({entry.name: rows[f"f{number}"] for number, entry in enumerate(properties)})

    def _blocks(self, count: int, properties: list[_Property]) -> Iterator[Table]:
        while count:
            starts = self._starts(min(count, 4 * BLOCK_ROWS), properties)
            yield _walk(starts, len(self._data), properties, self._read, lambda scalar: scalar.itemsize)[0]
            count -= len(starts)

    def _starts(self, count: int, properties: list[_Property]) -> Ints:
        """Where the next rows begin. Most often all are like the first, and need not be stepped through."""
        data, starts, lengths, at = self._data, [], [], self._at
        order = "big" if any(entry.length and entry.length.str[0] == ">" for entry in properties) else "little"
        layout = [(0 if length is None else length.itemsize, scalar.itemsize) for _, scalar, length in properties]
        for row in range(count):
            starts.append(at)
            for length, item in layout:
                if not row:
                    lengths += range(at - self._at, at - self._at + length)
                at += length + item * int.from_bytes(data[at : at + length], order) if length else item
            if at > len(data):
                raise EOFError
            if not row and (end := self._at + (size := at - self._at) * count) <= len(data):
                written = np.frombuffer(data, np.uint8, size * count, self._at).reshape(count, size)[:, lengths]
                if (written == written[0]).all():
                    starts, at = np.arange(self._at, end, size), end
                    break
        self._at = at
        return np.asarray(starts)

    def _read(self, at: Ints, scalar: np.dtype) -> Array:
        return np.ndarray(len(self._data) - scalar.itemsize + 1, scalar, self._data, strides=(1,))[at]


def _walk(
    at: Ints,
    end: int,
    properties: list[_Property],
    read: Callable[[Ints, np.dtype], Array],
    size_of: Callable[[np.dtype], int],
) -> tuple[Table, Ints]:
    """Step through all the rows that start `at` these places together. With where they end."""
    table = Table()
    for name, scalar, length in properties:
        if length is None:
            table.columns[name], at = read(at, scalar), at + size_of(scalar)
            continue
        counts, at = read(at, length).astype(np.intp), at + size_of(length)
        if counts.min() < 0 or counts.max() > end or counts.sum() > end:
            raise ValueError("a list of an impossible length")
        table.lists[name] = Ragged(counts.astype(np.int32), read(ranges(at, counts, size_of(scalar)), scalar))
        at = at + counts * size_of(scalar)
    return table, at


def _joined(blocks: Iterable[Table]) -> Table:
    parts = list(blocks)
    return Table(
        {name: np.concatenate([part.columns.pop(name) for part in parts]) for name in [*parts[0].columns]},
        {name: Ragged.join([part.lists.pop(name) for part in parts]) for name in [*parts[0].lists]},
    )
