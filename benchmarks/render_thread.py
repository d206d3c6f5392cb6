"""Time a frame whose update lasts as long as its drawing, with and without the render thread.

"serial" waits for each frame's drawing before the next update, as a read-back would. The update is plain Python, which
holds the interpreter's lock, or a native call, which lets go of it. Flags go to `Main.setup`. On Mesa's software
drivers, `LP_NUM_THREADS=0` keeps the drawing to one core, so that a second is free for the update.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import trimesh

import vitrail

FRAMES, ROUNDS = 20, 3
MESHES, COPIES = 20, 25
ANGLES = np.linspace(0, 1, 100_000)
UPDATES: dict[str, Callable[[], object]] = {"Python": lambda: sum(range(1000)), "native": lambda: np.sin(ANGLES)}


def start(thread: str) -> vitrail.Main:
    main = vitrail.Main.setup(["--headless", "--resolution", "640x480", "--render-thread", thread, *sys.argv[1:]])
    scene, random, ball = main.create_scene(), np.random.default_rng(0), trimesh.creation.icosphere(2)
    for _ in range(MESHES):
        places = np.tile(np.eye(4), (COPIES, 1, 1))
        places[:, :3, 3] = random.uniform(-15, 15, (COPIES, 3))
        node = scene.add_mesh(ball.vertices * random.uniform(0.5, 1, 3), ball.faces, base_color=random.random(3))
        scene.add_copies(node, places)
    main.show_scene(scene)
    main.iteration()
    return main


def seconds_each(work: Callable[[], object], count: int, finish: Callable[[], object] = lambda: None) -> float:
    finish()
    began = time.perf_counter()
    for _ in range(count):
        work()
    finish()
    return (time.perf_counter() - began) / count


def frame_time(main: vitrail.Main, update: Callable[[], object], repeats: int, *, serial: bool = False) -> float:
    def frame() -> None:
        for _ in range(repeats):
            update()
        main.iteration()
        if serial:
            main.rendering_server.force_sync()

    return seconds_each(frame, FRAMES, main.rendering_server.force_sync)


def run() -> None:
    with start("safe") as safe, start("separate") as separate:
        drawing = statistics.median(frame_time(safe, print, 0, serial=True) for _ in range(ROUNDS))
        print(f"{safe.startup}\n{os.cpu_count()} cores; drawing takes {1e3 * drawing:.2f} ms")
        print(f"{'update':8}{'serial ms':>11}{'safe ms':>11}{'separate ms':>13}{'/ serial':>10}{'/ safe':>8}")
        for name, update in UPDATES.items():
            repeats = max(round(drawing / seconds_each(update, 200)), 1)
            runs = (safe, True), (safe, False), (separate, False)
            rounds = [[frame_time(main, update, repeats, serial=wait) for main, wait in runs] for _ in range(ROUNDS)]
            serial, plain, threaded = 1e3 * np.median(rounds, axis=0)
            print(
                f"{name:8}{serial:11.2f}{plain:11.2f}{threaded:13.2f}{threaded / serial:10.2f}{threaded / plain:8.2f}"
            )


if __name__ == "__main__":
    run()
