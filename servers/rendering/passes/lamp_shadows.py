"""Shadow maps for omni and spot lights. A map shrinks with the picture, and with the number of lamps in view."""

import math
from dataclasses import replace

import numpy as np

from ....core.arrays import F32, F64, Ints
from ....core.camera import BOX_CORNERS
from ....core.dataclass import dataclass
from ....core.indexing import expand, starts_of
from ..graph.context import RenderContext
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import LIGHTING, Slot
from ..graph.view_batch import MAX_VIEWS, ViewBatch
from ..shaders.bindings import Bindings
from ..storage.lights import LightKind
from ..world.cameras import PERSPECTIVE, CameraArray
from ..world.casters import caster_bounds
from ..world.lights import ScenarioLights, VisibleLights
from .cascades import light_axes
from .shadow_atlas import AtlasLayout, ShadowMaps, border, largest_map, update_atlas

FULL_SIZE_MAPS = 64  # more maps shrink, to take no more memory than so many of the size in the settings
MAX_MAPS = 4096
_SMALLEST = 64  # texels along a side
_WIDEST_SPOT = 60  # degrees from the axis; a wider one takes a cube, as an omni light does
_LEAST_SHARE = 1 / 16  # of a spot light's cone, along a side
_NEAR = 1e-4  # of the furthest that a lamp reaches
_CUBE_AXES = np.array(
    [np.roll(np.eye(3), -1 - major, axis=0) * [[1], [1], [back]] for major in range(3) for back in (1, -1)]
)


@dataclass(frozen=True, slots=True, eq=False)
class ShadowedLamps:
    """What the table of lights must say of the lamps that have maps."""

    light: Ints  # rows of VisibleLights
    axes: F64
    lenses: F64  # as `local_shadow` takes them


LAMP_SHADOWS = Slot[Bindings]("lamp shadows", LIGHTING)
SHADOWED_LAMPS = Slot[ShadowedLamps]("shadowed lamps")


def _casting(lights: ScenarioLights) -> Ints:
    return lights.local[lights.casts[lights.local] & ~lights.are(LightKind.DIRECTIONAL)[lights.local]]


def _faces(lights: VisibleLights, lamps: Ints) -> Ints:
    narrow = lights.table.spot_outer_angle[lights.row[lamps]] <= _WIDEST_SPOT
    return np.where(lights.are(LightKind.SPOT)[lamps] & narrow, 1, 6)


def _enabled(batch: ViewBatch) -> bool:
    casts = len(batch.items.lights) and len(_casting(batch.visibility.scenario_lights))
    return bool(casts) and not np.isnan(batch.visibility.bounds).all()


def _limits(batch: ViewBatch, context: RenderContext) -> tuple[int, int, int]:
    """The size in the settings, the largest that this picture can use, and how many maps may have that."""
    setting = batch.settings.positional_shadow_size or context.options.positional_shadow_size
    setting = min(setting, context.capabilities.max_texture_size)
    largest = largest_map(batch, context, setting)
    return setting, largest, min(FULL_SIZE_MAPS * setting**2 // largest**2, MAX_MAPS)


def _max_views(batch: ViewBatch, context: RenderContext) -> int:
    """As many as leave every map its size, so that a view looks as it does alone."""
    lights, (_, _, most) = batch.visibility.lights, _limits(batch, context)
    lamps = _casting(lights)
    by_scenario = np.bincount(lights.scenario[lamps], _faces(lights, lamps))
    return MAX_VIEWS if by_scenario.sum() <= most else int(most // by_scenario.max())


def _record(encoder: Encoder) -> None:
    batch, context, lights = encoder.batch, encoder.context, encoder.batch.visibility.lights
    lamps, (setting, largest, most) = _casting(lights), _limits(batch, context)
    room, quality = int(_faces(lights, lamps).sum()), context.options.positional_shadow_quality
    if room > most:  # lamps cannot keep their places, so those in view take them
        lamps = _nearest_that_fit(encoder, lights.in_view[np.isin(lights.in_view, lamps)])
        room = max(1 << (int(_faces(lights, lamps).sum()) - 1).bit_length(), most)
        largest = max(int(largest * math.sqrt(most / room)) & ~1, min(largest, _SMALLEST))

    faces, scenarios = _faces(lights, lamps), lights.scenario[lamps].astype(np.int64)
    row, positions, cube = lights.row[lamps], lights.world_position[lamps], faces == 6
    axes = np.where(cube[:, None, None], np.eye(3), light_axes(lights.axes[lamps, 2]))
    half, sizes = _fit(batch, lamps, axes, setting, largest)
    half *= sizes / np.maximum(sizes - 2 * border(quality), 1)
    size = int(sizes.max(initial=min(largest, _SMALLEST)))
    widened = half * size / sizes  # a smaller map fills its place by covering more, with its own texels

    bounds = batch.items.loose_bounds(scenarios)
    furthest = np.sqrt(np.square(abs(bounds - positions[:, None]).max(axis=1)).sum(axis=1))
    reach = np.minimum(lights.table.range[row], np.exp2(np.ceil(np.log2(furthest + 1e-9))))
    drawn = np.arange(len(lamps)) == 0 if batch.rehearsal else np.isin(lamps, lights.in_view)
    drawn &= ~np.isnan(bounds[:, 0, 0])
    first, (lamp, face) = starts_of(faces), expand(faces * drawn)
    windows, ranges = np.zeros((len(lamp), 2, 2)), np.full((len(lamp), 2), np.inf)
    windows[:, 1], ranges[:, 0] = half[lamp, None], _NEAR * reach[lamp]
    turned = np.where(cube[lamp, None, None], _CUBE_AXES[face], axes[lamp])
    needed = CameraArray(positions[lamp], turned, windows, ranges, np.full(len(lamp), PERSPECTIVE))
    cameras = replace(needed, windows=windows * (size / sizes[lamp, None, None]))
    layers = lights.layers[lamps[lamp]] & batch.culling.mask
    maps = ShadowMaps(first[lamp] + face, cameras, _ending_at(needed, reach[lamp]), scenarios[lamp], layers)

    stacked = room > FULL_SIZE_MAPS or not lights.in_one_scenario
    layout = AtlasLayout.of(room, size, context.capabilities, stacked=stacked)
    atlas = update_atlas(encoder, "lamp shadows", layout, maps)
    encoder.write(LAMP_SHADOWS, Bindings.of(f"LAMP_TAPS {quality}", *["STACKED_LAMP_MAPS"] * stacked, lamp_maps=atlas))
    lenses = np.array((first, np.where(cube, -1, 1) / widened, lights.table.shadow_bias[row], _NEAR * reach), float).T
    encoder.write(SHADOWED_LAMPS, ShadowedLamps(lamps[drawn], axes[drawn], lenses[drawn]))


def _fit(batch: ViewBatch, lamps: Ints, axes: F64, setting: int, largest: int) -> tuple[F64, F64]:
    """Half the width that each lamp's maps must cover at a depth of 1, and their size in texels."""
    lights = batch.visibility.lights
    spots, outer = _faces(lights, lamps) == 1, lights.table.spot_outer_angle[lights.row[lamps]]
    halves = np.where(spots, np.tan(np.radians(outer.clip(0.1, _WIDEST_SPOT), dtype=np.float64)), 1)
    shares = np.ones(len(lamps))
    if spots.any():
        casters = caster_bounds(batch.items, lights.scenario[lamps[spots]].astype(np.int64))
        shares[spots] = _shares_with_casters(lights.world_position[lamps[spots]], axes[spots], halves[spots], casters)
    return halves * shares, np.clip(2 * np.ceil(setting * shares / 2), min(largest, _SMALLEST), largest)


def _shares_with_casters(positions: F64, axes: F64, halves: F64, casters: F64) -> F64:
    """How much of the width of each spot light's cone its map must cover. It moves in steps, so no shadow shimmers."""
    corners = (casters[:, :1] + casters[:, 1:] + BOX_CORNERS * (casters[:, 1:] - casters[:, :1])) / 2
    local = (corners - positions[:, None]) @ axes.swapaxes(1, 2)
    slopes = abs(local[..., :2]).max(axis=2) / np.maximum(-local[..., 2], 1e-100)
    shares = np.where((local[..., 2] >= 0).any(axis=1), 1, slopes.max(axis=1) / halves)
    return np.exp2(np.ceil(np.log2(np.fmax(np.minimum(shares, 1), _LEAST_SHARE))))


def _nearest_that_fit(encoder: Encoder, lamps: Ints) -> Ints:
    """In the order of their rows, which a moving camera does not change."""
    ends = _faces(encoder.batch.visibility.lights, lamps).cumsum()
    if len(ends) and ends[-1] > MAX_MAPS:
        cause = f"The lamps in view need {ends[-1]:,} shadow maps, and the limit is {MAX_MAPS:,}"
        remedy = "An omni light takes 6 and a spot light 1: switch some shadows off."
        encoder.past_limit(cause, "only the nearest cast shadows", remedy)
    return np.sort(lamps[ends <= MAX_MAPS])


def _ending_at(cameras: CameraArray, reach: F64) -> F32:
    """Their planes. The projections have no far plane, but a lamp's light has an end."""
    if not len(cameras):
        return np.zeros((0, 6, 4), np.float32)
    planes, back = cameras.planes.copy(), cameras.axes[:, 2]
    slack = 1e-6 * abs(cameras.positions).sum(axis=1)
    planes[:, 5, :3], planes[:, 5, 3] = back, reach + slack - np.einsum("na,na->n", back, cameras.positions)
    return planes


LAMP_SHADOWS_PASS = Pass(
    name="shadows",
    record=_record,
    writes=(LAMP_SHADOWS, SHADOWED_LAMPS),
    enabled=_enabled,
    max_views=_max_views,
    full_frame=True,
)
