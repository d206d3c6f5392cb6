"""A model as plain data: what every reader returns, and what a `Scene` is built from.

Nothing here knows of a server, so a file can be read on any thread. Parts refer to each other by their index in
the model's lists. A reader promises that indices are in range, numbers finite, and parameters within their limits.
"""

from dataclasses import field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from ...core.arrays import F32, F64, Array, Floats, Ints
from ...core.camera import Camera
from ...core.dataclass import dataclass
from ...servers.rendering.device.resources import Sampler
from ...servers.rendering.materials.parameters import TextureMap
from ...servers.rendering.storage.geometry import Primitive
from .trs import IDENTITY, compose

NONE = -1  # in an array of indices

LightKind = Literal["directional", "omni", "spot", "ambient_box", "ambient_sphere"]
Property = Literal["translation", "rotation", "scale", "weights"]
Owner = Literal["node", "blend_shape", "light", "lens", "material"]
Interpolation = Literal["step", "linear", "cubic"]


@dataclass(frozen=True, slots=True, eq=False)
class Image:
    """Decoded pixels, which materials share by identity."""

    name: str
    pixels: Array | None  # as `texture_2d_create` takes them; None if they could not be read
    file: bytes | None = None  # what they were decoded from, to be saved again with no loss and at its size


@dataclass(frozen=True, slots=True)
class ImageMap:
    """A `TextureMap` whose texture is still an image."""

    image: Image
    uv_set: int = 0
    sampler: Sampler = Sampler()
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)


Parameter = bool | str | float | tuple[float, ...] | ImageMap | TextureMap  # the last is for users' own textures


@dataclass(frozen=True, slots=True, eq=False)
class Material:
    """A material that is not yet on a server."""

    name: str = ""
    parameters: dict[str, Parameter] = field(default_factory=dict)  # keywords of `material_create`
    is_default: bool = False  # it stands in where the file gave none


@dataclass(frozen=True, slots=True, eq=False)
class Gaussians:
    """What makes points into splats: the arguments of `mesh_add_surface_from_gaussians`."""

    scales: Floats
    rotations: Floats
    opacities: Floats
    harmonics: Floats
    antialiased: bool = False


@dataclass(slots=True, eq=False)
class Surface:
    """The arguments of `mesh_add_surface_from_arrays`. Surfaces share a material, and maps an image, by identity."""

    positions: Floats  # (V, 3); give float64 where the file has it, so that a distant model keeps its detail
    indices: Ints | None = None
    primitive: Primitive = "triangles"
    material: Material = field(default_factory=Material)
    normals: F32 | None = None
    tangents: F32 | None = None
    colors: F32 | None = None  # linear
    uvs: F32 | None = None  # (V, 2) or (sets, V, 2), with the origin at the image's top left
    joints: Ints | None = None
    weights: F32 | None = None
    blend_shapes: list[dict[str, F32]] = field(default_factory=list)  # keywords of `BlendShape`
    variants: dict[int, Material] = field(default_factory=dict)  # by index in `Model.variants`
    dynamic: bool = False
    gaussians: Gaussians | None = None
    width: float | None = None  # of points or lines, in pixels; 0 for the driver's own, None to leave it to the scene
    faces: Ints | None = None  # each triangle's number in its mesh, unless they count on from the earlier surfaces

    def take(self, vertices: Ints) -> "Surface":
        """A surface of these vertices alone, for which the caller has yet to set indices."""
        names = ("positions", "normals", "tangents", "colors", "uvs", "joints", "weights")
        arrays = {name: array.take(vertices, axis=-2) for name in names if (array := getattr(self, name)) is not None}
        shapes = [{name: array.take(vertices, axis=-2) for name, array in shape.items()} for shape in self.blend_shapes]
        return replace(self, **arrays, blend_shapes=shapes)


@dataclass(slots=True, eq=False)
class Mesh:
    """Surfaces that are drawn together."""

    name: str
    surfaces: list[Surface]
    blend_shape_names: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True, eq=False)
class Skin:
    """A skinned mesh's joints, with their inverse bind matrices."""

    joints: Ints  # nodes
    inverse_binds: F64  # (J, 4, 4)


@dataclass(frozen=True, slots=True)
class Lens:
    """A camera without its place. It is orthographic if it has a `height` instead of a `fov_y`."""

    fov_y: float | None  # degrees
    height: float | None
    near: float
    far: float
    aspect: float | None = None  # width over height, if the file says
    camera: Camera | None = None  # one that a user gave, whose lens may be shifted or calibrated


@dataclass(frozen=True, slots=True, eq=False)
class Light:
    """A light without its place."""

    kind: LightKind
    parameters: dict[str, object]  # keywords of the kind's create call


@dataclass(frozen=True, slots=True, eq=False)
class Joint:
    """How a robot's link moves within its parent. Its position is `multiplier` times its leader's, plus `offset`."""

    name: str
    origin: F64  # the link's transform at the position `rest`
    axis: F64  # of unit length, in the link's space
    slides: bool  # along the axis; or else it turns about it
    limits: tuple[float, float]
    leader: str  # its own name, unless it is a mimic
    multiplier: float = 1.0
    offset: float = 0.0
    rest: float = 0.0  # where it starts, unless it is a mimic

    def poses(self, positions: F64) -> F64:
        """The link's transforms, as (N, 4, 4)."""
        motions, column = np.tile(IDENTITY, (len(positions), 1)), positions[:, None] - self.rest
        if self.slides:
            motions[:, :3] = self.axis * column
        else:
            motions[:, 3:6], motions[:, 6] = self.axis * np.sin(column / 2), np.cos(column[:, 0] / 2)
        return self.origin @ compose(motions)


@dataclass(frozen=True, slots=True, eq=False)
class Track:
    """The keyframes of one property of one node."""

    node: int
    property: Property
    interpolation: Interpolation
    times: F32  # (K,), never falling
    values: F32  # (K, C); if cubic, (K, 3, C): in-tangent, value, out-tangent


@dataclass(frozen=True, slots=True)
class Animated:
    """Something other than a pose that animations change."""

    owner: Owner
    holder: int | Material  # a node, or else a material, which becomes its RID once it is on a server
    name: str  # "visible", a blend shape's number, a field or a parameter, or a part of a map: "emissive_map.offset"
    rest: tuple[float, ...]
    limits: tuple[float, float] = (-np.inf, np.inf)


@dataclass(frozen=True, slots=True, eq=False)
class ParameterTrack:
    """Keyframes, as in a `Track`."""

    target: Animated
    interpolation: Interpolation
    times: F32
    values: F32


@dataclass(frozen=True, slots=True, eq=False)
class Animation:
    """A named set of tracks."""

    name: str
    tracks: list[Track]
    parameters: list[ParameterTrack] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Nodes:
    """A forest, in any order. What few nodes have is kept in dictionaries, by node."""

    names: list[str]
    parents: Ints
    transforms: F64  # (N, 4, 4), each relative to its parent
    meshes: Ints
    trs: F64 | None = None  # (N, 10): translation, rotation, scale; animations replace a part and keep the rest
    skins: dict[int, Skin] = field(default_factory=dict)
    lenses: dict[int, Lens] = field(default_factory=dict)
    lights: dict[int, Light] = field(default_factory=dict)
    weights: dict[int, F32] = field(default_factory=dict)  # of every node whose mesh has blend shapes
    copies: dict[int, F64] = field(default_factory=dict)  # (C, 4, 4): the mesh is drawn at each, within the node
    hidden: set[int] = field(default_factory=set)
    joints: dict[int, Joint] = field(default_factory=dict)
    tints: F32 | None = None  # (N, 3)


@dataclass(frozen=True, slots=True, eq=False)
class Subscene:
    """One of a file's scenes."""

    name: str
    roots: Ints


@dataclass(slots=True, eq=False)
class Model:
    """All that a file holds."""

    name: str
    nodes: Nodes
    meshes: list[Mesh]
    animations: list[Animation] = field(default_factory=list)
    variants: list[str] = field(default_factory=list)
    subscenes: list[Subscene] = field(default_factory=list)  # without any, every node shows
    default_subscene: int = 0
    path: Path | None = None
    copyright: str = ""
    is_upright: bool = False  # its roots turn it from the axes of its file to +Y up, and may turn it further

    @classmethod
    def of_meshes(cls, name: str, meshes: list[Mesh]) -> "Model":
        """A model with one root node at the origin for each mesh, named after it."""
        count = len(meshes)
        transforms = np.tile(np.eye(4), (count, 1, 1))
        return cls(
            name, Nodes([mesh.name for mesh in meshes], np.full(count, NONE), transforms, np.arange(count)), meshes
        )
