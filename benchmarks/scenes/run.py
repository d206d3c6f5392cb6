"""Time scenes of the kinds that users bring, through the harness in the folder above.

town         frames of a glTF file with 301 materials and 903 textures, from a moving camera
crowd        frames of 100 skinned characters, posed anew for each
foxes        frames of 1,000 copies of --fox, each with its own player, clip and time
lights4096   frames of the `lights` scene under 4,096 small moving lights
model_cold   process start to the first picture of --model, with no cache of Vitrail's or Mesa's
model_warm   the same, with both caches filled
default_cold, default_warm   as those two, but Vitrail draws its default picture: the studio's light and 4x MSAA

Run it with Vitrail's Python. Otherwise every renderer draws under one sun, without MSAA or an environment.
"""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import run as harness  # noqa: E402
import workloads  # noqa: E402
from workloads import F32, LOOP, Camera, Sun  # noqa: E402

harness.HERE = HERE  # so that its workers start in this script

GLTF_PEERS = ["vitrail", "threepp", "pygfx", "panda3d"]
LIGHT_PEERS = ["vitrail", "floor", "open3d"]  # threepp spends gigabytes on a shader for so many, and then draws black
FRAMES = ["town", "crowd", "foxes", "lights4096"]
STARTS = ["model_cold", "model_warm", "default_cold", "default_warm"]


@dataclass(frozen=True)
class ModelScene(workloads.Scene):
    path: Path = Path()
    animated: bool = False  # frame N shows the first animation at N / LOOP seconds


@dataclass(frozen=True)
class CrowdScene(ModelScene):
    """A copy of `path` at each place. Each loops its clip once a second, and starts `phases` of the way through."""

    places: F32 = field(default_factory=lambda: np.zeros((0, 3), np.float32))
    clips: tuple[int, ...] = ()
    phases: tuple[float, ...] = ()
    merged: Path = Path()  # all copies in one file with an animation each, for renderers that cannot copy a skin


def describe(workload: str, out: Path) -> workloads.Scene:
    if workload == "town":
        turns = np.linspace(0, 2 * np.pi, LOOP, endpoint=False).tolist()
        cameras = [Camera((62 * np.sin(turn), 34, 62 * np.cos(turn)), (0, -8, 0)) for turn in turns]
        return ModelScene((1280, 720), cameras, sun=Sun(), path=out / "town.glb")
    if workload == "crowd":
        return ModelScene(cameras=[Camera((5, 7, 14), (0, 0, 1))], sun=Sun(), path=out / "crowd.glb", animated=True)
    if workload == "foxes":
        random, spots = np.random.default_rng(11), np.indices((40, 1, 25)).reshape(3, -1).T - (19.5, 0, 12)
        return CrowdScene(
            cameras=[Camera((0, 2300, 3500), (0, 0, 500), near=100, far=10_000)],
            sun=Sun(),
            path=out / "fox.glb",
            places=(spots * (90, 0, 170)).astype(np.float32),
            clips=tuple(random.integers(3, size=len(spots)).tolist()),
            phases=tuple(random.random(len(spots)).tolist()),
            merged=out / "foxes.glb",
        )
    if workload == "lights4096":
        # Nearer the floor and shorter, so that as many reach a point as in `lights`, and as brightly.
        scene = workloads.lights(4096)
        assert scene.lights
        low = scene.lights.positions * np.float32((1, 0.25, 1))
        return replace(scene, lights=replace(scene.lights, positions=low, intensity=0.125, range=0.75))
    model = json.loads((out / "model.json").read_text())
    return ModelScene(cameras=[Camera(**model["camera"])], sun=Sun(), path=Path(model["path"]))


def work(peer: str, workload: str, stem: str, seconds: float, started: float) -> None:
    if peer == "floor":
        from peers import floor

        floor.MAX_PER_TILE = 512  # only the size of its table: the shader reads as many as a tile has
    name = "first_frame" if workload in STARTS else workload  # the harness stops that one after a picture
    workloads.WORKLOADS[name] = lambda: describe(workload, Path(stem).parent)
    adapter = peer + {"lights4096": "", "foxes": "_crowd"}.get(workload, "_gltf")
    if peer == "vitrail" and workload.startswith("default"):
        adapter = "vitrail_default"
    harness.worker(adapter, name, Path(stem), seconds, started)


def prepare(workload: str, args: argparse.Namespace) -> None:
    import models

    import vitrail

    if workload in ("town", "crowd"):
        getattr(models, workload)().save(args.out / f"{workload}.glb")
    elif workload == "foxes":
        scene = describe(workload, args.out)
        assert isinstance(scene, CrowdScene)
        scene.path.write_bytes(args.fox.read_bytes())
        scene.merged.write_bytes(models.merged_copies(args.fox.read_bytes(), scene.places, scene.clips))
    elif workload in STARTS:
        with vitrail.Main.setup(["--headless"]) as main, main.load_scene(args.model) as scene:
            view, target = scene.frame_camera(16 / 9), np.mean(scene.bounds, axis=0)
        camera = {"eye": view.position.tolist(), "target": target.tolist(), "near": view.near, "far": view.far}
        (args.out / "model.json").write_text(json.dumps({"path": str(args.model.resolve()), "camera": camera}))


def measure(peer: str, workload: str, args: argparse.Namespace) -> harness.Result:
    if workload in FRAMES:
        return harness.launch(peer, workload, args)
    cold, runs = workload.endswith("cold"), []
    for _ in range(harness.FIRST_FRAME_RUNS + (not cold)):
        with tempfile.TemporaryDirectory() as empty:
            before = os.environ.copy()
            os.environ.update({"VITRAIL_CACHE_DIR": empty, "MESA_SHADER_CACHE_DISABLE": "true"} if cold else {})
            runs.append(harness.launch(peer, workload, args))
            os.environ.clear()
            os.environ.update(before)
        if runs[-1]["status"] != "ok":
            return runs[-1]
    seconds = statistics.median(run["first_frame_s"] for run in runs[-harness.FIRST_FRAME_RUNS :])
    return {**runs[-1], "median_ms": round(1e3 * seconds)}


def main() -> None:
    if sys.argv[1:2] == ["--worker"]:
        work(*json.loads(sys.argv[2]))
        os._exit(0)  # teardown is not measured, and some renderers crash in it

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("venvs", type=Path, help="folder given to setup.sh")
    parser.add_argument("--model", type=Path, help="a .glb file; without one, the four start-up workloads are left out")
    parser.add_argument("--fox", type=Path, help="Khronos's sample Fox.glb; without it, foxes is left out")
    parser.add_argument("--out", type=Path, default=Path("results"))
    parser.add_argument(
        "--peers", nargs="+", help="those that suit a workload, unless given; the first is the reference"
    )
    parser.add_argument("--workloads", nargs="+", default=FRAMES + STARTS, choices=FRAMES + STARTS)
    parser.add_argument("--seconds", type=float, default=3.0, help="timed span of each run")
    parser.add_argument("--rounds", type=int, default=1, help="alternate the renderers this often; the fastest counts")
    parser.add_argument("--timeout", type=float, default=150.0, help="limit for each run, in seconds")
    args = parser.parse_args()
    args.venvs, args.out = args.venvs.resolve(), args.out.resolve()
    args.out.mkdir(parents=True, exist_ok=True)

    results = []
    files = {"foxes": args.fox, **dict.fromkeys(STARTS, args.model)}
    for workload in [name for name in args.workloads if files.get(name, True)]:
        prepare(workload, args)
        peers = args.peers or (LIGHT_PEERS if workload == "lights4096" else GLTF_PEERS)
        rounds = [[measure(peer, workload, args) for peer in peers] for _ in range(args.rounds)]
        row = [harness.fastest(runs) for runs in zip(*rounds, strict=True)]
        if not workload.startswith("default"):  # whose pictures differ by design
            harness.compare(row, args.out)
        results += row
        print(harness.report(row, peers, [workload]), flush=True)
    (args.out / "scenes.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
