"""The canvas pass, which lays a viewport's canvases and drawings over its picture."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from ....core.rid import RID, Kind
from ..device.commands import Attachment
from ..device.resources import Format, Size, Texture
from ..passes.graph import Pass, Slot, never
from ..passes.shot import Kit, Shot
from ..storage.canvases import Immediate, Overlay
from ..storage.viewports import Viewport
from .atlas import LARGEST_GLYPH, Atlas, AtlasFull
from .drawing import Sheet, join
from .draws import Draws, Layer, copy, copying
from .pictures import SMALL, Pictures, Place, size_of
from .placing import Placed, View
from .retained import CanvasView
from .stretch import Fit, fit

_UNTEXTURED = Place((0, 0))
_CALM = 60  # pictures after a clearing of the atlas, during which an image that finds no room does not cause another


class CanvasInfo(NamedTuple):
    """The canvas's part in the last frame, over all its viewports."""

    draws: int
    pieces: int  # quads and triangles
    breaks: Mapping[str, int]  # how often each reason began a new draw
    glyphs_rasterized: int
    atlas_size: int  # texels along a side


class _Job(NamedTuple):
    """What one viewport shows in 2D this time."""

    canvases: list[CanvasView]
    immediate: Immediate
    fit: Fit
    size: Size  # of the final picture
    framed: bool  # the shot has the size at which the canvas is drawn, and is yet to be set into that picture


class Compositor:
    def __init__(self, kit: Kit, picture_of: Callable[[Viewport], Texture | None]) -> None:
        self._storage, self._picture_of = kit.storage, picture_of
        self._atlas = Atlas(kit.queue)
        self._pictures = Pictures(kit.queue, self._atlas)
        self._draws = Draws(kit, self._atlas)
        self._since_clearing = _CALM
        self._crowd = 0  # the pieces of the picture for which glyphs had to be made coarser

    def begin_frame(self) -> None:
        self._draws.begin_frame()
        self._atlas.glyphs_rasterized = 0

    @property
    def info(self) -> CanvasInfo:
        atlas, draws = self._atlas, self._draws
        return CanvasInfo(draws.count, draws.pieces, dict(draws.breaks), atlas.glyphs_rasterized, atlas.side)

    def forget_freed(self) -> None:
        self._pictures.keep_only(self._storage.textures)
        self._draws.own_shaders.forget_freed()

    def in_order(self, viewports: Sequence[Viewport]) -> list[Viewport]:
        """Each after those that it shows. In a circle, one shows another's picture of the frame before."""
        items, find = self._storage.canvas_items, self._storage.viewports.get
        needs: dict[Viewport, list[Viewport]] = {}
        for viewport in viewports:
            immediate = viewport.overlay.immediate
            shown = [drawing.viewports for drawing in immediate.stretched + immediate.raw]
            shown += [view.viewports_shown(items) for view in viewport.overlay.canvases.values()]
            needs[viewport] = [
                other for other in map(find, sorted(set().union(*shown))) if other and other in viewports
            ]
        while True:
            try:
                return list(TopologicalSorter(needs).static_order())
            except CycleError as error:
                needed, needing = error.args[1][:2]
                needs[needing].remove(needed)

    def plan(self, overlay: Overlay, size: Size, *, framed: bool, plain: bool) -> tuple[tuple[Pass, ...], Size]:
        """Take what painters have drawn. Return the passes that draw it all, and the size of the shot for them.

        Without `framed` the shot is the final picture, and gets no bars. `plain`: no other pass has been added.
        """
        immediate, overlay.next = overlay.immediate, Immediate()
        overlay.unseen = immediate if immediate is overlay.unseen else Immediate()
        canvases = [] if immediate.clear else sorted(overlay.canvases.values(), key=lambda view: view.layer)
        fitted = fit(overlay.stretch, size, overlay.density)
        job = _Job(canvases, immediate, fitted, size, framed and (fitted.drawn, fitted.area[2:]) != (size, size))
        if not (canvases or immediate or job.framed):
            return (), size

        def is_bare(shot: Shot) -> bool:
            return bool(immediate.clear) or (
                plain and not (len(shot.draw_list.batch) or shot.shows_sky or shot.sketched)
            )

        canvas = partial(Pass, name="canvas", writes=(Slot.COLOR,), fits_column=never)
        over = canvas(record=partial(self._record, job, False), reads=(Slot.COLOR,))
        alone = canvas(record=partial(self._record, job, True), applies=is_bare)  # then no 3D pass is wanted
        return (over, alone), fitted.drawn if job.framed else size

    def _record(self, job: _Job, bare: bool, shot: Shot) -> None:
        under, over = self._draws.of_layers(shot, *self._lay_out(job, shot))
        if not (bare or under or over or job.framed):
            return
        red, green, blue, alpha = job.immediate.clear or shot.background
        opaque = shot.sketched.opaque if shot.sketched and not bare else alpha == 1 or (shot.shows_sky and not bare)
        # Blending needs premultiplied colours, and a picture has straight ones. In an opaque one, they are the same.
        if bare:
            clear = red * alpha, green * alpha, blue * alpha, alpha
            target = Attachment(shot.target("picture" if opaque else "canvas", Format.RGBA8), clear)
        elif opaque:
            target = Attachment(shot.images[Slot.COLOR])
        else:
            target = Attachment(copy(shot, shot.images[Slot.COLOR], shot.target("canvas", Format.RGBA8), "PREMULTIPLY"))
        if job.framed:
            shot.render("canvas", [target], None, under)
            inner, area = target.texture, job.fit.area
            target = Attachment(shot.workspace.texture("framed", job.size, Format.RGBA8), (0, 0, 0, 1))
            under = [copying(shot, inner, area)]
        shot.render("canvas", [target], None, under + over)
        picture = target.texture
        if not opaque:
            picture = copy(shot, picture, shot.workspace.texture("straight", picture.size, Format.RGBA8), "STRAIGHTEN")
        shot.images[Slot.COLOR] = picture

    def _lay_out(self, job: _Job, shot: Shot) -> tuple[list[Layer], list[Layer]]:
        """Bake and place it all. If the atlas runs full, it is cleared; if it does so again, glyphs get coarser."""
        atlas, cleared = self._atlas, False
        self._since_clearing += 1
        while True:
            try:
                stretched, raw = self._place(job, shot)
            except AtlasFull:
                if cleared:
                    atlas.largest_glyph, self._crowd = atlas.largest_glyph / 2**0.5, -1
                    self._storage.warn_once("atlas", "Text is blurred: one frame's glyphs overflow the canvas's atlas.")
            else:
                count = sum(layer.placed.sheet.size for layer in stretched + raw)
                self._crowd = count if self._crowd < 0 else self._crowd
                if 2 * count >= self._crowd or self._since_clearing < _CALM:
                    return stretched, raw
                atlas.largest_glyph, self._crowd = LARGEST_GLYPH, 0
            atlas.clear()
            cleared, self._since_clearing = True, 0

    def _place(self, job: _Job, shot: Shot) -> tuple[list[Layer], list[Layer]]:
        atlas, items, (size, scale, area, drawn) = self._atlas, self._storage.canvas_items, job.fit
        corner = round(shot.part[0] * job.size[0]), round(shot.part[1] * job.size[1])
        pixels = View((1, 1), (0, 0), job.size, corner, shot.size, (0, 0, *shot.size))
        view = pixels._replace(scale=scale, offset=area[:2])
        if job.framed:
            scale = scale[0] * drawn[0] / area[2], scale[1] * drawn[1] / area[3]
            view, pixels = pixels._replace(scale=scale, whole=drawn), pixels._replace(size=job.size, scene=area)
        sheets = [(f"canvas {each.canvas}", each.sheet(items, size, view.scale, atlas), view) for each in job.canvases]
        for label, drawings, into in ("drawings", job.immediate.stretched, view), ("raw", job.immediate.raw, pixels):
            if drawings:
                sheets.append((label, join([each.bake(into.scale, (1, 1), atlas) for each in drawings])[0], into))
        copies: dict[tuple[int, bool], Place | None] = {}
        layers = [self._layer(shot, *each, copies) for each in sheets if each[1].pieces]
        return [each for each in layers if each.label != "raw"], [each for each in layers if each.label == "raw"]

    def _layer(
        self, shot: Shot, label: str, sheet: Sheet, view: View, found: dict[tuple[int, bool], Place | None]
    ) -> Layer:
        memo = shot.workspace.memos.setdefault(f"{label} states", {})
        if not isinstance(layer := memo.get(0), Layer):
            layer = memo[0] = Layer(label, Placed(sheet, view, shot.eyes))
        elif layer.placed.sheet is not sheet or layer.placed.view != view or layer.placed.follows_eye:
            layer.placed = Placed(sheet, view, shot.eyes)
        placed = layer.placed
        for source in placed.sources[0]:
            if source not in found:
                found[source] = self._find(shot, *source)
        layer.places = [found[source] for source in placed.sources[0]]
        return layer

    def _find(self, shot: Shot, rid: int, mipmapped: bool) -> Place | None:
        if not rid:
            return _UNTEXTURED
        if RID(rid).kind is Kind.VIEWPORT:
            viewport = self._storage.viewports.get(rid)
            if (picture := viewport and self._picture_of(viewport)) is None:
                return None
            mips = max(picture.size).bit_length() if mipmapped else 1
            own = shot.workspace.texture(f"picture of {rid} in {mips}", picture.size, Format.RGBA8, mips=mips)
            return Place(picture.size, texture=copy(shot, picture, own, "PREMULTIPLY"))
        if (image := self._storage.textures.get(rid)) is None:
            return None
        if not mipmapped and max(size_of(image)) <= SMALL:
            try:
                return self._pictures.shared(image)
            except AtlasFull:
                if self._since_clearing >= _CALM:
                    raise
        return self._pictures.own(image)
