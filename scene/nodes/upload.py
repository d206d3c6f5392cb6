"""Turning a model into a prefab, with its textures, materials and meshes on a server."""

import logging
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...core.arrays import F64, Array
from ...core.rid import RID
from ...servers.rendering.materials.parameters import MAPS, TextureMap
from ...servers.rendering.server import RenderingServer
from ...servers.rendering.storage.meshes import BlendShape
from ..images import shrink
from ..model import NONE, Animation, Image, ImageMap, Joint, Material, Mesh, Model, Parameter, Skin, Surface
from ..model.animation import ClipSet
from .affine import translated
from .bounds import Shape
from .playback import PlayerTemplate
from .prefab import Prefab, as_names
from .resources import Geometry, Provenance, SharedResources
from .skinning import Rig

_DISTANT = 256  # a mesh this many of its own sizes from its origin has lost 8 of a float's 24 bits
_ZERO = np.zeros(3)
_CLOUD_SIDE = 600  # pixels, of the square that a cloud's points would fill
_LARGEST_POINT = 5

logger = logging.getLogger("vitrail")


def upload(resources: SharedResources, model: Model, borrowed: dict[Material, RID] | None = None) -> Prefab:
    """Call it within `resources.uploading`. The server has the `borrowed` materials already."""
    nodes, uploader = model.nodes, _Uploader(resources, model, borrowed or {})
    meshes = np.zeros(len(model.meshes) + 1, np.int64)  # the last is for nodes without a mesh
    for mesh in sorted(set(nodes.meshes.tolist()) - {NONE}):
        if model.meshes[mesh].surfaces:
            meshes[mesh] = uploader.mesh(model.meshes[mesh])
    geometries = meshes[nodes.meshes]
    for node, copies in nodes.copies.items():
        if geometries[node]:
            geometries[node] = _upload_copies(resources, resources.geometries[geometries[node]], copies)

    columns: dict[str, Array] = {"names": as_names(nodes.names), "local": nodes.transforms, "geometry": geometries}
    if nodes.hidden:
        columns["visible"] = ~np.isin(np.arange(len(geometries)), list(nodes.hidden))
    if nodes.joints:
        joints = [nodes.joints.get(node, 0) for node in range(len(geometries))]
        columns["joint"] = np.array(joints, np.object_)
        columns["joint_position"] = np.array([j.offset + j.rest if isinstance(j, Joint) else 0.0 for j in joints])
    if nodes.tints is not None:
        columns["tint"] = nodes.tints
    if nodes.trs is not None:
        columns["hints"] = np.pad(nodes.trs[:, 3:], ((0, 0), (0, 3)))
    prefab = Prefab(nodes.parents, columns, nodes.lights, nodes.lenses, nodes.weights, subscenes=model.subscenes)
    if model.subscenes:
        prefab.default_subscene = model.default_subscene
        columns["active"] = prefab.active_in(model.default_subscene)

    bent: dict[Skin, list[int]] = defaultdict(list)
    for node, skin in nodes.skins.items():
        bent[skin].append(node)
    prefab.rigs = [Rig(skin.joints, skin.inverse_binds, np.array(users)) for skin, users in bent.items()]
    if model.animations and len(prefab):
        clips = ClipSet([uploader.animation(each) for each in model.animations], nodes)
        prefab.players = [PlayerTemplate(clips, clips.nodes, np.arange(len(prefab)), {})]
    return prefab


def duplicate_geometry(resources: SharedResources, geometry: Geometry) -> RID:
    """Another mesh with the same vertices and materials. Call it within `resources.uploading`."""
    server, source = resources.server, replace(geometry.source, surfaces=geometry.source.surfaces.copy())
    mesh = resources.own(
        server.mesh_create(label=source.name, origin=resources.geometries[geometry.mesh].origin),
        (m for each in geometry.materials for m in each.values()),
    )
    for index, surface in enumerate(source.surfaces):
        add_surface(server, mesh, surface, server.mesh_surface_get_material(geometry.mesh, index))
    shapes, authored, smoothers = geometry.shapes.copy(), geometry.authored.copy(), geometry.smoothers.copy()
    own = replace(geometry, mesh=mesh, source=source, shapes=shapes, authored=authored, smoothers=smoothers)
    resources.geometries[mesh] = replace(own, origin=resources.geometries[geometry.mesh].origin, copies=None)
    if geometry.copies is None:
        return mesh
    multimesh = _create_multimesh(resources, mesh, geometry.copies)
    resources.geometries[multimesh] = own
    return multimesh


def add_surface(server: RenderingServer, mesh: RID, surface: Surface, material: RID | None) -> None:
    if splats := surface.gaussians:
        arrays = splats.scales, splats.rotations, splats.opacities, splats.harmonics
        index = server.mesh_add_surface_from_gaussians(mesh, surface.positions, *arrays, antialiased=splats.antialiased)
        server.mesh_surface_set_material(mesh, index, material)
        return
    server.mesh_add_surface_from_arrays(
        mesh,
        surface.positions,
        surface.indices,
        primitive=surface.primitive,
        normals=surface.normals,
        tangents=surface.tangents,
        colors=surface.colors,
        uvs=surface.uvs,
        joints=surface.joints,
        weights=surface.weights,
        blend_shapes=[BlendShape(**shape) for shape in surface.blend_shapes],
        material=material,
        dynamic=surface.dynamic,
        width=surface.width or None,
        face_numbers=surface.faces,
    )


def _upload_copies(resources: SharedResources, geometry: Geometry, transforms: F64) -> RID:
    """As with a mesh's vertices, what the device holds is measured from the first of them."""
    transforms = translated(transforms.copy(), geometry.origin)
    origin = transforms[:1, :3, 3].sum(axis=0)
    transforms[:, :3, 3] -= origin
    multimesh = _create_multimesh(resources, geometry.mesh, transforms)
    resources.geometries[multimesh] = replace(geometry, origin=origin, copies=transforms)
    return multimesh


def _create_multimesh(resources: SharedResources, mesh: RID, transforms: F64) -> RID:
    multimesh = resources.own(resources.server.multimesh_create(), [mesh])
    resources.server.multimesh_set_mesh(multimesh, mesh)
    resources.server.multimesh_set_transforms(multimesh, transforms)
    return multimesh


class _Uploader:
    """Makes the parts of one model, each once."""

    def __init__(self, resources: SharedResources, model: Model, materials: dict[Material, RID]) -> None:
        self.materials = dict(materials)
        self._resources, self._server, self._own = resources, resources.server, resources.own
        self._name, self._variants, self._provenance = model.name, model.variants, Provenance(model.copyright, {})
        self._textures: dict[Image | None, RID] = {}
        clouds = (surface for mesh in model.meshes for surface in mesh.surfaces if _is_unsized_cloud(surface))
        self._point_size = _point_size(sum(len(cloud.positions) for cloud in clouds))

    def mesh(self, mesh: Mesh) -> RID:
        origin = _origin(mesh.surfaces)
        rid = self._own(self._server.mesh_create(label=mesh.name or self._name, origin=origin))
        source = replace(mesh, surfaces=[])
        geometry = Geometry(rid, _ZERO if origin is None else origin, [], [], source, self._provenance, self._variants)
        for surface in mesh.surfaces:
            if origin is not None:
                surface = replace(surface, positions=surface.positions - origin)
            if _is_unsized_cloud(surface):
                surface = replace(surface, width=self._point_size)
            materials: dict[str | None, RID] = {None: self._material(surface.material)}
            materials |= {self._variants[index]: self._material(each) for index, each in surface.variants.items()}
            add_surface(self._server, rid, surface, materials[None])
            self._resources.add_needs(rid, materials.values())
            geometry.shapes.append(Shape(surface))
            geometry.materials.append(materials)
            source.surfaces.append(replace(surface, material=Material(), variants={}))
        self._resources.geometries[rid] = geometry
        return rid

    def animation(self, animation: Animation) -> Animation:
        """With the RIDs of the materials that it changes, once the meshes are made."""
        tracks = []
        for track in animation.parameters:
            holder = self.materials.get(holder) if isinstance(holder := track.target.holder, Material) else holder
            if holder is not None:
                tracks.append(replace(track, target=replace(track.target, holder=holder)))
        return replace(animation, parameters=tracks)

    def _material(self, material: Material) -> RID:
        if material not in self.materials:
            usable = (item for item in material.parameters.items() if not _is_lost_data(*item))
            parameters = {name: self._parameter(value) for name, value in usable}
            if "base_color" in parameters:  # a file's may be a little too bright; a user's was refused before
                parameters["base_color"] = tuple(np.minimum(np.asarray(parameters["base_color"]), 1).tolist())
            rid = self._server.material_create(**{"label": material.name} | parameters)  # pyright: ignore[reportArgumentType]
            maps = (value for value in parameters.values() if isinstance(value, TextureMap))
            self.materials[material] = self._own(rid, (each.texture for each in maps))
        return self.materials[material]

    def _parameter(self, value: Parameter) -> Parameter:
        if not isinstance(value, ImageMap):
            return value
        texture = self._texture(value.image)
        return TextureMap(texture, value.uv_set, value.sampler, value.offset, value.rotation, value.scale)

    def _texture(self, image: Image) -> RID:
        key = None if image.pixels is None else image
        if key not in self._textures:
            self._textures[key] = self._own(self._create_texture(image))
            if image.file:
                self._provenance.image_files[self._textures[key]] = image.file
        return self._textures[key]

    def _create_texture(self, image: Image) -> RID:
        if image.pixels is None:
            return self._server.texture_2d_placeholder_create()
        limit, what = self._server.capabilities.max_texture_size, f"'{self._name}': the image {image.name!r}"
        return self._server.texture_2d_create(fitted(image.pixels, limit, what), label=image.name)


def _is_unsized_cloud(surface: Surface) -> bool:
    bends = surface.joints is not None or surface.blend_shapes
    return surface.primitive == "points" and surface.width is None and not (bends or surface.gaussians)


def _point_size(count: int) -> int:
    """The fewer they are, the larger. Many keep the driver's single pixels, which take a quarter of the memory."""
    size = min(round(_CLOUD_SIDE / math.sqrt(count or 1)), _LARGEST_POINT)
    return size if size > 1 else 0


def _is_lost_data(name: str, value: Parameter) -> bool:
    """Magenta, read as normals or as roughness, would look like a fault of the lighting."""
    lost = isinstance(value, ImageMap) and value.image.pixels is None
    return lost and not any(slot.srgb for slot in MAPS if slot.name == name)


def fitted(pixels: Array, limit: int, what: str) -> Array:
    """An image that is no larger than the device's limit."""
    height, width = pixels.shape[:2]
    if max(width, height) <= limit:
        return pixels
    logger.warning("%s is shrunk from %d x %d to this device's limit of %d a side.", what, width, height, limit)
    return shrink(pixels, limit)


def _origin(surfaces: list[Surface]) -> F64 | None:
    """A point of the mesh, if it lies far from zero, as in a survey's coordinates. A skin needs it as it is.

    The server recentres such a mesh too, but turns that offset by a float32 rotation. A node's is float64.
    """
    if surfaces[0].joints is not None:
        return None
    first = surfaces[0].positions[0].tolist()
    reach = math.hypot(*first) / _DISTANT
    sample = (point for s in surfaces for point in s.positions[:: len(s.positions) // 64 + 1])
    return None if any(math.dist(point.tolist(), first) >= reach for point in sample) else np.array(first, np.float64)
