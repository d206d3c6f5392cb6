"""Traced light beside Mitsuba 3: the score for some numbers of samples, and the time to a good one.

    pip install mitsuba flip-evaluator
    python benchmarks/light.py PANORAMAS REFERENCES [--samples 256] [--rendering-driver opengl3]

PANORAMAS is a folder with lightroom_14b.hdr and noon_grass_1k.hdr. REFERENCES keeps Mitsuba's pictures of the
scenes; those that are missing are made, which takes minutes each. The score is the mean LDR FLIP error.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import flip_evaluator
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import vitrail
from light_scenes import FOV_Y, SCENES, SIZE, Scene

GOOD_MEAN, GOOD_WORST, REFERENCE_SAMPLES = 0.06, 0.09, 4096
OUR_LADDER, MITSUBA_LADDER = (4, 6, 8, 12, 16, 32), (25, 36, 49, 64, 100)  # its sampler wants squares

Draw = Callable[[Scene, int], NDArray[np.uint8]]


def mitsuba(variant: str, panoramas: Path, scene: Scene, samples: int) -> NDArray[np.uint8]:
    import mitsuba as mi

    mi.set_variant(variant)
    mi.set_log_level(mi.LogLevel.Error)
    transform = mi.ScalarTransform4f()

    def rgb(value: Any) -> dict[str, Any]:
        return {"type": "rgb", "value": value}

    film = {"type": "hdrfilm", "width": SIZE[0], "height": SIZE[1], "rfilter": {"type": "box"}}
    lens = {"fov": FOV_Y, "fov_axis": "y", "to_world": transform.look_at(scene.eye, scene.target, (0, 1, 0))}
    world: dict[str, Any] = {
        "type": "scene",
        "integrator": {"type": "path", "max_depth": -1},
        "sensor": {"type": "perspective", "film": film, "sampler": {"type": "multijitter"}, **lens},
    }
    for number, part in enumerate(scene.parts):
        surface: dict[str, Any] = {"type": "diffuse", "reflectance": rgb(part.color)}
        if part.metal_roughness is not None:
            surface = {"type": "principled", "base_color": rgb(part.color), "metallic": 1.0}
            surface["roughness"] = part.metal_roughness
        properties = mi.Properties()
        properties["bsdf"] = mi.load_dict(surface)
        if any(part.emissive):
            properties["emitter"] = mi.load_dict({"type": "area", "radiance": rgb(part.emissive)})
        positions, normals, triangles = part.mesh
        mesh = mi.Mesh(f"part{number}", len(positions), len(triangles), props=properties, has_vertex_normals=True)
        arrays = mi.traverse(mesh)
        arrays["vertex_positions"], arrays["faces"] = positions.ravel(), triangles.ravel()
        arrays.update()
        arrays["vertex_normals"] = normals.ravel()
        arrays.update()
        world[f"part{number}"] = mesh
    for number, (place, candela) in enumerate(scene.lamps):
        world[f"lamp{number}"] = {"type": "point", "position": place, "intensity": rgb(candela)}
    if scene.environment:  # Mitsuba puts the middle of a panorama at +Z, and glTF viewers at +X
        turned = transform.rotate((0, 1, 0), 90)
        world["sky"] = {"type": "envmap", "filename": str(panoramas / scene.environment), "to_world": turned}
    light = np.clip(np.array(mi.render(mi.load_dict(world), spp=samples)) * scene.exposure, 0, 1)
    return np.round(255 * np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)).astype(
        np.uint8
    )


def ours(main: vitrail.Main, panoramas: Path, scene: Scene, samples: int) -> NDArray[np.uint8]:
    with main.create_scene() as built:
        for part in scene.parts:
            positions, normals, triangles = part.mesh
            matt = {"roughness": 1.0, "specular": 0.0}
            finish = matt if part.metal_roughness is None else {"metallic": 1.0, "roughness": part.metal_roughness}
            glow = (
                {"emissive": np.divide(part.emissive, top), "emissive_strength": top}
                if (top := max(part.emissive))
                else {}
            )
            built.add_mesh(positions, triangles, normals=normals, base_color=part.color, **finish, **glow)
        for place, candela in scene.lamps:
            built.add_light("omni", intensity=candela).position = place
        frame = built.render(
            vitrail.Camera.look_at(scene.eye, scene.target, fov_y=FOV_Y),
            size=SIZE,
            environment=scene.environment and panoramas / scene.environment,
            background="environment" if scene.environment else (0, 0, 0),
            tonemap="linear",
            exposure=scene.exposure,
            samples=samples,
            shadows=not samples,
            progress=False,
        )
    return frame.color[..., :3]


def flip(reference: NDArray[np.uint8], picture: NDArray[np.uint8]) -> float:
    pair = [np.ascontiguousarray(image, np.float32) / 255 for image in (reference, picture)]
    return float(flip_evaluator.evaluate(*pair, "LDR", applyMagma=False)[1])


def climb(name: str, draw: Draw, cases: list[tuple[Scene, NDArray[np.uint8]]], ladder: Iterable[int]) -> None:
    """Times include building each scene. The first row's also include compiling."""
    for samples in ladder:
        wall, cpu = time.perf_counter(), time.process_time()
        pictures = [draw(scene, samples) for scene, _ in cases]
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        scores = [flip(reference, picture) for (_, reference), picture in zip(cases, pictures, strict=True)]
        print(
            f"| {name} | {samples} | {np.mean(scores):.3f} | {max(scores):.3f} | {wall:.1f} | {cpu:.1f} |", flush=True
        )
        if np.mean(scores) <= GOOD_MEAN and max(scores) <= GOOD_WORST:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("panoramas", type=Path)
    parser.add_argument("references", type=Path)
    parser.add_argument(
        "--samples", type=int, nargs="+", help="score each of these, instead of climbing to a good score"
    )
    parser.add_argument(
        "--renderers", nargs="+", default=["vitrail", "scalar_rgb"], help="or other variants of Mitsuba"
    )
    arguments, flags = parser.parse_known_args()
    cases = []
    for name, make in SCENES.items():
        scene, path = make(np.random.default_rng(0)), arguments.references / f"{name}.png"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(mitsuba("scalar_rgb", arguments.panoramas, scene, REFERENCE_SAMPLES)).save(path)
        cases.append((scene, np.asarray(Image.open(path))))

    print("| Renderer | Samples | Mean | Worst | Seconds | CPU seconds |\n|---|--:|--:|--:|--:|--:|")
    for name in arguments.renderers:
        ladders = [[each] for each in arguments.samples or ()] or [OUR_LADDER if name == "vitrail" else MITSUBA_LADDER]
        with ExitStack() as stack:
            if name == "vitrail":
                draw = partial(ours, stack.enter_context(vitrail.Main.setup(["--headless", "--no-fallback", *flags])))
            else:
                draw = partial(mitsuba, name)
            for ladder in ladders:
                climb(name, partial(draw, arguments.panoramas), cases, ladder)


if __name__ == "__main__":
    main()
