"""What is wrong with a command, given all that came before it, for `ValidatingDevice`.

Each problem is a cause and a remedy. Only the first is ever asked for, so a check may count on those above it.
"""

from collections.abc import Iterator, Set
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from ....core.arrays import Array
from .block_sizes import least_block_size
from .commands import (
    INDIRECT_SIZE,
    MAX_INDIRECT_VERTICES,
    Attachment,
    Command,
    Dispatch,
    Draw,
    GenerateMipmaps,
    Indices,
    Present,
    ReadTexture,
    RenderPass,
    WriteBuffer,
    WriteTexture,
)
from .interface import Capabilities, Resource
from .pipeline import ComputePipeline, Pipeline, TargetLayout
from .resource_checks import ATTRIBUTE_SIZES, MAX_WORKGROUPS, UNFILTERED
from .resources import (
    AccelerationStructure,
    BindGroup,
    Buffer,
    BufferUsage,
    Format,
    Rect,
    Sampled,
    Size,
    Texture,
    TextureUsage,
    binding_kind,
)

_NOT_LIVE = "was freed, or never created. Create it first, and free it after its last use."
_DISCARDED = "was last attached with `keep=False`, so its contents are lost. Keep it in that pass."


def name_of(resource: Resource) -> str:
    kind = "pipeline" if isinstance(resource, Pipeline | ComputePipeline) else type(resource).__name__.lower()
    return f"{kind} {resource.label!r}"


class _BufferSizes(NamedTuple):
    """The bytes that a pipeline reads from its buffers."""

    blocks: dict[str, int]  # by binding
    vertices: list[int]  # for each vertex layout, up to the end of its last attribute


class CommandChecker:
    """Checks commands, and tracks the resource state that the checks need."""

    def __init__(self, capabilities: Capabilities) -> None:
        self.live: set[Resource] = set()
        self._capabilities = capabilities
        self._buffer_sizes: dict[Resource, _BufferSizes] = {}
        self._index_bytes: dict[Resource, Array] = {}
        self._discarded: dict[Resource, frozenset[int]] = {}  # the layers that a pass did not keep

    def add(self, resource: Resource) -> None:
        self.live.add(resource)
        if isinstance(resource, Pipeline | ComputePipeline):
            self._buffer_sizes[resource] = _buffer_sizes(resource)
        elif isinstance(resource, Buffer) and resource.usage == "index":
            self._index_bytes[resource] = np.zeros(resource.size, np.uint8)

    def remove(self, resource: Resource) -> None:
        self.live.remove(resource)
        for table in self._buffer_sizes, self._index_bytes, self._discarded:
            table.pop(resource, None)

    def problems(self, command: Command) -> Iterator[str]:
        match command:
            case RenderPass():
                return self._render_pass(command)
            case WriteBuffer():
                return self._write_buffer(command)
            case WriteTexture():
                return self._write_texture(command)
            case GenerateMipmaps():
                return self._generate_mipmaps(command.texture)
            case Dispatch():
                return self._dispatch(command)
            case ReadTexture():
                return self._read(command)
            case Present():
                return self._present(command.texture)

    def track(self, command: Command, undo: ExitStack) -> None:
        """Note a valid command's effects. `undo` takes them back, should the submission fail."""
        if isinstance(command, WriteBuffer) and command.buffer in self._index_bytes:
            written = self._index_bytes[command.buffer][command.offset :][: command.data.nbytes]
            undo.callback(np.copyto, written, written.copy())
            written[:] = command.data.reshape(-1).view(np.uint8)
        elif isinstance(command, WriteTexture):
            self._mark(command.texture, command.layer, undo, kept=True)
        elif isinstance(command, Dispatch):
            for image in _storage_images(command):
                self._mark(image, 0, undo, kept=True)
        elif isinstance(command, RenderPass):
            for attachment in filter(None, (*command.colors, command.depth)):
                self._mark(attachment.texture, attachment.layer, undo, kept=attachment.keep)
                if attachment.resolve:
                    self._mark(attachment.resolve, 0, undo, kept=True)

    def _mark(self, texture: Texture, layer: int, undo: ExitStack, *, kept: bool) -> None:
        before = self._discarded.get(texture, frozenset())
        if (layer in before) == kept:
            self._discarded[texture] = before ^ {layer}
            undo.callback(self._discarded.__setitem__, texture, before)

    def _write_buffer(self, write: WriteBuffer) -> Iterator[str]:
        buffer, data, offset = write
        if buffer not in self.live:
            yield f"it {_NOT_LIVE}"
        if not data.flags.c_contiguous:
            yield "the array is not contiguous. Pass it through `np.ascontiguousarray`."
        if not 0 <= offset <= buffer.size - data.nbytes:
            yield f"{data.nbytes} bytes at {offset} lie outside its {buffer.size}. Write less, or make it larger."
        if buffer.stream and offset:
            yield f"it is a stream, and the write starts at {offset}. Start at 0, or do not make it a stream."

    def _write_texture(self, write: WriteTexture) -> Iterator[str]:
        texture, data, origin, layer, mip = write
        scalar, channels = texture.format.texel
        yield from self._copyable(texture)
        if data.dtype != scalar or data.shape[2:] != (channels,) or not data.flags.c_contiguous:
            yield f"the array is {data.dtype} {data.shape}. Give a contiguous {scalar.__name__} (H, W, {channels})."
        if not (0 <= layer < texture.layers and 0 <= mip < texture.mips):
            yield f"it has no level {mip} in layer {layer}. Stay below {texture.mips} and {texture.layers}."
        yield from _within("the area", (*origin, data.shape[1], data.shape[0]), texture.mip_size(mip))

    def _generate_mipmaps(self, texture: Texture) -> Iterator[str]:
        yield from self._copyable(texture, packed=True)
        if texture.format in UNFILTERED or texture.kind not in ("2d", "array"):
            yield "it is not a filterable 2D texture or array. Write its levels one by one."

    def _read(self, read: ReadTexture) -> Iterator[str]:
        texture, into, (scalar, channels) = read.texture, read.into, read.texture.format.texel
        yield from self._readable(texture)
        yield from _within("the area", read.area, texture.size)
        count = read.area[2] * read.area[3] * channels
        if into.dtype != scalar or into.size != count or not into.flags.writeable:
            yield f"the array is {into.dtype} {into.shape}. Give a writable one of {count} {scalar.__name__} values."

    def _present(self, texture: Texture) -> Iterator[str]:
        yield from self._readable(texture)
        if texture.format is not Format.RGBA8:
            yield f"it is {texture.format.name}. Draw it into an RGBA8 texture first."

    def _readable(self, texture: Texture) -> Iterator[str]:
        yield from self._copyable(texture)
        if texture.kind != "2d":
            yield f"it is of the kind {texture.kind!r}. Draw it into a 2D texture first."
        if self._discarded.get(texture):
            yield f"it {_DISCARDED}"

    def _copyable(self, texture: Texture, *, packed: bool = False) -> Iterator[str]:
        if texture not in self.live:
            yield f"it {_NOT_LIVE}"
        if texture.samples > 1:
            yield "it is multisampled. Use the texture that it is resolved to."
        if texture.format.is_depth or (texture.format is Format.RG11B10F and not packed):
            yield f"{texture.format.name} is never copied. Draw to it and sample it instead."

    def _dispatch(self, dispatch: Dispatch) -> Iterator[str]:
        yield from self._groups(dispatch.pipeline, dispatch.groups, _storage_images(dispatch))
        if not all(0 <= count <= MAX_WORKGROUPS for count in dispatch.workgroups):
            yield f"it has {dispatch.workgroups} workgroups. Keep each count from 0 to {MAX_WORKGROUPS}."

    def _render_pass(self, render_pass: RenderPass) -> Iterator[str]:
        _, colors, depth, draws = render_pass
        if not (attachments := (*colors, depth) if depth else colors):
            yield "it has no attachment. Give it a colour or a depth target."
        first = attachments[0].texture
        for index, attachment in enumerate(attachments):
            for problem in self._attachment(attachment, first, is_depth=index == len(colors)):
                yield f"its {name_of(attachment.texture)} {problem}"
        written = {texture for each in attachments for texture in (each.texture, each.resolve) if texture}
        formats = tuple(color.texture.format for color in colors)
        targets = TargetLayout(formats, depth.texture.format if depth else None, first.samples)

        valid: set[tuple[Pipeline, tuple[BindGroup, ...]]] = set()  # many draws share these
        for index, draw in enumerate(draws):
            problem = None
            if (bound := (draw.pipeline, draw.groups)) not in valid:
                valid.add(bound)
                problem = next(_same_targets(draw.pipeline, targets), None) or next(self._groups(*bound, written), None)
            if problem := problem or next(self._draw(draw, first.size), None):
                yield f"in draw {index}, with {name_of(draw.pipeline)}, {problem}"

    def _attachment(self, attachment: Attachment, first: Texture, *, is_depth: bool) -> Iterator[str]:
        texture, clear, layer, resolve, _ = attachment
        yield from self._usable(texture, TextureUsage.TARGET)
        if texture.format.is_depth != is_depth:
            yield f"is {texture.format.name}. Attach it as {'colour' if is_depth else 'depth'}."
        if (texture.size, texture.samples) != (first.size, first.samples):
            yield f"differs in size or samples from {name_of(first)}. Make them alike."
        if not 0 <= layer < texture.layers:
            yield f"has no layer {layer}. Stay below {texture.layers}."
        if clear is None and layer in self._discarded.get(texture, ()):
            yield _DISCARDED
        if clear is not None and len(clear) != (1 if is_depth else 4):
            yield f"is cleared to {clear}. Give four values for colour, and one for depth."
        if resolve:
            if texture.samples == 1 or is_depth:
                yield "is not a multisampled colour target. Take its `resolve` away."
            for problem in self._usable(resolve, TextureUsage.TARGET):
                yield f"is resolved to {name_of(resolve)}, which {problem}"
            if (resolve.size, resolve.format, resolve.samples) != (texture.size, texture.format, 1):
                yield f"cannot be resolved to {name_of(resolve)}. Give that the same size and format, and one sample."

    def _groups(
        self, pipeline: Pipeline | ComputePipeline, groups: tuple[BindGroup, ...], written: Set[Texture]
    ) -> Iterator[str]:
        if pipeline not in self.live:
            yield f"the pipeline {_NOT_LIVE}"
        if (given := list(map(len, groups))) != (wanted := list(map(len, pipeline.groups))):
            yield f"the bind groups have {given} members, and their layouts {wanted}. Fill each binding."
        for layout, group in zip(pipeline.groups, groups, strict=True):
            for (name, kind), member in zip(layout, group, strict=True):
                if binding_kind(member) != kind:
                    yield f"{name!r} is given a {binding_kind(member)!r} resource. Bind a {kind!r} one."
                if isinstance(member, Buffer) and kind == "storage":
                    resource, problems = member, self._holds(member, "storage", 0)
                elif isinstance(member, Buffer):
                    resource, problems = member, self._block(member, self._buffer_sizes[pipeline].blocks[name])
                elif isinstance(member, Sampled):
                    resource, problems = member.texture, self._sampled(member, written)
                elif isinstance(member, AccelerationStructure):
                    resource, problems = member, self._structure(member)
                else:
                    resource, problems = member, self._usable(member, TextureUsage.STORAGE)
                for problem in problems:
                    yield f"{name_of(resource)}, bound as {name!r}, {problem}"

    def _structure(self, structure: AccelerationStructure) -> Iterator[str]:
        if not structure.instances:
            yield "holds boxes. Bind one that holds instances."
        elif not self.live.issuperset((structure, *structure.instances.meshes)):
            yield f"or one that it holds, {_NOT_LIVE}"

    def _block(self, buffer: Buffer, size: int) -> Iterator[str]:
        yield from self._holds(buffer, "uniform", size)
        if size > (most := self._capabilities.max_uniform_size):
            yield f"fills a block of {size} bytes, and this device allows {most}. Put the data in a table."

    def _sampled(self, sampled: Sampled, written: Set[Texture]) -> Iterator[str]:
        texture = sampled.texture
        yield from self._usable(texture, TextureUsage.SAMPLED)
        if texture.samples > 1 and not self._capabilities.reads_samples:
            yield "is multisampled. Sample the texture that it is resolved to."
        if texture in written:
            yield "is sampled while it is written. Sample a copy, or write to another texture."
        if self._discarded.get(texture):
            yield _DISCARDED
        if sampled.sampler.compare and not texture.format.is_depth:
            yield "is not depth, yet its sampler compares. Use a plain sampler."

    def _draw(self, draw: Draw, size: Size) -> Iterator[str]:
        pipeline, _, count, vertices, indices, instances, first_instance, viewport, scissor, first_vertex, _ = draw
        if min(count, instances, first_instance, first_vertex) < 0:
            yield "a count, the first vertex or the first instance is negative. Start them at 0."
        if draw.indirect:
            yield from self._indirect(draw, *draw.indirect)
        if viewport and not 0 < min(viewport[2:]) <= max(viewport[2:]) <= self._capabilities.max_texture_size:
            yield f"the viewport is {viewport}. Keep each side from 1 to {self._capabilities.max_texture_size}."
        if scissor:
            yield from _within("the scissor", scissor, size)
        if len(vertices) != len(layouts := pipeline.vertex_layouts):
            yield f"there are {len(vertices)} vertex buffers for {len(layouts)} layouts. Give one for each."
        if indices:
            if first_vertex:
                yield "it has both indices and a first vertex. Move the indices' offset instead."
            yield from self._indices(indices, count)
            count = int(self._index_values(indices, count).max()) + 1 if count else 0
            if count == 256**indices.item_size:
                yield f"the index {count - 1} restarts the primitive on OpenGL ES. Use wider indices."
        for (buffer, offset), layout, last in zip(
            vertices, layouts, self._buffer_sizes[pipeline].vertices, strict=True
        ):
            rows = first_instance + instances if layout.per_instance else first_vertex + count
            end = offset + (rows - 1) * layout.stride + last if count and instances else 0
            if offset < 0:
                yield f"{name_of(buffer)} is read from byte {offset}. Start at 0 or later."
            for problem in self._holds(buffer, "vertex", end):
                yield f"{name_of(buffer)} {problem}"

    def _indirect(self, draw: Draw, buffer: Buffer, offset: int, draws: int) -> Iterator[str]:
        if not self._capabilities.indirect_draws:
            yield "this device has no indirect draws. Ask `Capabilities.indirect_draws` first."
        if draw.first_instance or draw.first_vertex:
            yield "it is indirect, and has a first instance or vertex. Leave those to its arguments."
        if (vertices := draw.count * draw.instances) > MAX_INDIRECT_VERTICES:
            yield f"it is indirect, and may have {vertices} vertices. Cut it into draws of {MAX_INDIRECT_VERTICES}."
        if not 1 <= draws <= self._capabilities.multi_draws:
            yield f"it stands for {draws} draws. Keep that from 1 to `Capabilities.multi_draws`."
        if offset < 0 or offset % 4:
            yield f"its arguments start at {offset}. Start at a multiple of 4."
        for problem in self._holds(buffer, "storage", offset + draws * INDIRECT_SIZE):
            yield f"{name_of(buffer)} {problem}"

    def _indices(self, indices: Indices, count: int) -> Iterator[str]:
        buffer, offset, item_size = indices
        if item_size not in (2, 4) or offset < 0 or offset % item_size:
            yield f"indices of {item_size} bytes start at {offset}. Use 2 or 4 bytes, and start at a multiple of that."
        for problem in self._holds(buffer, "index", offset + count * item_size):
            yield f"{name_of(buffer)} {problem}"

    def _index_values(self, indices: Indices, count: int) -> Array:
        return np.frombuffer(self._index_bytes[indices.buffer], f"u{indices.item_size}", count, indices.offset)

    def _holds(self, buffer: Buffer, usage: BufferUsage, size: int) -> Iterator[str]:
        if buffer not in self.live:
            yield _NOT_LIVE
        if buffer.usage != usage and (buffer.usage, usage) != ("storage", "vertex"):
            yield f"has the usage {buffer.usage!r}. Create it with {usage!r}."
        if buffer.size < size:
            yield f"has {buffer.size} bytes, and is read up to {size}. Make it larger, or read less."

    def _usable(self, texture: Texture, usage: TextureUsage) -> Iterator[str]:
        if texture not in self.live:
            yield _NOT_LIVE
        if usage not in texture.usage:
            yield f"lacks the usage {usage.name}. Create it with that."


def _buffer_sizes(pipeline: Pipeline | ComputePipeline) -> _BufferSizes:
    draws = isinstance(pipeline, Pipeline)
    sources = (pipeline.vertex, pipeline.fragment) if draws else (pipeline.source,)
    blocks = [name for layout in pipeline.groups for name, kind in layout if kind == "uniforms"]
    return _BufferSizes(
        {name: max(least_block_size(source, name) for source in sources) for name in blocks},
        [
            max((offset + ATTRIBUTE_SIZES[format] for _, format, offset in layout.attributes), default=0)
            for layout in (pipeline.vertex_layouts if draws else ())
        ],
    )


def _storage_images(dispatch: Dispatch) -> set[Texture]:
    return {member for group in dispatch.groups for member in group if isinstance(member, Texture)}


def _same_targets(pipeline: Pipeline, attached: TargetLayout) -> Iterator[str]:
    def describe(targets: TargetLayout) -> str:
        formats = ", ".join(format.name for format in (*targets.colors, targets.depth) if format)
        return f"{formats} (x{targets.samples})"

    if pipeline.targets != attached:
        yield f"the pipeline draws to {describe(pipeline.targets)}, not {describe(attached)}. Make one for this pass."


def _within(what: str, rect: Rect, size: Size) -> Iterator[str]:
    left, top, width, height = rect
    if min(rect) < 0 or left + width > size[0] or top + height > size[1]:
        yield f"{what} {rect} leaves the texture's {size}. Clip it to that size."
