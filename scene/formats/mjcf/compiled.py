"""The parts of an `MjModel`, by name."""

from collections.abc import Iterable
from enum import IntEnum
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from ....core.arrays import F64
from ....core.extras import import_extra

MjModel: TypeAlias = Any  # MuJoCo ships no types
MjData: TypeAlias = Any


class GeomType(IntEnum):
    """`mjtGeom`."""

    PLANE = 0
    HEIGHT_FIELD = 1
    SPHERE = 2
    CAPSULE = 3
    ELLIPSOID = 4
    CYLINDER = 5
    BOX = 6
    MESH = 7
    SDF = 8


class TextureType(IntEnum):
    """`mjtTexture`."""

    FLAT = 0
    CUBE = 1
    SKYBOX = 2


def library() -> ModuleType:
    return import_extra("mujoco", extra="mujoco", purpose="A MuJoCo model")


def names_of(model: MjModel, kind: str) -> list[str]:
    """Of all the elements of a kind, such as "geom" or "cam". One without a name is called by its kind and number."""
    text: bytes = model.names
    starts = getattr(model, f"name_{kind}adr").tolist()
    names = (text[start : text.index(0, start)].decode(errors="replace") for start in starts)
    return [name or f"{kind} {index}" for index, name in enumerate(names)]


def column_of(model: MjModel, kinds: Iterable[str], name: str) -> np.ndarray:
    """One field, such as "rgba", of the elements of several kinds in turn."""
    return np.concatenate([getattr(model, f"{kind}_{name}") for kind in kinds])


def rest_pose(model: MjModel) -> MjData:
    """Data with the places of everything at `qpos0`."""
    data = (mujoco := library()).MjData(model)
    for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight):
        stage(model, data)
    return data


def as_poses(positions: F64, rotations: F64) -> F64:
    """(..., 4, 4) transforms, from (..., 3) positions and from rotations of nine numbers each."""
    poses = np.zeros((*positions.shape[:-1], 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = rotations.reshape(poses[..., :3, :3].shape), positions, 1
    return poses


def texture_pixels(model: MjModel, texture: int) -> np.ndarray:
    """(height, width, channels) bytes. A cube is a column of six faces, or one square for all."""
    shape = int(model.tex_height[texture]), int(model.tex_width[texture]), int(model.tex_nchannel[texture])
    return np.array(model.tex_data[(start := model.tex_adr[texture]) : start + np.prod(shape)]).reshape(shape)
