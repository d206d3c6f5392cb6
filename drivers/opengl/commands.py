"""Render passes and their draws.

A pass assumes nothing about the state that it finds, and within it only what differs from the last draw is set.
So the rest of the driver binds what it likes, and no record of OpenGL's state can go stale. It also means that
a pass's calls can be recorded, and replayed at any later time.
"""

from collections.abc import Sequence
from operator import call

from ...servers.rendering.device.commands import Attachment, Draw, RenderPass
from ...servers.rendering.device.resources import BindGroup, Buffer, Rect, Sampled
from ..llvmpipe import in_portions
from ..replay import PassRun
from . import enums as GL
from .adapter import Features
from .api import Functions
from .calls import Call, CallList, Emit
from .conversions import INDEX_TYPES, TEXTURE_TARGETS
from .framebuffers import Framebuffers, attachment_points, blit
from .pipeline import Pipelines
from .resources import Buffers, Samplers, Textures
from .vertex_arrays import VertexArrays


class PassRunner:
    """Translates render passes into OpenGL calls."""

    def __init__(
        self,
        gl: Functions,
        features: Features,
        *,
        buffers: Buffers,
        textures: Textures,
        samplers: Samplers,
        pipelines: Pipelines,
        framebuffers: Framebuffers,
        vertex_arrays: VertexArrays,
        flushes: bool,
    ) -> None:
        self._gl, self._flushes = gl, flushes
        self._can_invalidate = features.invalidation
        self._buffers = buffers.names
        self._textures = textures.names
        self._samplers = samplers
        self._pipelines = pipelines.linked
        self._framebuffers = framebuffers
        self._vertex_arrays = vertex_arrays
        self._max_clip_distances = 0 if features.es else 8

    def replay(self, run: PassRun) -> None:
        if run.translation is None:
            calls = CallList()
            for render_pass in run.passes:
                self.run(render_pass, calls.add)
            run.translation = calls
        run.translation.replay()

    def recover(self) -> None:
        """Reset what a pass resets at its end, after one was cut short."""
        self._end_drawing(self._max_clip_distances, call)

    def run(self, render_pass: RenderPass, emit: Emit = call) -> None:
        gl, framebuffers = self._gl, self._framebuffers
        _, colors, depth, draws = render_pass
        attachments = (*colors, depth) if depth else colors
        images = tuple((each.texture, each.layer) for each in attachments)
        size = attachments[0].texture.size

        framebuffers.bind(GL.DRAW_FRAMEBUFFER, *images, emit=emit)
        emit(gl.Disable, GL.SCISSOR_TEST)
        self._clear(attachments, emit)
        draws, flushes = in_portions(draws) if self._flushes else (draws, ())
        self._draw(draws, (0, 0, *size), flushes, emit)

        for attachment, image in zip(colors, images, strict=False):
            if attachment.resolve:
                framebuffers.bind(GL.READ_FRAMEBUFFER, image, emit=emit)
                framebuffers.bind(GL.DRAW_FRAMEBUFFER, (attachment.resolve, 0), emit=emit)
                blit(gl, size, (0, 0, *size), emit)

        # A tiling GPU then need not write these to memory.
        spent = [point for point, each in zip(attachment_points(images), attachments, strict=True) if not each.keep]
        if spent and self._can_invalidate:
            framebuffers.bind(GL.DRAW_FRAMEBUFFER, *images, emit=emit)
            emit(gl.InvalidateFramebuffer, GL.DRAW_FRAMEBUFFER, len(spent), spent)

    def _clear(self, attachments: tuple[Attachment, ...], emit: Emit) -> None:
        gl = self._gl
        emit(gl.DepthMask, True)
        for index, attachment in enumerate(attachments):
            if attachment.clear is None:
                continue
            if attachment.texture.format.is_depth:
                emit(gl.ClearBufferfv, GL.DEPTH, 0, attachment.clear)
            elif attachment.texture.format.is_integer:
                emit(gl.ClearBufferuiv, GL.COLOR, index, [int(value) for value in attachment.clear])
            else:
                emit(gl.ClearBufferfv, GL.COLOR, index, attachment.clear)

    def _draw(self, draws: Sequence[Draw], whole: Rect, flushes: Sequence[int], emit: Emit) -> None:
        """The hot loop, which keeps what is bound in local variables."""
        gl = self._gl
        draw_arrays, draw_elements = gl.DrawArraysInstanced, gl.DrawElementsInstanced
        last_pipeline = last_groups = last_index_buffer = last_scissor = array = None
        last_viewport: Rect | tuple[()] | None = ()
        mode = clip_distances = 0
        state: frozenset[Call] = frozenset()
        slots: tuple[tuple[int, ...], ...] = ()
        layouts = bind_layouts = ()
        bound_groups: dict[int, BindGroup] = {}
        blocks: dict[int, Buffer] = {}
        units: dict[int, Sampled] = {}
        pointed: set[int] = set()  # the vertex arrays whose offsets this pass has set

        for nth, draw in enumerate(draws):
            pipeline, groups, count, vertices, indices, instances, first, viewport, scissor, first_vertex, _ = draw
            if nth in flushes:
                emit(gl.Flush)
            if pipeline is not last_pipeline:
                last_pipeline = pipeline
                linked = self._pipelines[pipeline]
                emit(gl.UseProgram, linked.program)
                for function, arguments in linked.state - state:
                    emit(function, *arguments)
                mode, state = linked.mode, linked.state
                if pipeline.clip_distances != clip_distances:
                    self._switch_clipping(clip_distances, pipeline.clip_distances, emit)
                    clip_distances = pipeline.clip_distances
                if pipeline.groups != bind_layouts:
                    bind_layouts, slots, last_groups, bound_groups = pipeline.groups, linked.slots, None, {}
                if pipeline.vertex_layouts != layouts:
                    layouts, array = pipeline.vertex_layouts, None

            if groups is not last_groups:
                last_groups = groups
                for index, group in enumerate(groups):
                    if group is not bound_groups.get(index):
                        bound_groups[index] = group
                        self._bind_group(group, slots[index], blocks, units, emit)

            index_buffer = indices.buffer if indices else None
            if array is None or index_buffer is not last_index_buffer or not array.point(vertices, first, emit):
                last_index_buffer = index_buffer
                array = self._vertex_arrays.get(layouts, vertices, index_buffer)
                emit(gl.BindVertexArray, array.name)
                if array.name not in pointed:
                    pointed.add(array.name)
                    array.forget_offsets()
                array.point(vertices, first, emit)

            if viewport != last_viewport:
                last_viewport = viewport
                emit(gl.Viewport, *viewport or whole)
            if scissor != last_scissor:
                if last_scissor is None:
                    emit(gl.Enable, GL.SCISSOR_TEST)
                last_scissor = scissor
                emit(gl.Scissor, *scissor or whole)

            if indices:
                emit(draw_elements, mode, count, INDEX_TYPES[indices.item_size], indices.offset, instances)
            else:
                emit(draw_arrays, mode, first_vertex, count, instances)
        self._end_drawing(clip_distances, emit)

    def _end_drawing(self, clip_distances: int, emit: Emit) -> None:
        if clip_distances:
            self._switch_clipping(clip_distances, 0, emit)
        emit(self._gl.UseProgram, 0)  # NVIDIA's driver checks and recompiles the program in use for clears and copies

    def _switch_clipping(self, enabled: int, wanted: int, emit: Emit) -> None:
        for index in range(min(enabled, wanted), max(enabled, wanted)):
            emit(self._gl.Enable if index < wanted else self._gl.Disable, GL.CLIP_DISTANCE0 + index)

    def _bind_group(
        self, group: BindGroup, slots: tuple[int, ...], blocks: dict[int, Buffer], units: dict[int, Sampled], emit: Emit
    ) -> None:
        gl = self._gl
        for index, member in enumerate(group):
            slot = slots[index]
            if isinstance(member, Buffer):
                if member is not blocks.get(slot):
                    blocks[slot] = member
                    emit(gl.BindBufferBase, GL.UNIFORM_BUFFER, slot, self._buffers[member])
            elif isinstance(member, Sampled) and member != (last := units.get(slot)):
                units[slot] = member
                texture, sampler, _ = member
                emit(gl.ActiveTexture, GL.TEXTURE0 + slot)
                emit(gl.BindTexture, TEXTURE_TARGETS[texture.kind], self._textures[texture])
                if last is None or sampler != last.sampler or texture.format is not last.texture.format:
                    emit(gl.BindSampler, slot, self._samplers[sampler, texture.format])
