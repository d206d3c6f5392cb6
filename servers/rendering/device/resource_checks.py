"""What is wrong with a resource's description, for `ValidatingDevice`. Each problem is a cause and a remedy."""

from collections import Counter
from collections.abc import Iterator

from .interface import Capabilities, Resource
from .pipeline import ComputePipeline, Pipeline, VertexFormat
from .resources import AccelerationStructure, Buffer, Format, Texture, TextureUsage

# What both Vulkan 1.2 and OpenGL ES 3.0 promise, where no capability announces more.
MAX_GROUPS = 4
MAX_UNIFORM_BLOCKS = 12  # in one stage
MAX_STORAGE_IMAGES = 4
MAX_COLOR_TARGETS = 4
MAX_ATTRIBUTES = 16
MAX_STRIDE = 2048
MAX_CLIP_DISTANCES = 8
MAX_WORKGROUPS = 65535  # along each axis

ATTRIBUTE_SIZES: dict[VertexFormat, int] = {
    "float": 4,
    "vec2": 8,
    "vec3": 12,
    "vec4": 16,
    "uint16x4": 8,
    "uint": 4,
    "uvec4": 16,
}
UNFILTERED = frozenset({Format.R32F, Format.RG32F, Format.RGBA32F, Format.R32UI, Format.RGBA32UI})


def resource_problems(resource: Resource, capabilities: Capabilities) -> Iterator[str]:
    if isinstance(resource, Buffer):
        if resource.size < 0:
            yield f"its size is {resource.size}. Give it 0 bytes or more."
        if resource.usage == "storage" and not capabilities.compute:
            yield "this device has no storage buffers. Ask `Capabilities.compute` first."
        if resource.usage == "storage" and resource.size > (most := capabilities.max_storage_size):
            yield f"its size is {resource.size}, and this device binds {most}. Split it."
    elif isinstance(resource, Texture):
        yield from _texture(resource, capabilities)
    elif isinstance(resource, AccelerationStructure):
        yield from _structure(resource, capabilities)
    else:
        yield from _bindings(resource, capabilities)
        if isinstance(resource, Pipeline):
            yield from _targets(resource, capabilities)
            yield from _vertex_input(resource, capabilities)
        elif not capabilities.compute:
            yield "this device has no compute shaders. Ask `Capabilities.compute` first."


def _texture(texture: Texture, capabilities: Capabilities) -> Iterator[str]:
    size, usage, kind = texture.size, texture.usage, texture.kind
    if min(size) < 1 or max(size) > capabilities.max_texture_size:
        yield f"its size is {size}. Keep each side from 1 to {capabilities.max_texture_size}."
    least, most = {"2d": (1, 1), "cube": (6, 6)}.get(kind, (1, capabilities.max_texture_layers))
    if not least <= texture.layers <= most:
        yield f"it has {texture.layers} layers. Give a texture of the kind {kind!r} from {least} to {most}."
    if kind == "cube" and size[0] != size[1]:
        yield f"its faces are {size}. Make them square."
    if not 1 <= texture.mips <= (most := 1 if kind == "3d" else int(max(size)).bit_length()):
        yield f"it has {texture.mips} mip levels. Give it from 1 to {most}."
    if TextureUsage.TARGET in usage:
        if kind == "3d":
            yield "a 3D texture cannot be drawn to. Use an array."
        yield from _drawable(texture.format, texture.samples, capabilities)
    if texture.samples > 1 and (TextureUsage.TARGET not in usage or kind != "2d" or texture.mips > 1):
        yield "it is multisampled. Make it a 2D target with one level."
    if TextureUsage.STORAGE in usage and not capabilities.compute:
        yield "this device has no storage images. Ask `Capabilities.compute` first."


def _structure(structure: AccelerationStructure, capabilities: Capabilities) -> Iterator[str]:
    boxes, instances = structure.boxes, structure.instances
    if not capabilities.ray_queries:
        yield "this device has no ray queries. Ask `Capabilities.ray_queries` first."
    if (boxes is None) == (instances is None):
        yield "it has both boxes and instances, or neither. Give it one of them."
    if boxes is not None and not (boxes[:, 0] <= boxes[:, 1]).all():
        yield "a box is inside out, or NaN. Give the lowest corner first."
    if instances and any(mesh.boxes is None for mesh in instances.meshes):
        yield "it holds a top-level structure. Give it instances of boxes."


def _drawable(format: Format, samples: int, capabilities: Capabilities) -> Iterator[str]:
    if format not in capabilities.sample_counts:
        yield f"this device cannot draw to {format.name}. Choose a format in `Capabilities.sample_counts`."
    elif samples not in (counts := capabilities.sample_counts[format]):
        yield f"this device cannot draw to {format.name} with {samples} samples. Use one of {counts}."


def _bindings(pipeline: Pipeline | ComputePipeline, capabilities: Capabilities) -> Iterator[str]:
    bindings = [binding for layout in pipeline.groups for binding in layout]
    kinds, names = Counter(kind for _, kind in bindings), Counter(name for name, _ in bindings)
    computes = isinstance(pipeline, ComputePipeline)
    if len(pipeline.groups) > MAX_GROUPS:
        yield f"it has {len(pipeline.groups)} bind groups. Merge them into {MAX_GROUPS}."
    yield from (f"it binds {name!r} {count} times. Bind each name once." for name, count in names.items() if count > 1)
    for stage, own in ("vertex", "vertex_texture"), ("compute" if computes else "fragment", "fragment_texture"):
        if (count := kinds["texture"] + kinds[own]) > capabilities.max_texture_units:
            yield (
                f"its {stage} stage sees {count} textures, and this device allows {capabilities.max_texture_units}. "
                "Bind fewer, or give each `Sampled` the one stage that reads it."
            )
    if kinds["uniforms"] > MAX_UNIFORM_BLOCKS:
        yield f"each stage sees {kinds['uniforms']} uniform blocks. Merge them into {MAX_UNIFORM_BLOCKS}."
    if kinds["image"] > MAX_STORAGE_IMAGES * computes:
        yield f"it binds {kinds['image']} storage images. Bind up to {MAX_STORAGE_IMAGES}, to a compute pipeline."
    if kinds["structure"] and (computes or not capabilities.ray_queries):
        yield "it binds an acceleration structure. Bind one to a fragment shader, with `Capabilities.ray_queries`."
    if kinds["storage"] > (most := capabilities.max_storage_buffers) * computes:
        yield f"it binds {kinds['storage']} storage buffers. Bind up to {most}, to a compute pipeline."


def _targets(pipeline: Pipeline, capabilities: Capabilities) -> Iterator[str]:
    colors, depth, samples = pipeline.targets
    if len(colors) > MAX_COLOR_TARGETS:
        yield f"it has {len(colors)} colour targets. Draw to {MAX_COLOR_TARGETS} at most in one pass."
    if any(format.is_depth for format in colors) or (depth and not depth.is_depth):
        yield "a depth format stands for colour, or the reverse. Correct its `targets`."
    for format in filter(None, (*colors, depth)):
        yield from _drawable(format, samples, capabilities)
        if pipeline.blend and format in UNFILTERED:
            yield f"it blends into {format.name}, which not every device can. Use RGBA16F, or do not blend."


def _vertex_input(pipeline: Pipeline, capabilities: Capabilities) -> Iterator[str]:
    free = set(range(MAX_ATTRIBUTES))
    for stride, attributes, _ in pipeline.vertex_layouts:
        if not 0 < stride <= MAX_STRIDE:
            yield f"a vertex layout has a stride of {stride}. Keep it from 1 to {MAX_STRIDE}."
        for location, format, offset in attributes:
            if location not in free:
                yield f"attribute {location} is taken or out of range. Use each location below {MAX_ATTRIBUTES} once."
            free.discard(location)
            if not 0 <= offset <= stride - ATTRIBUTE_SIZES[format]:
                yield f"attribute {location} lies outside its stride of {stride} bytes. Correct its offset."
    if pipeline.clip_distances > (most := MAX_CLIP_DISTANCES * capabilities.clip_distances):
        yield f"it has {pipeline.clip_distances} clip distances, and this device {most}. Clip in the fragment shader."
