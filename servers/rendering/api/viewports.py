"""Viewports."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from numpy.typing import ArrayLike

from ....core.arrays import Array
from ....core.camera import Camera
from ....core.camera_poses import as_cameras
from ....core.checks import as_bool, as_integer, as_size
from ....core.errors import UsageError
from ....core.frame import Frame, as_picture_size, blank_frame
from ....core.rid import RID, RIDLike
from ..device.interface import RenderingDevice
from ..device.resources import Size, Texture
from ..renderer.readback import PendingFrame
from ..renderer.viewports import Viewport
from .base import Calls, reference

if TYPE_CHECKING:
    from ..world.snapshots import Snapshot


class Windows(Protocol):
    """The part of a `DisplayServer` that rendering needs."""

    def get_window_list(self) -> list[int]: ...

    def window_can_draw(self, window_id: int, /) -> bool: ...

    def window_get_size(self, window_id: int, /) -> Size: ...

    def window_get_scale(self, window_id: int, /) -> float: ...

    def window_show_texture(self, device: RenderingDevice, texture: Texture, window_id: int, /) -> None: ...


class ViewportCalls(Calls):
    _windows: Windows | None

    def viewport_create(self) -> RID:
        """Make a viewport. It needs a size, or a window to take one from, and is black without a camera."""
        return self._renderer.viewports.add(Viewport(self._renderer.context))

    def viewport_set_size(self, viewport: RIDLike, width: int, height: int) -> None:
        limit = self._storage.queue.capabilities.max_texture_size
        self._renderer.viewports[viewport].size = as_size((width, height), limit, "The viewport's size")

    def viewport_get_size(self, viewport: RIDLike) -> Size | None:
        return self._follow_window(self._renderer.viewports[viewport]).size

    def viewport_set_scenario(self, viewport: RIDLike, scenario: RIDLike | None) -> None:
        self._renderer.viewports[viewport].scenario = reference(scenario, self._storage.scenarios)

    def viewport_attach_camera(self, viewport: RIDLike, camera: RIDLike | None) -> None:
        self._renderer.viewports[viewport].camera = reference(camera, self._storage.cameras)

    def viewport_set_msaa_3d(self, viewport: RIDLike, samples: int) -> None:
        """Anti-alias with this many samples, or the most below it that the device has. 1 is off."""
        self._renderer.viewports[viewport].samples = as_integer(samples, "msaa, a count of samples,", 1, 64)

    def viewport_set_transparent_background(self, viewport: RIDLike, enabled: bool) -> None:
        """Leave the picture transparent where it would show a background colour."""
        self._renderer.viewports[viewport].transparent = as_bool(enabled, "enabled")

    def viewport_set_active(self, viewport: RIDLike, active: bool) -> None:
        """Choose whether each frame draws this viewport."""
        self._renderer.viewports[viewport].active = as_bool(active, "active")

    def viewport_attach_to_screen(self, viewport: RIDLike, window_id: int | None = 0) -> None:
        """Show an active viewport in a window, at that window's size, in place of the one shown so far."""
        stored, windows = self._renderer.viewports[viewport], self._windows.get_window_list() if self._windows else []
        if window_id is not None:
            window_id = as_integer(window_id, "window_id", 0, 1 << 31)
            if window_id not in windows:
                raise UsageError(f"There is no window {window_id}. Choose from {windows}, or None to detach.")
            for other in self._renderer.viewports:
                if other.window_id == window_id:
                    other.window_id, other.overlay.density = None, 1.0
        stored.window_id, stored.overlay.density = window_id, 1.0

    def viewport_find_from_screen_attachment(self, window_id: int = 0) -> RID | None:
        """The viewport that a window shows."""
        viewports, window_id = self._renderer.viewports, as_integer(window_id, "window_id", 0, 1 << 31)
        rows = (row for row, viewport in viewports.by_row.items() if viewport.window_id == window_id)
        return next((RID(viewports.rids[row]) for row in rows), None)

    def viewport_render(
        self,
        viewport: RIDLike,
        cameras: Camera | Sequence[Camera] | ArrayLike | None = None,
        *,
        scenarios: ArrayLike | None = None,
        size: Size | None = None,
        outputs: Sequence[str] = ("color",),
        out: Mapping[str, Array] | None = None,
        flow_to: "Snapshot | None" = None,
    ) -> Frame:
        """Draw a viewport now, active or not, and read the outputs back.

        `cameras` stands in for the viewport's own: one, a list, or (N, 4, 4) poses for the viewport's camera. With
        a list or poses, the arrays lead with N, and `scenarios` may name one for each view. `size` may be past the
        device's limit. `out` holds arrays to fill, by the names of outputs. `flow` leads to the snapshot `flow_to`.
        """
        return self._request(viewport, cameras, scenarios, size, outputs, out, flow_to).result()

    def viewport_request_frame(
        self,
        viewport: RIDLike,
        cameras: Camera | Sequence[Camera] | ArrayLike | None = None,
        *,
        scenarios: ArrayLike | None = None,
        size: Size | None = None,
        outputs: Sequence[str] = ("color",),
        out: Mapping[str, Array] | None = None,
        flow_to: "Snapshot | None" = None,
    ) -> PendingFrame:
        """Start `viewport_render`, and return without waiting for the device. It may fill `out` at any time."""
        return self._request(viewport, cameras, scenarios, size, outputs, out, flow_to)

    def viewport_get_frame(self, viewport: RIDLike) -> Frame:
        """Read back what a viewport last drew."""
        picture = self._renderer.picture(self._renderer.viewports[viewport])
        if picture is None:
            raise UsageError(f"{viewport!r} has not been drawn. Make it active for a frame, or call viewport_render.")
        return self._renderer.read(picture)

    def viewport_get_texture(self, viewport: RIDLike) -> RID:
        """A texture that shows what a viewport last drew. It is freed with the viewport.

        An active viewport is drawn before those that show its texture. In a cycle, one reads the previous frame.
        """
        return self._renderer.viewport_textures.of(self._renderer.viewports.row(viewport))

    def force_draw(self, swap_buffers: bool = True) -> None:
        """Draw every active viewport and, with `swap_buffers`, show those that have a window."""
        queue, swap_buffers = self._storage.queue, as_bool(swap_buffers, "swap_buffers")
        active = [self._follow_window(viewport) for viewport in self._renderer.viewports if viewport.active]
        due = [viewport for viewport in active if viewport.size and not self._is_minimized(viewport)]
        self.skip_draw()
        self._renderer.draw(due)
        for viewport in due:
            viewport.overlay.end_frame()  # it has been shown
        queue.submit()
        for viewport in due:
            picture = self._renderer.picture(viewport)
            if swap_buffers and picture and self._windows and viewport.window_id in self._windows.get_window_list():
                self._windows.window_show_texture(queue.device, picture, viewport.window_id or 0)

    def skip_draw(self) -> None:
        """End a frame without drawing. What painters drew stays for `viewport_render`, until the next frame ends."""
        for viewport in self._renderer.viewports:
            viewport.overlay.end_frame()

    def _request(
        self,
        viewport: RIDLike,
        cameras: Camera | Sequence[Camera] | ArrayLike | None,
        scenarios: ArrayLike | None,
        size: Size | None,
        outputs: Sequence[str],
        out: Mapping[str, Array] | None,
        flow_to: "Snapshot | None",
    ) -> PendingFrame:
        renderer = self._renderer
        storage, stored = renderer.storage, self._follow_window(renderer.viewports[viewport])
        size = stored.size if size is None else as_picture_size(size)
        if size is None:
            raise UsageError(f"{viewport!r} has no size. Call viewport_set_size or viewport_attach_to_screen first.")
        attached = storage.cameras.get(stored.camera)
        views = None if cameras is None else as_cameras(cameras, attached and attached.camera)
        count = None if cameras is None or isinstance(cameras, Camera) else len(views or ())
        worlds = None if scenarios is None else storage.scenarios.rows(scenarios)
        if worlds is not None and len(worlds) != count:
            raise UsageError(
                f"There are {len(worlds)} scenarios for {count or 'no list of'} cameras. Pass one for each."
            )
        frame = blank_frame(size, count, outputs, out, views or ([attached.camera] if attached else []))
        if (flow_to is None) == ("flow" in frame.arrays):
            raise UsageError(
                'The output "flow" and flow_to go together. Take a snapshot and pass it as flow_to, or leave both out.'
            )
        return renderer.request(stored, frame, views, worlds, flow_to)

    def _is_minimized(self, viewport: Viewport) -> bool:
        return bool(
            self._windows and viewport.window_id is not None and not self._windows.window_can_draw(viewport.window_id)
        )

    def _follow_window(self, viewport: Viewport) -> Viewport:
        if self._windows is None or viewport.window_id is None:
            return viewport
        if viewport.window_id not in self._windows.get_window_list():
            viewport.window_id, viewport.active = None, False
        elif self._windows.window_can_draw(viewport.window_id):
            size = self._windows.window_get_size(viewport.window_id)
            viewport.overlay.density = self._windows.window_get_scale(viewport.window_id)
            if size != viewport.size:
                viewport.size = as_size(size, self._storage.queue.capabilities.max_texture_size, "The window's size")
        return viewport
