"""The sky as a backdrop. It is drawn after what is opaque, so that the depth test spares most of it."""

import math

from ..device.commands import Draw
from ..device.pipeline import TargetLayout
from ..device.resources import Compare, Sampled, Sampler
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import VIEWS
from ..shaders.bindings import Bindings
from .environment import ENVIRONMENT
from .scene_targets import SCENE

_AROUND = Sampler(wrap_v="clamp")


def sky_draw(encoder: Encoder, outputs: Bindings, targets: TargetLayout, compare: Compare = "greater_equal") -> Draw:
    assert encoder.batch.sky
    panorama = Sampled(encoder.batch.sky.panorama.texture(encoder.context.queue, srgb=False), _AROUND)
    bindings = outputs | encoder.bindings(VIEWS, ENVIRONMENT) | Bindings.of(panorama=panorama)
    if (procedural := encoder.batch.sky.procedural) and procedural.sun_size:
        bindings |= Bindings.of(f"SUN_RADIUS {math.radians(procedural.sun_size / 2):e}")
    compare = compare if targets.depth else "always"
    return encoder.fullscreen("sky.frag", bindings, targets, depth_compare=compare)


def _record(encoder: Encoder) -> None:
    scene = encoder.require(SCENE)
    scene.render(encoder, [sky_draw(encoder, scene.outputs, scene.layout)])


SKY = Pass(
    name="sky",
    record=_record,
    reads=(SCENE, VIEWS, ENVIRONMENT),
    writes=(SCENE,),
    enabled=lambda batch: batch.environment.shows_sky and SCENE not in batch.imported,  # which has its sky already
    steady=True,
)
