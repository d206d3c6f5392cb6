"""Models a second in a batch, with one worker and with two, and a worker's memory over 1,000 models.

The models are all different: spheres of 5,120 triangles with a 256 x 256 texture. Each gets 8 views of 256 x 256.
The memory is read from /proc, so this needs Linux. Flags go to `vitrail batch`.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from PIL import Image

MODELS, TIMED_MODELS, WARM_UP = 1000, 200, 20


def write_models(folder: Path) -> list[Path]:
    sphere, random = trimesh.creation.icosphere(4), np.random.default_rng(0)
    paths = [folder / f"{number:04}.glb" for number in range(MODELS)]
    for path in paths:
        image = Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8)).resize((256, 256))
        visual = trimesh.visual.TextureVisuals(uv=sphere.vertices[:, :2] / 2 + 0.5, image=image)
        points = sphere.vertices * random.uniform(0.5, 1, 3)
        mesh = trimesh.Trimesh(points, sphere.faces, vertex_normals=sphere.vertices, visual=visual, process=False)
        mesh.export(path)
    return paths


class Usage(NamedTuple):
    cpu: float  # seconds so far, of all threads
    mib: float  # resident


class Sample(NamedTuple):
    time: float
    batch: Usage
    worker: Usage  # the first


def usage_of(process: int | str) -> Usage:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    if not pages:
        raise ProcessLookupError(process)
    return Usage(ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGESIZE") / 2**20)


def run(models: list[Path], out: Path, workers: int) -> list[Sample]:
    """A sample as each model is done. The last few may be missing."""
    flags = [f"--out={out}", "--views=8", "--resolution=256x256", f"--workers={workers}", "--quiet", *sys.argv[1:]]
    samples: list[Sample] = []
    with subprocess.Popen([sys.executable, "-m", "vitrail", "batch", *models, *flags]) as batch:
        while batch.poll() is None:
            time.sleep(0.05)
            while len(samples) < len(models) and (out / f"{models[len(samples)].stem}_glb/transforms.json").exists():
                try:
                    lists = Path(f"/proc/{batch.pid}/task").glob("*/children")
                    children = [child for listed in lists for child in listed.read_text().split()]
                    samples.append(Sample(time.perf_counter(), usage_of(batch.pid), usage_of(children[0])))
                except (OSError, IndexError):  # they have just ended
                    break
    if batch.returncode:
        sys.exit(batch.returncode)
    return samples


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        models = write_models(folder)
        for workers in (1, 2):
            samples = run(models[:TIMED_MODELS], folder / f"timed{workers}", workers)[WARM_UP:]
            rate = (len(samples) - 1) / (samples[-1].time - samples[0].time)
            print(f"--workers {workers}: {rate:.1f} models a second", flush=True)

        samples = run(models, folder / "all", 1)
        for done in (10, 100, 250, 500, 750, len(samples)):
            _, batch, worker = samples[done - 1]
            print(f"after {done:>4} models: batch {batch.mib:.0f} MiB, worker {worker.mib:.0f} MiB")
        first, last, each = samples[WARM_UP], samples[-1], 1e3 / (len(samples) - 1 - WARM_UP)
        batch_ms, worker_ms = each * (last.batch.cpu - first.batch.cpu), each * (last.worker.cpu - first.worker.cpu)
        print(f"CPU for a model: batch {batch_ms:.1f} ms, worker {worker_ms:.0f} ms")
        written = sum(path.stat().st_size for path in (folder / "all").rglob("*") if path.is_file())
        print(f"a model: {models[0].stat().st_size / 1e3:.0f} kB in, {written / MODELS / 1e3:.0f} kB out")
        start = time.perf_counter()
        run(models, folder / "all", 1)
        print(f"finding all {MODELS:,} up to date: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
