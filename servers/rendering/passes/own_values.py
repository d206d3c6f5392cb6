"""Uploading what `vitrail.glsl` gives to users' shaders. A view that has none of those pays nothing."""

import numpy as np

from ..culling.viewpoints import Viewpoints
from ..lighting.light_set import ENDLESS, LightSet
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from ..storage.lights import LightKind
from ..storage.storage import Storage
from .workspace import Workspace

MAX_LISTED_LIGHTS = 255  # as many as fit the 16 KiB uniform block that every device has

_ENGINE = UniformBlock.declared_in("vitrail.glsl", "Engine")
_TO_GL_CLIP = np.array(((1, 0, 0, 0), (0, -1, 0, 0), (0, 0, -2, 1), (0, 0, 0, 1)), np.float64)


def engine_values(storage: Storage, eyes: Viewpoints, workspace: Workspace, label: str) -> Inputs:
    view = np.eye(4)
    view[:3, :3] = eyes.axes[0]
    projection = _TO_GL_CLIP @ eyes.clip[0] @ view.T
    view[:3, 3] = -eyes.axes[0] @ eyes.positions[0]
    block = _ENGINE.pack(
        view=view,
        projection=projection,
        view_projection=projection @ view,
        origin=eyes.positions[0],
        time=storage.shaders.time,
    )
    return Inputs.of(Engine=workspace.stream(f"{label} engine values", block))


def light_list(storage: Storage, lights: LightSet, eyes: Viewpoints, workspace: Workspace) -> Inputs:
    """The suns, and then the lights in view, nearest first."""
    listed, table = np.concatenate((lights.suns, lights.in_view)), storage.lights
    listed = listed[~np.isin(lights.kind[listed], (LightKind.AMBIENT_SPHERE, LightKind.AMBIENT_BOX))]
    if len(listed) > MAX_LISTED_LIGHTS:
        listed = listed[:MAX_LISTED_LIGHTS]
        message = f"vitrail_lights holds only the nearest {MAX_LISTED_LIGHTS} lights. A surface shader gets them all."
        storage.warn_once("light list", message)
    block, row = np.zeros(4 + 16 * MAX_LISTED_LIGHTS, np.float32), lights.row[listed]
    block.view(np.int32)[0] = len(listed)
    records = block[4:].reshape(-1, 4, 4)[: len(listed)]
    records[:, 0, :3] = lights.position[listed] + eyes.positions[0]
    records[:, 0, 3] = np.minimum(table.range[row], ENDLESS)
    records[:, 1, :3], records.view(np.int32)[:, 1, 3] = -lights.axes[listed, 2], lights.kind[listed]
    records[:, 2, :3] = lights.color[listed]
    records[:, 3, :2] = np.cos(np.radians((table.spot_inner_angle[row], table.spot_outer_angle[row]))).T
    return Inputs.of("OWN_LIGHT_LIST", OwnLights=workspace.stream("own lights", block))
