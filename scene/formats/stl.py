"""STL: bare triangles, drawn flat, since the facets are what would be printed."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...core.arrays import F32, F64, Array, Bools, Ints
from ..model import Mesh, Model
from .polygons.geometry import Geometry, linear_colors, placed_elements
from .polygons.text import UTF16_MARKS, Lines, printable, text_blocks
from .source import DAMAGED, Source

_TITLE_BYTES, _HEADER_BYTES, _TRIANGLE_BYTES = 80, 84, 50
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])
_TRAILER = re.compile(rb"[\0\x1a\s]*+[\s!-~]*+[\0\x1a]*+")  # some programs pad, or sign off

_SOLID, _FACET, _LOOP, _VERTEX, _END, _END_SOLID = range(1, 7)
_KEYWORDS = {"solid": _SOLID, "facet": _FACET, "outer": _LOOP, "outerloo": _LOOP, "vertex": _VERTEX}
_KEYWORDS |= {"end": _END, "endloop": _END, "endfacet": _END, "endsolid": _END_SOLID}


def read(source: Source) -> Model:
    data = source.read(growth=3)
    # Binary files may start with "solid" too. But UTF-8 has no zero byte, and a count or a first triangle has one.
    start = data[: _HEADER_BYTES + _TRIANGLE_BYTES]
    is_text = b"\0" not in start or (start.startswith(UTF16_MARKS) and b"\0\0" not in start)
    meshes = [*_read_text(source, data)] if is_text else [_read_binary(source, data)]
    if not (meshes := [mesh for mesh in meshes if mesh.surfaces]):
        raise source.error("", "it holds no triangles. Check that it is an STL file, and that the export had a mesh.")
    return Model.of_meshes(source.path.stem, meshes)


def _read_binary(source: Source, data: bytes) -> Mesh:
    if not (count := _triangle_count(source, data)):
        return Mesh(source.path.stem, [])
    triangles = np.frombuffer(data, _TRIANGLE, count, _HEADER_BYTES)
    colors = _colors(data[:_TITLE_BYTES], triangles["attribute"])
    return _mesh(source, source.path.stem, triangles["corners"].astype(np.float64).reshape(-1, 3), colors)


def _triangle_count(source: Source, data: bytes) -> int:
    """The header's count or, since programs that stream their triangles often leave that wrong, the file's."""
    count = int.from_bytes(data[_TITLE_BYTES:_HEADER_BYTES], "little")
    room = max(len(data) - _HEADER_BYTES, 0) // _TRIANGLE_BYTES

    def ends_after(triangles: int) -> bool:
        return _TRAILER.fullmatch(data, _HEADER_BYTES + triangles * _TRIANGLE_BYTES) is not None

    if count == room or (count < room and ends_after(count)):
        return count
    mismatch = f"it counts {count:,} triangles, and the file has room for {room:,}"
    if count > room and (not room or data[_HEADER_BYTES + room * _TRIANGLE_BYTES :] not in (b"", b"\n", b"\r\n")):
        raise source.error("header", f"{mismatch}. {DAMAGED}")
    if 0 < count < room and not ends_after(room):
        source.warn("header", f"{mismatch}. The rest is not whole triangles, and is skipped.")
        return count
    source.suspect_cut("header", mismatch)
    return room


def _colors(title: bytes, attributes: Ints) -> F32 | None:
    """Each triangle's colour, in Materialise's convention if the title says so, else in VisCAM's."""
    flagged = attributes >= 0x8000
    if not flagged.any() and b"COLOR=" not in title:
        return None
    rgb = (attributes[:, None] >> (0, 5, 10) & 31) / 31
    if whole := re.search(rb"COLOR=(...)", title, re.DOTALL):
        # A title's colour with attributes that are all zero is one colour, not black.
        own = ~flagged if attributes.any() else flagged
        return linear_colors(np.where(own[:, None], rgb, np.frombuffer(whole[1], np.uint8) / 255))
    return linear_colors(np.where(flagged[:, None], rgb[:, ::-1], 0.8)) if flagged.any() else None


def _read_text(source: Source, data: bytes) -> Iterator[Mesh]:
    statements, points, is_whole, titles = _statements(source, data)
    starts = [0, *np.flatnonzero(statements == _SOLID).tolist(), len(statements)]
    first = 0  # of the solid's vertices
    for title, (start, end) in zip(["", *titles], pairwise(starts), strict=True):
        name, own = printable(source, title) or source.path.stem, statements[start:end]
        loops = np.flatnonzero(np.diff(own == _VERTEX, prepend=False, append=False))
        sizes, place = loops[1::2] - loops[::2], f"solid {name!r}"
        count = int(sizes.sum())
        vertices = (first + sizes.cumsum() - sizes)[sizes == 3, None] + (0, 1, 2)
        vertices, first = vertices[is_whole[vertices].all(axis=1)], first + count
        if not len(vertices):
            continue
        if end == len(statements) and _END_SOLID not in own:
            if _END not in own[loops[-1] :]:
                raise source.error(place, f"the file stops in the middle of a facet. {DAMAGED}")
            source.suspect_cut(place, "it lacks 'endsolid'")
        if vertices.size < max(count, 3 * np.count_nonzero(own == _FACET)):
            source.warn(place, "some facets do not have three whole vertices. They are skipped.")
        yield _mesh(source, name, points.take(vertices.ravel(), axis=0), None)


def _statements(source: Source, data: bytes) -> tuple[Array, F64, Bools, list[str]]:
    """The keywords in order, the vertices and whether each has three numbers, and the solids' titles."""
    statements, points, is_whole, titles = [np.empty(0, np.uint8)], [np.empty((0, 3))], [np.empty(0, bool)], []
    for text, first in text_blocks(source, data):
        lines = Lines(text.lower(), first)
        codes = np.zeros(len(lines.counts), np.uint8)
        for keyword, code in _KEYWORDS.items():
            codes[lines.starting_with(keyword)] = code
        for line in lines.each(lines.starting_with("end")):
            codes[line.number - first] = _END_SOLID if line.text.startswith("end solid") else _END
        expected = "a vertex like 'vertex 0.5 0 -1'"
        for line in lines.each((codes == _VERTEX) & (lines.counts > 4)):
            raise line.error(source, f"is not {expected}")
        rows = lines.checked_numbers(source, codes == _VERTEX, expected, after_keyword=True)
        statements.append(codes[codes > 0])
        points.append(rows.columns(3, 0))
        is_whole.append(rows.counts == 3)
        if len(solids := np.flatnonzero(codes == _SOLID)):
            written = text.split("\n")
            titles += [" ".join(written[index].split()[1:]) for index in solids.tolist()]
    return np.concatenate(statements), np.concatenate(points), np.concatenate(is_whole), titles


def _mesh(source: Source, name: str, corners: F64, face_colors: F32 | None) -> Mesh:
    triangles = np.arange(len(corners), dtype=np.int32).reshape(-1, 3)
    placed = placed_elements(source, corners, triangles)
    colors = None if face_colors is None else face_colors.repeat(3, axis=0)
    geometry = Geometry(corners, triangles, colors=colors)
    if not placed.all():
        geometry = geometry.subset(triangles[placed]).numbered(np.flatnonzero(placed))
    return Mesh(name, [geometry.surface()] if placed.any() else [])
