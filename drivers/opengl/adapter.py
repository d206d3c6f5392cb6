"""What a context's driver is, and what it can do."""

import re

from ...core.dataclass import dataclass
from ...servers.rendering.device.interface import Adapter, AdapterType, Capabilities, spelled_uuid
from ...servers.rendering.device.resources import Format
from .. import late_depth
from . import enums as GL
from .api import Functions, ffi, integer, text
from .conversions import FORMATS

# OpenGL does not tell an adapter's type, so its name has to. The first match counts.
_TYPES_BY_NAME = (
    (r"llvmpipe|softpipe|swrast|swiftshader|software|basic render|gdi generic", AdapterType.CPU),
    (r"virgl|svga3d|vmware|parallels|virtualbox", AdapterType.VIRTUAL),
    (r"tegra|radeon(\(tm\))? (graphics|vega \d\b|\d+m)", AdapterType.INTEGRATED),
    (r"nvidia|geforce|quadro|tesla|radeon|\bamd\b|\barc(\(tm\))? [ab]\d", AdapterType.DISCRETE),
    (r"intel|apple|mali|adreno|powervr|v3d", AdapterType.INTEGRATED),
)
# Wine lists these extensions of OpenGL ES, and hides their functions.
_ES_FUNCTIONS = {
    "GL_EXT_clip_control": "ClipControlEXT",
    "GL_EXT_disjoint_timer_query": "QueryCounterEXT",
    "GL_KHR_debug": "DebugMessageCallbackKHR",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Features:
    """How a context differs from the common part of OpenGL 3.3 and OpenGL ES 3.0."""

    es: bool
    clip_control: bool
    debug_output: bool
    invalidation: bool
    late_depth_test: late_depth.LateDepthTest | None  # if that is quicker with multisampling
    max_anisotropy: int
    timestamps: bool
    vertex_bindings: bool


def adapter_type(name: str) -> AdapterType:
    return next((kind for pattern, kind in _TYPES_BY_NAME if re.search(pattern, name.lower())), AdapterType.OTHER)


def describe(gl: Functions, index: int, *, es: bool) -> tuple[Adapter, Features]:
    """Query the current context."""
    name, version = text(gl.GetString(GL.RENDERER)), text(gl.GetString(GL.VERSION))
    parts = re.match(r"(OpenGL ES\S* )?(\d+)\.(\d+)\S*\s*(?:\(.*?\)\s*)?(.*)", version)
    is_es, major, minor, driver = parts.groups() if parts else (None, "0", "0", "")
    api = f"OpenGL{' ES' if is_es else ''} {major}.{minor}"
    number = int(major), int(minor)
    recent = bool(is_es) == es and number >= ((3, 0) if es else (3, 3))
    extensions = _extensions(gl, es) if recent else set()

    problem = ""
    if not recent:
        problem = f"It offers {api}, and Vitrail needs {'OpenGL ES 3.0' if es else 'OpenGL 3.3'}. Update its driver."
    elif es and "GL_EXT_color_buffer_float" not in extensions:
        problem = (
            "It cannot draw to floating-point textures (GL_EXT_color_buffer_float). "
            "Update its driver, or use --rendering-driver opengl3."
        )
    adapter = Adapter(
        index=index,
        name=name,
        type=adapter_type(name),
        api=api,
        driver=driver or text(gl.GetString(GL.VENDOR)),
        capabilities=None if problem else _capabilities(gl, extensions, es=es),
        problem=problem,
        uuid=_uuid(gl) if extensions & {"GL_EXT_memory_object", "GL_EXT_semaphore"} else "",
    )
    anisotropic = extensions & {"GL_EXT_texture_filter_anisotropic", "GL_ARB_texture_filter_anisotropic"}
    can_be_late = number >= (3, 1) if es else "GL_ARB_shader_stencil_export" in extensions
    late = late_depth.BY_STORE if es else late_depth.BY_STENCIL_EXPORT
    return adapter, Features(
        es=es,
        clip_control=("GL_EXT_clip_control" if es else "GL_ARB_clip_control") in extensions,
        debug_output="GL_KHR_debug" in extensions,
        invalidation=es or "GL_ARB_invalidate_subdata" in extensions,
        late_depth_test=late if can_be_late and late_depth.helps(name) else None,
        max_anisotropy=integer(gl.GetIntegerv, GL.MAX_TEXTURE_MAX_ANISOTROPY) if anisotropic else 1,
        timestamps=recent and (not es or "GL_EXT_disjoint_timer_query" in extensions) and _timestamp_bits(gl, es) > 0,
        vertex_bindings=number >= (3, 1) if es else "GL_ARB_vertex_attrib_binding" in extensions,
    )


def _extensions(gl: Functions, es: bool) -> set[str]:
    listed = {text(gl.GetStringi(GL.EXTENSIONS, index)) for index in range(integer(gl.GetIntegerv, GL.NUM_EXTENSIONS))}
    return listed - {extension for extension, function in _ES_FUNCTIONS.items() if es and not gl.has(function)}


def _uuid(gl: Functions) -> str:
    uuid = ffi.new("uint8_t[16]")
    if gl.has("GetUnsignedBytei_vEXT"):
        gl.GetUnsignedBytei_vEXT(GL.DEVICE_UUID, 0, uuid)
        gl.GetError()  # Mesa refuses the call before OpenGL ES 3.2
    return spelled_uuid(bytes(uuid))


def _timestamp_bits(gl: Functions, es: bool) -> int:
    return integer(gl.GetQueryivEXT if es else gl.GetQueryiv, GL.TIMESTAMP, GL.QUERY_COUNTER_BITS)


def _capabilities(gl: Functions, extensions: set[str], *, es: bool) -> Capabilities:
    def least(*limits: int) -> int:
        return min(integer(gl.GetIntegerv, limit) for limit in limits)

    def sample_counts(format: Format) -> tuple[int, ...]:
        if format.is_integer:
            return (1,)
        if not es and "GL_ARB_internalformat_query" not in extensions:
            return tuple(1 << power for power in range(least(GL.MAX_SAMPLES).bit_length()))
        counts = ffi.new("int[16]")
        gl.GetInternalformativ(GL.RENDERBUFFER, FORMATS[format].internal, GL.SAMPLES, len(counts), counts)
        return tuple(sorted({1, *counts} - {0}))

    return Capabilities(
        max_texture_size=least(
            GL.MAX_TEXTURE_SIZE, GL.MAX_CUBE_MAP_TEXTURE_SIZE, GL.MAX_RENDERBUFFER_SIZE, GL.MAX_VIEWPORT_DIMS
        ),
        max_texture_layers=least(GL.MAX_ARRAY_TEXTURE_LAYERS),
        max_texture_units=min(
            least(GL.MAX_TEXTURE_IMAGE_UNITS, GL.MAX_VERTEX_TEXTURE_IMAGE_UNITS),
            least(GL.MAX_COMBINED_TEXTURE_IMAGE_UNITS) // 2,  # both stages may have that many of their own
        ),
        max_uniform_size=least(GL.MAX_UNIFORM_BLOCK_SIZE),
        sample_counts={format: sample_counts(format) for format in Format if format is not Format.RGBA8_SRGB},
        subpixel_bits=least(GL.SUBPIXEL_BITS),
        compute=False,
        clip_distances=not es,
    )
