"""The hierarchy, and what hangs from it. A model's nodes keep their numbers, and any that glTF needs besides follow."""

import math

import numpy as np

from ....core.arrays import F64
from ....core.lenses import lens_of
from ...model import NONE, Lens, Light, Model, Skin, trs
from .document import Document, Json, named
from .meshes import Meshes

_PUNCTUAL = "KHR_lights_punctual"
_LIGHTS = {"directional": "directional", "omni": "point", "spot": "spot"}
_LIGHT_PARAMETERS = ("color", "intensity", "range", "spot_inner_angle", "spot_outer_angle")
_FARTHEST = 1e15  # stands for no far plane, where glTF demands one


def write_nodes(document: Document, model: Model, meshes: Meshes) -> list[int]:
    """Returns what stands for each node among its siblings: itself, or a parent that holds a part of its transform."""
    nodes, skins = model.nodes, {}
    poses = trs.decompose(nodes.transforms) if nodes.trs is None else nodes.trs
    entries = [named(name) | _placement(pose) for name, pose in zip(nodes.names, poses.tolist(), strict=True)]
    tops = [document.add("nodes", entry) for entry in entries]
    animated = {track.node for each in model.animations for track in each.tracks if track.property != "weights"}
    for node in np.flatnonzero(_are_sheared(nodes.transforms, poses)).tolist():
        if node in animated:
            document.omissions.add("the shear of an animated node", nodes.names[node])
        else:
            outer, inner = _without_shear(nodes.transforms[node])
            entries[node] = document.root["nodes"][node] = named(nodes.names[node]) | _placement(inner)
            tops[node] = document.add("nodes", {**_placement(outer), "children": [node]})
    for node, parent in enumerate(nodes.parents.tolist()):
        if parent != NONE:
            entries[parent].setdefault("children", []).append(tops[node])

    for node in np.flatnonzero(nodes.meshes != NONE).tolist():
        entries[node]["mesh"] = meshes.index(model.meshes[nodes.meshes[node]])
    for node, weights in nodes.weights.items():
        entries[node]["weights"] = weights.tolist()
    for node, skin in nodes.skins.items():
        skins[skin] = entries[node]["skin"] = skins[skin] if skin in skins else _skin(document, skin)
    for node, transforms in nodes.copies.items():
        _copies(document, entries[node], transforms)
    for node, lens in nodes.lenses.items():
        entries[node]["camera"] = document.share("cameras", _camera(document, lens, nodes.names[node]))
    for node, light in nodes.lights.items():
        _light(document, entries[node], light)
    for node in sorted(nodes.hidden):
        document.extension(entries[node], "KHR_node_visibility")["visible"] = False
    return tops


def write_subscenes(document: Document, model: Model, tops: list[int]) -> None:
    everything = [("", np.flatnonzero(model.nodes.parents == NONE))]
    for name, roots in [(each.name, each.roots) for each in model.subscenes] or everything:
        document.add("scenes", named(name) | ({"nodes": [tops[root] for root in roots.tolist()]} if len(roots) else {}))
    document.root["scene"] = model.default_subscene


def _placement(pose: list[float]) -> Json:
    return {key: pose[part] for key, part in trs.PARTS.items() if tuple(pose[part]) != trs.IDENTITY[part]}


def _are_sheared(transforms: F64, poses: F64) -> np.ndarray:
    linear = transforms[:, :3, :3]
    return (abs(trs.compose(poses)[:, :3, :3] - linear) > 1e-5 * np.linalg.norm(linear, axis=1)[:, None]).any(
        axis=(1, 2)
    )


def _without_shear(matrix: F64) -> tuple[list[float], list[float]]:
    """Two poses whose product is the matrix. Its singular values make it a rotation, a scale and another rotation."""
    left, scale, right = np.linalg.svd(matrix[:3, :3])
    signs = np.sign(np.linalg.det([left, right]))
    turns = np.tile(np.eye(4), (2, 1, 1))
    turns[:, :3, :3] = np.array([left, right]) * signs[:, None, None]
    outer, inner = trs.decompose(turns)
    outer[:3], outer[7:] = matrix[:3, 3], scale * signs.prod()
    return outer.tolist(), inner.tolist()


def _skin(document: Document, skin: Skin) -> int:
    columns = document.accessor(skin.inverse_binds.transpose(0, 2, 1))
    return document.add("skins", {"joints": skin.joints.tolist(), "inverseBindMatrices": columns})


def _copies(document: Document, entry: Json, transforms: F64) -> None:
    if not len(transforms):
        del entry["mesh"]
        return
    poses = trs.decompose(transforms)
    attributes = {name.upper(): document.accessor(poses[:, part]) for name, part in trs.PARTS.items()}
    document.extension(entry, "EXT_mesh_gpu_instancing")["attributes"] = attributes


def _camera(document: Document, lens: Lens, name: str) -> Json:
    if lens.camera is not None and (any(lens.camera.shift) or lens.camera.flip_y or lens.camera.size):
        document.omissions.add("the calibration or shift of a camera", name)
    if lens.camera is not None and lens_of(lens.camera):
        document.omissions.add("the distortion, skew or panorama of a camera", name)
    if lens.height is not None:
        if lens.near < 0:
            document.omissions.add("a near plane behind its camera", name)
        near, half = max(lens.near, 0), lens.height / 2
        planes = {"znear": near, "zfar": min(lens.far, _FARTHEST) if lens.far > near else _FARTHEST}
        return {"type": "orthographic", "orthographic": {"xmag": half * (lens.aspect or 1), "ymag": half, **planes}}
    assert lens.fov_y is not None
    values = {"yfov": math.radians(lens.fov_y), "znear": lens.near, "zfar": lens.far, "aspectRatio": lens.aspect}
    return {"type": "perspective", "perspective": {k: v for k, v in values.items() if v not in (None, math.inf)}}


def _light(document: Document, node: Json, light: Light) -> None:
    name, values = node.get("name", ""), {key: np.asarray(value) for key, value in light.parameters.items()}
    if light.kind not in _LIGHTS:
        return document.omissions.add("an ambient light", name)
    for key in values.keys() - _LIGHT_PARAMETERS:
        document.omissions.add(f"a light's {key}", name)
    color = values.get("color", np.ones(3))
    peak = max(float(color.max()), 1.0)
    entry = {"type": _LIGHTS[light.kind], "color": (color / peak).tolist()}
    entry["intensity"] = float(values.get("intensity", 1)) * peak
    if (reach := float(values.get("range", math.inf))) < math.inf:
        entry["range"] = reach
    if light.kind == "spot":  # glTF's inner cone lies strictly within the outer one
        outer = max(math.radians(values.get("spot_outer_angle", 45)), 2e-6)
        inner = min(math.radians(values.get("spot_inner_angle", 0)), outer - 1e-6)
        entry["spot"] = {"innerConeAngle": inner, "outerConeAngle": outer}
    index = document.share("lights", entry, document.extension(document.root, _PUNCTUAL))
    document.extension(node, _PUNCTUAL)["light"] = index
