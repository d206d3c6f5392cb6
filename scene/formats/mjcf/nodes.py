"""A compiled model's nodes: side by side for a simulation to pose, or hung from their bodies and joints."""

from collections.abc import Collection, Sequence
from operator import attrgetter

import numpy as np

from ....core.arrays import F64, Ints
from ....core.up import turn_between
from ...model import NONE, Joint, Model, Nodes
from . import shapes
from .cameras import free_camera, lens_of
from .compiled import MjData, MjModel, as_poses, names_of, rest_pose
from .lights import facing, lighting_of
from .materials import colors_of
from .meshes import Meshes, skin_of

DEFAULT_GROUPS = (0, 1, 2)
MAX_SEGMENTS = 1024

_SLIDE, _HINGE = 2, 3  # of `mjtJoint`
_HORIZON = 1024  # times the model's extent
_FRAMED_HORIZON = 1  # for a file, which is framed by its bounds

# MjData's arrays for each kind of node: its positions, and its rotations or directions.
PLACES = {
    "geom": ("geom_xpos", "geom_xmat"),
    "site": ("site_xpos", "site_xmat"),
    "body": ("xpos", "xmat"),
    "cam": ("cam_xpos", "cam_xmat"),
    "light": ("light_xpos", "light_xdir"),
}


def world_poses(kinds: Sequence[str], datas: Sequence[MjData]) -> F64:
    """(datas, nodes, 4, 4), without scale. Python's loop is over the kinds alone."""
    positions, rotations = [], []
    for kind in kinds:
        place, turn = (np.array(list(map(attrgetter(name), datas))) for name in PLACES[kind])
        positions.append(place)
        rotations.append(facing(turn).reshape(*place.shape[:2], 9) if kind == "light" else turn)
    return as_poses(np.concatenate(positions, axis=1), np.concatenate(rotations, axis=1))


class FlatModel:
    """A node at the top for each element of some `kinds`, in that order. Then the headlight, and the skins."""

    def __init__(
        self,
        model: MjModel,
        kinds: Sequence[str],
        groups: Collection[int] = DEFAULT_GROUPS,
        site_groups: Collection[int] = (),
        segments: int | None = None,
        horizon: float = _HORIZON,
    ) -> None:
        names, data = {kind: names_of(model, kind) for kind in kinds}, rest_pose(model)
        names |= {"headlight": ["headlight"], "skin": names_of(model, "skin")}
        ends = np.cumsum([len(each) for each in names.values()]).tolist()
        self.ranges = {kind: range(end - len(names[kind]), end) for kind, end in zip(names, ends, strict=True)}
        self.poses = np.concatenate(
            [world_poses(kinds, [data])[0], [free_camera(model).transform], np.tile(np.eye(4), (model.nskin, 1, 1))]
        )
        none = np.full(ends[-1], NONE)
        nodes = Nodes([name for each in names.values() for name in each], none, self.poses.copy(), none.copy())
        nodes.tints = tints = np.ones((ends[-1], 3), np.float32)

        self.segments = min(max(segments or int(model.vis.quality.numslices), 3), MAX_SEGMENTS)
        self.horizon = horizon * model.stat.extent + float(np.linalg.norm(model.stat.center))
        meshes = Meshes(model, self.segments, self.horizon)
        for kind, shown in (("geom", groups), ("site", site_groups), ("skin", DEFAULT_GROUPS)):
            if places := self.ranges.get(kind):
                own, materials, group = (getattr(model, f"{kind}_{name}") for name in ("rgba", "matid", "group"))
                tints[places] = (colors := colors_of(model, own, materials))[:, :3]
                is_hidden = ~np.isin(group.clip(0, 5), list(shown)) | (colors[:, 3] == 0)
                nodes.hidden |= set(np.array(places)[is_hidden].tolist())
                nodes.meshes[places] = [meshes.of_element(kind, index, color) for index, color in enumerate(colors)]
                if kind != "skin":
                    scales = shapes.node_scales(getattr(model, f"{kind}_type"), meshes.half_sizes[kind])
                    nodes.transforms[places, :3, :3] *= scales[:, None]

        first_body = self.ranges["body"].start
        nodes.skins = {node: skin_of(model, index, first_body) for index, node in enumerate(self.ranges["skin"])}
        nodes.lenses = {node: lens_of(model, index) for index, node in enumerate(self.ranges["cam"])}
        self.lighting = lighting_of(model, data.light_xpos)
        lit = [*self.ranges["light"], *self.ranges["headlight"]]
        nodes.lights = dict(zip(lit, self.lighting.lights, strict=True))
        nodes.hidden |= {node for node, is_on in zip(lit, self.lighting.are_on, strict=True) if not is_on}
        self.model = Model(model.names[: model.names.index(0)].decode(errors="replace"), nodes, meshes.meshes)


def articulated_model(model: MjModel, name: str) -> Model:
    """As a URDF's: the bodies come first, and the top one turns Z up to Y. The lights are there, but hidden."""
    flat = FlatModel(model, ("body", "geom", "cam", "light"), horizon=_FRAMED_HORIZON)
    nodes, ranges = flat.model.nodes, flat.ranges
    owners = [model.body_parentid, *(getattr(model, f"{kind}_bodyid") for kind in ("geom", "cam", "light"))]
    nodes.parents = np.concatenate([*owners, np.zeros(1 + len(ranges["skin"]), np.intp)]).astype(np.intp)
    nodes.transforms = np.linalg.inv(flat.poses[nodes.parents]) @ nodes.transforms
    nodes.parents[0], nodes.transforms[0] = NONE, turn_between("z", "y")
    nodes.hidden |= nodes.lights.keys()
    _add_joints(model, nodes, np.flatnonzero(np.isin(model.jnt_type, (_SLIDE, _HINGE))))
    flat.model.name = name
    return flat.model


def _add_joints(model: MjModel, nodes: Nodes, joints: Ints) -> None:
    """Each is a node at its anchor, between its body and what that hung from. A body may have several."""
    names, parents, transforms = names_of(model, "jnt"), [], []
    for index in joints.tolist():
        body, anchor, rest = model.jnt_bodyid[index], np.eye(4), float(model.qpos0[model.jnt_qposadr[index]])
        anchor[:3, 3] = model.jnt_pos[index]
        low, high = model.jnt_range[index].tolist() if model.jnt_limited[index] else (-np.inf, np.inf)
        origin, slides = nodes.transforms[body] @ anchor, bool(model.jnt_type[index] == _SLIDE)
        joint = Joint(
            names[index], origin, np.array(model.jnt_axis[index]), slides, (low, high), names[index], rest=rest
        )
        parents.append(nodes.parents[body])
        transforms.append(origin)
        nodes.parents[body], nodes.transforms[body] = len(nodes.names), np.linalg.inv(anchor)
        nodes.joints[len(nodes.names)] = joint
        nodes.names.append(joint.name)
    nodes.parents = np.append(nodes.parents, parents).astype(np.intp)
    nodes.transforms = np.concatenate([nodes.transforms, np.reshape(transforms, (-1, 4, 4))])
    nodes.meshes = np.append(nodes.meshes, np.full(len(joints), NONE))
    nodes.tints = None if nodes.tints is None else np.vstack((nodes.tints, np.ones((len(joints), 3), np.float32)))
