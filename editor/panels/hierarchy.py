"""The tree of nodes. A frame spends Python only on the rows in sight."""

import numpy as np

from ...core.arrays import Ints
from ...scene.nodes.node import Node
from ...scene.nodes.node_array import NodeArray
from ..document import Document, name_of
from ..gui import theme
from ..gui.library import icons, imgui
from ..gui.panel import Panel
from ..gui.widgets import em, plain, shortened_in_the_middle
from ..node_commands import NodeCommands
from ..views.scene_view import SceneView

_INDENT = 0.6  # em for each level, unless that leaves a name less than
_NAME_ROOM = 7
_LONGEST_NAME = 200
_PAYLOAD = "vitrail node"
_OPEN_ROWS = 30  # levels are unfolded at first while the tree stays this short


class Rows:
    """The rows that a tree shows, as nodes' indices and depths."""

    def __init__(self, parents: Ints, roots: Ints) -> None:
        self.parents, self.roots = parents, roots
        self._by_parent = np.argsort(parents, kind="stable")
        self._starts = np.searchsorted(parents[self._by_parent], np.arange(len(parents) + 1))
        self.unfolded: set[int] = set()
        self.nodes, self.depths = roots, np.zeros(len(roots), np.intp)

    def children(self, node: int) -> Ints:
        return self._by_parent[self._starts[node] : self._starts[node + 1]]

    def unfold_top(self) -> None:
        level, count = self.roots.tolist(), len(self.roots)
        while level and count <= _OPEN_ROWS:
            below = np.concatenate([self.children(node) for node in level]).tolist()
            if (count := count + len(below)) <= _OPEN_ROWS:
                self.unfolded.update(level)
            level = below

    def reveal(self, node: int) -> None:
        while (node := int(self.parents[node])) >= 0:
            self.unfolded.add(node)

    def lay_out(self) -> None:
        """Folded siblings are copied as one stretch, so the cost grows with the unfolded nodes alone."""
        is_open = np.zeros(len(self.parents), np.bool_)
        is_open[list(self.unfolded)] = True
        stretches: list[tuple[Ints, int]] = []
        pending = [(self.roots, 0, True)]
        while pending:
            siblings, depth, uncut = pending.pop()
            if not uncut:
                stretches.append((siblings, depth))
                continue
            for stretch in reversed(np.split(siblings, np.flatnonzero(is_open[siblings]) + 1)):
                if len(stretch) and is_open[stretch[-1]]:
                    pending.append((self.children(stretch[-1]), depth + 1, True))
                pending.append((stretch, depth, False))
        self.nodes = np.concatenate([nodes for nodes, _ in stretches])
        self.depths = np.repeat([depth for _, depth in stretches], [len(nodes) for nodes, _ in stretches])


class Hierarchy(Panel):
    def __init__(self, document: Document, view: SceneView, commands: NodeCommands) -> None:
        super().__init__("Hierarchy")
        self._view, self._commands = view, commands
        self.edit(document)

    def edit(self, document: Document) -> None:
        self._document, self._revision = document, -1
        self._rows = Rows(np.zeros(0, np.intp), np.zeros(0, np.intp))
        self._nodes = document.scene.nodes
        self._cameras: set[Node] = set()
        self._selected: Node | None = None
        self._dragged: Node | None = None
        self._count, self._search = 0, ""
        self._found: Ints | None = None

    def on_draw(self) -> None:
        nodes = self._document.scene.nodes
        self._follow_scene(nodes)
        imgui.set_next_item_width(-imgui.FLT_MIN)
        hint = f"{icons.ICON_FA_MAGNIFYING_GLASS}  {self._count:,} node{'s' * (self._count != 1)}"
        typed, self._search = imgui.input_text_with_hint("##search", hint, self._search)
        if typed:
            self._find(nodes)
        imgui.begin_child("rows")
        self._follow_selection()
        tree, found = self._rows, self._found
        rows = tree.nodes if found is None else found
        imgui.push_style_color(imgui.Col_.header, theme.SELECTED_ROW)
        clipper = imgui.ListClipper()
        clipper.begin(len(rows), imgui.get_text_line_height_with_spacing())
        while clipper.step():
            in_sight = slice(clipper.display_start, clipper.display_end)
            indents = _indents(tree.depths[in_sight]) if found is None else [None] * len(found[in_sight])
            for index, indent in zip(rows[in_sight].tolist(), indents, strict=True):
                self._row(nodes[index], indent)
        imgui.pop_style_color()
        imgui.dummy((max(imgui.get_content_region_avail().x, 1), max(imgui.get_content_region_avail().y, em(1))))
        self._take_drop(None)
        if imgui.begin_popup_context_window("commands"):
            self._commands.edit_items()
            imgui.end_popup()
        imgui.end_child()

    def _take_drop(self, parent: Node | None) -> None:
        """Onto a row, or below them all."""
        if imgui.begin_drag_drop_target():
            if imgui.accept_drag_drop_payload_py_id(_PAYLOAD) and self._dragged is not None:
                self._commands.reparent(self._dragged, parent)
            imgui.end_drag_drop_target()

    def _follow_scene(self, nodes: NodeArray) -> None:
        scene, old = self._document.scene, self._rows
        if self._revision == scene.revision:
            return
        self._revision, parents, roots = scene.revision, nodes.parents, scene.roots.indices
        self._cameras.update(scene.camera_nodes)
        if not (np.array_equal(parents, old.parents) and np.array_equal(roots, old.roots)):
            unfolded = self._nodes[list(old.unfolded)] if old.unfolded else ()  # freeing changes indices
            self._rows, self._nodes, self._selected = Rows(parents, roots), nodes, None
            self._count = len(nodes)
            self._rows.unfolded = {node.index for node in unfolded if node in scene}
            if not len(old.parents):
                self._rows.unfold_top()
            self._rows.lay_out()
            self._find(nodes)

    def _find(self, nodes: NodeArray) -> None:
        text = self._search.strip().casefold()
        self._found = np.flatnonzero([text in name.casefold() for name in nodes.names]) if text else None

    def _follow_selection(self) -> None:
        node, tree = self._document.selection, self._rows
        if node == self._selected or self._found is not None:
            return
        self._selected = node
        if node is not None:
            tree.reveal(node.index)
            tree.lay_out()
            height = imgui.get_text_line_height_with_spacing()
            top = np.argmax(tree.nodes == node.index) * height - imgui.get_scroll_y()
            if not 0 <= top <= imgui.get_window_height() - height:
                imgui.set_scroll_from_pos_y(float(top))

    def _row(self, node: Node, indent: float | None) -> None:
        document, tree, index = self._document, self._rows, node.index
        corner, width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail().x
        flags = imgui.SelectableFlags_.allow_double_click
        clicked = imgui.selectable(f"##{index}", node == document.selection, flags)[0]
        hovered, drawn = imgui.is_item_hovered(), imgui.get_window_draw_list()
        if hovered and imgui.is_mouse_clicked(1):
            document.selection = node
        if imgui.begin_drag_drop_source():
            self._dragged = node
            imgui.set_drag_drop_payload_py_id(_PAYLOAD, 0)
            imgui.text_unformatted(plain(name_of(node)[:_LONGEST_NAME]))
            imgui.end_drag_drop_source()
        self._take_drop(node)
        faint, ink = imgui.get_color_u32(imgui.Col_.text_disabled), imgui.get_color_u32(imgui.Col_.text)
        left, eye = indent or 0.0, width - em(1.2)

        folds, unfolded = indent is not None and len(tree.children(index)), index in tree.unfolded
        if folds:
            arrow = icons.ICON_FA_CARET_DOWN if unfolded else icons.ICON_FA_CARET_RIGHT
            drawn.add_text(corner + imgui.ImVec2(left, 0), faint, arrow)
        drawn.add_text(corner + imgui.ImVec2(left + em(0.85), 0), faint, self._icon(node))
        room = (eye if hovered or not node.visible else width) - left - em(2)
        whole = plain(name_of(node)[:_LONGEST_NAME])
        if (name := shortened_in_the_middle(whole, room)) != whole:
            imgui.set_item_tooltip(whole)
        drawn.add_text(corner + imgui.ImVec2(left + em(2), 0), ink if node.visible else faint, name)
        if hovered or not node.visible:
            symbol = icons.ICON_FA_EYE if node.visible else icons.ICON_FA_EYE_SLASH
            drawn.add_text(corner + imgui.ImVec2(eye, 0), faint, symbol)

        x = imgui.get_mouse_pos().x - corner.x
        if clicked and x >= eye:
            document.show(node, not node.visible)
        elif clicked and folds and x < left + em(1):
            tree.unfolded ^= {index}
            tree.lay_out()
        elif clicked:
            document.selection = node
            if imgui.is_mouse_double_clicked(0):
                self._view.frame_selection()

    def _icon(self, node: Node) -> str:
        if node.light:
            return icons.ICON_FA_LIGHTBULB
        if node in self._cameras:
            return icons.ICON_FA_VIDEO
        return icons.ICON_FA_CUBE if node.instance else icons.ICON_FA_CIRCLE_DOT


def _indents(depths: Ints) -> list[float]:
    """Of the rows in sight. Where they are deep, the levels that all share are left out, and the rest narrowed."""
    room = max(imgui.get_content_region_avail().x - em(2 + _NAME_ROOM), em(1))
    if depths.max(initial=0) * em(_INDENT) > room:
        depths = depths - depths.min()
    return (depths * min(em(_INDENT), room / max(depths.max(initial=0), 1))).round().tolist()
