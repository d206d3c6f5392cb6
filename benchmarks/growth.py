"""How Vitrail's time and memory grow with the work, and how much of a frame is Python's.

    python benchmarks/growth.py [--peer vitrail_gl]

Each scene is one of the workloads at another scale, drawn in a process of its own.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

import workloads
from run import STEADY_HEAP, peak_rss_mb
from workloads import LOOP, Scene


def objects(times: int) -> Scene:
    return replace(workloads.objects(), objects=workloads._scatter(1, 2000 * times, (26, 14, 4), moving=True))


def still_objects(times: int) -> Scene:
    """The world grows, and the view holds as many as before."""
    extent = 100 * times**0.5, 50 * times**0.5, 3
    return replace(workloads.static(), objects=workloads._scatter(2, 20_000 * times, extent, moving=False))


def sprites(times: int) -> Scene:
    scene = workloads.sprites()
    assert scene.sprites
    return replace(scene, sprites=replace(scene.sprites, centers=np.tile(scene.sprites.centers, (1, 1, times, 1))))


def views(times: int) -> Scene:
    scene = workloads.views()
    return replace(scene, cameras=scene.cameras * times)


SERIES: dict[str, tuple[Callable[[int], Scene], int, tuple[int, ...]]] = {  # a scene, its least count, the scales
    "objects": (objects, 2000, (1, 10, 100)),
    "still objects": (still_objects, 20_000, (1, 10, 50)),
    "one comes and goes": (still_objects, 20_000, (1, 10)),
    "lights": (lambda times: workloads.lights(40 * times), 40, (1, 10, 100)),
    "sprites": (sprites, 10_000, (1, 10, 100)),
    "views": (views, 64, (1, 10, 100)),
}


def measure(peer: str, scene: Scene, churn: bool) -> dict[str, float]:
    adapter = importlib.import_module(f"peers.{peer}").Adapter()
    adapter.build(scene)
    walls: list[float] = []
    own: list[float] = []
    while len(walls) < 5 or (sum(walls) < 2 and len(walls) < 200):
        wall, thread = time.perf_counter(), time.thread_time()
        if churn:  # leaving the scenario and joining it costs what freeing and creating do
            adapter.server.instance_set_scenario(adapter.objects[0], adapter.scenario if len(walls) % 2 else None)
        if scene.all_views:
            adapter.render_views(len(scene.cameras))
        else:
            adapter.update(len(walls) % LOOP)
            adapter.render()
        walls.append(time.perf_counter() - wall)
        own.append(time.thread_time() - thread)
    return {"frame": 1e3 * statistics.median(walls[2:]), "own": 1e3 * statistics.median(own[2:]), "rss": peak_rss_mb()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default="vitrail", help="a module in peers/")
    parser.add_argument("--series", nargs="+", default=list(SERIES), choices=list(SERIES))
    parser.add_argument("--times", type=int, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.times:
        name = args.series[0]
        print(json.dumps(measure(args.peer, SERIES[name][0](args.times), name == "one comes and goes")), flush=True)
        os._exit(0)

    print("| Series | Count | Frame, ms | Ratio | Python's thread, ms | Peak memory, MB |\n|---|--:|--:|--:|--:|--:|")
    for name in args.series:
        _, least, scales = SERIES[name]
        first = None
        for times in scales:
            command = [sys.executable, __file__, "--peer", args.peer, "--series", name, "--times", str(times)]
            output = subprocess.check_output(command, env=os.environ | STEADY_HEAP)
            frame, own, rss = json.loads(output.splitlines()[-1]).values()
            first = first or frame
            print(
                f"| {name} | {least * times:,} | {frame:,.1f} | {frame / first:.1f} | {own:,.1f} | {rss:,} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
