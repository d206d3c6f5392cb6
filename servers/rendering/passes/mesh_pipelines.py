"""The pipelines that draw meshes: one for each pass, vertex layout and material variant."""

from typing import TYPE_CHECKING, NamedTuple

from ..device.pipeline import (
    PREMULTIPLIED_OVER,
    Binding,
    Blend,
    DepthBias,
    Pipeline,
    TargetLayout,
    VertexAttribute,
    VertexLayout,
)
from ..device.queue import CommandQueue
from ..device.resources import Format
from ..graph.pipelines import PassKey, Pipelines
from ..materials.shading import MaterialKey
from ..materials.traits import BlendMode, MaterialTraits, Needs
from ..shaders.source import read_source
from ..storage.geometry import POSITIONS_ONLY, VertexKind

if TYPE_CHECKING:
    from ..shaders.user import ShaderCode

# What `instancing.py` streams for each instance, and `vertex.glsl` reads.
_ROWS = tuple(VertexAttribute(row, "vec4" if row < 3 else "uvec4", 16 * row) for row in range(4))
_TRANSFORMS = VertexLayout(64, _ROWS, per_instance=True)
_INSTANCE_DATA = VertexLayout(32, (VertexAttribute(4, "vec4", 0), VertexAttribute(5, "uvec4", 16)), per_instance=True)
_SHAPES = (Binding("shapes", "vertex_texture"),)
_TRIANGLES = (Binding("triangles", "vertex_texture"),)
_FACE_OFFSET = DepthBias(constant=-16.0, slope=-1.0)  # depth is reversed
_BLENDS: dict[BlendMode, Blend | None] = {
    "off": None,
    "mix": PREMULTIPLIED_OVER,
    "add": PREMULTIPLIED_OVER,  # with an alpha of 0
    "multiply": Blend("dst_color", "zero", "zero", "one"),
}


class MeshPass(NamedTuple):
    """What a pass wants of the meshes that it draws."""

    shades: bool = False  # it writes their colour, with their own blending and depth state
    reads_material: bool = False  # without this, a plain material's outline is all that matters
    casts: bool = False  # it draws a shadow map, in which both sides of a face count
    peels: bool = False  # it finds depth layers, for which every surface is tested
    offsets_faces: bool = False  # it pushes triangles back by a pixel's worth of their slope
    numbers_faces: bool = False  # it draws triangles without their indices, to know which is which
    keeps_depth: bool = False  # it only tests the depth buffer


SHADING = MeshPass(shades=True, reads_material=True)
OUTLINES = MeshPass()


class MeshKey(NamedTuple):
    """All that selects a mesh's pipeline."""

    purpose: MeshPass
    pass_key: PassKey
    vertices: VertexKind
    material: MaterialKey
    morphed: bool
    skinned: bool
    mirrored: bool
    origin: tuple[float, ...] = ()  # that the shader must add to positions


def mesh_pipeline(pipelines: Pipelines, key: MeshKey) -> Pipeline:
    return pipelines.get(key, lambda: _describe(pipelines, key), key.material.code)


def try_out(queue: CommandQueue, pipelines: Pipelines, code: "ShaderCode") -> None:
    """Compile a user's shader for the cheapest pass. What differs in the others is the engine's code."""
    blocks = tuple(Binding(name, "uniforms") for name in ("Views", "Engine"))
    depth_only = PassKey((), (*blocks, Binding("deformations", "vertex_texture")), TargetLayout((), Format.DEPTH32F))
    layout = (*(Binding(name, "texture") for name in code.textures), Binding("Material", "uniforms"))
    material = MaterialKey(MaterialTraits(shader_needs=Needs.USER_MATRIX), ("READS_UV0",), code.fragment, layout, code)
    key = MeshKey(OUTLINES, depth_only, POSITIONS_ONLY, material, False, False, False)
    queue.free(code.create_pipeline(queue, _describe(pipelines, key)))


def _describe(pipelines: Pipelines, key: MeshKey) -> Pipeline:
    purpose, (pass_defines, layout, targets), material = key.purpose, key.pass_key, key.material
    traits = material.traits
    defines = (*pass_defines, *key.vertices.defines, *material.defines)
    defines += ("SKINNED",) * key.skinned + ("CUT_OUT",) * bool(material.source) + ("CASTS_SHADOW",) * purpose.casts
    defines += (f"POSITION_ORIGIN vec3{key.origin}",) if key.origin else ()
    has_faces = "TRIANGLES" in key.vertices.defines  # wide points and lines are drawn as triangles too
    unindexed = purpose.numbers_faces and has_faces
    defines += ("UNINDEXED",) * unindexed + ("MULTISAMPLED",) * (targets.samples > 1)
    vertex, fragment = _sources(pipelines, material, defines)
    blend = "mix" if traits.shader_needs & Needs.SHADOW_CATCHER else traits.blend
    return Pipeline(
        label=material.code.name if material.code else " ".join(("mesh", *material.defines)).lower(),
        vertex=vertex,
        fragment=fragment,
        targets=targets,
        groups=(layout, material.layout, _SHAPES * key.morphed + _TRIANGLES * unindexed),
        vertex_layouts=(key.vertices.layout, _TRANSFORMS, _INSTANCE_DATA),
        topology=key.vertices.topology,
        cull="none" if purpose.casts or not has_faces else traits.cull,
        clockwise=key.mirrored,
        blend=_BLENDS[blend] if purpose.shades else None,
        depth_compare="greater_equal" if traits.depth_test or purpose.casts or purpose.peels else "always",
        write_depth=(traits.depth_write or not purpose.shades) and not purpose.keeps_depth,
        depth_bias=_FACE_OFFSET if purpose.offsets_faces and has_faces else None,
        clip_distances=2 * ("CLIP_TO_VIEW" in pass_defines),
    )


def _sources(pipelines: Pipelines, material: MaterialKey, defines: tuple[str, ...]) -> tuple[str, str]:
    code, compose = material.code, pipelines.compose
    if code is None:
        return compose("mesh.vert", defines), compose("mesh.frag", defines, material=material.source)
    if not code.is_surface:
        return compose("program.vert", defines, custom=code.vertex), compose(
            "program.frag", defines, custom=code.fragment
        )
    instead = {f"standard_{part}.glsl": f'#include "custom_{part}.glsl"' for part in ("vertex", "surface")}
    extended = read_source("standard_surface.glsl") if material.extended else ""
    return (
        compose("mesh.vert", defines, custom=code.vertex, **instead),
        compose("mesh.frag", defines, custom=code.fragment, material=material.extended, extended=extended, **instead),
    )
