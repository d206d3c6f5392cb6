"""Wavefront OBJ: a mesh for each object, or else group, with a surface for each of its materials."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....core.arrays import Ints
from ...model import Mesh, Model, Surface
from ..polygons.geometry import Geometry, linear_colors, placed_elements
from ..polygons.text import printable
from ..polygons.triangulation import triangle_numbers, triangulate
from ..source import Source
from .library import Library
from .statements import Contents, Elements, read_statements


def read(source: Source) -> Model:
    contents = read_statements(source)
    pieces, runs, references = [*_pieces(source, contents)], contents.runs, contents.libraries
    del contents
    if not pieces:
        raise source.error(
            "", "it holds nothing to draw. Check that it is an OBJ file, and that the export had a mesh."
        )

    library = Library(source, references)
    library.require_room(run.material for run in runs)
    parts: dict[tuple[str, str], int] = {}
    labels = np.array([parts.setdefault((run.object or run.group, run.material), len(parts)) for run in runs], np.int32)
    groups, names = np.array([run.smoothing for run in runs], np.int32), list(parts)

    surfaces: dict[str, list[Surface]] = defaultdict(list)
    for geometry, its_runs in pieces:
        for label, part in geometry.shaded(groups[its_runs]).split(labels[its_runs]):
            name, material = names[label]
            surfaces[name or source.path.stem].append(part.surface(library.material(material)))
    return Model.of_meshes(source.path.stem, [Mesh(printable(source, name), own) for name, own in surfaces.items()])


def _pieces(source: Source, contents: Contents) -> Iterator[tuple[Geometry, Ints]]:
    """Those that the file has of triangles, lines and points, with the run of every element."""
    positions, colors = contents.positions, None if contents.colors is None else linear_colors(contents.colors)
    vertices = Geometry(positions, np.empty((0, 1), int), colors=colors)
    if not contents.elements:  # a point cloud
        cloud = replace(vertices, normals=contents.normals if len(contents.normals) == len(positions) else None)
        points = np.arange(len(positions), dtype=np.int32)[:, None]
        if len(points := points[placed_elements(source, positions, points)]):
            yield cloud.subset(points), np.zeros(len(points), np.int32)

    while contents.elements:  # each is let go once it is used
        keyword = next(iter(contents.elements))
        elements = contents.elements.pop(keyword)
        indices = elements.vertices.values
        indices -= 1
        if keyword == "f":
            corners, owners = triangulate(source, positions, elements.vertices)
            faces = triangle_numbers(elements.vertices.counts, owners, _meshes_of(source, contents, elements))
        else:
            corners, owners = _segments(elements) if keyword == "l" else _points(elements)
            placed = placed_elements(source, positions, indices[corners])
            corners, owners, faces = corners[placed], owners[placed], None
        if not len(corners):
            continue
        geometry = vertices.subset(indices[corners]).numbered(faces)
        if keyword == "f" and elements.uvs is not None:
            geometry, numbers = geometry.labelled(elements.uvs[corners.ravel()])
            geometry = replace(geometry, uvs=np.insert(contents.uvs, 0, 0, axis=0)[numbers])
        if keyword == "f" and elements.normals is not None:
            geometry, numbers = geometry.labelled(elements.normals[corners.ravel()])
            geometry = replace(geometry, normals=np.insert(contents.normals, 0, 0, axis=0)[numbers])
        yield geometry, elements.runs[owners]


def _meshes_of(source: Source, contents: Contents, elements: Elements) -> Ints | None:
    """None if there is but one."""
    numbers: dict[str, int] = {}
    by_run = [numbers.setdefault(run.object or run.group or source.path.stem, len(numbers)) for run in contents.runs]
    return np.array(by_run, np.int32)[elements.runs] if len(numbers) > 1 else None


def _points(elements: Elements) -> tuple[Ints, Ints]:
    counts = elements.vertices.counts
    return np.arange(counts.sum())[:, None], np.arange(len(counts)).repeat(counts)


def _segments(polylines: Elements) -> tuple[Ints, Ints]:
    corners, owners = _points(polylines)
    goes_on = np.flatnonzero(owners[1:] == owners[:-1])
    return corners[goes_on] + (0, 1), owners[goes_on]
