"""The device interface's terms in OpenGL's."""

from typing import NamedTuple

from ...servers.rendering.device.pipeline import BlendFactor, Topology, VertexFormat
from ...servers.rendering.device.resources import Compare, Filter, Format, Wrap
from . import enums as GL


class PixelFormat(NamedTuple):
    internal: int
    channels: int
    scalar: int


class AttributeFormat(NamedTuple):
    components: int
    scalar: int
    integer: bool = False


FORMATS = {
    Format.R8: PixelFormat(GL.R8, GL.RED, GL.UNSIGNED_BYTE),
    Format.RGBA8: PixelFormat(GL.RGBA8, GL.RGBA, GL.UNSIGNED_BYTE),
    Format.RGBA8_SRGB: PixelFormat(GL.SRGB8_ALPHA8, GL.RGBA, GL.UNSIGNED_BYTE),
    Format.RG11B10F: PixelFormat(GL.R11F_G11F_B10F, GL.RGB, GL.UNSIGNED_INT_10F_11F_11F_REV),
    Format.RGBA16F: PixelFormat(GL.RGBA16F, GL.RGBA, GL.HALF_FLOAT),
    Format.R32F: PixelFormat(GL.R32F, GL.RED, GL.FLOAT),
    Format.RG32F: PixelFormat(GL.RG32F, GL.RG, GL.FLOAT),
    Format.RGBA32F: PixelFormat(GL.RGBA32F, GL.RGBA, GL.FLOAT),
    Format.R32UI: PixelFormat(GL.R32UI, GL.RED_INTEGER, GL.UNSIGNED_INT),
    Format.RGBA32UI: PixelFormat(GL.RGBA32UI, GL.RGBA_INTEGER, GL.UNSIGNED_INT),
    Format.DEPTH32F: PixelFormat(GL.DEPTH_COMPONENT32F, GL.DEPTH_COMPONENT, GL.FLOAT),
}
FILTERABLE = frozenset({Format.R8, Format.RGBA8, Format.RGBA8_SRGB, Format.RG11B10F, Format.RGBA16F})

TEXTURE_TARGETS = {"2d": GL.TEXTURE_2D, "array": GL.TEXTURE_2D_ARRAY, "cube": GL.TEXTURE_CUBE_MAP, "3d": GL.TEXTURE_3D}

FILTERS: dict[tuple[Filter, Filter | None], int] = {  # within a level, and between levels
    ("nearest", None): GL.NEAREST,
    ("linear", None): GL.LINEAR,
    ("nearest", "nearest"): GL.NEAREST_MIPMAP_NEAREST,
    ("linear", "nearest"): GL.LINEAR_MIPMAP_NEAREST,
    ("nearest", "linear"): GL.NEAREST_MIPMAP_LINEAR,
    ("linear", "linear"): GL.LINEAR_MIPMAP_LINEAR,
}

WRAPS: dict[Wrap, int] = {"repeat": GL.REPEAT, "mirror": GL.MIRRORED_REPEAT, "clamp": GL.CLAMP_TO_EDGE}

COMPARES: dict[Compare, int] = {
    "never": GL.NEVER,
    "less": GL.LESS,
    "less_equal": GL.LEQUAL,
    "equal": GL.EQUAL,
    "not_equal": GL.NOTEQUAL,
    "greater_equal": GL.GEQUAL,
    "greater": GL.GREATER,
    "always": GL.ALWAYS,
}

BLEND_FACTORS: dict[BlendFactor, int] = {
    "zero": GL.ZERO,
    "one": GL.ONE,
    "one_minus_src_alpha": GL.ONE_MINUS_SRC_ALPHA,
    "dst_color": GL.DST_COLOR,
}

TOPOLOGIES: dict[Topology, int] = {"points": GL.POINTS, "lines": GL.LINES, "triangles": GL.TRIANGLES}

INDEX_TYPES = {2: GL.UNSIGNED_SHORT, 4: GL.UNSIGNED_INT}

ATTRIBUTE_FORMATS: dict[VertexFormat, AttributeFormat] = {
    "float": AttributeFormat(1, GL.FLOAT),
    "vec2": AttributeFormat(2, GL.FLOAT),
    "vec3": AttributeFormat(3, GL.FLOAT),
    "vec4": AttributeFormat(4, GL.FLOAT),
    "uvec4": AttributeFormat(4, GL.UNSIGNED_INT, integer=True),
    "uint16x4": AttributeFormat(4, GL.UNSIGNED_SHORT, integer=True),
    "uint": AttributeFormat(1, GL.UNSIGNED_INT, integer=True),
}
