"""What a URDF's links look like: primitives, mesh files and materials."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ....core.arrays import F64
from ....core.color import srgb_to_linear
from ....core.errors import AssetError
from ...images import read_image
from ...model import NONE, Image, ImageMap, Material, Mesh, Model, Nodes, Parameter, Surface, solids
from .. import READERS, read_source
from ..polygons.geometry import GREY, PLAIN
from ..source import Source
from ..tree import Tree, to_metres_upright
from .elements import Place
from .packages import find_file

_SEGMENTS = 64
_THREADS = 8  # a Collada file waits for a process of its own
_Y_TO_Z = to_metres_upright(1, "z").T


class Visuals:
    """Adds links' visuals to a tree. A file is read once, and its meshes are shared where the material is the same."""

    def __init__(self, source: Source, tree: Tree, robot: Element, links: Iterable[Place]) -> None:
        self._source, self._tree = source, tree
        self.meshes: list[Mesh] = []
        self._first_meshes: dict[tuple[Model, Material], int] = {}
        self._grafts: list[tuple[int, Nodes]] = []
        self._images: dict[str, Image] = {}
        # A material may be defined in one link, and named in another.
        definitions = [*robot.findall("link/visual/material[color]"), *robot.findall("link/visual/material[texture]")]
        self._definitions = {each.get("name", ""): each for each in [*definitions, *robot.findall("material")]}
        self._materials: dict[Element, Material] = {}
        self._files = self._read_files(mesh for link in links for mesh in link.children("visual/geometry/mesh"))

    def add(self, link: Place, parent: int) -> None:
        for visual in link.children("visual"):
            name = visual.element.get("name") or f"{link.text('name')} visual"
            shape, material = next(iter(visual.child("geometry").children("*")), None), self._material(visual)
            if shape is None:
                raise link.error("a <geometry> is empty. Put a shape or a mesh in it.")
            if shape.element.tag == "mesh":
                scale = np.diag([*shape.numbers("scale", (1, 1, 1)), 1])
                model, into_link = self._files[shape.text("filename")]
                self._graft(model, self._tree.add(name, parent, visual.origin() @ scale @ into_link), material)
            elif solid := _solid(shape):
                positions, indices, normals, uvs = solid
                self._source.reserve(sum(array.nbytes for array in solid), link.name)
                surface = Surface(positions, indices.ravel(), material=material)
                surface.normals, surface.uvs = normals.astype(np.float32), uvs.astype(np.float32)
                self.meshes.append(Mesh(name, [surface]))
                self._tree.add(name, parent, visual.origin(), len(self.meshes) - 1)
            else:
                cause = f"<{shape.element.tag}> is no box, cylinder, capsule, sphere or mesh. Make it one."
                self._source.tolerate(link.name, cause, "It is left out.")

    def nodes(self) -> Nodes:
        nodes = self._tree.nodes()
        for first, part in self._grafts:
            skins = {skin: replace(skin, joints=skin.joints + first) for skin in part.skins.values()}
            nodes.skins |= {first + node: skins[skin] for node, skin in part.skins.items()}
            nodes.weights |= {first + node: weights for node, weights in part.weights.items()}
            nodes.copies |= {first + node: copies for node, copies in part.copies.items()}
            nodes.hidden |= {first + node for node in part.hidden}
        return nodes

    def _read_files(self, meshes: Iterable[Place]) -> dict[str, tuple[Model, F64]]:
        """Each file's model and its transform into a link's space, by how the URDF spells its name."""
        paths: dict[str, Path] = {}
        for mesh in meshes:
            if (reference := mesh.text("filename")) not in paths:
                try:
                    paths[reference] = find_file(self._source, reference)
                except AssetError as error:
                    raise mesh.error(str(error)) from None
                if paths[reference].suffix.lower() == ".urdf":
                    raise mesh.error(f"{reference!r} is a robot, and no mesh. Copy its links into this file.")
        parts = {path.resolve(): self._source.part(path) for path in paths.values()}
        models: dict[Path, tuple[Model, F64]] = {}
        pool = ThreadPoolExecutor(_THREADS, "vitrail-urdf")
        try:
            for (real, part), model in zip(parts.items(), pool.map(read_source, parts.values()), strict=True):
                self._source.reserve(part.decoded_bytes, "")
                models[real] = _of_default_subscene(model), _into_link(model, part.path)
        finally:
            pool.shutdown(cancel_futures=True)
        return {reference: models[path.resolve()] for reference, path in paths.items()}

    def _graft(self, model: Model, parent: int, material: Material) -> None:
        """As in RViz, the URDF's material is for the surfaces that have none."""
        is_bare = any(_is_bare(surface) for mesh in model.meshes for surface in mesh.surfaces)
        if (key := (model, material if is_bare else GREY)) not in self._first_meshes:
            self._first_meshes[key] = len(self.meshes)
            for mesh in model.meshes:
                surfaces = [replace(each, material=material) if _is_bare(each) else each for each in mesh.surfaces]
                self.meshes.append(replace(mesh, surfaces=surfaces))
        nodes, first, first_mesh = model.nodes, parent + 1, self._first_meshes[key]
        self._tree.require_room(len(nodes.names))
        parents = np.where(nodes.parents == NONE, parent, nodes.parents + first).tolist()
        meshes = np.where(nodes.meshes == NONE, NONE, nodes.meshes + first_mesh).tolist()
        prefix = model.path.name if model.path else model.name  # a mesh is often named as its link is
        for name, *node in zip(nodes.names, parents, nodes.transforms, meshes, strict=True):
            self._tree.add(f"{prefix}/{name}", *node)
        self._grafts.append((first, nodes))

    def _material(self, visual: Place) -> Material:
        given = visual.child("material", optional=True)
        name = given.element.get("name", "")
        if not given.has("color") and not given.has("texture"):
            if not name or name not in self._definitions:
                if name:  # such as "Gazebo/Red"
                    self._source.warn("", f"the material {name!r} is not defined, so it is grey.")
                return GREY
            given = replace(given, element=self._definitions[name])
        if given.element not in self._materials:
            self._materials[given.element] = Material(name, self._parameters(given))
        return self._materials[given.element]

    def _parameters(self, material: Place) -> dict[str, Parameter]:
        rgba = material.child("color", optional=True).numbers("rgba", (1, 1, 1, 1))
        if rgba.max() > 1:
            self._source.warn(material.name, "a colour has numbers above 1, which are taken for 1. Divide by 255.")
        *rgb, alpha = rgba.clip(0, 1).tolist()
        parameters: dict[str, Parameter] = {**PLAIN, "base_color": (*srgb_to_linear(np.array(rgb)).tolist(), alpha)}
        if alpha < 1:
            parameters["alpha_mode"] = "blend"
        if reference := material.child("texture", optional=True).element.get("filename", "").strip():
            if reference not in self._images:
                source, place = self._source, material.name
                self._images[reference] = source.image(
                    reference, place, lambda: read_image(find_file(source, reference))
                )
            parameters["base_color_map"] = ImageMap(self._images[reference])
        return parameters


def _is_bare(surface: Surface) -> bool:
    return surface.material.is_default and surface.colors is None


def _solid(shape: Place) -> solids.Solid | None:
    """Round ones have Z for their axis."""
    match shape.element.tag:
        case "box":
            return solids.box(abs(shape.numbers("size", 3)))
        case "sphere":
            solid = solids.sphere(abs(shape.number("radius")), _SEGMENTS)
        case "cylinder":
            radius, length = abs(shape.number("radius")), abs(shape.number("length"))
            solid = solids.frustum(radius, radius, length, _SEGMENTS)
        case "capsule":
            radius, length = abs(shape.number("radius")), abs(shape.number("length"))
            solid = solids.capsule(radius, length + 2 * radius, _SEGMENTS)
        case _:
            return None
    # One of no size has normals and UVs of 0 / 0.
    return solid._replace(normals=np.nan_to_num(solid.normals), uvs=np.nan_to_num(solid.uvs)).turned(_Y_TO_Z[:3, :3])


def _into_link(model: Model, path: Path) -> F64:
    """A file that states its up axis is stood up along Z. ROS takes a Collada file's unit, and ignores its axis."""
    if path.suffix.lower() == ".dae":
        upright, transform = model.nodes.transforms[0, :3, :3], np.eye(4)
        transform[:3, :3] = np.linalg.pinv(upright) * np.cbrt(abs(np.linalg.det(upright)))
        return transform
    return _Y_TO_Z if READERS[path.suffix.lower()].is_upright else np.eye(4)


def _of_default_subscene(model: Model) -> Model:
    if model.subscenes:
        roots = np.flatnonzero(model.nodes.parents == NONE)
        model.nodes.hidden |= set(np.setdiff1d(roots, model.subscenes[model.default_subscene].roots).tolist())
    return model
