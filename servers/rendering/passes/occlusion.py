"""Screen-space ambient occlusion."""

from ..device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Format, Sampled
from ..shaders.inputs import Inputs
from .graph import Pass, Slot, never
from .shot import Shot


def _record(shot: Shot) -> None:
    depths, normals = (Sampled(shot.images[slot], NEAREST_CLAMP) for slot in (Slot.DEPTH, Slot.NORMAL))
    inputs = shot.views | shot.read(Slot.ENVIRONMENT) | Inputs.of(depths=depths, normals=normals)
    noisy, smooth = shot.target("noisy occlusion", Format.R8), shot.target("occlusion", Format.R8)
    shot.fill("occlusion.frag", inputs, noisy)
    shot.fill("occlusion.frag", inputs | Inputs.of("BLUR", noisy=Sampled(noisy, NEAREST_CLAMP)), smooth)
    shot.inputs[Slot.OCCLUSION] = Inputs.of("SCREEN_OCCLUSION", screen_occlusion=Sampled(smooth, LINEAR_CLAMP))


OCCLUSION = Pass(
    name="ambient occlusion",
    record=_record,
    reads=(Slot.ENVIRONMENT, Slot.DEPTH, Slot.NORMAL),
    writes=(Slot.OCCLUSION,),
    applies=lambda shot: shot.environment.occlusion,
    fits_column=never,
    whole_view=True,
)
