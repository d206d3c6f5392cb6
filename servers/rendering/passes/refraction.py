"""Glass, and what it looks through, blurred into mipmaps: all that is opaque, and what lies behind the nearest glass.

The opaque pass fills one more target for it, so the scene is drawn once. Further glass is peeled, and each of its
layers looks through a copy of the picture so far. Alpha holds the share of a texel that is to be tone-mapped, so that
the background colour and unlit things look through glass as they do beside it.
"""

from dataclasses import replace
from typing import NamedTuple

from ..device.commands import Attachment, Draw, GenerateMipmaps
from ..device.pipeline import PREMULTIPLIED_OVER, TargetLayout
from ..device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Format, Sampled, Texture, TextureUsage
from ..graph.context import RenderContext
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from ..graph.slots import LIGHTING, VIEWS, Slot
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..world.overlap import Footprints
from .arrangement import InstancedDraw
from .environment import ENVIRONMENT, linear_backgrounds
from .geometry import depth_buffer
from .instancing import DRAW_LIST, DrawList, upload_draw_list
from .mesh_pipelines import OUTLINES, SHADING
from .peeling import peel
from .scene_targets import BACKDROP, LABEL, SCENE, SceneTargets, background_bindings, tone_mapping
from .sky import sky_draw

_SEE_THROUGH = Needs.SORTING | Needs.REFRACTION
_FORMAT = Format.RGBA16F
_OUT_ALONE = Bindings(("OUT_COLOR", "OUT_BEHIND_GLASS 0"))
_COVERING = PREMULTIPLIED_OVER._replace(source_alpha="zero")
_LAYER_SHADING = SHADING._replace(keeps_depth=True)
_LAYER_TARGETS = TargetLayout((_FORMAT,), Format.DEPTH32F)
_IMAGE = UniformBlock.declared_in("refraction.glsl", "GlassImage")
_MOST_STACKED_ROWS = 512  # of one view; a larger one gains little from sharing its draws


class BehindGlass(NamedTuple):
    """The target that gathers it."""

    samples: Texture
    resolved: Texture  # the same, without MSAA

    def added_to(self, scene: SceneTargets) -> SceneTargets:
        """For the draws that fill both."""
        return replace(
            scene,
            samples=scene.samples | {_EXTRA_TARGET: self.samples},
            layout=scene.layout._replace(colors=(*scene.layout.colors, _FORMAT)),
            outputs=scene.outputs | Bindings((f"OUT_BEHIND_GLASS {len(scene.samples)}",)),
        )


class _Layers(NamedTuple):
    """What is see-through itself, and lies behind the nearest glass."""

    draw_list: DrawList
    draws: list[InstancedDraw]
    restrictions: list[Bindings]  # to each layer, from back to front
    has_glass: bool


BEHIND_GLASS = Slot[BehindGlass]("behind glass")
REFRACTION = Slot[Bindings]("refraction")
_GLASS_LAYERS = Slot[_Layers]("layers behind glass")
_EXTRA_TARGET = Slot[Texture]("light behind glass")


def _find_layers(encoder: Encoder) -> None:
    batch, items = encoder.batch, encoder.batch.items
    found, views = batch.visibility.streamed
    needs = items.bins.needs.take(items.bin.take(found))
    glass, kept = needs & Needs.REFRACTION != 0, needs & _SEE_THROUGH != 0
    has_glass = Footprints(items, found[glass], views[glass], batch.cameras).depth_complexity(slice(None)) > 1
    has_glass = batch.rehearsal == "peeled" if batch.rehearsal else has_glass
    if not has_glass and (glass == kept).all():
        return

    draw_list = upload_draw_list(
        encoder, found[kept], views[kept], batch.cameras, batch.size, batch.atlas, sorting=_SEE_THROUGH
    )
    footprints = Footprints(items, *draw_list.blended_items, batch.cameras)
    if has_glass:
        chosen, count = draw_list.blended, footprints.depth_complexity(slice(None)) - 1
    else:
        blended = [column[footprints.needs & Needs.REFRACTION == 0] for column in draw_list.blended_items]
        others = Footprints(items, blended[0], blended[1], batch.cameras)
        chosen = draw_list.of_glass(draw_list.blended, False)
        count = others.depth_complexity(slice(None)) if others.out_of_order() else 1
    count, area = max(count, 2 if batch.rehearsal else 1), footprints.rect(slice(None))
    nearest = draw_list.of_glass(draw_list.blended)
    layers = peel(encoder, draw_list, chosen, count, area, behind=nearest, label="glass layer")
    encoder.write(_GLASS_LAYERS, _Layers(draw_list, chosen, layers, has_glass))


def _begin(encoder: Encoder) -> None:
    """Where the picture is transparent, glass shows the sky that lights it, or else the ambient light."""
    batch, backdrop = encoder.batch, encoder.read(BACKDROP)
    samples = resolved = encoder.target(BEHIND_GLASS.name, _FORMAT)
    if batch.msaa > 1:
        spec = TextureSpec(batch.extent, _FORMAT, TextureUsage.TARGET, batch.msaa)
        samples = encoder.texture(f"{BEHIND_GLASS.name} samples", spec)
    encoder.write(BEHIND_GLASS, BehindGlass(samples, resolved))

    shows_sky, alphas = batch.environment.shows_sky, batch.backgrounds[:, 3]
    targets = TargetLayout((_FORMAT,), None, batch.msaa)
    background, draws = _OUT_ALONE | background_bindings(encoder), list[Draw]()
    if batch.sky and (shows_sky or alphas.min() < 1 or backdrop):
        draws.append(sky_draw(encoder, _OUT_ALONE, targets))
    if backdrop or (draws and alphas.any() and not shows_sky):
        draws.append(encoder.fullscreen("background.frag", background | Bindings(("COVERS",)), targets, _COVERING))
    elif not draws and len(alphas) > 1:
        draws.append(encoder.fullscreen("background.frag", background, targets))
    color, values = linear_backgrounds(batch)[0], batch.environments[0]
    beyond = color[3] * color[:3] + (1 - color[3]) * values["ambient"] * values["exposure"]
    encoder.render([Attachment(samples, (*beyond.tolist(), 1 - color.item(3)))], None, draws)


def _finish(encoder: Encoder) -> None:
    (samples, behind), scene = encoder.require(BEHIND_GLASS), encoder.require(SCENE)
    if samples is not behind:
        encoder.render([Attachment(samples, resolve=behind, keep=False)], None, [])
    if layers := encoder.read(_GLASS_LAYERS):
        lit = _OUT_ALONE | tone_mapping(encoder.batch) | encoder.bindings(VIEWS, LIGHTING)
        depth = scene.depth if samples is behind else _opaque_depth(encoder)
        for layer in layers.restrictions:
            if layers.has_glass:
                layer |= _blurred(encoder, behind)
            draws = layers.draw_list.draws(encoder, layers.draws, _LAYER_SHADING, lit | layer, _LAYER_TARGETS)
            encoder.render([Attachment(behind)], Attachment(depth), draws)
    encoder.write(REFRACTION, _blurred(encoder, behind))


def _opaque_depth(encoder: Encoder) -> Texture:
    """Without MSAA. Drawing outlines again costs far less than shading and resolving the samples of every layer."""
    draw_list, depth = encoder.require(DRAW_LIST), depth_buffer(encoder, 1, "depth behind glass")
    opaque, targets = draw_list.of_glass(draw_list.opaque, False), TargetLayout((), Format.DEPTH32F)
    encoder.render((), depth, draw_list.draws(encoder, opaque, OUTLINES, encoder.require(VIEWS), targets))
    return depth.texture


def _blurred(encoder: Encoder, behind: Texture) -> Bindings:
    """What a shader needs to look through a copy of it as it is now."""
    (width, rows), stride = encoder.batch.picture_size, _stride(encoder.batch)
    spec = TextureSpec((width, stride * encoder.batch.atlas), _FORMAT, mips=stride.bit_length())
    image = encoder.texture("refraction", spec)
    bindings = Bindings.of(GlassImage=encoder.upload("image", _IMAGE.pack(rows=rows, stride=stride)))
    source = Bindings.of(source=Sampled(behind, NEAREST_CLAMP))
    encoder.fill("refraction.frag", encoder.require(VIEWS) | bindings | source, image)
    if image.mips > 1:
        encoder.add(GenerateMipmaps(image))
    return bindings | Bindings.of(refraction=Sampled(image, LINEAR_CLAMP, "fragment"))


def _stride(batch: ViewBatch) -> int:
    """With a power of two, no mipmap mixes stacked views. A lone one has the same, and so looks the same."""
    rows = batch.picture_size[1]
    return 1 << (rows - 1).bit_length() if rows <= _MOST_STACKED_ROWS else rows


def _max_views(batch: ViewBatch, context: RenderContext) -> int:
    stride = _stride(batch)
    return context.capabilities.max_texture_size // stride if stride <= _MOST_STACKED_ROWS else 1


def _draw_glass(encoder: Encoder) -> None:
    scene, draw_list = encoder.require(SCENE), encoder.require(DRAW_LIST)
    lit = scene.outputs | encoder.bindings(VIEWS, LIGHTING, REFRACTION)
    scene.render(encoder, draw_list.draws(encoder, draw_list.of_glass(draw_list.opaque), SHADING, lit, scene.layout))


def _sees_glass(batch: ViewBatch) -> bool:
    return batch.visibility.sees(Needs.REFRACTION)


GLASS_LAYERS_PASS = Pass(name="glass layers", record=_find_layers, reads=(VIEWS,), writes=(_GLASS_LAYERS,))
BEGIN_BEHIND_GLASS = Pass(
    name="refraction",
    record=_begin,
    reads=(VIEWS, ENVIRONMENT, BACKDROP),
    writes=(BEHIND_GLASS,),
    enabled=lambda batch: _sees_glass(batch) and REFRACTION not in batch.imported,
)
REFRACTION_PASS = Pass(
    name="refraction",
    record=_finish,
    reads=(VIEWS, DRAW_LIST, LIGHTING, SCENE, BEHIND_GLASS, _GLASS_LAYERS),
    writes=(REFRACTION,),
    enabled=_sees_glass,
    max_views=_max_views,
    full_frame=True,
)
GLASS = Pass(
    name=LABEL,
    record=_draw_glass,
    reads=(SCENE, VIEWS, DRAW_LIST, LIGHTING, REFRACTION),
    writes=(SCENE,),
    enabled=_sees_glass,
)
