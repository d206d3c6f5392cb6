"""The canvas pass, which lays a viewport's canvases and drawings over its picture."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32
from ....core.rid import RID, Kind
from ..device.commands import Attachment, Draw, GenerateMipmaps, Indices, WriteBuffer
from ..device.pipeline import PREMULTIPLIED_OVER, Blend, TargetLayout
from ..device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Buffer, Format, Rect, Sampled, Size, Texture
from ..device.tables import table_size, table_writes
from ..passes.graph import Pass, Slot, never
from ..passes.pipelines import PassKind
from ..passes.shot import Kit, Shot
from ..shaders.inputs import Inputs
from ..storage.canvases import Immediate, Overlay
from ..storage.viewports import Viewport
from .atlas import LARGEST_GLYPH, Atlas, AtlasFull
from .batches import Batch, cut
from .drawing import Sheet, join
from .own_shaders import OwnShaders
from .pictures import SMALL, Pictures, Place, size_of
from .pieces import Feature
from .placing import Placed, View
from .retained import CanvasView
from .stretch import Fit, fit

_TARGET = TargetLayout((Format.RGBA8,))
_BLENDS = (
    PREMULTIPLIED_OVER,
    Blend("one", "one", "one", "one"),
    Blend("dst_color", "one_minus_src_alpha", "zero", "one"),
)
_QUAD = np.array((0, 1, 2, 2, 1, 3), np.uint32)
_TOP_LEVEL = LINEAR_CLAMP._replace(mip_filter=None)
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


class _Layer:
    """A sheet in a workspace. It remembers what the device has, so that an unchanged canvas uploads nothing."""

    def __init__(self, label: str, placed: Placed) -> None:
        self.label, self.placed = label, placed
        self.places: list[Place | None] = []
        self.batches: tuple[object, list[Batch], F32] | None = None  # what they were cut from, and the states' table
        self.uploaded: dict[str, tuple[Texture, F32]] = {}


class Compositor:
    def __init__(self, kit: Kit, picture_of: Callable[[Viewport], Texture | None]) -> None:
        self._kit, self._storage, self._picture_of = kit, kit.storage, picture_of
        self._atlas = Atlas(kit.queue)
        self._pictures = Pictures(kit.queue, self._atlas)
        self._own_shaders = OwnShaders(kit.storage)
        self._indices: Buffer | None = None
        self._since_clearing = _CALM
        self._crowd = 0  # the pieces of the picture for which glyphs had to be made coarser
        self.begin_frame()

    def begin_frame(self) -> None:
        self._draws = self._pieces = self._atlas.glyphs_rasterized = 0
        self._breaks = Counter[str]()

    @property
    def info(self) -> CanvasInfo:
        atlas = self._atlas
        return CanvasInfo(self._draws, self._pieces, dict(self._breaks), atlas.glyphs_rasterized, atlas.side)

    def forget_freed(self) -> None:
        self._pictures.keep_only(self._storage.textures)
        self._own_shaders.forget_freed()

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
        stretched, raw = self._lay_out(job, shot)
        self._reserve_indices(max((layer.placed.sheet.size for layer in stretched + raw), default=0))
        under, over = (self._record_draws(shot, layers) for layers in (stretched, raw))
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
            target = Attachment(
                _copy(shot, shot.images[Slot.COLOR], shot.target("canvas", Format.RGBA8), "PREMULTIPLY")
            )
        if job.framed:
            shot.render("canvas", [target], None, under)
            inner, area = target.texture, job.fit.area
            target = Attachment(shot.workspace.texture("framed", job.size, Format.RGBA8), (0, 0, 0, 1))
            under = [_copying(shot, inner, area)]
        shot.render("canvas", [target], None, under + over)
        picture = target.texture
        if not opaque:
            picture = _copy(shot, picture, shot.workspace.texture("straight", picture.size, Format.RGBA8), "STRAIGHTEN")
        shot.images[Slot.COLOR] = picture

    def _lay_out(self, job: _Job, shot: Shot) -> tuple[list[_Layer], list[_Layer]]:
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

    def _place(self, job: _Job, shot: Shot) -> tuple[list[_Layer], list[_Layer]]:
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
    ) -> _Layer:
        memo = shot.workspace.memos.setdefault(f"{label} states", {})
        if not isinstance(layer := memo.get(0), _Layer):
            layer = memo[0] = _Layer(label, Placed(sheet, view, shot.eyes))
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
            copy = shot.workspace.texture(f"picture of {rid} in {mips}", picture.size, Format.RGBA8, mips=mips)
            return Place(picture.size, texture=_copy(shot, picture, copy, "PREMULTIPLY"))
        if (image := self._storage.textures.get(rid)) is None:
            return None
        if not mipmapped and max(size_of(image)) <= SMALL:
            try:
                return self._pictures.shared(image)
            except AtlasFull:
                if self._since_clearing >= _CALM:
                    raise
        return self._pictures.own(image)

    def _record_draws(self, shot: Shot, layers: Iterable[_Layer]) -> list[Draw]:
        draws: list[Draw] = []
        for layer in layers:
            placed, places, atlas = layer.placed, layer.places, self._atlas
            if layer.batches is None or layer.batches[0] != (placed, places, atlas.side):
                numbers = np.array([number if each and each.texture else -1 for number, each in enumerate(places)])
                own = numbers[placed.sources[1]]
                batches = cut(placed.sheet.spans, placed.features(own >= 0), own)
                layer.batches = (placed, places, atlas.side), batches, placed.table(places, atlas.side)
            _, batches, states = layer.batches
            arrays = {"states": states} | {f"pieces of {width}": rows for width, rows in placed.sheet.pieces.items()}
            layer.uploaded = {name: self._upload(shot, layer, name, values) for name, values in arrays.items()}
            for batch in batches:
                if (draw := self._draw(shot, layer, batch)) is None:
                    continue
                draws.append(draw)
                if self._draws:
                    self._breaks[batch.reason or "layer"] += 1
                self._draws, self._pieces = self._draws + 1, self._pieces + batch.pieces
        return draws

    def _draw(self, shot: Shot, layer: _Layer, batch: Batch) -> Draw | None:
        assert self._indices
        rows, states = (
            Sampled(layer.uploaded[name][0], NEAREST_CLAMP) for name in (f"pieces of {batch.width}", "states")
        )
        inputs = Inputs.of(f"PIECE_TEXELS {batch.width // 4}", pieces=rows, states=states)
        span, indices = layer.placed.sheet.spans[batch.span], Indices(self._indices, _QUAD.nbytes * batch.first, 4)
        blend, count = _BLENDS[span["blend"]], len(_QUAD) * batch.pieces
        if shader := int(span["shader"]):
            if (shading := self._own_shaders.shading(shader)) is None:
                return None
            inputs |= self._own_shaders.engine_values(shot, layer.label, layer.placed.view)
            pipeline = self._kit.pipelines.flat("canvas_own", PassKind.of(inputs, _TARGET), blend, shading.kind)
            return Draw(pipeline, (inputs.group, shading.group), count, indices=indices)
        features = Feature(batch.features)
        inputs |= Inputs.of(*(str(feature.name) for feature in features))
        if Feature.ATLAS in features:
            inputs |= Inputs.of(atlas=Sampled(self._atlas.texture(), _TOP_LEVEL))
        if batch.texture >= 0 and (place := layer.places[batch.texture]) and place.texture:
            inputs |= Inputs.of(own_texture=Sampled(place.texture, LINEAR_CLAMP))
        pipeline = self._kit.pipelines.flat("canvas", PassKind.of(inputs, _TARGET), blend)
        return Draw(pipeline, (inputs.group,), count, indices=indices)

    def _upload(self, shot: Shot, layer: _Layer, name: str, values: F32) -> tuple[Texture, F32]:
        queue = self._kit.queue
        size = table_size(values.size // 4, queue.capabilities, f"The canvas's {name}")
        table = shot.workspace.rows(f"{layer.label} {name}", size, Format.RGBA32F)
        had = layer.uploaded.get(name)
        if had is None or had[0] is not table or had[1] is not values:
            for write in table_writes(table, values.reshape(-1, 4)):
                queue.add(write)
        return table, values

    def _reserve_indices(self, count: int) -> None:
        queue = self._kit.queue
        if self._indices is None or self._indices.size < count * _QUAD.nbytes:
            indices = 4 * np.arange(1 << max(count - 1, 255).bit_length(), dtype=np.uint32)[:, None] + _QUAD
            grown = queue.create(Buffer(label="canvas indices", size=indices.nbytes, usage="index"))
            queue.add(WriteBuffer(grown, indices))
            queue.free(self._indices)
            self._indices = grown


def _copying(shot: Shot, source: Texture, area: Rect, *defines: str) -> Draw:
    whole_times = area[2] % source.size[0] == area[3] % source.size[1] == 0
    inputs = Inputs.of(*defines, source=Sampled(source, NEAREST_CLAMP if whole_times else LINEAR_CLAMP))
    pipeline = shot.kit.pipelines.flat("canvas_copy", PassKind.of(inputs, _TARGET), None)
    return Draw(pipeline, (inputs.group,), 3, viewport=area, scissor=area)


def _copy(shot: Shot, source: Texture, target: Texture, define: str) -> Texture:
    draw = _copying(shot, source, (0, 0, *target.size), define)
    shot.render("canvas copy", [Attachment(target, (0, 0, 0, 0))], None, [draw])
    if target.mips > 1:
        shot.kit.queue.add(GenerateMipmaps(target))
    return target
