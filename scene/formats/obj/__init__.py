"""Wavefront OBJ: a mesh for each object, with a surface for each of its materials."""

import io
from collections import defaultdict
from dataclasses import replace
from typing import NoReturn

import numpy as np
from trimesh.exchange.obj import load_obj

from ....core.arrays import Array, Ints
from ...files import read_file
from ...model import Mesh, Model, Surface
from ..polygons.geometry import Geometry, are_sound, linear_colors
from ..polygons.text import REMEDY, as_text
from ..polygons.triangulation import triangulate
from ..source import Source
from .library import Library
from .statements import Batch, Layout, Statements

_NO_COLOR = " -1 -1 -1"


def read(source: Source) -> Model:
    data = read_file(source.path)
    source.reserve(4 * len(data), "")  # what the arrays made from it come to
    statements = Statements(source, as_text(data))
    if not statements.vertices["v"]:
        raise source.error("", f"it holds no vertices in ASCII or UTF-8. {REMEDY}")
    if not statements.batches:
        _add_points(statements)

    library = Library(source, statements.libraries)
    states = list(statements.states)
    parts: dict[tuple[str, str], int] = {}
    labels = np.array([parts.setdefault((state.object, state.material), len(parts)) for state in states])
    groups, names = np.array([state.smoothing for state in states]), list(parts)

    surfaces: dict[str, list[Surface]] = defaultdict(list)
    for geometry, in_state in _primitives(source, statements):
        for label, part in geometry.shaded(groups[in_state]).split(labels[in_state]):
            name, material = names[label]
            surfaces[name].append(part.surface(library.material(material)))
    return Model.of_meshes(source.path.stem, [Mesh(name or source.path.stem, own) for name, own in surfaces.items()])


def _add_points(statements: Statements) -> None:
    """Vertices alone are a point cloud."""
    count = len(statements.vertices["v"])
    has_normals = len(statements.vertices["vn"]) == count
    texts = [f"{index}//{index}" if has_normals else str(index) for index in range(1, count + 1)]
    statements.batches[Layout(1, False, has_normals)] = Batch(texts, [0] * count, [0] * count)


def _primitives(source: Source, statements: Statements) -> list[tuple[Geometry, Ints]]:
    """All the triangles, all the lines and all the points, each with the number of every element's state."""
    kinds: dict[int, list[tuple[Geometry, Ints]]] = defaultdict(list)
    decoded = _decode(source, statements)
    for number, (layout, batch) in enumerate(statements.batches.items()):
        arrays = decoded[str(number)]
        uvs, normals = getattr(arrays["visual"], "uv", None), arrays.get("vertex_normals")
        if (uvs is not None, normals is not None) != (layout.has_uvs, layout.has_normals):
            _refuse_indices(source, statements)  # trimesh leaves out what it cannot index
        positions, elements, states = arrays["vertices"], arrays["faces"], np.array(batch.states)
        if not (sound := are_sound(positions)).all():
            raise source.error(f"vertex {positions[~sound][0]}", f"a coordinate is too large. {REMEDY}")
        if layout.corners > 3:
            corners, polygons = triangulate(positions, elements)
            elements, states = elements.ravel()[corners], states[polygons]
        if len(elements):
            geometry = Geometry(positions, elements, normals, uvs, arrays.get("vertex_colors"))
            kinds[elements.shape[1]].append((geometry, states))
    if not kinds:
        raise source.error("", f"it holds nothing to draw. {REMEDY}")

    joined = []
    for pieces in kinds.values():
        geometries, states = zip(*pieces, strict=True)
        joined.append((_in_linear_light(Geometry.join(geometries)), np.concatenate(states)))
    return joined


def _decode(source: Source, statements: Statements) -> dict[str, dict[str, Array]]:
    """Each batch's arrays, by its number."""
    vertices = statements.vertices
    if statements.has_colors:
        vertices["v"] = [text if text.count(" ") == 5 else text + _NO_COLOR for text in vertices["v"]]
    lines = [f"{kind} " + f"\n{kind} ".join(texts) for kind, texts in vertices.items() if texts]
    lines += [f"o {number}\nf " + "\nf ".join(batch.texts) for number, batch in enumerate(statements.batches.values())]
    try:
        return load_obj(io.StringIO("\n".join(lines)), skip_materials=True, split_objects=True)["geometry"]
    except IndexError:
        _refuse_indices(source, statements)


def _refuse_indices(source: Source, statements: Statements) -> NoReturn:
    statements.check_indices()
    raise source.error("", f"its faces do not fit its vertices. {REMEDY}")


def _in_linear_light(geometry: Geometry) -> Geometry:
    if geometry.colors is None:
        return geometry
    colors = linear_colors(geometry.colors)
    colors[geometry.colors[:, 0] < 0] = 1
    return replace(geometry, colors=colors)
