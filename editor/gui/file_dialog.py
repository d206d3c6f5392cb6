"""Choosing a file. It is drawn like any panel, so that it also works where the window is streamed or embedded."""

import os
from collections.abc import Callable, Collection
from pathlib import Path

from . import theme
from .library import icons, imgui
from .widgets import em, plain


class FileDialog:
    """With a `name` it is for saving, and asks before it replaces a file."""

    def __init__(
        self, title: str, folder: Path, extensions: Collection[str], chosen: Callable[[Path], object], name: str = ""
    ) -> None:
        self._title, self._extensions, self._chosen = title, tuple(extensions), chosen
        self._saving, self._typed = bool(name), name
        self._problem = ""
        self._replacing: Path | None = None
        self._entries: list[tuple[bool, str]] = []  # whether it is a file, and its name
        self._folder = folder
        self._enter(folder)

    def draw(self) -> bool:
        """False once it is done."""
        imgui.open_popup(self._title)
        window = imgui.get_main_viewport()
        imgui.set_next_window_pos(window.get_center(), imgui.Cond_.appearing, (0.5, 0.5))
        imgui.set_next_window_size((min(em(40), window.size.x), min(em(28), window.size.y)), imgui.Cond_.appearing)
        if not imgui.begin_popup_modal(self._title, flags=imgui.WindowFlags_.no_saved_settings)[0]:
            return True
        if imgui.button(icons.ICON_FA_ARROW_UP):
            self._enter(self._folder.parent)
        imgui.same_line()
        imgui.text_unformatted(plain(self._folder))
        path = self._list()
        imgui.text_colored(theme.WARNING, plain(self._problem))
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-em(11))
        flags = imgui.InputTextFlags_.enter_returns_true
        entered, self._typed = imgui.input_text_with_hint("##name", " ".join(self._extensions), self._typed, flags)
        imgui.same_line()
        if imgui.button("Save" if self._saving else "Open", (em(5), 0)) or entered:
            path = self._folder / os.path.expanduser(self._typed.strip().strip("\"'"))
        imgui.same_line()
        done = imgui.button("Cancel", (em(5), 0)) or imgui.is_key_pressed(imgui.Key.escape)
        if done := done or (path is not None and self._take(path)):
            imgui.close_current_popup()
        imgui.end_popup()
        return not done

    def _list(self) -> Path | None:
        opened, clipper = None, imgui.ListClipper()
        imgui.begin_child("entries", (0, -2 * imgui.get_frame_height_with_spacing()), imgui.ChildFlags_.frame_style)
        clipper.begin(len(self._entries))
        while clipper.step():
            for is_file, name in self._entries[clipper.display_start : clipper.display_end]:
                label = f"{icons.ICON_FA_FILE if is_file else icons.ICON_FA_FOLDER}  {plain(name)}"
                if imgui.selectable(label, name == self._typed, imgui.SelectableFlags_.allow_double_click)[0]:
                    self._typed = name.encode(errors="replace").decode() if is_file else self._typed
                    if imgui.is_mouse_double_clicked(0):
                        opened = self._folder / name
        imgui.end_child()
        return opened

    def _take(self, path: Path) -> bool:
        if os.path.isdir(path):
            self._enter(path)
            self._typed = self._typed if self._saving else ""
            return False
        if self._saving and os.path.lexists(path) and path != self._replacing:
            self._replacing, self._problem = path, f"{path.name} exists. Press Save again to replace it."
            return False
        self._chosen(path)
        return True

    def _enter(self, folder: Path) -> None:
        try:
            with os.scandir(folder) as listing:
                found = [(not os.path.isdir(each), each.name) for each in listing if not each.name.startswith(".")]
        except OSError as error:
            self._problem = f"Cannot list '{folder}': {error.strerror}."
            return
        wanted = [(is_file, name) for is_file, name in found if not is_file or name.lower().endswith(self._extensions)]
        self._entries = sorted(wanted, key=lambda entry: (entry[0], entry[1].casefold()))
        self._folder, self._problem = Path(os.path.abspath(folder)), ""
