"""The draws that shade hits: one for each distinct material shader and set of textures, and one for the sky."""

import numpy as np

from .....core.arrays import U32
from .....core.errors import UsageError
from ...device.commands import Draw
from ...device.pipeline import BindLayout, Pipeline, TargetLayout
from ...device.resources import BindGroup, Format
from ...graph.encoder import Encoder
from ...materials.shading import MaterialKey
from ...materials.traits import MaterialTraits
from ...shaders.attributes import MAX_UV_SETS
from ...shaders.bindings import Bindings
from ...world.rays.materials import is_traced
from ...world.rays.scene import RayScene

PATH_LAYERS = 4  # see `tracing/path.glsl`

_MOST_SHADINGS = 65_534  # as many as `shading.vert` has depths for
_TARGETS = TargetLayout((Format.RGBA32UI,) * PATH_LAYERS, Format.DEPTH32F)
_GENERATED = {
    "alpha_mask.glsl": "#undef MASK_ALPHA\n#define MASK_ALPHA base.a",  # rays have been through the mask already
    "read_uvs": "".join(
        f"#ifdef READS_UV{nth}\nv_uv{nth} = (of_corners(UVS + {nth}u, vec4(0.0)) * hit_weights).xy;\n#endif\n"
        for nth in range(MAX_UV_SETS)
    ),
}


class Shadings:
    """Those of a scene, numbered from 1. Blending and culling are an item's flags here, so they make no variants."""

    def __init__(self, encoder: Encoder, scene: RayScene) -> None:
        self._encoder, bins = encoder, encoder.batch.items.bins
        self._numbers: dict[tuple[MaterialKey, BindGroup], int] = {}
        self.by_bin: U32 = np.zeros(len(scene.bins) + 1, np.uint32)
        for nth, number in enumerate(scene.bins.tolist()):
            if is_traced(bin := bins.by_number[number], bins.needs.item(number)):
                shading = bin.shading.key._replace(traits=MaterialTraits()), bin.shading.group
                self.by_bin[nth] = self._numbers.setdefault(shading, len(self._numbers) + 1)
        if len(self._numbers) > _MOST_SHADINGS:
            raise UsageError(
                f"The scene has {len(self._numbers):,} materials with maps or features of their own, and the path "
                f"tracer takes {_MOST_SHADINGS:,}. Share materials among meshes."
            )
        self.features = {feature for key, _ in self._numbers for feature in key.features}
        self.glass_features = {
            each for key, _ in self._numbers if "TRANSMISSION" in key.features for each in key.features
        }

    def draws(self, on_surfaces: Bindings, on_escape: Bindings) -> list[Draw]:
        draws = [Draw(self._pipeline("tracing/escape.frag", on_escape, "", ()), (on_escape.group, ()), 3)]
        for (key, group), number in self._numbers.items():
            defines = [*key.features, *["MASK"] * ("alpha_cutoff" in key.source)]
            bindings = on_surfaces | Bindings(tuple(defines))
            pipeline = self._pipeline("tracing/shade.frag", bindings, key.source, key.layout)
            draws.append(Draw(pipeline, (bindings.group, group), 3, first_vertex=3 * number))
        return draws

    def _pipeline(self, shader: str, bindings: Bindings, material: str, layout: BindLayout) -> Pipeline:
        pipelines = self._encoder.context.pipelines

        def describe() -> Pipeline:
            return Pipeline(
                label=shader,
                vertex=pipelines.compose("tracing/shading.vert"),
                fragment=pipelines.compose(shader, bindings.defines, material=material, **_GENERATED),
                targets=_TARGETS,
                groups=(bindings.layout, layout),
                depth_compare="equal",
            )

        return pipelines.get((shader, bindings.defines, bindings.layout, material, layout), describe)
