"""Shadow maps, each redrawn only when its light, its fit or one of its casters has changed. See `shadows.glsl`."""

import math
import weakref
from typing import NamedTuple

import numpy as np

from ....core.arrays import F64, Ints
from ....core.camera import basis_facing
from ..culling.draw_list import DrawList
from ..culling.viewpoints import Viewpoints
from ..device.commands import Attachment
from ..device.pipeline import TargetLayout
from ..device.resources import Format, Sampled, Sampler, Texture
from ..lighting.cascades import fit_cascades, one_map_serves
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from ..storage.instances import ALL_LAYERS
from ..storage.lights import MAX_CASCADES, LightKind
from .environment import sky_main_direction
from .graph import Pass, Slot
from .runs import gather_runs
from .shot import Shot

MAX_SHADOWED_SUNS = 4
MAX_LOCAL_MAPS = 64
_WIDEST_SPOT = 60  # degrees from the axis; a wider one takes a cube, as an omni light does
_NEAR = 1e-4  # of the furthest that a local light reaches

_COMPARE = Sampler("linear", "linear", None, "clamp", "clamp", compare="greater_equal")
_SUN_SHADOWS = UniformBlock.declared_in("shadows.glsl", "SunShadows")
_CUBE_AXES = np.array(
    [np.roll(np.eye(3), -1 - major, axis=0) * [[1], [1], [back]] for major in range(3) for back in (1, -1)]
)


class _Sun(NamedTuple):
    to_light: F64
    layers: int = ALL_LAYERS
    bias: float = 1.0
    splits: int = MAX_CASCADES
    max_distance: float = math.inf


class _Drawn(NamedTuple):
    """What a map holds."""

    draw_list: weakref.ref[DrawList]
    setting: object
    version: int
    casters: Ints


def _casts_shadows(shot: Shot) -> bool:
    return bool(shot.lights.casts.any() or _sky_casts(shot)) and shot.draw_list.bounds() is not None


def _sky_casts(shot: Shot) -> bool:
    return shot.environment.sky_shadows and shot.sky is not None


def _views_share_maps(shot: Shot) -> bool:
    lights, bounds = shot.lights, shot.draw_list.bounds()
    assert bounds is not None
    if (shot.scenarios != shot.scenarios[0]).any() or 6 * lights.casts[lights.local].sum() > MAX_LOCAL_MAPS:
        return False
    return not (lights.casts[lights.suns].any() or _sky_casts(shot)) or one_map_serves(shot.eyes, bounds)


def _record(shot: Shot) -> None:
    bounds = shot.draw_list.bounds()
    assert bounds is not None
    shot.inputs[Slot.SHADOWS] = _sun_shadows(shot, bounds) | _local_shadows(shot, bounds)


def _sun_shadows(shot: Shot, bounds: F64) -> Inputs:
    lights, table = shot.lights, shot.kit.storage.lights
    casting = lights.suns[lights.casts[lights.suns]].tolist()
    if len(casting) > MAX_SHADOWED_SUNS:
        message = f"Only {MAX_SHADOWED_SUNS} directional lights cast shadows at once. Switch the others' off."
        shot.kit.storage.warn_once("sun shadows", message)
    suns = [
        _Sun(lights.axes[sun, 2], *(column.item(lights.row[sun]) for column in table.sun_shadow_columns()))
        for sun in casting[:MAX_SHADOWED_SUNS]
    ]
    defines = [f"SHADOWED_SUNS {len(suns)}"] if suns else []
    if _sky_casts(shot):
        defines.append(f"SKY_SHADOW {len(suns)}")
        suns.append(_Sun(sky_main_direction(shot)))
    if not suns:
        return Inputs()

    size = _map_size(shot, shot.kit.options.directional_shadow_size)
    maps = shot.workspace.texture("sun shadows", (size, size), Format.DEPTH32F, layers=sum(sun.splits for sun in suns))
    axes, depths, cascades, layer, most = [], [], [], 0, 1
    for sun in suns:
        fitted = fit_cascades(sun.to_light, shot.eyes, bounds, sun.splits, sun.max_distance, size)
        _draw_maps(shot, maps, layer, fitted, sun.layers)
        axes.append(fitted.axes[0] * [[1], [-1], [1]])
        centers, span = (fitted.positions - shot.eyes.positions[0]) @ axes[-1].T, 2 * fitted.ranges[0, 1]
        depths.append((1 / span, 0.5 - centers[0, 2] / span, sun.bias, 1 / sun.max_distance))
        own = np.column_stack((centers[:, :2], 0.5 / fitted.windows[:, 1, 0], layer + np.arange(len(fitted))))
        cascades.append(own.take(range(MAX_CASCADES), axis=0, mode="clip"))
        layer, most = layer + sun.splits, max(most, 1 if len(fitted) == 1 else sun.splits)
    block = shot.workspace.stream("sun shadows", _SUN_SHADOWS.pack(axes=axes, depths=depths, cascades=cascades))
    defines += [f"CASCADES {most}", f"SUN_MAP_SIZE {size}.0"]
    return Inputs.of(*defines, SunShadows=block, sun_maps=Sampled(maps, _COMPARE))


def _local_shadows(shot: Shot, bounds: F64) -> Inputs:
    lights, table = shot.lights, shot.kit.storage.lights
    casting = lights.local[lights.casts[lights.local] & ~lights.are(LightKind.DIRECTIONAL)[lights.local]]
    if not len(casting):
        return Inputs()
    angles = table.spot_outer_angle[lights.row]
    faces = np.where(lights.are(LightKind.SPOT) & (angles <= _WIDEST_SPOT), 1, 6)
    layers = int(faces[casting].sum())
    if layers > MAX_LOCAL_MAPS:  # lights cannot keep their layers, so the nearest in view take them
        layers, casting = MAX_LOCAL_MAPS, lights.in_view[np.isin(lights.in_view, casting)]
    ends = faces[casting].cumsum()
    if len(ends) and ends[-1] > layers:
        message = f"The lights in view need {ends[-1]} shadow maps, and the nearest {layers} are drawn. An omni light "
        shot.kit.storage.warn_once("local shadows", message + "takes 6 and a spot light 1: switch some shadows off.")

    size = _map_size(shot, shot.kit.options.positional_shadow_size)
    maps = shot.workspace.texture("local shadows", (size, size), Format.DEPTH32F, layers=layers)
    drawn = (ends <= layers) & np.isin(casting, lights.in_view)
    for light, end in zip(casting[drawn].tolist(), ends[drawn].tolist(), strict=True):
        count, row = faces.item(light), lights.row[light]
        position = shot.kit.storage.instances.precise_transforms(lights.instance[[light]])[:, :3, 3]
        reach = min(
            table.range.item(row), 2 ** math.ceil(math.log2(np.linalg.norm(abs(bounds - position).max(axis=0)) + 1e-9))
        )
        half = (1.0 if count == 6 else math.tan(math.radians(max(angles[light], 0.1)))) * size / max(size - 8, 1)
        lights.axes[light] = np.eye(3) if count == 6 else basis_facing(-lights.axes[light, 2], np.array((0, 1.0, 0))).T
        sides = Viewpoints(
            position.repeat(count, axis=0),
            _CUBE_AXES if count == 6 else lights.axes[[light]],
            np.tile(((0, 0), (half, half)), (count, 1, 1)),
            np.tile((_NEAR * reach, math.inf), (count, 1)),
            perspective=True,
        )
        _draw_maps(shot, maps, end - count, sides, lights.layers.item(light), reach)
        lights.lenses[light] = end - count, (-1 if count == 6 else 1) / half, table.shadow_bias[row], _NEAR * reach
    return Inputs.of(f"LOCAL_MAP_SIZE {size}.0", local_maps=Sampled(maps, _COMPARE))


def _map_size(shot: Shot, wanted: int) -> int:
    return min(wanted, shot.kit.queue.capabilities.max_texture_size)


def _draw_maps(shot: Shot, maps: Texture, first: int, sides: Viewpoints, layers: int, reach: float = math.inf) -> None:
    draw_list, storage, mask = shot.draw_list, shot.kit.storage, layers & shot.camera.cull_mask
    memo = shot.workspace.memos.setdefault(maps.label, {})
    edits = storage.materials.stamp.take(draw_list.cut_out_materials).max(initial=0)
    time = "READS_TIME" in draw_list.features and storage.shaders.time
    for side in range(len(sides)):
        setting = sides.clip[side].tobytes(), sides.positions[side].tobytes(), mask, edits, time
        old = memo.get(first + side)
        old = old if isinstance(old, _Drawn) and old.draw_list() is draw_list and old.setting == setting else None
        if old and old.version == draw_list.version:
            continue
        planes = sides.planes[side].copy()
        if reach < math.inf:  # the projection has no far plane, but the light has an end
            planes[5] = *sides.axes[side, 2], reach - sides.axes[side, 2] @ sides.positions[side]
        casters = draw_list.cull(planes, draw_list.casts_on, mask)
        if not (old and np.array_equal(casters, old.casters) and (draw_list.stamp[casters] <= old.version).all()):
            _draw_map(shot, Attachment(maps, (0.0,), layer=first + side), sides[side : side + 1], casters)
        memo[first + side] = _Drawn(weakref.ref(draw_list), setting, draw_list.version, casters)


def _draw_map(shot: Shot, target: Attachment, eye: Viewpoints, casters: Ints) -> None:
    runs = gather_runs(shot.draw_list, casters, None, eye, shot.workspace, label="shadow")
    inputs = Inputs.of("CASTS_SHADOW", Views=shot.workspace.stream("shadow view", eye.uniforms(target.texture.size)))
    draws = shot.kit.mesh_draws(runs, runs.opaque + runs.blended, inputs, TargetLayout((), Format.DEPTH32F))
    shot.render("shadows", (), target, draws)
    shot.kit.tally.shadow_maps += 1


SHADOWS = Pass(
    name="shadows",
    record=_record,
    writes=(Slot.SHADOWS,),
    applies=_casts_shadows,
    fits_column=_views_share_maps,
    whole_view=True,
)
