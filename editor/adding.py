"""What the Add menu offers. New nodes come where the scene view looks, at a size that shows there."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..core.arrays import F64
from ..core.camera import Camera
from ..core.up import turn_between, up_vector
from ..scene.nodes.node import Node
from .views.view import View

_DOWNWARDS = Camera.look_at((0, 0, 0), (-0.3, -1, -0.2)).transform


def makers(view: View) -> list[dict[str, Callable[[], Node]]]:
    """In groups, by name."""
    scene, camera = view.scene, view.camera
    assert scene is not None
    size = float(f"{view.controller.distance / 6:.1g}")
    here = placement(view)
    above = here @ turn_between("y", scene.up) @ _DOWNWARDS
    above[:3, 3] += 2 * size * up_vector(scene.up)
    lamp = {"transform": above, "intensity": 12 * size**2}
    shapes = {
        "Box": partial(scene.add_box, size),
        "Sphere": partial(scene.add_sphere, size / 2),
        "Plane": partial(scene.add_plane, 4 * size),
        "Cylinder": partial(scene.add_cylinder, size / 2, size),
        "Capsule": partial(scene.add_capsule, size / 2),
        "Cone": partial(scene.add_cone, size / 2, size),
    }
    lens = Camera.perspective(camera.transform, camera.fov_y or 45, size / 100, size * 1000)
    return [
        {name: partial(add, transform=here, base_color=(0.6, 0.6, 0.6), roughness=0.5) for name, add in shapes.items()},
        {
            "Sun": partial(scene.add_light, "directional", transform=above, intensity=3),
            "Omni light": partial(scene.add_light, "omni", **lamp),
            "Spot light": partial(scene.add_light, "spot", **lamp),
        },
        {"Camera": partial(scene.add_camera, lens), "Empty node": partial(scene.add_node, transform=here)},
    ]


def placement(view: View) -> F64:
    transform = np.eye(4)
    transform[:3, 3] = view.controller.pivot.round(1 - math.floor(math.log10(view.controller.distance))) + 0.0
    return transform
