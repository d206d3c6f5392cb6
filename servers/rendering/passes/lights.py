"""Uploading the lights: suns as uniforms, which are the quickest to read, and the others as a table."""

import numpy as np

from ..device.commands import WriteTexture
from ..device.resources import NEAREST_CLAMP, Format, Sampled
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from .graph import Pass, Slot
from .own_values import light_list
from .shot import Shot

_SUNS = UniformBlock.declared_in("direct.glsl", "Suns")


def _record(shot: Shot) -> None:
    lights, suns = shot.lights, shot.lights.suns
    inputs = Inputs.of(*lights.defines())
    if len(suns):
        block = _SUNS.pack(
            directions=np.column_stack((lights.axes[suns, 2], lights.layers[suns])), colors=lights.color[suns]
        )
        inputs |= Inputs.of(Suns=shot.workspace.stream("suns", block))
    if len(lights.local):
        records = lights.records()
        table = shot.workspace.rows("lights", (records.shape[1], max(len(records), 1)), Format.RGBA32F)
        if len(records):
            shot.kit.queue.add(WriteTexture(table, records))
        inputs |= Inputs.of(light_table=Sampled(table, NEAREST_CLAMP))
    if "READS_LIGHTS" in shot.draw_list.features:
        inputs |= light_list(shot.kit.storage, lights, shot.eyes, shot.workspace)
    shot.inputs[Slot.LIGHTS] = inputs


LIGHTS = Pass(
    name="lights",
    record=_record,
    reads=(Slot.SHADOWS,),
    writes=(Slot.LIGHTS,),
    applies=lambda shot: len(shot.draw_list.lights),
)
