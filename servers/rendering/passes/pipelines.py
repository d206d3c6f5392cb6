"""The one way to make a pipeline: from a frozen key, once."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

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
from ..device.resources import Compare, Format
from ..device.tables import table_width
from ..materials.shading import MaterialKind
from ..shaders.inputs import Inputs
from ..shaders.source import compose
from ..storage.geometry import POSITIONS_ONLY, VertexKind

if TYPE_CHECKING:
    from ..shaders.user import ShaderCode

# What `runs.py` streams for each instance, and `vertex.glsl` reads.
_ROWS = tuple(VertexAttribute(row, "vec4" if row < 3 else "uvec4", 16 * row) for row in range(4))
_PLACEMENT = VertexLayout(64, _ROWS, per_instance=True)
_APPEARANCE = VertexLayout(32, (VertexAttribute(4, "vec4", 0), VertexAttribute(5, "vec4", 16)), per_instance=True)
_SEGMENTS = VertexLayout(48, _ROWS[:3], per_instance=True)
_SHAPES = (Binding("shapes", "texture"),)
_MULTIPLY = Blend("dst_color", "zero", "zero", "one")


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
        self._own: dict[ShaderCode, list[object]] = {}
        self._compute: dict[object, ComputePipeline] = {}

    def mesh(self, key: MeshKey) -> Pipeline:
        if key not in self._graphics:
            if code := key.material.code:
                self._graphics[key] = code.create_pipeline(self._queue, self._describe_mesh(key))
                self._own.setdefault(code, []).append(key)
            else:
                self._graphics[key] = self._queue.create(self._describe_mesh(key))
        return self._graphics[key]

    def try_out(self, code: "ShaderCode") -> None:
        """Compile a user's shader for the cheapest pass. What differs in the others is the engine's own code."""
        blocks = tuple(Binding(name, "uniforms") for name in ("Views", "Engine"))
        depth_only = PassKind((), (*blocks, Binding("deformations", "texture")), TargetLayout((), Format.DEPTH32F))
        layout = (*(Binding(name, "texture") for name in code.textures), Binding("Material", "uniforms"))
        material = MaterialKind(("READS_UV0", "USER_MATRIX"), code.fragment, layout, code)
        pipeline = self._describe_mesh(MeshKey(depth_only, POSITIONS_ONLY, material, False, False, False))
        self._queue.free(code.create_pipeline(self._queue, pipeline))

    def keep_only(self, codes: "Iterable[ShaderCode]") -> None:
        """Free the pipelines of users' shaders that are gone."""
        for code in self._own.keys() - codes if self._own else ():
            for key in self._own.pop(code):
                self._queue.free(self._graphics.pop(key))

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

    def flat(self, shaders: str, kind: PassKind, blend: Blend | None, own: MaterialKind | None = None) -> Pipeline:
        """A pair of 2D shaders, which read no vertex buffer. They may be the hosts of a user's."""
        key, code = (shaders, kind, blend, own), own and own.code
        if key not in self._graphics:
            defines = self._constants + kind.defines + (own.features if own else ())
            pipeline = Pipeline(
                label=code.name if code else shaders,
                vertex=compose(f"{shaders}.vert", defines, own=code.vertex if code else ""),
                fragment=compose(f"{shaders}.frag", defines, own=code.fragment if code else ""),
                targets=kind.targets,
                groups=(kind.layout, own.layout) if own else (kind.layout,),
                blend=blend,
            )
            self._graphics[key] = code.create_pipeline(self._queue, pipeline) if code else self._queue.create(pipeline)
            if code:
                self._own.setdefault(code, []).append(key)
        return self._graphics[key]

    def compute(self, label: str, shader: str, inputs: Inputs) -> ComputePipeline:
        key = shader, inputs.defines, inputs.layout
        if key not in self._compute:
            source = compose(shader, self._constants + inputs.defines)
            self._compute[key] = self._queue.create(
                ComputePipeline(label=label, source=source, groups=(inputs.layout,))
            )
        return self._compute[key]

    def _describe_mesh(self, key: MeshKey) -> Pipeline:
        kind, features = key.pass_kind, key.material.features
        defines = (*self._constants, *kind.defines, *key.vertices.defines, *features)
        defines += ("SKINNED",) * key.skinned + ("CUT_OUT",) * bool(key.material.source)
        blended = kind.shades and "BLEND" in features
        casts, two_sided = "CASTS_SHADOW" in defines, "DOUBLE_SIDED" in features
        vertex, fragment = _mesh_sources(key.material, defines)
        return Pipeline(
            label=key.material.code.name if key.material.code else " ".join(("mesh", *features)).lower(),
            vertex=vertex,
            fragment=fragment,
            targets=kind.targets,
            groups=(kind.layout, key.material.layout, _SHAPES if key.morphed else ()),
            vertex_layouts=(key.vertices.layout, _PLACEMENT, _APPEARANCE),
            topology=key.vertices.topology,
            cull="none" if casts else "front" if "CULL_FRONT" in features else "none" if two_sided else "back",
            clockwise=key.mirrored,
            blend=None if not blended else _MULTIPLY if "BLEND_MULTIPLY" in features else PREMULTIPLIED_OVER,
            depth_compare="always" if "NO_DEPTH_TEST" in features and not casts else "greater_equal",
            write_depth=not blended or "DEPTH_WRITE" in features,
            clip_distances=2 * ("CLIP_TO_VIEW" in defines),
        )


def _mesh_sources(material: MaterialKind, defines: tuple[str, ...]) -> tuple[str, str]:
    code = material.code
    if code is None:
        return compose("mesh.vert", defines), compose("mesh.frag", defines, material=material.source)
    if not code.is_surface:
        return compose("program.vert", defines, own=code.vertex), compose("program.frag", defines, own=code.fragment)
    instead = {f"standard_{part}.glsl": f'#include "own_{part}.glsl"' for part in ("vertex", "surface")}
    return (
        compose("mesh.vert", defines, own=code.vertex, **instead),
        compose("mesh.frag", defines, own=code.fragment, **instead),
    )
