"""The pass that casts a user's rays: one for each texel of its targets."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, U32
from ..device.commands import Attachment, ReadTexture
from ..device.pipeline import TargetLayout
from ..device.resources import Format
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.resources import TextureSpec
from ..graph.slots import Slot
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..world.rays.scene import RayScene
from .ray_scene import software_traversal_bindings, traversal_bindings

MOST_FORKS = 15  # in `Cast.part`

_WIDTH = 256  # of the targets
_BLOCK = 4  # Neighbouring rays fill a square of texels, since those run in step and had best go the same way.
_LEAST_QUERIED = 1 << 16  # rays; fewer would not repay a build by the device
_CAST = UniformBlock.declared_in("rays/cast.frag", "Cast")
_TARGETS = TargetLayout((Format.RGBA32UI,) * 2)


class RayFilter(NamedTuple):
    """What rays can meet."""

    layers: int
    back_faces: bool


class Cast(NamedTuple):
    """Rays about a scene's anchor."""

    scene: RayScene
    rays: F32  # (N, 2, 4): an origin and the least distance, a unit direction and the greatest
    ray_filter: RayFilter
    part: tuple[int, ...] = ()  # of the search: which of four ways it takes at each of its first forks


class HitReadback(NamedTuple):
    """Read-backs, and the arrays that they fill: a row for each ray, as `rays/cast.frag` writes it."""

    reads: list[ReadTexture]
    labels: U32
    normals: F32


CAST = Slot[Cast]("rays to cast")
HITS = Slot[HitReadback]("ray hits")


def _record(encoder: Encoder) -> None:
    scene, rays, ray_filter, part = encoder.require(CAST)
    count = len(rays)
    height = -(-count // (_WIDTH * _BLOCK)) * _BLOCK
    ways = sum(way << 2 * nth for nth, way in enumerate((*part, 1)))
    # As a uniform, `two` keeps a compiler from folding the loop that tells whether the driver cuts loops short.
    block = _CAST.pack(count=count, layers=ray_filter.layers, culls=not ray_filter.back_faces, part=ways, two=2)
    options, can_query = encoder.context.options, encoder.context.capabilities.ray_queries and not part
    if can_query and (count >= _LEAST_QUERIED or options.ray_queries == "on"):
        bindings = traversal_bindings(encoder, scene, abs(rays[:, 0, :3]).max())
    else:
        bindings = software_traversal_bindings(encoder, scene)
    bindings |= Bindings.of(
        f"WIDTH {_WIDTH}",
        *["PART rays.part"] * bool(part),
        Cast=encoder.upload("cast", block),
        ray_list=encoder.upload_table("rays to cast", rays, Format.RGBA32F),
    )
    spec, area = TextureSpec((_WIDTH, height), Format.RGBA32UI), (0, 0, _WIDTH, height)
    targets = [encoder.pool.growing_texture(label, spec) for label in ("ray labels", "ray normals")]
    draw = encoder.fullscreen("rays/cast.frag", bindings, _TARGETS)._replace(scissor=area)
    encoder.render([Attachment(target) for target in targets], None, [draw])

    texels = np.empty((2, height // _BLOCK, _WIDTH // _BLOCK, _BLOCK, _BLOCK, 4), np.uint32)
    reads = [ReadTexture(target, into.swapaxes(1, 2), area) for target, into in zip(targets, texels, strict=True)]
    labels, normals = texels.reshape(2, -1, 4)[:, :count]
    encoder.write(HITS, HitReadback(reads, labels, normals.view(np.float32)))


CAST_RAYS = Pass(name="ray casting", record=_record, reads=(CAST,), writes=(HITS,), cacheable=False)
