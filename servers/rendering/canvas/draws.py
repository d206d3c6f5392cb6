"""From placed display lists to the device's draws."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from ....core.arrays import F32
from ..device.commands import Attachment, Draw, Indices, WriteBuffer
from ..device.pipeline import PREMULTIPLIED_OVER, Blend, Pipeline, TargetLayout
from ..device.resources import LINEAR_CLAMP, NEAREST_CLAMP, Buffer, Format, Sampled, Sampler, Texture, TextureUsage
from ..device.tables import table_size, table_writes
from ..graph.context import RenderContext
from ..graph.encoder import Encoder
from ..graph.pipelines import PassKey
from ..graph.resources import TextureSpec
from ..materials.shading import MaterialKey
from ..shaders.bindings import Bindings
from .atlas import Atlas
from .batches import Batch, cut
from .custom_shaders import CustomShaders
from .pictures import Place
from .placing import Placed
from .primitives import Feature
from .strokes import MOST_STROKES, rounds

_BLENDS = (
    PREMULTIPLIED_OVER,
    Blend("one", "one", "one", "one"),
    Blend("dst_color", "one_minus_src_alpha", "zero", "one"),
)
_QUAD = np.array((0, 1, 2, 2, 1, 3), np.uint32)
_TOP_LEVEL = LINEAR_CLAMP._replace(mip_filter=None)


class CanvasLayer:
    """A display list on the device. It remembers what the device has, so that an unchanged canvas uploads nothing."""

    def __init__(self, label: str, placed: Placed) -> None:
        self.label, self.placed = label, placed
        self.places: list[Place | None] = []
        self.batches: tuple[object, list[Batch], dict[str, F32]] | None = None  # what they were cut from, and tables
        self.uploaded: dict[str, tuple[Texture, F32]] = {}


class Draws:
    """Makes the draws of canvas layers, and counts them."""

    def __init__(self, context: RenderContext, atlas: Atlas) -> None:
        self._context, self._atlas = context, atlas
        self.custom_shaders = CustomShaders(context.storage)
        self._indices: Buffer | None = None
        self.begin_frame()

    def begin_frame(self) -> None:
        self.count = self.primitives = 0
        self.breaks = Counter[str]()

    def of_layers(self, encoder: Encoder, *groups: list[CanvasLayer]) -> list[list[Draw]]:
        """Those of each group, for one `render` each. They share a buffer of indices, so all are asked for at once."""
        placed = [layer.placed for layers in groups for layer in layers]
        self._reserve_indices(max((each.display_list.size << (each.strokes > 0) for each in placed), default=0))
        return [list(self._of_group(encoder, layers)) for layers in groups]

    @staticmethod
    def render(encoder: Encoder, target: Attachment, draws: list[Draw]) -> None:
        depth = None
        if draws and (format := draws[0].pipeline.targets.depth):
            spec = TextureSpec(target.texture.size, format, TextureUsage.TARGET)
            depth = Attachment(encoder.texture(f"strokes in {spec.size}", spec), (0.0,), keep=False)
        encoder.render([target], depth, draws)

    def _of_group(self, encoder: Encoder, layers: list[CanvasLayer]) -> Iterator[Draw]:
        depth = Format.DEPTH32F if any(layer.placed.strokes for layer in layers) else None
        targets, strokes = TargetLayout((Format.RGBA8,), depth), 0
        for layer in layers:
            yield from self._of_layer(encoder, layer, targets, strokes)
            strokes += layer.placed.strokes

    def _of_layer(self, encoder: Encoder, layer: CanvasLayer, targets: TargetLayout, strokes: int) -> Iterator[Draw]:
        placed, places, side = layer.placed, layer.places, self._atlas.side
        if layer.batches is None or layer.batches[0] != (placed, places, side, strokes):
            numbers = np.array([number if each and each.texture else -1 for number, each in enumerate(places)])
            separate = numbers[placed.sources[1]]
            spans, tables = placed.display_list.spans, {"states": placed.table(places, side)}
            batches = cut(spans, placed.features(separate >= 0, MOST_STROKES - strokes), separate)
            if placed.strokes and strokes < MOST_STROKES:
                batches, tables["rounds"] = rounds(batches, spans["count"], strokes)
            layer.batches = (placed, places, side, strokes), batches, tables
        _, batches, tables = layer.batches
        arrays = tables | {f"primitives of {width}": rows for width, rows in placed.display_list.primitives.items()}
        layer.uploaded = {name: self._upload(encoder, layer, name, values) for name, values in arrays.items()}
        for batch in batches:
            if draw := self._draw(encoder, layer, batch, targets):
                if self.count:
                    self.breaks[batch.reason or "layer"] += 1
                self.count, self.primitives = self.count + 1, self.primitives + batch.primitives
                yield draw

    def _draw(self, encoder: Encoder, layer: CanvasLayer, batch: Batch, targets: TargetLayout) -> Draw | None:
        assert self._indices
        rows, states = (
            Sampled(layer.uploaded[name][0], NEAREST_CLAMP) for name in (f"primitives of {batch.width}", "states")
        )
        bindings = Bindings.of(f"PRIMITIVE_TEXELS {batch.width // 4}", primitives=rows, states=states)
        span, indices = (
            layer.placed.display_list.spans[batch.span],
            Indices(self._indices, _QUAD.nbytes * batch.first, 4),
        )
        blend, count = _BLENDS[span["blend"]], len(_QUAD) * batch.primitives
        if shader := int(span["shader"]):
            if (shading := self.custom_shaders.shading(shader)) is None:
                return None
            bindings |= self.custom_shaders.builtin_uniforms(encoder, layer.label, layer.placed.view)
            pipeline = self._pipeline("canvas_custom", bindings, blend, targets, shading.key)
            return Draw(pipeline, (bindings.group, shading.group), count, indices=indices)
        features = _defines(batch.features)
        bindings |= Bindings(features)
        if "ATLAS" in features:
            bindings |= Bindings.of(atlas=Sampled(self._atlas.texture(), _TOP_LEVEL))
        if batch.texture >= 0 and (place := layer.places[batch.texture]) and place.texture:
            sampler = Sampler() if "REPEAT" in features else LINEAR_CLAMP
            bindings |= Bindings.of(separate_texture=Sampled(place.texture, sampler))
        if "ONCE" in features:
            bindings |= Bindings.of(rounds=Sampled(layer.uploaded["rounds"][0], NEAREST_CLAMP))
        pipeline = self._pipeline("canvas", bindings, blend, targets, once="ONCE" in features)
        return Draw(pipeline, (bindings.group,), count, indices=indices)

    def _pipeline(
        self,
        shaders: str,
        bindings: Bindings,
        blend: Blend,
        targets: TargetLayout,
        material: MaterialKey | None = None,
        once: bool = False,
    ) -> Pipeline:
        """Its shaders read no vertex buffer. With a material, they are the hosts of a user's."""
        pipelines, code = self._context.pipelines, material.code if material else None

        def describe() -> Pipeline:
            defines = bindings.defines + (material.defines if material else ())
            return Pipeline(
                label=code.name if code else shaders,
                vertex=pipelines.compose(f"{shaders}.vert", defines, custom=code.vertex if code else ""),
                fragment=pipelines.compose(f"{shaders}.frag", defines, custom=code.fragment if code else ""),
                targets=targets,
                groups=(bindings.layout, material.layout) if material else (bindings.layout,),
                blend=blend,
                depth_compare="greater" if once else "always",
                write_depth=once,
            )

        return pipelines.get((shaders, PassKey.of(bindings, targets), blend, material), describe, code)

    def _upload(self, encoder: Encoder, layer: CanvasLayer, name: str, values: F32) -> tuple[Texture, F32]:
        queue = self._context.queue
        size = table_size(values.size // 4, queue.capabilities, f"The canvas's {name}")
        table = encoder.pool.growing_texture(
            f"{layer.label} {name}", TextureSpec(size, Format.RGBA32F, TextureUsage.SAMPLED)
        )
        had = layer.uploaded.get(name)
        if had is None or had[0] is not table or had[1] is not values:
            for write in table_writes(table, values.reshape(-1, 4)):
                queue.add(write)
        return table, values

    def _reserve_indices(self, count: int) -> None:
        queue = self._context.queue
        if self._indices is None or self._indices.size < count * _QUAD.nbytes:
            indices = 4 * np.arange(1 << max(count - 1, 255).bit_length(), dtype=np.uint32)[:, None] + _QUAD
            grown = queue.create(Buffer(label="canvas indices", size=indices.nbytes, usage="index"))
            queue.add(WriteBuffer(grown, indices))
            queue.free(self._indices)
            self._indices = grown


@cache
def _defines(features: int) -> tuple[str, ...]:
    return tuple(str(feature.name) for feature in Feature(features))
