"""Blending surfaces over what is opaque, from back to front: by sorting where that is right, and else by peeling."""

from ....core.dataclass import dataclass
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import LIGHTING, VIEWS, Slot
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import NO_BINDINGS, Bindings
from ..world.overlap import Footprints
from .arrangement import InstancedDraw
from .instancing import DRAW_LIST
from .mesh_pipelines import SHADING
from .peeling import peel
from .refraction import REFRACTION
from .scene_targets import SCENE


@dataclass(frozen=True, slots=True, eq=False)
class BlendOrder:
    """Draws from back to front, in groups, each with what restricts it to one depth layer."""

    groups: list[tuple[list[InstancedDraw], Bindings]]


BLEND_ORDER = Slot[BlendOrder]("blend order")


def _find_order(encoder: Encoder) -> None:
    batch, draw_list = encoder.batch, encoder.require(DRAW_LIST)
    footprints = Footprints(batch.items, *draw_list.blended_items, batch.cameras)
    if batch.rehearsal:
        doubtful, layers = slice(0, len(footprints.layers)), 2 * (batch.rehearsal == "peeled")
    else:
        doubtful = footprints.out_of_order()
        layers = footprints.depth_complexity(doubtful) if doubtful else 0
    if doubtful is None or layers < 2:
        encoder.write(BLEND_ORDER, BlendOrder([(draw_list.blended, NO_BINDINGS)]))
        return
    before, within, after = draw_list.split_blended(doubtful)
    area = footprints.rect(doubtful)
    peeled = [(within, layer) for layer in peel(encoder, draw_list, within, layers, area, msaa=batch.msaa)]
    encoder.write(BLEND_ORDER, BlendOrder([(before, NO_BINDINGS), *peeled, (after, NO_BINDINGS)]))


def _blend(encoder: Encoder) -> None:
    scene, draw_list = encoder.require(SCENE), encoder.require(DRAW_LIST)
    lit = scene.outputs | encoder.bindings(VIEWS, LIGHTING, REFRACTION)
    for chosen, layer in encoder.require(BLEND_ORDER).groups:
        scene.render(encoder, draw_list.draws(encoder, chosen, SHADING, lit | layer, scene.layout))


def _has_blending(batch: ViewBatch) -> bool:
    return batch.visibility.sees(Needs.SORTING)


# It comes before the scene's targets are cleared, so that those stay in one render pass.
DEPTH_PEELING = Pass(
    name="depth peeling", record=_find_order, reads=(VIEWS, DRAW_LIST), writes=(BLEND_ORDER,), enabled=_has_blending
)
TRANSPARENT = Pass(
    name="transparent",
    record=_blend,
    reads=(SCENE, VIEWS, DRAW_LIST, BLEND_ORDER, LIGHTING, REFRACTION),
    writes=(SCENE,),
    enabled=_has_blending,
)
