"""A scene in a window: framed, playing, and turned by the mouse."""

import math
from typing import TYPE_CHECKING

from ..core.camera import Camera
from ..core.input_events import Event, InputEventMouseMotion, InputEventMouseWheel
from ..core.rid import RID
from ..scene.orbit import Orbit
from ..servers.display.display_server import DisplayServer

if TYPE_CHECKING:
    from ..scene.scene import Scene
    from ..servers.rendering.server import RenderingServer


class WindowView:
    """The viewport of a window, with a camera and an empty scenario, so that it shows the clear colour."""

    def __init__(self, server: "RenderingServer", display: DisplayServer, window_id: int) -> None:
        self._server, self._display, self.window_id = server, display, window_id
        size = display.window_get_size(window_id)
        self.viewport: RID = server.viewport_create()
        self.camera: RID = server.camera_create()
        self.scenario: RID = server.scenario_create()
        self.viewer: Viewer | None = None
        try:
            server.viewport_set_size(self.viewport, max(size[0], 1), max(size[1], 1))
            server.viewport_set_msaa_3d(self.viewport, server.options.msaa)
            self.show(None)
        except BaseException:
            self.free()
            raise

    def show(self, viewer: "Viewer | None") -> None:
        server = self._server
        server.viewport_set_scenario(self.viewport, self.scenario if viewer is None else viewer.scene.scenario)
        server.viewport_attach_camera(self.viewport, self.camera)
        server.viewport_attach_to_screen(self.viewport, self.window_id)
        server.viewport_set_active(self.viewport, True)
        self.viewer = viewer

    def handle(self, event: Event) -> None:
        if self.viewer is not None and not self.viewer.scene.freed:
            self.viewer.handle(event, self._display.window_get_size(self.window_id))

    def update(self, delta: float) -> None:
        if self.viewer is None:
            return
        if self.viewer.scene.freed:
            self.show(None)
        elif (camera := self.viewer.update(delta, self._display.window_get_size(self.window_id))) is not None:
            self._server.camera_set(self.camera, camera)

    def free(self) -> None:
        for rid in (self.viewport, self.camera, self.scenario):
            self._server.free_rid(rid)


class Viewer:
    """Chooses the camera and the pose. The camera stays still until the user drags or scrolls."""

    def __init__(self, server: "RenderingServer", scene: "Scene", camera: Camera | None, animation: int | None) -> None:
        self._server, self.scene = server, scene
        self._given_camera = camera
        self._animation = animation
        self._time = 0.0
        self._orbit: Orbit | None = None
        self._framed_for: float | None = None  # the window's aspect
        self._touched = False
        self._camera_changed = False

    def handle(self, event: Event, size: tuple[int, int]) -> None:
        if isinstance(event, InputEventMouseMotion) and event.button_mask and any(event.relative):
            if (orbit := self._orbit_for(size)) is None:
                return
            right, down = (math.pi * pixels / size[1] for pixels in event.relative)  # the height is half a turn
            orbit.turn(right, down)
        elif isinstance(event, InputEventMouseWheel) and event.delta[1]:
            if (orbit := self._orbit_for(size)) is None:
                return
            orbit.zoom(event.delta[1])
        else:
            return
        self._touched = self._camera_changed = True

    def update(self, delta: float, size: tuple[int, int]) -> Camera | None:
        """Pose the scene for this frame, and return the camera if that has changed."""
        if self._animation is not None:
            duration = self.scene.animations[self._animation].duration
            self.scene.seek(self._time % duration if duration > 0 else 0.0, animation=self._animation)
            self._time += delta
        orbit = self._orbit_for(size)
        changed, self._camera_changed = self._camera_changed, False
        if not changed:
            return None
        if orbit is None or (self._given_camera is not None and not self._touched):
            return self._given_camera
        return orbit.camera

    def _orbit_for(self, size: tuple[int, int]) -> Orbit | None:
        """Until the user takes over, the framing follows the window's shape. An empty scene has none yet."""
        if min(size) <= 0:
            return None
        aspect = size[0] / size[1]
        if self._orbit is None or (not self._touched and aspect != self._framed_for):
            bounds = self.scene.bounds
            if bounds is None:  # there may be instances that are no nodes
                bounds = self._server.scenario_get_aabb(self.scene.scenario)
            if bounds is not None:
                self._orbit = Orbit(self._given_camera or self.scene.frame_camera(aspect), bounds)
            self._framed_for, self._camera_changed = aspect, True
        return self._orbit
