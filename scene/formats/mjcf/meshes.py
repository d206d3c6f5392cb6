"""The meshes of a compiled model's geoms, sites and skins."""

import numpy as np

from ....core.arrays import F32, F64, Ints
from ...model import NONE, Material, Mesh, Skin, Surface, trs
from ...model.normals import NormalSmoother
from . import cube_maps, shapes
from .compiled import GeomType, MjModel, TextureType, names_of
from .materials import Materials
from .shapes import Shape

_MOST_BONES = 8  # of one vertex


class Meshes:
    """Makes each mesh once, for all that have its shape and material. An endless plane reaches to `horizon`."""

    def __init__(self, model: MjModel, segments: int, horizon: float) -> None:
        self.meshes: list[Mesh] = []
        self.half_sizes = {
            "geom": shapes.half_sizes(model.geom_type, model.geom_size),
            "site": shapes.half_sizes(model.site_type, model.site_size),
        }
        self._model, self._segments, self._horizon = model, segments, horizon
        self._materials, self._mesh_names = Materials(model), names_of(model, "mesh")
        self._skin_names = names_of(model, "skin")
        self._indices: dict[object, int] = {}

    def of_element(self, kind: str, index: int, color: F32) -> int:
        """The number in `meshes` of a "geom", "site" or "skin", or NONE."""
        model = self._model
        if kind == "skin":
            return self._of_skin(index, color)
        shape, material = (int(getattr(model, f"{kind}_{name}")[index]) for name in ("type", "matid"))
        asset = int(model.geom_dataid[index]) if kind == "geom" else NONE
        return self._of_shape(GeomType(shape), self.half_sizes[kind][index], asset, material, color)

    def _of_shape(self, kind: GeomType, half: F64, asset: int, material: int, color: F32) -> int:
        """`asset` is the number of a mesh or a height field."""
        model, look = self._model, self._materials.get(material, color)
        kind = {GeomType.ELLIPSOID: GeomType.SPHERE, GeomType.SDF: GeomType.MESH}.get(kind, kind)
        asset = asset if kind in (GeomType.MESH, GeomType.HEIGHT_FIELD) else NONE
        if kind == GeomType.MESH and asset == NONE:
            return NONE
        texture = self._materials.texture(material)
        is_uniform = texture != NONE and bool(model.mat_texuniform[material])
        form = half[2] / half[0] if kind == GeomType.CAPSULE else (*(half[:2] > 0),) * (kind == GeomType.PLANE)
        key = kind, asset, form, look, (*half,) * (is_uniform or (texture != NONE and kind == GeomType.PLANE))
        if key not in self._indices:
            shape = self._shape(kind, half, asset)
            if texture == NONE:
                shape = shape._replace(uvs=None)
            elif model.tex_type[texture] != TextureType.FLAT.value:
                shape = self._with_cube(shape, kind, half, texture, is_uniform)
            else:
                shape = _with_image(shape, kind, half, model.mat_texrepeat[material], is_uniform)
            name = self._mesh_names[asset] if kind == GeomType.MESH else kind.name.lower()
            self._indices[key] = self._add(name, _surface(shape, look))
        return self._indices[key]

    def _of_skin(self, index: int, color: F32) -> int:
        model = self._model
        vertices, faces, bones = (_skin_part(model, index, kind) for kind in ("vert", "face", "bone"))
        positions, start = np.array(model.skin_vert[vertices]), model.skin_texcoordadr[index]
        uvs = None if start < 0 else model.skin_texcoord[start : start + len(positions)]
        look = self._materials.get(int(model.skin_matid[index]), color)
        surface = _surface(Shape(positions, model.skin_face[faces], None, uvs), look)
        surface.normals = NormalSmoother(surface)(positions)
        surface.positions = positions + model.skin_inflate[index] * surface.normals
        counts, start = model.skin_bonevertnum[bones], model.skin_bonevertadr[bones.start]
        pairs = slice(start, start + counts.sum())
        surface.joints, surface.weights = _by_vertex(
            model.skin_bonevertid[pairs],
            np.arange(len(counts)).repeat(counts),
            model.skin_bonevertweight[pairs],
            len(positions),
        )
        return self._add(self._skin_names[index], surface)

    def _add(self, name: str, surface: Surface) -> int:
        self.meshes.append(Mesh(name, [surface]))
        return len(self.meshes) - 1

    def _shape(self, kind: GeomType, half: F64, asset: int) -> Shape:
        match kind:
            case GeomType.PLANE:
                return shapes.plane(half, self._horizon)
            case GeomType.HEIGHT_FIELD:
                return shapes.height_field(self._model, asset)
            case GeomType.SPHERE:
                return shapes.sphere(self._segments)
            case GeomType.CAPSULE:
                return shapes.capsule(half[2] / half[0], self._segments)
            case GeomType.CYLINDER:
                return shapes.cylinder(self._segments)
            case GeomType.BOX:
                return shapes.box()
            case _:
                return shapes.mesh(self._model, asset)

    def _with_cube(self, shape: Shape, kind: GeomType, half: F64, texture: int, is_uniform: bool) -> Shape:
        directions = shape.positions * (half if is_uniform else 1.0)
        if kind == GeomType.CAPSULE:  # MuJoCo has its middle from -1 to 1, and its ends from there to 2
            slenderness = half[2] / half[0]
            heights = np.interp(abs(shape.positions[:, 2]), (0, slenderness / (slenderness + 1), 1), (0, 1, 2))
            directions[:, 2] = np.copysign(heights, shape.positions[:, 2]) * (half[2] if is_uniform else 1)
        columns = np.hstack([each for each in (directions, shape.positions, shape.normals) if each is not None])
        image = self._model.tex_height[texture], self._model.tex_width[texture]
        corners, uvs = cube_maps.wrapped(columns[shape.indices].astype(np.float64), image)
        flat = corners.reshape(-1, columns.shape[1])
        normals = None if shape.normals is None else trs.unit(flat[:, 6:])
        return Shape(flat[:, 3:6], np.arange(len(flat)).reshape(-1, 3), normals, uvs.reshape(-1, 2)).welded()


def skin_of(model: MjModel, index: int, first_body: int) -> Skin:
    """Its bones are the bodies' nodes, which begin at `first_body`."""
    bones = _skin_part(model, index, "bone")
    positions, rotations = model.skin_bonebindpos[bones], np.roll(model.skin_bonebindquat[bones], -1, axis=1)
    binds = trs.compose(np.hstack([positions, rotations, np.ones(positions.shape)]))
    return Skin(first_body + model.skin_bonebodyid[bones].astype(np.intp), np.linalg.inv(binds).astype(np.float64))


def _skin_part(model: MjModel, index: int, kind: str) -> slice:
    start = getattr(model, f"skin_{kind}adr")[index]
    return slice(start, start + getattr(model, f"skin_{kind}num")[index])


def _with_image(shape: Shape, kind: GeomType, half: F64, repeat: F32, is_uniform: bool) -> Shape:
    sides = np.where(half[:2] > 0, half[:2], 1)
    repeats = repeat * (sides if is_uniform else 1)
    if shape.uvs is not None:
        return shape._replace(uvs=shape.uvs * repeats)
    across = shape.positions[:, :2] / sides
    if kind == GeomType.PLANE:  # which is endless one way or both. Where it ends, the image begins
        across = shape.positions[:, :2] + (half[:2] > 0) * (1, -1)
    return shape._replace(uvs=across * repeats * (0.5, -0.5) - 0.5)


def _surface(shape: Shape, material: Material) -> Surface:
    normals, uvs = (None if each is None else np.array(each, np.float32) for each in shape[2:])
    return Surface(shape.positions, shape.indices.ravel().astype(np.intp), material=material, normals=normals, uvs=uvs)


def _by_vertex(vertices: Ints, bones: Ints, weights: F32, count: int) -> tuple[Ints, F32]:
    """Each vertex's heaviest bones and their weights, from MuJoCo's lists by bone."""
    order = np.lexsort((-weights, vertices))
    ranks = np.arange(len(order)) - np.searchsorted(vertices[order], vertices[order])
    order, ranks = order[ranks < _MOST_BONES], ranks[ranks < _MOST_BONES]
    shape = count, 4 if ranks.max() < 4 else _MOST_BONES
    joints, shares = np.zeros(shape, np.intp), np.zeros(shape, np.float32)
    joints[vertices[order], ranks], shares[vertices[order], ranks] = bones[order], weights[order]
    return joints, shares / shares.sum(axis=1, keepdims=True)
