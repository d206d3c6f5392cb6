"""The surface outputs that label a pixel's point: its triangle, its place in its mesh, and its flow.

Each needs a value from the vertex shader, and users' shaders leave one varying for that, which `id` has in other
passes. So each is a pass of its own. See `labels.glsl`.
"""

import numpy as np

from ....core.arrays import F32
from ....core.indexing import distinct
from ..device.resources import Format
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import VIEWS, Slot
from ..graph.view_batch import MAX_VIEWS
from ..shaders.bindings import Bindings
from .geometry import OTHER_SURFACES, SurfaceOutput, draw_surfaces, surface_outputs
from .instancing import DRAW_LIST, INSTANCING, DrawList, upload_draw_list
from .mesh_pipelines import OUTLINES, MeshPass

FACE = SurfaceOutput("face", format=Format.R32UI, glsl="v_label")  # plus one
OBJECT_POSITION = SurfaceOutput("object_position", format=Format.RGBA32F, glsl="vec4(v_label, 0.0)")
FLOW = SurfaceOutput("flow", format=Format.RG32F, glsl="flow(position, v_label)")
# From a point about its camera to the same about the snapshot's. Its w is 1, or -1 for what the snapshot lacks.
MOTION = SurfaceOutput("motion", format=Format.RGBA32F, glsl="vec4(v_label.xyz, v_label.w > 0.5 ? 1.0 : -1.0)")
NUMBERED_LIST = Slot[DrawList]("numbered draw list")  # whose items know their places among the visible ones

_NUMBERING_FACES = MeshPass(numbers_faces=True)
_PROJECTIONS_BYTES = 96 * MAX_VIEWS


def _number_items(encoder: Encoder) -> None:
    batch = encoder.batch
    found, views = batch.visibility.visible
    numbered = upload_draw_list(encoder, found, views, batch.cameras, batch.size, batch.atlas, numbered=True)
    encoder.write(NUMBERED_LIST, numbered)


def _draw_faces(encoder: Encoder) -> None:
    draw_surfaces(encoder, [FACE], encoder.require(DRAW_LIST), Bindings.of("LABEL uint", "FACE"), _NUMBERING_FACES)


def _draw_object_positions(encoder: Encoder) -> None:
    items = encoder.batch.items
    numbers, places = distinct(items.bin.take(encoder.batch.visibility.visible[0]))
    origins = np.zeros((len(numbers), 4), np.float32)
    for origin, number in zip(origins, numbers, strict=True):
        surface = items.bins.by_number[number].surface
        origin[:3] = np.add(surface.origin or 0, surface.mesh_origin or 0)
    bindings = Bindings.of("LABEL vec3", "OBJECT_POSITION") | _item_table(encoder, origins.take(places, axis=0))
    draw_surfaces(encoder, [OBJECT_POSITION], encoder.require(NUMBERED_LIST), bindings, OUTLINES)


def _draw_motion(encoder: Encoder) -> None:
    from .motion import earlier_table

    batch, flow = encoder.batch, encoder.batch.flow
    if flow is None:  # it is only drawn to compile its shaders
        table, projections = np.zeros((4 * len(batch.visibility.visible[0]), 4), np.float32), np.zeros(24, np.float32)
    else:
        table, projections = earlier_table(batch, flow), flow.projections
    block = encoder.upload("projections", np.ascontiguousarray(projections), at_least=_PROJECTIONS_BYTES)
    bindings = Bindings.of("LABEL vec4", "MOTION", FlowViews=block) | _item_table(encoder, table)
    draw_surfaces(encoder, surface_outputs(encoder.wanted), encoder.require(NUMBERED_LIST), bindings, OUTLINES)


def _item_table(encoder: Encoder, texels: F32) -> Bindings:
    table = encoder.upload_table(f"items for {encoder.name}", texels, Format.RGBA32F)
    return Bindings.of(item_table=table._replace(stage="vertex"))


_READS = (VIEWS, NUMBERED_LIST, OTHER_SURFACES)
LABEL_PASSES = (
    Pass(name="face", record=_draw_faces, reads=(VIEWS, DRAW_LIST, OTHER_SURFACES), writes=(FACE,)),
    Pass(name="numbering", record=_number_items, writes=(NUMBERED_LIST,), max_views=INSTANCING.max_views),
    Pass(name="object position", record=_draw_object_positions, reads=_READS, writes=(OBJECT_POSITION,)),
    Pass(name="motion", record=_draw_motion, reads=_READS, writes=(FLOW, MOTION)),
)
