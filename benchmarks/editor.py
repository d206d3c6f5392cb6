"""What the editor costs: while idle, and for a frame of panels with few nodes and with 100,000.

Run it on a desktop, or under `xvfb-run`. Other arguments go to Vitrail, as in `--rendering-driver opengl3`.
"""

import os
import statistics
import sys
import tempfile
import time

import numpy as np

import vitrail

IDLE_SECONDS = 10


def crowd(main: vitrail.Main, count: int) -> None:
    scene, side = main.create_scene(), int(count**0.5) + 1
    places = np.tile(np.eye(4), (count - 1, 1, 1))
    places[:, 0, 3], places[:, 2, 3] = np.divmod(np.arange(1, count), side)
    scene.add_copies(scene.add_mesh(np.eye(3) * 0.8, name="Triangle"), places)
    main.show_scene(scene)
    vitrail.Editor.of(main).selection = scene.nodes[count // 2]


def run_for(main: vitrail.Main, seconds: float) -> float:
    """The share of a core that the process took, with all its threads."""
    start, spent = time.perf_counter(), time.process_time()
    while time.perf_counter() < start + seconds:
        main.iteration()
    return (time.process_time() - spent) / (time.perf_counter() - start)


def frame_of_panels(main: vitrail.Main) -> float:
    def once() -> float:
        vitrail.ImGuiLayer.of(main).wake()
        spent = time.thread_time()
        main.iteration()
        return time.thread_time() - spent

    return statistics.median(once() for _ in range(100))


def measure() -> None:
    with vitrail.Main.setup(["--editor", *sys.argv[1:]]) as main:
        print(main.startup)
        view = vitrail.Editor.of(main).scene_view
        for count in (100, 100_000):
            crowd(main, count)
            for _ in range(5):
                main.iteration()
            run_for(main, 2)
            pictures, share = view.pictures_drawn, run_for(main, IDLE_SECONDS)
            redrawn, panels = view.pictures_drawn - pictures, frame_of_panels(main)
            print(f"{count:>7,} nodes: idle {share:.1%} of a core, {redrawn} redraws; panels {1e3 * panels:.2f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["XDG_CONFIG_HOME"]:  # for the default layout
        measure()
