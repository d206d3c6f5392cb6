"""A scene in a window: framed, playing, and turned by the mouse or by `--turntable`."""

import logging
import math
from typing import TYPE_CHECKING

import numpy as np

from ..core.arrays import F64
from ..core.camera import Camera
from ..core.clocks import Timestep
from ..core.input_codes import Key
from ..core.input_events import Event, InputEventKey, InputEventMouseMotion, InputEventMouseWheel
from ..core.up import FROM_Y_UP, Up
from ..editor.camera_controller import CameraController
from ..scene.application.layers import Layer
from .window_view import WindowView

if TYPE_CHECKING:
    from ..scene.nodes.node import Node
    from ..scene.scene import Scene

log = logging.getLogger("vitrail")

_SIDES_FRAMED = 24  # the framing's margin covers the angles between them


class Viewer(Layer):
    """The camera stays still until the user drags or scrolls. Until then, the framing follows the window's shape.

    A camera on a node is the program's: the window follows it, and leaves the mouse alone. A camera that the program
    sets on the server is taken as if it had been given here, so it is never framed over, and a drag starts from it.
    """

    def __init__(
        self, view: WindowView, scene: "Scene", camera: "Camera | Node | None", *, play: bool, controls: bool
    ) -> None:
        self.scene, self._controls = scene, controls
        self._view, self._play, self._loops = view, play, play and bool(scene.animations)
        self._given_camera = camera if isinstance(camera, Camera) else None
        self._camera_node = None if isinstance(camera, Camera) else camera
        self._known_camera: Camera | None = None  # the window's, when this layer last looked
        self._time: float | None = None
        self._controller: CameraController | None = None
        self._framed_for: float | None = None  # the window's aspect
        self._moved = self._paused = False

    def on_attach(self) -> None:
        self._view.show(self.scene.scenario)
        self._view.viewer = self
        self._known_camera = self.main.rendering_server.camera_get(self._view.camera)
        if self._given_camera is not None:
            self._look_through(self._given_camera)
        self.on_render()
        self._frame()  # for a capture before the first frame
        self._framed_for = None  # which frames it again, with whatever has been added by then

    def on_detach(self) -> None:
        self.main.rendering_server.viewport_set_scenario(self._view.viewport, self._view.scenario)
        self._view.viewer = None

    def on_event(self, event: Event) -> bool:
        if event.window_id != self._view.window_id or self.scene.freed:
            return False
        if not self._controls or self._camera_node is not None:
            return False
        match event:
            case InputEventMouseMotion(relative=(right, down)) if event.button_mask and (right or down):
                per_pixel = math.pi / max(self._size[1], 1)  # the window's height is half a turn
                self._move(right=right * per_pixel, down=down * per_pixel)
            case InputEventMouseWheel(delta=(_, notches)) if notches:
                self._move(notches=notches)
            case InputEventKey(keycode=Key.SPACE, pressed=True, echo=False) if self._has_the_keyboard():
                self._paused = not self._paused
            case InputEventKey(keycode=Key.HOME | Key.F, pressed=True) if self._has_the_keyboard():
                self._reset_view()
            case _:
                return False
        return True

    def on_update(self, timestep: Timestep) -> None:
        if self.scene.freed:
            self.main.pop_layer(self)
            return
        seconds = 0.0 if self._time is None or self._paused else timestep
        self._time = (self._time or 0.0) + seconds
        if self._play and self.scene._advance_for_window(seconds, self.main.frame_count):
            self._loops = False
        if self._loops and (clips := self.scene.animation.clips):  # a reload may have taken them
            self.scene.seek(self._time % clips[0].duration if clips[0].duration > 0 else 0.0)
        self._frame()

    def on_render(self) -> None:
        """After all updates, so that the picture does not lag a frame behind its camera."""
        node = self._camera_node
        if node is not None and not node.freed and (camera := node.camera) is not None:
            self._look_through(camera)

    def circle(self, radians: float) -> None:
        """Turn about the vertical, from far enough away for every side to fit."""
        if self._camera_node is not None:
            return
        self._adopt_programs_camera()
        if not self._moved and self._given_camera is None and (bounds := self._bounds()) is not None:
            self._controller = _controller_that_fits_all_sides(bounds, self._aspect, self.scene.up)
        self._move(right=radians)

    @property
    def _size(self) -> tuple[int, int]:
        return self.main.display_server.window_get_size(self._view.window_id)

    @property
    def _aspect(self) -> float:
        width, height = self._size
        return width / height if width and height else self._framed_for or 1.0

    def _has_the_keyboard(self) -> bool:
        """A program with layers of its own may poll these keys, say to jump, without handling their events."""
        return all(type(layer).__module__.startswith("vitrail.") for layer in self.main.layers)

    def _adopt_programs_camera(self) -> None:
        if (camera := self.main.rendering_server.camera_get(self._view.camera)) is not self._known_camera:
            self._given_camera = self._known_camera = camera
            self._controller, self._moved = None, False

    def _reset_view(self) -> None:
        self._adopt_programs_camera()
        self._controller, self._moved = None, False
        if self._given_camera is not None:
            self._look_through(self._given_camera)
        self._frame()

    def _bounds(self) -> F64 | None:
        bounds = self.scene.bounds  # there may also be instances that are no nodes
        return self.main.rendering_server.scenario_get_aabb(self.scene.scenario) if bounds is None else bounds

    def _frame(self, *, to_move: bool = False) -> None:
        """An empty scene is framed when it gets something to show."""
        if self._camera_node is not None:
            return
        self._adopt_programs_camera()
        if self._given_camera is not None and not to_move:  # which spares finding the bounds in every frame
            return
        if self._controller is not None and (self._moved or self._aspect == self._framed_for):
            return
        if (bounds := self._bounds()) is not None:
            self._framed_for = self._aspect
            camera = self._given_camera or self.scene.frame_camera(self._aspect)
            self._controller = CameraController(camera, bounds, up=self.scene.up)
            if self._given_camera is None:
                self._look_through(self._controller.camera)

    def _move(self, right: float = 0.0, down: float = 0.0, notches: float = 0.0) -> None:
        self._adopt_programs_camera()
        if self._controller is None:
            self._frame(to_move=True)
        if self._controller is not None:
            self._controller.orbit(right, down)
            self._controller.zoom(notches)
            self._moved = True
            self._look_through(self._controller.camera)

    def _look_through(self, camera: Camera) -> None:
        self.main.rendering_server.camera_set(self._view.camera, camera)
        self._known_camera = camera


class Turntable(Layer):
    """Turns whatever scenes `show_scene` shows."""

    def __init__(self, seconds_per_turn: float) -> None:
        self._speed = 2 * math.pi / seconds_per_turn
        self._started = False

    def on_update(self, timestep: Timestep) -> None:
        viewers = [layer for layer in self.main.layers if isinstance(layer, Viewer) and not layer.scene.freed]
        if not viewers and not self._started:
            log.warning("--turntable has nothing to turn. Name a model, or call show_scene.")
        for viewer in viewers:
            viewer.circle(self._speed * timestep if self._started else 0.0)
        self._started = True


def _controller_that_fits_all_sides(bounds: F64, aspect: float, up: Up) -> CameraController:
    x, y, z = -Camera.framing(bounds, aspect).transform[:3, 2]
    angles = np.linspace(0, 2 * np.pi, _SIDES_FRAMED, endpoint=False)
    headings = complex(x, z) * np.exp(1j * angles)
    cameras = (Camera.framing(bounds, aspect, FROM_Y_UP[up] @ (to.real, y, to.imag), up=up) for to in headings)
    controllers = [CameraController(camera, bounds, up=up) for camera in cameras]
    angle, farthest = max(zip(angles, controllers, strict=True), key=lambda side: side[1].distance)
    farthest.orbit(-angle, 0.0)
    return farthest
