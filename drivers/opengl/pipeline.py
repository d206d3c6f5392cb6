"""Pipelines: a linked program, and the calls that set its fixed state."""

from collections.abc import Callable
from contextlib import ExitStack
from itertools import count
from typing import NamedTuple

from ...core.errors import ShaderError
from ...servers.rendering.device.pipeline import Pipeline
from .. import late_depth
from . import enums as GL
from .adapter import Features
from .api import Functions, ffi, integer, text
from .calls import Call
from .conversions import BLEND_FACTORS, COMPARES, TOPOLOGIES

_MACROS = """\
#define UNIFORMS(name) layout(std140) uniform name
#define TEXTURE(type, name) uniform type name
#define VARYING(n)
#define VERTEX_ID gl_VertexID
"""
# Of gl_PointCoord and gl_FragCoord, ANGLE turns only the one that a shader names first the right way up.
# In a framebuffer object, gl_FragCoord needs no turning.
_POINT_COORD = """\
vec2 vitrail_point_coord() { return vec2(gl_PointCoord.x, 1.0 - gl_PointCoord.y); }
#define POINT_COORD vitrail_point_coord()
"""
_EMIT_UNCHANGED = "#define EMIT_POSITION(clip) gl_Position = (clip)\n"
# Without clip control, depth runs from -1 to 1. The conversion rounds away what reversed depth gains in precision.
_EMIT_CONVERTED = """\
vec4 vitrail_to_gl_clip(vec4 clip) { return vec4(clip.xy, 2.0 * clip.z - clip.w, clip.w); }
#define EMIT_POSITION(clip) gl_Position = vitrail_to_gl_clip(clip)
"""
_ES_TYPES = (
    "float",
    "int",
    *(f"{scalar}sampler{shape}" for scalar in ("", "i", "u") for shape in ("2D", "2DArray", "3D", "Cube")),
    *(f"sampler{shape}Shadow" for shape in ("2D", "2DArray", "Cube")),
)


class LinkedPipeline(NamedTuple):
    program: int
    mode: int
    state: frozenset[Call]  # in any order; each function and switch occurs once at most
    slots: tuple[tuple[int, ...], ...]  # the uniform buffer binding or texture unit of each group's members


class Pipelines:
    def __init__(self, gl: Functions, features: Features) -> None:
        self._gl = gl
        self._features = features
        self.linked: dict[Pipeline, LinkedPipeline] = {}

    def create(self, pipeline: Pipeline) -> None:
        gl = self._gl
        with ExitStack() as undo:
            program = gl.CreateProgram()
            undo.callback(gl.DeleteProgram, program)
            vertex, fragment = _stage_sources(pipeline, self._features)
            self._attach(program, GL.VERTEX_SHADER, vertex, f"The vertex shader of {pipeline.label!r}")
            self._attach(program, GL.FRAGMENT_SHADER, fragment, f"The fragment shader of {pipeline.label!r}")
            gl.LinkProgram(program)
            if not integer(gl.GetProgramiv, program, GL.LINK_STATUS):
                log = _info_log(gl.GetProgramiv, gl.GetProgramInfoLog, program)
                raise ShaderError(f"The shaders of {pipeline.label!r} did not link:\n{log}")
            slots = self._assign_slots(program, pipeline)
            self.linked[pipeline] = LinkedPipeline(program, TOPOLOGIES[pipeline.topology], _state(gl, pipeline), slots)
            undo.pop_all()

    def free(self, pipeline: Pipeline) -> None:
        if linked := self.linked.pop(pipeline, None):
            self._gl.DeleteProgram(linked.program)

    def _attach(self, program: int, stage: int, source: str, subject: str) -> None:
        gl = self._gl
        shader = gl.CreateShader(stage)
        gl.AttachShader(program, shader)
        gl.DeleteShader(shader)  # it lasts as long as the program
        # Some compilers refuse other characters than ASCII even in comments, where alone they may occur.
        code = ffi.new("char[]", source.encode("ascii", "replace"))
        gl.ShaderSource(shader, 1, [code], ffi.NULL)
        gl.CompileShader(shader)
        if not integer(gl.GetShaderiv, shader, GL.COMPILE_STATUS):
            raise ShaderError(f"{subject} did not compile:\n{_info_log(gl.GetShaderiv, gl.GetShaderInfoLog, shader)}")

    def _assign_slots(self, program: int, pipeline: Pipeline) -> tuple[tuple[int, ...], ...]:
        """Number the bindings in order, used or not, so that pipelines agree on the leading groups that they share."""
        gl = self._gl
        gl.UseProgram(program)
        blocks, units = count(), count()

        def assign(name: str, kind: str) -> int:
            if kind != "uniforms":
                slot = next(units)
                gl.Uniform1i(gl.GetUniformLocation(program, name.encode()), slot)  # ignored if it is unused
            else:
                slot = next(blocks)
                if (block := gl.GetUniformBlockIndex(program, name.encode())) != GL.INVALID_INDEX:
                    gl.UniformBlockBinding(program, block, slot)
            return slot

        slots = tuple(tuple(assign(*binding) for binding in layout) for layout in pipeline.groups)
        gl.UseProgram(0)
        return slots


def _stage_sources(pipeline: Pipeline, features: Features) -> tuple[str, str]:
    late = features.late_depth_test if late_depth.suits(pipeline) else None
    prelude = _prelude(features, es_version=310 if late else 300)
    fragment = f"{prelude}{_POINT_COORD * ('POINT_COORD' in pipeline.fragment)}#line 1\n{pipeline.fragment}"
    return f"{prelude}#line 1\n{pipeline.vertex}", late.around(fragment) if late else fragment


def _prelude(features: Features, es_version: int) -> str:
    if features.es:
        version = f"#version {es_version} es\n#define VARYING_2D(n)\n" + "".join(
            f"precision highp {name};\n" for name in _ES_TYPES
        )
    else:
        version = "#version 330 core\n#define VARYING_2D(n) noperspective\n"
    return version + _MACROS + (_EMIT_UNCHANGED if features.clip_control else _EMIT_CONVERTED)


def _info_log(get: Callable[..., None], get_log: Callable[..., None], name: int) -> str:
    log = ffi.new("char[]", integer(get, name, GL.INFO_LOG_LENGTH) + 1)
    get_log(name, len(log), ffi.NULL, log)
    return text(log).strip()


def _state(gl: Functions, pipeline: Pipeline) -> frozenset[Call]:
    def switch(capability: int, on: bool) -> Call:
        return gl.Enable if on else gl.Disable, (capability,)

    calls: list[Call] = [
        switch(GL.CULL_FACE, pipeline.cull != "none"),
        switch(GL.DEPTH_TEST, pipeline.write_depth or pipeline.depth_compare != "always"),
        switch(GL.BLEND, pipeline.blend is not None),
        switch(GL.POLYGON_OFFSET_FILL, pipeline.depth_bias is not None),
        (gl.CullFace, (GL.FRONT if pipeline.cull == "front" else GL.BACK,)),
        (gl.FrontFace, (GL.CCW if pipeline.clockwise else GL.CW,)),  # OpenGL sees the picture upside down
        (gl.DepthFunc, (COMPARES[pipeline.depth_compare],)),
        (gl.DepthMask, (pipeline.write_depth,)),
    ]
    if pipeline.blend:
        calls.append((gl.BlendFuncSeparate, tuple(BLEND_FACTORS[factor] for factor in pipeline.blend)))
    if pipeline.depth_bias:
        calls.append((gl.PolygonOffset, (pipeline.depth_bias.slope, pipeline.depth_bias.constant)))
    return frozenset(calls)
