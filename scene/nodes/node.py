"""A handle to one of a scene's nodes."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import F32, F64, Array, Floats, Ints
from ...core.camera import Camera
from ...core.checks import (
    as_array,
    as_bool,
    as_floats,
    as_integer,
    as_transform,
    require_type,
)
from ...core.errors import UsageError
from ...core.guard import Guard, guard_of, guarded
from ...core.rid import RID, RIDLike, as_rid
from ...servers.rendering.materials.parameters import TextureMap
from ..model import NONE
from . import transforms
from .deformation import arrays_of, update_surface
from .joints import Joints
from .labels import Label
from .player import AnimationPlayer
from .property_array import of_property, read_only
from .resources import Geometry
from .sync import NodeSync
from .table import MAX_ID
from .transforms import DEGREES, ROTATION, SCALE


class Node:
    """One node of a scene. Its arrays are changed by `=`, by `+=` and the like, or by assigning to their items."""

    __slots__ = ("_name", "_serial", "_slot", "_sync")

    def __init__(self, sync: NodeSync, row: int, serial: int | None = None) -> None:
        self._sync, self._slot = sync, row
        self._serial = sync.nodes.serials.item(row) if serial is None else serial
        self._name: str = "" if self.freed else sync.nodes.names[row]  # for messages, once it is freed

    def __repr__(self) -> str:
        return f"Node(freed, {self._name!r})" if self.freed else f"Node({self.index}, {self.name!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and (self._sync, self._serial) == (other._sync, other._serial)

    def __hash__(self) -> int:
        return hash((self._sync, self._serial))

    def __getitem__(self, name: str) -> "Node":
        """The first node of this name in its subtree."""
        require_type(name, str, "The node's name")
        return self._one.find(name)[0]

    def __contains__(self, node: "Node | str") -> bool:
        """Whether its subtree has this node, or one of this name."""
        if isinstance(node, Node):
            ours = node._sync is self._sync and not node.freed
            return ours and self._sync.nodes.nearest_among(node._rows, self._rows).item() != NONE
        return isinstance(node, str) and node in self.subtree.names

    __iter__ = None  # or Python would loop by `__getitem__`

    @property
    def freed(self) -> bool:
        return self._sync.nodes.serials.item(self._slot) != self._serial

    def free(self) -> None:
        """Take it out of the scene, with its subtree, and free what no other node uses. A second call does nothing."""
        NodeArray(self._sync, np.array([self._slot]), np.array([self._serial])).free()

    @property
    def index(self) -> int:
        """Its place in `Scene.nodes`, which for a loaded glTF file is its number there until a node is freed."""
        return self._sync.nodes.indices_of(self._rows).item()

    @property
    def id(self) -> int:
        """What the `id` output shows of its mesh. No other node has the same, until you set one, such as a class label.

        Set on the root of an added or instantiated model, it labels the whole subtree.
        """
        return self._sync.nodes.ids.item(self._row)

    @id.setter
    def id(self, value: int) -> None:
        self._sync.set_ids(self._rows, np.array([as_integer(value, f"The id of {self._label}", 0, MAX_ID)]))

    @property
    def name(self) -> str:
        return self._sync.nodes.names[self._row]

    @name.setter
    @guarded
    def name(self, value: str) -> None:
        require_type(value, str, f"The name of {self._label}")
        self._sync.nodes.rename(self._row, value)
        self._name = value

    # Its place in the tree

    @property
    def parent(self) -> "Node | None":
        """Setting it to a node, a name or None keeps `transform`, so the node jumps to its new parent."""
        parent = self._sync.nodes.parents.item(self._row)
        return None if parent == NONE else Node(self._sync, parent)

    @parent.setter
    def parent(self, value: "Node | str | None") -> None:
        self.reparent(value, keep_world_transform=False)

    def reparent(self, parent: "Node | str | None", *, keep_world_transform: bool = True) -> None:
        """Hang it from another node, or from none, and leave it where it is in the world."""
        above = None if parent is None else Node(self._sync, row_of(parent, self._sync, "parent"))
        self._one.reparent(above, keep_world_transform=keep_world_transform)

    @property
    def children(self) -> "NodeArray":
        return NodeArray(self._sync, self._sync.nodes.children(self._row))

    @property
    def subtree(self) -> "NodeArray":
        """This node and all below it."""
        return self._one.subtrees

    # Its place in space

    @property
    def transform(self) -> F64:
        """(4, 4), relative to the parent."""
        return of_property(self, "transform", self._sync.local(self._rows)[0].copy())

    @transform.setter
    def transform(self, value: ArrayLike) -> None:
        self._sync.move((self._rows, as_transform(value, f"The transform of {self._label}", np.float64)[None]))

    @property
    def position(self) -> F64:
        """The translation of `transform`."""
        return of_property(self, "position", self._sync.local(self._rows)[0, :3, 3].copy())

    @position.setter
    def position(self, value: ArrayLike) -> None:
        transform = self._sync.local(rows := self._rows)
        transform[0, :3, 3] = self._vector(value, 3, "position")
        self._sync.move((rows, transform))

    @property
    def rotation(self) -> F64:
        """The rotation of `transform`, as glTF's quaternion (x, y, z, w)."""
        return self._part("rotation", ROTATION)

    @rotation.setter
    def rotation(self, value: ArrayLike) -> None:
        self._one.rotations = self._vector(value, 4, "rotation")

    @property
    def rotation_degrees(self) -> F64:
        """The same as Godot's Euler angles about X, Y and Z. Z is applied first, then X, then Y."""
        return self._part("rotation_degrees", DEGREES)

    @rotation_degrees.setter
    def rotation_degrees(self, value: ArrayLike) -> None:
        self._one.rotations_degrees = self._vector(value, 3, "rotation_degrees")

    @property
    def scale(self) -> F64:
        """Along its own three axes. It may be set to one number for all."""
        return self._part("scale", SCALE)

    @scale.setter
    def scale(self, value: ArrayLike) -> None:
        array = as_array(value, "scale")
        self._one.scales = self._vector(array if array.ndim else array.repeat(3), 3, "scale")

    def look_at(self, target: ArrayLike, up: ArrayLike | None = None, *, model_front: bool = False) -> None:
        """Turn its -Z, which cameras and lights face, to a point of the world. With `model_front`, turn its +Z.

        Its +Y comes as near as it can to `up`, which is by default the scene's.
        """
        up = None if up is None else self._vector(up, 3, "up")
        self._one.look_at(self._vector(target, 3, "target"), up, model_front=model_front)

    @property
    def joints(self) -> Joints:
        """Those of the robots in its subtree, by name: `arm.joints["elbow"] = 0.5`."""
        return Joints(self._sync, lambda: self.subtree._rows)

    @property
    def world_transform(self) -> F64:
        return read_only(self._sync.world(self._rows)[0].copy())

    @property
    def bounds(self) -> F64 | None:
        """The lowest and highest corners of what shows of the subtree, in world space."""
        return self.subtree.bounds

    # Its look

    @property
    def visible(self) -> bool:
        """Switching it off hides the meshes and lights of the whole subtree."""
        return self._sync.nodes.visible.item(self._row)

    @visible.setter
    def visible(self, value: bool) -> None:
        self._one.visible = as_bool(value, f"The visibility of {self._label}")

    @property
    def material(self) -> RID | None:
        """A material for all of its mesh, in place of those that it shares with its copies; or None.

        Set on a model's root, or on a node without a mesh, it goes to the whole subtree. So does `tint`.
        """
        return RID(self._sync.nodes.material[self._row]) or None

    @material.setter
    def material(self, value: RIDLike | None) -> None:
        self._one.materials = None if value is None else as_rid(value, "material RID")

    @property
    def tint(self) -> F32:
        """A linear RGB colour that multiplies its base colour. Copies with different tints still share their draws."""
        return of_property(self, "tint", self._sync.nodes.tint[self._row].copy())

    @tint.setter
    def tint(self, value: ArrayLike) -> None:
        self._one.tints = value

    @property
    def blend_shape_weights(self) -> Floats:
        return of_property(self, "blend_shape_weights", self._sync.morphs.get(self._row))

    @blend_shape_weights.setter
    def blend_shape_weights(self, value: ArrayLike) -> None:
        weights = as_floats(value, self.blend_shape_weights.shape, f"The blend_shape_weights of {self._label}")
        if len(weights):
            self._sync.set_weights(self._rows, weights[None])

    @property
    def animation(self) -> AnimationPlayer:
        """The player of the model that it is part of. Each instance of a model has its own."""
        return AnimationPlayer(self._sync, self._sync.nodes.player[self._row].copy(), self._label)

    # Its mesh

    def mesh_arrays(self, surface: int = 0) -> dict[str, Array]:
        """Copies of the arrays of its mesh, by the keywords of `update_mesh`."""
        return arrays_of(*self._surface(surface))

    @guarded
    def update_mesh(
        self,
        positions: ArrayLike | None = None,
        indices: ArrayLike | None = None,
        *,
        normals: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        surface: int = 0,
    ) -> None:
        """Replace arrays of its mesh, for all the nodes that share that. Normals, bounds and shadows follow."""
        given = dict(positions=positions, indices=indices, normals=normals, tangents=tangents, colors=colors, uvs=uvs)  # noqa: C408
        geometry, index = self._surface(surface)
        try:
            update_surface(self._sync.resources, geometry, index, {k: v for k, v in given.items() if v is not None})
        except UsageError as error:
            raise UsageError(f"Cannot update the mesh of {self._label}. {error}") from None

    @property
    def text(self) -> str | None:
        """A label's text, which its copies share; None for any other node."""
        geometry = self._sync.geometry(self._row)
        return geometry.label[0].text if geometry and geometry.label else None

    @text.setter
    @guarded
    def text(self, value: str) -> None:
        geometry = self._sync.geometry(self._row)
        if geometry is None or geometry.label is None:
            raise UsageError(f"Cannot set the text of {self._label}: it is no label. Make one with add_label.")
        label, texture = geometry.label
        if not isinstance(value, str) or value != label.text:
            positions, image = (label := label._replace(text=value)).lay_out()
            self._sync.server.texture_2d_update(texture, image)
            self.update_mesh(positions)
            geometry.label = label, texture

    def _make_label(self, label: Label) -> None:
        image = self._sync.server.material_get_param(self.materials[0], "base_color_map")
        if isinstance(image, TextureMap) and (geometry := self._sync.geometry(self._row)):
            geometry.label = label, image.texture

    @property
    def instance(self) -> RID | None:
        """The server's instance of the node's mesh or particles."""
        return RID(self._sync.nodes.instance[self._row]) or None

    @property
    def mesh(self) -> RID | None:
        """The server's mesh, which other nodes may share."""
        geometry = self._sync.geometry(self._row)
        return None if geometry is None else geometry.mesh

    @property
    def materials(self) -> tuple[RID, ...]:
        """The material that each surface of its mesh now has. Other nodes may share them."""
        geometry, server = self._sync.geometry(self._row), self._sync.server
        if geometry is None:
            return ()
        stored = geometry.materials_of(self._sync.variant)
        if self.material or not server.rids_are_alive([geometry.mesh])[0]:
            return tuple(self.material or each for each in stored)
        return tuple(server.mesh_surface_get_material(geometry.mesh, at) or each for at, each in enumerate(stored))

    @property
    def bones(self) -> "NodeArray":
        """The nodes that bend its mesh. A skinned mesh follows them alone, and not its own transform."""
        rig = self._sync.skins.rigs.get(self._sync.nodes.skeleton.item(self._row))
        return NodeArray(self._sync, np.zeros(0, np.intp) if rig is None else rig.joints.copy())

    # Its particles, its light and its camera

    @property
    def particles(self) -> RID | None:
        """For the server's `particles_` calls."""
        return self._sync.emitters.rid(self._row)

    @property
    def emitting(self) -> bool:
        """Whether it is bearing particles. Those that there are live on when it stops."""
        return self.particles is not None and self._sync.server.particles_get_emitting(self.particles)

    @emitting.setter
    def emitting(self, value: bool) -> None:
        self._sync.server.particles_set_emitting(self._own_particles(), value)

    def emit(self, count: int | None = None, position: ArrayLike | None = None) -> None:
        """A burst of particles now, as `RenderingServer.particles_emit` makes it."""
        self._sync.server.particles_emit(self._own_particles(), count, position)

    @property
    def light(self) -> RID | None:
        return self._sync.lights.rid(self._row)

    @property
    def camera(self) -> Camera | None:
        """The camera on this node, as it stands now. None if the node is scaled to nothing."""
        lens, pose = self._sync.lenses.get(self._row), self.world_transform
        if lens is None:
            return None
        try:
            if lens.camera is not None:
                return replace(lens.camera, transform=pose)
            return Camera(transform=pose, near=lens.near, far=lens.far, fov_y=lens.fov_y, height=lens.height)
        except UsageError:
            return None

    @property
    def camera_aspect(self) -> float | None:
        """The width over height of the picture that its camera is meant for. A file's `camera` itself fits any."""
        lens = self._sync.lenses.get(self._row)
        return None if lens is None else lens.aspect

    @property
    def _row(self) -> int:
        if self.freed:
            self._sync.alive()
            raise UsageError(
                f"The node {self._name!r} has been freed. Check `node.freed`, or drop nodes as you free them."
            )
        return self._slot

    @property
    def _rows(self) -> Ints:
        return np.array([self._row])

    @property
    def _one(self) -> "NodeArray":
        return NodeArray(self._sync, self._rows)

    @property
    def _guard(self) -> Guard:
        return guard_of(self._sync.server)

    @property
    def _label(self) -> str:
        return f"the node {self.name!r}"

    def _own_particles(self) -> RID:
        if self.particles is None:
            raise UsageError(
                f"Cannot emit from {self._label}: it has no particles. Use a node from Scene.add_particles."
            )
        return self.particles

    def _vector(self, value: ArrayLike, length: int, name: str) -> F64:
        return as_floats(value, (length,), f"The {name} of {self._label}", scalar=np.float64)

    def _part(self, name: str, part: slice) -> F64:
        return of_property(self, name, transforms.parts_of(self._sync, self._rows)[0, part].copy())

    def _surface(self, index: int) -> tuple[Geometry, int]:
        if (geometry := self._sync.geometry(self._row)) is None:
            raise UsageError(f"There is no mesh on {self._label}. Pick a node with one from its `subtree`.")
        return self._sync.resources.geometries[geometry.mesh], as_integer(index, "surface", 0, len(geometry.shapes) - 1)


def row_of(node: object, sync: NodeSync, name: str) -> int:
    """The row of a node, or of the first with a name."""
    if isinstance(node, str):
        if (row := sync.alive().nodes.first_named(node)) is None:
            raise no_such_name(node, sync.nodes.names[sync.nodes.listed()].tolist())
        return row
    if not isinstance(node, Node) or node._sync is not sync:
        raise UsageError(f"{name} is {node!r}, which is no node of this scene. Pass one of its nodes, or a name.")
    return node._row


def no_such_name(name: str, names: Iterable[str], where: str = "") -> UsageError:
    some = list(islice(filter(None, dict.fromkeys(names)), 2000))
    import difflib

    hints = difflib.get_close_matches(name, some, 5, 0.5) or some[:10]
    remedy = f"Try {', '.join(map(repr, hints))}" if hints else "None has a name: pick one by its index in `nodes`"
    return UsageError(f"No node{where} is named {name!r}. {remedy}.")


# Each of the two classes makes the other, so each module imports the other last.
from .node_array import NodeArray  # noqa: E402
