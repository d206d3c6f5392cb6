"""Cascaded shadow maps for directional lights, and for the brightest part of a sky."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....core.arrays import F64, U8, Ints
from ....core.indexing import expand, starts_of
from ..graph.context import RenderContext
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import LIGHTING, Slot
from ..graph.view_batch import MAX_VIEWS, ViewBatch
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..storage.instances import ALL_LAYERS
from ..storage.lights import MAX_CASCADES, LightKind
from ..world.cameras import ORTHOGRAPHIC, CameraArray
from ..world.lights import MAX_SUNS
from .cascades import Cascades, fit_cascades
from .environment import sky_main_directions
from .shadow_atlas import AtlasLayout, ShadowMaps, largest_map, update_atlas

SUN_SHADOWS = Slot[Bindings]("sun shadows", LIGHTING)

_STRUCT = UniformBlock.of_struct("shadows.glsl", "SunShadow")
_MOST_ENTRIES = 128  # pairs of a view and a sun in the 16 KiB uniform block that every device has
_MOST_TEXELS = 1 << 25  # that the views of an atlas get together
_SKY_SETTINGS = ALL_LAYERS, MAX_CASCADES, 1.0, np.inf  # layers, splits, bias and distance


class _Suns(NamedTuple):
    """Arrays with a row for each pair of a view and a light that casts shadows in it."""

    view: Ints
    nth: Ints  # of the view's suns; the sky comes after all of those
    to_light: F64
    layers: Ints
    bias: F64
    splits: Ints
    max_distance: F64


class _Plan(NamedTuple):
    """The maps that a batch needs, and how its views look them up."""

    maps: ShadowMaps
    size: int  # the largest map's. The others cover more than they need to fill it, with their own texels
    entries: U8  # `SunShadow` for each view, or one for all, and each sun
    cascades: int


def _casting(batch: ViewBatch) -> Ints:
    """How many of each view's suns cast shadows. One number may serve all."""
    lights = batch.visibility.scenario_lights
    return np.append(lights.casts, False)[lights.suns].sum(axis=1)


def _sky_casts(batch: ViewBatch) -> bool:
    """A procedural sky leaves that to its sun."""
    return batch.environment.sky_shadows and (sky := batch.lighting_sky) is not None and not sky.procedural


def _enabled(batch: ViewBatch) -> bool:
    if not (_sky_casts(batch) or (len(batch.items.lights) and batch.visibility.scenario_lights.any_casts)):
        return False
    return bool(((_casting(batch) + _sky_casts(batch)) * ~np.isnan(batch.visibility.bounds[:, 0, 0])).any())


def _max_views(batch: ViewBatch, context: RenderContext) -> int:
    maps, size, entries, _ = batch.once(_plan, context)
    views, suns, _ = entries.shape
    if views == 1:
        return MAX_VIEWS
    return min(_MOST_ENTRIES // suns, views * _MOST_TEXELS // (len(maps.number) * size**2))


def _record(encoder: Encoder) -> None:
    batch, context, lights = encoder.batch, encoder.context, encoder.batch.visibility.lights
    if lights.casts[lights.local[lights.are(LightKind.DIRECTIONAL)[lights.local]]].any():
        cause = f"More than {MAX_SUNS} directional lights cast shadows"
        encoder.past_limit(cause, "the further ones cast none", "Switch some shadows off.")
    maps, size, entries, cascades = batch.once(_plan, context)
    views, suns, _ = entries.shape
    layout = AtlasLayout.of(len(maps.number), size, context.capabilities, stacked=views > 1)
    atlas = update_atlas(encoder, "sun shadows", layout, maps)
    block = encoder.upload("suns", entries, at_least=_MOST_ENTRIES * _STRUCT.size)

    lit = suns - _sky_casts(batch)
    defines = [f"CASCADES {MAX_CASCADES if batch.culling.pinned else cascades}"]
    defines += [f"SUN_TAPS {context.options.directional_shadow_quality}", *[f"SHADOWED_SUNS {lit}"] * (lit > 0)]
    defines += [f"SKY_SHADOW {lit}"] * _sky_casts(batch) + [f"SUN_SHADOWS_PER_VIEW {suns}"] * (views > 1)
    encoder.write(SUN_SHADOWS, Bindings.of(*defines, SunShadows=block, sun_maps=atlas))


def _plan(batch: ViewBatch, context: RenderContext) -> _Plan:
    """Each view's maps are fitted as if it were alone, so that it looks the same in any company."""
    views, visibility = len(batch.cameras), batch.visibility
    casting = np.broadcast_to(_casting(batch), views)
    suns, (width, height) = _suns(batch, casting), batch.picture_size
    cameras = batch.cameras if height == batch.size[1] else batch.cameras.cropped((0, 0, 1, height / batch.size[1]))
    fitted = fit_cascades(
        suns.to_light,
        cameras[suns.view],
        width,
        visibility.bounds[suns.view],
        visibility.caster_bounds[suns.view],
        suns.splits,
        suns.max_distance,
        largest_map(batch, context, context.options.directional_shadow_size),
    )
    size = int(fitted.sizes.max())
    maps, numbers = _maps(batch, suns, fitted, size)
    entries = np.zeros((views, int(casting.max()) + _sky_casts(batch), _STRUCT.size), np.uint8)  # all is beside these
    entries[suns.view, suns.nth] = _entries(batch, suns, fitted, numbers, size)
    return _Plan(maps, size, entries[:1] if (entries == entries[0]).all() else entries, fitted.radii.shape[1])


def _suns(batch: ViewBatch, casting: Ints) -> _Suns:
    lights, filled = batch.visibility.lights, ~np.isnan(batch.visibility.bounds[:, 0, 0])
    view, nth = expand(casting * filled)
    light, table = lights.suns[view % len(lights.suns), nth], lights.table
    row, to_light = lights.row[light], lights.axes[light, 2]
    settings = np.array(
        [column[row] for column in (table.cull_mask, table.shadow_splits, table.shadow_bias, table.shadow_max_distance)]
    )
    if _sky_casts(batch):
        skies, directions = np.flatnonzero(filled), sky_main_directions(batch)
        view, nth = np.append(view, skies), np.append(nth, np.full(len(skies), casting.max()))
        to_light = np.concatenate((to_light, directions[skies % len(directions)]))
        settings = np.concatenate((settings, np.tile(_SKY_SETTINGS, (len(skies), 1)).T), axis=1)
    layers, splits, bias, max_distance = settings
    return _Suns(view, nth, to_light, layers.astype(np.int64), bias, splits.astype(np.int64), max_distance)


def _maps(batch: ViewBatch, suns: _Suns, fitted: Cascades, size: int) -> tuple[ShadowMaps, Ints]:
    """Views that need the same map share it. With them come the numbers of each pair's maps."""
    pair, cascade = expand(fitted.counts)
    centers, radii = fitted.centers[pair, cascade], fitted.radii[pair, cascade]
    scenarios, layers = batch.scenarios[suns.view[pair]], suns.layers[pair] & batch.culling.mask
    keys = np.column_stack(
        (centers + 0.0, radii, fitted.sizes[pair], fitted.depths[pair], suns.to_light[pair], scenarios, layers)
    )
    _, firsts, alike = np.unique(keys.view(f"V{keys[0].nbytes}")[:, 0], return_index=True, return_inverse=True)
    kept = np.sort(firsts)  # in the order of the views, so that a map keeps its place while others change
    nth = np.minimum(np.arange(MAX_CASCADES), fitted.counts[:, None] - 1)
    numbers = kept.searchsorted(firsts)[alike][starts_of(fitted.counts)[:, None] + nth]

    pair, windows = pair[kept], np.zeros((len(kept), 2, 2))
    axes, windows[:, 1] = fitted.axes[pair], radii[kept, None]
    positions, ranges = (centers[kept, None] @ axes)[:, 0], fitted.depths[pair, None] * (-1, 1)
    needed = CameraArray(positions, axes, windows, ranges, np.full(len(kept), ORTHOGRAPHIC))
    cameras = replace(needed, windows=windows * (size / fitted.sizes[pair, None, None]))
    return ShadowMaps(np.arange(len(kept)), cameras, needed.planes, scenarios[kept], layers[kept]), numbers


def _entries(batch: ViewBatch, suns: _Suns, fitted: Cascades, numbers: Ints, size: int) -> U8:
    flip = np.array((1, -1, 1))  # a map's rows run downwards
    centers, span = (fitted.centers - (fitted.axes @ batch.cameras.positions[0])[:, None]) * flip, 2 * fitted.depths
    depths = np.array((1 / span, 0.5 - centers[:, 0, 2] / span, suns.bias, 1 / suns.max_distance)).T
    nth, reach = np.minimum(np.arange(MAX_CASCADES), centers.shape[1] - 1), fitted.sizes / 2
    cascades = np.dstack((centers[:, nth, :2], reach[:, None] / fitted.radii[:, nth], numbers))
    right, up, back = fitted.axes.swapaxes(0, 1)
    return _STRUCT.pack_array(
        len(span), right=right, reach=reach, down=-up, texel=1 / size, to_light=back, depths=depths, cascades=cascades
    )


SUN_SHADOWS_PASS = Pass(
    name="shadows", record=_record, writes=(SUN_SHADOWS,), enabled=_enabled, max_views=_max_views, full_frame=True
)
