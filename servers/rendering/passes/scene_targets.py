"""The targets that the scene is shaded into. One pass clears them, others draw into them, and the last resolves them.

They all have one label, and so become one render pass.
"""

from ....core.dataclass import dataclass
from ..device.commands import Attachment, Draw
from ..device.pipeline import TargetLayout
from ..device.resources import NEAREST_CLAMP, Format, Sampled, Texture, TextureUsage
from ..graph.encoder import NOTHING, Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from ..graph.slots import COLOR, HDR, VIEWS, Slot
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import NO_BINDINGS, Bindings
from .environment import ENVIRONMENT, linear_backgrounds
from .geometry import PREPASS_DEPTH, depth_buffer

LABEL = "forward"

TONE_MAPPED = Slot[Texture]("tone-mapped")  # as HDR, but within the display's range
PROCESSED = Slot[Texture]("processed light")  # HDR after the users' passes, if there are any
_LOCATIONS = {HDR: "OUT_LIGHT", TONE_MAPPED: "OUT_DISPLAY"}


@dataclass(frozen=True, slots=True, eq=False)
class SceneTargets:
    """Premultiplied linear colours, before tone mapping or after it or both, with their depth."""

    samples: dict[Slot[Texture], Texture]
    resolved: dict[Slot[Texture], Texture]  # the same textures without MSAA, or if the output pass reads the samples
    depth: Texture
    layout: TargetLayout
    outputs: Bindings  # the defines by which `outputs.glsl` fills them
    holds_background: bool  # as light that covers nothing

    def render(self, encoder: Encoder, draws: list[Draw]) -> None:
        encoder.render([Attachment(each) for each in self.samples.values()], Attachment(self.depth), draws, LABEL)


SCENE = Slot[SceneTargets]("scene")  # as an output it is kept, for a later batch to import and draw on
HOLDS_BACKGROUND = Slot[bool]("holds background")  # of HDR and TONE_MAPPED, as of the SCENE that they come from
BACKDROP = Slot[Texture]("backdrop")  # an imported picture, in place of the background colour


def tone_mapping(batch: ViewBatch) -> Bindings:
    return Bindings((f"TONEMAP_{batch.environment.tone_mapper.upper()}",))


def debanding(batch: ViewBatch) -> Bindings:
    return Bindings(("DEBANDING",) * batch.settings.debanding)


def background_bindings(encoder: Encoder) -> Bindings:
    """What `background.glsl` reads."""
    backdrop = encoder.read(BACKDROP)
    behind = Bindings.of("BACKDROP", backdrop=Sampled(backdrop, NEAREST_CLAMP)) if backdrop else NO_BINDINGS
    return encoder.bindings(VIEWS, ENVIRONMENT) | behind


def _clear(encoder: Encoder) -> None:
    batch, kept = encoder.batch, SCENE in encoder.batch.outputs
    format = Format.RG11B10F if encoder.context.packed_color and _may_pack(batch) else Format.RGBA16F
    displays = kept or COLOR in batch.outputs or TONE_MAPPED in batch.outputs
    slots = [TONE_MAPPED] * displays + [HDR] * (batch.needs_light or not displays)
    samples, resolved = {}, {}
    for slot in slots:
        samples[slot], resolved[slot] = _targets(encoder, slot, format)
    outputs = Bindings(("OUT_COLOR", *[f"{_LOCATIONS[slot]} {nth}" for nth, slot in enumerate(slots)]))
    outputs |= tone_mapping(batch) if displays else NO_BINDINGS
    layout = TargetLayout((format,) * len(slots), Format.DEPTH32F, batch.msaa)
    prepared = encoder.read(PREPASS_DEPTH)
    depth = Attachment(prepared) if prepared else depth_buffer(encoder, batch.msaa, "kept depth" * kept)
    # What adds or multiplies needs the background under it, and cannot be laid over it afterwards.
    holds_background = kept or bool(batch.visibility.needs & Needs.BACKGROUND)
    encoder.write(SCENE, SceneTargets(samples, resolved, depth.texture, layout, outputs, holds_background))
    color, draws = NOTHING, []
    if holds_background and (encoder.read(BACKDROP) or len(batch.environments) > 1):
        draws = [encoder.fullscreen("background.frag", outputs | background_bindings(encoder), layout)]
    elif holds_background:
        red, green, blue, alpha = linear_backgrounds(batch)[0].tolist()
        color = red * alpha, green * alpha, blue * alpha, 0.0
    encoder.render([Attachment(each, color) for each in samples.values()], depth._replace(keep=True), draws, LABEL)


def _targets(encoder: Encoder, slot: Slot[Texture], format: Format) -> tuple[Texture, Texture]:
    """The texture to draw into, and the one that later passes read."""
    batch = encoder.batch
    if batch.msaa == 1:
        return (target := encoder.target(slot.name, format)), target
    only_for_output = slot is TONE_MAPPED and not (batch.post_light or batch.outputs & {TONE_MAPPED, SCENE})
    is_read = only_for_output and encoder.context.capabilities.reads_samples
    usage = TextureUsage.TARGET | TextureUsage.SAMPLED if is_read else TextureUsage.TARGET
    samples = encoder.texture(f"{slot.name} samples", TextureSpec(batch.extent, format, usage, batch.msaa))
    return samples, samples if is_read else encoder.target(slot.name, format)


def _may_pack(batch: ViewBatch) -> bool:
    """Without a sky behind it, the scene needs alpha. Rounding would shift unlit colours, and turn smoke yellow."""
    exact = HDR in batch.outputs or SCENE in batch.outputs or batch.settings.debanding
    return batch.environment.shows_sky and not (
        exact or batch.visibility.prepares_for(Needs.SORTING | Needs.EXACT_COLOR)
    )


def _resolve(encoder: Encoder) -> None:
    scene = encoder.require(SCENE)
    encoder.write(HOLDS_BACKGROUND, scene.holds_background)
    colors = [
        Attachment(scene.samples[slot], resolve=encoder.write(slot, texture), keep=False)
        if texture is not scene.samples[slot]
        else Attachment(encoder.write(slot, texture))
        for slot, texture in scene.resolved.items()
    ]
    encoder.render(colors, Attachment(scene.depth, keep=False), [], LABEL)


CLEAR = Pass(
    name="clear", record=_clear, reads=(VIEWS, ENVIRONMENT, BACKDROP, PREPASS_DEPTH), writes=(SCENE,), steady=True
)
RESOLVE = Pass(
    name="resolve", record=_resolve, reads=(SCENE,), writes=(HDR, TONE_MAPPED, HOLDS_BACKGROUND), steady=True
)
