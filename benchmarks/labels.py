"""The cost of ground truth: each output beside depth, and `annotate` beside a render for each node."""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np

import vitrail

SIZE = 640, 480


def milliseconds(work: Callable[[], object], move: Callable[[], None], repeats: int = 5) -> float:
    """The median, after a first run that compiles. The scene changes before each, so that none is replayed."""
    times = []
    for _ in range(repeats + 1):
        move()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def measure(main: vitrail.Main, count: int) -> None:
    random, camera = np.random.default_rng(0), vitrail.Camera.look_at((0, 0, 9), (0, 0, 0))
    with main.create_scene() as scene:
        ball = scene.add_sphere(2 / count**0.5, segments=12)
        nodes = scene.add_copies(ball, np.tile(np.eye(4), (count, 1, 1)))
        ball.free()
        then = scene.snapshot(camera)

        def move() -> None:
            nodes.positions = random.uniform(-3, 3, (count, 3))

        def each_alone() -> None:
            for index in range(sample):
                nodes.visible = np.arange(count) == index
                scene.render(camera, size=SIZE, outputs=("id",))
            nodes.visible = True

        row = [f"{count:,}"]
        for output in ("depth", "face", "object_position", "flow"):
            options = {"size": SIZE, "outputs": (output,), "flow_to": then if output == "flow" else None}
            row.append(f"{milliseconds(lambda options=options: scene.render(camera, **options), move):.0f}")
        row.append(f"{milliseconds(lambda: scene.annotate(camera, nodes, size=SIZE).visible_shares, move):.0f}")
        sample = min(count, 20)
        row.append(f"{milliseconds(each_alone, move, 3) * count / sample:,.0f}")
        print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to Vitrail.")
    parser.add_argument("--counts", type=int, nargs="+", default=[10, 1000])
    arguments, flags = parser.parse_known_args()
    with vitrail.Main.setup(["--headless", "--quiet", *flags]) as main:
        print("| Nodes | `depth` | `face` | `object_position` | `flow` | `annotate` | A render for each node |")
        for count in arguments.counts:
            measure(main, count)
