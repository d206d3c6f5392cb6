"""The menu bar and its shortcuts."""

from ..scene.assets.builtin import SceneFormat, TextureFormat
from .docking import Docking
from .document import Document
from .file_commands import FileCommands
from .gui import theme
from .gui.library import icons, imgui
from .gui.panel import Panel
from .gui.widgets import em, item, plain, shortened_in_the_middle
from .node_commands import NodeCommands
from .opening import Opener
from .panels.console import Console
from .panels.timeline import Timeline
from .prompts import Prompts
from .views.scene_view import SceneView
from .views.view import View

_CONTROLS = (
    ("Right drag, W A S D Q E, Shift", "Look and fly"),
    ("Middle drag", "Pan"),
    ("Left drag, Alt + middle drag", "Orbit"),
    ("Wheel", "Zoom"),
    ("Click, Escape", "Select, and select nothing"),
    ("F", "Frame the selection"),
    ("Arrows, Page Up, Page Down", "Look along an axis"),
    ("Q W E R", "Select, move, rotate, scale"),
    ("Ctrl + drag a handle", "Snap"),
    ("Drag a row of the hierarchy", "Give it another parent"),
)
_CTRL, _SHIFT = imgui.Key.mod_ctrl, imgui.Key.mod_shift


class Menu:
    def __init__(
        self,
        panels: list[Panel],
        view: SceneView,
        timeline: Timeline,
        console: Console,
        opener: Opener,
        docking: Docking,
        prompts: Prompts,
        files: FileCommands,
        nodes: NodeCommands,
    ) -> None:
        self._panels, self._scene_view, self._timeline, self._console = panels, view, timeline, console
        self._opener, self._docking, self._prompts, self._files, self._nodes = opener, docking, prompts, files, nodes
        self._view: View = view  # that had the focus last

    def draw(self, document: Document) -> None:
        self._view = next((view for view in self._panels if isinstance(view, View) and view.focused), self._view)
        if not self._prompts.showing:
            self._take_shortcuts(document)
        if imgui.begin_main_menu_bar():
            self._menus(document)
            self._status(document)
            imgui.end_main_menu_bar()

    def _open(self) -> None:
        extensions = (*SceneFormat.extensions, *TextureFormat.extensions)
        self._files.choose("Open a model or an image", extensions, self._opener.open)

    def _save(self) -> None:
        self._prompts.later(self._files.save)

    def _save_picture(self) -> None:
        self._files.save_picture(self._view)

    def _copy_camera(self) -> None:
        imgui.set_clipboard_text(self._view.camera_as_python())

    def _take_shortcuts(self, document: Document) -> None:
        keys = imgui.Key
        if imgui.is_key_chord_pressed(_CTRL | keys.s):
            imgui.internal.clear_active_id()  # a field that is being typed in gives its value
        for chord, action in (
            (_CTRL | keys.o, self._open),
            (_CTRL | keys.s, self._save),
            (_CTRL | _SHIFT | keys.s, self._files.save_as),
            (_CTRL | keys.p, self._save_picture),
            (_CTRL | _SHIFT | keys.c, self._copy_camera),
            (_CTRL | keys.q, self._files.quit),
            (_CTRL | keys.z, document.history.undo),
            (_CTRL | keys.y, document.history.redo),
            (_CTRL | _SHIFT | keys.z, document.history.redo),
            (_CTRL | keys.d, self._nodes.duplicate),
            (keys.delete, self._nodes.delete),
            (_CTRL | keys.backspace, self._nodes.delete),  # a Mac's
            (keys.space, self._timeline.toggle),
        ):
            if imgui.is_key_chord_pressed(chord) and not imgui.is_any_item_active():
                action()

    def _menus(self, document: Document) -> None:
        history, title = document.history, plain(self._view.title.lower())
        if imgui.begin_menu("File"):
            item("Open...", self._open, "Ctrl+O")
            item("Save", self._save, "Ctrl+S")
            item("Save as...", self._files.save_as, "Ctrl+Shift+S")
            imgui.separator()
            item(f"Save the {title} view as a picture...", self._save_picture, "Ctrl+P")
            item(f"Copy the {title} view's camera as Python", self._copy_camera, "Ctrl+Shift+C")
            imgui.separator()
            item("Quit", self._files.quit, "Ctrl+Q")
            imgui.end_menu()
        if imgui.begin_menu("Edit"):
            for verb, edits, action, keys in (
                ("Undo", history.done, history.undo, "Ctrl+Z"),
                ("Redo", history.undone, history.redo, "Ctrl+Y"),
            ):
                item(f"{verb}: {plain(edits[-1].label)}" if edits else verb, action, keys, enabled=bool(edits))
            imgui.separator()
            self._nodes.edit_items()
            imgui.end_menu()
        if imgui.begin_menu("Add"):
            self._nodes.add_items()
            imgui.end_menu()
        if imgui.begin_menu("View"):
            self._view_menu(document)
            imgui.end_menu()
        if imgui.begin_menu("Window"):
            for panel in self._panels:
                if imgui.menu_item(panel.title, "", panel.open, panel.closable or not panel.open)[0]:
                    (panel.close if panel.open else panel.focus)()
            imgui.separator()
            item("Reset the layout", self._docking.reset)
            imgui.end_menu()
        if imgui.begin_menu("Help"):
            for keys, action in _CONTROLS:
                imgui.text_unformatted(action)
                imgui.same_line(em(13))
                imgui.text_disabled(keys)
            imgui.end_menu()

    def _view_menu(self, document: Document) -> None:
        view, scene = self._scene_view, document.scene
        item("Frame the selection", view.frame_selection, "F")
        if imgui.begin_menu("The file's scenes", len(scene.scenes) > 1):
            for index, name in enumerate(scene.scenes):
                if imgui.menu_item(f"{plain(name) or f'Scene {index}'}##{index}", "", False)[0]:
                    scene.select_scene(index)
            imgui.end_menu()
        imgui.separator()
        if imgui.menu_item("Anti-aliasing", "", view.msaa > 1)[0]:
            view.msaa = 1 if view.msaa > 1 else 4
        if imgui.begin_menu("Traced light"):
            for samples in sorted({0, 16, 64, 256, 1024, view.samples}):
                if imgui.menu_item(f"{samples} samples" if samples else "Off", "", view.samples == samples)[0]:
                    view.samples = samples
            imgui.end_menu()
        flags = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.alpha_bar
        changed, color = imgui.color_edit4("Grid colour", list(view.grid.color), flags)
        if changed:
            view.grid.color = tuple(color)
            view.redraw()

    def _status(self, document: Document) -> None:
        if count := len(self._console.messages.counts):
            imgui.push_style_color(imgui.Col_.text, theme.WARNING)
            item(f"{icons.ICON_FA_TRIANGLE_EXCLAMATION} {count}###warnings", self._console.focus)
            imgui.pop_style_color()
        if loading := self._opener.loading:
            imgui.progress_bar(loading[0].progress, (em(16), 0), plain(loading[0].path.name))
            item("Cancel", self._opener.cancel)
        room, unsaved = imgui.get_content_region_avail().x, document.history.unsaved
        text = shortened_in_the_middle(plain(document.file.name) + ", with unsaved edits" * unsaved, room)
        imgui.set_cursor_pos_x(imgui.get_cursor_pos_x() + max(room - imgui.calc_text_size(text).x, 0))
        (imgui.text_unformatted if unsaved else imgui.text_disabled)(text)
