"""PLY: a mesh, lines or a point cloud, with colours on vertices or faces, or with textures as MeshLab writes them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import F32, Array, Ints
from ....core.indexing import ranges
from ...model import ImageMap, Material, Mesh, Model, Surface
from ..polygons.geometry import PLAIN, Geometry, are_sound, checked_indices, linear_colors, placed_elements
from ..polygons.ragged import Ragged
from ..polygons.textures import Textures
from ..polygons.triangulation import triangle_numbers, triangulate
from ..source import Source
from ..splats.ply import holds_splats, read_splats
from .tables import Table, read_tables

_COLOR_NAMES = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t"))


def read(source: Source) -> Model:
    elements, textures = read_tables(source)  # each is popped when it is used, which lets go of its bytes
    if "vertex" in elements and "face" not in elements and holds_splats(elements["vertex"].columns):
        return read_splats(source, {name: table.columns for name, table in elements.items()})
    vertices = _vertices(source, elements.pop("vertex", Table()))
    face = "face" if "face" in elements else next((name for name in elements if _has_polygons(elements[name])), None)
    if face is not None:
        surfaces = _surfaces(source, elements.pop(face), face, vertices, textures)
        if "tristrips" in elements:
            strips = _surfaces(source, elements.pop("tristrips"), "tristrips", vertices, textures)
            surfaces += [replace(strip, faces=None) for strip in strips]  # their numbers follow the faces'
    elif "edge" in elements and (ends := _columns(elements["edge"], ("vertex1", "vertex2"))) is not None:
        ends = checked_indices(source, "element edge", ends, len(vertices.positions))
        ends = ends[placed_elements(source, vertices.positions, ends)]
        surfaces = [vertices.subset(ends).shaded().surface()] if len(ends) else []
    else:
        seen = np.flatnonzero(are_sound(vertices.positions))  # depth cameras write NaN where they saw nothing
        surfaces = [vertices.subset(seen.astype(np.int32)[:, None]).shaded().surface()] if len(seen) else []
    if not surfaces:
        raise source.error("", "it holds nothing to draw. Check that the export had a mesh or points.")
    return Model.of_meshes(source.path.stem, [Mesh(source.path.stem, surfaces)])


def _has_polygons(table: Table) -> bool:
    """Whether these are faces under another name. A scanner's `range_grid` lists single vertices."""
    return (lists := _vertex_lists(table)) is not None and bool(lists.counts.max() >= 3)


def _vertex_lists(table: Table) -> Ragged | None:
    return table.lists.get("vertex_indices", table.lists.get("vertex_index"))


def _vertices(source: Source, table: Table) -> Geometry:
    positions = _columns(table, ("x", "y", "z"), scalar=np.float64)
    if positions is None:
        raise source.error("header", "it has no vertices with x, y and z. Export it with those.")
    normals = _columns(table, ("nx", "ny", "nz"), ("normal_x", "normal_y", "normal_z"), scalar=np.float32)
    uvs = _columns(table, *_UV_NAMES, scalar=np.float32)
    return Geometry(positions, np.empty((0, 1), int), normals, uvs, _colors(table))


def _surfaces(source: Source, faces: Table, name: str, vertices: Geometry, textures: list[str]) -> list[Surface]:
    geometry, owners, uvs = _triangles(source, faces, name, vertices)
    if not len(owners):
        return []
    geometry = geometry.shaded()
    if uvs is not None:
        geometry = replace(geometry.unshared(), uvs=uvs)
    if textures and geometry.uvs is not None:
        labels = faces.columns["texnumber"][owners].astype(int) if "texnumber" in faces.columns else 0 * owners
        return _textured(source, textures, geometry, labels)
    is_painted = geometry.colors is not None and np.ptp(geometry.colors[:, :3]) > 0  # MeshLab saves unset ones as grey
    if not is_painted and (colors := _colors(faces)) is not None:
        geometry = replace(geometry.unshared(), colors=colors[owners].repeat(3, axis=0))
    return [geometry.surface()]


def _triangles(source: Source, faces: Table, name: str, vertices: Geometry) -> tuple[Geometry, Ints, F32 | None]:
    """With the row that each came from and, if faces have them, the UVs of their corners."""
    lists, texcoords = _vertex_lists(faces), faces.lists.get("texcoord")
    if lists is None:
        raise source.error(f"element {name}", "it has no list 'vertex_indices'. Export it as triangles.")
    faces.lists.clear()
    if name == "tristrips":
        triangles, owners = _unstripped(lists)
        triangles = checked_indices(source, f"element {name}", triangles, len(vertices.positions))
        placed = placed_elements(source, vertices.positions, triangles)
        return vertices.subset(triangles[placed]), owners[placed], None

    polygons = Ragged(lists.counts, checked_indices(source, f"element {name}", lists.values, len(vertices.positions)))
    corners, owners = triangulate(source, vertices.positions, polygons)
    uvs = None
    if texcoords is not None:
        uvs, fits = np.zeros((len(polygons.values), 2), np.float32), texcoords.counts == 2 * polygons.counts
        uvs[fits.repeat(polygons.counts)] = texcoords.select(fits).values.reshape(-1, 2)
        uvs = uvs[corners.ravel()]
    return vertices.subset(polygons.values[corners]).numbered(triangle_numbers(lists.counts, owners)), owners, uvs


def _unstripped(strips: Ragged) -> tuple[Array, Ints]:
    """Triangles, and the row of each. An index of -1 starts a new strip, and a repeated one joins two."""
    breaks = np.flatnonzero(strips.values == -1)
    starts = np.unique(np.concatenate([strips.starts, breaks, breaks + 1, [len(strips.values)]]))
    counts = np.maximum(np.diff(starts) - 2, 0)
    first = ranges(starts[:-1], counts)
    is_odd = (first - starts[:-1].repeat(counts)) % 2
    a, b, c = strips.values[first + is_odd], strips.values[first + 1 - is_odd], strips.values[first + 2]
    kept = (a != b) & (b != c) & (c != a)
    return np.column_stack([a, b, c])[kept], np.searchsorted(strips.starts, first[kept], side="right") - 1


def _textured(source: Source, names: list[str], geometry: Geometry, labels: Ints) -> list[Surface]:
    textures, surfaces = Textures(source), []
    textures.require_room((name, source.path) for name in names)
    for label, part in geometry.split(labels):
        material = None
        if 0 <= label < len(names):
            image = textures.get(names[label], source.path, f"TextureFile {label}")
            material = Material(names[label], {**PLAIN, "base_color_map": ImageMap(image)})
        surfaces.append(part.surface(material))
    return surfaces


def _columns(table: Table, *spellings: tuple[str, ...], scalar: type | None = None) -> NDArray | None:
    """The plain properties of the first spelling that the element has, side by side."""
    for names in spellings:
        if all(name in table.columns for name in names):
            return np.stack([table.columns[name] for name in names], axis=1, dtype=scalar)
    return None


def _colors(table: Table) -> F32 | None:
    for names in _COLOR_NAMES:
        if (values := _columns(table, (*names, "alpha"), (*names, "a"), names)) is not None:
            is_whole = table.columns[names[0]].dtype.kind != "f"
            white = (65535 if values.max() > 255 else 255) if is_whole else None
            if white and values.dtype.kind == "f" and values[:, 3:].max(initial=0) <= 1:
                values = np.multiply(values, (1, 1, 1, white))  # only the alpha is a fraction
            return linear_colors(values, white)
    if (packed := _columns(table, ("rgba",), ("rgb",))) is not None:
        # The Point Cloud Library keeps a colour's bytes in an integer, or in the bits of a float.
        is_bits = packed.dtype.kind == "f" and not (packed == np.rint(packed.clip(0, 1 << 32))).all()
        channels = packed.astype("<f4" if is_bits else "<u4").view(np.uint8)[:, [2, 1, 0, 3]]
        return linear_colors(channels if "rgba" in table.columns else channels[:, :3], 255)
    if (values := _columns(table, ("f_dc_0", "f_dc_1", "f_dc_2"))) is not None:
        return linear_colors(0.5 + values / np.sqrt(4 * np.pi), 1)  # the constant harmonic of splats with no shapes
    return None
