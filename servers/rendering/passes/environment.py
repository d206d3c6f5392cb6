"""Uploading the environments, which nearly every later pass reads, and binding the light that comes from all around."""

import numpy as np

from ....core.arrays import F64
from ....core.color import srgb_to_linear
from ....core.up import FROM_Y_UP, up_vector
from ..device.commands import WriteTexture
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Texture
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import LIGHTING, Slot
from ..graph.view_batch import MAX_VIEWS, ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..storage.environments import Fog
from ..storage.lights import LightKind
from ..storage.procedural_sky import ProceduralSky, daylight, sun_tints
from ..world.lights import NO_LIGHT
from .brdf_table import SIZE, brdf_table

ENVIRONMENT = Slot[Bindings]("environment", LIGHTING)
INDIRECT_LIGHT = Slot[Bindings]("indirect light", LIGHTING)

_STRUCT = UniformBlock.of_struct("environment.glsl", "EnvironmentValues")


def sky_main_directions(batch: ViewBatch) -> F64:
    """Towards the sky's brightest part, for each of the batch's `environments`."""
    assert batch.sky
    return batch.sky.main_direction @ to_sky(batch)


def linear_backgrounds(batch: ViewBatch) -> F64:
    colors = batch.backgrounds.copy()
    colors[:, :3] = srgb_to_linear(colors[:, :3])
    return colors


def to_sky(batch: ViewBatch) -> F64:
    """The rotation from the world to the panorama, whose zenith is +Y, for each of the batch's `environments`."""
    angles = np.radians(batch.environments["sky_rotation"])
    matrices = np.zeros((len(angles), 3, 3))
    matrices[:, 0, 0] = matrices[:, 2, 2] = np.cos(angles)
    matrices[:, 2, 0], matrices[:, 1, 1] = np.sin(angles), 1
    matrices[:, 0, 2] = -matrices[:, 2, 0]
    return matrices @ FROM_Y_UP[batch.environment.up].T


def _following_suns(batch: ViewBatch, sky: ProceduralSky) -> dict[str, F64]:
    """For each view, or for all. The light does its own shading, so its sun is only drawn, by `sky.frag`."""
    lights, energy = batch.visibility.scenario_lights, batch.environments["sky_energy"]
    shining = np.where(np.append(lights.is_on, False)[lights.suns], lights.suns, NO_LIGHT)
    shining = np.pad(shining, ((0, 0), (0, 1)), constant_values=NO_LIGHT)
    suns = shining[np.arange(len(shining)), (shining != NO_LIGHT).argmax(axis=1)]
    up = up_vector(batch.environment.up)
    to_sun = np.concatenate((lights.axes[:, 2], [up]))[suns]
    color = np.concatenate((lights.color, [(0, 0, 0)]))[suns] * sun_tints(to_sun @ up)
    return {
        "sky_energy": energy * daylight(sky, to_sun @ up),
        "sky_main_direction": to_sun,
        "sky_main_irradiance": color,
    }


def _upload_environments(encoder: Encoder) -> None:
    batch = encoder.batch
    shared, each, sky = batch.environment, batch.environments, batch.sky
    values = {"background": linear_backgrounds(batch), "ambient": each["ambient"], "exposure": each["exposure"]}
    if sky or shared.fog:
        values["to_sky"] = to_sky(batch)
    if sky:
        values |= {
            "sky_energy": each["sky_energy"],
            "sky_main_direction": sky_main_directions(batch),
            "sky_main_irradiance": sky.main_irradiance * each["sky_energy"][:, None],
        }
    count = len(each)
    if sky and sky.procedural:
        values |= _following_suns(batch, sky.procedural)
        count = len(values["sky_energy"])
    if shared.fog:
        values |= {f"fog_{name}": each[f"fog_{name}"] for name in Fog._fields}
    for prefix, effect in ("glow", shared.glow), ("occlusion", shared.occlusion):
        values |= {f"{prefix}_{name}": value for name, value in effect._asdict().items()} if effect else {}
    block = encoder.upload("values", _STRUCT.pack_array(count, **values), at_least=MAX_VIEWS * _STRUCT.size)
    defines = ["ENVIRONMENT_PER_VIEW"] * (count > 1) + ["FOG"] * bool(shared.fog)
    encoder.write(ENVIRONMENT, Bindings.of(*defines, Environments=block))


def _bind_indirect_light(encoder: Encoder) -> None:
    batch, sky = encoder.batch, encoder.batch.lighting_sky
    bindings = brdf_table_bindings(encoder)
    if sky:
        bindings |= Bindings.of("INDIRECT_LIGHT", "SKY", sky=Sampled(sky.radiance, LINEAR_CLAMP, "fragment"))
    elif batch.environments["ambient"].any():
        bindings |= Bindings.of("INDIRECT_LIGHT")
    encoder.write(INDIRECT_LIGHT, bindings)


def _has_indirect_light(batch: ViewBatch) -> bool:
    """Whether some shader includes `indirect.glsl`."""
    visibility = batch.visibility
    if batch.lighting_sky or visibility.needs & Needs.INDIRECT_LIGHT or batch.environments["ambient"].any():
        return True
    return not visibility.scenario_lights.kinds.isdisjoint((LightKind.AMBIENT_SPHERE, LightKind.AMBIENT_BOX))


def brdf_table_bindings(encoder: Encoder) -> Bindings:
    """What `brdf_table.glsl` reads."""
    context = encoder.context
    if "brdf" not in context.constants:
        texels, table = brdf_table(), Texture(label="BRDF table", size=(SIZE, SIZE), format=Format.RGBA16F)
        context.constants["brdf"] = context.queue.create(table)
        context.queue.add(WriteTexture(table, texels))
    return Bindings.of(brdf_table=Sampled(context.constants["brdf"], LINEAR_CLAMP, "fragment"))


ENVIRONMENT_PASS = Pass(name="environment", record=_upload_environments, writes=(ENVIRONMENT,), steady=True)
INDIRECT_LIGHT_PASS = Pass(
    name="surroundings", record=_bind_indirect_light, writes=(INDIRECT_LIGHT,), enabled=_has_indirect_light, steady=True
)
