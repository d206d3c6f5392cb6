"""What a lens costs: its frame time, as a multiple of a pinhole's with the same K.

    python benchmarks/lenses.py [--rendering-driver opengl3]

The camera moves, so that no frame is replayed.
"""

from __future__ import annotations

import statistics
import sys
import time
from dataclasses import replace
from typing import Any

import numpy as np

import vitrail

SIZE, FRAMES = (640, 480), 9


def calibrated(focal: float, **lens: Any) -> vitrail.Camera:
    return vitrail.Camera.from_intrinsics([[focal, 0, 319.5], [0, focal, 239.5], [0, 0, 1]], np.eye(4), SIZE, **lens)


CAMERAS = {
    "pinhole": calibrated(500),
    "mild distortion": calibrated(500, distortion=(-0.05, 0.01, 0.001, 0.001)),
    "strong barrel": calibrated(500, distortion=(-0.3, 0.1, 0.001, 0.001)),
    "fisheye of 180 degrees": calibrated(640 / np.pi, model="fisheye"),
    "panorama of 768x384": vitrail.Camera.equirectangular(np.eye(4), (768, 384)),
}


def seconds(scene: vitrail.Scene, lens: vitrail.Camera, outputs: tuple[str, ...]) -> float:
    times = []
    for turn in np.linspace(0, 1, FRAMES):
        pose = vitrail.Camera.look_at((4 * np.sin(turn), 1.5, 4 * np.cos(turn)), (0, 0, 0)).transform
        start = time.perf_counter()
        scene.render(replace(lens, transform=pose), outputs=outputs)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


with vitrail.Main.setup(["--headless", *sys.argv[1:]]) as main:
    scene = main.create_scene()
    scene.add_plane((20, 20))
    for place in np.random.default_rng(0).uniform((-6, 0, -6), (6, 1, 6), (100, 3)):
        scene.add_sphere(0.3).position = place
    for outputs in ("color",), ("depth", "id"):
        times = {name: seconds(scene, camera, outputs) for name, camera in CAMERAS.items()}
        for name, taken in times.items():
            print(f"{' and '.join(outputs):14}{name:26}{1000 * taken:7.1f} ms {taken / times['pinhole']:5.1f}x")
