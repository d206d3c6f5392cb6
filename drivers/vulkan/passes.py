"""Render passes and dispatches. The loop over draws is the hottest code in the driver."""

from collections.abc import Sequence
from functools import lru_cache

from ...servers.rendering.device.commands import INDIRECT_SIZE, Attachment, Dispatch, Draw, RenderPass
from ...servers.rendering.device.resources import BindGroup, Buffer, Format, Rect, Size, Texture
from .. import llvmpipe
from .api import NULL, VK, Handle, Struct, array, ffi, struct
from .barriers import BUFFER_ANY, BUFFER_READ, BUFFER_STORED, COLOR_TARGET, DEPTH_TARGET, STORED, Use
from .conversions import INDEX_TYPES
from .resources import VulkanImage
from .store import Store

_MAX_VERTEX_BUFFERS = 16
_LAST_STAGE = VK.PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT
_Target = tuple[Handle, Format, tuple[float, ...] | None, Handle, bool]  # an `Attachment`, with image views


# The same few rectangles and targets recur in every frame, and filling a structure costs more than the call.
@lru_cache(maxsize=64)
def _viewport(rect: Rect) -> Struct:
    return ffi.new("VkViewport*", (*rect, 0.0, 1.0))


@lru_cache(maxsize=64)
def _scissor(rect: Rect) -> Struct:
    return ffi.new("VkRect2D*", (rect[:2], rect[2:]))


@lru_cache(maxsize=64)
def _rendering(size: Size, colors: tuple[_Target, ...], depth: _Target | None) -> Struct:
    attachments = array("VkRenderingAttachmentInfo", [{}] * (len(colors) + 1))
    for info, (view, format, clear, resolve, keep) in zip(
        attachments, (*colors, depth) if depth else colors, strict=False
    ):
        info.imageView, info.resolveImageView = view, resolve
        info.imageLayout = info.resolveImageLayout = (DEPTH_TARGET if format.is_depth else COLOR_TARGET).layout
        info.loadOp = VK.ATTACHMENT_LOAD_OP_LOAD if clear is None else VK.ATTACHMENT_LOAD_OP_CLEAR
        info.storeOp = VK.ATTACHMENT_STORE_OP_STORE if keep else VK.ATTACHMENT_STORE_OP_DONT_CARE
        info.resolveMode = VK.RESOLVE_MODE_AVERAGE_BIT if resolve else VK.RESOLVE_MODE_NONE
        if clear and format.is_depth:
            info.clearValue.depthStencil.depth = clear[0]
        elif clear and format.is_integer:
            info.clearValue.color.uint32 = [int(value) for value in clear]
        elif clear:
            info.clearValue.color.float32 = clear
    return struct(
        "VkRenderingInfo",
        renderArea=((0, 0), size),
        layerCount=1,
        colorAttachmentCount=len(colors),
        pColorAttachments=attachments,
        pDepthAttachment=attachments + len(colors) if depth else NULL,
    )


class Passes:
    def __init__(self, store: Store) -> None:
        self._vk, self._queue, self._barriers, self._bindings = store.vk, store.queue, store.barriers, store.bindings
        self._buffers, self._images, self._pipelines = store.buffers, store.images, store.pipelines
        self._vertex_buffers = ffi.new("VkBuffer[]", _MAX_VERTEX_BUFFERS)
        self._vertex_offsets = ffi.new("VkDeviceSize[]", _MAX_VERTEX_BUFFERS)
        # Lavapipe flushes at a timestamp, which a render pass may hold. Nobody reads them.
        self._flushes = llvmpipe.gains_from_flushes(store.physical.adapter) and store.physical.timestamp_bits > 0
        self._timestamps: Handle | None = None

    def destroy(self) -> None:
        if self._timestamps is not None:
            self._vk.destroy("QueryPool", self._timestamps)

    def render(self, render_pass: RenderPass) -> None:
        _, colors, depth, draws = render_pass
        written: list[VulkanImage] = []
        targets = tuple([self._attach(color, COLOR_TARGET, written) for color in colors])
        size = (depth or colors[0]).texture.size
        info = _rendering(size, targets, depth and self._attach(depth, DEPTH_TARGET, written))
        self._barriers.prepare_sampling(written)
        self._barriers.flush()

        commands = self._queue.command_buffer()
        draws, flushes = llvmpipe.in_portions(draws) if self._flushes else (draws, ())
        if flushes:
            self._reset_timestamps(commands)
        self._vk.vkCmdBeginRendering(commands, info)
        self._draw(commands, draws, (0, 0, *size), flushes)
        self._vk.vkCmdEndRendering(commands)

    def dispatch(self, dispatch: Dispatch) -> None:
        bound = [member for group in dispatch.groups for member in group]
        written = [*{self._images[member] for member in bound if isinstance(member, Texture)}]
        if stores := any(isinstance(member, Buffer) and member.usage == "storage" for member in bound):
            self._barriers.order_buffers(BUFFER_READ, BUFFER_STORED)
        for image in written:
            self._barriers.use(image, STORED)
        self._barriers.prepare_sampling(written)
        self._barriers.flush()
        commands, pipeline = self._queue.command_buffer(), self._pipelines[dispatch.pipeline]
        self._vk.vkCmdBindPipeline(commands, VK.PIPELINE_BIND_POINT_COMPUTE, pipeline.handle)
        self._bind_groups(commands, VK.PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, dispatch.groups, ())
        self._vk.vkCmdDispatch(commands, *dispatch.workgroups)
        if stores:
            self._barriers.order_buffers(BUFFER_STORED, BUFFER_ANY)

    def _reset_timestamps(self, commands: Handle) -> None:
        if self._timestamps is None:
            info = struct("VkQueryPoolCreateInfo", queryType=VK.QUERY_TYPE_TIMESTAMP, queryCount=llvmpipe.MOST_PORTIONS)
            self._timestamps = self._vk.create("QueryPool", info, "a pool of timestamps")
        self._vk.vkCmdResetQueryPool(commands, self._timestamps, 0, llvmpipe.MOST_PORTIONS)

    def _attach(self, attachment: Attachment, use: Use, written: list[VulkanImage]) -> _Target:
        texture, clear, layer, resolve, keep = attachment
        view = self._target(texture, layer, use, written, replaced=clear is not None)
        resolved = self._target(resolve, 0, use, written, replaced=True) if resolve else NULL
        return view, texture.format, clear, resolved, keep

    def _target(self, texture: Texture, layer: int, use: Use, written: list[VulkanImage], *, replaced: bool) -> Handle:
        image = self._images[texture]
        if image not in written:
            written.append(image)
            self._barriers.use(image, use, discard=replaced and texture.layers == texture.mips == 1)
        return image.target_view(layer)

    def _draw(self, commands: Handle, draws: Sequence[Draw], whole: Rect, flushes: Sequence[int]) -> None:
        vk, buffers, serial = self._vk, self._buffers, self._queue.serial
        draw_indexed, bind_vertices = vk.vkCmdDrawIndexed, vk.vkCmdBindVertexBuffers
        set_viewport, set_scissor = vk.vkCmdSetViewport, vk.vkCmdSetScissor
        vertex_buffers, vertex_offsets = self._vertex_buffers, self._vertex_offsets
        graphics = VK.PIPELINE_BIND_POINT_GRAPHICS
        bound_pipeline = bound_indices = bound_item_size = layout = None
        bound_groups = bound_vertices = bound_viewport = bound_scissor = ()

        for nth, draw in enumerate(draws):
            pipeline, groups, count, vertices, indices, instances, first, viewport, scissor, start, indirect = draw
            if nth in flushes:
                vk.vkCmdWriteTimestamp(commands, _LAST_STAGE, self._timestamps, flushes.index(nth))
            if pipeline is not bound_pipeline:
                bound_pipeline = pipeline
                handle, layout = self._pipelines[pipeline]
                vk.vkCmdBindPipeline(commands, graphics, handle)
            if groups != bound_groups:
                self._bind_groups(commands, graphics, layout, groups, bound_groups)
                bound_groups = groups
            if viewport != bound_viewport:
                bound_viewport = viewport
                set_viewport(commands, 0, 1, _viewport(viewport or whole))
            if scissor != bound_scissor:
                bound_scissor = scissor
                set_scissor(commands, 0, 1, _scissor(scissor or whole))
            if vertices and vertices != bound_vertices:
                # From one mesh to the next, the streams of instances stay.
                changed, bound_vertices = vertices[:1] if vertices[1:] == bound_vertices[1:] else vertices, vertices
                for slot, (source, offset) in enumerate(changed):
                    buffer = buffers[source]
                    buffer.last_use = serial
                    vertex_buffers[slot], vertex_offsets[slot] = buffer.handle, offset
                bind_vertices(commands, 0, len(changed), vertex_buffers, vertex_offsets)
            if indices is None:
                if indirect:
                    self._draw_indirect(commands, *indirect, indexed=False)
                else:
                    vk.vkCmdDraw(commands, count, instances, start, first)
                continue
            # Meshes share index buffers, so the offset goes in the draw and the binding seldom changes.
            source, offset, item_size = indices
            if source is not bound_indices or item_size != bound_item_size:
                bound_indices, bound_item_size = source, item_size
                buffer = buffers[source]
                buffer.last_use = serial
                vk.vkCmdBindIndexBuffer(commands, buffer.handle, 0, INDEX_TYPES[item_size])
            if indirect:
                self._draw_indirect(commands, *indirect, indexed=True)
            else:
                draw_indexed(commands, count, instances, offset // item_size, 0, first)

    def _draw_indirect(self, commands: Handle, source: Buffer, offset: int, draws: int, *, indexed: bool) -> None:
        arguments = self._buffers[source]
        arguments.last_use = self._queue.serial
        (self._vk.vkCmdDrawIndexedIndirect if indexed else self._vk.vkCmdDrawIndirect)(
            commands, arguments.handle, offset, draws, INDIRECT_SIZE
        )

    def _bind_groups(
        self, commands: Handle, point: int, layout: Handle, groups: Sequence[BindGroup], bound: Sequence[BindGroup]
    ) -> None:
        """Bind from the first group that differs: a set of another layout disturbs all that follow it."""
        first, shared = 0, min(len(groups), len(bound))
        while first < shared and groups[first] == bound[first]:
            first += 1
        for number in range(first, len(groups)):
            handles, buffers, _ = self._bindings[groups[number]]
            for buffer in buffers:
                buffer.last_use = self._queue.serial
            self._vk.vkCmdBindDescriptorSets(commands, point, layout, number, 1, handles, 0, NULL)
