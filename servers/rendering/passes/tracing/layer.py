"""Joining the traced picture with what only the rasteriser can draw.

The traced picture is laid over the sky. Its solid surfaces then fill the depth buffer, and the usual passes draw
the rest.
"""

from typing import NamedTuple

import numpy as np

from .....core.arrays import Bools
from .....core.indexing import distinct
from ...device.commands import Attachment
from ...device.pipeline import PREMULTIPLIED_OVER, TargetLayout
from ...device.resources import Format
from ...graph.encoder import Encoder
from ...graph.passes import Pass
from ...graph.slots import VIEWS, Slot
from ...graph.view_batch import ViewBatch
from ...materials.traits import Needs
from ...world.rays.materials import is_traced
from ..environment import ENVIRONMENT
from ..instancing import DRAW_LIST, DrawList, upload_draw_list
from ..mesh_pipelines import OUTLINES
from ..refraction import BEHIND_GLASS
from ..scene_targets import SCENE
from .accumulate import TRACED
from .textures import fetched

OCCLUDERS = Slot[DrawList]("traced occluders")


class _Seen(NamedTuple):
    """Of each visible item."""

    is_traced: Bools
    is_solid: Bools


def _classify(batch: ViewBatch) -> _Seen:
    bins = batch.items.bins
    numbers, place = distinct(batch.items.bin.take(batch.visibility.visible[0]))
    traced = np.array([is_traced(bins.by_number[number], bins.needs.item(number)) for number in numbers], np.bool_)
    return _Seen(traced[place], (bins.needs[numbers] & (Needs.SORTING | Needs.REFRACTION) == 0)[place])


def has_untraced(batch: ViewBatch) -> bool:
    return not _classify(batch).is_traced.all()


def _keep_untraced(encoder: Encoder) -> None:
    if encoder.read(TRACED):
        batch = encoder.batch
        (found, views), rest = batch.visibility.visible, ~_classify(batch).is_traced
        encoder.write(DRAW_LIST, upload_draw_list(encoder, found[rest], views[rest], batch.cameras, batch.size, 1))


def _list_occluders(encoder: Encoder) -> None:
    if encoder.read(TRACED) and has_untraced(batch := encoder.batch):
        (found, views), solid = batch.visibility.visible, np.logical_and(*_classify(batch))
        encoder.write(OCCLUDERS, upload_draw_list(encoder, found[solid], views[solid], batch.cameras, batch.size, 1))


def _lay_over(encoder: Encoder) -> None:
    scene = encoder.require(SCENE)
    if traced := encoder.read(TRACED):
        if behind := encoder.read(BEHIND_GLASS):
            scene = behind.added_to(scene)
        bindings = scene.outputs | encoder.bindings(VIEWS, ENVIRONMENT) | fetched(traced=traced.light, sums=traced.sums)
        scene.render(encoder, [encoder.fullscreen("tracing/layer.frag", bindings, scene.layout, PREMULTIPLIED_OVER)])
    if occluders := encoder.read(OCCLUDERS):
        targets = TargetLayout((), Format.DEPTH32F, scene.depth.samples)
        draws = occluders.draws(encoder, occluders.opaque, OUTLINES, encoder.require(VIEWS), targets)
        encoder.render((), Attachment(scene.depth), draws)


KEEP_UNTRACED = Pass(name="untraced items", record=_keep_untraced, reads=(TRACED, DRAW_LIST), writes=(DRAW_LIST,))
LIST_OCCLUDERS = Pass(name="traced occluders", record=_list_occluders, reads=(TRACED,), writes=(OCCLUDERS,))
TRACED_LAYER = Pass(
    name="traced light",
    record=_lay_over,
    reads=(SCENE, VIEWS, ENVIRONMENT, TRACED, OCCLUDERS, BEHIND_GLASS),
    writes=(SCENE,),
)
