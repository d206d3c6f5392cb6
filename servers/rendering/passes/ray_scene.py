"""Binding a scenario's bounding volume hierarchy, for shaders that include `rays/traversal.glsl`."""

from ....core.arrays import F64
from ..device.resources import NEAREST_CLAMP, Sampled
from ..graph.encoder import Encoder
from ..shaders.bindings import Bindings
from ..shaders.uniforms import UniformBlock
from ..world.rays.materials import BLENDED, CATCHER, GLASS, MASKED
from ..world.rays.scene import RayScene

_BLOCK = UniformBlock.declared_in("rays/traversal.glsl", "RayScene")


def ray_scene(encoder: Encoder, near: F64) -> RayScene:
    """That of the batch's first view, for rays that start near this point."""
    return encoder.context.rays.scene(encoder.batch.items, encoder.batch.scenarios.item(0), near)


def table_bindings(encoder: Encoder) -> Bindings:
    """What `rays/scene.glsl` reads."""
    return Bindings.of(ray_table=Sampled(encoder.context.rays.table.texture(), NEAREST_CLAMP, "fragment"))


def traversal_bindings(encoder: Encoder, scene: RayScene) -> Bindings:
    block = _BLOCK.pack(root=scene.root, first_emitter=scene.first_emitter, emitters=scene.emitters)
    defines = ["SEE_THROUGH"] * bool(scene.flags & (MASKED | BLENDED | GLASS))
    defines += ["EMITTERS"] * bool(scene.emitters) + ["CATCHERS"] * bool(scene.flags & CATCHER)
    return table_bindings(encoder) | Bindings.of(*defines, RayScene=encoder.upload("ray scene", block))
