"""The elements of a PLY file as tables, with every count checked against the bytes.

trimesh decodes the rows. It takes counts on trust and needs the lists in a table to be equally long, so rows are
first measured here, and handed over in batches of one shape.
"""

import io
import re
import struct
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply

from ....core.arrays import Array
from ..polygons.text import NUMBER, REMEDY, as_text
from ..source import Source

_MAX_HEADER_BYTES = 1 << 20
_NUMBERS = re.compile(rf"\s*+(?:(?:{NUMBER}|[-+]?(?:nan|inf))(?:\s++|$))*+".encode(), re.IGNORECASE)
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPE_NAMES = {
    "b": ("int8", "char"),
    "B": ("uint8", "uchar"),
    "h": ("int16", "short"),
    "H": ("uint16", "ushort"),
    "i": ("int32", "int"),
    "I": ("uint32", "uint"),
    "q": ("int64",),
    "Q": ("uint64",),
    "f": ("float32", "float"),
    "d": ("float64", "double"),
}
_CODES = {name: code for code, names in _TYPE_NAMES.items() for name in names}

Batch = dict[str, Array]  # by property: (N,), or (N, length) for a list
_Shape = tuple[int, ...]  # the lengths of a row's lists
_Rows = tuple[_Shape, int, bytes]  # their shape, number and content


class Property(NamedTuple):
    name: str
    code: str  # its type, as `struct` and NumPy spell it
    length_code: str | None = None  # lists only


@dataclass(slots=True)
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)


@dataclass(slots=True)
class Tables:
    encoding: str = ""
    elements: list[Element] = field(default_factory=list)
    textures: list[str] = field(default_factory=list)


def read_tables(source: Source, data: bytes) -> Tables:
    end = re.compile(rb"[\r\n][ \t]*+end_header[ \t]*+(?:\r\n|[\r\n]|\Z)").search(data, 0, _MAX_HEADER_BYTES)
    if end is None:
        raise source.error("header", f"it has no line 'end_header' in ASCII or UTF-8. {REMEDY}")
    tables = _read_header(source, data[: end.start()])
    body = data[end.end() :]
    source.reserve(4 * len(body), "header")  # what the arrays made from it come to
    rows = _TextRows(body) if tables.encoding == "ascii" else _BinaryRows(body, _BYTE_ORDERS[tables.encoding])
    place = "header"
    try:
        for element in tables.elements:
            if element.count and element.properties:
                place = f"element {element.name}"
                element.batches = [_decode(tables.encoding, element, *batch) for batch in rows.take(element)]
        if rows.any_left():
            raise ValueError("there is more data than the header counts")
    except ValueError as error:
        raise source.error(place, f"{error}. {REMEDY}") from error
    return tables


def _read_header(source: Source, header: bytes) -> Tables:
    tables = Tables()
    for number, line in enumerate(as_text(header).split("\n"), 1):
        match line.lower().split():
            case [] | ["ply"]:
                pass
            case ["comment", "texturefile", _, *_]:
                tables.textures.append(line.split(maxsplit=2)[2].strip())
            case ["comment" | "obj_info", *_]:
                pass
            case ["format", encoding, _] if encoding in _BYTE_ORDERS:
                tables.encoding = encoding
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                tables.elements.append(Element(name, int(count)))
            case ["property", kind, name] if tables.elements and kind in _CODES:
                tables.elements[-1].properties.append(Property(name, _CODES[kind]))
            case ["property", "list", length, kind, name] if (
                tables.elements and kind in _CODES and _CODES.get(length, "f") not in "fd"
            ):
                tables.elements[-1].properties.append(Property(name, _CODES[kind], _CODES[length]))
            case _:
                raise source.error(f"line {number}", f"{line.strip()[:60]!r} is no line of a PLY header. {REMEDY}")
    if not tables.encoding:
        raise source.error("header", f"it has no 'format' line. {REMEDY}")
    return tables


def _too_short(element: Element) -> ValueError:
    return ValueError(f"the header counts {element.count:,}, but the file ends before that")


class _TextRows:
    def __init__(self, body: bytes) -> None:
        self._lines = [line for line in body.rstrip(b"\0\x1a").splitlines() if line.strip()]
        self._at = 0

    def any_left(self) -> bool:
        return self._at < len(self._lines)

    def take(self, element: Element) -> list[_Rows]:
        lines = self._lines[self._at : self._at + element.count]
        self._at += element.count
        if len(lines) < element.count:
            raise _too_short(element)
        lists = [column for column, entry in enumerate(element.properties) if entry.length_code]
        batches: dict[_Shape, list[bytes]] = defaultdict(list)
        for row, line in enumerate(lines):
            words, shape = line.split(), ()
            for column in lists:
                at = column + sum(shape)
                shape += (int(words[at]) if at < len(words) and words[at].isdigit() else len(words),)
            if len(words) != len(element.properties) + sum(shape) or not _NUMBERS.fullmatch(line):
                text = line.decode(errors="replace").strip()[:60]
                raise ValueError(f"row {row}, {text!r}, is not the numbers that the header lists")
            batches[shape].append(line)
        return [(shape, len(batch), b"\n".join(batch)) for shape, batch in batches.items()]


class _BinaryRows:
    def __init__(self, body: bytes, order: str) -> None:
        self._body, self._order, self._at = body, order, 0

    def any_left(self) -> bool:
        return bool(self._body[self._at :].strip(b"\0\r\n\x1a"))

    def take(self, element: Element) -> list[_Rows]:
        body, start = self._body, self._at
        lists, tail = self._layout(element)
        if element.count * (tail + sum(skip + length.size for skip, length, _ in lists)) > len(body) - start:
            raise _too_short(element)

        batches: dict[_Shape, list[bytes]] = defaultdict(list)
        for row in range(element.count):
            at, shape, length_bytes = self._at, (), []
            for skip, length, item_size in lists:
                at += skip + length.size
                (count,) = length.unpack_from(body, at - length.size) if at <= len(body) else (0,)
                if row == 0:
                    length_bytes += range(at - length.size - start, at - start)
                shape += (count,)
                at += count * item_size
            at += tail
            if at > len(body):
                raise _too_short(element)
            if row == 0 and (end := start + (at - start) * element.count) <= len(body):
                # Most often all rows are like the first, and need not be walked.
                lengths = np.frombuffer(body, np.uint8, end - start, start).reshape(element.count, -1)[:, length_bytes]
                if (lengths == lengths[0]).all():
                    self._at = end
                    return [(shape, element.count, body[start:end])]
            batches[shape].append(body[self._at : at])
            self._at = at
        return [(shape, len(batch), b"".join(batch)) for shape, batch in batches.items()]

    def _layout(self, element: Element) -> tuple[list[tuple[int, struct.Struct, int]], int]:
        """For each list: the bytes before it, its length's type and an item's size. Then the bytes after the last."""
        lists, skip = [], 0
        for _, code, length_code in element.properties:
            size = struct.calcsize(self._order + code)
            if length_code:
                lists.append((skip, struct.Struct(self._order + length_code.upper()), size))
            skip = 0 if length_code else skip + size
        return lists, skip


def _decode(encoding: str, element: Element, shape: _Shape, count: int, rows: bytes) -> Batch:
    """Decode rows of one shape as a file of their own, under names to which trimesh gives no meaning."""
    is_text = encoding == "ascii"
    header = ["ply", f"format {encoding} 1.0", f"element rows {count}"]
    for column, (_, code, length_code) in enumerate(element.properties):
        kind = "double" if is_text else _TYPE_NAMES[code][0]  # text often has more digits than its type would keep
        prefix = f"list {_TYPE_NAMES[length_code][0]}" if length_code else ""
        header.append(f"property {prefix} {kind} p{column}")
    file = io.BytesIO("\n".join([*header, "end_header\n"]).encode() + rows)
    table = load_ply(file, skip_materials=True)["metadata"]["_ply_raw"]["rows"]["data"]

    batch, lengths = {}, iter(shape)
    for column, (name, _, length_code) in enumerate(element.properties):
        values = table[f"p{column}"]
        if length_code:
            batch[name] = (values if is_text else values["f1"]).reshape(count, next(lengths))
        else:
            batch[name] = values.reshape(count)
    return batch
