"""Screen-space ambient occlusion."""

from ..device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Format, Sampled
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import VIEWS, Slot
from ..shaders.bindings import Bindings
from .environment import ENVIRONMENT
from .geometry import DEPTH, NORMAL

OCCLUSION = Slot[Bindings]("ambient occlusion")  # of opaque surfaces alone, and so not among LIGHTING


def _record(encoder: Encoder) -> None:
    depths, normals = (Sampled(encoder.require(slot), NEAREST_CLAMP) for slot in (DEPTH, NORMAL))
    bindings = encoder.bindings(VIEWS, ENVIRONMENT) | Bindings.of(depths=depths, normals=normals)
    noisy, smooth = encoder.target("noisy occlusion", Format.R8), encoder.target("occlusion", Format.R8)
    encoder.fill("ssao.frag", bindings, noisy)
    encoder.fill("ssao.frag", bindings | Bindings.of("BLUR", noisy=Sampled(noisy, NEAREST_CLAMP)), smooth)
    encoder.write(
        OCCLUSION, Bindings.of("SCREEN_OCCLUSION", screen_occlusion=Sampled(smooth, LINEAR_CLAMP, "fragment"))
    )


SSAO = Pass(
    name="ambient occlusion",
    record=_record,
    reads=(VIEWS, ENVIRONMENT, DEPTH, NORMAL),
    writes=(OCCLUSION,),
    enabled=lambda batch: batch.environment.occlusion,
    full_frame=True,
)
