"""Time the calling thread with NumPy's culling and with the device's, which is what `device_culling=auto` rests on.

Small triangles fill a cube under a sun, and a camera with the default clip planes circles. Flags go to `Main.setup`.
"""

import statistics
import sys
import time
from typing import NamedTuple

import numpy as np

import vitrail

SIZE = 320, 180
TRIANGLE = [(-0.2, -0.2, 0), (0.2, -0.2, 0), (0, 0.2, 0)]


class Case(NamedTuple):
    count: int
    moving: int = 0  # in each frame
    distance: float = 0.7  # of the camera from the centre, in sides of the cube
    fov: float = 45
    meshes: int = 1
    shadows: bool = False


NARROW = {"distance": 0.01, "fov": 10}
CASES = {
    **{f"{count:,} still": Case(count) for count in (4000, 8000, 16_000, 32_000, 1_000_000)},
    **{f"{count:,} moving": Case(count, count) for count in (16_000, 32_000, 64_000, 1_000_000)},
    "32,000 moving, with shadows": Case(32_000, 32_000, shadows=True),
    "250,000, of which 1,000 move": Case(250_000, 1000),
    "250,000 still, a narrow view": Case(250_000, **NARROW),
    "250,000 moving, a narrow view": Case(250_000, 250_000, **NARROW),
    **{f"32,000 still, {each} to a mesh": Case(32_000, meshes=32_000 // each) for each in (32, 128)},
}


def measure(main: vitrail.Main, case: Case) -> tuple[float, float, int]:
    """Median milliseconds of the calling thread's CPU and of the whole frame, and how many instances are in view."""
    server, side, random = main.rendering_server, 2 * case.count ** (1 / 3), np.random.default_rng(0)
    scenario, viewport, material = server.scenario_create(), server.viewport_create(), server.material_create()
    server.viewport_set_scenario(viewport, scenario)
    meshes = [server.mesh_create() for _ in range(case.meshes)]
    for mesh in meshes:
        server.mesh_add_surface_from_arrays(mesh, TRIANGLE, material=material)
    transforms = np.tile(np.eye(4, dtype=np.float32), (case.count, 1, 1))
    transforms[:, :3, 3] = random.uniform(-side / 2, side / 2, (case.count, 3))
    instances = server.instances_create(np.resize(meshes, case.count), scenario, transforms)
    sun = server.directional_light_create(shadow=case.shadows)
    light = server.instance_create(sun, scenario)
    moving = slice(0, case.count, case.count // case.moving) if case.moving else slice(0)

    rounds, warm_up = [], 2 if case.moving == case.count else 5  # a still world is grouped into blocks at first
    for frame in range(warm_up + (3 if case.count > 100_000 else 15)):
        eye = side * case.distance * np.array((np.sin(frame / 50), 0.3, np.cos(frame / 50)))
        camera = vitrail.Camera.look_at(eye, (0, 0, 0), fov_y=case.fov)
        transforms[moving, 1, 3] += 0.01
        wall, cpu = time.perf_counter(), time.thread_time()
        if case.moving:
            server.instances_set_transforms(instances[moving], transforms[moving])
        server.viewport_render(viewport, camera, size=SIZE)
        rounds.append((time.thread_time() - cpu, time.perf_counter() - wall))
    in_view = server.get_rendering_info().objects
    server.free_rids([viewport, scenario, material, light, sun, *meshes])
    server.free_rids(instances)
    cpu, wall = (1e3 * statistics.median(column) for column in zip(*rounds[warm_up:], strict=True))
    return cpu, wall, in_view


def start(setting: str) -> vitrail.Main:
    return vitrail.Main.setup(["--headless", *sys.argv[1:]], settings={"rendering/driver/device_culling": setting})


if __name__ == "__main__":
    with start("off") as off, start("on") as on:
        print(on.startup)
        print(f"{'ms':32} {'in view':>9} {'caller: NumPy':>14} {'device':>8} {'frame: NumPy':>14} {'device':>8}")
        for name, case in CASES.items():
            (cpu, wall, in_view), (device_cpu, device_wall, _) = measure(off, case), measure(on, case)
            print(f"{name:32} {in_view:9,} {cpu:14.2f} {device_cpu:8.2f} {wall:14.1f} {device_wall:8.1f}", flush=True)
