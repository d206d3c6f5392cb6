"""The view in which a scene is explored and edited."""

import numpy as np

from ...core.input_codes import Key, MouseButton
from ...scene.application.layers import Application
from ..camera_controller import Controls
from ..document import Document
from ..gui.library import icons, imgui
from ..gui.widgets import em, pick, title_of, tool
from ..passes.debug_display import MOST_LIGHTS, DebugDisplay
from ..passes.grid import AXIS_COLORS, Axes, Grid
from ..passes.marks import Marks
from ..passes.selection import Bounds, Outline
from .gizmo import Gizmo, Tool
from .view import View

_TOOLS: tuple[tuple[Tool, str, str], ...] = (
    ("Select", icons.ICON_FA_ARROW_POINTER, "Q"),
    ("Move", icons.ICON_FA_UP_DOWN_LEFT_RIGHT, "W"),
    ("Rotate", icons.ICON_FA_ROTATE, "E"),
    ("Scale", icons.ICON_FA_UP_RIGHT_AND_DOWN_LEFT_FROM_CENTER, "R"),
)
_DISPLAYS = (None, *DebugDisplay.MODES)
_DISPLAY_NAMES = [title_of(display or "lit") for display in _DISPLAYS]


class SceneView(View):
    def __init__(self, main: Application, document: Document) -> None:
        super().__init__(main, "Scene")
        self.gizmo = Gizmo()
        self.grid, self.axes, self.marks, self.outline, self.bounds = Grid(), Axes(), Marks(), Outline(), Bounds()
        self.bounds.enabled = False
        self.passes += (self.grid, self.axes, self.marks, self.bounds, self.outline)
        self.edit(document)

    def edit(self, document: Document) -> None:
        self._document, self._revision = document, -1
        self._clicking = False
        self.grid.up = self.axes.up = document.scene.up
        self.show(document.scene)

    def frame_selection(self) -> None:
        self._document.refresh()
        target, (width, height) = self._document.target, self._picture_size()
        self.controller.frame(self.controller.bounds if target is None else target, width / height)

    def on_toolbar(self) -> None:
        imgui.set_cursor_pos(imgui.get_cursor_pos() + imgui.ImVec2(em(0.3), em(0.27)))
        for name, icon, key in _TOOLS:
            typed = (
                self.hovered and not imgui.is_any_mouse_down() and imgui.is_key_chord_pressed(imgui.Key[key.lower()])
            )
            if tool(icon, f"{name} ({key})", self.gizmo.tool == name) or typed:
                self.gizmo.tool = name
        self.gizmo.local ^= tool(icons.ICON_FA_CUBE, "Use the node's own axes", self.gizmo.local)
        imgui.same_line(spacing=em(1.2))
        for shown, icon, hint in (
            (self.grid, icons.ICON_FA_BORDER_ALL, "Grid"),
            (self.axes, icons.ICON_FA_CROSSHAIRS, "Axes"),
            (self.marks, icons.ICON_FA_LIGHTBULB, "Lights and cameras"),
            (self.bounds, icons.ICON_FA_VECTOR_SQUARE, "Bounds"),
        ):
            shown.enabled ^= tool(icon, hint, shown.enabled)
        imgui.same_line(spacing=em(1.2))
        imgui.set_next_item_width(min(em(11), max(imgui.get_content_region_avail().x - em(0.3), em(3))))
        if (index := pick("##display", _DISPLAYS.index(self.display), _DISPLAY_NAMES)) is not None:
            self.display = _DISPLAYS[index]

    def on_overlay(self) -> None:
        document = self._document
        self.gizmo.draw(self, document)
        self._select_by_click()
        document.refresh()
        if self._revision != document.revision:
            self._revision = document.revision
            self.outline.instances = document.selected_instances
            self.bounds.corners = document.selected_bounds if document.selection else self.controller.bounds
            self.marks.gather(document.scene, document.selection)
            self.redraw()
        self.marks.size = em(0.93)
        self.controller.selection = document.target
        self.grid.distance = self.axes.distance = self.controller.distance
        self._draw_compass()
        if not len(document.scene.nodes):
            self.caption("Drop a model here, or open one with Ctrl+O.")
        elif self.display == "lights_per_cluster":
            self.caption(f"Grey: no light. Blue: 1. Green: {MOST_LIGHTS // 2}. Red: {MOST_LIGHTS} or more.")

    def _controls(self) -> Controls:
        """A left drag that holds no handle orbits too: some desktops keep Alt, and a touchpad has no middle button."""
        controls = super()._controls()
        if Key.ALT in controls.held or self.controller.dragging:
            return controls
        if self._clicking and imgui.is_mouse_dragging(0):
            return controls._replace(held=controls.held | {Key.ALT})
        return controls._replace(buttons=controls.buttons & ~MouseButton.LEFT)

    def _select_by_click(self) -> None:
        io = imgui.get_io()
        if imgui.is_mouse_clicked(0):
            self._clicking = self.hovered and not (self.gizmo.busy or self.controller.dragging)
        if self._clicking and imgui.is_mouse_released(0) and not imgui.internal.is_mouse_drag_past_threshold(0):
            pixel = io.mouse_pos.x - self.position[0], io.mouse_pos.y - self.position[1]
            self._document.selection = self.marks.node_at(pixel, self.camera, self.size) or self.node_at(pixel)
        elif self.hovered and imgui.is_key_pressed(imgui.Key.escape):
            self._document.selection = None

    def _draw_compass(self) -> None:
        drawn, basis = imgui.get_window_draw_list(), self.camera.transform[:3, :3]
        centre = imgui.ImVec2(self.position[0] + self.size[0] - em(3), self.position[1] + em(3))
        down = 1 if self.camera.flip_y else -1
        for axis in np.argsort(basis[:, 2]).tolist():  # the furthest first
            tip = centre + imgui.ImVec2(basis[axis, 0], down * basis[axis, 1]) * em(1.9)
            color, letter = imgui.get_color_u32((*AXIS_COLORS[axis], 1)), "XYZ"[axis]
            drawn.add_line(centre, tip, color, em(0.12))
            drawn.add_circle_filled(tip, em(0.55), color)
            drawn.add_text(tip - imgui.calc_text_size(letter) / 2, imgui.get_color_u32(imgui.Col_.title_bg), letter)
