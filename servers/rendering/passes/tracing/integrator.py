"""A wavefront path tracer, which takes samples a tile at a time.

Each pixel of a tile follows one path. A step is four render passes: rays are extended to their next hits, the depth
buffer sorts those by material, they are shaded, and what that gives is added up. A pixel's sums depend on nothing but
the scene, the seed and its place, so not on how the work is divided.
"""

import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .....core.arrays import Ints
from .....core.guard import allow_interrupt
from ...device.commands import Attachment, Command, Draw, ReadTexture, RenderPass, WriteBuffer
from ...device.pipeline import TargetLayout
from ...device.resources import Format, Rect, Size, Texture, TextureUsage
from ...graph.encoder import NOTHING, Encoder
from ...graph.resources import TextureSpec
from ...graph.slots import VIEWS
from ...graph.view_batch import ViewBatch
from ...options import Tracing
from ...shaders.bindings import NO_BINDINGS, Bindings
from ...shaders.uniforms import UniformBlock
from ...storage.lights import LightKind
from ...world.rays.materials import CATCHER, GLASS
from ...world.rays.scene import RayScene
from ..environment import ENVIRONMENT, brdf_table_bindings
from ..lights import attenuation_defines, light_records
from ..ray_scene import ray_scene, table_bindings, traversal_bindings
from ..scene_targets import background_bindings
from .shading import PATH_LAYERS, Shadings
from .sky import sky_bindings
from .textures import fetched, layer_attachments

SUM_LAYERS = 4  # see `tracing/sums.glsl`

_HIT_LAYERS = 3
_MAX_BOUNCES = 100  # `tracing/path.glsl` knows it
_SUBMISSION_SECONDS = 0.1  # far below the two seconds after which Windows resets a busy GPU
_MOST_STEPS = 64  # in one submission
_TILE = UniformBlock.declared_in("tracing/tile.glsl", "Tile")
_DEPTH_ONLY = TargetLayout((), Format.DEPTH32F)
_SUMS = TargetLayout((Format.RGBA32F,) * SUM_LAYERS)


def half_of_samples(tracing: Tracing) -> int:
    """Runs of so many samples count to two halves in turn. A power of two of them is spread most evenly."""
    return 1 << max(tracing.samples.bit_length() - 2, 0)


class Integrator:
    """The targets and draws for tracing one view, in tiles of at most a size."""

    def __init__(self, encoder: Encoder, tracing: Tracing, size: Size) -> None:
        self._encoder, self._queue = encoder, encoder.context.queue
        self._steps_at_once = 2
        scene = ray_scene(encoder, encoder.batch.cameras.positions[0])
        self.has_catchers = bool(scene.flags & CATCHER)
        self._values = _tile_uniforms(encoder.batch, tracing, scene)
        self._block = encoder.pool.stream("traced tile", _TILE.size, "uniform")

        def pair(label: str, format: Format, layers: int) -> list[Texture]:
            return [encoder.texture(f"{label} {nth}", TextureSpec(size, format, layers=layers)) for nth in range(2)]

        self._paths, self._sums = pair("paths", Format.RGBA32UI, PATH_LAYERS), pair("sums", Format.RGBA32F, SUM_LAYERS)
        self._hits = encoder.texture("hits", TextureSpec(size, Format.RGBA32UI, layers=_HIT_LAYERS))
        self._shading_numbers = encoder.texture(
            "shading numbers", TextureSpec(size, Format.DEPTH32F, TextureUsage.TARGET)
        )
        self._samples_left = encoder.texture("samples left", TextureSpec(size, Format.R32UI))

        self._tile = encoder.require(VIEWS) | Bindings.of(Tile=self._block)
        self._steps = self._two_steps(scene)
        counting = self._tile | fetched(paths=self._paths[0])
        self._count = encoder.fullscreen("tracing/samples_left.frag", counting, TargetLayout((Format.R32UI,)))
        encoder.flush()

    def trace(self, sums: Texture, tile: Rect, samples: range, advance: Callable[[int], None]) -> None:
        """Add samples to a rectangle of a picture's sums. `advance` is told how many have been taken since."""
        queue, (x, y, width, height) = self._queue, tile
        inside = 0, 0, width, height
        queue.add(WriteBuffer(self._block, _TILE.pack(corner=(x, y), end=samples.stop, **self._values)))
        queue.add(
            RenderPass(
                "start paths",
                layer_attachments(self._paths[0], (0, 0, 0, len(samples))),
                Attachment(self._shading_numbers, (1.0,)),
                [],
            )
        )
        earlier = [self._copying(sums, 1, inside)] if samples.start else []
        queue.add(RenderPass("start sums", layer_attachments(self._sums[0], NOTHING), None, earlier))
        steps: list[Command] = [
            each._replace(draws=[draw._replace(scissor=inside) for draw in each.draws]) for each in self._steps
        ]

        left = np.full((height, width, 1), len(samples), np.uint32)
        for _ in range(_MAX_BOUNCES * len(samples)):
            if not (most := int(left.max())):
                break
            began, count, before = time.perf_counter(), min(self._steps_at_once, 2 * most), int(left.sum())
            queue.extend(steps * (count // 2))
            queue.add(RenderPass("count samples", (Attachment(self._samples_left, NOTHING),), None, [self._count]))
            queue.submit(read := ReadTexture(self._samples_left, left, inside))
            queue.device.finish_read(read)
            affordable = count * _SUBMISSION_SECONDS / max(time.perf_counter() - began, 1e-6)
            self._steps_at_once = 2 * max(int(min(affordable, 2 * count, _MOST_STEPS)) // 2, 1)
            allow_interrupt()
            advance(before - int(left.sum()))
        queue.add(
            RenderPass("keep sums", layer_attachments(sums, None), None, [self._copying(self._sums[0], -1, tile)])
        )

    def _two_steps(self, scene: RayScene) -> list[RenderPass]:
        """After two, each of the ping-pong textures has its role again."""
        encoder, shadings = self._encoder, Shadings(self._encoder, scene)
        shared = self._tile | encoder.require(ENVIRONMENT)
        extending = shared | _extension_bindings(encoder, scene, shadings)
        reading_hits = table_bindings(encoder) | fetched(hits=self._hits)
        on_surfaces = shared | reading_hits | brdf_table_bindings(encoder)
        on_escape = background_bindings(encoder) | Bindings.of(Tile=self._block) | reading_hits
        on_escape |= Bindings.of("SHOWS_SKY") if encoder.batch.environment.shows_sky else NO_BINDINGS

        numbers = Bindings.of(shading_numbers=encoder.upload_table("shadings", shadings.by_bin, Format.R32UI))
        selecting, depth = self._tile | reading_hits | numbers, Attachment(self._shading_numbers)
        hit_targets = TargetLayout((Format.RGBA32UI,) * _HIT_LAYERS, Format.DEPTH32F)
        steps: list[RenderPass] = []
        for old, new in (0, 1), (1, 0):
            paths = fetched(paths=self._paths[old])
            extend = encoder.fullscreen("tracing/extend.frag", extending | paths, hit_targets, None, "less")
            select = encoder.fullscreen("tracing/select.frag", selecting | paths, _DEPTH_ONLY, write_depth=True)
            shade = shadings.draws(on_surfaces | paths, on_escape | paths)
            adding = self._tile | fetched(paths=self._paths[new], sums=self._sums[old])
            add = encoder.fullscreen(
                "tracing/accumulate.frag", adding, _SUMS._replace(depth=Format.DEPTH32F), None, "less"
            )
            steps += [
                RenderPass("extend paths", layer_attachments(self._hits, None), depth, [extend]),
                RenderPass("select shading", (), depth, [select]),
                RenderPass("shade paths", layer_attachments(self._paths[new], NOTHING), depth, shade),
                RenderPass("add samples", layer_attachments(self._sums[new], None), depth, [add]),
            ]
        return steps

    def _copying(self, source: Texture, sign: int, scissor: Rect) -> Draw:
        bindings = self._tile | fetched(sums=source) | Bindings((f"MOVES {sign}",))
        return self._encoder.fullscreen("tracing/accumulate.frag", bindings, _SUMS)._replace(scissor=scissor)


def _shining_lights(batch: ViewBatch) -> tuple[Ints, int]:
    """Those that are not black, with the suns first; and how many are suns."""
    lights = batch.visibility.lights
    shining = np.flatnonzero(lights.color.any(axis=1))
    is_sun = lights.are(LightKind.DIRECTIONAL)[shining]
    return shining[np.argsort(~is_sun, kind="stable")], int(is_sun.sum())


def _tile_uniforms(batch: ViewBatch, tracing: Tracing, scene: RayScene) -> dict[str, ArrayLike]:
    """The members of `Tile` that all tiles share."""
    shining, suns = _shining_lights(batch)
    return {
        "eye": batch.cameras.positions[0] - scene.anchor,
        "layers": batch.culling.mask,
        "depths": np.minimum(batch.requested.opened.ranges[0], 1e30),
        "sample_bits": (tracing.samples - 1).bit_length(),
        "half_of_samples": half_of_samples(tracing),
        "least_roughness": 0.6 * tracing.samples ** (-1 / 7),  # 0.4 at 16 samples, and 0.22 at 1,024
        "seed": tracing.seed,
        "suns": suns,
        "lights": len(shining),
    }


def _extension_bindings(encoder: Encoder, scene: RayScene, shadings: Shadings) -> Bindings:
    """What `tracing/extend.frag` reads to find hits and to sample lights."""
    lights, (shining, suns) = encoder.batch.visibility.lights, _shining_lights(encoder.batch)
    bindings = traversal_bindings(encoder, scene) | sky_bindings(encoder)
    bindings |= Bindings.of(
        *["EMISSIVE_MAPS"] * ("EMISSIVE_MAP" in shadings.features),
        *["NORMAL_MAPS"] * ("NORMAL_MAP" in shadings.features),
        *["TINTS_SHADOWS"] * bool(scene.flags & GLASS),
        *["GLASS_MAPS"] * bool({"TRANSMISSION_MAP", "METALLIC_ROUGHNESS_MAP"} & shadings.glass_features),
    )
    if len(shining):
        table = encoder.upload_table("traced lights", light_records(lights, shining, None), Format.RGBA32F)
        bindings |= Bindings.of(
            *["SUNS"] * bool(suns),
            *["LAMPS"] * (suns < len(shining)),
            "SPOT_LIGHTS",
            *attenuation_defines(lights),
            light_table=table,
        )
    return bindings
