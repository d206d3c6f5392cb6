"""Rays a second and the time to build, beside Open3D's RaycastingScene (Embree).

    python benchmarks/rays.py [--open3d PYTHON] [--scenes NAME ...] [--ray-queries] [--rendering-driver opengl3]

PYTHON is that of an environment with Open3D. Camera rays come in the order of a picture's pixels. Scattered ones leave
the points that those hit, each in a random direction, as a path tracer's do. Rates are for each second on the clock
and, in brackets, of CPU time over all threads. Building is the first cast less a later one, with the
shaders compiled beforehand.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

SIDE = 512
Meshes = list[tuple[np.ndarray, np.ndarray, np.ndarray]]  # points, triangles, and the transforms of copies
Caster = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # from (N, 6) rays to distances and normals


def rock(rings: int) -> tuple[np.ndarray, np.ndarray]:
    """A bumpy ball of 4 * rings**2 triangles."""
    polar, around = np.meshgrid(np.linspace(0, np.pi, rings + 1), np.linspace(0, 2 * np.pi, 2 * rings + 1))
    points = np.stack((np.sin(polar) * np.sin(around), np.cos(polar), np.sin(polar) * np.cos(around)), -1)
    points *= 1 + 0.15 * np.sin(9 * points).prod(-1, keepdims=True) + 0.03 * np.sin(41 * points).prod(-1, keepdims=True)
    a = (np.arange(2 * rings)[:, None] * (rings + 1) + np.arange(rings)).ravel()
    b = a + rings + 1
    return points.reshape(-1, 3), np.stack((a, a + 1, b, b, a + 1, b + 1), 1).reshape(-1, 3)


def placed(positions: np.ndarray, scale: float) -> np.ndarray:
    transforms = np.tile(np.diag((scale, scale, scale, 1.0)), (len(positions), 1, 1))
    transforms[:, :3, 3] = positions
    return transforms


def in_a_room(rings: int, positions: np.ndarray, scale: float) -> Meshes:
    corners = np.array([(x, y, z) for x in (-2, 2) for y in (-2, 2) for z in (-2, 4)], float)
    walls = np.array([(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)])
    meshes = [(corners[wall], np.array([(0, 1, 2), (0, 2, 3)]), np.eye(4)[None]) for wall in walls]
    return [*meshes, (*rock(rings), placed(positions, scale))]


SCENES: dict[str, Callable[[], Meshes]] = {
    "room": lambda: in_a_room(16, np.array([(-1, -1.3, 0), (1, -1.3, -0.5), (0, 0.5, -1)]), 0.7),
    "million": lambda: in_a_room(500, np.zeros((1, 3)), 1.4),
    "copies": lambda: in_a_room(16, np.random.default_rng(0).uniform(-1.9, 1.9, (1000, 3)), 0.1),
}


def camera_rays() -> np.ndarray:
    x, y = np.meshgrid(*[np.linspace(-0.6, 0.6, SIDE)] * 2)
    directions = np.stack((x, y, -np.ones_like(x)), -1).reshape(-1, 3)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return np.hstack((np.broadcast_to((0, 0, 3.9), directions.shape), directions)).astype(np.float32)


def scattered_rays(rays: np.ndarray, distances: np.ndarray, normals: np.ndarray) -> np.ndarray:
    random = np.random.default_rng(0).normal(size=normals.shape)
    directions = 1.001 * normals + random / np.linalg.norm(random, axis=1, keepdims=True)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    origins = rays[:, :3] + rays[:, 3:] * np.nan_to_num(distances, posinf=0)[:, None] + 1e-4 * normals
    return np.hstack((origins, directions)).astype(np.float32)


def timed(call: Callable[[], object]) -> np.ndarray:
    start = time.perf_counter(), time.process_time()
    call()
    return np.subtract((time.perf_counter(), time.process_time()), start)


def measure(label: str, cast: Caster) -> np.ndarray:
    """Print a row, and return the distances of the camera's rays."""
    camera = camera_rays()
    build = timed(lambda: cast(camera[:1])) - timed(lambda: cast(camera[:1]))
    distances, normals = cast(camera)
    normals = normals * -np.sign((normals * camera[:, 3:]).sum(axis=1, keepdims=True))
    cells = [f"{build[0]:.3f} ({build[1]:.3f}) s"]
    for rays in camera, scattered_rays(camera, distances, normals):
        rates = len(rays) / 1e6 / np.min([timed(lambda rays=rays: cast(rays)) for _ in range(3)], axis=0)
        cells.append(f"{rates[0]:.2f} ({rates[1]:.2f}) M/s")
    print(f"| {label} | {' | '.join(cells)} |", flush=True)
    return distances


def with_vitrail(name: str, flags: list[str], ray_queries: bool = False) -> np.ndarray:
    import vitrail

    settings = {"rendering/driver/ray_queries": "on" if ray_queries else "off"}
    with vitrail.Main.setup(["--headless", "--quiet", *flags], settings=settings) as app:
        if ray_queries and not app.rendering_server.capabilities.ray_queries:
            sys.exit("This driver has no ray queries. `scripts/with-driver mesa` runs a command on one that has.")

        def caster(meshes: Meshes) -> Caster:
            scene = app.create_scene()
            for points, triangles, transforms in meshes:
                scene.add_copies(node := scene.add_mesh(points, triangles), transforms)
                node.free()

            def cast(rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
                hits = scene.cast_rays(rays[:, :3], rays[:, 3:])
                return hits.distance, hits.normal

            return cast

        caster(SCENES["room"]())(camera_rays()[:1])
        return measure(f"{name} | Vitrail{', ray queries' * ray_queries}", caster(SCENES[name]()))


def with_open3d(name: str) -> np.ndarray:
    """It has no instances, so each copy is a mesh of its own."""
    import open3d

    scene, tensor = open3d.t.geometry.RaycastingScene(), open3d.core.Tensor
    for points, triangles, transforms in SCENES[name]():
        for transform in transforms:
            moved = points @ transform[:3, :3].T + transform[:3, 3]
            scene.add_triangles(tensor(moved.astype(np.float32)), tensor(triangles.astype(np.uint32)))

    def cast(rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hits = scene.cast_rays(tensor.from_numpy(rays))
        return hits["t_hit"].numpy(), hits["primitive_normals"].numpy()

    return measure(f"{name} | Open3D", cast)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--open3d", metavar="PYTHON")
    parser.add_argument("--scenes", nargs="+", choices=SCENES, default=list(SCENES))
    parser.add_argument("--ray-queries", action="store_true", help="also measure with the device's own")
    parser.add_argument("--as-open3d", metavar="FILE", help=argparse.SUPPRESS)
    options, flags = parser.parse_known_args()
    if options.as_open3d:
        return np.save(options.as_open3d, with_open3d(options.scenes[0]))
    print("| Scene | Caster | Building | Camera rays | Scattered rays |\n|---|---|---|---|---|", flush=True)
    for name in options.scenes:
        ours = with_vitrail(name, flags)
        if options.ray_queries and not np.allclose(ours, with_vitrail(name, flags, ray_queries=True)):
            sys.exit("Ray queries find other distances.")
        if options.open3d:
            with tempfile.TemporaryDirectory() as folder:
                file = Path(folder, "distances.npy")
                subprocess.run([options.open3d, "-I", __file__, "--as-open3d", file, "--scenes", name], check=True)
                if (differing := (abs(ours - np.load(file)) > 1e-3).mean()) > 1e-3:
                    sys.exit(f"{differing:.1%} of the distances differ from Open3D's.")


if __name__ == "__main__":
    main()
