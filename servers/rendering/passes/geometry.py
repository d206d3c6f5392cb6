"""Passes that need the shape of things and no light: the surface outputs, and the depth pre-pass."""

from collections.abc import Callable, Iterable
from operator import attrgetter

from ....core.dataclass import dataclass
from ..device.commands import Attachment, Draw
from ..device.pipeline import TargetLayout
from ..device.resources import Format, Texture, TextureUsage
from ..graph.encoder import NOTHING, Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from ..graph.slots import SURFACE_OUTPUTS, VIEWS, AnySlot, Slot, SlotGroup
from ..materials.traits import Needs
from ..shaders.bindings import NO_BINDINGS, Bindings
from .instancing import DRAW_LIST, DrawList
from .mesh_pipelines import OUTLINES, MeshPass

MAX_ATTACHMENTS = 4  # that every device has
_OF_GEOMETRY = ("position", "normal", "view_depth")
GLSL_TYPES = {Format.R32F: "float", Format.RG32F: "vec2", Format.RGBA32F: "vec4", Format.R32UI: "uint"}


@dataclass(frozen=True, eq=False, kw_only=True)
class SurfaceOutput(Slot[Texture]):
    """An image of one value of the nearest surface, with zeros where there is none. It is never blended or smoothed."""

    group: SlotGroup[Texture] | None = SURFACE_OUTPUTS
    format: Format
    glsl: str  # an expression of `position` about the camera, `normal`, `view_depth()` and `v_id`


DEPTH = SurfaceOutput("depth", format=Format.R32F, glsl="view_depth()")
NORMAL = SurfaceOutput("normal", format=Format.RGBA32F, glsl="vec4(normal, 0.0)")
ID = SurfaceOutput("id", format=Format.R32UI, glsl="v_id")

SurfaceDraws = Callable[[Bindings, TargetLayout], list[Draw]]
OTHER_SURFACES = SlotGroup[SurfaceDraws]("other surfaces")  # that are no meshes, but show in the surface outputs
PREPASS_DEPTH = Slot[Texture]("pre-pass depth")


def surface_outputs(slots: Iterable[AnySlot]) -> list[SurfaceOutput]:
    return sorted([slot for slot in slots if isinstance(slot, SurfaceOutput)], key=attrgetter("name"))


def attach_outputs(encoder: Encoder, outputs: list[SurfaceOutput], first: int) -> tuple[list[Attachment], Bindings]:
    """Targets for them from this location on, and the defines by which `outputs.glsl` fills those."""
    if not outputs:
        return [], NO_BINDINGS
    named = [(f"out_surface{nth}", GLSL_TYPES[slot.format], slot.glsl) for nth, slot in enumerate(outputs)]
    declared = [f"layout(location = {first + nth}) out {kind} {name};" for nth, (name, kind, _) in enumerate(named)]
    defines = [
        f"SURFACE_OUTPUTS {' '.join(declared)}",
        "WRITE_SURFACE_OUTPUTS " + " ".join(f"{name} = {glsl};" for name, _, glsl in named),
        "CLEAR_SURFACE_OUTPUTS " + " ".join(f"{name} = {kind}(0);" for name, kind, _ in named),
    ]
    defines += ["READS_ID"] * any("v_id" in slot.glsl for slot in outputs)
    defines += ["READS_GEOMETRY"] * any(word in slot.glsl for slot in outputs for word in _OF_GEOMETRY)
    targets = [encoder.write(slot, encoder.target(slot.name, slot.format)) for slot in outputs]
    return [Attachment(target, NOTHING) for target in targets], Bindings.of(*defines)


def depth_buffer(encoder: Encoder, samples: int = 1, label: str = "") -> Attachment:
    """Cleared, and without a label of its own not kept after its render pass."""
    spec = TextureSpec(encoder.batch.extent, Format.DEPTH32F, TextureUsage.TARGET, samples)
    return Attachment(encoder.texture(label or f"depth buffer of {samples} samples", spec), (0.0,), keep=bool(label))


def draw_surfaces(
    encoder: Encoder, outputs: list[SurfaceOutput], draw_list: DrawList, bindings: Bindings, purpose: MeshPass
) -> None:
    """Fill up to `MAX_ATTACHMENTS` outputs, in one render pass."""
    # What adds or multiplies only changes the light of the surfaces behind it.
    surfaces = [draw for draw in draw_list.blended if not draw_list.bins.needs[draw.key >> 1] & Needs.BACKGROUND]
    colors, attached = attach_outputs(encoder, outputs, 0)
    targets = TargetLayout(tuple(color.texture.format for color in colors), Format.DEPTH32F)
    bindings = attached | encoder.require(VIEWS) | bindings
    draws = draw_list.draws(encoder, draw_list.opaque + surfaces, purpose, bindings, targets)
    for others in encoder.read_group(OTHER_SURFACES):
        draws += others(bindings, targets)
    encoder.render(colors, depth_buffer(encoder), draws)


def _draw_outputs(encoder: Encoder) -> None:
    outputs, draw_list = surface_outputs(encoder.wanted), encoder.require(DRAW_LIST)
    for first in range(0, len(outputs), MAX_ATTACHMENTS):
        draw_surfaces(encoder, outputs[first : first + MAX_ATTACHMENTS], draw_list, NO_BINDINGS, OUTLINES)


def _draw_prepass(encoder: Encoder) -> None:
    draw_list, samples = encoder.require(DRAW_LIST), encoder.batch.msaa
    depth, targets = depth_buffer(encoder, samples, "pre-pass depth"), TargetLayout((), Format.DEPTH32F, samples)
    opaque = draw_list.opaque_but_glass(encoder.batch.visibility)  # which must not hide what it looks through
    encoder.render((), depth, draw_list.draws(encoder, opaque, OUTLINES, encoder.require(VIEWS), targets))
    encoder.write(PREPASS_DEPTH, depth.texture)


GEOMETRY = Pass(
    name="geometry",
    record=_draw_outputs,
    reads=(VIEWS, DRAW_LIST, OTHER_SURFACES),
    writes=(SURFACE_OUTPUTS,),
    steady=True,
)
DEPTH_PREPASS = Pass(
    name="depth pre-pass", record=_draw_prepass, reads=(VIEWS, DRAW_LIST), writes=(PREPASS_DEPTH,), steady=True
)
