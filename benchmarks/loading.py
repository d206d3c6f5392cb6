"""Time `Main.load_scene` against trimesh's reading of the same GLB, and see how time and memory grow with the file.

Ours includes checking every number and handing the meshes to the device. trimesh only reads (`process=False`).
Flags go to `Main.setup`.
"""

import gc
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh

import vitrail

RUNS = 5


def terrain(triangles: int) -> trimesh.Scene:
    """One indexed mesh, with normals."""
    side = round((triangles / 2) ** 0.5) + 1
    x, z = np.mgrid[:side, :side].reshape(2, -1) / side
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corners + np.array((0, 1, side, side, 1, side + 1))).reshape(-1, 3)
    points, normals = np.column_stack([x, np.sin(9 * x) * z / 9, z]), np.tile((0.0, 1.0, 0.0), (len(x), 1))
    return trimesh.Scene(trimesh.Trimesh(points, faces, vertex_normals=normals, process=False))


def town(nodes: int, meshes: int = 10) -> trimesh.Scene:
    """A tree of named nodes with ten children each, which take the meshes in turn."""
    scene, random = trimesh.Scene(), np.random.default_rng(0)
    for mesh in range(meshes):
        scene.geometry[f"box{mesh}"] = trimesh.creation.box(random.uniform(1, 2, 3))
    for node in range(nodes):
        parent = f"node{node // 10 - 1}" if node >= 10 else None
        matrix = trimesh.transformations.translation_matrix(random.normal(size=3))
        scene.graph.update(f"node{node}", parent, matrix=matrix, geometry=f"box{node % meshes}")
    return scene


CASES: dict[str, Callable[[], trimesh.Scene]] = {
    "1,000,000 triangles": lambda: terrain(1_000_000),
    "10,000,000 triangles": lambda: terrain(10_000_000),
    "10,000 nodes": lambda: town(10_000),
    "100,000 nodes": lambda: town(100_000),
    "1,000 nodes, each its own mesh": lambda: town(1_000, 1_000),
    "10,000 nodes, each its own mesh": lambda: town(10_000, 10_000),
}


def measure(main: vitrail.Main, path: Path) -> tuple[float, float, int]:
    """Our best time, trimesh's, and the most bytes that Python and NumPy held during one of our loads."""
    ours, theirs = [], []
    for _ in range(RUNS):
        gc.collect()
        start = time.perf_counter()
        with main.load_scene(path):
            main.rendering_server.force_sync()
            ours.append(time.perf_counter() - start)
        gc.collect()
        start = time.perf_counter()
        read = trimesh.load_scene(path, process=False)
        theirs.append(time.perf_counter() - start)
        del read
    tracemalloc.start()
    main.load_scene(path).free()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    main.rendering_server.force_sync()
    return min(ours), min(theirs), peak


def run() -> None:
    print(f"{'GLB':32} {'MB':>6} {'Vitrail ms':>11} {'trimesh ms':>11} {'ratio':>6} {'peak MB':>8}")
    with tempfile.TemporaryDirectory() as folder, vitrail.Main.setup(["--headless", *sys.argv[1:]]) as main:
        path = Path(folder, "model.glb")
        for name, make in CASES.items():
            size = path.write_bytes(trimesh.exchange.gltf.export_glb(make()))
            ours, theirs, peak = measure(main, path)
            times = f"{1e3 * ours:11.1f} {1e3 * theirs:11.1f} {ours / theirs:6.2f}"
            print(f"{name:32} {size / 1e6:6.1f} {times} {peak / 1e6:8.1f}", flush=True)


if __name__ == "__main__":
    run()
