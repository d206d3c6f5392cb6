"""Naming a camera by its node."""

from collections.abc import Sequence

from ...core.camera import Camera
from ...core.errors import UsageError
from .node import Node, row_of
from .node_array import NodeArray
from .sync import NodeSync

CameraLike = Camera | Node | str


def camera_of(sync: NodeSync, node: Node | str) -> Camera:
    if not isinstance(node, Node | str):
        raise UsageError(f"Cannot look through {node!r}. Pass a Camera, a node with one, or None to frame the scene.")
    found = Node(sync, row := row_of(node, sync, "camera"))
    if row not in sync.lenses:
        names = list(dict.fromkeys(repr(sync.nodes.names[each]) for each in sync.lenses))
        remedy = f"Choose from {', '.join(names[:10])}" if names else "Add one with add_camera"
        raise UsageError(f"The node {found.name!r} has no camera. {remedy}.")
    if (camera := found.camera) is None:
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
