"""Drawing viewports: it finds what each one shows, and takes the shots."""

from collections.abc import Iterator, Sequence
from itertools import groupby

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
from .passes.graph import Slot, record, schedule
from .passes.occlusion import OCCLUSION
from .passes.pipelines import Pipelines
from .passes.shot import Kit, Shot, Tally
from .passes.workspace import Workspace
from .read_back import PendingFrame, Reads
from .shooting import shoot
from .storage.environments import RGBA, Environment
from .storage.storage import Storage
from .storage.viewports import CameraState, Viewport

_NO_SCENARIO = -1  # instances outside any have 0
_NO_CAMERA = CameraState(Camera.perspective(np.eye(4)))
_BLACK = Environment(background=(0.0, 0.0, 0.0, 1.0))
_TRANSPARENT = (0.0, 0.0, 0.0, 0.0)
_PLAIN = Environment()
_SPARE_DRAW_LISTS = 64  # beyond one for each scenario


class Renderer:
    def __init__(self, storage: Storage, method: Method, options: RenderOptions) -> None:
        self.storage = storage
        self.clear_color: RGBA = _TRANSPARENT if options.transparent_background else options.clear_color
        self._passes = method.passes
        self._kit = Kit(storage, options, max_lights=method.max_lights, packed_color=method.packed_color)
        self._reads = Reads(storage.queue)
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

    def draw(self, viewports: Sequence[Viewport]) -> None:
        """Queue the commands that draw each viewport's picture."""
        self._kit.tally = Tally()
        for viewport in viewports:
            assert viewport.size
            workspace = self._workspace(viewport)
            for _, shot in self._renders(viewport, viewport.size, (Slot.COLOR,), None, None):
                record(schedule(self._passes + viewport.passes, shot, shot.outputs), shot)
                workspace.picture = shot.images[Slot.COLOR]
            workspace.trim()

    def request(
        self, viewport: Viewport, frame: Frame, cameras: Sequence[Camera] | None, scenarios: Ints | None
    ) -> PendingFrame:
        """Start drawing into a frame's arrays, in one submission unless they are large."""
        self._kit.tally, pending, workspace = Tally(), PendingFrame(frame, self._reads), self._workspace(viewport)
        (width, height), count = frame.size, 1 if frame.count is None else frame.count
        arrays = {Slot(name): array.reshape(count, height, width, -1) for name, array in frame.arrays.items() if count}
        self._reads.collect()
        try:
            for views, render in self._renders(viewport, frame.size, tuple(arrays), cameras, scenarios):
                for shot, place in shoot(self._passes + viewport.passes, render, self.draw_list):
                    for slot, array in arrays.items():
                        self._reads.add(shot.images[slot], shot.size[1], array[views][place], pending)
                    workspace.picture = shot.images.get(Slot.COLOR) if count == 1 and shot.size == frame.size else None
            workspace.trim()
            self._reads.send()
        finally:
            self._reads.withdraw_unsent()
        return pending

    def picture(self, viewport: Viewport) -> Texture | None:
        return self._workspace(viewport).picture

    def draw_list(self, scenarios: tuple[int, ...]) -> DrawList:
        storage, lists = self.storage, self._draw_lists
        if storage.materials.refresh():
            storage.restructure()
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

    def probe(self) -> None:
        """Draw a pixel through a float target and the output pass."""
        viewport, frame = Viewport(), blank_frame((1, 1), None, ("color", "hdr"), None, ())
        drawn = self.request(viewport, frame, None, None).result().color[0, 0].tolist()
        self._workspaces.pop(viewport).free()
        if drawn != [0, 0, 0, 255]:
            raise DeviceError(f"The driver drew {drawn} where opaque black was due. Update it, or choose another.")

    def close(self) -> None:
        self._reads.abandon()
        self.storage.queue.close()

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
        looks = zip(map(environments.get, scenarios.tolist()), [lens.height is None for lens in lenses], strict=True)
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
                    background=self._background(environment),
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
        if environment and environment.occlusion and OCCLUSION not in self._passes:
            storage.warn_once("occlusion", "Ambient occlusion is left out: it needs the rendering method forward_plus.")
        return environment or _PLAIN

    def _background(self, environment: Environment) -> RGBA:
        chosen = environment.background
        color = _TRANSPARENT if chosen == "transparent" else self.clear_color if isinstance(chosen, str) else chosen
        # On the 8-bit grid, a clear and a shader round it alike.
        red, green, blue, alpha = (int(channel * 255 + 0.5) / 255 for channel in color)
        return red, green, blue, alpha
