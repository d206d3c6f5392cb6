"""The bit streams of EXT_meshopt_compression, for Python 3.11, where the `meshopt` library does not exist."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from ....core.arrays import U8, Array

_GROUP = 16
# For values of 2 and of 4 bits: how many in a byte are all ones, which says that a whole byte follows instead.
_ESCAPES = {
    bits: bytes(
        sum(byte >> shift & (1 << bits) - 1 == (1 << bits) - 1 for shift in range(0, 8, bits)) for byte in range(256)
    )
    for bits in (2, 4)
}


def decode_gltf_buffer(data: bytes, count: int, size: int, mode: str, filter: str) -> Array:
    """As the library's function of this name."""
    try:
        if mode == "ATTRIBUTES":
            return _unfilter(_attributes(data, count, size), filter)
        indices = _triangles(data, count) if mode == "TRIANGLES" else _sequence(data, count)
    except (IndexError, StopIteration):
        raise ValueError("the stream ends early") from None
    return np.array(indices, np.int64).astype(f"<u{size}")


def _attributes(data: bytes, count: int, size: int) -> U8:
    """Blocks of rows, each stored a byte column at a time, as differences in groups of 16."""
    if data[0] != 0xA0:
        raise ValueError("it is no attribute stream of version 0")
    block_groups, all_groups = min(8192 // size // _GROUP, 16), -(-count // _GROUP)
    # Only finding the groups has to go in order. Each is noted as its place in the output and in the stream.
    found: dict[int, list[int]] = {2: [], 4: [], 8: []}
    at = 1
    for first in range(0, all_groups, block_groups):
        groups = min(block_groups, all_groups - first)
        for column in range(size):
            start, at = at, at + (groups + 3) // 4
            header, group = (
                int.from_bytes(data[start:at], "little") & (1 << 2 * groups) - 1,
                column * all_groups + first,
            )
            while header:
                if header & 3:
                    bits = 1 << (header & 3)
                    found[bits] += group, at
                    at += 2 * bits + (sum(data[at : at + 2 * bits].translate(_ESCAPES[bits])) if bits < 8 else 0)
                header, group = header >> 2, group + 1
    if at + max(size, 32) != len(data):
        raise ValueError("the stream's length does not match its contents")

    stream, zigzags = np.frombuffer(data, np.uint8), np.zeros((size * all_groups, _GROUP), np.uint8)
    for bits, pairs in found.items():
        places, starts = np.array(pairs, np.intp).reshape(-1, 2).T
        shifts, ones = np.arange(8 - bits, -1, -bits, dtype=np.uint8), (1 << bits) - 1
        values = (stream[starts[:, None] + np.arange(2 * bits)][..., None] >> shifts & ones).reshape(-1, _GROUP)
        if bits < 8:
            escaped = values == ones
            values[escaped] = stream[(starts[:, None] + 2 * bits - 1 + escaped.cumsum(axis=1))[escaped]]
        zigzags[places] = values
    differences = (zigzags >> 1 ^ (zigzags & 1) * 255).reshape(size, -1)[:, :count]
    return np.ascontiguousarray(differences.cumsum(axis=1, dtype=np.uint8).T + stream[-size:])


def _unfilter(rows: U8, filter: str) -> Array:
    if filter == "EXPONENTIAL":
        words = rows.view("<i4")
        return np.ldexp((words << 8 >> 8).astype(np.float32), words >> 24)
    if filter == "NONE":
        return rows
    stored = rows.view(f"<i{rows.shape[1] // 4}")
    one = np.iinfo(stored.dtype.str).max
    if filter == "OCTAHEDRAL":
        xy = stored[:, :2].astype(np.float32)
        z = stored[:, 2:3] - abs(xy).sum(axis=1, keepdims=True)
        normals = np.hstack([xy + np.where(xy >= 0, 1, -1) * np.minimum(z, 0), z])
        stored[:, :3] = np.rint(normals * one / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1))
    else:  # the three smallest components, and which one was left out
        small = stored[:, :3] / (np.sqrt(2) * (stored[:, 3:] | 3))
        largest = np.sqrt(np.maximum(1 - (small**2).sum(axis=1, keepdims=True), 0))
        order = (stored[:, 3:] + np.arange(4)) & 3
        np.put_along_axis(stored, order, np.rint(np.hstack([largest, small]).clip(-1, 1) * one), axis=1)
    return stored


def _triangles(data: bytes, count: int) -> list[int]:
    """A code for each triangle, which builds it from recent edges and vertices, new ones in order, or numbers."""
    if data[0] != 0xE1 or count % 3 or len(data) < 1 + count // 3 + 16:
        raise ValueError("it is no triangle stream of version 1 with that count")
    stream, table = iter(data[1 + count // 3 : -16]), data[-16:]
    edges, vertices = deque([(-1, -1)] * 16, 16), deque([-1] * 16, 16)
    indices: list[int] = []
    fresh = last = 0
    for code in data[1 : 1 + count // 3]:
        if code < 0xF0:
            (a, b), kind = edges[code >> 4], code & 15
            if kind == 0:
                c, fresh = fresh, fresh + 1
            elif kind < 13:
                c = vertices[kind]
            else:
                c = last = last + (_signed(_varint(stream)) if kind == 15 else 2 * kind - 27)
            if not 0 < kind < 13:
                vertices.appendleft(c)
        else:
            kinds = table[code & 15] if code < 0xFE else next(stream)
            if code >= 0xFE and not kinds:
                fresh = 0
            corners, new = [], []
            for kind in (15 if code == 0xFF else 0, kinds >> 4, kinds & 15):
                if kind == 0:
                    corner, fresh = fresh, fresh + 1
                elif kind == 15:
                    corner = last = last + _signed(_varint(stream))
                else:
                    corner = vertices[kind - 1]
                corners.append(corner)
                if kind in (0, 15):
                    new.append(corner)
            vertices.extendleft(new)
            a, b, c = corners
            edges.appendleft((b, a))
        edges.extendleft(((c, b), (a, c)))
        indices += a, b, c
    return indices


def _sequence(data: bytes, count: int) -> list[int]:
    """Each index is a step from the last one of two interleaved runs."""
    if data[0] != 0xD1:
        raise ValueError("it is no index stream of version 1")
    stream, last, indices = iter(data[1:-4]), [0, 0], []
    for _ in range(count):
        value = _varint(stream)
        last[value & 1] += _signed(value >> 1)
        indices.append(last[value & 1])
    return indices


def _varint(stream: Iterator[int]) -> int:
    value = 0
    for shift in range(0, 35, 7):
        byte = next(stream)
        value |= (byte & 127) << shift
        if byte < 128:
            break
    return value


def _signed(zigzag: int) -> int:
    return zigzag >> 1 ^ -(zigzag & 1)
