"""Time single `Renderer.submit` calls against one call with an array, and both against retained instances.

Each form draws the same 10,000 squares. The time runs from `begin_scene` to the return of `end_scene`, or for retained
instances from setting their transforms to having recorded the passes. The device's work is left out, being the same.
Flags go to `Main.setup`.
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
from pyglm import glm

import vitrail

COUNT, ROUNDS = 10_000, 30


def run(main: vitrail.Main) -> None:
    server, renderer = main.rendering_server, vitrail.Renderer(main)
    mesh, material = server.mesh_create(), server.material_create(unlit=True)
    server.mesh_add_surface_from_arrays(mesh, [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], [0, 1, 2, 0, 2, 3])
    transforms = np.tile(np.eye(4, dtype=np.float32), (COUNT, 1, 1))
    transforms[:, :2, 3] = np.random.default_rng(0).uniform(0, 99, (COUNT, 2))
    arrays, matrices = list(transforms), [glm.translate(tuple(each[:3, 3].tolist())) for each in transforms]
    camera = vitrail.Camera.from_bounds(0, 100, 0, 100)

    scenario, viewport, lens = server.scenario_create(), server.viewport_create(), server.camera_create(camera)
    instances = server.instances_create(mesh, scenario, transforms)
    server.instances_set_material_overrides(instances, material)
    server.viewport_set_size(viewport, *main.display_server.window_get_size())
    server.viewport_set_scenario(viewport, scenario)
    server.viewport_attach_camera(viewport, lens)

    def retained() -> None:
        server.instances_set_transforms(instances, transforms)
        server.viewport_draw(viewport)

    def at_once() -> None:
        with renderer.begin_scene(camera):
            renderer.submit(mesh, material, transforms)

    def singly(each: list[np.ndarray] | list[glm.mat4], color: tuple[float, ...] | None = None) -> None:
        with renderer.begin_scene(camera):
            for transform in each:
                renderer.submit(mesh, material, transform, color=color)

    forms: dict[str, Callable[[], None]] = {
        "retained instances": retained,
        "one array": at_once,
        "single NumPy matrices": lambda: singly(arrays),
        "single NumPy matrices, each with a colour": lambda: singly(arrays, (1.0, 0.5, 0.0)),
        "single PyGLM matrices": lambda: singly(matrices),
    }
    times: dict[str, list[float]] = {name: [] for name in forms}
    for _ in range(ROUNDS):
        for name, form in forms.items():
            start = time.thread_time()
            form()
            times[name].append(time.thread_time() - start)
            main.iteration()
            server.force_sync()

    print(f"{main.startup}\n{'':44} {'ms':>7} {'microseconds a call beyond the array':>38}")
    for name in forms:
        median = statistics.median(times[name])
        beyond = f"{(median - statistics.median(times['one array'])) / COUNT * 1e6:38.2f}" * name.startswith("single")
        print(f"{name:44} {1e3 * median:7.2f} {beyond}")
    server.free_rids([*instances, mesh, material, scenario, viewport, lens])


if __name__ == "__main__":
    with vitrail.Main.setup(["--headless", "--resolution", "256x256", *sys.argv[1:]]) as main:
        run(main)
