"""Finding what one pixel shows, by drawing that pixel alone."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import F64
from ..core.camera import Camera
from ..core.checks import as_floats
from ..core.dataclass import dataclass
from ..core.frame import Frame
from ..servers.rendering.server import RenderingServer
from .nodes.node import Node
from .nodes.node_array import NodeArray

OUTPUTS = ("id", "depth", "normal")

_NARROWEST = 1e-4  # degrees


@dataclass(frozen=True, slots=True, eq=False)
class Hit:
    """What `Scene.pick` found. It agrees with the `id`, `normal` and `depth` outputs at that pixel."""

    node: Node | None  # None for an instance that was made on the server
    id: int
    position: F64  # in the world
    normal: F64
    depth: float


def pick(
    server: RenderingServer,
    nodes: NodeArray,
    draw: Callable[[Camera], Frame],
    camera: Camera,
    pixel: ArrayLike,
    size: tuple[int, int],
) -> Hit | None:
    """`draw` gives the `OUTPUTS` of a picture of one pixel."""
    x, y = map(math.floor, as_floats(pixel, (2,), "The pixel", scalar=np.float64).tolist())
    if not (0 <= x < size[0] and 0 <= y < size[1]):
        return None
    narrow = _one_pixel(camera, size, x, y)
    frame = draw(narrow)
    id, depth, normal = frame.id.item(), frame.depth.item(), frame.normal.ravel().astype(np.float64)
    if not (depth or id):
        return None
    node = _node_with_id(server, nodes[nodes.ids == id], lambda: draw(narrow).id.item())
    return Hit(node, id, camera.unproject((x, y), depth, size), normal, depth)


def _one_pixel(camera: Camera, size: tuple[int, int], x: int, y: int) -> Camera:
    """A camera whose whole picture is this pixel, so that nearly everything is culled."""
    (right, up), (half_width, half_height) = camera.window(size[0] / size[1])
    right += half_width * ((2 * x + 1) / size[0] - 1)
    up += (half_height if camera.flip_y else -half_height) * ((2 * y + 1) / size[1] - 1)
    half = max(half_height / size[1], 0 if camera.height else math.radians(_NARROWEST))
    aspect = half_width * size[1] / (half_height * size[0])  # of a pixel
    lens = {"height": 2 * half} if camera.height else {"fov_y": math.degrees(2 * math.atan(half))}
    return replace(camera, aspect=aspect, size=None, shift=(right / (half * aspect), up / half), **lens)


def _node_with_id(server: RenderingServer, candidates: NodeArray, look: Callable[[], int]) -> Node | None:
    candidates = candidates[server.rids_are_alive(candidates.instances)]
    if len(candidates) < 2:
        return candidates[0] if len(candidates) else None
    # Ids may be labels that many nodes share. For a second look, each gets its own.
    instances, first = candidates.instances, 2**32 - len(candidates)
    server.instances_set_ids(instances, first + np.arange(len(candidates)))
    try:
        index = look() - first
    finally:
        server.instances_set_ids(instances, candidates.ids)
    return candidates[index] if index >= 0 else None
