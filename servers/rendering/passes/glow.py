"""Glow: the brightest light, blurred down a pyramid of half sizes and gathered back up."""

import math
from itertools import pairwise
from typing import NamedTuple

from ..device.pipeline import PREMULTIPLIED_OVER, Blend
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Texture
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from ..graph.slots import HDR, VIEWS, Slot
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from .environment import ENVIRONMENT
from .scene_targets import PROCESSED

GLOW = Slot[Bindings]("glow")

# Levels are weighed by their rows, and not their number, so that glow looks the same in a picture of any size.
_FINEST, _COARSEST = 256, 4
_WIDER = 0.65  # the share of a level's glow that it leaves to the next coarser one
_STEP = UniformBlock.declared_in("glow.frag", "Step")


class _Level(NamedTuple):
    """An image with the views stacked in it."""

    texture: Texture
    rows: int  # of one view


def _record(encoder: Encoder) -> None:
    (width, height), views, levels = encoder.batch.picture_size, encoder.batch.atlas, list[_Level]()
    halvings = range(1, max((height // _COARSEST).bit_length(), 2))
    for level in halvings:
        columns, rows = math.ceil(width / 2**level), math.ceil(height / 2**level)
        spec = TextureSpec((columns, rows * views), Format.RGBA16F)
        levels.append(_Level(encoder.texture(f"glow {level}", spec), rows))
    _step(encoder, _Level(encoder.read(PROCESSED) or encoder.require(HDR), height), levels[0], "THRESHOLD")
    for finer, coarser in pairwise(levels):
        _step(encoder, finer, coarser, "DOWN")
    shares = [1.0, *(_share_from(height / 2**level) for level in halvings[1:])]
    for index in reversed(range(len(levels) - 1)):
        _step(encoder, levels[index + 1], levels[index], "UP", PREMULTIPLIED_OVER, shares[index + 1] / shares[index])
    encoder.write(GLOW, Bindings.of("GLOW", glow=Sampled(levels[0].texture, LINEAR_CLAMP)))


def _share_from(rows: float) -> float:
    """How much of the glow comes from a level of so many rows, and from the coarser ones."""
    return _WIDER ** max(math.log2(_FINEST / rows), 0) * min(math.log2(rows / _COARSEST), 1)


def _step(
    encoder: Encoder, source: _Level, target: _Level, kind: str, blend: Blend | None = None, share: float = 1.0
) -> None:
    stride = source.texture.size[1] // encoder.batch.atlas
    values = _STEP.pack(share=share, rows=target.rows, source_rows=source.rows, source_stride=stride)
    block = encoder.upload(f"{target.texture.label} {kind}", values)
    bindings = Bindings.of(kind, Step=block, source=Sampled(source.texture, LINEAR_CLAMP))
    encoder.fill("glow.frag", encoder.bindings(VIEWS, ENVIRONMENT) | bindings, target.texture, blend)


GLOW_PASS = Pass(
    name="glow",
    record=_record,
    reads=(VIEWS, ENVIRONMENT, HDR, PROCESSED),
    writes=(GLOW,),
    enabled=lambda batch: batch.environment.glow,
    full_frame=True,
)
