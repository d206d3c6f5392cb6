"""STL: bare triangles, as text or binary. They are drawn flat, since the facets are what would be printed."""

import io
import re
from collections.abc import Iterator

import numpy as np
from trimesh.exchange.stl import load_stl_ascii, load_stl_binary

from ...core.arrays import F32, Floats, Ints
from ...core.errors import AssetError
from ..files import read_file
from ..model import Mesh, Model
from .polygons.geometry import Geometry, are_sound, linear_colors
from .polygons.text import NUMBER, REMEDY, as_text
from .source import Source

_HEADER_BYTES, _TRIANGLE_BYTES = 84, 50

_VERTEX = rf"vertex(?:[ \t]++{NUMBER}){{3}}"
_FACET_LINES = ("facet.*+", r"outer[ \t]++loop", _VERTEX, _VERTEX, _VERTEX, "endloop", "endfacet")
_FLAGS = re.IGNORECASE | re.ASCII
_BREAK = r"[ \t]*+\n[ \t\n]*+"
_FACET = "".join(line + _BREAK for line in _FACET_LINES)
_SOLID = re.compile(rf"\s*+solid(?P<name>.*+)[ \t\n]*+(?P<facets>(?:{_FACET})*+)(?P<end>end ?solid.*+\s*+)?", _FLAGS)
_UNFINISHED_FACET = re.compile(
    "".join(f"(?:{line}{_BREAK}" for line in _FACET_LINES) + ")?" * len(_FACET_LINES), _FLAGS
)


def read(source: Source) -> Model:
    data = read_file(source.path)
    # Binary files may start with "solid" too. But the count of triangles has a zero byte, which text has not.
    is_text = b"\0" not in data[: _HEADER_BYTES + _TRIANGLE_BYTES]
    meshes = list(_read_text(source, data)) if is_text else [_read_binary(source, data)]
    if not meshes:
        raise source.error("", f"it holds no triangles. {REMEDY}")
    return Model.of_meshes(source.path.stem, meshes)


def _read_binary(source: Source, data: bytes) -> Mesh:
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    size = _HEADER_BYTES + count * _TRIANGLE_BYTES
    if count == 0 or not size <= len(data) < size + _TRIANGLE_BYTES:  # some programs add a line break
        raise source.error(
            "header",
            f"it counts {count:,} triangles, and the file has room for "
            f"{max(len(data) - _HEADER_BYTES, 0) // _TRIANGLE_BYTES:,}. {REMEDY} As text, it must be ASCII or UTF-8.",
        )
    source.reserve(count * 3 * 48, "triangles")
    title = data[:80]
    loaded = load_stl_binary(io.BytesIO(bytes(80) + data[80:size]))  # trimesh would guess at the title's encoding
    return _mesh(source, source.path.stem, loaded["vertices"], _colors(title, loaded["face_attributes"]["stl"]))


def _colors(title: bytes, attributes: Ints) -> F32 | None:
    """Each triangle's colour, in Materialise's convention if the title says so, else in VisCAM's."""
    flagged = attributes >= 0x8000
    rgb = (attributes[:, None] >> (0, 5, 10) & 31) / 31
    if whole := re.search(rb"COLOR=(...)", title, re.DOTALL):
        # A title's colour with attributes that are all zero is one colour, not black.
        own = ~flagged if attributes.any() else flagged
        return linear_colors(np.where(own[:, None], rgb, np.frombuffer(whole[1], np.uint8) / 255))
    return linear_colors(np.where(flagged[:, None], rgb[:, ::-1], 0.8)) if flagged.any() else None


def _read_text(source: Source, data: bytes) -> Iterator[Mesh]:
    text = as_text(data)
    at = 0
    while at < len(text):
        solid = _SOLID.match(text, at)
        if solid is None:
            raise _unexpected(source, text, at)
        at = solid.end()
        if solid["end"] is None:
            unfinished = _UNFINISHED_FACET.match(text, at)
            raise _unexpected(source, text, unfinished.end() if unfinished else at)
        if solid["facets"]:
            # trimesh would take words in a solid's name for keywords, and stumble over normals that are no numbers.
            corners = "\n".join(re.findall(rf"^[ \t]*+({_VERTEX})", solid["facets"], _FLAGS | re.MULTILINE))
            loaded = load_stl_ascii(io.StringIO(f"solid\n{corners}\nendsolid"))
            yield _mesh(source, solid["name"].strip() or source.path.stem, loaded["vertices"], None)


def _unexpected(source: Source, text: str, at: int) -> AssetError:
    rest = text[at:].lstrip()
    line = text.count("\n", 0, len(text) - len(rest)) + 1
    found = rest[:60].partition("\n")[0]
    cause = f"{found!r} is not what STL has here" if rest else "the file ends before 'endsolid'"
    return source.error(f"line {line}", f"{cause}. {REMEDY}")


def _mesh(source: Source, name: str, corners: Floats, face_colors: F32 | None) -> Mesh:
    sound = are_sound(corners)
    if not sound.all():
        raise source.error(f"triangle {sound.argmin() // 3}", f"a coordinate is too large or no number. {REMEDY}")
    colors = None if face_colors is None else face_colors.repeat(3, axis=0)
    geometry = Geometry(corners.astype(np.float64), np.arange(len(corners)).reshape(-1, 3), colors=colors)
    return Mesh(name, [geometry.surface()])
