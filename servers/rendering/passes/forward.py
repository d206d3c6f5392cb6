"""Shading the scene: into linear light, straight into the picture, or for glass to look through."""

from ..device.commands import Attachment, Draw, GenerateMipmaps
from ..device.pipeline import TargetLayout
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Sampler, TextureUsage
from ..shaders.inputs import Inputs
from .environment import linear_background
from .geometry import EXACT_FORMATS, exact_attachments, z_buffer
from .graph import Pass, Slot, never
from .output import tone_mapping
from .pipelines import PassKind
from .runs import Run
from .shot import Shot

_LIGHTING = (Slot.ENVIRONMENT, Slot.SURROUNDINGS, Slot.SHADOWS, Slot.LIGHTS, Slot.CELLS, Slot.OCCLUSION)
_AROUND = Sampler(wrap_v="clamp")
_NOTHING = (0.0, 0.0, 0.0, 0.0)


def _draw_linear(shot: Shot) -> None:
    format = Format.RG11B10F if _may_pack(shot) else Format.RGBA16F
    image = shot.images[Slot.HDR] = shot.target("scene", format)
    first = None if shot.resumes else _NOTHING
    if first and shot.starts_from_background:
        background = linear_background(shot)
        first = (*(background[:3] * background[3]).tolist(), 0.0)
    color = Attachment(image, first)
    if shot.samples > 1:
        samples = shot.workspace.texture(
            "scene samples", shot.extent, format, TextureUsage.TARGET, samples=shot.samples
        )
        color = Attachment(samples, first, resolve=image, keep=shot.in_pieces)
    _draw_scene(shot, [color], Inputs())


def _may_pack(shot: Shot) -> bool:
    """Without a sky behind it, the scene needs alpha. Each blended layer is rounded, which would turn smoke yellow."""
    exact = shot.has_blending or shot.in_pieces or Slot.HDR in shot.outputs
    return shot.kit.packed_color and shot.shows_sky and not exact


def _draw_display_ready(shot: Shot) -> None:
    image = shot.images[Slot.COLOR] = shot.target("picture", Format.RGBA8)
    exact, defines = exact_attachments(shot, 1)
    _draw_scene(
        shot, [Attachment(image, shot.background), *exact], defines | tone_mapping(shot) | Inputs.of("DISPLAY_READY")
    )


def _needs_no_output_pass(shot: Shot) -> bool:
    simple = shot.samples == 1 and not (shot.has_blending or shot.has_transmission or shot.environment.glow)
    return (
        simple and not (shot.in_pieces or shot.backdrop) and Slot.COLOR in shot.outputs and Slot.HDR not in shot.outputs
    )


def _draw_scene(shot: Shot, colors: list[Attachment], inputs: Inputs) -> None:
    prepared = shot.images.get(Slot.Z_BUFFER)
    depth = Attachment(prepared, keep=False) if prepared else z_buffer(shot, shot.samples, keep=shot.in_pieces)
    targets = TargetLayout(tuple(color.texture.format for color in colors), Format.DEPTH32F, shot.samples)
    sky = shot.shows_sky and not shot.resumes
    draws = _draws(shot, shot.runs.opaque, shot.runs.blended, inputs | shot.read(Slot.REFRACTION), targets, sky)
    if shot.backdrop and shot.starts_from_background and not shot.resumes:
        behind = shot.read(Slot.ENVIRONMENT) | shot.behind
        pipeline = shot.kit.pipelines.fullscreen("background.frag", PassKind.of(behind, targets))
        draws.insert(0, Draw(pipeline, (behind.group,), 3))
    shot.render("forward", colors, depth._replace(clear=None) if shot.resumes else depth, draws)


def _draw_refraction(shot: Shot) -> None:
    """All but the transmissive surfaces, over the sky even where the picture shows none, and blurred into mipmaps."""
    runs, transmissive, environment = shot.runs, shot.draw_list.transmissive, shot.environment
    opaque, blended = ([run for run in part if not transmissive[run.key >> 1]] for part in (runs.opaque, runs.blended))
    image = shot.target("refraction", Format.RGBA16F, mips=max(shot.size).bit_length())
    *color, alpha = linear_background(shot).tolist()
    beyond = (
        alpha * own + (1 - alpha) * ambient * environment.exposure
        for own, ambient in zip(color, environment.ambient, strict=True)
    )
    draws = _draws(
        shot, opaque, blended, Inputs(), TargetLayout((image.format,), Format.DEPTH32F), shot.sky is not None
    )
    shot.render("refraction", [Attachment(image, (*beyond, 1.0))], z_buffer(shot), draws)
    if image.mips > 1:
        shot.kit.queue.add(GenerateMipmaps(image))
    shot.inputs[Slot.REFRACTION] = Inputs.of(refraction=Sampled(image, LINEAR_CLAMP))


def _draws(
    shot: Shot, opaque: list[Run], blended: list[Run], inputs: Inputs, targets: TargetLayout, sky: bool
) -> list[Draw]:
    inputs |= shot.views | Inputs.of("OUT_COLOR 0", *["FOG"] * bool(shot.environment.fog))
    lit = inputs | shot.read(*_LIGHTING)
    draws = shot.kit.mesh_draws(shot.runs, opaque, lit, targets)
    if sky and shot.sky:
        panorama = Sampled(shot.sky.panorama.texture(shot.kit.queue, srgb=False), _AROUND)
        inputs |= shot.read(Slot.ENVIRONMENT) | Inputs.of(panorama=panorama)
        pipeline = shot.kit.pipelines.fullscreen("sky.frag", PassKind.of(inputs, targets), depth="greater_equal")
        draws.append(Draw(pipeline, (inputs.group,), 3))
    return draws + shot.kit.mesh_draws(shot.runs, blended, lit, targets) if blended else draws


REFRACTION = Pass(
    name="refraction",
    record=_draw_refraction,
    reads=_LIGHTING,
    writes=(Slot.REFRACTION,),
    applies=lambda shot: shot.has_transmission,
    fits_column=never,
    whole_view=True,
)
FORWARD = Pass(
    name="forward", record=_draw_linear, reads=(*_LIGHTING, Slot.REFRACTION, Slot.Z_BUFFER), writes=(Slot.HDR,)
)
# Where the picture stays the same, one pass does the work of the geometry, forward and output passes.
FORWARD_TO_DISPLAY = Pass(
    name="forward",
    record=_draw_display_ready,
    reads=(*_LIGHTING, Slot.Z_BUFFER),
    writes=(Slot.COLOR, *EXACT_FORMATS),
    applies=_needs_no_output_pass,
)
