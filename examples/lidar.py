"""A spinning lidar on a cart that drives down a street. It writes its points to lidar.ply, and a view of them.

python examples/lidar.py
"""

import numpy as np

import vitrail

BEAMS, STEPS, RANGE, NOISE = 32, 1024, 40.0, 0.01  # the last two in metres


def build_street(scene: vitrail.Scene) -> None:
    random = np.random.default_rng(0)
    scene.add_plane((200, 200))
    for x in range(-30, 31, 10):
        for side in -1, 1:
            height = random.uniform(4, 10)
            scene.add_box((8, 6, height)).position = (x, 12 * side, height / 2)
            scene.add_cylinder(0.15, 3).position = (x + 5, 7 * side, 1.5)
            scene.add_sphere(1.2).position = (x + 5, 7 * side, 3.8)
        scene.add_box((4, 1.8, 1.4)).position = (x + random.uniform(-2, 2), random.choice((-4, 4)), 0.7)


def beam_directions() -> np.ndarray:
    """(BEAMS, STEPS, 3), in the sensor's frame."""
    turn, tilt = np.meshgrid(np.linspace(0, 2 * np.pi, STEPS, endpoint=False), np.radians(np.linspace(15, -25, BEAMS)))
    return np.stack((np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)), axis=-1)


with vitrail.Main.setup(["--headless"]) as main:
    street = main.create_scene(up="z")
    build_street(street)

    # The cart moves a metre during one turn, so each step has an origin of its own.
    directions, origins = beam_directions(), np.linspace((0, 0, 1.8), (1, 0, 1.8), STEPS)
    hits = street.cast_rays(origins, directions, min_distance=0.3, max_distance=RANGE)

    errors = np.random.default_rng(1).normal(0, NOISE, (BEAMS, STEPS, 1))
    points = (hits.position + errors * directions)[hits.hit]
    intensity = abs((hits.normal * directions).sum(axis=-1))[hits.hit]  # of a matt surface
    print(f"{len(points):,} of {hits.hit.size:,} beams came back, from {len(np.unique(hits.id[hits.hit]))} objects.")

    fields = "".join(f"property float {name}\n" for name in ("x", "y", "z", "intensity"))
    header = f"ply\nformat ascii 1.0\nelement vertex {len(points)}\n{fields}end_header"
    np.savetxt("lidar.ply", np.column_stack((points, intensity)), fmt="%.4f", header=header, comments="")

    cloud = main.create_scene(up="z")
    cloud.set_environment(background=(0.02, 0.02, 0.04))
    cloud.add_points(points, colors=(0.05, 0.3, 1.0) + intensity[:, None] * (0.95, 0.4, -0.9), size=2)
    camera = vitrail.Camera.look_at((-20, -16, 20), (1, 0, 0), up=(0, 0, 1))
    cloud.render(camera, size=(960, 540)).save("lidar.png")
