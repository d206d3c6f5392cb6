"""Makes the interface's GLSL into Vulkan's."""

from ...servers.rendering.device.pipeline import BindLayout, ComputePipeline, Pipeline
from .. import late_depth
from . import old_lavapipe
from .compiler import Stage

_PRELUDE = """\
#version 450
#define UNIFORMS(name) layout(std140, PLACE_OF_##name) uniform name
#define TEXTURE(type, name) layout(PLACE_OF_##name) uniform type name
#define IMAGE(format, type, name) layout(format, PLACE_OF_##name) uniform writeonly type name
#define STORAGE(name) layout(std430, PLACE_OF_##name) buffer name
#define VARYING(n) layout(location = n)
#define VARYING_2D(n) layout(location = n) noperspective
#define VERTEX_ID gl_VertexIndex
#define POINT_COORD gl_PointCoord
#define EMIT_POSITION(clip) gl_Position = (clip)
"""
# GL_EXT_ray_query, from its SPIR-V. The extension itself needs GLSL 4.60, after which the glslang that we ship for
# Linux reads freed memory as the process exits, and may crash it.
_RAY_QUERIES = """\
#extension GL_EXT_spirv_intrinsics : require
#define RAY_QUERY_OP(number) extensions = ["SPV_KHR_ray_query"], capabilities = [4472], id = number
#define rayQueryEXT spirv_type(RAY_QUERY_OP(4472))
#define accelerationStructureEXT spirv_type(RAY_QUERY_OP(5341))
#define ACCELERATION_STRUCTURE(name) layout(PLACE_OF_##name) uniform accelerationStructureEXT name
spirv_instruction(id = 4473) void rayQueryInitializeEXT(
    spirv_by_reference rayQueryEXT, accelerationStructureEXT, uint, uint, vec3, float, vec3, float);
spirv_instruction(id = 4475) void rayQueryGenerateIntersectionEXT(spirv_by_reference rayQueryEXT, float);
spirv_instruction(id = 4477) bool rayQueryProceedEXT(spirv_by_reference rayQueryEXT);
spirv_instruction(id = 6019) int ray_query_custom_index(spirv_by_reference rayQueryEXT, int);
spirv_instruction(id = 6023) int ray_query_primitive_index(spirv_by_reference rayQueryEXT, int);
#define rayQueryGetIntersectionInstanceCustomIndexEXT(query, committed) ray_query_custom_index(query, int(committed))
#define rayQueryGetIntersectionPrimitiveIndexEXT(query, committed) ray_query_primitive_index(query, int(committed))
#define gl_RayFlagsNoneEXT 0u
"""


def with_prelude(source: str, groups: tuple[BindLayout, ...]) -> str:
    places = "".join(
        f"#define PLACE_OF_{binding.name} set = {number}, binding = {index}\n"
        for number, group in enumerate(groups)
        for index, binding in enumerate(group)
    )
    return f"{_PRELUDE}{places}#line 1\n{source}"


def stage_sources(
    pipeline: Pipeline | ComputePipeline, *, is_old_lavapipe: bool, tests_depth_late: bool
) -> dict[Stage, str]:
    """What the compiler is given."""

    def whole(source: str) -> str:
        return with_prelude(old_lavapipe.with_gaps(source) if is_old_lavapipe else source, pipeline.groups)

    if isinstance(pipeline, ComputePipeline):
        return {"compute": whole(pipeline.source)}
    fragment = whole(pipeline.fragment)
    if any(binding.kind == "structure" for group in pipeline.groups for binding in group):
        fragment = fragment.replace("\n", f"\n{_RAY_QUERIES}", 1)
    if tests_depth_late and late_depth.suits(pipeline):
        fragment = late_depth.BY_STENCIL_EXPORT.around(fragment)
    return {"vertex": whole(pipeline.vertex), "fragment": fragment}
