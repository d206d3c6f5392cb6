"""PLY: a mesh, lines or a point cloud, with colours on vertices or faces, or with textures as MeshLab writes them."""

from dataclasses import replace

import numpy as np

from ....core.arrays import F32, F64, Array, Ints
from ...files import read_file
from ...model import ImageMap, Material, Mesh, Model, Surface
from ..polygons.geometry import PLAIN, Geometry, are_sound, linear_colors
from ..polygons.text import REMEDY
from ..polygons.textures import Textures
from ..polygons.triangulation import MAX_CORNERS, triangulate
from ..source import Source
from .tables import Batch, Element, Tables, read_tables

_COLOR_NAMES = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))


def read(source: Source) -> Model:
    tables = read_tables(source, read_file(source.path))
    elements = {element.name: element for element in tables.elements if element.batches}
    with np.errstate(invalid="ignore"):  # raised by merely converting some kinds of NaN
        vertices = _vertices(source, elements.get("vertex"))
        if faces := elements.get("face") or elements.get("tristrips"):
            surfaces = _faces(source, tables, faces, vertices)
        elif "edge" in elements and (ends := _columns(elements["edge"], ("vertex1", "vertex2"))) is not None:
            surfaces = [_subset(vertices, _indices(source, "edge", ends, vertices)).shaded().surface()]
        else:
            seen = np.flatnonzero(are_sound(vertices.positions))  # depth cameras write NaN where they saw nothing
            surfaces = [_subset(vertices, seen[:, None]).shaded().surface()] if len(seen) else []
    if not surfaces:
        raise source.error("", f"it holds nothing to draw. {REMEDY}")
    return Model.of_meshes(source.path.stem, [Mesh(source.path.stem, surfaces)])


def _vertices(source: Source, element: Element | None) -> Geometry:
    positions = _columns(element, ("x", "y", "z")) if element else None
    if element is None or positions is None:
        raise source.error("header", f"it has no vertices with x, y and z. {REMEDY}")
    if len(element.batches) > 1:
        raise source.error("element vertex", "lists of differing lengths are not supported here. Export it without.")
    normals = _columns(element, ("nx", "ny", "nz"), ("normal_x", "normal_y", "normal_z"))
    return Geometry(positions, np.empty((0, 1), int), normals, _columns(element, *_UV_NAMES), _colors(element))


def _faces(source: Source, tables: Tables, element: Element, vertices: Geometry) -> list[Surface]:
    parts = [_triangles(source, element.name, batch, vertices) for batch in element.batches]
    starts = np.cumsum([0] + [len(next(iter(batch.values()))) for batch in element.batches[:-1]])
    triangles = np.concatenate([triangles for triangles, _, _ in parts])
    rows = np.concatenate([rows + start for (_, rows, _), start in zip(parts, starts, strict=True)])
    if not len(triangles):
        return []
    geometry = _subset(vertices, triangles).shaded()

    if any(uvs is not None for _, _, uvs in parts):
        corner_uvs = [np.zeros((triangles.size, 2)) if uvs is None else uvs for triangles, _, uvs in parts]
        geometry = replace(geometry.unshared(), uvs=np.concatenate(corner_uvs))
    if tables.textures and geometry.uvs is not None:
        numbers = _columns(element, ("texnumber",))
        labels = np.zeros(len(rows), int) if numbers is None else numbers[rows, 0].astype(int)
        return _textured(source, tables.textures, geometry, labels)
    if geometry.colors is None and (colors := _colors(element)) is not None:
        geometry = replace(geometry.unshared(), colors=colors[rows].repeat(3, axis=0))
    return [geometry.surface()]


def _triangles(source: Source, name: str, batch: Batch, vertices: Geometry) -> tuple[Ints, Ints, F64 | None]:
    """A batch's triangles, the row that each came from, and the UVs of their corners if rows have their own."""
    lists = batch.get("vertex_indices", batch.get("vertex_index"))
    if lists is None or lists.ndim != 2:
        raise source.error(f"element {name}", f"it has no list 'vertex_indices'. {REMEDY}")
    size = lists.shape[1]
    if size < 3:
        return np.empty((0, 3), int), np.empty(0, int), None
    if name == "tristrips":
        triangles, rows = _unstrip(lists)
        return _indices(source, name, triangles, vertices), rows, None
    if size > MAX_CORNERS:
        raise source.error(f"element {name}", f"a face has more than {MAX_CORNERS:,} corners. Triangulate it.")
    polygons = _indices(source, name, lists, vertices)
    corners, rows = triangulate(vertices.positions, polygons)
    uvs = batch.get("texcoord")
    uvs = uvs.reshape(-1, 2)[corners.ravel()] if uvs is not None and uvs.shape[1:] == (2 * size,) else None
    return polygons.ravel()[corners], rows, None if uvs is None else uvs.astype(np.float64)


def _unstrip(strips: Array) -> tuple[Array, Ints]:
    """The triangles of rows of strips, in which -1 starts another strip, and the row of each."""
    windows = np.lib.stride_tricks.sliding_window_view(strips, 3, axis=1)
    places = np.arange(windows.shape[1])
    starts = np.maximum.accumulate(np.where(windows[..., 0] == -1, places + 1, 0), axis=1)
    triangles = np.where(((places - starts) % 2 == 1)[..., None], windows[..., ::-1], windows)
    whole = (windows != -1).all(axis=2)
    return triangles[whole], np.nonzero(whole)[0]


def _textured(source: Source, names: list[str], geometry: Geometry, labels: Ints) -> list[Surface]:
    textures, surfaces = Textures(source), []
    for label, part in geometry.split(labels):
        material = None
        if 0 <= label < len(names):
            image = textures.get(names[label], source.path, f"TextureFile {label}")
            material = Material(names[label], {**PLAIN, "base_color_map": ImageMap(image)})
            part = replace(part, colors=None)  # where there are both, they are two copies of the same colours
        surfaces.append(part.surface(material))
    return surfaces


def _indices(source: Source, name: str, values: Array, vertices: Geometry) -> Ints:
    indices = values.astype(np.int64)
    count = len(vertices.positions)
    wrong = (indices != values) | (indices < 0) | (indices >= count)
    if wrong.any():
        cause = f"it names vertex {values[wrong][0]:.10g}, and the last is {count - 1}"
        raise source.error(f"element {name}", f"{cause}. {REMEDY}")
    if not (sound := are_sound(vertices.positions[indices])).all():
        raise source.error(f"vertex {indices[~sound][0]}", f"a coordinate is too large or no number. {REMEDY}")
    return indices


def _subset(vertices: Geometry, elements: Ints) -> Geometry:
    used = np.zeros(len(vertices.positions), bool)
    used[elements] = True
    return vertices.take(np.flatnonzero(used), (used.cumsum() - 1)[elements])


def _columns(element: Element, *spellings: tuple[str, ...]) -> F64 | None:
    """The plain properties of the first spelling that the element has, side by side."""
    first = element.batches[0]
    for names in spellings:
        if all(name in first and first[name].ndim == 1 for name in names):
            batches = [np.stack([batch[name] for name in names], axis=1) for batch in element.batches]
            return np.concatenate(batches, dtype=np.float64)
    return None


def _colors(element: Element) -> F32 | None:
    for names in _COLOR_NAMES:
        if (values := _columns(element, (*names, "alpha"), (*names, "a"), names)) is not None:
            code = next(entry.code for entry in element.properties if entry.name == names[0])
            if code in "fd":
                return linear_colors(values)
            return linear_colors(values, white=65535 if code == "H" and values.max() > 255 else 255)
    return None
