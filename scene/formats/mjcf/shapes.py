"""The triangles of MuJoCo's shapes, with the texture coordinates that its own renderer gives them.

A primitive is made at a size of 1 and scaled by its node, so that geoms of any sizes share a mesh and a draw.
"""

from typing import NamedTuple

import numpy as np

from ....core.arrays import F64, Ints
from ....core.up import FROM_Y_UP
from ...model import solids
from ...model.tangents import equal_rows
from ...model.trs import unit
from .compiled import GeomType, MjModel

_SEAM_AT_X = np.array([(0, 1, 0), (-1, 0, 0), (0, 0, 1)]) @ FROM_Y_UP["z"]  # from a solid's axes to MuJoCo's
_CREASE = 0.8  # the cosine of the angle to its face, past which MuJoCo drops a vertex's normal
_RINGS = np.array((1 / 256, 1 / 16, 1))  # of an endless plane. Depth on one huge triangle would be coarse nearby


class Shape(NamedTuple):
    """Triangles in a geom's space, before its node's scale."""

    positions: F64
    indices: Ints  # (triangles, 3)
    normals: F64 | None = None  # None for flat faces
    uvs: F64 | None = None  # None where an image is projected along Z

    def welded(self) -> "Shape":
        """With one vertex for all that are alike."""
        groups = equal_rows(np.hstack([each for each in (self[0], *self[2:]) if each is not None]) + 0.0)
        kept = np.empty(groups.max() + 1, np.intp)
        kept[groups] = np.arange(len(groups))
        normals, uvs = (None if each is None else each[kept] for each in self[2:])
        return Shape(self.positions[kept], groups[self.indices], normals, uvs)


def half_sizes(types: Ints, sizes: F64) -> F64:
    """(N, 3), along each axis. A capsule's is that of its straight part, and an endless side of a plane is 0."""
    halves = np.array(sizes, np.float64)
    spheres, rods = types == GeomType.SPHERE.value, np.isin(types, (GeomType.CAPSULE.value, GeomType.CYLINDER.value))
    halves[spheres], halves[rods] = halves[spheres, :1], halves[rods][:, (0, 0, 1)]
    return halves


def node_scales(types: Ints, halves: F64) -> F64:
    """What brings each shape to its size."""
    is_plane = types == GeomType.PLANE.value
    scales = np.where(halves > 0, halves, 1)
    scales[(types == GeomType.HEIGHT_FIELD.value) | (types >= GeomType.MESH.value)] = scales[is_plane, 2] = 1
    scales[:, 2] += scales[:, 0] * (types == GeomType.CAPSULE.value)
    return scales


def plane(half: F64, horizon: float) -> Shape:
    """A side of no size reaches to `horizon`."""
    steps = [np.array((-1.0, 1.0)) if side > 0 else horizon * np.append(-_RINGS[::-1], _RINGS) for side in half[:2]]
    x, y = np.meshgrid(*steps)
    positions = np.column_stack((x.ravel(), y.ravel(), np.zeros(x.size)))
    uvs = 0.5 + positions[:, :2] * (0.5, -0.5) if (half[:2] > 0).all() else None
    return Shape(positions, _grid(*x.shape), np.tile((0.0, 0.0, 1.0), (x.size, 1)), uvs)


def box() -> Shape:
    positions, indices, normals, _ = solids.box(np.full(3, 2.0))
    x, y, z = positions.T
    right, up = np.where(normals[:, 0], y, x), np.where(normals[:, 2], y, z)
    return Shape(positions, indices, normals, 0.5 + np.column_stack((right, -up)) / 2)


def sphere(segments: int) -> Shape:
    return Shape(*solids.sphere(1, segments).turned(_SEAM_AT_X))


def cylinder(segments: int) -> Shape:
    shape = Shape(*(solid := solids.frustum(1, 1, 2, segments).turned(_SEAM_AT_X)))
    return shape._replace(uvs=np.where(abs(solid.normals[:, 2:]) > 0.5, 0.5 + solid.positions[:, :2] / 2, solid.uvs))


def capsule(slenderness: float, segments: int) -> Shape:
    """Half of its straight part is `slenderness` times its radius. Its two ends and its middle each show the image."""
    positions, indices, normals, uvs = solids.capsule(1, 2 * (slenderness + 1), segments).turned(_SEAM_AT_X)
    quarters = np.arccos(normals[:, 2].clip(-1, 1)) / (np.pi / 2)
    uvs = np.column_stack((uvs[:, 0], quarters + (positions[:, 2] < 0)))
    stretch = np.array((1, 1, slenderness + 1))
    return Shape(positions / stretch, indices, unit(normals * stretch), uvs)


def height_field(model: MjModel, index: int) -> Shape:
    """Its terrain, on a block with sides and a bottom."""
    rows, columns, start = int(model.hfield_nrow[index]), int(model.hfield_ncol[index]), model.hfield_adr[index]
    half_x, half_y, height, depth = model.hfield_size[index]
    x, y = np.meshgrid(np.linspace(-half_x, half_x, columns), np.linspace(-half_y, half_y, rows))
    top = np.column_stack((x.ravel(), y.ravel(), height * model.hfield_data[start : start + x.size]))
    cells = np.arange(x.size).reshape(x.shape)
    rim = np.concatenate((cells[0, :-1], cells[:-1, -1], cells[-1, :0:-1], cells[:0:-1, 0]))  # counter-clockwise
    base = np.vstack((top[rim] * (1, 1, 0), np.zeros(3))) - (0, 0, depth)
    below, middle = x.size + np.arange(len(rim)), np.full(len(rim), x.size + len(rim))
    next_rim, next_below = np.roll(rim, -1), np.roll(below, -1)
    block = np.hstack([(rim, below, next_below), (rim, next_below, next_rim), (below, middle, next_below)]).T
    return Shape(np.vstack((top, base)), np.vstack((_grid(rows, columns), block)))


def mesh(model: MjModel, index: int) -> Shape:
    """MuJoCo indexes positions, normals and UVs apart."""
    faces = slice(first := model.mesh_faceadr[index], first + model.mesh_facenum[index])
    corners = model.mesh_vert[model.mesh_vertadr[index] + model.mesh_face[faces]]
    normals, uvs = model.mesh_normal[model.mesh_normaladr[index] + model.mesh_facenormal[faces]], None
    if (start := model.mesh_texcoordadr[index]) >= 0:
        uvs = model.mesh_texcoord[start + model.mesh_facetexcoord[faces]].reshape(-1, 2)
    else:
        flat = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))[:, None]
        normals = np.where((normals * flat).sum(axis=2, keepdims=True) < _CREASE, flat, normals)
    indices = np.arange(3 * len(corners)).reshape(-1, 3)
    return Shape(corners.reshape(-1, 3), indices, normals.reshape(-1, 3), uvs).welded()


def _grid(rows: int, columns: int) -> Ints:
    """Each cell is cut from its first corner to its last, as MuJoCo cuts a height field's."""
    firsts = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).ravel()
    return (firsts[:, None, None] + np.array([(0, 1, columns + 1), (0, columns + 1, columns)])).reshape(-1, 3)
