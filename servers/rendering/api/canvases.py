"""Canvases and their items. The code that draws them is loaded when a program first uses 2D."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F64
from ....core.checks import (
    as_array,
    as_bool,
    as_bools,
    as_choice,
    as_floats,
    as_integer,
    as_integers,
    as_number,
    as_size,
    one_or_each,
)
from ....core.errors import UsageError
from ....core.rid import RID, Kind, RIDArray, RIDLike, as_rid
from ..device.resources import Size
from .viewports import ViewportCalls

if TYPE_CHECKING:
    from ..canvas.compositor import CanvasInfo
    from ..canvas.retained import CanvasView
    from ..canvas.stretch import Fit, ScaleMode, StretchAspect, StretchMode
    from ..canvas.textured import TextureLike
    from ..canvas.transforms import Camera2D
    from .painter import Painter

MAX_Z_INDEX = 4096  # as in Godot
_WHITE = (1, 1, 1, 1)


class CanvasCalls(ViewportCalls):
    def canvas_create(self) -> RID:
        """Make the root of a tree of canvas items, for viewports to show over their 3D picture."""
        return RID(self._storage.canvases.allocate(1)[0])

    def viewport_attach_canvas(self, viewport: RIDLike, canvas: RIDLike, layer: int = 0) -> None:
        """Show a canvas above those with lower layers, and above those of its layer that were attached before."""
        from ..canvas.retained import CanvasView

        canvases, layer = (
            self._storage.viewports[viewport].overlay.canvases,
            as_integer(layer, "layer", -1 << 31, 1 << 31),
        )
        self._storage.canvases.row(canvas)
        canvases.setdefault(as_rid(canvas), CanvasView(as_rid(canvas))).layer = layer

    def viewport_remove_canvas(self, viewport: RIDLike, canvas: RIDLike) -> None:
        del self._storage.viewports[viewport].overlay.canvases[self._view(viewport, canvas).canvas]

    def viewport_set_canvas_camera(self, viewport: RIDLike, canvas: RIDLike, camera: "Camera2D | None") -> None:
        from ..canvas.transforms import as_camera

        self._view(viewport, canvas).camera = None if camera is None else as_camera(camera)

    def viewport_set_stretch(
        self,
        viewport: RIDLike,
        mode: "StretchMode",
        size: Size | None = None,
        *,
        aspect: "StretchAspect" = "keep",
        scale: float = 1,
        scale_mode: "ScaleMode" = "fractional",
    ) -> None:
        """Fit 2D that was designed for `size` to the viewport, as the `display/window/stretch` settings describe."""
        from ..canvas.stretch import ASPECTS, MODES, SCALE_MODES, Stretch

        stored, mode = self._storage.viewports[viewport], as_choice(mode, MODES, "The stretch mode")
        if size is None and mode != "disabled":
            raise UsageError(f"The stretch mode {mode} needs the size that the canvas is designed for. Pass it.")
        stored.overlay.stretch = Stretch(
            mode,
            as_size((1, 1) if size is None else size, self._storage.queue.capabilities.max_texture_size),
            as_choice(aspect, ASPECTS, "aspect"),
            as_number(scale, "scale", (0.1, 100)),
            as_choice(scale_mode, SCALE_MODES, "scale_mode"),
        )

    def viewport_get_canvas_size(self, viewport: RIDLike) -> tuple[float, float]:
        """How much of the canvas a viewport shows, after stretching and the HiDPI scale."""
        return self._fit(viewport).size

    def viewport_pixels_to_canvas(self, viewport: RIDLike, pixels: ArrayLike, camera: "Camera2D | None" = None) -> F64:
        """Where (..., 2) pixels, such as the mouse's, lie on the canvas; or in the world that a camera sees."""
        from ..canvas.transforms import as_camera

        fitted, array = self._fit(viewport), as_array(pixels, "pixels")
        points = (
            as_floats(array, (*array.shape[:-1], 2), "pixels", scalar=np.float64) - fitted.area[:2]
        ) / fitted.scale
        if camera is None:
            return points
        back = np.linalg.inv(as_camera(camera).transform(fitted.size))
        return points @ back[:2, :2].T + back[:2, 2]

    def get_canvas_info(self) -> "CanvasInfo":
        return self._renderer.compositor.info

    # Items. A singular call is its plural twin, on one item.

    def canvas_item_create(self, parent: RIDLike | None = None) -> RID:
        """Make an item. It shows once it has something drawn in it, and its ancestors lead to a canvas."""
        return RID(self.canvas_items_create(1, parent)[0])

    def canvas_items_create(self, count: int, parent: RIDLike | None = None) -> RIDArray:
        count, _ = as_integer(count, "count", 0, 1 << 24), self._ancestry(parent)
        rids = self._storage.canvas_items.allocate(count)
        self.canvas_items_set_parent(rids, parent)
        return rids

    def canvas_item_set_parent(self, item: RIDLike, parent: RIDLike | None) -> None:
        self.canvas_items_set_parent([as_rid(item)], parent)

    def canvas_items_set_parent(self, items: ArrayLike, parent: RIDLike | None) -> None:
        """Make them the last children of a canvas or an item, which are drawn last."""
        table = self._storage.canvas_items
        rows, ancestry = table.rows(items), self._ancestry(parent)
        if np.isin(table.rids[rows], ancestry).any():
            raise UsageError(f"Cannot put a canvas item under {parent!r}, which is itself or lies below it.")
        table.parent[rows], table.adopted[rows] = (*ancestry, 0)[0], table.tick(len(rows)) + np.arange(-len(rows), 0)
        table.restructure()

    def canvas_item_set_transform(self, item: RIDLike, transform: ArrayLike) -> None:
        """Place an item in its parent, by a (3, 3) or (2, 3) matrix such as `transform_2d` makes."""
        from ..canvas.transforms import as_affine

        table = self._storage.canvas_items
        table.transform[table.row(item)] = as_affine(transform)
        table.tick()

    def canvas_items_set_transforms(self, items: ArrayLike, transforms: ArrayLike) -> None:
        from ..canvas.transforms import as_affines

        table = self._storage.canvas_items
        rows = table.rows(items)
        table.transform[rows] = as_affines(transforms, (len(rows),), "transforms")
        table.tick()

    def canvas_item_set_anchor(self, item: RIDLike, point: ArrayLike | None) -> None:
        self.canvas_items_set_anchors([as_rid(item)], point)

    def canvas_items_set_anchors(self, items: ArrayLike, points: ArrayLike | None) -> None:
        """Place items from where the viewport's 3D camera sees these points, and not from their parents."""
        table = self._storage.canvas_items
        shape = len(rows := table.rows(items)), 3
        table.anchor[rows] = (
            np.nan
            if points is None
            else as_floats(one_or_each(points, shape, "points"), shape, "points", scalar=np.float64)
        )
        table.tick()

    def canvas_item_set_modulate(self, item: RIDLike, color: ArrayLike) -> None:
        self.canvas_items_set_modulates([as_rid(item)], color)

    def canvas_items_set_modulates(self, items: ArrayLike, colors: ArrayLike) -> None:
        """Multiply the colours of items, and of their children."""
        from ..canvas.values import as_each_color

        table = self._storage.canvas_items
        rows = table.rows(items)
        table.modulate[rows] = np.transpose(as_each_color(colors, len(rows)))
        table.tick()

    def canvas_item_set_visible(self, item: RIDLike, visible: bool) -> None:
        self.canvas_items_set_visible([as_rid(item)], as_bool(visible, "visible"))

    def canvas_items_set_visible(self, items: ArrayLike, visible: ArrayLike) -> None:
        table = self._storage.canvas_items
        rows = table.rows(items)
        table.visible[rows] = as_bools(visible, len(rows), "visible")
        table.restructure()

    def canvas_item_set_z_index(self, item: RIDLike, z_index: int) -> None:
        self.canvas_items_set_z_indices([as_rid(item)], z_index)

    def canvas_items_set_z_indices(self, items: ArrayLike, z_indices: ArrayLike) -> None:
        """An item with a higher z-index is drawn later. It is added to the parent's."""
        table = self._storage.canvas_items
        shape = (len(rows := table.rows(items)),)
        values = one_or_each(z_indices, shape, "z_index")
        table.z_index[rows] = as_integers(values, shape, "z_index", -MAX_Z_INDEX, MAX_Z_INDEX)
        table.restructure()

    def canvas_item_clear(self, item: RIDLike) -> None:
        """Forget what is drawn in an item. Its children stay."""
        table = self._storage.canvas_items
        row = table.row(item)
        table.drawing[row], table.drawn[row], table.has_recipes[row], table.shows_viewport[row] = 0, 0, False, False
        table.tick()

    # Godot's calls for adding to an item. Each is the `Painter`'s call of the like name, and takes its keywords.

    def canvas_item_add_rect(self, item: RIDLike, rect: ArrayLike, color: ArrayLike = _WHITE, **style: Any) -> None:
        with self._adding_to(item) as painter:
            painter.draw_rect(rect, color, **style)

    def canvas_item_add_rects(self, item: RIDLike, rects: ArrayLike, colors: ArrayLike = _WHITE, **style: Any) -> None:
        with self._adding_to(item) as painter:
            painter.draw_rects(rects, colors, **style)

    def canvas_item_add_line(
        self, item: RIDLike, start: ArrayLike, end: ArrayLike, color: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_line(start, end, color, **style)

    def canvas_item_add_lines(
        self, item: RIDLike, starts: ArrayLike, ends: ArrayLike, colors: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_lines(starts, ends, colors, **style)

    def canvas_item_add_polyline(
        self, item: RIDLike, points: ArrayLike, color: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_polyline(points, color, **style)

    def canvas_item_add_circle(
        self, item: RIDLike, center: ArrayLike, radius: float, color: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_circle(center, radius, color, **style)

    def canvas_item_add_circles(
        self, item: RIDLike, centers: ArrayLike, radii: ArrayLike, colors: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_circles(centers, radii, colors, **style)

    def canvas_item_add_polygon(
        self, item: RIDLike, points: ArrayLike, colors: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_polygon(points, colors, **style)

    def canvas_item_add_texture_rect(
        self, item: RIDLike, rect: ArrayLike, texture: "TextureLike", color: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_texture(texture, rect, color, **style)

    def canvas_item_add_texture_rects(
        self, item: RIDLike, rects: ArrayLike, texture: "TextureLike", colors: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_textures(texture, rects, colors, **style)

    def canvas_item_add_text(
        self, item: RIDLike, text: str, position: ArrayLike = (0, 0), color: ArrayLike = _WHITE, **style: Any
    ) -> None:
        with self._adding_to(item) as painter:
            painter.draw_text(text, position, color, **style)

    def _adding_to(self, item: RIDLike) -> "Painter":
        from .painter import Painter

        self._storage.canvas_items.row(item)
        painter = Painter(self).begin(item)  # pyright: ignore[reportArgumentType]
        painter._appends = True
        return painter

    def _ancestry(self, parent: RIDLike | None) -> list[int]:
        """A canvas, or an item and those above it."""
        storage, found = self._storage, [] if parent is None else [as_rid(parent, "canvas or canvas item RID")]
        items = storage.canvas_items
        for rid in found[:]:
            (storage.canvases if rid.kind is Kind.CANVAS else items).row(rid)
        while found and found[-1].kind is Kind.CANVAS_ITEM and items.rids[found[-1].row] == found[-1]:
            found.append(RID(items.parent[found[-1].row]))
        return [*found]

    def _view(self, viewport: RIDLike, canvas: RIDLike) -> "CanvasView":
        canvases = self._storage.viewports[viewport].overlay.canvases
        if as_rid(canvas) not in canvases:
            raise UsageError(f"{viewport!r} does not show {canvas!r}. Call viewport_attach_canvas first.")
        return canvases[as_rid(canvas)]

    def _fit(self, viewport: RIDLike) -> "Fit":
        from ..canvas.stretch import fit

        stored = self._follow_window(self._storage.viewports[viewport])
        if stored.size is None:
            raise UsageError(f"{viewport!r} has no size. Call viewport_set_size or viewport_attach_to_screen first.")
        return fit(stored.overlay.stretch, stored.size, stored.overlay.density)
