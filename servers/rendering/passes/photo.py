"""A photo as the backdrop. Its pixels are the picture's, so that they come through unchanged."""

import numpy as np

from ..device.commands import WriteTexture
from ..device.resources import Format, TextureUsage
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from .scene_targets import BACKDROP


def _record(encoder: Encoder) -> None:
    batch = encoder.batch
    (width, height), whole = batch.size, batch.picture_size
    left, top = round(batch.tile[0] * whole[0]), round(batch.tile[1] * whole[1])
    photos, spec = batch.photos, TextureSpec(batch.extent, Format.RGBA8, TextureUsage.SAMPLED)
    key = batch.size, batch.tile, *[(each._serial, number) for each, number in photos]
    with encoder.updating("photo", None, spec, key) as backdrop:
        if backdrop.contents != key:
            texels = np.zeros((batch.atlas, height, width, 4), np.uint8)
            for view, (each, number) in enumerate(photos):
                part = each._at_size(number, whole)[top : top + height, left : left + width]
                texels[view, : part.shape[0], : part.shape[1]] = part
            encoder.add(WriteTexture(backdrop.texture, texels.reshape(-1, width, 4)))
            backdrop.contents = key
    encoder.write(BACKDROP, backdrop.texture)


PHOTO = Pass(name="photo", record=_record, writes=(BACKDROP,), enabled=lambda batch: batch.shows_photo)
