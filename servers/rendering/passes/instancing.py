"""From visible items to instanced draws.

The items' transforms and colours are streamed in the order that `arrangement.py` gives them. Python runs here for each
draw, never for each item.
"""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Ints
from ....core.dataclass import dataclass
from ....core.rid import rows_of
from ..device.commands import Draw, Indices
from ..device.pipeline import Pipeline, TargetLayout
from ..device.resources import NEAREST_CLAMP, BindGroup, Sampled, Size
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.pipelines import PassKey
from ..graph.slots import SURFACE_OUTPUTS, Slot
from ..graph.view_batch import MAX_VIEWS, ViewBatch
from ..materials.shading import MaterialKey
from ..materials.traits import MaterialTraits, Needs
from ..shaders.bindings import NO_BINDINGS, Bindings
from ..shaders.builtin_uniforms import pack_builtin_uniforms
from ..storage.instances import FAR
from ..world.billboards import face_cameras, facing_axes
from ..world.bins import Bin, Bins
from ..world.cameras import CameraArray
from ..world.items import DrawItems
from ..world.visibility import Visibility
from .arrangement import InstancedDraw, VertexBuffer, arrange
from .mesh_pipelines import MeshKey, MeshPass, mesh_pipeline

if TYPE_CHECKING:
    from ..world.device_items import DeviceShare

_draw = partial(tuple.__new__, Draw)  # from all its fields, in half the time of its constructor


class DeviceCull(NamedTuple):
    """The items that the device is to cull for some cameras, with the arguments that `cull` would take."""

    share: "DeviceShare"
    planes: F32 | None
    masks: Ints | int
    casts: bool = False  # the masks are for `casts_on`


@dataclass(frozen=True, slots=True, eq=False)
class DrawList:
    """Items on the device, ready for any pass to draw."""

    bins: Bins
    streams: tuple[VertexBuffer, VertexBuffer]
    bindings: Bindings  # what their vertex shaders read
    opaque: list[InstancedDraw]
    blended: list[InstancedDraw]  # back to front
    blended_items: tuple[Ints, Ints]  # the items of those, and their views
    offsets_faces: bool  # to let the lines and points that lie on them show
    triangles: int

    def split_blended(self, items: slice) -> list[list[InstancedDraw]]:
        """The draws of what comes before a range of `blended_items`, of that range, and of what comes after it."""
        start = self.blended[0].first
        return [
            [
                draw._replace(first=max(draw.first, first), instances=count)
                for draw in self.blended
                if (count := min(draw.first + draw.instances, end) - max(draw.first, first)) > 0
            ]
            for first, end in pairwise(
                (start, start + items.start, start + items.stop, start + len(self.blended_items[0]))
            )
        ]

    def of_glass(self, draws: list[InstancedDraw], glass: bool = True) -> list[InstancedDraw]:
        """Those of the draws that refract, or else the others."""
        refracts = (self.bins.needs & Needs.REFRACTION != 0).tolist()
        return [draw for draw in draws if refracts[draw.key >> 1] == glass]

    def opaque_but_glass(self, visibility: Visibility) -> list[InstancedDraw]:
        return self.of_glass(self.opaque, False) if visibility.sees(Needs.REFRACTION) else self.opaque

    def draws(
        self,
        encoder: Encoder,
        chosen: Iterable[InstancedDraw],
        purpose: MeshPass,
        bindings: Bindings,
        targets: TargetLayout,
    ) -> list[Draw]:
        bindings, pipelines, draws = bindings | self.bindings, encoder.context.pipelines, []
        if self.offsets_faces and not purpose.casts:
            purpose = purpose._replace(offsets_faces=True)
        pass_key, shared, known = PassKey.of(bindings, targets), bindings.group, self.bins.draws
        number, (transforms, data) = 2 * pipelines.number((purpose, pass_key)), self.streams
        for key, first, instances, scissor, indirect, culled in chosen:
            templates, which = known[key >> 1], number + (key & 1)
            if which not in templates:
                templates[which] = _template(encoder, self.bins.by_number[key >> 1], bool(key & 1), purpose, pass_key)
            pipeline, material, shapes, count, vertices, indices = templates[which]
            groups, buffers, arguments = (shared, material, shapes), (vertices, transforms, data), None
            if indirect:
                buffers, arguments = (vertices, *indirect.streams), indirect.indexed if indices else indirect.unindexed
            elif culled and not purpose.numbers_faces:
                (indices, count, arguments), first = culled, 0
            draws.append(
                _draw((pipeline, groups, count, buffers, indices, instances, first, None, scissor, 0, arguments))
            )
        return draws


DRAW_LIST = Slot[DrawList]("draw list")  # of all that the views see


class _Template(NamedTuple):
    """What the draws of one bin in one kind of pass share from frame to frame."""

    pipeline: Pipeline
    material: BindGroup
    shapes: BindGroup
    corners: int
    vertices: VertexBuffer
    indices: Indices | None


def _template(encoder: Encoder, bin: Bin, mirrored: bool, purpose: MeshPass, pass_key: PassKey) -> _Template:
    surface, (material, group) = bin.surface, bin.shading
    if not (purpose.reads_material or material.traits.needs & Needs.MATERIAL_FOR_OUTLINE):
        material, group = MaterialKey(MaterialTraits(cull=material.traits.cull)), ()
    shapes = (Sampled(surface.shapes, NEAREST_CLAMP, "vertex"),) if surface.shapes else ()
    key = MeshKey(purpose, pass_key, surface.kind, material, bool(shapes), bin.skinned, mirrored, bin.shader_origin)
    pipeline, vertices, indices = mesh_pipeline(encoder.context.pipelines, key), surface.vertices, bin.indices
    if purpose.numbers_faces and surface.triangle_count:
        vertices, numbers, _ = encoder.context.storage.meshes.unindexed(surface)
        shapes, indices = (*shapes, Sampled(numbers, NEAREST_CLAMP, "vertex")), None
    return _Template(pipeline, group, shapes, bin.corners, (vertices.buffer, vertices.offset), indices)


def upload_draw_list(
    encoder: Encoder,
    found: Ints,
    views: Ints,
    cameras: CameraArray,
    size: Size,
    atlas: int,
    *,
    ids: bool = False,
    numbered: bool = False,
    sorting: int = Needs.SORTING,
    on_device: DeviceCull | None = None,
    culls_triangles: bool = False,
) -> DrawList:
    """`found` and `views` are pairs as `cull` gives them. The views are of this size, in an atlas of so many.

    Items with any of the needs in `sorting` count as blended. `numbered` gives each its place in `found` as its id.
    What the device finds is drawn before all else. `culls_triangles` is for lists that only the batch's targets show.
    """
    items, needs = encoder.batch.items, encoder.batch.visibility.needs
    scissor = size if atlas > 1 and not encoder.context.capabilities.clip_distances else None
    key = items.styling, needs, cameras.flip_y, scissor, found.tobytes(), atlas > 1 and views.tobytes()
    arranged = encoder.memo(
        "arrangement",
        object() if needs & sorting else key,
        lambda: arrange(items, found, views, cameras, needs, needs & sorting, atlas > 1, scissor),
    )
    found, views, places, opaque = arranged.found, arranged.views, arranged.places, arranged.opaque
    transforms = _transforms(items, found, cameras.positions[views] if atlas > 1 else cameras.positions[0], needs, ids)
    if numbered:
        transforms.view(np.int32)[:, 3, 3] = np.arange(len(found)) if places is None else places
    if needs & Needs.BILLBOARD:
        axes = facing_axes(cameras, views if atlas > 1 else slice(1), transforms[:, :3, 3])
        face_cameras(transforms, items.bins.needs.take(items.bin.take(found)), items.mirrored.take(found), axes)
    streams = (
        (encoder.upload("transforms", transforms, "vertex"), 0),
        (encoder.upload("instances", arranged.instance_data, "vertex"), 0),
    )
    draws, blended = arranged.opaque_in_order(items, transforms, cameras), arranged.blended_draws
    if culls_triangles and needs & Needs.TRIANGLE_CULLING and len(found) > len(draws):
        from .triangle_culling import cull_triangles

        draws = cull_triangles(encoder, draws, transforms, views, cameras)
    if on_device:
        from .device_culling import cull_on_device

        draws = cull_on_device(encoder, on_device, cameras) + draws
    offsets_faces = bool(needs & Needs.FACE_OFFSET) or encoder.batch.offsets_faces
    bindings, blended_items = _vertex_bindings(encoder, cameras, needs), (found[opaque:], views[opaque:])
    triangles = arranged.triangles
    # An equal list is the same object, so that the passes that draw it are replayed.
    return encoder.memo(
        "draw list",
        object() if blended else (items.styling, streams, bindings, draws, offsets_faces),
        lambda: DrawList(items.bins, streams, bindings, draws, blended, blended_items, offsets_faces, triangles),
    )


def _transforms(items: DrawItems, found: Ints, origins: F64, needs: int, ids: bool) -> F32:
    """Matrices about the camera, whose constant last row is used for whole numbers."""
    transforms, coarse = items.transform.take(found, axis=0), origins.astype(np.float32)
    for axis in range(3):  # several times quicker than one call on an array that is three wide
        transforms[:, axis, 3] -= coarse[..., axis]
    if items.remainder is not None:
        transforms[:, :3, 3] += items.remainder.take(found, axis=0) - (origins - coarse)
    elif abs(origins).max(initial=0) > FAR:
        transforms[:, :3, 3] -= origins - coarse
    if ids or needs & Needs.DEFORMATIONS:
        fill_numbers(transforms.view(np.int32)[:, 3], items, found, needs, ids=ids)
    return transforms


def fill_numbers(numbers: Ints, items: DrawItems, found: Ints, needs: int, *, ids: bool) -> None:
    """The first bone, first weight, user matrix and id of each item."""
    instances, rows = items.instances, items.instance.take(found)
    if needs & Needs.DEFORMATIONS:
        numbers[:, 0] = items.storage.skeletons.start.take(rows_of(instances.skeleton.take(rows)))
        numbers[:, 1], numbers[:, 2] = instances.weights_start.take(rows), instances.user_start.take(rows)
    if ids:
        numbers[:, 3] = instances.ids(rows)


def _vertex_bindings(encoder: Encoder, cameras: CameraArray, needs: int) -> Bindings:
    storage, bindings = encoder.context.storage, NO_BINDINGS
    if needs & Needs.BUILTIN_UNIFORMS:
        block = pack_builtin_uniforms(*cameras.gl_matrices(), cameras.positions[0], storage.shaders.time)
        bindings |= Bindings.of(Engine=encoder.upload("built-in uniforms", block))
    if needs & Needs.DEFORMATIONS:
        bindings |= Bindings.of(deformations=Sampled(storage.deformations.texture(), NEAREST_CLAMP, "vertex"))
    return bindings


def _record(encoder: Encoder) -> None:
    batch, visibility = encoder.batch, encoder.batch.visibility
    (found, views), share = visibility.streamed, visibility.on_device
    ids = any(slot.group is SURFACE_OUTPUTS for slot in batch.outputs)
    on_device = share and DeviceCull(share, visibility.planes, batch.culling.mask)
    draw_list = upload_draw_list(
        encoder,
        found,
        views,
        batch.cameras,
        batch.size,
        batch.atlas,
        ids=ids,
        on_device=on_device,
        culls_triangles=encoder.context.culls_triangles,
    )
    encoder.write(DRAW_LIST, draw_list)
    if share:
        encoder.stats.uncounted += (visibility,)
        return
    encoder.stats.objects += len(found)
    encoder.stats.triangles += draw_list.triangles


def _max_views(batch: ViewBatch, _: object) -> int:
    return 1 if batch.visibility.needs & Needs.SINGLE_VIEW else MAX_VIEWS


INSTANCING = Pass(name="instancing", record=_record, writes=(DRAW_LIST,), max_views=_max_views)
