"""Panels."""

from ...core.errors import UsageError
from .library import imgui


class Panel:
    """A window that can be moved, resized, docked and closed. Override `on_draw`, and call `draw` from `on_imgui`.

    Its title is its identity in the layout. The size limits, in pixels before scaling, hold while it floats.
    """

    flags: int = 0  # Dear ImGui's window flags
    padded: bool = True

    def __init__(
        self,
        title: str,
        *,
        closable: bool = True,
        min_size: tuple[float, float] = (120, 80),
        max_size: tuple[float, float] | None = None,
    ) -> None:
        if not isinstance(title, str) or not title:
            raise UsageError(f"A panel's title cannot be {title!r}. Pass text that no other panel has.")
        self.title, self.closable, self.min_size, self.max_size = title, closable, min_size, max_size
        self.open = True
        self.visible = False  # open, and not collapsed or behind another tab
        self.hovered = self.focused = False
        self.position, self.size = (0, 0), (0, 0)  # of the room for its content, in the window's pixels
        self._wants_focus = False

    def on_draw(self) -> None:
        """Make Dear ImGui's calls for the content. It is left out while the panel is not visible."""

    def on_close(self) -> None:
        """It has been closed, by its button or by `close`."""

    def close(self) -> None:
        was_open, self.open = self.open, False
        if was_open:
            self.on_close()

    def focus(self) -> None:
        """Open it, and bring it to the front."""
        self.open = self._wants_focus = True

    def draw(self) -> None:
        context = imgui.get_current_context()
        if not (context and context.within_frame_scope):
            raise UsageError(f"Cannot draw the panel {self.title!r} here. Call draw from a layer's on_imgui.")
        self.visible = self.hovered = self.focused = False
        if not self.open:
            return
        self.visible, stays_open = self._begin()
        if self.visible:
            self.hovered = imgui.is_window_hovered(imgui.HoveredFlags_.child_windows)
            self.focused = imgui.is_window_focused(imgui.FocusedFlags_.child_windows)
            self._measure()
            self.on_draw()
        imgui.end()
        if stays_open is False:
            self.close()

    def _begin(self) -> tuple[bool, bool | None]:
        scale = imgui.get_style().font_scale_dpi
        smallest, largest = imgui.ImVec2(*self.min_size), imgui.ImVec2(*self.max_size or (1e6, 1e6))
        if not imgui.get_current_context().next_window_data.has_flags & imgui.internal.NextWindowDataFlags_.has_size:
            imgui.set_next_window_size((420 * scale, 320 * scale), imgui.Cond_.first_use_ever)
        imgui.set_next_window_size_constraints(smallest * scale, largest * scale)
        if self._wants_focus:
            self._wants_focus = False
            imgui.set_next_window_focus()
        imgui.push_style_var(imgui.StyleVar_.window_padding, imgui.get_style().window_padding * float(self.padded))
        begun = imgui.begin(self.title, self.closable or None, self.flags | imgui.WindowFlags_.no_focus_on_appearing)
        imgui.pop_style_var()
        return begun

    def _measure(self) -> None:
        corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
        self.position, self.size = (int(corner.x), int(corner.y)), (max(int(room.x), 0), max(int(room.y), 0))
