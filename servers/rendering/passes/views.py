"""Uploading the cameras. See `views.glsl`."""

from ..device.resources import Size
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import VIEWS
from ..graph.view_batch import MAX_VIEWS
from ..shaders.bindings import Bindings
from ..world.cameras import WHOLE, CameraArray, Tile

_BLOCK_BYTES = 16 * (2 + 10 * MAX_VIEWS)


def upload_views(encoder: Encoder, cameras: CameraArray, size: Size, atlas: int, tile: Tile = WHOLE) -> Bindings:
    defines = [] if cameras.perspective else ["ORTHOGRAPHIC"]
    if cameras.lens_ranges is not None:
        defines.append("LENS_RANGE")
    if atlas > 1:
        defines += [f"MANY_VIEWS {MAX_VIEWS}"] + ["CLIP_TO_VIEW"] * encoder.context.capabilities.clip_distances
    block = cameras.uniforms(size, atlas, tile, encoder.batch.environment.up, encoder.batch.settings.widening)
    return Bindings.of(*defines, Views=encoder.upload("views", block, at_least=_BLOCK_BYTES))


def _record(encoder: Encoder) -> None:
    batch = encoder.batch
    encoder.write(VIEWS, upload_views(encoder, batch.cameras, batch.size, batch.atlas, batch.tile))


VIEWS_PASS = Pass(name="views", record=_record, writes=(VIEWS,))
