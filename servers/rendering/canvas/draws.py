"""From placed sheets to the device's draws, and the draws that copy a picture."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ....core.arrays import F32
from ..device.commands import Attachment, Draw, GenerateMipmaps, Indices, WriteBuffer
from ..device.pipeline import PREMULTIPLIED_OVER, Blend, TargetLayout
from ..device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Buffer, Format, Rect, Sampled, Texture
from ..device.tables import table_size, table_writes
from ..passes.pipelines import PassKind
from ..passes.shot import Kit, Shot
from ..shaders.inputs import Inputs
from .atlas import Atlas
from .batches import Batch, cut
from .own_shaders import OwnShaders
from .pictures import Place
from .pieces import Feature
from .placing import Placed

_TARGET = TargetLayout((Format.RGBA8,))
_BLENDS = (
    PREMULTIPLIED_OVER,
    Blend("one", "one", "one", "one"),
    Blend("dst_color", "one_minus_src_alpha", "zero", "one"),
)
_QUAD = np.array((0, 1, 2, 2, 1, 3), np.uint32)
_TOP_LEVEL = LINEAR_CLAMP._replace(mip_filter=None)


class Layer:
    """A sheet in a workspace. It remembers what the device has, so that an unchanged canvas uploads nothing."""

    def __init__(self, label: str, placed: Placed) -> None:
        self.label, self.placed = label, placed
        self.places: list[Place | None] = []
        self.batches: tuple[object, list[Batch], F32] | None = None  # what they were cut from, and the states' table
        self.uploaded: dict[str, tuple[Texture, F32]] = {}


class Draws:
    def __init__(self, kit: Kit, atlas: Atlas) -> None:
        self._kit, self._atlas = kit, atlas
        self.own_shaders = OwnShaders(kit.storage)
        self._indices: Buffer | None = None
        self.begin_frame()

    def begin_frame(self) -> None:
        self.count = self.pieces = 0
        self.breaks = Counter[str]()

    def of_layers(self, shot: Shot, *groups: list[Layer]) -> list[list[Draw]]:
        """Those of each group. They share one buffer of indices, so all of a shot's are asked for at once."""
        self._reserve_indices(max((layer.placed.sheet.size for layers in groups for layer in layers), default=0))
        return [[draw for layer in layers for draw in self._of_layer(shot, layer)] for layers in groups]

    def _of_layer(self, shot: Shot, layer: Layer) -> Iterator[Draw]:
        placed, places, side = layer.placed, layer.places, self._atlas.side
        if layer.batches is None or layer.batches[0] != (placed, places, side):
            numbers = np.array([number if each and each.texture else -1 for number, each in enumerate(places)])
            own = numbers[placed.sources[1]]
            batches = cut(placed.sheet.spans, placed.features(own >= 0), own)
            layer.batches = (placed, places, side), batches, placed.table(places, side)
        _, batches, states = layer.batches
        arrays = {"states": states} | {f"pieces of {width}": rows for width, rows in placed.sheet.pieces.items()}
        layer.uploaded = {name: self._upload(shot, layer, name, values) for name, values in arrays.items()}
        for batch in batches:
            if draw := self._draw(shot, layer, batch):
                if self.count:
                    self.breaks[batch.reason or "layer"] += 1
                self.count, self.pieces = self.count + 1, self.pieces + batch.pieces
                yield draw

    def _draw(self, shot: Shot, layer: Layer, batch: Batch) -> Draw | None:
        assert self._indices
        rows, states = (
            Sampled(layer.uploaded[name][0], NEAREST_CLAMP) for name in (f"pieces of {batch.width}", "states")
        )
        inputs = Inputs.of(f"PIECE_TEXELS {batch.width // 4}", pieces=rows, states=states)
        span, indices = layer.placed.sheet.spans[batch.span], Indices(self._indices, _QUAD.nbytes * batch.first, 4)
        blend, count = _BLENDS[span["blend"]], len(_QUAD) * batch.pieces
        if shader := int(span["shader"]):
            if (shading := self.own_shaders.shading(shader)) is None:
                return None
            inputs |= self.own_shaders.engine_values(shot, layer.label, layer.placed.view)
            pipeline = self._kit.pipelines.flat("canvas_own", PassKind.of(inputs, _TARGET), blend, shading.kind)
            return Draw(pipeline, (inputs.group, shading.group), count, indices=indices)
        features = Feature(batch.features)
        inputs |= Inputs.of(*(str(feature.name) for feature in features))
        if Feature.ATLAS in features:
            inputs |= Inputs.of(atlas=Sampled(self._atlas.texture(), _TOP_LEVEL))
        if batch.texture >= 0 and (place := layer.places[batch.texture]) and place.texture:
            inputs |= Inputs.of(own_texture=Sampled(place.texture, LINEAR_CLAMP))
        pipeline = self._kit.pipelines.flat("canvas", PassKind.of(inputs, _TARGET), blend)
        return Draw(pipeline, (inputs.group,), count, indices=indices)

    def _upload(self, shot: Shot, layer: Layer, name: str, values: F32) -> tuple[Texture, F32]:
        queue = self._kit.queue
        size = table_size(values.size // 4, queue.capabilities, f"The canvas's {name}")
        table = shot.workspace.rows(f"{layer.label} {name}", size, Format.RGBA32F)
        had = layer.uploaded.get(name)
        if had is None or had[0] is not table or had[1] is not values:
            for write in table_writes(table, values.reshape(-1, 4)):
                queue.add(write)
        return table, values

    def _reserve_indices(self, count: int) -> None:
        queue = self._kit.queue
        if self._indices is None or self._indices.size < count * _QUAD.nbytes:
            indices = 4 * np.arange(1 << max(count - 1, 255).bit_length(), dtype=np.uint32)[:, None] + _QUAD
            grown = queue.create(Buffer(label="canvas indices", size=indices.nbytes, usage="index"))
            queue.add(WriteBuffer(grown, indices))
            queue.free(self._indices)
            self._indices = grown


def copying(shot: Shot, source: Texture, area: Rect, *defines: str) -> Draw:
    whole_times = area[2] % source.size[0] == area[3] % source.size[1] == 0
    inputs = Inputs.of(*defines, source=Sampled(source, NEAREST_CLAMP if whole_times else LINEAR_CLAMP))
    pipeline = shot.kit.pipelines.flat("canvas_copy", PassKind.of(inputs, _TARGET), None)
    return Draw(pipeline, (inputs.group,), 3, viewport=area, scissor=area)


def copy(shot: Shot, source: Texture, target: Texture, define: str) -> Texture:
    draw = copying(shot, source, (0, 0, *target.size), define)
    shot.render("canvas copy", [Attachment(target, (0, 0, 0, 0))], None, [draw])
    if target.mips > 1:
        shot.kit.queue.add(GenerateMipmaps(target))
    return target
