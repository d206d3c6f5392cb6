"""Shadow maps, each redrawn only when its camera or one of its casters has changed. See `shadows.glsl`.

An atlas is an array of depth textures. Large maps take a layer each. Small ones are stacked in a layer, and are drawn
together as views are.
"""

import math
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Ints
from ....core.indexing import groups
from ..device.commands import Attachment, Draw
from ..device.interface import Capabilities
from ..device.pipeline import TargetLayout
from ..device.resources import Format, Sampled, Sampler, Size
from ..graph.context import RenderContext
from ..graph.encoder import Encoder
from ..graph.resources import TextureSpec
from ..graph.view_batch import MAX_VIEWS, ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import NO_BINDINGS
from ..world.cameras import CameraArray
from ..world.culling import cull
from .instancing import DeviceCull, upload_draw_list
from .mesh_pipelines import MeshPass
from .views import upload_views

_COMPARE = Sampler("linear", "linear", None, "clamp", "clamp", compare="greater_equal")
_CASTING = MeshPass(casts=True)
_TARGETS = TargetLayout((), Format.DEPTH32F)
_MOST_ROWS = 8192  # of texels in a layer; float32 still places a vertex to a thousandth of a texel there
_MOST_TEXELS_PER_PIXEL, _ALWAYS_ALLOWED = 8, 256  # along a side


def largest_map(batch: ViewBatch, context: RenderContext, setting: int) -> int:
    """A small picture cannot show the detail of a large map. Sizes are even, so that maps of any two share a grid."""
    shown = 1 << (_MOST_TEXELS_PER_PIXEL * max(batch.picture_size) - 1).bit_length()
    return min(setting, context.capabilities.max_texture_size, max(shown, _ALWAYS_ALLOWED)) & ~1


def border(quality: int) -> int:
    """The texels that a map must have to spare along each side, for the filter and the step off the surface."""
    return -(-4 * (max(quality, 2) + 1) // 3)


class AtlasLayout(NamedTuple):
    """Room for shadow maps, which are numbered down each layer."""

    size: int  # along the side of one map
    per_layer: int
    layers: int

    @staticmethod
    def of(maps: int, size: int, capabilities: Capabilities, *, stacked: bool) -> "AtlasLayout":
        """With some to spare, so that a few more or fewer need no new texture."""
        most = max(min(MAX_VIEWS, min(_MOST_ROWS, capabilities.max_texture_size) // size), 1) if stacked else 1
        step = 1 << max(maps.bit_length() - 3, 0)
        room = -(-maps // step) * step
        layers = -(-room // most)
        return AtlasLayout(size, -(-room // layers), layers)


class ShadowMaps(NamedTuple):
    """The maps that a frame needs, as arrays with a row for each."""

    number: Ints  # in the atlas
    cameras: CameraArray
    planes: F32  # around its casters
    scenario: Ints
    layers: Ints  # on which they are


class _Contents:
    """What each map of an atlas holds."""

    def __init__(self, maps: int, width: int) -> None:
        self.setting = np.full((maps, width), np.nan)  # its camera, and all else that is no caster
        self.version = np.zeros(maps, np.int64)  # of its scenario, when that was last compared
        # How many casters, and their newest stamp. One that comes, moves or changes has a newer stamp than all that
        # were drawn, and one that only leaves lowers the count.
        self.casters = np.zeros((maps, 2), np.int64)


def update_atlas(encoder: Encoder, label: str, layout: AtlasLayout, maps: ShadowMaps) -> Sampled:
    batch, items, (size, per_layer, layers) = encoder.batch, encoder.batch.items, layout
    spec = TextureSpec((size, size * per_layer), Format.DEPTH32F, layers=layers)
    setting, versions = _settings(encoder, maps), batch.items.scenarios.version[maps.scenario]
    topic, key = (np.unique(maps.scenario).tobytes(), layout), (maps.number.tobytes(), setting.tobytes())
    with encoder.updating(label, topic, spec, key) as atlas:
        if not isinstance(held := atlas.contents, _Contents):
            held = atlas.contents = _Contents(per_layer * layers, setting.shape[1])
        refitted = (held.setting[maps.number] != setting).any(axis=1)
        doubtful = np.flatnonzero(refitted | (held.version[maps.number] != versions))
        for layer, places in groups(maps.number[doubtful] // per_layer):
            chosen = doubtful[places]
            planes = None if batch.rehearsal else maps.planes[chosen]
            one_by_one = per_layer > 1 and batch.visibility.needs & Needs.SINGLE_VIEW
            share = None if one_by_one else items.device_share(maps.scenario[chosen], per_layer)
            among = share and share.others(items, planes)
            found, views = cull(items, planes, maps.scenario[chosen], items.casts_on, maps.layers[chosen], among)
            casters = _signatures(items.stamp.take(found), views, len(chosen))
            if share:  # only the device knows which maps its casters are in
                casters[:, 0] -= share.table.casters_version << 32
            stale = refitted[chosen] | (held.casters[maps.number[chosen]] != casters).any(axis=1)
            if stale.any():
                rows, kept = maps.number[chosen] % per_layer, stale[views]
                held.setting[maps.number[chosen[stale]]] = np.nan
                alone = np.isnan(held.setting[layer * per_layer : (layer + 1) * per_layer, 0]).all()
                target = Attachment(atlas.texture, (0.0,) if alone else None, layer=layer)
                cameras = np.zeros(per_layer, np.int64)
                cameras[rows] = chosen
                masks = maps.layers[cameras] * np.isin(np.arange(per_layer), rows[stale]) if share else 0
                on_device = share and DeviceCull(share, maps.planes[cameras], masks, casts=True)
                _draw(encoder, target, maps.cameras[cameras], rows[stale], found[kept], rows[views[kept]], on_device)
            number = maps.number[chosen]
            held.setting[number], held.version[number], held.casters[number] = (
                setting[chosen],
                versions[chosen],
                casters,
            )
    return Sampled(atlas.texture, _COMPARE, "fragment")


def _settings(encoder: Encoder, maps: ShadowMaps) -> F64:
    cameras, count = maps.cameras, len(maps.number)
    time = (encoder.batch.items.scenarios.needs[maps.scenario] & Needs.TIME != 0) * encoder.context.storage.shaders.time
    columns = cameras.positions, cameras.axes, cameras.windows, cameras.ranges, maps.planes
    columns += maps.scenario, maps.layers, time
    rows = [column.reshape(count, math.prod(column.shape[1:])) for column in columns]  # there may be no map
    return np.concatenate(rows, axis=1, dtype=np.float64)


def _signatures(stamps: Ints, views: Ints, count: int) -> Ints:
    signatures, edges = np.zeros((count, 2), np.int64), views.searchsorted(np.arange(count + 1))
    signatures[:, 0] = edges[1:] - edges[:-1]
    if len(filled := np.flatnonzero(signatures[:, 0])):
        signatures[filled, 1] = np.maximum.reduceat(stamps, edges[filled])
    return signatures


def _draw(
    encoder: Encoder,
    target: Attachment,
    cameras: CameraArray,
    rows: Ints,
    casters: Ints,
    views: Ints,
    on_device: DeviceCull | None,
) -> None:
    """Redraw some rows of a layer, which has a row for each camera."""
    size, stacked = (target.texture.size[0], target.texture.size[0]), len(cameras) > 1
    rects = [(0, row * size[1], *size) for row in rows.tolist()]
    encoder.stats.shadow_maps += len(rows)
    if target.clear is None or encoder.batch.rehearsal:
        erase = encoder.fullscreen("erase.frag", NO_BINDINGS, _TARGETS, write_depth=True)
        encoder.render((), target, [erase._replace(scissor=rect) for rect in rects])
    if not (stacked and encoder.batch.visibility.needs & Needs.SINGLE_VIEW):
        encoder.render((), target, _casting(encoder, cameras, casters, views, size, on_device))
        return
    for row, rect in zip(rows.tolist(), rects, strict=True):
        chosen = views == row
        draws = _casting(encoder, cameras[row : row + 1], casters[chosen], 0 * views[chosen], size)
        encoder.render((), target, [draw._replace(viewport=rect, scissor=rect) for draw in draws])
        target = target._replace(clear=None)


def _casting(
    encoder: Encoder, cameras: CameraArray, casters: Ints, views: Ints, size: Size, on_device: DeviceCull | None = None
) -> list[Draw]:
    draw_list = upload_draw_list(encoder, casters, views, cameras, size, len(cameras), on_device=on_device)
    bindings = upload_views(encoder, cameras, size, len(cameras))
    return draw_list.draws(encoder, draw_list.opaque + draw_list.blended, _CASTING, bindings, _TARGETS)
