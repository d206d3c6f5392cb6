"""Pipelines: shaders with all the state that they draw with.

Shaders are GLSL ES 3.00 with no `#version` or default precision. The driver prepends those, and these macros:

    UNIFORMS(Name) { ... } instance;   a std140 block, bound by the name that it has in the pipeline's layouts
    TEXTURE(sampler2D, name);          a sampled texture, likewise
    IMAGE(r32ui, uimage2D, name);      a write-only storage image, likewise; compute shaders are GLSL 4.50
    STORAGE(Name) { ... };             a std430 block of a compute shader, likewise; `readonly` may come before it
    ACCELERATION_STRUCTURE(name);      likewise; the fragment shader then has the basic calls of GL_EXT_ray_query
    VARYING(n)                         before `in` or `out` between the stages; n is below 15
    VARYING_2D(n)                      the same, but cheaper, where w is 1 and no vertex lies outside the viewport:
                                       Mesa's software clipper garbles `noperspective` values
    VERTEX_ID                          the vertex's index in its buffer binding
    POINT_COORD                        `gl_PointCoord`, from the picture's top left
    EMIT_POSITION(clip)                writes `gl_Position`, from the interface's clip space

A binding may go unused by the shaders. A vertex shader that draws points writes `gl_PointSize`.
"""

from typing import Literal, NamedTuple

from ....core.dataclass import dataclass
from .resources import BindingKind, Compare, Format

Topology = Literal["points", "lines", "triangles"]
BlendFactor = Literal["zero", "one", "one_minus_src_alpha", "dst_color"]
VertexFormat = Literal["float", "vec2", "vec3", "vec4", "uint16x4", "uint", "uvec4"]  # the last 3: integers


class Binding(NamedTuple):
    """One entry of a bind group layout, by its name in the shader."""

    name: str
    kind: BindingKind


BindLayout = tuple[Binding, ...]


class VertexAttribute(NamedTuple):
    """A vertex shader input, at a byte offset within its layout's stride."""

    location: int
    format: VertexFormat
    offset: int


class VertexLayout(NamedTuple):
    """How attributes are read from one vertex buffer."""

    stride: int
    attributes: tuple[VertexAttribute, ...]  # may hold more than the shader reads
    per_instance: bool = False


class Blend(NamedTuple):
    """A blend state: source * factor + destination * factor, for every colour target."""

    source: BlendFactor
    destination: BlendFactor
    source_alpha: BlendFactor
    destination_alpha: BlendFactor


PREMULTIPLIED_OVER = Blend("one", "one_minus_src_alpha", "one", "one_minus_src_alpha")


class DepthBias(NamedTuple):
    """Added to a triangle's depth: so many of the depth buffer's steps, and so many pixels' worth of its slope."""

    constant: float
    slope: float


class TargetLayout(NamedTuple):
    """The formats of a render pass, which its pipelines share."""

    colors: tuple[Format, ...]
    depth: Format | None = None
    samples: int = 1


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Pipeline:
    """A graphics pipeline: shaders and fixed-function state. Its identity is its handle."""

    label: str
    vertex: str
    fragment: str
    targets: TargetLayout
    groups: tuple[BindLayout, ...] = ()  # 4 at most; one may be empty
    vertex_layouts: tuple[VertexLayout, ...] = ()
    topology: Topology = "triangles"
    cull: Literal["none", "back", "front"] = "none"
    clockwise: bool = False
    blend: Blend | None = None
    depth_compare: Compare = "always"
    write_depth: bool = False
    depth_bias: DepthBias | None = None
    clip_distances: int = 0  # how many of `gl_ClipDistance` the vertex shader writes, if the device has them


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class ComputePipeline:
    """A compute shader with its bind group layouts. It needs `Capabilities.compute`."""

    label: str
    source: str
    groups: tuple[BindLayout, ...]
