"""Make what a first start would otherwise work out: the studio's sky, the BRDF table and the common shaders' SPIR-V.

They are the entries that the disk cache gains while plain scenes are drawn on the null device, under the same keys.
A key is a hash of all that its entry is made from, so after a change of the source an old one is just never asked for.
"""

import argparse
import itertools
import os
import sys
import tempfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from vitrail.core import disk_cache
from vitrail.core.pairs import FORWARD_PLUS
from vitrail.drivers.vulkan.compiler import compile_glsl
from vitrail.drivers.vulkan.glsl import stage_sources
from vitrail.scene.skies.panorama import Panorama
from vitrail.servers.rendering.device.commands import ReadTexture
from vitrail.servers.rendering.device.interface import Resource
from vitrail.servers.rendering.device.null import LEAST_LIMITS, NullDevice
from vitrail.servers.rendering.device.pipeline import ComputePipeline, Pipeline
from vitrail.servers.rendering.passes.brdf_table import brdf_table

USUAL_LIMITS = replace(
    LEAST_LIMITS,
    max_texture_size=16384,
    subpixel_bits=8,
    sample_counts=dict.fromkeys(LEAST_LIMITS.sample_counts, (1, 4)),
)
MAPS = ("base_color_map", "metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map")


class CompilingDevice(NullDevice):
    def __init__(self, *, is_lavapipe: bool) -> None:
        super().__init__(replace(USUAL_LIMITS, reads_samples=is_lavapipe))
        self._is_lavapipe = is_lavapipe

    def create(self, resource: Resource) -> None:
        for is_old in {False, self._is_lavapipe} if isinstance(resource, Pipeline | ComputePipeline) else ():
            sources = stage_sources(resource, is_old_lavapipe=is_old, tests_depth_late=self._is_lavapipe)
            for stage, source in sources.items():
                compile_glsl(source, stage, resource.label)

    def finish_read(self, read: ReadTexture) -> None:
        read.into[...] = (0, 0, 0, 255)  # as the probe expects


def common_meshes() -> list[dict[str, Any]]:
    """Keywords of `add_mesh`: bare, smooth, coloured, and with glTF's core textures in their usual combinations."""
    smooth, texels = {"normals": np.eye(3)}, np.zeros((1, 1, 4), np.uint8)
    textured = [smooth | {"uvs": np.eye(3, 2)} | dict.fromkeys(MAPS[:count], texels) for count in range(6)]
    textured[-1]["emissive"] = (1, 1, 1)
    return [{}, smooth, smooth | {"colors": np.eye(3)}, *textured]


def draw_common_scenes(device: CompilingDevice) -> None:
    """Each mesh in the default picture, in a default window, and under a sun with no environment."""
    from vitrail.scene.scene import Scene
    from vitrail.servers.rendering.server import RenderingServer

    server = RenderingServer(device, driver="null", method=FORWARD_PLUS)
    server.probe()
    for mesh, double_sided in itertools.product(common_meshes(), (False, True)):
        with Scene(server) as scene:
            scene.add_mesh(np.eye(3), double_sided=double_sided, **mesh)
            scene.render(size=(8, 8))
            scene.render(size=(8, 8), msaa=1)
            scene.add_light("directional")
            scene.render(size=(8, 8), environment=None, tonemap="linear", msaa=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shaders", action="store_true", help="compile shaders too")
    parser.add_argument("--path", help="a folder to search for the compiler's package first")
    args = parser.parse_args()
    sys.path[:0] = [args.path] if args.path else []
    sys.modules[disk_cache.PREBUILT_PACKAGE] = None  # hides an installed one

    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(VITRAIL_CACHE_DIR=cache, VITRAIL_CACHE_MB="inf")
        Panorama.named("studio", USUAL_LIMITS.max_texture_size).prepared()
        brdf_table()
        if args.shaders:
            draw_common_scenes(CompilingDevice(is_lavapipe=False))
            draw_common_scenes(CompilingDevice(is_lavapipe=True))
        for entry in Path(cache).glob("*/*"):
            content, path = entry.read_bytes()[disk_cache.SEAL_SIZE :], args.folder / entry.relative_to(cache)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(zlib.compress(content) if path.parent.name == "spirv" else content)


if __name__ == "__main__":
    main()
