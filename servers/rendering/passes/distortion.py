"""Resampling pinhole faces into the picture of a lens. `renderer/lenses.py` draws the faces."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from ..device.commands import Attachment, WriteTexture
from ..device.pipeline import TargetLayout
from ..device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Format, Sampled, Size, Texture, TextureUsage
from ..graph.encoder import NOTHING, Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from ..graph.slots import HDR, SURFACE_OUTPUTS, VIEWS, AnySlot, Slot, SlotValues, value_of
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..world.lens_faces import Face, LensView, pixel_rays
from .environment import ENVIRONMENT
from .geometry import DEPTH, GLSL_TYPES, NORMAL, SurfaceOutput
from .scene_targets import BACKDROP, HOLDS_BACKGROUND, TONE_MAPPED, background_bindings

LIGHT = frozenset[AnySlot]((HDR, TONE_MAPPED))

_RAYS = Slot[Bindings]("rays of a lens")
_FACE = UniformBlock.declared_in("distortion.frag", "Face")
_OVERLAP = 0.05  # texels, so that rounding leaves no pixel between two faces
_MEANINGS: dict[AnySlot, tuple[str, ...]] = {DEPTH: ("DEPTH",), NORMAL: ("UNIT",)}
_IMAGES = HDR, TONE_MAPPED, SURFACE_OUTPUTS
_SHARED = VIEWS, ENVIRONMENT, BACKDROP


def lens_view(batch: ViewBatch) -> LensView:
    """Without the row that an atlas adds to an odd picture, so that a view has the faces that it would have alone."""
    cameras, rows = batch.requested[:1], batch.tile[3]
    if rows > 1:
        return LensView.of(cameras.cropped((0, 0, 1, 1 / rows)), batch.picture_size)
    return LensView.of(cameras, batch.size)


def _begin(encoder: Encoder) -> None:
    batch = encoder.batch
    view = lens_view(batch)
    spec = TextureSpec(view.size, Format.RGBA32F, TextureUsage.SAMPLED)
    with encoder.updating("rays of a lens", view, spec, view) as rays:
        if rays.contents != view:
            encoder.add(WriteTexture(rays.texture, pixel_rays(view)))
            rays.contents = view
    encoder.write(_RAYS, Bindings.of(rays=Sampled(rays.texture, NEAREST_CLAMP, "fragment")))
    holds_background = encoder.write(HOLDS_BACKGROUND, bool(batch.visibility.needs & Needs.BACKGROUND))
    for slot in encoder.wanted - {_RAYS, HOLDS_BACKGROUND}:
        format = slot.format if isinstance(slot, SurfaceOutput) else Format.RGBA16F
        image = encoder.write(slot, encoder.target(f"{slot.name} through a lens", format))
        if holds_background and slot in LIGHT:  # also where no ray reaches
            encoder.fill(
                "background.frag", Bindings.of("OUT_COLOR", "OUT_LIGHT 0") | background_bindings(encoder), image
            )
        else:
            encoder.render([Attachment(image, NOTHING)], None, [])


BEGIN_LENS = Pass(name="lens", record=_begin, reads=_SHARED, writes=(*_IMAGES, _RAYS, HOLDS_BACKGROUND))


def lens_slots(images: Iterable[AnySlot]) -> frozenset[AnySlot]:
    """What to want of `BEGIN_LENS` for these images."""
    return frozenset((*images, _RAYS, HOLDS_BACKGROUND))


def resampling(face: Face, views: range, size: Size, drawn: SlotValues) -> Pass:
    """It fills the wanted images from those that were `drawn` of a face of some views, each of this size."""
    record = partial(_resample, face, views, size, drawn)
    return Pass(name="lens", record=record, reads=(*_SHARED, *_IMAGES, _RAYS, HOLDS_BACKGROUND), writes=_IMAGES)


def _resample(face: Face, views: range, size: Size, drawn: SlotValues, encoder: Encoder) -> None:
    half = (face.bounds[1] - face.bounds[0]) * face.texels / 2 + _OVERLAP
    bounds = np.concatenate((np.divide(face.size, 2) - half, np.divide(face.size, 2) + half))
    block = _FACE.pack(to_texels=face.to_texels, bounds=bounds, size=size, first_view=views.start)
    shared = encoder.bindings(_RAYS) | Bindings.of(Face=encoder.upload("face", block))
    (left, top, width, height), rows = face.rect, encoder.batch.size[1]
    scissor = left, top + views.start * rows, width, height + (len(views) - 1) * rows
    # No face can hold a backdrop, which is in the picture's pixels.
    lacks_background = encoder.read(HOLDS_BACKGROUND) and (encoder.read(BACKDROP) or not drawn.get(HOLDS_BACKGROUND))
    for slot in encoder.wanted:
        image, bindings = encoder.require(slot), shared | _source(slot, value_of(drawn, slot))
        if slot in LIGHT and lacks_background:
            bindings |= background_bindings(encoder) | Bindings.of("OVER_BACKGROUND")
        else:
            bindings |= encoder.require(VIEWS)
        draw = encoder.fullscreen("distortion.frag", bindings, TargetLayout((image.format,)))
        encoder.render([Attachment(image)], None, [draw._replace(scissor=scissor)])


def _source(slot: AnySlot, image: Texture) -> Bindings:
    if slot in LIGHT:
        return Bindings.of("FILTERED", "SAMPLER sampler2D", "VALUE vec4", source=Sampled(image, LINEAR_CLAMP))
    defines = ("SAMPLER usampler2D",) if image.format is Format.R32UI else ("SAMPLER sampler2D", "SLOPED")
    value = f"VALUE {GLSL_TYPES[image.format]}"
    return Bindings.of(*defines, value, *_MEANINGS.get(slot, ()), source=Sampled(image, NEAREST_CLAMP))
