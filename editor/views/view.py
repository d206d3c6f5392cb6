"""A panel with a camera and an offscreen viewport."""

import logging
import os
from functools import partial

import numpy as np

from ...core.arrays import F64
from ...core.camera import FRAMING_DIRECTION, Camera
from ...core.errors import ShaderError, UsageError
from ...core.image_files import check_image_path
from ...core.input_codes import Key, MouseButton
from ...core.rid import RID
from ...core.up import FROM_Y_UP, Up
from ...scene.application.layers import Application
from ...scene.nodes.node import Node
from ...scene.offscreen import DEFAULT_SIZE
from ...scene.scene import Scene
from ...servers.rendering.options import Tracing
from ...servers.rendering.passes.custom import PassContext, ViewportPass
from ...servers.rendering.server import RenderingInfo
from ..camera_controller import FLIGHT_KEYS, SIDE_KEYS, CameraController, Controls
from ..gui import theme
from ..gui.input import BUTTONS, KEYS
from ..gui.layer import ImGuiLayer
from ..gui.library import imgui
from ..gui.panel import Panel
from ..gui.widgets import em, plain
from ..passes.debug_display import DebugDisplay
from .camera_source import camera_source

_UNIT_BOX = np.array([(-0.5, 0, -0.5), (0.5, 1, 0.5)])

log = logging.getLogger("vitrail")


class View(Panel):
    """Shows a scene, which it frames unless it is given a camera. It draws only when its picture would change.

    A camera with an `aspect` gets a picture of that shape, between bars.
    A subclass draws into the world in `on_pass`, and over the picture in `on_overlay`. Call `free` when done.
    """

    controller: CameraController  # a new one comes with each camera that is set
    flags = imgui.WindowFlags_.no_scrollbar | imgui.WindowFlags_.no_scroll_with_mouse
    padded = False
    _heading: tuple[float, float, float] = FRAMING_DIRECTION  # when it frames a scene, were +Y up

    def __init__(
        self,
        main: Application,
        title: str,
        scene: Scene | None = None,
        camera: Camera | None = None,
        *,
        controlled: bool = True,
        closable: bool = True,
        min_size: tuple[float, float] = (120, 80),
        max_size: tuple[float, float] | None = None,
    ) -> None:
        super().__init__(title, closable=closable, min_size=min_size, max_size=max_size)
        self.main, self.controlled = main, controlled
        self.passes: list[ViewportPass] = []
        self.display: str | None = None  # one of `DebugDisplay.MODES`, in place of the lit picture
        self.msaa = 4
        self._tracing = main.rendering_server.options.tracing or Tracing(0)
        self.samples = self._tracing.samples  # of traced light
        self.pictures_drawn = 0
        self.info: RenderingInfo | None = None  # of the last one
        self._server = server = main.rendering_server
        self._own_pass = _OwnPass(self)
        self._drawn: object = None  # all that the picture depends on
        self._stamp: object = None
        self._error = ""
        self.show(scene, camera)
        self._gui = ImGuiLayer.of(main)
        self.viewport: RID = server.viewport_create()
        # Saving draws at other sizes, which would cost the view its picture.
        self._spare, self._camera_rid = server.viewport_create(), server.camera_create()
        server.viewport_attach_camera(self.viewport, self._camera_rid)

    def on_toolbar(self) -> None:
        """Make Dear ImGui's calls above the picture."""

    def on_pass(self, context: PassContext, /) -> None:
        """Draw into the picture, after `passes`. Call `redraw` when what you draw has changed."""

    def on_overlay(self) -> None:
        """Make Dear ImGui's calls over the picture, which lies at `position`. This comes in every frame."""

    def show(self, scene: Scene | None, camera: Camera | None = None) -> None:
        if scene is not None and not (isinstance(scene, Scene) and scene.server is self._server):
            raise UsageError(f"The view {self.title!r} cannot show {scene!r}. Pass a scene of its own Main, or None.")
        self._scene = scene
        self._framed_for: tuple[int, int] | None = None
        if camera is None:
            self._frame()
        else:
            self.camera = camera

    @property
    def scene(self) -> Scene | None:
        return None if self._scene is None or self._scene.freed else self._scene

    @property
    def camera(self) -> Camera:
        """One that is set stays exactly as it is, until the user moves it."""
        return self._given if self._given and not self.controller.moved else self.controller.camera

    @camera.setter
    def camera(self, camera: Camera) -> None:
        self.controller = CameraController(camera, self._bounds(), up=self._up)
        self._given: Camera | None = camera

    def redraw(self) -> None:
        self._drawn = None
        self._gui.wake()

    def node_at(self, pixel: tuple[float, float]) -> Node | None:
        """What the id output shows at a pixel of the picture."""
        hit = self.scene.pick(self.camera, pixel, self.size) if self.scene and min(self.size) else None
        return hit and hit.node

    def save_picture(self, path: str | os.PathLike[str], size: tuple[int, int] | None = None) -> None:
        """Save what the camera sees, by default at the view's size. `passes` and overlays are left out."""
        check_image_path(path)
        self._prepare(self._spare, [])
        self._server.viewport_render(self._spare, self.camera, size=size or self._picture_size()).save(path)

    def camera_as_python(self) -> str:
        return camera_source(self.camera, self.controller.distance)

    def free(self) -> None:
        self.open = False
        if self.viewport:
            self._server.free_rids([self.viewport, self._spare, self._camera_rid])
            self.viewport = RID(0)

    def on_draw(self) -> None:
        self.on_toolbar()
        self._measure()
        if min(self.size) < 1:
            return
        if aspect := self.camera.aspect:
            self._letterbox(aspect)
        if self.size != self._framed_for and not (self._given or self.controller.moved or self.controller.easing):
            self._frame()
        imgui.dummy(imgui.ImVec2(*self.size))
        active = imgui.internal.get_active_id()
        self.hovered = imgui.is_item_hovered() and active in (0, imgui.internal.get_current_window().move_id)
        self._follow_scene()
        if self.controlled:
            self.controller.update(self._controls(), imgui.get_io().delta_time)
        # The picture goes under the overlay, but is drawn after it, since a gizmo there may change the scene.
        layers, corner = imgui.get_window_draw_list(), imgui.ImVec2(*self.position)
        layers.channels_split(2)
        layers.channels_set_current(1)
        self.on_overlay()
        self._draw_if_changed()
        layers.channels_set_current(0)
        if self._error:
            self.caption(self._error, theme.ERROR)
        else:
            layers.add_image(self._gui.texture(self.viewport), corner, corner + imgui.ImVec2(*self.size))
        layers.channels_merge()

    def caption(self, text: str, color: tuple[float, float, float, float] = (1, 1, 1, 0.6)) -> None:
        """From `on_overlay`: write in the picture's lower left corner."""
        text, room = plain(text), self.size[0] - em(1.2)
        top = max(self.size[1] - imgui.calc_text_size(text, wrap_width=room).y - em(0.5), 0)
        place = imgui.ImVec2(self.position[0] + em(0.6), self.position[1] + top)
        drawn = imgui.get_window_draw_list()
        for offset, ink in (1, (0, 0, 0, 0.5)), (0, color):
            at = place + imgui.ImVec2(offset, offset)
            drawn.add_text(imgui.get_font(), em(1), at, imgui.get_color_u32(ink), text, wrap_width=room)

    def _letterbox(self, aspect: float) -> None:
        """Shrink `position` and `size` to the largest picture of this shape, between black bars."""
        (left, top), (width, height) = self.position, self.size
        black = imgui.get_color_u32((0, 0, 0, 1))
        imgui.get_window_draw_list().add_rect_filled((left, top), (left + width, top + height), black)
        self.size = max(round(min(width, height * aspect)), 1), max(round(min(height, width / aspect)), 1)
        self.position = left + (width - self.size[0]) // 2, top + (height - self.size[1]) // 2
        imgui.set_cursor_screen_pos(self.position)

    @property
    def _up(self) -> Up:
        return self.scene.up if self.scene else "y"

    def _bounds(self) -> F64:
        bounds = self.scene and self._server.scenario_get_aabb(self.scene.scenario)
        return _UNIT_BOX if bounds is None else bounds

    def _picture_size(self) -> tuple[int, int]:
        limit = self._server.capabilities.max_texture_size
        return (min(self.size[0], limit), min(self.size[1], limit)) if min(self.size) else DEFAULT_SIZE

    def _frame(self) -> None:
        width, height = self._picture_size()
        bounds = self.scene and self.scene.bounds
        framing = partial(
            Camera.framing, aspect=width / height, direction=FROM_Y_UP[self._up] @ self._heading, up=self._up
        )
        try:
            self.camera = framing(self._bounds() if bounds is None else bounds)
        except UsageError:  # an edit has made the scene too small or too large for any lens
            self.camera = framing(_UNIT_BOX)
        self._given, self._framed_for = None, self.size

    def _follow_scene(self) -> None:
        stamp = self.scene and self._server.scenario_get_stamp(self.scene.scenario)
        if stamp != self._stamp:
            self._stamp = stamp
            if not np.array_equal(bounds := self._bounds(), self.controller.bounds):
                self.controller.bounds = bounds

    def _controls(self) -> Controls:
        io = imgui.get_io()
        held = {*filter(self.main.input.is_physical_key_pressed, FLIGHT_KEYS)}
        held |= {key for key, down in ((Key.SHIFT, io.key_shift), (Key.ALT, io.key_alt)) if down}
        return Controls(
            self.size,
            self.hovered,
            MouseButton(sum(button for button, index in BUTTONS.items() if imgui.is_mouse_down(index))),
            (io.mouse_delta.x, io.mouse_delta.y),
            io.mouse_wheel,
            frozenset(held),
            frozenset(key for key in (*SIDE_KEYS, Key.F) if imgui.is_key_pressed(KEYS[key], False)),
        )

    def _prepare(self, viewport: RID, passes: list[ViewportPass]) -> None:
        self._server.viewport_set_scenario(viewport, self.scene and self.scene.scenario)
        self._server.viewport_set_msaa_3d(viewport, self.msaa)
        _, seed, denoise, at_once = self._tracing
        samples = 0 if self.display else self.samples
        self._server.viewport_set_samples(viewport, samples, seed=seed, denoise=denoise, progressive=not at_once)
        self._server.viewport_set_passes(viewport, [DebugDisplay(self.display), *passes] if self.display else passes)

    def _draw_if_changed(self) -> None:
        server, size = self._server, self._picture_size()
        passes = [each for each in self.passes if each.enabled]
        settings = size, self.camera, self.msaa, self.samples, self.display, passes
        self._follow_scene()
        is_current = (settings, self._stamp) == self._drawn and not server.viewport_is_refining(self.viewport)
        if is_current or (self._gui.catching_up and self.pictures_drawn):
            return
        overrides = type(self).on_pass is not View.on_pass
        self._prepare(self.viewport, [*passes, self._own_pass] if overrides else passes)
        server.viewport_set_size(self.viewport, *size)
        server.camera_set(self._camera_rid, self.camera)
        try:
            server.viewport_draw(self.viewport)
        except ShaderError as error:  # its author is about to mend it
            if str(error) != self._error:
                log.error("%s", error)
            self._error = str(error)
        else:
            self._error, self.info = "", server.get_rendering_info()
            self.pictures_drawn += 1
        self._drawn = settings, self._stamp
        self._gui.wake(redraw=True)


class _OwnPass(ViewportPass):
    def __init__(self, view: View) -> None:
        self._view = view

    def draw(self, context: PassContext) -> None:
        self._view.on_pass(context)
