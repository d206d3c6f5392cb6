"""Many small worlds beside `mujoco.Renderer`, in CPU time for each view.

    pip install mujoco && pip install --no-deps dm_control
    python benchmarks/worlds.py [--models FOLDER] [--pictures FILE] [--rendering-driver opengl3]

The models are dm_control's Jaco arm and walker. A frame takes the poses of each world's `MjData`, draws 64 x 64 pixels
without MSAA, and reads the colours back. Every frame has other poses than the last. The two renderers take turns.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import vitrail

os.environ.setdefault("MUJOCO_GL", "egl")
import mujoco

SIDE = 64
SHOWN = 6  # worlds in the pictures
GREY, RED = (0.5, 0.55, 0.6, 1), (0.8, 0.2, 0.1, 1)
Draw = Callable[[list[mujoco.MjData]], np.ndarray]


class Case(NamedTuple):
    name: str
    model: mujoco.MjModel
    pose: np.ndarray  # about which the worlds scatter
    camera: str


def jaco(models: Path) -> mujoco.MjModel:
    """The arm with its hand, over a floor and a box, under a sun."""
    arm, hand = (
        mujoco.MjSpec.from_file(str(models / f"third_party/kinova/jaco_{part}.xml")) for part in ("arm", "hand")
    )
    hand.body("hand").add_camera(name="wrist", pos=(0, 0.1, -0.03), quat=(0.98, -0.2, 0, 0), fovy=70)
    arm.attach(hand, site=arm.site("wristsite"), prefix="hand/")
    world, kinds = arm.worldbody, mujoco.mjtGeom
    floor, red = (arm.add_material(name=name, rgba=rgba).name for name, rgba in (("floor", GREY), ("red", RED)))
    world.add_geom(type=kinds.mjGEOM_PLANE, size=(2, 2, 0.1), material=floor)
    world.add_geom(type=kinds.mjGEOM_BOX, size=(0.03, 0.03, 0.03), pos=(0, -0.4, 0.03), material=red)
    world.add_light(type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, pos=(-0.8, -0.6, 2.3), dir=(0.4, 0.3, -1))
    world.add_camera(name="front", pos=(1.0, -0.9, 0.8), xyaxes=(0.6, 0.8, 0, -0.3, 0.22, 0.93))
    return arm.compile()


def cases(models: Path) -> Iterator[Case]:
    arm, reaching = jaco(models), np.array((4.7, 2.9, 1.0, 4.2, 1.4, 0, 0.5, 0.5, 0.5))
    yield Case("Jaco's wrist camera", arm, reaching, "hand/wrist")
    yield Case("Jaco from the front", arm, reaching, "front")
    walker = mujoco.MjModel.from_xml_path(str(models / "suite/walker.xml"))
    yield Case("Walker", walker, walker.qpos0, "side")


def scattered(case: Case, count: int, seed: int) -> list[mujoco.MjData]:
    random, datas = np.random.default_rng(seed), [mujoco.MjData(case.model) for _ in range(count)]
    for data in datas:
        data.qpos[:] = case.pose + random.uniform(-0.25, 0.25, case.model.nq)
        for step in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_camlight:
            step(case.model, data)
    return datas


def with_mujoco(renderer: mujoco.Renderer, camera: str) -> Draw:
    """Without the floor's reflection, which Vitrail does not draw."""
    renderer.scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False

    def draw(datas: list[mujoco.MjData]) -> np.ndarray:
        pictures = np.empty((len(datas), SIDE, SIDE, 3), np.uint8)
        for data, picture in zip(datas, pictures, strict=True):
            renderer.update_scene(data, camera)
            renderer.render(out=picture)
        return pictures

    return draw


def with_vitrail(sim: vitrail.MujocoScene, camera: str) -> Draw:
    def draw(datas: list[mujoco.MjData]) -> np.ndarray:
        sim.update(datas)
        return sim.render(camera, size=(SIDE, SIDE), msaa=1).color[..., :3]

    return draw


def cpu_ms(draw: Draw, frames: list[list[mujoco.MjData]]) -> float:
    """For each view, on all threads."""
    start = time.process_time()
    for datas in frames:
        draw(datas)
    return 1e3 * (time.process_time() - start) / sum(map(len, frames))


def measure(main: vitrail.Main, case: Case, shadows: bool, worlds: int, rounds: int) -> tuple[str, np.ndarray]:
    """A row of the table, and both renderers' pictures. MuJoCo takes one view at a time anyway, so it draws fewer."""
    case.model.vis.quality.offsamples, case.model.light_castshadow[:] = 0, shadows
    steps = [scattered(case, worlds, seed) for seed in range(2)]
    singles = [[data] for data in steps[0][: 4 if shadows else 64]]
    with (
        mujoco.Renderer(case.model, SIDE, SIDE) as renderer,
        vitrail.MujocoScene(main, case.model, worlds=worlds) as many,
        vitrail.MujocoScene(main, case.model) as one,
    ):
        theirs = with_mujoco(renderer, case.camera)
        stacked, alone = (with_vitrail(sim, case.camera) for sim in (many, one))
        pictures = np.vstack([np.hstack(each[:SHOWN]) for each in (theirs(steps[0][:SHOWN]), stacked(steps[0]))])
        bases = [cpu_ms(theirs, singles)]
        ratios = []
        for draw, frames in (stacked, [[steps[1]], [steps[0]]]), (alone, [singles]):
            if draw is alone:
                cpu_ms(alone, singles)  # to compile its shaders, as the pictures did for the others
            times = [(cpu_ms(draw, frames[nth % len(frames)]), cpu_ms(theirs, singles)) for nth in range(rounds)]
            bases += [base for _, base in times]
            ratios.append(f"{statistics.median(ours / base for ours, base in times):.2f}")
    cells = case.name, "yes" if shadows else "no", f"{statistics.median(bases):.2f}", *ratios
    return f"| {' | '.join(cells)} |", pictures


def main() -> None:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--models", type=Path, help="dm_control's folder; by default, the installed package's")
    parser.add_argument("--worlds", type=int, default=256)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pictures", type=Path, help="save MuJoCo's and Vitrail's in turn, in this image")
    options, flags = parser.parse_known_args()
    installed = importlib.util.find_spec("dm_control")
    if not (models := options.models or (installed and installed.origin and Path(installed.origin).parent)):
        parser.error("dm_control is not installed. Run `pip install --no-deps dm_control`, or pass --models.")

    print(f"| Model | Shadows | MuJoCo, ms | {options.worlds} worlds | One view alone |\n|---|---|--:|--:|--:|")
    sheet = []
    with vitrail.Main.setup(["--headless", *flags]) as app:
        for case in cases(models):
            for shadows in False, True:
                row, pictures = measure(app, case, shadows, options.worlds, options.rounds)
                print(row, flush=True)
                sheet.append(pictures)
    if options.pictures:
        Image.fromarray(np.vstack(sheet)).save(options.pictures)


if __name__ == "__main__":
    main()
