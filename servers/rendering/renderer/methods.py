"""The rendering methods. Each is a list of passes, of which a frame runs those that it needs."""

from collections.abc import Callable
from typing import NamedTuple

from ....core.pairs import FORWARD_PLUS, GL_COMPATIBILITY, MOBILE
from ..device.interface import AdapterType, RenderingDevice
from ..device.resources import Texture
from ..graph.passes import Pass
from ..graph.slots import COLOR, HDR, Slot
from ..options import DeviceCulling, RenderOptions
from ..passes.composite import COMPOSITE
from ..passes.environment import ENVIRONMENT_PASS, INDIRECT_LIGHT_PASS
from ..passes.geometry import DEPTH, DEPTH_PREPASS, GEOMETRY, ID, NORMAL
from ..passes.glow import GLOW_PASS
from ..passes.instancing import INSTANCING
from ..passes.labels import FACE, FLOW, LABEL_PASSES, OBJECT_POSITION
from ..passes.lamp_shadows import LAMP_SHADOWS_PASS
from ..passes.light_grid import LIGHT_CLUSTERS, LIGHT_TILES
from ..passes.lights import LIGHTS_PASS
from ..passes.opaque import OPAQUE, OPAQUE_TO_DISPLAY
from ..passes.photo import PHOTO
from ..passes.refraction import BEGIN_BEHIND_GLASS, GLASS, GLASS_LAYERS_PASS, REFRACTION_PASS
from ..passes.scene_targets import CLEAR, RESOLVE
from ..passes.shadow_catchers import SHADOW_CATCHERS
from ..passes.sky import SKY
from ..passes.splats import SPLAT_LAYER_PASS, SPLATS
from ..passes.ssao import SSAO
from ..passes.sun_shadows import SUN_SHADOWS_PASS
from ..passes.transparent import DEPTH_PEELING, TRANSPARENT
from ..passes.views import VIEWS_PASS
from ..storage.storage import Storage
from ..world.drawables import Drawable, meshes, multimeshes, particles

# From these counts on, the caller spends less time with it: see `benchmarks/device_culling.py`.
WORTH_CULLING_ON_DEVICE = DeviceCulling(least_items=32_000, least_in_bin=128)


class Method(NamedTuple):
    """What a renderer is made of."""

    passes: tuple[Pass, ...]
    packed_color: bool  # 32 bits for the scene's light, where no alpha is needed
    outputs: tuple[Slot[Texture], ...] = (COLOR, DEPTH, NORMAL, ID, HDR, FLOW, OBJECT_POSITION, FACE)  # by name
    drawables: tuple[Callable[[Storage], Drawable], ...] = (meshes, multimeshes, particles)
    device_culling: bool = False  # it may cull in compute shaders


def choose_device_culling(method: Method, options: RenderOptions, device: RenderingDevice) -> DeviceCulling | None:
    """A software driver's compute shaders take the caller's own cores, and are no quicker than NumPy."""
    capabilities, is_gpu = device.capabilities, device.adapter.type > AdapterType.CPU
    has_room = capabilities.max_storage_buffers >= 7  # for `cull_stream.comp`
    able = has_room and capabilities.indirect_draws and capabilities.clip_distances
    if not (method.device_culling and able) or options.device_culling == "off":
        return None
    return DeviceCulling(1, 1) if options.device_culling == "on" else WORTH_CULLING_ON_DEVICE if is_gpu else None


_PREPARE = (VIEWS_PASS, ENVIRONMENT_PASS, PHOTO, INDIRECT_LIGHT_PASS, INSTANCING, SPLAT_LAYER_PASS, GEOMETRY)
_LIGHT = (SUN_SHADOWS_PASS, LAMP_SHADOWS_PASS, LIGHTS_PASS)
_GLASS = (GLASS_LAYERS_PASS, BEGIN_BEHIND_GLASS)
_SOLID = (SHADOW_CATCHERS, OPAQUE, REFRACTION_PASS, GLASS)
_SCENE = (*_GLASS, DEPTH_PEELING, CLEAR, *_SOLID, SKY, SPLATS, TRANSPARENT, RESOLVE)
_SHADE = (*_SCENE, GLOW_PASS, COMPOSITE, OPAQUE_TO_DISPLAY, *LABEL_PASSES)
_TILED = Method((*_PREPARE, *_LIGHT, LIGHT_TILES, *_SHADE), packed_color=True)

METHODS = {
    FORWARD_PLUS: Method(
        (*_PREPARE, *_LIGHT, LIGHT_CLUSTERS, SSAO, DEPTH_PREPASS, *_SHADE), packed_color=False, device_culling=True
    ),
    MOBILE: _TILED,
    GL_COMPATIBILITY: _TILED,
}
