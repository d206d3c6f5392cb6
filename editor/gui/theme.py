"""Fonts, colours and spacing."""

from .library import FONTS, imgui

FONT_SIZE = 14.0
SMALLEST_SCALE = 0.25  # below it, sizes that Dear ImGui insists on round to 0
SELECTED_ROW = (0.98, 0.62, 0.2, 0.28)
ACCENT = (0.98, 0.62, 0.2, 1.0)
WARNING = (0.96, 0.78, 0.35, 1.0)
ERROR = (1.0, 0.47, 0.44, 1.0)

_COLORS = {
    "DCDFE4": "text",
    "858B96": "text_disabled",
    "1F2126": "window_bg tab_selected tab_dimmed_selected",
    "26292F": "popup_bg table_header_bg",
    "141518": "title_bg title_bg_active title_bg_collapsed menu_bar_bg tab tab_dimmed docking_empty_bg",
    "0E0F11": "border",
    "2E3138": "frame_bg checkbox_selected_bg separator table_border_light table_border_strong",
    "353941": "button header tab_hovered",
    "40454F": "frame_bg_hovered button_hovered header_hovered scrollbar_grab resize_grip tree_lines",
    "4D5360": "frame_bg_active button_active header_active scrollbar_grab_hovered scrollbar_grab_active",
    "FA9E33": "check_mark slider_grab_active tab_selected_overline plot_lines plot_histogram text_link nav_cursor",
    "FA9E33A0": "slider_grab separator_hovered separator_active resize_grip_hovered resize_grip_active",
    "FA9E3355": "text_selected_bg docking_preview",
    "FFFFFF06": "table_row_bg_alt",
    "00000080": "modal_window_dim_bg",
    "00000000": "scrollbar_bg tab_dimmed_selected_overline",
}


def load_fonts() -> None:
    fonts, symbols = imgui.get_io().fonts, imgui.ImFontConfig()
    symbols.merge_mode, symbols.glyph_min_advance_x = True, FONT_SIZE
    fonts.add_font_from_file_ttf(str(FONTS / "Roboto" / "Roboto-Regular.ttf"), FONT_SIZE)
    fonts.add_font_from_file_ttf(str(FONTS / "Font_Awesome_6_Free-Solid-900.otf"), 0.8 * FONT_SIZE, symbols)


def apply_style() -> None:
    style = imgui.get_style()
    style.font_size_base = FONT_SIZE
    style.window_padding, style.frame_padding = imgui.ImVec2(8, 8), imgui.ImVec2(6, 4)
    style.item_spacing, style.item_inner_spacing = imgui.ImVec2(6, 4), imgui.ImVec2(3, 4)
    style.frame_rounding = style.grab_rounding = style.tab_rounding = 3
    style.window_rounding = style.popup_rounding = 5
    style.scrollbar_size, style.indent_spacing, style.tab_bar_border_size = 11, 14, 0
    style.tab_close_button_min_width_selected = 0  # only under the pointer
    style.window_menu_button_position, style.docking_node_has_close_button = imgui.Dir.none, False
    style.hover_flags_for_tooltip_mouse = imgui.HoveredFlags_.delay_short | imgui.HoveredFlags_.allow_when_disabled
    for code, names in _COLORS.items():
        color = imgui.ImVec4(*(channel / 255 for channel in bytes.fromhex(code.ljust(8, "F"))))
        for name in names.split():
            style.set_color_(imgui.Col_[name], color)


def rescale(scale: float, unscaled: dict[str, object]) -> dict[str, object]:
    """Return the sizes that this changes, for the next call to start from: Dear ImGui rounds them down each time."""
    style = imgui.get_style()
    for name, size in unscaled.items():
        setattr(style, name, size)
    before = _sizes(style)
    style.scale_all_sizes(scale)
    style.font_scale_dpi = scale
    return dict(before.items() - _sizes(style).items())


def _sizes(style: imgui.Style) -> dict[str, object]:
    fields = {name: getattr(style, name) for name in dir(style)}
    pairs = {name: (field.x, field.y) for name, field in fields.items() if isinstance(field, imgui.ImVec2)}
    return {**pairs, **{name: field for name, field in fields.items() if isinstance(field, float)}}
