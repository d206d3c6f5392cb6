"""A surface's vertices as rays read them: a texel for each attribute, morphed and skinned as `vertex.glsl` does it."""

import numpy as np

from .....core.arrays import F32, Ints
from .....core.rid import rows_of
from ...shaders.attributes import MAX_UV_SETS
from ...storage.instances import Instances
from ...storage.meshes import Surface
from ...storage.storage import Storage
from .matrices import cofactors_and_determinants, times

ATTRIBUTES = ("POSITION", "NORMAL", "TANGENT", "COLOR", *(f"UV{index}" for index in range(MAX_UV_SETS)))


def attributes_of(surface: Surface) -> list[str]:
    return [name for name in ATTRIBUTES if name in surface.columns]


def attribute_places(surface: Surface) -> int:
    """Four bits for each of ATTRIBUTES: its texel within a vertex, or 0 if the surface lacks it."""
    return sum(place << 4 * ATTRIBUTES.index(name) for place, name in enumerate(attributes_of(surface)))


def poses_of(storage: Storage, instances: Instances, rows: Ints, surface: Surface, skinned: bool) -> F32:
    """A row for each instance: its blend shape weights, and then its bones."""
    texels, shapes = storage.deformations.texels, np.arange(_shape_count(surface))
    weights = np.zeros((len(rows), len(shapes)), np.float32)
    given = shapes < instances.weights_count[rows, None]
    weights[given] = texels[(instances.weights_start[rows, None] + shapes)[given], 0]
    first_bones = storage.skeletons.start[rows_of(instances.skeleton[rows])]
    bones = texels[first_bones[:, None] + np.arange(3 * surface.bones * skinned)]
    return np.concatenate((weights, bones.reshape(len(rows), -1)), axis=1)


def posed_vertices(surface: Surface, poses: F32) -> F32:
    """(poses, vertices, attributes, 4). A pose without numbers leaves them as they are stored."""
    names, stored, shapes = attributes_of(surface), surface.vertex_data, _shape_count(surface)
    vertices = np.zeros((len(poses), len(stored), len(names), 4), np.float32)
    for place, name in enumerate(names):
        values = stored[:, surface.columns[name]]
        vertices[:, :, place, : values.shape[1]] = values
    if surface.shape_data is not None and poses.size:
        for nth, name in enumerate(surface.morphed):
            vertices[:, :, names.index(name)] += np.einsum(
                "ps,vsc->pvc", poses[:, :shapes], surface.shape_data[:, :, nth]
            )
    if poses.shape[1] > shapes:
        _skin(surface, poses[:, shapes:].reshape(len(poses), -1, 3, 4), vertices, names)
    return vertices


def _shape_count(surface: Surface) -> int:
    return 0 if surface.shape_data is None else surface.shape_data.shape[1]


def _skin(surface: Surface, bones: F32, vertices: F32, names: list[str]) -> None:
    stored, columns = surface.vertex_data, surface.columns
    bones, skin = np.moveaxis(bones, (2, 3), (0, 1)).copy(), np.zeros((3, 4, *vertices.shape[:2]), np.float32)
    for four in range(1 + ("JOINTS1" in columns)):
        joints = np.ascontiguousarray(stored[:, columns[f"JOINTS{four}"]]).view(np.uint16)[:, :4]
        for joint, weight in zip(joints.T, stored[:, columns[f"WEIGHTS{four}"]].T.copy(), strict=True):
            if weight.any():
                skin += bones.take(joint, axis=3) * weight

    linear, by_axis = skin[:, :3], vertices.transpose(2, 3, 0, 1)
    by_axis[0, :3] = times(linear, by_axis[0, :3].copy()) + skin[:, 3]
    if "NORMAL" in names:
        cofactors, determinants = cofactors_and_determinants(linear)
        normals = by_axis[names.index("NORMAL"), :3]
        normals[...] = times(cofactors, normals.copy()) * np.sign(determinants)
    if "TANGENT" in names:
        tangents = by_axis[names.index("TANGENT")]
        tangents[:3] = times(linear, tangents[:3].copy())
        tangents[3] *= np.sign(cofactors_and_determinants(linear)[1])
