"""Renders viewports: turns each into view batches, and has their passes recorded. Windows and arrays take one path."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ....core.arrays import Ints
from ....core.camera import Camera
from ....core.errors import DeviceError, UsageError
from ....core.frame import Frame, blank_frame
from ....core.rid import MAX_ROWS
from ..canvas.tables import CanvasItems
from ..device.resources import Format, Size, Texture
from ..graph.context import FrameStats, RenderContext
from ..graph.passes import Pass
from ..graph.slots import COLOR, HDR, AnySlot, value_of
from ..graph.view_batch import ViewBatch
from ..options import RenderOptions
from ..passes.geometry import DEPTH_PREPASS
from ..passes.labels import FLOW
from ..passes.scene_targets import RESOLVE
from ..passes.ssao import SSAO
from ..storage.environments import RGBA, Environment
from ..storage.scenarios import CameraState
from ..storage.storage import Storage
from ..world.cameras import CameraArray
from ..world.items import DrawItems
from ..world.visibility import CullSettings
from ..world.world import World, allowing_overflow
from .methods import Method, choose_device_culling
from .readback import PendingFrame, Reads
from .splitting import EnvironmentOf, Recorded, is_tiled, record_split
from .viewports import Canvases, Viewport, Viewports

if TYPE_CHECKING:
    from ..canvas.compositor import Compositor
    from ..shaders.user import ShaderCode
    from ..world.snapshots import Snapshot
    from .viewport_textures import ViewportTextures

_NO_CAMERA = CameraState(Camera.perspective(np.eye(4)))
_BLACK = Environment(background=(0.0, 0.0, 0.0, 1.0))
_BLACK_VALUES = _BLACK.values().view(np.uint8)[None]
_PICTURE = frozenset[AnySlot]((COLOR,))


class ViewportRenderer:
    """All that a server keeps beside its storage."""

    def __init__(self, storage: Storage, method: Method, options: RenderOptions) -> None:
        self.storage, self.context = storage, RenderContext(storage, options, packed_color=method.packed_color)
        self.world = World(storage, [drawable(storage) for drawable in method.drawables])
        self.world.items.device_culling = choose_device_culling(method, options, storage.queue.device)
        self.viewports = storage.register(Viewports(storage.textures))
        self.canvases, self.canvas_items = storage.register(Canvases(self.viewports)), storage.register(CanvasItems())
        self.clear_color: RGBA = (0.0, 0.0, 0.0, 0.0) if options.transparent_background else options.clear_color
        self.passes = tuple(each for each in method.passes if each is not DEPTH_PREPASS or options.depth_prepass)
        self.outputs = {slot.name: slot for slot in method.outputs}
        self._reads = Reads(storage.queue)
        self._compositor: Compositor | None = None
        counts = storage.queue.capabilities.sample_counts
        formats = (Format.RGBA16F, Format.DEPTH32F, *(Format.RG11B10F,) * self.context.packed_color)
        offered = set.intersection(*(set(counts[format]) for format in formats))
        self._msaa = {asked: max(count for count in offered if count <= asked) for asked in range(1, 65)}
        storage.shaders.listeners.append(self._forget_shader)

    @property
    def compositor(self) -> "Compositor":
        if self._compositor is None:
            from ..canvas.compositor import Compositor

            self._compositor = Compositor(self.context, self.canvas_items, self._picture_of)
        return self._compositor

    @cached_property
    def viewport_textures(self) -> "ViewportTextures":
        from .viewport_textures import ViewportTextures

        return ViewportTextures(self.context, self.world, self.viewports, self._shown_in_2d)

    def update(self, scenarios: Ints) -> DrawItems:
        return self.world.update(scenarios)

    @allowing_overflow
    def draw(self, viewports: Sequence[Viewport]) -> None:
        """Queue the commands that draw each viewport's picture."""
        self._begin_frame()
        self._draw(viewports)

    def _draw(self, viewports: Sequence[Viewport]) -> None:
        if len(viewports) > 1 and (self.viewports.any_texture or not all(each.overlay.is_blank for each in viewports)):
            viewports = self.viewport_textures.in_order(viewports)
        for viewport in viewports:
            assert viewport.size
            for _ in self._record(viewport, viewport.size, _PICTURE, None, None, read_back=False):
                pass
            if viewport.immediate:
                viewport.immediate.end_frame(viewport.picture)

    @allowing_overflow
    def request(
        self,
        viewport: Viewport,
        frame: Frame,
        cameras: Sequence[Camera] | None,
        scenarios: Ints | None,
        flow_to: "Snapshot | None" = None,
    ) -> PendingFrame:
        """Start drawing into a frame's arrays, in one submission unless they are large. `scenarios` are rows."""
        is_immediate = cameras is None and viewport.immediate and viewport.immediate.is_begun
        if is_immediate and (others := [name for name in frame.arrays if name != "color"]):
            raise UsageError(
                f"A Renderer has drawn on this viewport, and draws colour only, so {' and '.join(others)} would not "
                "match. Make instances of those meshes, or pass a camera to render the viewport's scenario alone."
            )
        self._begin_frame()
        reads, size, count = self._reads, frame.size, frame.count
        pending, shape = PendingFrame(frame, reads), (1 if count is None else count, size[1], size[0], -1)
        if count == 0:
            return pending
        arrays = {self.outputs[name]: array.reshape(shape) for name, array in frame.arrays.items()}
        if flow_to is not None and FLOW in arrays:
            from .lens_flow import flow_through_lenses

            pending._post_process = flow_through_lenses(arrays, cameras or frame.cameras, flow_to)
        if reads.under_way:
            reads.collect()
        if self.viewports.any_texture:
            self._draw(self.viewport_textures.due_before(viewport, scenarios))
        try:
            for batch, slots, place in self._record(
                viewport, size, frozenset(arrays), cameras, scenarios, read_back=True, flow_to=flow_to
            ):
                for slot in arrays:
                    image = value_of(slots, slot)
                    reads.add(image, image.size[1] // batch.atlas, arrays[slot][place], pending)
                if count or batch.size != size:
                    reads.send_if_many()
            reads.send()
        except BaseException:
            reads.withdraw_unsent()
            raise
        return pending

    def request_ids(self, viewport: Viewport, render: ViewBatch) -> PendingFrame:
        """Start drawing one view whose only output is `id`, in a viewport's memory. Its picture stays."""
        reads, frame = self._reads, blank_frame(render.size, None, ("id",), None, ())
        pending, (slot,) = PendingFrame(frame, reads), render.outputs
        viewport.retained.begin()
        try:
            for batch, slots, place in record_split(
                self.context, viewport.retained, self.passes, render, lambda _: render.environment
            ):
                reads.add(value_of(slots, slot), batch.size[1], frame.id[None, ..., None][place], pending)
            reads.send()
        finally:
            reads.withdraw_unsent()
        return pending

    def render_once(self, viewport: Viewport, frame: Frame) -> Frame:
        """Draw a viewport that is in no table, and free what that took."""
        try:
            return self.request(viewport, frame, None, None).result()
        finally:
            viewport.free()

    def read(self, picture: Texture) -> Frame:
        frame = blank_frame(picture.size, None, ("color",), None, ())
        pending = PendingFrame(frame, self._reads)
        try:
            self._reads.add(picture, picture.size[1], frame.color[None], pending)
            self._reads.send()
        finally:
            self._reads.withdraw_unsent()
        return pending.result()

    def picture(self, viewport: Viewport) -> Texture | None:
        """What it last drew."""
        return viewport.picture if viewport.picture and self.storage.queue.holds(viewport.picture) else None

    def view_batch(
        self,
        viewport: Viewport,
        size: Size,
        outputs: frozenset[AnySlot] = _PICTURE,
        cameras: Sequence[Camera] | None = None,
        scenarios: Ints | None = None,
        read_back: bool = False,
    ) -> tuple[ViewBatch, EnvironmentOf]:
        """All the views of a render, before it is split, and the environment of each."""
        storage = self.storage
        state = storage.cameras.get(viewport.camera) or _NO_CAMERA
        blind = cameras is None and state is _NO_CAMERA
        views = CameraArray.of([state.camera] if cameras is None else cameras, size)
        if scenarios is None:
            row = viewport.scenario & MAX_ROWS - 1
            shown = not blind and storage.scenarios.rids[row] == viewport.scenario
            scenarios = np.array([row if shown else 0] * views.positions.shape[0], np.int64)
        items, table, rows = (
            self.world.update(scenarios),
            storage.environments,
            storage.scenarios.environment[scenarios],
        )
        if state.environment and table.get(state.environment):
            rows[:] = state.environment & MAX_ROWS - 1
        environment = _BLACK if blind else table.by_row[rows[0]]
        if environment.occlusion and SSAO not in self.passes:
            storage.warn_once("occlusion", "Ambient occlusion is left out: it needs the rendering method forward_plus.")
        pinned = storage.scenarios.pinned.item(scenarios[0]) if storage.scenarios.any_pinned else 0
        batch = ViewBatch(
            items=items,
            requested=views,
            scenarios=scenarios,
            environment=environment,
            environment_values=_BLACK_VALUES if blind else table.values[rows],
            clear_color=self.clear_color,
            transparent=viewport.transparent,
            culling=CullSettings(state.cull_mask, state.cull_objects, state.cull_lights, pinned),
            size=size,
            msaa=self._msaa[viewport.samples],
            outputs=outputs,
            read_back=read_back,
            settings=viewport.settings,
        )
        if table.photos and not blind:
            table.number_photos(batch.environment_values, COLOR in outputs)
        if viewport.light_passes and any(each.enabled and each.enabled(batch) for each in viewport.light_passes):
            batch = replace(batch, post_light=True)
        return batch, lambda view: _BLACK if blind else table.by_row[rows[view]]

    def scene_passes(self, viewport: Viewport, batch: ViewBatch) -> tuple[Pass, ...]:
        """The method's, with the users' that come before tone mapping."""
        if not batch.post_light:
            return self.passes
        from ..passes.post_light import BEGIN_POST_LIGHT, END_POST_LIGHT

        place = self.passes.index(RESOLVE) + 1
        return *self.passes[:place], BEGIN_POST_LIGHT, *viewport.light_passes, END_POST_LIGHT, *self.passes[place:]

    def probe(self) -> None:
        """Draw through a float target and the output pass.

        Mesa compiles a shader anew for a texture whose sides are powers of two, as those of few pictures are.
        """
        viewport, outputs = Viewport(self.context), ("color", "hdr")
        if self.context.capabilities.reads_samples:  # the default picture's output pass is then another shader
            viewport.samples, outputs = 4, ("color",)
        frame = self.render_once(viewport, blank_frame((3, 3), None, outputs, None, ()))
        if (drawn := frame.color[0, 0].tolist()) != [0, 0, 0, 255]:
            raise DeviceError(f"The driver drew {drawn} where opaque black was due. Update it, or choose another.")

    def close(self) -> None:
        self._reads.abandon()
        self.storage.queue.close()

    def _begin_frame(self) -> None:
        self.context.stats = FrameStats()
        if self._compositor:
            self._compositor.begin_frame()

    def _record(
        self,
        viewport: Viewport,
        size: Size,
        outputs: frozenset[AnySlot],
        cameras: Sequence[Camera] | None,
        scenarios: Ints | None,
        *,
        read_back: bool,
        flow_to: "Snapshot | None" = None,
    ) -> Iterator[Recorded]:
        passes, viewport.is_refining = viewport.passes, False
        if viewport.texture:
            viewport.had_drawing, viewport.pool.textures_read = viewport.has_drawing, set()
        if COLOR in outputs and not viewport.overlay.is_blank:
            as_shown = cameras is None and outputs == _PICTURE and not is_tiled(size, self.context.capabilities)
            flat, size = self.compositor.plan(
                viewport.overlay, size, framed=as_shown, plain=not (passes or viewport.light_passes)
            )
            passes += flat
        render, environment_of = self.view_batch(viewport, size, outputs, cameras, scenarios, read_back)
        if flow_to is not None:
            from ..world.snapshots import FlowViews

            views = cameras or [(self.storage.cameras.get(viewport.camera) or _NO_CAMERA).camera]
            render = replace(render, flow=FlowViews.of(flow_to, self.storage, render.scenarios, views, size))
        if viewport.immediate and cameras is None:
            render = replace(render, imported=viewport.immediate.picture(size, last=not read_back))
        if viewport.settings.scale != 1:
            from .scaling import with_scaled_picture

            render = with_scaled_picture(self.context, viewport, self._drawing_passes(viewport, render), render)
        elif viewport.scaled:
            viewport.free_scaled()
        passes = self._drawing_passes(viewport, render) + passes
        viewport.retained.begin()
        for recorded in record_split(self.context, viewport.retained, passes, render, environment_of):
            batch, slots, _ = recorded
            is_whole = COLOR in outputs and batch.size == size and render.scenarios.size == 1
            viewport.picture = value_of(slots, COLOR) if is_whole else None
            yield recorded
        if viewport.texture and (viewport.retained.is_new or render.imported or render.requested.lenses):
            self.viewport_textures.follow(viewport)
        viewport.pool.trim(persistent=COLOR in outputs or HDR in outputs)  # shadow maps outlive a render without light

    def _drawing_passes(self, viewport: Viewport, render: ViewBatch) -> tuple[Pass, ...]:
        """`scene_passes`, rearranged if the viewport traces its light."""
        passes = self.scene_passes(viewport, render) if render.post_light else self.passes
        if not viewport.tracing:
            return passes
        from .tracing import with_tracing

        return with_tracing(passes, viewport, render)

    def _shown_in_2d(self, viewport: Viewport) -> set[int]:
        return set() if viewport.overlay.is_blank else self.compositor.viewports_shown(viewport.overlay)

    def _picture_of(self, rid: int) -> Texture | None:
        viewport = self.viewports.get(rid)
        return viewport and self.picture(viewport)

    def _forget_shader(self, code: "ShaderCode") -> None:
        if self.context.pipelines.forget(code):
            self.world.items.bins.forget_draws()
