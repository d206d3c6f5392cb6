"""The RenderingServer."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import F64, Bools
from ...core.checks import as_bool
from ...core.dataclass import dataclass
from ...core.errors import UsageError
from ...core.frame import blank_frame
from ...core.rid import RID, RIDLike, as_rid, as_rids, kinds_of
from .api.cameras import CameraCalls
from .api.canvas_items import CanvasItemCalls
from .api.environments import EnvironmentCalls, as_srgb
from .api.inspection import InspectionCalls
from .api.instances import InstanceCalls
from .api.labels import LabelCalls
from .api.lights import LightCalls
from .api.materials import MaterialCalls
from .api.meshes import MeshCalls
from .api.particles import ParticleCalls
from .api.quality import QualityCalls
from .api.rays import RayCalls
from .api.shaders import ShaderCalls
from .api.viewports import Windows
from .device.interface import RenderingDevice
from .device.queue import CommandQueue
from .options import RenderOptions
from .renderer.methods import METHODS
from .renderer.renderer import ViewportRenderer
from .storage.storage import Storage

T = TypeVar("T")

log = logging.getLogger("vitrail")

_MOST_UNAPPLIED = 1 << 14  # changes; their log must not grow in a program that frees much and draws seldom


@dataclass(frozen=True, slots=True, kw_only=True)
class RenderingInfo:
    """The last frame, over all its viewports, and the device memory in use now."""

    objects: int  # surfaces in view, one for each instance or multimesh copy
    triangles: int  # of those
    draw_calls: int  # in all passes; an indirect one counts even if the device leaves it empty
    shadow_maps_drawn: int
    texture_memory: int  # bytes
    buffer_memory: int


class RenderingServer(
    CanvasItemCalls,
    ShaderCalls,
    MaterialCalls,
    MeshCalls,
    ParticleCalls,
    LightCalls,
    InstanceCalls,
    CameraCalls,
    EnvironmentCalls,
    InspectionCalls,
    LabelCalls,
    QualityCalls,
    RayCalls,
):
    """Holds everything that can be drawn, behind RIDs, and draws it. A `Main` makes one.

    What a create call returns lives until `free_rid`. Whatever refers to it then behaves as if it referred to nothing.
    Any thread may call it, and they are served in turn.
    """

    def __init__(
        self,
        device: RenderingDevice,
        *,
        driver: str,
        method: str,
        options: RenderOptions | None = None,
        windows: Windows | None = None,
    ) -> None:
        self.options = options or RenderOptions()
        self.capabilities = device.capabilities
        self._adapter, self._driver, self._method, self._windows = device.adapter, driver, method, windows
        storage = Storage(CommandQueue(device), self.options.anisotropy)
        self._companions: dict[object, object] = {}
        self._guard = storage.queue.guard
        self._open_renderer = ViewportRenderer(storage, METHODS[method], self.options)

    def probe(self) -> None:
        """Draw a tiny picture, so that a driver which cannot compile or draw fails now."""
        self._renderer.probe()

    def precompile(
        self, scenario: RIDLike, outputs: Sequence[str] | None = None, *, mirrored_and_faded: bool = True
    ) -> None:
        """Compile now what the scenario's frames would compile later, for all that it holds, hidden or out of view.

        Call it once the environment and the viewports are set up. `outputs` are those of the renders to come; by
        default, it prepares for pictures and for picking. `mirrored_and_faded=False` is quicker, for a program that
        will give nothing else a negative scale or an instance colour with alpha.
        """
        from .renderer.precompiling import precompile

        renderer, row = self._renderer, self._storage.scenarios.row(scenario)
        lists = [("color",), ("depth", "normal", "id")] if outputs is None else [outputs]
        names = [blank_frame((1, 1), None, each, None, ()).arrays for each in lists]
        slots = [frozenset(renderer.outputs[name] for name in each) for each in names]
        mirrored_and_faded = as_bool(mirrored_and_faded, "mirrored_and_faded")
        lamps = np.array([self.omni_light_create(), self.omni_light_create(shadow=True)])
        try:
            precompile(renderer, row, lamps, slots, mirrored_and_faded)
        finally:
            self.free_rids(lamps)
        self.force_sync()

    def force_sync(self) -> None:
        """Wait until all that has been asked for is drawn, and raise what failed on the render thread."""
        queue = self._storage.queue
        queue.submit()
        queue.device.wait_idle()

    def close(self) -> None:
        """Free everything, and report the RIDs that their makers did not."""
        if self._open_renderer is None:
            return
        if leaked := self.get_rid_counts():
            counts = ", ".join(f"{count} {kind}" for kind, count in leaked.items())
            log.warning("RIDs leaked at exit: %s. Free them with free_rid.", counts)
        renderer, self._open_renderer = self._open_renderer, None
        renderer.close()

    def free_rid(self, rid: RIDLike) -> None:
        self.free_rids([as_rid(rid)])

    def free_rids(self, rids: ArrayLike) -> None:
        """Free RIDs of any kinds. If one is not alive, none is freed."""
        storage, checked = self._storage, as_rids(rids)
        kinds = kinds_of(checked)
        rows = {
            kind: np.sort(table.rows(checked[kinds == kind]))
            for kind, table in storage.tables.items()
            if (kinds == kind).any()
        }
        if sum(map(len, rows.values())) < len(checked):
            stray = RID(checked[~np.isin(kinds, list(rows))][0])
            raise UsageError(f"Cannot free {stray!r}: it is no RID. Pass what a create call returned.")
        for kind, doomed in rows.items():
            if (doomed[1:] == doomed[:-1]).any():
                raise UsageError(f"Cannot free these RIDs: one {kind} is among them twice. Pass each once.")
        for kind, doomed in rows.items():
            storage.tables[kind].free(doomed)
        if storage.changes.backlog > _MOST_UNAPPLIED:
            self._renderer.update(np.zeros(0, np.int64))

    def rids_are_alive(self, rids: ArrayLike) -> Bools:
        """Which of these RIDs, of any kinds, this server holds."""
        checked = as_rids(rids)
        alive, kinds = np.zeros(len(checked), np.bool_), set(kinds_of(checked).tolist())
        for kind, table in self._storage.tables.items():
            if kind in kinds:
                alive |= table.alive(checked)
        return alive

    def scenario_get_aabb(self, scenario: RIDLike) -> F64 | None:
        """The lowest and highest corner of a box around all that is visible; loose for skins and blend shapes."""
        rows = np.array([self._storage.scenarios.row(scenario)])
        bounds = self._renderer.update(rows).bounds(rows)[0]
        return None if np.isnan(bounds).any() else bounds

    def set_default_clear_color(self, color: ArrayLike) -> None:
        """Set the sRGB background of environments that choose no other."""
        self._renderer.clear_color = as_srgb(color, "The clear colour")

    def get_rid_counts(self) -> dict[str, int]:
        """How many RIDs of each kind are alive."""
        return {str(kind): len(table) for kind, table in self._storage.tables.items() if len(table)}

    def get_rendering_info(self) -> RenderingInfo:
        """Where the device has culled, this call counts what was in view, at the cost of culling with NumPy."""
        queue, stats = self._storage.queue, self._renderer.context.stats
        stats.count()
        return RenderingInfo(
            objects=stats.objects,
            triangles=stats.triangles,
            draw_calls=stats.draw_calls,
            shadow_maps_drawn=stats.shadow_maps,
            texture_memory=queue.texture_memory,
            buffer_memory=queue.buffer_memory,
        )

    def get_video_adapter_name(self) -> str:
        return self._adapter.name

    def get_video_adapter_api_version(self) -> str:
        return f"{self._adapter.api} ({self._adapter.driver})"

    def get_current_rendering_driver_name(self) -> str:
        return self._driver

    def get_current_rendering_method(self) -> str:
        return self._method


def companion(server: RenderingServer, make: Callable[[RenderingServer], T]) -> T:
    """The one object that `make` makes for this server. A registry elsewhere would keep a dropped server alive."""
    if make not in server._companions:
        server._companions[make] = make(server)
    return cast(T, server._companions[make])
