"""Checking a surface's arrays, and packing them as the vertex shader reads them."""

import functools
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F32, Array, Ints
from ....core.checks import POSITIVE, as_array, as_choice, as_colors, as_floats, as_integers, require_shape
from ....core.dataclass import dataclass
from ....core.errors import UsageError
from ..device.pipeline import Topology, VertexAttribute, VertexFormat, VertexLayout
from ..shaders.attributes import MAX_UV_SETS, custom_attribute

Primitive = Literal["points", "lines", "line_loop", "line_strip", "triangles", "triangle_strip", "triangle_fan"]
Origin = tuple[float, ...]  # the point of a mesh that its stored positions are measured from; empty for zero

_DISTANT = 1000.0  # past it, float32 rounds by more than 0.03 mm
MAX_FACE = 1 << 30  # leaves room in an int32 for the surfaces that count on from it
FIRST_VERTEX_LOCATION = 6  # those below belong to the instance
MAX_ATTRIBUTES = 16 - FIRST_VERTEX_LOCATION
_FLOAT_FORMATS: dict[int, VertexFormat] = {1: "float", 2: "vec2", 3: "vec3", 4: "vec4"}
_CORNERS: dict[Topology, int] = {"points": 1, "lines": 2, "triangles": 3}


@dataclass(frozen=True, slots=True, eq=False)
class BlendShape:
    """A morph target: differences that its weight adds to each vertex. Tangents have three components here."""

    positions: ArrayLike | None = None
    normals: ArrayLike | None = None
    tangents: ArrayLike | None = None
    colors: ArrayLike | None = None
    uvs: ArrayLike | None = None


class VertexKind(NamedTuple):
    """All that a pipeline needs to know of a surface."""

    topology: Topology
    layout: VertexLayout
    defines: tuple[str, ...]


class Geometry(NamedTuple):
    """A surface's arrays, checked and packed."""

    kind: VertexKind
    vertices: F32
    columns: dict[str, slice]  # of each attribute
    indices: Array | None
    corners: int  # the count of indices, or else of vertices
    origin: Origin
    bounds: F32  # lowest and highest corner, about that
    bones: int  # how many a skeleton needs
    shapes: F32 | None  # (vertices, shapes, morphed attributes, 4)
    morphed: tuple[str, ...]  # those attributes
    shape_reach: F32  # the furthest that one shape moves a vertex along each axis


def pack_geometry(
    positions: ArrayLike,
    indices: ArrayLike | None,
    primitive: Primitive,
    normals: ArrayLike | None,
    tangents: ArrayLike | None,
    colors: ArrayLike | None,
    uvs: ArrayLike | None,
    joints: ArrayLike | None,
    weights: ArrayLike | None,
    blend_shapes: Sequence[BlendShape],
    custom: Mapping[str, ArrayLike] | None = None,
) -> Geometry:
    points, origin = (
        (as_floats(positions, (None, 3), "positions"), ()) if joints is not None else about_origin(positions)
    )
    count = len(points)
    topology, order = assemble(as_choice(primitive, get_args(Primitive), "primitive"), indices, count)
    attributes = {"POSITION": points} | checked_attributes(count, normals, tangents, colors, uvs, custom)
    if "NORMAL" in attributes and not attributes["NORMAL"].any():  # as some exporters write that there are none
        del attributes["NORMAL"]
    if "NORMAL" not in attributes:  # glTF: flat shading disregards tangents
        attributes.pop("TANGENT", None)
    skin, bones, influences = _skin(joints, weights, count)
    shapes, morphed = _pack_shapes(blend_shapes, attributes)
    attributes |= skin
    if len(attributes) > MAX_ATTRIBUTES:
        raise UsageError(f"A surface has {len(attributes)} vertex attributes, past {MAX_ATTRIBUTES}. Drop some.")

    widths = tuple((name, values.shape[1]) for name, values in attributes.items())
    reach = np.zeros(3, np.float32)
    if shapes is not None and morphed[0] == "POSITION":
        reach = abs(shapes[:, :, 0, :3]).max(axis=(0, 1))
    ends = list(accumulate(width for _, width in widths))
    return Geometry(
        vertex_kind(topology, widths, morphed, len(blend_shapes), influences),
        np.concatenate(list(attributes.values()), axis=1, out=np.empty((count, ends[-1]), np.float32)),  # in C order
        {name: slice(end - width, end) for (name, width), end in zip(widths, ends, strict=True)},
        None if order is None else pack_indices(order, count),
        count if order is None else order.size,
        origin,
        bounds_of(points),
        bones,
        shapes,
        morphed,
        reach,
    )


def about_origin(positions: ArrayLike, origin: Origin | None = None) -> tuple[F32, Origin]:
    """Positions in float32: about a given origin, or else about their middle if they lie far out, as a survey's do."""
    points = as_floats(positions, (None, 3), "positions")
    if origin is None:
        origin = ()
        if len(points) and abs(points[0]).max() > _DISTANT:
            low, high = bounds_of(points).astype(np.float64)
            if abs(high + low).max() > 2 * (high - low).max():
                origin = tuple(np.round((high + low) / 2).tolist())
    if origin:
        points = (as_floats(positions, (None, 3), "positions", scalar=np.float64) - origin).astype(np.float32)
    return points, origin


def checked_attributes(
    count: int,
    normals: ArrayLike | None,
    tangents: ArrayLike | None,
    colors: ArrayLike | None,
    uvs: ArrayLike | None,
    custom: Mapping[str, ArrayLike] | None,
) -> dict[str, F32]:
    """Those that are given, for so many vertices, under the names that shaders know them by."""
    attributes: dict[str, F32] = {}
    if normals is not None:
        attributes["NORMAL"] = as_floats(normals, (count, 3), "normals")
    if tangents is not None:
        attributes["TANGENT"] = as_floats(tangents, (count, 4), "tangents")
    if colors is not None:
        attributes["COLOR"] = as_colors(_unit_colors(colors), (count,), "colors")
    attributes |= _uv_sets(uvs, count, "uvs")
    if not isinstance(custom, Mapping | None):
        raise UsageError(
            f"attributes is a {type(custom).__name__}. Pass a dict of arrays, by their names in the shader."
        )
    for name, values in (custom or {}).items():
        if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
            raise UsageError(f"No shader can declare an attribute {name!r}. Use letters, digits and underscores.")
        array = as_array(values, name)
        array = array[:, None] if array.ndim == 1 else array
        attributes[custom_attribute(name)] = checked = as_floats(array, (count, None), name)
        if checked.shape[1] not in _FLOAT_FORMATS:
            raise UsageError(f"{name} has {checked.shape[1]} numbers for each vertex. Pass 1 to 4.")
    return attributes


def checked_face_numbers(numbers: ArrayLike, primitive: Primitive, corners: int) -> Ints:
    if not primitive.startswith("triangle"):
        raise UsageError("Only triangles have face_numbers. Leave them out.")
    return as_integers(numbers, (corners // 3,), "face_numbers", 0, MAX_FACE).astype(np.int32)


def pack_indices(order: Ints, vertices: int) -> Array:
    return order.astype(np.uint16 if vertices <= 0xFFFF else np.uint32).ravel()


def bounds_of(points: F32) -> F32:
    axes = np.ascontiguousarray(points.T)  # reducing along rows is far quicker
    return np.array((axes.min(axis=1), axes.max(axis=1)))


@functools.cache
def vertex_kind(
    topology: Topology, widths: tuple[tuple[str, int], ...], morphed: tuple[str, ...], shapes: int, influences: int
) -> VertexKind:
    attributes, defines, stride = [], [topology.upper()], 0
    for location, (name, width) in enumerate(widths, FIRST_VERTEX_LOCATION):
        format = "uint16x4" if name.startswith("JOINTS") else _FLOAT_FORMATS[width]
        attributes.append(VertexAttribute(location, format, stride))
        defines.append(f"{name}_AT {location}")
        stride += 4 * width
    if influences:
        defines.append(f"INFLUENCES {influences}")
    if morphed:
        defines += [f"SHAPES {shapes}", f"MORPHED_ATTRIBUTES {len(morphed)}"]
        defines += [f"MORPHED_{name} {index}" for index, name in enumerate(morphed)]
    return VertexKind(topology, VertexLayout(stride, tuple(attributes)), tuple(defines))


POSITIONS_ONLY = vertex_kind("triangles", (("POSITION", 3),), (), 0, 0)


def assemble(primitive: Primitive, indices: ArrayLike | None, vertices: int) -> tuple[Topology, Ints | None]:
    """Turn strips, loops and fans into lists, which every driver draws alike."""
    topology: Topology = "points" if primitive == "points" else "lines" if "line" in primitive else "triangles"
    corners, order = _CORNERS[topology], None
    if indices is not None:
        given = as_array(indices, "indices", "iu")
        require_shape(given, (None, corners) if given.ndim == 2 and primitive == topology else (None,), "indices")
        order = as_integers(given, given.shape, f"Of {vertices:,} vertices, indices", 0, vertices - 1).ravel()
    count = vertices if order is None else len(order)
    if count < corners or (primitive == topology and count % corners):
        counted = "vertices" if order is None else "indices"
        raise UsageError(f"{count} {counted} do not make whole {topology}. Pass {corners} for each, and at least one.")
    if primitive == topology:
        return topology, order
    v = np.arange(vertices) if order is None else order
    if topology == "lines":
        return topology, np.stack((v, np.roll(v, -1)), axis=1)[: count - (primitive == "line_strip")]
    if primitive == "triangle_fan":
        return topology, np.stack((v[1:-1], v[2:], np.full(count - 2, v[0])), axis=1)
    triangles = np.stack((v[:-2], v[1:-1], v[2:]), axis=1)
    triangles[1::2] = triangles[1::2][:, (0, 2, 1)]
    return topology, triangles


def _unit_colors(colors: ArrayLike) -> Array:
    array = as_array(colors, "colors")
    if array.dtype == np.uint8:
        raise UsageError(
            "colors holds uint8, whose scale and colour space are unknown. Pass linear floats from 0 to 1."
        )
    return array


def _uv_sets(uvs: ArrayLike | None, count: int, name: str) -> dict[str, F32]:
    if uvs is None:
        return {}
    array = as_array(uvs, name)
    sets = as_floats(array, (None, count, 2), name) if array.ndim == 3 else as_floats(array, (count, 2), name)[None]
    if len(sets) > MAX_UV_SETS:
        raise UsageError(f"{name} holds {len(sets)} sets. Pass at most {MAX_UV_SETS}.")
    return {f"UV{index}": values for index, values in enumerate(sets)}


def _skin(joints: ArrayLike | None, weights: ArrayLike | None, count: int) -> tuple[dict[str, F32], int, int]:
    """The attributes, with the heaviest weights first; the bones that they need; and the most that one vertex has."""
    if joints is None and weights is None:
        return {}, 0, 0
    if joints is None or weights is None:
        raise UsageError("A surface was given only one of joints and weights. Pass both, or neither.")
    width = 8 if as_array(joints, "joints").shape[-1:] == (8,) else 4
    shares = as_floats(weights, (count, width), "weights", POSITIVE)
    bones = np.where(shares > 0, as_integers(joints, (count, width), "joints", 0, 0xFFFF), 0).astype(np.uint16)
    order = (-shares).argsort(axis=1, kind="stable")
    shares, bones = np.take_along_axis(shares, order, axis=1), np.take_along_axis(bones, order, axis=1)
    influences = max(int(shares.any(axis=0).sum()), 1)
    total = shares.sum(axis=1, keepdims=True)
    shares = np.where(total > 0, shares / np.maximum(total, 1e-30), np.eye(1, width, dtype=np.float32))
    attributes: dict[str, F32] = {}
    for index in range(1 + (influences > 4)):
        four = slice(4 * index, 4 * index + 4)
        attributes[f"JOINTS{index}"] = np.ascontiguousarray(bones[:, four]).view(np.float32)
        attributes[f"WEIGHTS{index}"] = shares[:, four]
    return attributes, int(bones.max()) + 1, influences


def _pack_shapes(blend_shapes: Sequence[BlendShape], attributes: dict[str, F32]) -> tuple[F32 | None, tuple[str, ...]]:
    if not isinstance(blend_shapes, Sequence) or not all(isinstance(shape, BlendShape) for shape in blend_shapes):
        raise UsageError("blend_shapes holds something else than BlendShape objects. Pass a list of those.")
    count = len(attributes["POSITION"])
    changes: list[dict[str, F32]] = []
    for index, shape in enumerate(blend_shapes):
        place = f"blend_shapes[{index}]"
        change = _uv_sets(shape.uvs, count, f"{place}.uvs")
        for field in ("positions", "normals", "tangents", "colors"):
            if (values := getattr(shape, field)) is not None:
                width = 4 if field == "colors" and as_array(values, place).shape[-1:] == (4,) else 3
                change[field[:-1].upper()] = as_floats(values, (count, width), f"{place}.{field}")
        changes.append(change)
    morphed = tuple(name for name in attributes if any(name in change for change in changes))
    if not morphed:
        return None, ()
    packed = np.zeros((count, len(changes), len(morphed), 4), np.float32)
    for index, change in enumerate(changes):
        for slot, name in enumerate(morphed):
            if name in change:
                packed[:, index, slot, : change[name].shape[1]] = change[name]
    return packed, morphed
