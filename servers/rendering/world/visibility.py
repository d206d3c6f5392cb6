"""What some cameras see."""

from collections.abc import Callable
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar, cast

import numpy as np

from ....core.arrays import F32, F64, Ints
from ..storage.instances import ALL_LAYERS
from .cameras import CameraArray
from .casters import caster_bounds
from .clip_planes import fit_clip_planes
from .culling import cull
from .items import DrawItems
from .lights import ScenarioLights, VisibleLights

T = TypeVar("T")

if TYPE_CHECKING:
    from .device_items import DeviceShare


class CullSettings(NamedTuple):
    """A camera's layers, and whether it skips what is out of view."""

    mask: int = ALL_LAYERS
    objects: bool = True
    lights: bool = True
    pinned: int = 0  # with any of these needs, shaders must not depend on what is in view or hidden


class _follows_motion(Generic[T]):
    """A cached property that depends on where cameras or meshes are. Every read of one is counted."""

    def __init__(self, find: "Callable[[Visibility], T]") -> None:
        self._find, self.__doc__ = find, find.__doc__

    def __get__(self, visibility: "Visibility", _: object = None) -> T:
        visibility.motion_reads += 1
        if self not in visibility._found:
            visibility._found[self] = self._find(visibility)
        return cast(T, visibility._found[self])


class Visibility:
    """The items and lights of some views. Each is found when it is first read, and passes only read it."""

    def __init__(self, items: DrawItems, cameras: CameraArray, scenarios: Ints, culling: CullSettings) -> None:
        self.items, self._cameras, self._scenarios, self._culling = items, cameras, scenarios, culling
        # Of all that is in their scenarios, in view or not, so that turning a camera compiles no shader.
        self.needs: int = reduce(or_, items.scenarios.needs.take(scenarios).tolist(), culling.pinned)
        self.motion_reads = 0  # work that leaves this alone holds while things only move
        self._found: dict[object, object] = {}

    @property
    def scenario_lights(self) -> ScenarioLights:
        self.motion_reads += self.items.lights_move
        return ScenarioLights.of(self.items, self._scenarios, self._culling.mask, bool(self._culling.pinned))

    @_follows_motion
    def visible(self) -> tuple[Ints, Ints]:
        """Pairs of an item and a view that sees it."""
        return self._cull(None)

    @cached_property
    def on_device(self) -> "DeviceShare | None":
        """The items that the device culls. They are opaque, and a frame that draws them need not read `visible`."""
        return self.items.device_culling and self.items.device_share(self._scenarios, len(self._scenarios))

    @_follows_motion
    def streamed(self) -> tuple[Ints, Ints]:
        """The pairs of `visible` that are left to NumPy."""
        return self._cull(self.on_device.others(self.items, self.planes)) if self.on_device else self.visible

    @_follows_motion
    def planes(self) -> F32 | None:
        """That items are culled against, if they are."""
        return self._cameras.opened.planes if self._culling.objects else None

    @_follows_motion
    def cameras(self) -> CameraArray:
        """With clip planes that take in all that is visible, where they were not set."""
        items, cameras = self.items, self._cameras
        if cameras.unset is None:
            return cameras
        if self.on_device and self._culling.objects:
            from .depth_extremes import outermost_items

            return fit_clip_planes(
                items, *outermost_items(items, cameras, self._scenarios, self._culling.mask), cameras
            )
        return fit_clip_planes(items, *self.visible, cameras)

    @_follows_motion
    def lights(self) -> VisibleLights:
        return VisibleLights(self.scenario_lights, self.cameras, self._culling.lights)

    @_follows_motion
    def bounds(self) -> F64:
        """(views, 2, 3) corners of each view's scenario; NaN if that is empty."""
        return self.items.loose_bounds(self._scenarios)

    @_follows_motion
    def caster_bounds(self) -> F64:
        """The part of those that shadow maps must cover."""
        return caster_bounds(self.items, self._scenarios)

    def count(self) -> tuple[int, int]:
        """How many pairs are visible, and their triangles. This may be asked after the table has changed."""
        found = self._cull(None)[0]
        return len(found), int(self.items.bins.triangles.take(self.items.bin.take(found)).sum())

    def sees(self, needs: int) -> bool:
        """Whether something in view has any of these needs. What the device culls counts as in view."""
        return bool(self.needs & needs and self._needs_in_view & needs)

    def prepares_for(self, needs: int) -> bool:
        """As `sees`, for a choice that changes every shader. A precompiled scenario makes it alike in all frames."""
        return bool(self._culling.pinned & needs) or self.sees(needs)

    @_follows_motion
    def _needs_in_view(self) -> int:
        bins = self.items.bin.take(self.streamed[0])
        if self.on_device:
            bins = np.concatenate((bins, np.flatnonzero(self.on_device.counts) >> 1))
        return int(np.bitwise_or.reduce(self.items.bins.needs.take(bins)))

    def _cull(self, among: Ints | None) -> tuple[Ints, Ints]:
        return cull(self.items, self.planes, self._scenarios, self.items.seen_on, self._culling.mask, among)
