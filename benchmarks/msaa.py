"""What anti-aliasing costs on the system's Mesa and on the current one, which `scripts/with-driver mesa` fetches.

    python benchmarks/msaa.py [--rendering-driver opengl3] [--model FILE]

The figures are a frame's least CPU time over all threads. "Early" is without `drivers/late_depth.py`, and "2 x 2" is
supersampling: twice the size without MSAA, not shrunk. The last row is the root mean square error of alpha, against
exact coverage, along a nearly horizontal edge.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from vitrail.drivers import late_depth

import vitrail
from workloads import torus

WITH_DRIVER = Path(__file__).resolve().parents[1] / "scripts" / "with-driver"
QUAD, QUAD_FACES = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], float), np.array([(0, 1, 2), (0, 2, 3)])
WAYS = {"Early": (4, 1), "Default": (4, 1), "2 x 2": (1, 2)}  # samples and scale


def scenes(app: vitrail.Main, model: str | None) -> dict[str, tuple[vitrail.Scene, tuple[int, int]]]:
    dense, medium, layers = app.create_scene(), app.create_scene(), app.create_scene()
    for scene, mesh in ((dense, torus(1.0, 0.4, 400, 200)), (medium, torus(1.0, 0.4, 100, 50))):
        scene.add_mesh(mesh.positions, mesh.triangles, normals=mesh.normals)
    for layer in range(8):
        layers.add_mesh(QUAD - (0, 0, layer / 100), QUAD_FACES)
    return {
        "160,000 triangles, 256 x 192": (dense, (256, 192)),
        **({f"{Path(model).stem}, 256 x 192": (app.load_scene(model), (256, 192))} if model else {}),
        "10,000 triangles, 640 x 480": (medium, (640, 480)),
        "8 large quads, one behind another": (layers, (640, 480)),
    }


def edge_error(app: vitrail.Main, samples: int, scale: int) -> float:
    """The edge rises by one pixel over the picture's width, within one row."""
    width, scene = 256, app.create_scene()
    corners = np.array([(-width / 2, 0, -1), (width / 2, 0, -1), (width / 2, 1, -1)])
    scene.add_mesh(corners, [(0, 1, 2)])
    camera = vitrail.Camera.orthographic(np.eye(4), height=2)
    alpha = scene.render(camera, size=(width * scale, 2 * scale), msaa=samples).color[:scale, :, 3] / 255
    drawn = alpha.reshape(scale, width, scale).mean(axis=(0, 2))
    return float(np.sqrt(np.mean(np.square(drawn - (np.arange(width) + 0.5) / width))))


def work(driver: str, way: str, model: str | None) -> dict[str, float]:
    if way == "Early":
        late_depth.suits = lambda _: False
    (samples, scale), results = WAYS[way], {}
    with vitrail.Main.setup(["--headless", "--quiet", "--rendering-driver", driver, "--no-fallback"]) as app:
        for name, (scene, (width, height)) in scenes(app, model).items():
            times: list[float] = []
            while len(times) < 2 or sum(times[1:]) < 0.5:
                start = time.process_time()
                scene.render(size=(width * scale, height * scale), msaa=samples)
                times.append(time.process_time() - start)
            results[name] = round(1e3 * min(times))
        return results | {"Error along an edge": round(edge_error(app, samples, scale), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rendering-driver", default="vulkan")
    parser.add_argument("--model", help="a dense model to draw as well")
    parser.add_argument("--rounds", type=int, default=1, help="alternate the columns this often; the fastest counts")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker:
        return print(json.dumps(work(args.rendering_driver, args.worker, args.model)))

    def run(way: str, *prefix: str | Path) -> dict[str, float]:
        return json.loads(subprocess.check_output([*prefix, sys.executable, *sys.argv, "--worker", way]))

    runs = {f"System, {way.lower()}": (way,) for way in ("Early", "Default")}
    runs |= {f"Current, {way.lower()}": (way, WITH_DRIVER, "mesa") for way in WAYS}
    rounds = [{name: run(*words) for name, words in runs.items()} for _ in range(args.rounds)]
    columns = {name: {row: min(each[name][row] for each in rounds) for row in rounds[0][name]} for name in runs}
    print(f"| CPU ms | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for row in columns["System, default"]:
        print(f"| {row} | {' | '.join(f'{column[row]:,}' for column in columns.values())} |")


if __name__ == "__main__":
    main()
