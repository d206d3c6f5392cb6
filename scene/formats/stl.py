"""STL, through trimesh: bare triangles, drawn flat, since the facets are what would be printed."""

import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from ...core.arrays import F32, Floats, Ints
from ..model import Mesh, Model
from .polygons.blocks import BLOCK_ROWS
from .polygons.geometry import Geometry, are_sound, linear_colors
from .polygons.text import NUMBER, REMEDY, as_text, check_lines, printable, tidy
from .source import Source

_TITLE_BYTES, _HEADER_BYTES, _TRIANGLE_BYTES = 80, 84, 50
_ALLOWED = rf"(?i:vertex(?: {NUMBER}){{3}}|facet.*|outer ?loop|end ?loop|end ?facet|(?:end ?)?solid.*|color .*)"


def read(source: Source) -> Model:
    data = source.read(growth=3)
    # Binary files may start with "solid" too. But text has no zero byte, and a count or a first triangle has one.
    is_text = b"\0" not in data[: _HEADER_BYTES + _TRIANGLE_BYTES]
    meshes = _read_text(source, data) if is_text else [_read_binary(source, data)]
    if not meshes:
        raise source.error("", f"it holds no triangles. {REMEDY}")
    return Model.of_meshes(source.path.stem, meshes)


def _read_binary(source: Source, data: bytes) -> Mesh:
    count = int.from_bytes(data[_TITLE_BYTES:_HEADER_BYTES], "little")
    room = max(len(data) - _HEADER_BYTES, 0) // _TRIANGLE_BYTES
    rest = data[_HEADER_BYTES + count * _TRIANGLE_BYTES :].strip(b"\0\x1a \r\n")  # some programs pad, or sign off
    if not 0 < count <= room or (count < room and rest and not rest.startswith(b"endsolid")):
        cause = f"it counts {count:,} triangles, and the file has room for {room:,}"
        raise source.error("header", f"{cause}. {REMEDY} As text, it must be ASCII or UTF-8.")
    # trimesh would guess at the title's encoding, and refuse whatever follows the triangles.
    loaded = load_stl_binary(io.BytesIO(bytes(_TITLE_BYTES) + data[_TITLE_BYTES:][: 4 + count * _TRIANGLE_BYTES]))
    colors = _colors(data[:_TITLE_BYTES], loaded["face_attributes"]["stl"])
    return _mesh(source, source.path.stem, loaded["vertices"], colors)


def _colors(title: bytes, attributes: Ints) -> F32 | None:
    """Each triangle's colour, in Materialise's convention if the title says so, else in VisCAM's."""
    flagged = attributes >= 0x8000
    rgb = (attributes[:, None] >> (0, 5, 10) & 31) / 31
    if whole := re.search(rb"COLOR=(...)", title, re.DOTALL):
        # A title's colour with attributes that are all zero is one colour, not black.
        own = ~flagged if attributes.any() else flagged
        return linear_colors(np.where(own[:, None], rgb, np.frombuffer(whole[1], np.uint8) / 255))
    return linear_colors(np.where(flagged[:, None], rgb[:, ::-1], 0.8)) if flagged.any() else None


def _read_text(source: Source, data: bytes) -> list[Mesh]:
    text = tidy(as_text(data))
    check_lines(source, text, _ALLOWED, "a line of STL, like 'vertex 0.5 0 -1'")
    _, *solids = re.split(r"^solid(.*)", text, flags=re.IGNORECASE | re.MULTILINE)
    meshes = []
    for title, body in zip(solids[::2], solids[1::2], strict=True):
        name, lines = printable(title.strip()) or source.path.stem, body.lower()
        corners = lines.count("\nvertex ")
        if corners != 3 * lines.count("\nfacet") or not re.search(r"\nend ?solid", lines):
            raise source.error(f"solid {name!r}", f"it lacks its end, or a facet has not three vertices. {REMEDY}")
        if corners:
            meshes.append(_mesh(source, name, np.concatenate([*_corners(lines)]), None))
    return meshes


def _corners(lines: str) -> Iterator[Floats]:
    """trimesh gets nothing but vertices: it takes words in names for keywords, and trips over NaN normals."""
    found = (match[0] for match in re.finditer(r"\nvertex .*", lines))
    while some := "".join(islice(found, 3 * BLOCK_ROWS)):
        yield load_stl_ascii(io.BytesIO(f"solid{some}\nendsolid".encode()))["vertices"]


def _mesh(source: Source, name: str, corners: Floats, face_colors: F32 | None) -> Mesh:
    sound = are_sound(corners)
    if not sound.all():
        raise source.error(f"triangle {sound.argmin() // 3}", f"a coordinate is too large or no number. {REMEDY}")
    colors = None if face_colors is None else face_colors.repeat(3, axis=0)
    geometry = Geometry(corners.astype(np.float64), np.arange(len(corners)).reshape(-1, 3), colors=colors)
    return Mesh(name, [geometry.surface()])
