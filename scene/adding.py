"""A scene's calls that add a node made from arrays and keywords."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import F64
from ..core.camera import Camera
from ..core.checks import as_bool, as_choice, as_number, as_transform, require_type
from ..core.errors import UsageError
from ..core.extras import import_extra
from ..core.guard import guarded
from ..core.rid import RID, RIDLike, as_rid
from ..servers.rendering.storage.geometry import Primitive
from ..servers.rendering.storage.meshes import has_alpha
from ..servers.rendering.storage.widening import MAX_WIDTH
from .formats.arrays import as_material, as_surface, with_sides_apart
from .model import NONE, Lens, Light, LightKind, Material, Mesh, Model
from .model.normals import NormalSmoother
from .model.tangents import add_tangents
from .nodes.instancing import spawn_under_roots
from .nodes.node import Node, row_of
from .nodes.sync import NodeSync
from .nodes.upload import upload
from .particles import particles_prefab
from .shapes import Shapes


class Adding(Shapes):
    """Each call takes a `parent` (a node or a name), and a `transform` relative to that."""

    _sync: NodeSync

    @guarded
    def add_node(self, name: str = "", *, parent: Node | str | None = None, transform: ArrayLike | None = None) -> Node:
        """An empty node, to group others under."""
        with self._adding(name, parent, transform) as (above, placed):
            return Node(self._sync, self._sync.add_empty(name, above, placed).item())

    @guarded
    def add_mesh(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        name: str = "",
        parent: Node | str | None = None,
        transform: ArrayLike | None = None,
        primitive: Primitive = "triangles",
        normals: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        material: RIDLike | None = None,
        smooth: bool = False,
        dynamic: bool = False,
        width: float | None = None,
        **parameters: object,
    ) -> Node:
        """A mesh from arrays, with a material of these `parameters` or with an existing `material`.

        Without `normals` it is shaded flat, or with `smooth` by normals that are worked out. Any mesh takes
        `Node.update_mesh`; a `dynamic` one is ready for the first. `width` is that of points or lines, in pixels.
        """
        if material is not None and parameters:
            raise UsageError(f"A mesh cannot have both a material and {', '.join(parameters)}. Pass one or the other.")
        with self._adding(name, parent, transform) as (above, placed):
            own = as_material(name, parameters)
            surface = as_surface(
                positions, indices, primitive, own, normals=normals, tangents=tangents, colors=colors, uvs=uvs
            )
            surface.dynamic = as_bool(dynamic, "dynamic")
            surface.width = 0 if width is None else as_number(width, "The size in pixels", (1, MAX_WIDTH))
            if as_bool(smooth, "smooth") and normals is None and primitive.startswith("triangle"):
                surface.normals = NormalSmoother(surface)(surface.positions)
            if has_alpha(surface.colors):
                own.parameters.setdefault("alpha_mode", "blend")
            model = Model.of_meshes(name or "mesh", [Mesh(name, [with_sides_apart(surface)])])
            model.nodes.transforms = placed
            add_tangents(model)
            borrowed: dict[Material, RID] = {} if material is None else {own: as_rid(material, "material RID")}
            node = self._add_model(model, above, borrowed)
            if model.meshes[0].surfaces[0] is not surface and (geometry := self._sync.geometry(node._row)):
                geometry.authored[0] = replace(
                    surface, positions=surface.positions - geometry.origin, material=Material()
                )
            return node

    @guarded
    def add_camera(
        self, camera: Camera, *, name: str = "", parent: Node | str | None = None, transform: ArrayLike | None = None
    ) -> Node:
        """A node with this camera's lens. Its transform, relative to `parent`, is by default the camera's."""
        require_type(camera, Camera, "camera")
        with self._adding(name, parent, camera.transform if transform is None else transform) as (above, placed):
            row = self._sync.add_empty(name, above, placed).item()
            self._sync.lenses[row] = Lens(camera.fov_y, camera.height, camera.near, camera.far, camera.aspect, camera)
            return Node(self._sync, row)

    @guarded
    def add_light(
        self,
        kind: LightKind,
        *,
        name: str = "",
        parent: Node | str | None = None,
        transform: ArrayLike | None = None,
        **parameters: object,
    ) -> Node:
        """A light, which shines along its node's -Z. `parameters` are those of `RenderingServer.light_set_param`."""
        with self._adding(name, parent, transform) as (above, placed):
            model = Model.of_meshes(name, [Mesh(name, [])])
            model.nodes.transforms = placed
            model.nodes.lights[0] = Light(as_choice(kind, get_args(LightKind), "A light's kind"), parameters)
            return self._add_model(model, above)

    @guarded
    def add_particles(
        self,
        amount: int,
        *,
        name: str = "Particles",
        parent: Node | str | None = None,
        transform: ArrayLike | None = None,
        texture: object = None,
        mesh: Node | None = None,
        **parameters: object,
    ) -> Node:
        """An emitter of up to so many particles at a time, which `advance` moves. `parameters` are the server's.

        They are unlit sprites of a `texture`, by default a soft dot, and other keywords, such as `blend_mode="add"`,
        go to their material. With `mesh`, they are copies of that node's mesh instead.
        """
        with self._adding(name, parent, transform) as (above, placed):
            prefab = particles_prefab(
                self._sync.resources, name, texture, mesh, {"amount": amount, "up": self._sync.up, **parameters}
            )
            prefab.columns["local"] = placed
            return Node(self._sync, self._sync.spawn(prefab, np.array([above])).item())

    @guarded
    def add_trimesh(
        self, source: object, *, name: str = "", parent: Node | str | None = None, transform: ArrayLike | None = None
    ) -> Node:
        """A `trimesh` mesh, point cloud or scene, under a new node."""
        import_extra("trimesh", extra="trimesh", purpose="add_trimesh")
        from .formats.from_trimesh import model_from_trimesh

        with self._adding(name, parent, transform) as (above, placed):
            model = model_from_trimesh(source)
            add_tangents(model)
            roots, _ = spawn_under_roots(self._sync, upload(self._sync.resources, model), name, above, placed)
            return Node(self._sync, roots.item())

    @contextmanager
    def _adding(
        self, name: object, parent: Node | str | None, transform: ArrayLike | None
    ) -> Iterator[tuple[int, F64]]:
        place = self._place(name, parent, transform)
        with self._sync.adding():
            yield place

    def _place(self, name: object, parent: Node | str | None, transform: ArrayLike | None) -> tuple[int, F64]:
        self._sync.alive()
        if not isinstance(name, str):
            raise UsageError(f"name is of type {type(name).__name__}. Pass text.")
        placed = np.eye(4) if transform is None else as_transform(transform, scalar=np.float64)
        return NONE if parent is None else row_of(parent, self._sync, "parent"), placed[None]

    def _add_model(self, model: Model, parent: int, borrowed: dict[Material, RID] | None = None) -> Node:
        """For a model of one node."""
        prefab = upload(self._sync.resources, model, borrowed)
        return Node(self._sync, self._sync.spawn(prefab, np.array([parent])).item())
