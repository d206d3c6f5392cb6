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


def software_traversal_bindings(encoder: Encoder, scene: RayScene) -> Bindings:
    """What `rays/traversal.glsl` reads to traverse the hierarchy in the table."""
    items = {"first_item": scene.first_item, "items": len(scene.ids)}
    block = _BLOCK.pack(root=scene.root, **items, first_emitter=scene.first_emitter, emitters=scene.emitters)
    defines = ["SEE_THROUGH"] * bool(scene.flags & (MASKED | BLENDED | GLASS))
    defines += ["EMITTERS"] * bool(scene.emitters) + ["CATCHERS"] * bool(scene.flags & CATCHER)
    return table_bindings(encoder) | Bindings.of(*defines, RayScene=encoder.upload("ray scene", block))


def traversal_bindings(encoder: Encoder, scene: RayScene, reach: float | None = None) -> Bindings:
    """Likewise, or to use the device's ray queries where those are better.

    Give the `reach` of the origins about the scene's anchor only for rays that carry no light.
    """
    in_software = software_traversal_bindings(encoder, scene)
    # A device may offer a box twice, and light would then be tinted twice.
    if not encoder.context.capabilities.ray_queries or (reach is None and scene.flags & (BLENDED | GLASS)):
        return in_software
    from .ray_queries import query_bindings

    if reach is None:
        reach = float(abs(encoder.batch.cameras.positions[0] - scene.anchor).max())
    return in_software | query_bindings(encoder, scene, in_software, reach)
