"""The canvas pass, which lays a viewport's canvases and drawings over its picture."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from ....core.rid import RID, Kind
from ..device.commands import Attachment
from ..device.resources import Format, Size, Texture
from ..graph.context import RenderContext
from ..graph.encoder import NOTHING, Encoder
from ..graph.passes import Pass, one_view
from ..graph.resources import TextureSpec
from ..graph.slots import COLOR, IS_OPAQUE, VIEWS
from ..graph.view_batch import ViewBatch
from .atlas import LARGEST_GLYPH, Atlas, AtlasFull
from .drawing import DisplayList, join
from .draws import CanvasLayer, Draws
from .pictures import SMALL, Pictures, Place
from .placing import Placed, View
from .retained import CanvasView
from .stretch import Fit, fit
from .tables import CanvasItems, Immediate, Overlay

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
    framed: bool  # the view batch has the size at which the canvas is drawn, and is yet to be set into that picture


class Compositor:
    """Draws the 2D of all viewports, which share its atlas. `picture_of` finds a viewport's by its RID."""

    def __init__(self, context: RenderContext, items: CanvasItems, picture_of: Callable[[int], Texture | None]) -> None:
        self._storage, self._items, self._picture_of = context.storage, items, picture_of
        self._atlas = Atlas(context.queue)
        self._pictures = Pictures(context.queue, self._atlas)
        self._draws = Draws(context, self._atlas)
        context.storage.textures.listeners.append(self._pictures.forget)
        self._since_clearing = _CALM
        self._crowd = 0  # the primitives of the picture for which glyphs had to be made coarser

    def begin_frame(self) -> None:
        self._draws.begin_frame()
        self._atlas.glyphs_rasterized = 0

    @property
    def info(self) -> CanvasInfo:
        atlas, draws = self._atlas, self._draws
        return CanvasInfo(draws.count, draws.primitives, dict(draws.breaks), atlas.glyphs_rasterized, atlas.side)

    def viewports_shown(self, overlay: Overlay) -> set[int]:
        """The RIDs of those whose pictures it draws."""
        shown = [drawing.viewports for drawing in overlay.immediate.stretched + overlay.immediate.raw]
        return set[int]().union(*shown, *[view.viewports_shown(self._items) for view in overlay.canvases.values()])

    def plan(self, overlay: Overlay, size: Size, *, framed: bool, plain: bool) -> tuple[tuple[Pass, ...], Size]:
        """Take what painters have drawn. Return the passes that draw it all, and the size of the view batch for them.

        Without `framed` that is the final picture, and gets no bars. `plain`: no other pass has been added.
        """
        immediate, overlay.next = overlay.immediate, Immediate()
        overlay.unseen = immediate if immediate is overlay.unseen else Immediate()
        canvases = [] if immediate.clear else sorted(overlay.canvases.values(), key=lambda view: view.layer)
        fitted = fit(overlay.stretch, size, overlay.density)
        job = _Job(canvases, immediate, fitted, size, framed and (fitted.drawn, fitted.area[2:]) != (size, size))
        if not (canvases or immediate or job.framed):
            return (), size

        def is_bare(batch: ViewBatch) -> bool:
            has_3d = batch.visibility.needs or batch.environment.shows_sky or COLOR in batch.imported
            return bool(immediate.clear) or (plain and not (has_3d or batch.shows_photo))

        canvas = partial(Pass, name="canvas", writes=(COLOR,), max_views=one_view, cacheable=False)
        over = canvas(record=partial(self._record, job, False), reads=(VIEWS, COLOR, IS_OPAQUE))
        alone = canvas(record=partial(self._record, job, True), reads=(VIEWS,), enabled=is_bare)  # no 3D pass then runs
        return (over, alone), fitted.drawn if job.framed else size

    def _record(self, job: _Job, bare: bool, encoder: Encoder) -> None:
        stretched, raw = self._lay_out(job, encoder)
        under, over = self._draws.of_layers(encoder, *((stretched, raw) if job.framed else ([], stretched + raw)))
        if not (bare or under or over or job.framed):
            return
        red, green, blue, alpha = job.immediate.clear or encoder.batch.background
        opaque = alpha == 1 if bare else encoder.read(IS_OPAQUE)
        if opaque is None:
            opaque = alpha == 1 or encoder.batch.environment.shows_sky
        # Blending needs premultiplied colours, and a picture has straight ones. In an opaque one, they are the same.
        if bare:
            clear = red * alpha, green * alpha, blue * alpha, alpha
            target = Attachment(encoder.target("picture" if opaque else "canvas", Format.RGBA8), clear)
        elif opaque:
            target = Attachment(encoder.require(COLOR))
        else:
            target = Attachment(_copy(encoder, encoder.require(COLOR), "canvas", "PREMULTIPLY"))
        if job.framed:
            Draws.render(encoder, target, under)
            framed = Attachment(encoder.texture("framed", TextureSpec(job.size, Format.RGBA8)), (0, 0, 0, 1))
            target = Attachment(encoder.blit(target.texture, framed, job.fit.area))
        Draws.render(encoder, target, over)
        encoder.write(COLOR, target.texture if opaque else _copy(encoder, target.texture, "straight", "STRAIGHTEN"))

    def _lay_out(self, job: _Job, encoder: Encoder) -> tuple[list[CanvasLayer], list[CanvasLayer]]:
        """Bake and place it all. If the atlas runs full, it is cleared; if it does so again, glyphs get coarser."""
        atlas, cleared = self._atlas, False
        self._since_clearing += 1
        while True:
            try:
                stretched, raw = self._place(job, encoder)
            except AtlasFull:
                if cleared:
                    atlas.largest_glyph, self._crowd = atlas.largest_glyph / 2**0.5, -1
                    self._storage.warn_once("atlas", "Text is blurred: one frame's glyphs overflow the canvas's atlas.")
            else:
                count = sum(layer.placed.display_list.size for layer in stretched + raw)
                self._crowd = count if self._crowd < 0 else self._crowd
                if 2 * count >= self._crowd or self._since_clearing < _CALM:
                    return stretched, raw
                atlas.largest_glyph, self._crowd = LARGEST_GLYPH, 0
            atlas.clear()
            cleared, self._since_clearing = True, 0

    def _place(self, job: _Job, encoder: Encoder) -> tuple[list[CanvasLayer], list[CanvasLayer]]:
        atlas, items, (size, scale, area, drawn) = self._atlas, self._items, job.fit
        batch = encoder.batch
        corner = round(batch.tile[0] * job.size[0]), round(batch.tile[1] * job.size[1])
        pixels = View((1, 1), (0, 0), job.size, corner, batch.size, (0, 0, *batch.size))
        view = pixels._replace(scale=scale, offset=area[:2])
        if job.framed:
            scale = scale[0] * drawn[0] / area[2], scale[1] * drawn[1] / area[3]
            view, pixels = pixels._replace(scale=scale, whole=drawn), pixels._replace(size=job.size, scene=area)
        display_lists = [
            (f"canvas {each.canvas}", each.display_list(items, size, view.scale, atlas), view) for each in job.canvases
        ]
        for label, drawings, into in ("drawings", job.immediate.stretched, view), ("raw", job.immediate.raw, pixels):
            if drawings:
                display_lists.append(
                    (label, join([each.bake(into.scale, (1, 1), atlas) for each in drawings])[0], into)
                )
        copies: dict[tuple[int, bool], Place | None] = {}
        layers = [self._layer(encoder, *each, copies) for each in display_lists if each[1].primitives]
        return [each for each in layers if each.label != "raw"], [each for each in layers if each.label == "raw"]

    def _layer(
        self,
        encoder: Encoder,
        label: str,
        display_list: DisplayList,
        view: View,
        found: dict[tuple[int, bool], Place | None],
    ) -> CanvasLayer:
        memos, cameras = encoder.pool.memos, lambda: encoder.batch.cameras
        if not isinstance(layer := memos.get(f"{label} states"), CanvasLayer):
            layer = memos[f"{label} states"] = CanvasLayer(label, Placed(display_list, view, cameras))
        elif not layer.placed.adopt(display_list, view):
            layer.placed = Placed(display_list, view, cameras)
        placed = layer.placed
        for source in placed.sources[0]:
            if source not in found:
                found[source] = self._find(encoder, *source)
        layer.places = [found[source] for source in placed.sources[0]]
        return layer

    def _find(self, encoder: Encoder, rid: int, mipmapped: bool) -> Place | None:
        if not rid:
            return _UNTEXTURED
        if RID(rid).kind is Kind.VIEWPORT:
            if (picture := self._picture_of(rid)) is None:
                return None
            mips = max(picture.size).bit_length() if mipmapped else 1
            return Place(
                picture.size, texture=_copy(encoder, picture, f"picture of {rid} in {mips}", "PREMULTIPLY", mips)
            )
        if (image := self._storage.textures.get(rid)) is None:
            return None
        if image.viewport:
            return Place(image.size, texture=image.texture(self._storage.queue, srgb=False, premultiplied=True))
        if not mipmapped and max(image.size) <= SMALL:
            try:
                return self._pictures.shared(image)
            except AtlasFull:
                if self._since_clearing >= _CALM:
                    raise
        return self._pictures.separate(image)


def _copy(encoder: Encoder, source: Texture, label: str, define: str, mips: int = 1) -> Texture:
    target = encoder.texture(label, TextureSpec(source.size, Format.RGBA8, mips=mips))
    return encoder.blit(source, Attachment(target, NOTHING), None, define, label="canvas copy")
