"""Depth peeling: finding the layers of some surfaces in each pixel, so that they can be blended in order.

A layer is the range of depths around one surface, and the last has no end. The ranges leave no gaps, so each fragment
is drawn exactly once, with MSAA too. Those that share a range keep their sorted order. See `peeling.glsl`.
"""

import math
from collections.abc import Iterable

import numpy as np

from ....core.arrays import F64
from ..device.commands import Attachment
from ..device.pipeline import TargetLayout
from ..device.resources import NEAREST_CLAMP, Format, Rect, Sampled
from ..graph.encoder import Encoder
from ..graph.slots import VIEWS
from ..graph.view_batch import ViewBatch
from ..shaders.bindings import Bindings
from .arrangement import InstancedDraw
from .geometry import depth_buffer
from .instancing import DrawList
from .mesh_pipelines import MeshPass

MAX_LAYERS = 8
_MOST_TEXELS = 1 << 27  # of all layers; only a picture past 4K gets fewer
_LABEL = "depth peeling"
_PEELING = MeshPass(reads_material=True, peels=True)
_TARGETS = TargetLayout((Format.R32F,), Format.DEPTH32F)
_BEFORE_ALL, _NO_SURFACE = 2.0, -1.0  # depths run from 1 to 0


def peel(
    encoder: Encoder,
    draw_list: DrawList,
    draws: list[InstancedDraw],
    layers: int,
    area: F64,
    *,
    msaa: int = 1,
    behind: Iterable[InstancedDraw] = (),
    label: str = "depth layer",
) -> list[Bindings]:
    """What restricts a shader to each of up to so many layers, from back to front.

    The draws lie within `area`, as `Footprints.rect` gives it. The layers begin behind the nearest of `behind`.
    """
    batch, peeling = encoder.batch, encoder.require(VIEWS) | Bindings(("PEELING",))
    layers, scissor = min(layers, MAX_LAYERS, max(_MOST_TEXELS // math.prod(batch.extent), 2)), _in_pixels(area, batch)

    def find(nth: int, chosen: Iterable[InstancedDraw], bindings: Bindings, otherwise: float) -> Sampled:
        surface = encoder.target(f"peeled surface {nth % 3}", Format.R32F)
        found = draw_list.draws(encoder, chosen, _PEELING, bindings, _TARGETS)
        encoder.render([Attachment(surface, (otherwise, 0, 0, 0))], depth_buffer(encoder), found, _LABEL)
        return Sampled(surface, NEAREST_CLAMP, "fragment")

    def following(nth: int, previous: Sampled) -> Sampled:
        if nth > layers - (msaa == 1):  # only MSAA needs the last surface itself, for the boundary before it
            return previous
        return find(nth, draws, peeling | Bindings.of("BEHIND", previous_surface=previous), _NO_SURFACE)

    previous, restrictions = find(0, behind, peeling, _BEFORE_ALL), list[Bindings]()
    current = following(1, previous)
    for nth in range(1, layers + 1):
        after, layer = following(nth + 1, current), encoder.target(f"{label} {nth}", Format.RG32F)
        bindings = Bindings.of(*["LAST"] * (nth == layers), previous=previous, current=current, next=after)
        draw = encoder.fullscreen("depth_layer.frag", bindings, TargetLayout((layer.format,)))
        encoder.render([Attachment(layer)], None, [draw._replace(scissor=scissor)], _LABEL)
        restrictions.append(Bindings.of("IN_LAYER", depth_layer=Sampled(layer, NEAREST_CLAMP, "fragment")))
        previous, current = current, after
    return restrictions[::-1]


def _in_pixels(area: F64, batch: ViewBatch) -> Rect | None:
    if batch.atlas > 1:
        return None
    margin = 2  # for rounding, and for points and lines
    left, top = np.maximum(np.floor(area[0] * batch.size) - margin, 0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(area[1] * batch.size) + margin, batch.size).astype(int).tolist()
    return left, top, right - left, bottom - top
