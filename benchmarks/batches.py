"""Models a second in a batch, with one worker and with two, and a worker's memory over 1,000 models.

The models are all different: spheres of 5,120 triangles with a 256 x 256 texture. Each gets 8 views of 256 x 256.
The memory is read from /proc, so this needs Linux. Flags go to `vitrail batch`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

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


def resident_mib(process: int | str) -> float:
    return int(Path(f"/proc/{process}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


def run(models: list[Path], out: Path, workers: int) -> list[tuple[float, float, float]]:
    """As each model is done: the time, and the memory of the batch's own process and of its largest worker."""
    flags = [f"--out={out}", "--views=8", "--resolution=256x256", f"--workers={workers}", "--quiet", *sys.argv[1:]]
    samples: list[tuple[float, float, float]] = []
    with subprocess.Popen([sys.executable, "-m", "vitrail", "batch", *models, *flags]) as batch:
        while batch.poll() is None:
            time.sleep(0.05)
            while len(samples) < len(models) and (out / f"{models[len(samples)].stem}_glb/transforms.json").exists():
                try:
                    lists = Path(f"/proc/{batch.pid}/task").glob("*/children")
                    children = [child for listed in lists for child in listed.read_text().split()]
                    samples.append((time.perf_counter(), resident_mib(batch.pid), max(map(resident_mib, children))))
                except (OSError, ValueError, IndexError):  # they have just ended
                    break
    if batch.returncode:
        sys.exit(batch.returncode)
    return samples


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        models = write_models(folder)
        for workers in (1, 2):
            start = time.perf_counter()
            times = [sample[0] for sample in run(models[:TIMED_MODELS], folder / f"timed{workers}", workers)]
            rate = (len(times) - 1 - WARM_UP) / (times[-1] - times[WARM_UP])
            print(
                f"{workers} worker(s): {rate:.1f} models a second; the first after {times[0] - start:.1f} s", flush=True
            )

        samples = run(models, folder / "all", 1)
        for done in (10, 100, 250, 500, 750, len(samples)):
            print(
                f"after {done:>4} models: batch {samples[done - 1][1]:.0f} MiB, worker {samples[done - 1][2]:.0f} MiB"
            )
        written = sum(path.stat().st_size for path in (folder / "all").rglob("*") if path.is_file())
        print(f"a model: {models[0].stat().st_size / 1e3:.0f} kB in, {written / MODELS / 1e3:.0f} kB out")
        start = time.perf_counter()
        run(models, folder / "all", 1)
        print(f"finding all {MODELS:,} up to date: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
