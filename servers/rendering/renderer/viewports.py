"""Viewports: what each shows, and what it draws in."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ....core.arrays import Ints
from ....core.rid import Kind, Owner, Table
from ..canvas.tables import Overlay
from ..device.resources import Size, Texture
from ..graph.context import RenderContext
from ..graph.passes import Pass
from ..graph.resources import ResourcePool
from ..options import Tracing, ViewSettings
from ..storage.textures import Textures
from .retained import RetainedFrame

if TYPE_CHECKING:
    from .immediate import ImmediateFrame


class Viewport:
    """A scenario seen through a camera, with what is drawn over it."""

    def __init__(self, context: RenderContext) -> None:
        self.size: Size | None = None
        self.scenario = self.camera = 0  # RIDs
        self.samples = 1
        self.settings = ViewSettings()
        self.tracing: Tracing | None = None
        self.on_progress: Callable[[float], object] | None = None
        self.is_refining = False  # its last picture lacked some of the samples
        self.active = False
        self.window_id: int | None = None
        self.transparent = False  # in place of any background colour
        self.overlay = Overlay()
        self.passes: tuple[Pass, ...] = ()  # added after the method's
        self.light_passes: tuple[Pass, ...] = ()  # added before tone mapping
        self.immediate: ImmediateFrame | None = None  # once something has drawn on it immediately
        self.pool = ResourcePool(context.queue, context.shared_textures)
        self.retained = RetainedFrame(context, self.pool)
        self.scaled: RetainedFrame | None = None  # of the 3D picture, while that has another size
        self.picture: Texture | None = None  # of the last draw, if that made one
        self.texture = 0  # the RID of a texture that follows the picture, once one was asked for
        self.had_drawing = False  # in that picture

    @property
    def has_drawing(self) -> bool:
        """Whether a painter or a Renderer has drawn something, which the next draw alone will show."""
        return bool(self.overlay.immediate or (self.immediate and self.immediate.is_begun))

    def free_scaled(self) -> None:
        if self.scaled:
            self.scaled.pool.free()
            self.scaled = None

    def free(self) -> None:
        self.pool.free()
        self.free_scaled()
        if self.immediate:
            self.immediate.free()


class Viewports(Owner[Viewport]):
    """The table of viewports."""

    def __init__(self, textures: Textures) -> None:
        super().__init__(Kind.VIEWPORT)
        self._textures = textures
        self.any_texture = False  # whether one ever had a texture

    def free(self, rows: Ints) -> None:
        for row in rows.tolist():
            viewport = self.by_row[row]
            viewport.free()
            if self._textures.get(viewport.texture):
                self._textures.free(self._textures.rows([viewport.texture]))
        self.release(rows)


class Canvases(Table):
    """The roots of trees of canvas items. One that is freed leaves the viewports that show it."""

    def __init__(self, viewports: Viewports) -> None:
        super().__init__(Kind.CANVAS)
        self._viewports = viewports

    def free(self, rows: Ints) -> None:
        freed = set(self.rids[rows].tolist())
        for viewport in self._viewports:
            for canvas in freed.intersection(viewport.overlay.canvases):
                del viewport.overlay.canvases[canvas]
        self.release(rows)
