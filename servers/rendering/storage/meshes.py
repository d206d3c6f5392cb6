"""Meshes and multimeshes."""

from contextlib import ExitStack
from dataclasses import field
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, Array, Floats, Ints
from ....core.dataclass import dataclass
from ....core.rid import Kind, Owner
from ..device.commands import Indices, WriteBuffer
from ..device.queue import CommandQueue
from ..device.resources import Format, Texture
from ..device.tables import table_size, table_writes
from .buffer_pool import BufferPool, Span
from .changes import Change, Changes
from .convexity import MOST_TESTED, Convexity, convexity
from .gaussians import Gaussians, PackedGaussians
from .geometry import BlendShape, Geometry, Origin, Primitive, VertexKind, bounds_of, pack_geometry
from .widening import Widening

__all__ = ["BlendShape", "Mesh", "Meshes", "Multimesh", "Multimeshes", "Surface"]


class Unindexed(NamedTuple):
    """Triangles with a vertex for each corner, so that `VERTEX_ID` tells which one is drawn. See `vertex.glsl`."""

    vertices: Span
    numbers: Texture  # a texel for each triangle: those of its vertices, and its own
    memory: ExitStack


@dataclass(slots=True, eq=False, kw_only=True)
class Surface:
    """Primitives of one material, on the device."""

    label: str
    number: int  # in its mesh
    kind: VertexKind
    primitive: Primitive
    vertices: Span
    columns: dict[str, slice]
    vertex_data: F32  # on the host; only the positions, of points and lines that are not dynamic
    index_data: Array | None
    dynamic: bool
    faces: Ints | None  # each triangle's number, unless they count on from `first_face`
    first_face: int = 0
    widening: Widening | None  # if its points or lines are drawn as quads
    index_span: Span | None
    indices: Indices | None
    count: int
    origin: Origin
    mesh_origin: Origin  # which `object_position` adds to that
    bounds: F32  # about `origin`
    bones: int
    shapes: Texture | None
    shape_data: F32 | None  # the same on the host: (vertices, shapes, attributes, 4)
    morphed: tuple[str, ...]  # those attributes
    shape_reach: F32
    material: int
    memory: ExitStack  # closing it gives the above back
    warned: bool = False  # of having no material
    gaussians: Gaussians | None = None  # drawn in place of its vertices
    unindexed: Unindexed | None = None  # once the `face` output has needed them
    _convexity: Convexity | None = None

    @property
    def triangle_count(self) -> int:
        return self.count // 3 if self.primitive.startswith("triangle") else 0

    @property
    def convexity(self) -> Convexity:
        if self._convexity is None:
            is_small = max(self.count, len(self.vertex_data)) <= 3 * MOST_TESTED
            testable = is_small and self.triangle_count and not (self.dynamic or self.shapes)
            self._convexity = convexity(self.vertex_data[:, :3].copy(), self.index_data) if testable else "any"
        return "flat" if not self.shapes and (self.bounds[0] == self.bounds[1]).any() else self._convexity

    def face_numbers(self) -> Ints:
        """The number by which the user knows each stored triangle."""
        if self.faces is not None:
            return self.faces
        return np.arange(self.first_face, self.first_face + self.triangle_count, dtype=np.int32)

    def drop_unindexed(self) -> None:
        if self.unindexed:
            self.unindexed.memory.close()
            self.unindexed = None


@dataclass(slots=True, eq=False)
class Mesh:
    """Surfaces that are placed together."""

    label: str
    origin: Origin = ()  # where its vertices' zero lies in the user's coordinates
    surfaces: list[Surface] = field(default_factory=list)
    next_face: int = 0  # past the numbers of all its triangles

    def append(self, surface: Surface) -> None:
        self.surfaces.append(surface)
        surface.first_face = self.next_face
        if surface.faces is None:
            self.next_face += surface.triangle_count
        else:
            self.next_face = max(self.next_face, int(surface.faces.max()) + 1)

    def count_faces_in_order(self) -> None:
        surfaces, self.surfaces, self.next_face = self.surfaces, [], 0
        for surface in surfaces:
            surface.faces = None
            surface.drop_unindexed()
            self.append(surface)

    def clear(self) -> None:
        self.next_face = 0
        while self.surfaces:
            surface = self.surfaces.pop()
            surface.drop_unindexed()
            surface.memory.close()


class Meshes(Owner[Mesh]):
    """Meshes, whose vertices and indices share large buffers."""

    def __init__(self, queue: CommandQueue, changes: Changes) -> None:
        super().__init__(Kind.MESH)
        self._queue, self._changes = queue, changes
        self._vertices, self._indices = BufferPool(queue, "vertex"), BufferPool(queue, "index")

    def free(self, rows: Ints) -> None:
        for row in rows.tolist():
            self.by_row[row].clear()
        self._changes.note_resources(Change.REPLACED, self.rids[rows])
        self.release(rows)

    def add_surface(
        self,
        mesh: Mesh,
        geometry: Geometry,
        material: int,
        primitive: Primitive,
        dynamic: bool,
        widening: Widening | None,
        faces: Ints | None = None,
    ) -> None:
        label = f"surface {len(mesh.surfaces)} of mesh {mesh.label!r}"
        has_faces = primitive.startswith("triangle")
        kept = geometry.vertices if dynamic or has_faces else np.ascontiguousarray(geometry.vertices[:, :3])
        kept.flags.writeable = False  # while an upload or a snapshot shares them
        with ExitStack() as memory:
            vertices = self._vertices.store(widening.corners(geometry.vertices) if widening else geometry.vertices)
            memory.callback(self._vertices.release, vertices)
            span = indices = shapes = None
            if geometry.indices is not None:
                span = self._indices.store(geometry.indices)
                memory.callback(self._indices.release, span)
                indices = Indices(span.buffer, span.offset, geometry.indices.itemsize)
            if geometry.shapes is not None:
                shapes = self._table(f"blend shapes of {label}", geometry.shapes, Format.RGBA32F, memory)
            surface = Surface(
                label=label,
                number=len(mesh.surfaces),
                kind=geometry.kind,
                primitive=primitive,
                vertices=vertices,
                columns=geometry.columns,
                vertex_data=kept,
                index_data=geometry.indices if has_faces else None,
                dynamic=dynamic,
                faces=faces,
                widening=widening,
                index_span=span,
                indices=indices,
                count=geometry.corners,
                origin=geometry.origin,
                mesh_origin=mesh.origin,
                bounds=geometry.bounds,
                bones=geometry.bones,
                shapes=shapes,
                shape_data=geometry.shapes,
                morphed=geometry.morphed,
                shape_reach=geometry.shape_reach,
                material=material,
                memory=memory.pop_all(),
            )
        mesh.append(surface)

    def add_gaussians(self, mesh: Mesh, packed: PackedGaussians, antialiased: bool) -> None:
        """Its vertices are the corners of their box."""
        label = f"Gaussians of mesh {mesh.label!r}"
        box = pack_geometry(packed.box, None, "points", None, None, None, None, None, None, ())
        box = box._replace(origin=packed.origin, bounds=(packed.box - (packed.origin or 0)).astype(np.float32))
        with ExitStack() as memory:
            shapes = self._table(label, packed.shapes, Format.RGBA32F, memory)
            harmonics = (
                self._table(f"harmonics of the {label}", packed.harmonics, Format.RGBA16F, memory)
                if packed.degree
                else None
            )
            self.add_surface(mesh, box, 0, "points", False, None)
            surface = mesh.surfaces[-1]
            surface.gaussians = Gaussians(
                packed.shapes[:, 0, :3].T.copy(), shapes, harmonics, packed.degree, antialiased
            )
            surface.warned = True
            surface.memory.enter_context(memory.pop_all())

    def unindexed(self, surface: Surface) -> Unindexed:
        """OpenGL ES 3.0 has no `gl_PrimitiveID`, and Vulkan has it only with geometry shaders."""
        if surface.unindexed is None:
            numbers, indices = np.empty((surface.triangle_count, 4), np.uint32), surface.index_data
            numbers[:, :3] = (np.arange(surface.count) if indices is None else indices).reshape(-1, 3)
            numbers[:, 3] = surface.face_numbers()
            with ExitStack() as memory:
                table = self._table(f"face numbers of {surface.label}", numbers, Format.RGBA32UI, memory)
                vertices = surface.vertices
                if indices is not None:
                    vertices = self._vertices.store(surface.vertex_data.take(numbers[:, :3].ravel(), axis=0))
                    memory.callback(self._vertices.release, vertices)
                surface.unindexed = Unindexed(vertices, table, memory.pop_all())
        return surface.unindexed

    def _table(self, label: str, values: Array, format: Format, memory: ExitStack) -> Texture:
        texels = values.reshape(-1, format.texel[1])
        width, rows = table_size(len(texels), self._queue.capabilities, f"The {label}")
        table = self._queue.create(Texture(label=label, size=(min(width, len(texels)), rows), format=format))
        memory.callback(self._queue.free, table)
        for write in table_writes(table, texels):
            self._queue.upload(write)
        return table

    def update_vertices(self, surface: Surface, rows: slice, attributes: dict[str, F32]) -> None:
        kept = surface.vertex_data if surface.vertex_data.flags.writeable else surface.vertex_data.copy()
        changed, (buffer, offset, _) = kept[rows].copy(), surface.vertices
        for name, values in attributes.items():
            changed[:, surface.columns[name]] = values
        if surface.widening:  # a vertex may have corners anywhere
            whole = np.concatenate((kept[: rows.start], changed, kept[rows.stop :]))
            self._queue.upload(WriteBuffer(buffer, surface.widening.corners(whole), offset))
        else:
            self._queue.upload(WriteBuffer(buffer, changed, offset + rows.start * surface.kind.layout.stride))
        kept[rows], surface.vertex_data = changed, kept
        if "POSITION" in attributes:
            surface.bounds = bounds_of(kept[:, surface.columns["POSITION"]])

    def update_indices(self, surface: Surface, indices: Array) -> None:
        """Room is taken again only for more than ever before, and then with some to spare."""
        span = surface.index_span
        if span is None or span.size < indices.nbytes:
            span = self._indices.store(np.pad(indices, (0, len(indices))))
            surface.memory.callback(self._indices.release, span)
        else:
            self._queue.upload(WriteBuffer(span.buffer, indices, span.offset))
        surface.index_span, surface.index_data, surface.count = span, indices, len(indices)
        surface.indices = Indices(span.buffer, span.offset, indices.itemsize)


def has_alpha(colors: F32 | None) -> bool:
    return colors is not None and bool((colors[:, 3] < 1).any())


@dataclass(slots=True, eq=False)
class Multimesh:
    """Copies of one mesh."""

    mesh: int = 0
    transforms: Floats = field(default_factory=lambda: np.empty((0, 4, 4), np.float32))
    colors: F32 | None = None
    visible: int = -1  # all

    @property
    def drawn(self) -> int:
        return len(self.transforms) if self.visible < 0 else min(self.visible, len(self.transforms))

    @property
    def drawn_colors(self) -> F32 | None:
        return None if self.colors is None else self.colors[: self.drawn]


class Multimeshes(Owner[Multimesh]):
    """The table of multimeshes."""

    def __init__(self, changes: Changes) -> None:
        super().__init__(Kind.MULTIMESH)
        self._changes = changes

    def free(self, rows: Ints) -> None:
        self._changes.note_resources(Change.REPLACED, self.rids[rows])
        self.release(rows)
