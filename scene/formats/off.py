"""Geomview's OFF: polygons, with normals and with colours on vertices or faces."""

import re
from dataclasses import replace
from itertools import chain

import numpy as np

from ...core.indexing import ranges
from ..model import Mesh, Model
from .polygons.geometry import Geometry, checked_indices, linear_colors, placed_elements
from .polygons.ragged import Ragged
from .polygons.text import NumberRows, text_blocks
from .polygons.triangulation import triangle_numbers, triangulate
from .source import DAMAGED, Source

_KEYWORD = re.compile(r"^[ \t]*+(ST)?(C?N?C?)(4?n?)OFF( BINARY)?", re.MULTILINE)  # ModelNet has no space after it
_UNPAINTED = 0.8


def read(source: Source) -> Model:
    blocks = text_blocks(source, source.read(growth=4))
    text, _ = next(blocks, ("", 1))
    keyword = _KEYWORD.search(text)
    if keyword and (keyword[3] or keyword[4]):
        raise source.error("header", f"{keyword[0].strip()!r} is not supported. Export it as text in three dimensions.")
    rows = NumberRows(source, chain([(_KEYWORD.sub("", text, count=1), 1)], blocks))
    counts = next(rows.take(1)).values if rows.any_left() else np.empty(0)
    if len(counts) not in (2, 3) or not (counts[0] > 0 and (counts == np.rint(counts.clip(0, 1 << 31))).all()):
        raise source.error("header", "it lacks the counts of vertices and faces. Check that it is an OFF file.")
    try:
        geometry = _vertices(Ragged.join([*rows.take(int(counts[0]))]), keyword[2] if keyword else "")
        if counts[1]:
            geometry = _faces(source, Ragged.join([*rows.take(int(counts[1]))]), geometry)
        else:
            points = np.arange(len(geometry.positions))[:, None]
            geometry = geometry.subset(points[placed_elements(source, geometry.positions, points)]).shaded()
    except EOFError:
        cause = f"it counts {counts[0]:,.0f} vertices and {counts[1]:,.0f} faces, but the file ends before that"
        raise source.error("header", f"{cause}. {DAMAGED}") from None
    if rows.any_left():
        source.warn("header", "there are more rows than it counts. They are skipped.")
    if not len(geometry.elements):
        raise source.error("", "it holds nothing to draw. Check that the export had a mesh or points.")
    return Model.of_meshes(source.path.stem, [Mesh(source.path.stem, [geometry.surface()])])


def _vertices(rows: Ragged, letters: str) -> Geometry:
    first = 6 if "N" in letters else 3  # of the colour
    values = rows.columns(first + 4, np.nan)
    colors = None
    if "C" in letters and rows.counts.max() >= first + 3:
        colors = linear_colors(values[:, first:])
    normals = values[:, 3:6].astype(np.float32) if "N" in letters else None
    return Geometry(values[:, :3].copy(), np.empty((0, 1), int), normals, colors=colors)


def _faces(source: Source, rows: Ragged, vertices: Geometry) -> Geometry:
    sizes = rows.values[rows.starts]
    if (wrong := sizes != np.rint(sizes.clip(0, rows.counts - 1))).any():
        cause = f"it counts {sizes[wrong][0]:g} corners, and has not so many. Correct it, or the counts in the header."
        raise source.error(f"face {wrong.argmax()}", cause)
    sizes = sizes.astype(np.int32)
    polygons = Ragged(
        sizes, checked_indices(source, "faces", rows.values[ranges(rows.starts + 1, sizes)], len(vertices.positions))
    )
    corners, owners = triangulate(source, vertices.positions, polygons)
    geometry = vertices.subset(polygons.values[corners]).numbered(triangle_numbers(sizes, owners))
    if not len(corners):
        return geometry
    geometry, spare = geometry.shaded(), rows.counts - 1 - sizes
    if vertices.colors is not None or spare.max() < 3:  # a single number is an index into a map that is not here
        return geometry
    colors = linear_colors(Ragged(spare, rows.values[ranges(rows.starts + 1 + sizes, spare)]).columns(4, np.nan))
    colors[spare < 3] = linear_colors(np.full((1, 3), _UNPAINTED))
    return replace(geometry.unshared(), colors=colors[owners].repeat(3, axis=0))
