"""The one way to make a pipeline: from a frozen key, once."""

from typing import NamedTuple

from ..device.pipeline import (
    PREMULTIPLIED_OVER,
    Binding,
    BindLayout,
    Blend,
    ComputePipeline,
    Pipeline,
    TargetLayout,
    VertexAttribute,
    VertexLayout,
)
from ..device.queue import CommandQueue
from ..device.resources import Compare
from ..device.tables import table_width
from ..materials.shading import MaterialKind
from ..shaders.inputs import Inputs
from ..shaders.source import compose
from ..storage.geometry import VertexKind

# What `runs.py` streams for each instance, and `vertex.glsl` reads.
_ROWS = tuple(VertexAttribute(row, "vec4" if row < 3 else "uvec4", 16 * row) for row in range(4))
_PLACEMENT = VertexLayout(64, _ROWS, per_instance=True)
_APPEARANCE = VertexLayout(32, (VertexAttribute(4, "vec4", 0), VertexAttribute(5, "vec4", 16)), per_instance=True)
_SEGMENTS = VertexLayout(48, _ROWS[:3], per_instance=True)
_SHAPES = (Binding("shapes", "texture"),)


class PassKind(NamedTuple):
    """All that a pipeline needs to know of a pass."""

    defines: tuple[str, ...]
    layout: BindLayout
    targets: TargetLayout

    @staticmethod
    def of(inputs: Inputs, targets: TargetLayout) -> "PassKind":
        return PassKind(inputs.defines, inputs.layout, targets)

    @property
    def shades(self) -> bool:
        return "OUT_COLOR 0" in self.defines

    @property
    def inspects(self) -> bool:
        return any(define.startswith("INSPECT ") for define in self.defines)


class MeshKey(NamedTuple):
    pass_kind: PassKind
    vertices: VertexKind
    material: MaterialKind
    morphed: bool
    skinned: bool
    mirrored: bool


class Pipelines:
    def __init__(self, queue: CommandQueue) -> None:
        self._queue = queue
        self._constants = (f"TABLE_SHIFT {table_width(queue.capabilities).bit_length() - 1}",)
        self._graphics: dict[object, Pipeline] = {}
        self._compute: dict[object, ComputePipeline] = {}

    def mesh(self, key: MeshKey) -> Pipeline:
        if key not in self._graphics:
            self._graphics[key] = self._queue.create(self._describe_mesh(key))
        return self._graphics[key]

    def fullscreen(
        self, shader: str, kind: PassKind, blend: Blend | None = None, depth: Compare = "always", **generated: str
    ) -> Pipeline:
        key = shader, kind, blend, depth, *generated.values()
        if key not in self._graphics:
            pipeline = Pipeline(
                label=shader,
                vertex=compose("fullscreen.vert"),
                fragment=compose(shader, self._constants + kind.defines, **generated),
                targets=kind.targets,
                groups=(kind.layout,),
                blend=blend,
                depth_compare=depth,
            )
            self._graphics[key] = self._queue.create(pipeline)
        return self._graphics[key]

    def lines(self, kind: PassKind) -> Pipeline:
        key = "lines", kind
        if key not in self._graphics:
            pipeline = Pipeline(
                label="lines",
                vertex=compose("lines.vert", kind.defines),
                fragment=compose("lines.frag", kind.defines),
                targets=kind.targets,
                groups=(kind.layout,),
                vertex_layouts=(_SEGMENTS,),
                blend=PREMULTIPLIED_OVER,
            )
            self._graphics[key] = self._queue.create(pipeline)
        return self._graphics[key]

    def compute(self, shader: str, inputs: Inputs) -> ComputePipeline:
        key = shader, inputs.defines, inputs.layout
        if key not in self._compute:
            source = compose(shader, self._constants + inputs.defines)
            self._compute[key] = self._queue.create(
                ComputePipeline(label=shader, source=source, groups=(inputs.layout,))
            )
        return self._compute[key]

    def _describe_mesh(self, key: MeshKey) -> Pipeline:
        kind, features = key.pass_kind, key.material.features
        defines = (*self._constants, *kind.defines, *key.vertices.defines, *features)
        defines += ("SKINNED",) * key.skinned + ("CUT_OUT",) * bool(key.material.source)
        blended = kind.shades and "BLEND" in features
        return Pipeline(
            label=" ".join(("mesh", *features)).lower(),
            vertex=compose("mesh.vert", defines),
            fragment=compose("mesh.frag", defines, material=key.material.source),
            targets=kind.targets,
            groups=(kind.layout, key.material.layout, _SHAPES if key.morphed else ()),
            vertex_layouts=(key.vertices.layout, _PLACEMENT, _APPEARANCE),
            topology=key.vertices.topology,
            cull="none" if "DOUBLE_SIDED" in features or "CASTS_SHADOW" in defines else "back",
            clockwise=key.mirrored,
            blend=PREMULTIPLIED_OVER if blended else None,
            depth_compare="greater_equal",
            write_depth=not blended,
            clip_distances=2 * ("CLIP_TO_VIEW" in defines),
        )
