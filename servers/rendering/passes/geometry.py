"""Passes that need the shape of things and no light: the exact outputs, and the depth pre-pass."""

from ..device.commands import Attachment
from ..device.pipeline import TargetLayout
from ..device.resources import Format, TextureUsage
from ..shaders.inputs import Inputs
from .graph import Pass, Slot
from .shot import Shot

EXACT_FORMATS = {Slot.DEPTH: Format.R32F, Slot.NORMAL: Format.RGBA32F, Slot.ID: Format.R32UI}


def exact_attachments(shot: Shot, first_location: int) -> tuple[list[Attachment], Inputs]:
    """Targets for those of depth, normal and id that the running pass is to write, and the defines that fill them."""
    slots = [slot for slot in EXACT_FORMATS if slot in shot.due]
    for slot in slots:
        shot.images[slot] = shot.target(slot, EXACT_FORMATS[slot])
    defines = (f"OUT_{slot.name} {location}" for location, slot in enumerate(slots, first_location))
    return [Attachment(shot.images[slot], (0, 0, 0, 0)) for slot in slots], Inputs.of(*defines)


def z_buffer(shot: Shot, samples: int = 1, *, keep: bool = False) -> Attachment:
    label = "z-buffer that is kept" if keep else f"z-buffer of {samples} samples"
    texture = shot.workspace.texture(label, shot.extent, Format.DEPTH32F, TextureUsage.TARGET, samples=samples)
    return Attachment(texture, (0.0,), keep=keep)


def _draw_exact(shot: Shot) -> None:
    (colors, inputs), runs = exact_attachments(shot, 0), shot.runs
    targets = TargetLayout(tuple(color.texture.format for color in colors), Format.DEPTH32F)
    draws = shot.kit.mesh_draws(runs, runs.opaque + runs.blended, shot.views | inputs, targets)
    shot.render("geometry", colors, z_buffer(shot), draws)


def _draw_prepass(shot: Shot) -> None:
    depth, targets = z_buffer(shot, shot.samples, keep=True), TargetLayout((), Format.DEPTH32F, shot.samples)
    shot.render("depth pre-pass", (), depth, shot.kit.mesh_draws(shot.runs, shot.runs.opaque, shot.views, targets))
    shot.images[Slot.Z_BUFFER] = depth.texture


GEOMETRY = Pass(name="geometry", record=_draw_exact, writes=tuple(EXACT_FORMATS))
DEPTH_PREPASS = Pass(
    name="depth pre-pass",
    record=_draw_prepass,
    writes=(Slot.Z_BUFFER,),
    applies=lambda shot: shot.kit.options.depth_prepass and not shot.in_pieces,
)
