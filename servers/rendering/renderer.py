"""Drawing viewports: it finds what each one shows, and takes the shots."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Ints
from ...core.camera import Camera
from ...core.camera_poses import CameraPoses
from ...core.errors import DeviceError
from ...core.frame import Frame, blank_frame
from .culling.draw_list import DrawList
from .culling.viewpoints import Viewpoints
from .device.resources import Format, Size, Texture
from .methods import Method
from .options import RenderOptions
from .passes.graph import Pass, Slot, record, schedule
from .passes.occlusion import OCCLUSION
from .passes.pipelines import Pipelines
from .passes.shot import Kit, Shot, Tally
from .passes.workspace import Workspace
from .read_back import PendingFrame, Reads
from .shooting import is_tiled, shoot
from .storage.environments import RGBA, Environment
from .storage.storage import Storage
from .storage.viewports import CameraState, Viewport

if TYPE_CHECKING:
    from .canvas.compositor import Compositor

_NO_SCENARIO = -1  # instances outside any have 0
_NO_CAMERA = CameraState(Camera.perspective(np.eye(4)))
_BLACK = Environment(background=(0.0, 0.0, 0.0, 1.0))
_TRANSPARENT = (0.0, 0.0, 0.0, 0.0)
_PLAIN = Environment()
_SPARE_DRAW_LISTS = 64  # beyond one for each scenario
# Past 1e19 m a square overflows float32. An infinite reach is just never culled, and sorts last.
_allowing_overflow = np.errstate(over="ignore", invalid="ignore")


class Renderer:
    def __init__(self, storage: Storage, method: Method, options: RenderOptions) -> None:
        self.storage = storage
        self.clear_color: RGBA = _TRANSPARENT if options.transparent_background else options.clear_color
        self.passes = method.passes
        self._kit = Kit(storage, options, max_lights=method.max_lights, packed_color=method.packed_color)
        self._reads = Reads(storage.queue)
        self._compositor: Compositor | None = None
        self._workspaces: dict[Viewport, Workspace] = {}
        self._draw_lists: dict[tuple[int, ...], DrawList] = {}  # by scenarios, the most recently used last
        self._structure = storage.structure
        counts = storage.queue.capabilities.sample_counts
        formats = (Format.RGBA16F, Format.DEPTH32F, *(Format.RG11B10F,) * self._kit.packed_color)
        self._sample_counts = set.intersection(*(set(counts[format]) for format in formats))

    @property
    def tally(self) -> Tally:
        return self._kit.tally

    @property
    def pipelines(self) -> Pipelines:
        return self._kit.pipelines

    @property
    def compositor(self) -> "Compositor":
        if self._compositor is None:
            from .canvas.compositor import Compositor

            self._compositor = Compositor(self._kit, self.picture)
        return self._compositor

    @_allowing_overflow
    def draw(self, viewports: Sequence[Viewport]) -> None:
        """Queue the commands that draw each viewport's picture."""
        self._begin_frame()
        if len(viewports) > 1 and not all(viewport.overlay.is_blank for viewport in viewports):
            viewports = self.compositor.in_order(viewports)
        for viewport in viewports:
            assert viewport.size
            workspace = self._workspace(viewport)
            passes, size = self._plan(viewport, viewport.size, framed=True)
            for _, shot in self._renders(viewport, size, (Slot.COLOR,), None, None):
                shot.sketched = viewport.sketch and viewport.sketch.picture(last=True)
                record(schedule(passes, shot, shot.outputs), shot)
                workspace.picture = shot.images[Slot.COLOR]
            workspace.trim()
            if viewport.sketch:
                viewport.sketch.end_frame()

    def own_shot(self, viewport: Viewport, size: Size) -> Shot:
        """Of a viewport's scenario, through its camera."""
        return next(self._renders(viewport, size, (Slot.COLOR,), None, None))[1]

    @_allowing_overflow
    def request(
        self, viewport: Viewport, frame: Frame, cameras: Sequence[Camera] | None, scenarios: Ints | None
    ) -> PendingFrame:
        """Start drawing into a frame's arrays, in one submission unless they are large."""
        self._begin_frame()
        pending, workspace = PendingFrame(frame, self._reads), self._workspace(viewport)
        (width, height), count = frame.size, 1 if frame.count is None else frame.count
        arrays = {Slot(name): array.reshape(count, height, width, -1) for name, array in frame.arrays.items() if count}
        passes, size = self.passes + viewport.passes, frame.size
        if Slot.COLOR in arrays:
            as_shown = cameras is None and len(arrays) == 1 and not is_tiled(size, self.storage.queue.capabilities)
            passes, size = self._plan(viewport, size, framed=as_shown)
        self._reads.collect()
        try:
            for views, render in self._renders(viewport, size, tuple(arrays), cameras, scenarios):
                if viewport.sketch and cameras is None:
                    render.sketched = viewport.sketch.picture(last=False)
                for shot, place in shoot(passes, render, self.draw_list):
                    for slot, array in arrays.items():
                        image = shot.images[slot]
                        self._reads.add(image, image.size[1] // shot.column, array[views][place], pending)
                    workspace.picture = shot.images.get(Slot.COLOR) if count == 1 and shot.size == size else None
            workspace.trim()
            self._reads.send()
        finally:
            self._reads.withdraw_unsent()
        return pending

    def render_once(self, viewport: Viewport, frame: Frame) -> Frame:
        """Draw a viewport that is in no table, and free what that took."""
        try:
            return self.request(viewport, frame, None, None).result()
        finally:
            self._workspaces.pop(viewport).free()

    def picture(self, viewport: Viewport) -> Texture | None:
        return self._workspace(viewport).picture

    def refresh(self) -> None:
        if self.storage.materials.refresh():
            self.storage.restructure()

    @_allowing_overflow
    def draw_list(self, scenarios: tuple[int, ...]) -> DrawList:
        storage, lists = self.storage, self._draw_lists
        self.refresh()
        if self._structure != storage.structure:
            self._structure = storage.structure
            lists.clear()
        with storage.queue.profiler.scope("draw list"):
            lists[scenarios] = draw_list = lists.pop(scenarios, None) or DrawList(storage, scenarios)
            draw_list.update()
        if len(lists) > len(storage.scenarios) + _SPARE_DRAW_LISTS:
            del lists[next(iter(lists))]
        return draw_list

    def forget_freed(self) -> None:
        if self._structure != self.storage.structure:
            self._draw_lists.clear()
            self._kit.pipelines.keep_only(self.storage.shaders)
        for viewport in self._workspaces.keys() - set(self.storage.viewports):
            self._workspaces.pop(viewport).free()
            if viewport.sketch:
                viewport.sketch.free()
        if self._compositor:
            self._compositor.forget_freed()

    def probe(self) -> None:
        """Draw a pixel through a float target and the output pass."""
        drawn = self.render_once(Viewport(), blank_frame((1, 1), None, ("color", "hdr"), None, ())).color[0, 0].tolist()
        if drawn != [0, 0, 0, 255]:
            raise DeviceError(f"The driver drew {drawn} where opaque black was due. Update it, or choose another.")

    def close(self) -> None:
        self._reads.abandon()
        self.storage.queue.close()

    def _begin_frame(self) -> None:
        self._kit.tally = Tally()
        if self._compositor:
            self._compositor.begin_frame()

    def _plan(self, viewport: Viewport, size: Size, *, framed: bool) -> tuple[tuple[Pass, ...], Size]:
        """The passes for a viewport's picture, and the size at which they draw it. See `Compositor.plan`."""
        passes = self.passes + viewport.passes
        if viewport.overlay.is_blank:
            return passes, size
        flat, size = self.compositor.plan(viewport.overlay, size, framed=framed, plain=passes == self.passes)
        return passes + flat, size

    def _workspace(self, viewport: Viewport) -> Workspace:
        if viewport not in self._workspaces:
            self._workspaces[viewport] = Workspace(self.storage.queue)
        return self._workspaces[viewport]

    def _renders(
        self,
        viewport: Viewport,
        size: Size,
        outputs: tuple[Slot, ...],
        cameras: Sequence[Camera] | None,
        scenarios: Ints | None,
    ) -> Iterator[tuple[slice, Shot]]:
        """The stretches of views that have an environment and a kind of lens in common."""
        storage = self.storage
        state = storage.cameras.get(viewport.camera) or _NO_CAMERA
        blind = cameras is None and state is _NO_CAMERA
        cameras = [state.camera] if cameras is None else cameras
        if scenarios is None:
            shown = not blind and storage.scenarios.get(viewport.scenario)
            scenarios = np.full(len(cameras), viewport.scenario if shown else _NO_SCENARIO)
        environments = {rid: _BLACK if blind else self._environment(state, rid) for rid in set(scenarios.tolist())}
        lenses = [cameras.lens] * len(cameras) if isinstance(cameras, CameraPoses) else cameras
        kinds = [(lens.height is None, lens.flip_y) for lens in lenses]
        looks = zip(map(environments.get, scenarios.tolist()), kinds, strict=True)
        end = 0
        for (environment, _), stretch in groupby(looks):
            views = slice(end, end := end + len(list(stretch)))
            assert environment
            yield (
                views,
                Shot(
                    kit=self._kit,
                    workspace=self._workspace(viewport),
                    draw_list=self.draw_list((scenarios.item(views.start),)),
                    eyes=Viewpoints.of(cameras[views], size),
                    scenarios=scenarios[views],
                    camera=state,
                    environment=environment,
                    background=_TRANSPARENT if viewport.transparent else self.background(environment),
                    size=size,
                    column=1,
                    samples=max(count for count in self._sample_counts if count <= viewport.samples),
                    outputs=outputs,
                ),
            )

    def _environment(self, camera: CameraState, scenario: int) -> Environment:
        storage, shown = self.storage, self.storage.scenarios.get(max(scenario, 0))
        environment = storage.environments.get(camera.environment) or storage.environments.get(
            shown and shown.environment
        )
        if environment and environment.occlusion and OCCLUSION not in self.passes:
            storage.warn_once("occlusion", "Ambient occlusion is left out: it needs the rendering method forward_plus.")
        return environment or _PLAIN

    def background(self, environment: Environment) -> RGBA:
        chosen = environment.background
        color = _TRANSPARENT if chosen == "transparent" else self.clear_color if isinstance(chosen, str) else chosen
        # On the 8-bit grid, a clear and a shader round it alike.
        red, green, blue, alpha = (int(channel * 255 + 0.5) / 255 for channel in color)
        return red, green, blue, alpha
