"""How near MujocoScene comes to `mj_ray` and to `mujoco.Renderer`, and what `update` costs.

MUJOCO_GL=egl python benchmarks/mujoco_agreement.py walker.xml humanoid.xml
"""

import sys
import time
import timeit
from pathlib import Path

import mujoco
import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import vitrail

WIDTH, HEIGHT, WORLDS = 320, 240, 256


def cast(model: mujoco.MjModel, data: mujoco.MjData, camera: vitrail.Camera) -> np.ndarray:
    """The id and the depth that MuJoCo's ray finds through each pixel."""
    pixels = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1).reshape(-1, 2)
    starts, ends = (camera.unproject(pixels, np.full(len(pixels), depth)) for depth in (0, 1))
    geom, groups, hits = np.zeros(1, np.int32), mujoco.MjvOption().geomgroup, []
    for start, end in zip(starts, ends, strict=True):
        depth = mujoco.mj_ray(model, data, start, end - start, groups, True, -1, geom)
        hits.append((geom[0] + 1, depth))
    return np.transpose(hits).reshape(2, HEIGHT, WIDTH)


def update_milliseconds(sim: vitrail.MujocoScene, data: object) -> float:
    return 1e3 * min(timeit.repeat(lambda: sim.update(data), timer=time.thread_time, number=1, repeat=30))


def compare(main: vitrail.Main, path: str) -> None:
    model, options = mujoco.MjModel.from_xml_path(path), mujoco.MjvOption()
    datas, camera = [mujoco.MjData(model) for _ in range(WORLDS)], 0 if model.ncam else -1
    options.sitegroup[:] = 0
    for data in datas:
        mujoco.mj_forward(model, data)
    with mujoco.Renderer(model, HEIGHT, WIDTH) as renderer:
        renderer.update_scene(data, camera, options)
        theirs = renderer.render().astype(int)
    with vitrail.MujocoScene(main, model) as one, vitrail.MujocoScene(main, model, worlds=WORLDS) as many:
        costs = update_milliseconds(one, data), update_milliseconds(many, datas)
        frame = one.render(camera, size=(WIDTH, HEIGHT), outputs=("color", "depth", "id"))
    ids, depths = cast(model, data, frame.camera)
    errors = abs(frame.depth / depths - 1)[(ids == frame.id) & (ids > 0)]
    figures = f"{np.mean(ids == frame.id):.2%} | {np.quantile(errors, 0.99):.0e}"
    print(f"| {Path(path).stem} | {figures} | {abs(theirs - frame.color[..., :3]).mean():.1f} |", end=" ")
    print(f"{costs[0]:.1f} | {costs[1]:.1f} |")


if __name__ == "__main__":
    with vitrail.Main.setup(["--headless"]) as main:
        for path in sys.argv[1:]:
            compare(main, path)
