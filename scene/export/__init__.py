"""A scene as it stands, as a model again, and as a GLB file."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.arrays import F64
from ...core.atomic import drafting, explain
from ...core.camera import DefaultPlane
from ...core.errors import AssetError, UsageError
from ...servers.rendering.server import RenderingServer
from ...servers.rendering.storage.changes import Changes
from ...servers.rendering.storage.lights import Lights
from ..formats.glb_writer import Omissions, encode_glb
from ..model import NONE, Lens, Light, Model, Nodes, Skin, Subscene
from ..model.upright import hang_upright
from ..nodes.capture import capture
from ..nodes.extent import bounds_of
from ..nodes.model_instance import ModelInstance
from ..nodes.prefab import Prefab
from ..nodes.sync import NodeSync
from ..nodes.transforms import parts_of
from ..nodes.variants import variant_names
from ..skies.environment import SceneEnvironment
from .animations import animations_of
from .meshes import Meshes

logger = logging.getLogger("vitrail")


def save_glb(sync: NodeSync, loaded: ModelInstance | None, environment: SceneEnvironment, path: Path) -> None:
    if path.suffix.lower() != ".glb":
        raise UsageError(f"Cannot save a scene as '{path}': only GLB is written. End the name in .glb.")
    omissions = Omissions()
    pieces = encode_glb(_model_of(sync, *(loaded.subscenes() if loaded else ([], 0)), omissions), omissions)
    _note_environment(sync.server, environment, omissions)
    _note_other_instances(sync, omissions)
    try:
        with drafting(path) as draft, draft.open("wb") as file:
            file.writelines(pieces)
    except (OSError, ValueError) as error:
        raise AssetError(f"Cannot save '{path}': {explain(error)}.") from None
    if omissions:
        logger.warning("'%s' is saved, but without what glTF cannot hold: %s.", path, "; ".join(omissions.describe()))


def _note_environment(server: RenderingServer, environment: SceneEnvironment, omissions: Omissions) -> None:
    """Unless it is the one that any loaded file gets."""
    stored, lasting = server.environment_get(environment.rid), environment.lasting
    changed = {name: getattr(stored, name) is not None for name in ("fog", "glow", "occlusion")}
    changed["ambient light"] = any(stored.ambient)
    if lasting is not None:
        sky = lasting.environment
        is_studio = sky is not None and server.rids_are_alive([sky])[0] and server.get_label(sky) == "studio"
        changed["sky"] = not is_studio or (lasting.environment_rotation, lasting.environment_strength) != (0, 1)
        changed["background"] = lasting.background not in ("transparent", "clear_color")
        changed["tone mapping"] = (lasting.tonemap, lasting.exposure) != ("neutral", 1)
        changed["shadows"] = lasting.shadows
    if names := [name for name, is_changed in changed.items() if is_changed]:
        omissions.add(f"the environment's {', '.join(names)}")


def _note_other_instances(sync: NodeSync, omissions: Omissions) -> None:
    of_nodes = np.concatenate([sync.nodes.instance, sync.nodes.light_instance])
    if count := np.isin(sync.server.scenario_get_instances(sync.scenario), of_nodes, invert=True).sum():
        omissions.add(f"{count:,} instance{'s' * int(count > 1)} made directly on the server, with no node")


def _model_of(sync: NodeSync, subscenes: Sequence[Subscene], chosen: int, omissions: Omissions) -> Model:
    """`subscenes` are those of the loaded file, with rows for roots. Other inactive nodes are left out."""
    table, rows = sync.nodes, sync.nodes.listed()
    in_subscenes = np.isin(rows, np.concatenate([rows[:0], *(each.roots for each in subscenes)]))
    left_out = rows[~table.active[rows] & (~in_subscenes | (table.parents[rows] != NONE))]
    for name in table.names[left_out[table.parents[left_out] != NONE]].tolist():
        omissions.add("another scene of an added file", name)
    kept = ~np.isin(rows, table.below(left_out))
    rows, in_subscenes = rows[kept], in_subscenes[kept]
    for name in table.names[rows[table.ids[rows] != rows + 1]].tolist():
        omissions.add("the id of a node", name)

    prefab, meshes = capture(sync, rows), Meshes(sync, variant_names(sync), omissions)
    columns = prefab.columns
    for node in prefab.emitters:
        omissions.add("particles", columns["names"][node])
    for name in columns["names"][columns["joint"].astype(bool)].tolist():
        omissions.add("the joint of a robot's link, which keeps its pose", name)
    poses = np.hstack([columns["local"][:, :3, 3], parts_of(sync, rows)[:, :7]])
    nodes = Nodes(columns["names"].tolist(), prefab.parents, columns["local"], np.full(len(rows), NONE), poses)
    nodes.weights, bounds = prefab.weights, bounds_of(sync, rows) if prefab.lenses else None
    for node, lens in prefab.lenses.items():
        nodes.lenses[node] = _with_planes(lens, sync.world(rows[[node]])[0, :3, 3], bounds)
    nodes.lights = {node: _without_defaults(light) for node, light in prefab.lights.items()}
    nodes.hidden = set(np.flatnonzero(~columns["visible"]).tolist())
    for rig in prefab.rigs:
        if (rig.joints != NONE).all():
            nodes.skins |= dict.fromkeys(rig.meshes.tolist(), Skin(rig.joints, rig.inverse_binds))
    _place_meshes(sync, prefab, nodes, meshes)

    for animation in (each for player in prefab.players for each in player.clips.animations if each.parameters):
        omissions.add("an animation's changes other than poses, in plain glTF", animation.name)

    model = Model("scene", nodes, meshes.meshes, animations_of(prefab, poses), meshes.variants)
    model.copyright, model.default_subscene = "; ".join(meshes.copyrights), chosen
    is_root = prefab.parents == NONE
    for each in subscenes:  # what was added to the scene shows in all of them
        model.subscenes.append(
            Subscene(each.name, np.flatnonzero(is_root & (np.isin(rows, each.roots) | ~in_subscenes)))
        )
    hang_upright(model, sync.up)
    return model


def _place_meshes(sync: NodeSync, prefab: Prefab, nodes: Nodes, meshes: Meshes) -> None:
    columns, distant = prefab.columns, {}
    for node in np.flatnonzero(columns["geometry"]).tolist():
        geometry = sync.resources.geometries[columns["geometry"].item(node)]
        # A file's vertices are float32, in which those that lie far from their origin would lose their detail.
        apart = geometry.origin.any() and node not in nodes.weights and not meshes.fits_float32(geometry)
        look = columns["material"].item(node), tuple(columns["tint"][node].tolist())
        mesh = meshes.index(geometry, *look, about_origin=bool(apart) or geometry.copies is not None)
        if apart:
            distant[node] = mesh, geometry
            continue
        nodes.meshes[node] = mesh
        if geometry.copies is not None:
            nodes.copies[node] = _translation(geometry.origin) @ geometry.copies
    if distant:
        origins = np.array([geometry.origin for _, geometry in distant.values()])
        for child, (_, geometry) in enumerate(distant.values(), len(nodes.names)):
            if geometry.copies is not None:
                nodes.copies[child] = geometry.copies
        _add_children(nodes, list(distant), origins, [mesh for mesh, _ in distant.values()])


def _add_children(nodes: Nodes, parents: list[int], positions: F64, meshes: list[int]) -> None:
    assert nodes.trs is not None
    nodes.names += [nodes.names[parent] for parent in parents]
    nodes.parents, nodes.meshes = np.append(nodes.parents, parents), np.append(nodes.meshes, meshes)
    nodes.transforms = np.concatenate([nodes.transforms, [_translation(position) for position in positions]])
    nodes.trs = np.vstack([nodes.trs, np.hstack([positions, np.tile((0, 0, 0, 1, 1, 1, 1), (len(parents), 1))])])


def _translation(offset: F64) -> F64:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def _with_planes(lens: Lens, eye: F64, bounds: F64 | None) -> Lens:
    """Clip planes that were left to follow the scene become numbers that hold it."""
    near, far = lens.near, lens.far
    size = 0.0 if bounds is None else float(np.linalg.norm(bounds[1] - bounds[0]))
    if type(near) is DefaultPlane:
        near = 0.0 if lens.height else min(float(near), size / 1000 or math.inf)
    if type(far) is DefaultPlane:
        reach = 0.0 if bounds is None else float(np.linalg.norm(bounds.mean(axis=0) - eye)) + size
        far = max(float(far), reach) if lens.height else math.inf
    return replace(lens, near=near, far=far)


def _without_defaults(light: Light) -> Light:
    fresh = Lights(Changes())
    row = fresh.rows(fresh.allocate(1))[0]
    changed = {name: value for name, value in light.parameters.items() if np.any(getattr(fresh, name)[row] != value)}
    return replace(light, parameters=changed)
