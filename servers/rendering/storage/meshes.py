"""Meshes and multimeshes."""

from contextlib import ExitStack
from dataclasses import field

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


@dataclass(slots=True, eq=False, kw_only=True)
class Surface:
    """Primitives of one material, on the device."""

    label: str
    kind: VertexKind
    primitive: Primitive
    vertices: Span
    columns: dict[str, slice]
    copy: F32 | None  # of the vertices, if they may be updated
    widening: Widening | None  # if its points or lines are drawn as quads
    index_span: Span | None
    indices: Indices | None
    count: int
    origin: Origin
    bounds: F32  # about that
    triangles: tuple[F32, Array | None] | None  # the positions and indices of a small one, until they are tested
    bones: int
    shapes: Texture | None
    shape_reach: F32
    material: int
    memory: ExitStack  # closing it gives the above back
    warned: bool = False  # of having no material
    gaussians: Gaussians | None = None  # drawn in place of its vertices
    _convexity: Convexity = "any"

    @property
    def convexity(self) -> Convexity:
        if self.triangles:
            self._convexity, self.triangles = convexity(*self.triangles), None
        return "flat" if not self.shapes and (self.bounds[0] == self.bounds[1]).any() else self._convexity


@dataclass(slots=True, eq=False)
class Mesh:
    """Surfaces that are placed together."""

    label: str
    surfaces: list[Surface] = field(default_factory=list)

    def clear(self) -> None:
        while self.surfaces:
            self.surfaces.pop().memory.close()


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
    ) -> None:
        label = f"surface {len(mesh.surfaces)} of mesh {mesh.label!r}"
        is_small = max(geometry.corners, len(geometry.vertices)) <= 3 * MOST_TESTED
        testable = is_small and primitive.startswith("triangle") and not dynamic and geometry.shapes is None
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
                kind=geometry.kind,
                primitive=primitive,
                vertices=vertices,
                columns=geometry.columns,
                copy=geometry.vertices.copy() if dynamic else None,
                widening=widening,
                index_span=span,
                indices=indices,
                count=geometry.corners,
                origin=geometry.origin,
                bounds=geometry.bounds,
                triangles=(geometry.vertices[:, :3].copy(), geometry.indices) if testable else None,
                bones=geometry.bones,
                shapes=shapes,
                shape_reach=geometry.shape_reach,
                material=material,
                memory=memory.pop_all(),
            )
        mesh.surfaces.append(surface)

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

    def _table(self, label: str, values: Array, format: Format, memory: ExitStack) -> Texture:
        texels = values.reshape(-1, 4)
        size = table_size(len(texels), self._queue.capabilities, f"The {label}")
        table = self._queue.create(Texture(label=label, size=size, format=format))
        memory.callback(self._queue.free, table)
        for write in table_writes(table, texels):
            self._queue.upload(write)
        return table

    def update_vertices(self, surface: Surface, rows: slice, attributes: dict[str, F32]) -> None:
        assert surface.copy is not None
        changed, (buffer, offset, _) = surface.copy[rows].copy(), surface.vertices
        for name, values in attributes.items():
            changed[:, surface.columns[name]] = values
        if surface.widening:  # a vertex may have corners anywhere
            whole = np.concatenate((surface.copy[: rows.start], changed, surface.copy[rows.stop :]))
            self._queue.upload(WriteBuffer(buffer, surface.widening.corners(whole), offset))
        else:
            self._queue.upload(WriteBuffer(buffer, changed, offset + rows.start * surface.kind.layout.stride))
        surface.copy[rows] = changed
        if "POSITION" in attributes:
            surface.bounds = bounds_of(surface.copy[:, surface.columns["POSITION"]])

    def update_indices(self, surface: Surface, indices: Array) -> None:
        """Room is taken again only for more than ever before, and then with some to spare."""
        span = surface.index_span
        if span is None or span.size < indices.nbytes:
            span = self._indices.store(np.pad(indices, (0, len(indices))))
            surface.memory.callback(self._indices.release, span)
        else:
            self._queue.upload(WriteBuffer(span.buffer, indices, span.offset))
        surface.index_span, surface.count = span, len(indices)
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
