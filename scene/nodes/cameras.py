"""Naming a camera by its node."""

from collections.abc import Sequence

import numpy as np

from ...core.camera import Camera
from ...core.errors import UsageError
from ..model import NONE
from .node import Node, row_of
from .node_array import NodeArray
from .sync import NodeSync

CameraLike = Camera | Node | str


def camera_node(sync: NodeSync, node: Node | str) -> Node:
    """A name stands for the first camera that has it, since a robot's link, joint or geom often has it too."""
    if not isinstance(node, Node | str):
        raise UsageError(f"Cannot look through {node!r}. Pass a Camera, a node with one, or None to frame the scene.")
    if (row := row_of(node, sync, "camera")) in sync.lenses:
        return Node(sync, row)
    nodes = sync.nodes
    rows = nodes.in_order(np.fromiter(sync.lenses, np.intp))
    rows = rows[nodes.indices_of(rows) != NONE]
    if isinstance(node, str) and len(named := rows[nodes.names[rows] == node]):
        return Node(sync, named.item(0))
    names = list(dict.fromkeys(map(repr, nodes.names[rows])))
    remedy = f"Choose from {', '.join(names[:10])}" if names else "Add one with add_camera"
    raise UsageError(f"The node {nodes.names[row]!r} has no camera. {remedy}.")


def camera_of(sync: NodeSync, node: Node | str) -> Camera:
    if (camera := (found := camera_node(sync, node)).camera) is None:
        raise UsageError(f"The camera {found.name!r} is scaled to nothing, so it has no direction. Give it a size.")
    return camera


def cameras_of(
    sync: NodeSync, given: CameraLike | Sequence[CameraLike] | NodeArray | None
) -> Camera | Sequence[Camera] | None:
    """Nodes and names become cameras. The server checks all else."""
    if isinstance(given, Node | str):
        return camera_of(sync, given)
    if isinstance(given, NodeArray | list | tuple):
        return [camera_of(sync, each) if isinstance(each, Node | str) else each for each in given]
    return given  # pyright: ignore[reportReturnType] - poses are cameras already
