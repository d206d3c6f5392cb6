"""The rendering methods. Each is a list of passes, of which a frame runs those that it needs."""

from typing import NamedTuple

from .passes.cells import CLUSTERS, TILES
from .passes.environment import ENVIRONMENT, SURROUNDINGS
from .passes.forward import FORWARD, FORWARD_TO_DISPLAY, REFRACTION
from .passes.geometry import DEPTH_PREPASS, GEOMETRY
from .passes.glow import GLOW
from .passes.graph import Pass
from .passes.lights import LIGHTS
from .passes.occlusion import OCCLUSION
from .passes.output import OUTPUT, SKETCH
from .passes.shadows import SHADOWS


class Method(NamedTuple):
    passes: tuple[Pass, ...]
    max_lights: int  # in view, beside the first suns
    packed_color: bool  # 32 bits for the scene's light, where no alpha is needed


_PREPARE = (ENVIRONMENT, SURROUNDINGS, GEOMETRY, SHADOWS, LIGHTS)
_SHADE = (REFRACTION, FORWARD, GLOW, OUTPUT, FORWARD_TO_DISPLAY, SKETCH)
_TILED = Method((*_PREPARE, TILES, *_SHADE), max_lights=512, packed_color=True)

METHODS = {
    "forward_plus": Method(
        (*_PREPARE, CLUSTERS, OCCLUSION, DEPTH_PREPASS, *_SHADE), max_lights=4096, packed_color=False
    ),
    "mobile": _TILED,
    "gl_compatibility": _TILED,
}
