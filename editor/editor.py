"""The editor: a layer that fills the window with docked panels."""

import logging
import os
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from ..core.clocks import Timestep
from ..core.errors import UsageError
from ..core.input_events import Event, FilesDropped, WindowEvent, WindowNotification
from ..core.rid import RID
from ..core.up import Up, as_up
from ..scene.application.layers import Application, Layer
from ..scene.files import as_path
from ..scene.nodes.node import Node
from ..scene.scene import Scene
from ..servers.display.enums import MAIN_WINDOW_ID
from .docking import Docking
from .document import Document
from .file_commands import FileCommands
from .gui.layer import ImGuiLayer
from .gui.library import imgui
from .gui.panel import Panel
from .menu import Menu
from .node_commands import NodeCommands
from .opening import PANORAMAS, Opener, worth_opening
from .panels.console import Console, Messages
from .panels.environment_form import look_setter
from .panels.hierarchy import Hierarchy
from .panels.inspector import Inspector
from .panels.statistics import Statistics
from .panels.timeline import Timeline
from .prompts import Prompts
from .views.asset_view import AssetView
from .views.game_view import GameView
from .views.scene_view import SceneView
from .views.view import View

log = logging.getLogger("vitrail")


class Editor(Layer):
    """Edits whichever scene `main.show_scene` was last given. `--editor` pushes one."""

    scene_view: SceneView
    game_view: GameView
    asset_view: AssetView
    panels: list[Panel]  # append your own, to have them drawn, listed in the Window menu and freed

    def __init__(self, *, up: Up = "y") -> None:
        """`up` is that of the empty scene that it has until it is given one. An opened model takes the last one's."""
        self._up: Up = as_up(up)

    @staticmethod
    def of(main: Application) -> "Editor":
        """The one on the stack, which is pushed if there is none."""
        return next((layer for layer in main.layers if isinstance(layer, Editor)), None) or main.push_layer(Editor())

    @property
    def scene(self) -> Scene:
        return self._follow_scene().scene

    @property
    def selection(self) -> Node | None:
        return self._follow_scene().selection

    @selection.setter
    def selection(self, node: Node | None) -> None:
        scene = self.scene
        if node is not None and not (isinstance(node, Node) and node in scene):
            raise UsageError(f"Cannot select {node!r}. Pass a node of the editor's scene, or None.")
        self._document.selection = node

    def open(self, path: str | os.PathLike[str]) -> None:
        """Start loading a model, an image to preview, or a .hdr or .exr panorama to light the scene by."""
        self._opener.open(path)
        self._gui.wake()

    @property
    def unsaved(self) -> bool:
        """Whether edits were made in its panels since the scene was opened or saved."""
        return self._follow_scene().history.unsaved

    def save(self, path: str | os.PathLike[str]) -> None:
        """As *Save as* does. It refuses to replace the scene's own file with less than that holds."""
        self._files.write(as_path(path, "path"))
        self._gui.wake()

    def on_attach(self) -> None:
        main = self.main
        if any(isinstance(layer, Editor) and layer is not self for layer in main.layers):
            raise UsageError("This Main has an Editor already. Get it with Editor.of(main).")
        self._gui = ImGuiLayer.of(main)
        self._rested, self._gui.rests = self._gui.rests, True
        self._messages = Messages(self._gui.wake)
        log.addHandler(self._messages)
        prompts = self._prompts = Prompts()
        files = self._files = FileCommands(main, prompts, self._follow_scene, lambda: self._timeline.in_stored_pose())
        self._opener = Opener(main, prompts, lambda: self.scene, self._show, files.keeping_edits)
        self._empty = main.create_scene(up=self._up)
        self._empty.set_environment(None, background="clear_color")
        self._document = document = Document(self._empty)
        self._previewed: Node | None = None

        view = self.scene_view = SceneView(main, document)
        self.game_view, self.asset_view = GameView(main, document), AssetView(main)
        self._timeline, self._statistics = Timeline(document), Statistics(main, view)
        nodes = NodeCommands(self._follow_scene, view, prompts, files)
        hierarchy, console = Hierarchy(document, view, nodes), Console(self._messages)
        inspector = Inspector(
            document, view, self.asset_view, partial(files.choose, "Open a panorama", PANORAMAS, self.open)
        )
        self._editing = hierarchy, inspector, self._timeline, view, self.game_view
        # The views come last, so that they show this frame's edits.
        self.panels = [hierarchy, inspector, self._statistics, self._timeline, console]
        self.panels += (view, self.game_view, self.asset_view)
        with self._gui.current():
            self._docking = Docking(self.panels, view.grid)
        if view.open:
            view.focus()  # or the first menu to close would give the focus, and its tab, to the last panel
        self._menu = Menu(
            self.panels, view, self._timeline, console, self._opener, self._docking, prompts, files, nodes
        )

    def on_detach(self) -> None:
        main, scene = self.main, self.main.current_scene
        log.removeHandler(self._messages)
        self._statistics.stop_profiling()
        self._prompts.cancel()
        self._document.close()
        views = {self.scene_view, self.game_view, self.asset_view, *(p for p in self.panels if isinstance(p, View))}
        for owner in (*views, self._opener, self._empty):
            owner.free()
        self._gui.rests = self._rested
        shown = main.scenario if scene is None or scene.freed else scene.scenario
        main.rendering_server.viewport_set_scenario(main.viewport, shown)

    def on_event(self, event: Event) -> bool:
        if isinstance(event, FilesDropped):
            for path in worth_opening(event.paths):
                self.open(path)
        if event == WindowNotification(window_id=MAIN_WINDOW_ID, what=WindowEvent.CLOSE_REQUEST) and self.unsaved:
            if not self._prompts.busy:
                self._files.quit()
            return True
        return isinstance(event, FilesDropped)

    def on_update(self, timestep: Timestep) -> None:
        self._statistics.begin_frame()
        self._opener.poll()
        with self._gui.current():
            self._docking.fit()
            self._docking.rescale(self.main.display_server.window_get_scale())
        document = self._follow_scene()
        self._timeline.advance(timestep)
        if document.refresh() or self._opener.loading:
            self._gui.wake()

    def on_imgui(self) -> None:
        self._prompts.act()
        document = self._follow_scene()
        self.main.rendering_server.viewport_set_scenario(self.main.viewport, None)  # the panels would cover it
        self._menu.draw(document)
        self._docking.begin()
        document.refresh()
        if document.selection != self._previewed:
            self._previewed = document.selection
            if mesh := document.selection and document.selection.mesh:
                self.asset_view.preview(mesh)
        for panel in self.panels:
            panel.draw()
        self._docking.end()
        self._prompts.draw()
        if self._prompts.busy:
            self._gui.wake()
        if not (imgui.is_any_item_active() or imgui.is_any_mouse_down()):
            document.history.seal()

    def on_post_draw(self) -> None:
        self._statistics.end_frame()

    def _follow_scene(self) -> Document:
        scene = self.main.current_scene or self._empty
        if scene is not self._document.scene:
            if scene is not self._empty:
                self.main.show_scene(scene, play=False)  # the timeline takes over
            self._document.close()
            self._document = Document(scene)
            self.asset_view.preview(None)
            for panel in self._editing:
                panel.edit(self._document)
        return self._document

    def _show(self, value: Scene | RID | Path, path: Path) -> None:
        if isinstance(value, Scene):
            look: dict[str, Any] = self.scene.environment_settings
            if self.scene is self._empty:
                look["environment"] = look["environment"] or "studio"
            with suppress(UsageError):  # a program has freed the sky
                value.set_environment(**look)
            self.main.show_scene(value, play=False)
            self.main.display_server.window_set_title(f"{path.name} - Vitrail")
        elif isinstance(value, Path):
            sky = self.scene.environment_settings["environment"]
            self._document.history.change("Sky", look_setter(self.scene, "environment"), sky, path, for_file=False)
        else:
            self.asset_view.preview(value)
            self.asset_view.focus()
