"""Meshes, multimeshes and skeletons."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F32, F64
from ....core.checks import as_array, as_bool, as_colors, as_floats, as_integer, as_transforms, require_shape
from ....core.errors import UsageError
from ....core.rid import MAX_ROWS, RID, RIDArray, RIDLike, as_rid
from ..shaders.attributes import attribute_label
from ..storage.changes import Change
from ..storage.gaussians import pack_gaussians
from ..storage.geometry import (
    BlendShape,
    Primitive,
    about_origin,
    assemble,
    checked_attributes,
    checked_face_numbers,
    pack_geometry,
    pack_indices,
)
from ..storage.instances import FAR
from ..storage.meshes import Mesh, Multimesh, Surface, has_alpha
from ..storage.widening import widen
from .base import Calls, as_placements, name_of, reference


class MeshCalls(Calls):
    def mesh_create(self, *, label: str = "", origin: ArrayLike | None = None) -> RID:
        """If you have taken an `origin` off its vertices, the `object_position` output adds it back."""
        offset = () if origin is None else tuple(as_floats(origin, (3,), "origin", scalar=np.float64).tolist())
        return self._storage.meshes.add(Mesh(name_of(label, "mesh"), offset))

    def mesh_add_surface_from_arrays(
        self,
        mesh: RIDLike,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        *,
        primitive: Primitive = "triangles",
        normals: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        joints: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        blend_shapes: Sequence[BlendShape] = (),
        attributes: Mapping[str, ArrayLike] | None = None,
        material: RIDLike | None = None,
        dynamic: bool = False,
        width: float | None = None,
        face_numbers: ArrayLike | None = None,
    ) -> int:
        """Add a surface from copies of the arrays, and return its index.

        For V vertices, positions and normals are (V, 3), tangents (V, 4), linear colours (V, 3 or 4), uvs (V, 2) or
        (sets, V, 2), and joints and weights (V, 4 or 8). Without normals, triangles are flat and the rest is unlit.
        `attributes` are (V,) or (V, 1 to 4), by their names in a user's shader. A `dynamic` surface can be updated.
        `width` is that of points or lines, in pixels. `face_numbers` are the triangles' in the `face` output, which by
        default count on from the mesh's earlier surfaces.
        """
        storage = self._storage
        stored, material = storage.meshes[mesh], reference(material, storage.materials)
        try:
            geometry = pack_geometry(
                positions, indices, primitive, normals, tangents, colors, uvs, joints, weights, blend_shapes, attributes
            )
            geometry, widening = (geometry, None) if width is None else widen(geometry, width)
            faces = None if face_numbers is None else checked_face_numbers(face_numbers, primitive, geometry.corners)
        except UsageError as error:
            raise UsageError(f"Cannot add a surface to mesh {stored.label!r}. {error}") from None
        storage.meshes.add_surface(stored, geometry, material, primitive, as_bool(dynamic, "dynamic"), widening, faces)
        self._note(Change.REPLACED, mesh)
        return len(stored.surfaces) - 1

    def mesh_add_surface_from_gaussians(
        self,
        mesh: RIDLike,
        positions: ArrayLike,
        scales: ArrayLike,
        rotations: ArrayLike,
        opacities: ArrayLike,
        harmonics: ArrayLike,
        *,
        antialiased: bool = False,
    ) -> int:
        """Add a surface of Gaussian splats, and return its index. It takes no light, and ignores materials.

        For N of them, positions and standard deviations are (N, 3), quaternions (N, 4) with w last, opacities (N,), and
        spherical harmonics (N, 1, 4, 9 or 16, 3). `antialiased` is for those that were trained so.
        """
        stored, antialiased = self._storage.meshes[mesh], as_bool(antialiased, "antialiased")
        try:
            packed = pack_gaussians(positions, scales, rotations, opacities, harmonics)
        except UsageError as error:
            raise UsageError(f"Cannot add a surface to mesh {stored.label!r}. {error}") from None
        self._storage.meshes.add_gaussians(stored, packed, antialiased)
        self._note(Change.REPLACED, mesh)
        return len(stored.surfaces) - 1

    def mesh_surface_update(
        self,
        mesh: RIDLike,
        surface: int = 0,
        *,
        positions: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        tangents: ArrayLike | None = None,
        colors: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        attributes: Mapping[str, ArrayLike] | None = None,
        indices: ArrayLike | None = None,
        first: int = 0,
    ) -> None:
        """Overwrite arrays of a `dynamic` surface in place, from vertex `first` on. `indices` replace all of those.

        If the number of triangles changes, the whole mesh's `face` numbers are counted in order again.
        """
        storage, stored = self._storage, self._surface(mesh, surface)
        try:
            if not stored.dynamic:
                raise UsageError("Its vertices are fixed. Add it with dynamic=True.")
            total = len(stored.vertex_data)
            first = as_integer(first, "first", 0, total)
            count = _vertex_count(uvs, positions, normals, tangents, colors, attributes)
            if first + count > total:
                raise UsageError(f"It has {total:,} vertices, and these would end at {first + count:,}. Pass fewer.")
            given: dict[str, F32] = {}
            origin = stored.origin
            if positions is not None:  # all at once, they may have moved far
                given["POSITION"], origin = about_origin(
                    positions, None if count == total and not stored.bones else origin
                )
                require_shape(given["POSITION"], (count, 3), "positions")
            given |= checked_attributes(count, normals, tangents, colors, uvs, attributes)
            for name, values in given.items():
                if (
                    name not in stored.columns
                    or values.shape[1] != stored.vertex_data[:, stored.columns[name]].shape[1]
                ):
                    known = attribute_label(name)
                    raise UsageError(f"It has no {known} of {values.shape[1]} numbers. Add the surface with one.")
            if indices is not None and stored.widening:
                raise UsageError("It has a width, so its indices are fixed. Clear the mesh, and add it anew.")
            order = None if indices is None else assemble(stored.primitive, indices, total)[1]
        except UsageError as error:
            raise UsageError(f"Cannot update the {stored.label}. {error}") from None
        if stored.unindexed:
            stored.drop_unindexed()
            self._note(Change.REPLACED, mesh)
        if order is not None:
            before, triangles = (stored.indices, stored.count), stored.triangle_count
            storage.meshes.update_indices(stored, pack_indices(order, total))
            if triangles != stored.triangle_count:
                storage.meshes[mesh].count_faces_in_order()
            if before != (stored.indices, stored.count):
                self._note(Change.REPLACED, mesh)
        if origin != stored.origin:
            stored.origin = origin
            self._note(Change.REPLACED, mesh)
        if count:
            storage.meshes.update_vertices(stored, slice(first, first + count), given)
        self._note(Change.RESHAPED, mesh)

    def mesh_surface_set_material(self, mesh: RIDLike, surface: int, material: RIDLike | None) -> None:
        self._surface(mesh, surface).material = reference(material, self._storage.materials)
        self._note(Change.REPLACED, mesh)

    def mesh_surface_get_material(self, mesh: RIDLike, surface: int) -> RID | None:
        material = self._surface(mesh, surface).material
        return RID(material) if self._storage.materials.get(material) else None

    def mesh_get_surface_count(self, mesh: RIDLike) -> int:
        return len(self._storage.meshes[mesh].surfaces)

    def mesh_get_aabb(self, mesh: RIDLike) -> F64:
        """The lowest and highest corner of the undeformed mesh; zeros if it has no surface."""
        surfaces = self._storage.meshes[mesh].surfaces
        boxes = np.array(
            [each.bounds + np.array(each.origin or 0.0, ndmin=1) for each in surfaces] or np.zeros((1, 2, 3))
        )
        return np.array((boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)))

    def mesh_clear(self, mesh: RIDLike) -> None:
        self._storage.meshes[mesh].clear()
        self._note(Change.REPLACED, mesh)

    def _surface(self, mesh: RIDLike, index: int) -> Surface:
        stored = self._storage.meshes[mesh]
        if not stored.surfaces:
            raise UsageError(f"Mesh {stored.label!r} has no surface. Add one with mesh_add_surface_from_arrays.")
        return stored.surfaces[as_integer(index, f"The surface of mesh {stored.label!r}", 0, len(stored.surfaces) - 1)]

    def multimesh_create(self) -> RID:
        """Make a multimesh: many copies of one mesh, placed together by one instance and culled one by one."""
        return self._storage.multimeshes.add(Multimesh())

    def multimesh_set_mesh(self, multimesh: RIDLike, mesh: RIDLike | None) -> None:
        self._storage.multimeshes[multimesh].mesh = reference(mesh, self._storage.meshes)
        self._note(Change.REPLACED, multimesh)

    def multimesh_set_transforms(self, multimesh: RIDLike, transforms: ArrayLike) -> None:
        """Set the copies by (N, 4, 4) matrices. If their number changes, their colours are reset."""
        stored, checked = self._storage.multimeshes[multimesh], as_placements(transforms, None)
        if checked.dtype == np.float64 and abs(checked[:, :3, 3]).max(initial=0) <= FAR:
            checked = checked.astype(np.float32)
        if len(checked) == len(stored.transforms):
            stored.transforms = stored.transforms.astype(checked.dtype, copy=False)
            stored.transforms[...] = checked
            self._note(Change.MOVED, multimesh)
        else:
            stored.transforms, stored.colors = checked.copy(), None
            self._note(Change.REPLACED, multimesh)

    def multimesh_set_colors(self, multimesh: RIDLike, colors: ArrayLike | None) -> None:
        """Multiply each copy's base colour by a linear colour, given as (N, 3 or 4). An alpha below 1 blends."""
        stored = self._storage.multimeshes[multimesh]
        blended = has_alpha(stored.drawn_colors)
        stored.colors = None if colors is None else as_colors(colors, (len(stored.transforms),), "colors")
        self._note(Change.RESTYLED if has_alpha(stored.drawn_colors) == blended else Change.REPLACED, multimesh)

    def multimesh_set_visible_instances(self, multimesh: RIDLike, visible: int) -> None:
        """Draw only the first copies; -1 draws all."""
        stored = self._storage.multimeshes[multimesh]
        drawn, stored.visible = stored.drawn, as_integer(visible, "visible", -1, MAX_ROWS)
        if stored.drawn != drawn:
            self._note(Change.REPLACED, multimesh)

    def multimesh_get_instance_count(self, multimesh: RIDLike) -> int:
        return len(self._storage.multimeshes[multimesh].transforms)

    def skeleton_create(self) -> RID:
        return RID(self._storage.skeletons.allocate(1)[0])

    def skeletons_create(self, count: int, bones: int) -> RIDArray:
        """Make `count` skeletons with so many bones each, which move nothing until they are posed."""
        return self._storage.skeletons.create(
            as_integer(count, "count", 0, MAX_ROWS), as_integer(bones, "bones", 0, MAX_ROWS)
        )

    def skeleton_set_bone_transforms(self, skeleton: RIDLike, transforms: ArrayLike) -> None:
        """Set all bones by (N, 4, 4) matrices, which take the mesh's vertices to the instance's own space."""
        table = self._storage.skeletons
        row, bones = table.row(skeleton), as_transforms(transforms, None)
        table.resize(row, len(bones))
        table.pose(np.array([row]), bones)

    def skeletons_set_bone_transforms(self, skeletons: ArrayLike, transforms: ArrayLike) -> None:
        """Pose many skeletons by their bones' matrices, end to end. Each keeps its number of bones.

        The matrices may leave out their last row, as (N, 3, 4).
        """
        table, array = self._storage.skeletons, as_array(transforms, "transforms")
        count = int(table.bones[rows := table.rows(skeletons)].sum())
        short = array.shape[1:] == (3, 4)
        table.pose(rows, as_floats(array, (count, 3, 4), "transforms") if short else as_transforms(array, count))

    def skeleton_get_bone_count(self, skeleton: RIDLike) -> int:
        return self._storage.skeletons.bones.item(self._storage.skeletons.row(skeleton))

    def _note(self, change: Change, rid: RIDLike) -> None:
        self._storage.changes.note_resources(change, as_rid(rid))


def _vertex_count(uvs: ArrayLike | None, *others: object) -> int:
    """How many vertices the first of the given arrays is for. The checks hold the rest to that."""
    if uvs is not None and (sets := as_array(uvs, "uvs")).ndim == 3:
        return sets.shape[1]
    arrays = (each for other in (*others, uvs) for each in (other.values() if isinstance(other, Mapping) else [other]))
    return next((len(np.atleast_1d(as_array(each, "an attribute"))) for each in arrays if each is not None), 0)
