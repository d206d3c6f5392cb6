"""Uploading the lights: suns and a few lamps as uniforms, which are the quickest to read, and others as a table."""

import numpy as np

from ....core.arrays import F32, F64, Ints
from ..device.resources import Format
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import LIGHTING, Slot
from ..graph.view_batch import MAX_VIEWS, ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..storage.instances import ALL_LAYERS
from ..storage.lights import LightKind
from ..world.lights import ENDLESS, NO_LIGHT, SHAPED, ScenarioLights, VisibleLights
from .lamp_shadows import SHADOWED_LAMPS, ShadowedLamps

LIGHTS = Slot[Bindings]("lights", LIGHTING)
TABLED_LIGHTS = Slot[Ints]("tabled lights")  # the rows of VisibleLights that are in the shaders' table

MAX_LIGHTS = 1 << 15  # in view, beside the first suns; a cell lists them all within a software rasteriser's loop limit
MAX_LISTED_LIGHTS = 255  # as many as fit the 16 KiB uniform block that every device has
_MOST_SUNS = 512  # pairs of a view and a sun, likewise
_MOST_LAMPS = 128  # and of a view and one of its few lamps
_SUN = UniformBlock.of_struct("direct.glsl", "Sun")
_LISTED = UniformBlock.of_struct("vitrail.glsl", "VitrailLight")
_KIND_DEFINES = {
    LightKind.OMNI: (),
    LightKind.SPOT: ("SPOT_LIGHTS",),
    LightKind.AMBIENT_SPHERE: ("AMBIENT_LIGHTS",),
    LightKind.AMBIENT_BOX: ("AMBIENT_LIGHTS",),
    LightKind.DIRECTIONAL: ("TABLED_SUNS",),
}


def _record(encoder: Encoder) -> None:
    """The defines follow all the lights, not those in view, so that moving the camera compiles nothing."""
    visibility, lights = encoder.batch.visibility, encoder.batch.visibility.scenario_lights
    bindings = Bindings(("LIGHT_MASKS",) * bool((lights.layers != ALL_LAYERS).any()))
    if lights.suns.size:
        bindings |= _suns(encoder, lights)
    if len(lights.local):
        present = np.append(lights.kind[lights.local], [LightKind.SPOT.value] * bool(encoder.batch.culling.pinned))
        kinds = map(LightKind, np.flatnonzero(np.bincount(present.astype(np.int64))).tolist())
        defines = dict.fromkeys(name for kind in kinds for name in _KIND_DEFINES[kind])
        defines |= dict.fromkeys(attenuation_defines(lights))
        bindings |= Bindings.of("LOCAL_LIGHTS", *defines) | _local_lights(encoder, visibility.lights)
    if visibility.needs & Needs.LIGHT_LIST:
        bindings |= _light_list(encoder, visibility.lights)
    encoder.write(LIGHTS, bindings)


def few_lamps(batch: ViewBatch) -> Ints | None:
    """Those that need no grid. A precompiled scenario always has one, so that another lamp compiles nothing."""
    return None if batch.culling.pinned else batch.visibility.scenario_lights.few_lamps


def _local_lights(encoder: Encoder, lights: VisibleLights) -> Bindings:
    shadowed, few = encoder.read(SHADOWED_LAMPS), few_lamps(encoder.batch)
    if few is None:
        records = light_records(lights, encoder.write(TABLED_LIGHTS, _tabled(encoder, lights)), shadowed)
        return Bindings.of(light_table=encoder.upload_table("lights", records, Format.RGBA32F))
    records = light_records(lights, lights.local, shadowed)[lights.local.searchsorted(few)]
    records[few == NO_LIGHT] = 0
    block = encoder.upload("lamps", records, at_least=_MOST_LAMPS * records[0, 0].nbytes)
    return Bindings.of(f"FEW_LAMPS {few.shape[1]}", *["LAMPS_PER_VIEW"] * (len(few) > 1), Lamps=block)


def attenuation_defines(lights: ScenarioLights) -> list[str]:
    return ["LIGHT_ATTENUATION"] * bool((lights.table.attenuation[lights.row] != 2).any())


def _suns(encoder: Encoder, lights: ScenarioLights) -> Bindings:
    (views, count), suns = lights.suns.shape, lights.suns.ravel()
    color = lights.color[suns] * (suns >= 0)[:, None]
    block = _SUN.pack_array(len(suns), to_light=lights.axes[suns, 2], layers=lights.layers[suns], color=color)
    defines = [f"SUNS {count}"] + ["SUNS_PER_VIEW"] * (views > 1)
    return Bindings.of(*defines, Suns=encoder.upload("suns", block, at_least=_MOST_SUNS * _SUN.size))


def _tabled(encoder: Encoder, lights: VisibleLights) -> Ints:
    """Their order by depth keeps the lights of a cell in few words."""
    if len(lights.in_view) > MAX_LIGHTS:
        cause = f"{len(lights.in_view):,} lights are in view, and the limit is {MAX_LIGHTS:,}"
        encoder.past_limit(cause, "only the nearest shine", "Shorten their ranges, or use fewer.")
    unseen = () if lights.culls else (np.setdiff1d(lights.local, lights.in_view),)
    return np.concatenate((lights.in_view, *unseen))[:MAX_LIGHTS]


def light_records(lights: VisibleLights, tabled: Ints, shadowed: ShadowedLamps | None) -> F32:
    """The table that `light_table.glsl` describes."""
    table, row, kind = lights.table, lights.row[tabled], lights.kind[tabled]
    records = np.zeros((len(tabled), 8, 4), np.float32)
    records[:, 0, :3], records[:, 0, 3] = lights.position[tabled], table.range[row].astype(np.float64) ** -2
    records[:, 1, :3], records[:, 1, 3] = lights.color[tabled], kind + 8 * lights.layers[tabled]
    records[:, 2, 3], records[:, 3:6, :3], records[:, 7] = 1, lights.axes[tabled], lights.bounds[tabled]
    if not lights.kinds.isdisjoint(SHAPED):
        spots, spheres, boxes = (lights.are(kind)[tabled] for kind in SHAPED)
        inner, outer = _cone(lights, tabled[spots]).T
        slope = 1 / np.maximum(inner - outer, 1e-3)
        records[spots, 2, :3], records[spots, 2, 3] = lights.axes[tabled[spots], 2] * slope[:, None], -outer * slope
        records[spheres, 3:6] /= table.radius[row[spheres], None, None]
        records[boxes, 3:6] /= table.size[row[boxes], :, None] / 2
    if shadowed:
        _, places, lamps = np.intersect1d(tabled, shadowed.light, assume_unique=True, return_indices=True)
        records[places, 3:6, :3], records[places, 6] = shadowed.axes[lamps], shadowed.lenses[lamps]
    records[:, 3, 3] = table.attenuation[row]
    return records


def _light_list(encoder: Encoder, lights: VisibleLights) -> Bindings:
    """For users' shaders: the suns, and then the lights in view, nearest first."""
    listed = np.concatenate((lights.suns[0], lights.in_view))
    listed = listed[
        lights.is_on[listed] & ~np.isin(lights.kind[listed], (LightKind.AMBIENT_SPHERE, LightKind.AMBIENT_BOX))
    ]
    if len(listed) > MAX_LISTED_LIGHTS:
        cause = f"{len(listed):,} lights are in view, and vitrail_lights holds {MAX_LISTED_LIGHTS}"
        encoder.past_limit(cause, "it has only the nearest", "A surface shader gets them all.")
        listed = listed[:MAX_LISTED_LIGHTS]
    entries = _LISTED.pack_array(
        len(listed),
        position=lights.world_position[listed],
        range=np.minimum(lights.table.range[lights.row[listed]], ENDLESS),
        direction=-lights.axes[listed, 2],
        kind=lights.kind[listed],
        color=lights.color[listed],
        attenuation=lights.table.attenuation[lights.row[listed]],
        cone=_cone(lights, listed),
    )
    block = np.concatenate((np.array((len(listed), 0, 0, 0), np.int32).view(np.uint8), entries.ravel()))
    return Bindings.of(
        "LIGHT_LIST", LightList=encoder.upload("list", block, at_least=16 + MAX_LISTED_LIGHTS * _LISTED.size)
    )


def _cone(lights: VisibleLights, chosen: Ints) -> F64:
    """The cosines of their inner and outer angles."""
    table, row = lights.table, lights.row[chosen]
    return np.cos(np.radians((table.spot_inner_angle[row], table.spot_outer_angle[row]), dtype=np.float64)).T


def _max_views(batch: ViewBatch, _: object) -> int:
    lights = batch.visibility.lights
    if len(lights.local) > MAX_LIGHTS and len(lights.in_view) > MAX_LIGHTS:
        return 1
    if lights.in_one_scenario:
        return MAX_VIEWS
    few = few_lamps(batch)
    return min(_MOST_SUNS // max(lights.suns.shape[1], 1), MAX_VIEWS if few is None else _MOST_LAMPS // few.shape[1])


LIGHTS_PASS = Pass(
    name="lights",
    record=_record,
    reads=(SHADOWED_LAMPS,),
    writes=(LIGHTS, TABLED_LIGHTS),
    enabled=lambda batch: len(batch.items.lights) and len(batch.visibility.scenario_lights.row),
    max_views=_max_views,
    steady=True,
)
