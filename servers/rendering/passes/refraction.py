"""What glass looks through, blurred into mipmaps: all that is opaque, and what lies behind the nearest glass.

Further glass is peeled, and each of its layers looks through a copy of the picture so far. Alpha holds the share of a
texel that is to be tone-mapped, so that the background colour and unlit things look through glass as they do beside it.
"""

from ..device.commands import Attachment, Draw, GenerateMipmaps
from ..device.pipeline import PREMULTIPLIED_OVER, TargetLayout
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Texture
from ..graph.encoder import NOTHING, Encoder
from ..graph.passes import Pass, one_view
from ..graph.slots import LIGHTING, VIEWS, Slot
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from ..world.overlap import Footprints
from .environment import linear_backgrounds
from .geometry import depth_buffer
from .instancing import DRAW_LIST, DrawList, InstancedDraw, upload_draw_list
from .mesh_pipelines import SHADING
from .peeling import peel
from .scene_targets import BACKDROP, background_bindings, tone_mapping
from .sky import sky_draw
from .ssao import OCCLUSION

REFRACTION = Slot[Bindings]("refraction")

_SEE_THROUGH = Needs.SORTING | Needs.REFRACTION
_OUT_LIGHT = Bindings(("OUT_COLOR", "OUT_LIGHT 0", "BEHIND_GLASS"))
_COVERING = PREMULTIPLIED_OVER._replace(source_alpha="zero")
_TARGETS = TargetLayout((Format.RGBA16F,), Format.DEPTH32F)


def _record(encoder: Encoder) -> None:
    batch, mips = encoder.batch, max(encoder.batch.size).bit_length()
    see_through, chosen, layers, has_glass = _behind_glass(encoder)
    image, draw_list = encoder.target("refraction", Format.RGBA16F, mips=mips), encoder.require(DRAW_LIST)
    copy = encoder.target("refraction so far", Format.RGBA16F, mips=mips) if has_glass else None
    depth = depth_buffer(encoder, 1, "refraction depth" * has_glass)

    lit = _OUT_LIGHT | tone_mapping(batch) | encoder.bindings(VIEWS, LIGHTING)
    opaque = _of_glass(draw_list, draw_list.opaque, False)
    draws = draw_list.draws(encoder, opaque, SHADING, lit | encoder.bindings(OCCLUSION), _TARGETS)
    background, values = linear_backgrounds(batch)[0], batch.environments[0]
    beyond = background[3] * background[:3] + (1 - background[3]) * values["ambient"] * values["exposure"]
    encoder.render([Attachment(image, (*beyond.tolist(), 1 - background.item(3)))], depth, draws + _background(encoder))
    for layer in layers:
        if copy:
            layer |= _looking_through(encoder.blit(image, Attachment(copy, NOTHING)))
        draws = see_through.draws(encoder, chosen, SHADING, lit | layer, _TARGETS)
        encoder.render([Attachment(image)], depth._replace(clear=None), draws)
    if image.mips > 1:
        encoder.add(GenerateMipmaps(image))
    encoder.write(REFRACTION, _looking_through(image))


def _behind_glass(encoder: Encoder) -> tuple[DrawList, list[InstancedDraw], list[Bindings], bool]:
    """The see-through draws, their layers from back to front, and whether any of them is glass."""
    batch, items = encoder.batch, encoder.batch.items
    found, views = batch.visibility.streamed
    needs = items.bins.needs.take(items.bin.take(found))
    glass, kept = needs & Needs.REFRACTION != 0, needs & _SEE_THROUGH != 0
    has_glass = Footprints(items, found[glass], views[glass], batch.cameras).depth_complexity(slice(None)) > 1
    has_glass = batch.rehearsal == "peeled" if batch.rehearsal else has_glass
    if not has_glass and (glass == kept).all():
        return encoder.require(DRAW_LIST), [], [], False

    draw_list = upload_draw_list(encoder, found[kept], views[kept], batch.cameras, batch.size, 1, sorting=_SEE_THROUGH)
    footprints = Footprints(items, *draw_list.blended_items, batch.cameras)
    if has_glass:
        chosen, count = draw_list.blended, footprints.depth_complexity(slice(None)) - 1
    else:
        blended = [column[footprints.needs & Needs.REFRACTION == 0] for column in draw_list.blended_items]
        others, chosen = (
            Footprints(items, blended[0], blended[1], batch.cameras),
            _of_glass(draw_list, draw_list.blended, False),
        )
        count = others.depth_complexity(slice(None)) if others.out_of_order() else 1
    nearest, area = _of_glass(draw_list, draw_list.blended, True), footprints.rect(slice(None))
    return (
        draw_list,
        chosen,
        peel(encoder, draw_list, chosen, max(count, 2 if batch.rehearsal else 1), area, behind=nearest),
        has_glass,
    )


def _background(encoder: Encoder) -> list[Draw]:
    """Where the picture is transparent, glass shows the sky that lights it."""
    batch, backdrop = encoder.batch, encoder.read(BACKDROP)
    shows_sky, alpha = batch.environment.shows_sky, batch.background[3]
    draws = [sky_draw(encoder, _OUT_LIGHT, _TARGETS)] if batch.sky and (shows_sky or alpha < 1 or backdrop) else []
    if backdrop or (draws and alpha and not shows_sky):
        bindings = _OUT_LIGHT | background_bindings(encoder) | Bindings(("COVERS",))
        draws.append(encoder.fullscreen("background.frag", bindings, _TARGETS, _COVERING, "greater_equal"))
    return draws


def _of_glass(draw_list: DrawList, draws: list[InstancedDraw], glass: bool) -> list[InstancedDraw]:
    return [draw for draw in draws if bool(draw_list.bins.needs[draw.key >> 1] & Needs.REFRACTION) == glass]


def _looking_through(image: Texture) -> Bindings:
    return Bindings.of(refraction=Sampled(image, LINEAR_CLAMP, "fragment"))


REFRACTION_PASS = Pass(
    name="refraction",
    record=_record,
    reads=(VIEWS, DRAW_LIST, LIGHTING, OCCLUSION, BACKDROP),
    writes=(REFRACTION,),
    enabled=lambda batch: batch.visibility.sees(Needs.REFRACTION),
    max_views=one_view,
    full_frame=True,
)
