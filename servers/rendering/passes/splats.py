"""Gaussian splats, as Kerbl and others (2023) draw them.

They are sorted by the depths of their centres, and blended in sRGB, in which they were trained. So they gather in a
layer of their own, hidden by what is opaque, which is then laid over the scene.
"""

from functools import partial
from itertools import pairwise

import numpy as np

from ....core.arrays import F32, U32, Ints
from ....core.dataclass import dataclass
from ....core.indexing import groups
from ..device.commands import Attachment, Draw
from ..device.pipeline import PREMULTIPLIED_OVER, Pipeline, TargetLayout
from ..device.resources import NEAREST_CLAMP, Format, Sampled, Texture
from ..graph.encoder import NOTHING, Encoder
from ..graph.passes import Pass, one_view
from ..graph.pipelines import PassKey, Pipelines
from ..graph.slots import HDR, SURFACE_OUTPUTS, VIEWS, Slot
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from ..storage.gaussians import Gaussians
from .environment import ENVIRONMENT
from .geometry import OTHER_SURFACES, SurfaceDraws, depth_buffer
from .instancing import DRAW_LIST
from .mesh_pipelines import OUTLINES
from .scene_targets import BACKDROP, SCENE, TONE_MAPPED, background_bindings

_SLABS = 256  # of depth; within one, the splats of different surfaces are not interleaved, which bounds the draws


@dataclass(frozen=True, slots=True, eq=False)
class SplatLayer:
    """The splats in view, drawn."""

    color: Texture  # premultiplied sRGB
    surface: SurfaceDraws


SPLAT_LAYER = Slot[SplatLayer]("splat layer")
SPLAT_SURFACE = Slot[SurfaceDraws]("splat surface", OTHER_SURFACES)

_Range = tuple[Bindings, int, int]  # a surface's tables; the first of its splats in the order, and their count


def _draw_layer(encoder: Encoder) -> None:
    batch, draw_list, views = encoder.batch, encoder.require(DRAW_LIST), encoder.require(VIEWS)
    ranges, pipelines = _sorted_splats(encoder), encoder.context.pipelines
    finds_surface = (
        batch.visibility.prepares_for(Needs.SORTING)
        or bool(batch.environment.occlusion)
        or any(slot.group is SURFACE_OUTPUTS for slot in batch.outputs)
    )
    depth = depth_buffer(encoder, 1, "depth behind splats")
    solid = [draw for draw in draw_list.opaque if not draw_list.bins.needs[draw.key >> 1] & Needs.REFRACTION]
    encoder.render((), depth, draw_list.draws(encoder, solid, OUTLINES, views, TargetLayout((), Format.DEPTH32F)))

    layers = [encoder.target(name, Format.RGBA16F) for name in ("splat colours", "splat depths")[: 1 + finds_surface]]
    blending = views | Bindings(("BLENDS", *["OUT_MEAN_DEPTH"] * finds_surface))
    draws = _draws(pipelines, ranges, blending, TargetLayout((Format.RGBA16F,) * len(layers), Format.DEPTH32F))
    encoder.render([Attachment(each, NOTHING) for each in layers], Attachment(depth.texture, keep=False), draws)
    mean = Bindings.of(mean_depths=Sampled(layers[-1], NEAREST_CLAMP, "fragment"))
    surface = partial(_draws, pipelines, [(tables | mean, first, count) for tables, first, count in ranges])
    encoder.write(SPLAT_LAYER, SplatLayer(layers[0], encoder.write(SPLAT_SURFACE, surface)))


def _lay_over(encoder: Encoder) -> None:
    scene, layer = encoder.require(SCENE), encoder.require(SPLAT_LAYER)
    splats = Bindings.of(splats=Sampled(layer.color, NEAREST_CLAMP))
    if target := scene.samples.get(TONE_MAPPED):
        under = encoder.target("under splats", target.format)
        if target.samples > 1:
            encoder.render([Attachment(target, resolve=under)], None, [])
        else:
            encoder.blit(target, Attachment(under, NOTHING))
        bindings = splats | background_bindings(encoder)
        bindings |= Bindings.of(*["BACKGROUND_IN_SCENE"] * scene.holds_background, scene=Sampled(under, NEAREST_CLAMP))
        layout = TargetLayout((target.format,), None, target.samples)
        encoder.render([Attachment(target)], None, [encoder.fullscreen("splats_over.frag", bindings, layout)])
    if target := scene.samples.get(HDR):
        layout = TargetLayout((target.format,), None, target.samples)
        draw = encoder.fullscreen("splats_over.frag", splats | Bindings(("AS_LIGHT",)), layout, PREMULTIPLIED_OVER)
        encoder.render([Attachment(target)], None, [draw])
    if encoder.batch.visibility.sees(Needs.SORTING):  # so that they hide the blended things behind them
        layout = TargetLayout((), Format.DEPTH32F, scene.depth.samples)
        encoder.render((), Attachment(scene.depth), layer.surface(encoder.require(VIEWS), layout))


def _sorted_splats(encoder: Encoder) -> list[_Range]:
    """Upload their order, and the instances that they belong to."""
    batch, items = encoder.batch, encoder.batch.items
    bins = items.bin[batch.visibility.visible[0]]
    numbers = np.flatnonzero(items.bins.needs[bins] & Needs.SPLATS)
    by_bin = groups(bins[numbers])
    placed = _instances(batch, numbers[np.concatenate([places for _, places in by_bin])])
    shared = Bindings.of(instances=_in_vertices(encoder.upload_table("splat instances", placed, Format.RGBA32F)))

    (near, far), back = batch.cameras.ranges[0], batch.cameras.axes[0, 2].astype(np.float32)
    along, depths, tables, first = -back @ placed[:, :3], [], [], 0
    for nth, (bin, places) in enumerate(by_bin):
        gaussians, rows = items.bins.by_number[bin].surface.gaussians, along[first : first + len(places)]
        assert gaussians
        depths.append(
            (np.einsum("ia,an->in", rows[:, :3], gaussians.centers) + (rows[:, 3:] - np.float32(near))).ravel()
        )
        block = encoder.upload(f"surface {nth}", np.array((gaussians.centers.shape[1], first, 0, 0), np.int32))
        tables.append(_tables(gaussians) | Bindings.of(SplatSurface=block))
        first += len(places)
    if batch.rehearsal:  # each surface must be drawn, wherever it is
        depths, near, far = [np.ones(1, np.float32)] * len(depths), 0, 1
    order, starts, surfaces = _back_to_front(depths, far - near)
    shared |= Bindings.of(order=_in_vertices(encoder.upload_table("splat order", order, Format.R32UI)))
    bound = [shared | each for each in tables]
    return [
        (bound[surface], start, end - start) for surface, (start, end) in zip(surfaces, pairwise(starts), strict=True)
    ]


def _instances(batch: ViewBatch, numbers: Ints) -> F32:
    """Five texels for each of these visible items: its transform about the camera, its tint, its id and its number."""
    found = batch.visibility.visible[0][numbers]
    items, placed = batch.items, np.zeros((len(found), 5, 4), np.float32)
    placed[:, :3] = items.transform[found, :3]
    remainder = 0 if items.remainder is None else items.remainder[found]
    placed[:, :3, 3] = items.transform[found, :3, 3] - batch.cameras.positions[0] + remainder
    placed[:, 3] = 1 if items.tint is None else items.tint[found]
    placed[:, 4, :2] = np.transpose(np.divmod(items.instances.ids(items.instance[found]), 1 << 16))
    placed[:, 4, 2] = numbers
    return placed


def _back_to_front(depths: list[F32], furthest: float) -> tuple[U32, list[int], list[int]]:
    """Of those between 0 and `furthest`: each one's place in its array, where runs start, and each run's array."""
    joined, ends = np.concatenate(depths), np.cumsum([len(each) for each in depths])
    seen = np.flatnonzero((joined > 0) & (joined <= furthest))
    # Positive floats sort as their bits do, and sorting values is several times as quick as sorting indices.
    order = np.sort((~joined[seen].view(np.uint32)).astype(np.uint64) << np.uint64(32) | seen.view(np.uint64)).astype(
        np.uint32
    )
    if len(depths) == 1 or not len(order):
        return order, [0, len(order)], [0]
    surface = ends.searchsorted(order, "right")
    grouped = (np.arange(len(order)) * _SLABS // len(order) * len(depths) + surface).argsort(kind="stable")
    order, surface = order[grouped], surface[grouped]
    starts = np.flatnonzero(np.diff(surface, prepend=-1))
    return (
        (order - np.append(0, ends)[surface]).astype(np.uint32),
        [*starts.tolist(), len(order)],
        surface[starts].tolist(),
    )


def _tables(gaussians: Gaussians) -> Bindings:
    defines = [f"DEGREE {gaussians.degree}", *["ANTIALIASED"] * gaussians.antialiased]
    tables = {"shapes": gaussians.shapes, "harmonics": gaussians.harmonics}
    return Bindings.of(
        *defines, **{name: Sampled(each, NEAREST_CLAMP, "vertex") for name, each in tables.items() if each}
    )


def _in_vertices(table: Sampled) -> Sampled:
    return table._replace(stage="vertex")


def _draws(pipelines: Pipelines, ranges: list[_Range], bindings: Bindings, targets: TargetLayout) -> list[Draw]:
    draws = []
    for tables, first, count in ranges:
        bound = bindings | tables
        pipeline = pipelines.get(("splats", key := PassKey.of(bound, targets)), partial(_describe, pipelines, key))
        draws.append(Draw(pipeline, (bound.group,), 3 * count, first_vertex=3 * first))
    return draws


def _describe(pipelines: Pipelines, key: PassKey) -> Pipeline:
    blends = "BLENDS" in key.defines
    return Pipeline(
        label="splats",
        vertex=pipelines.compose("splat.vert", key.defines),
        fragment=pipelines.compose("splat.frag", key.defines),
        targets=key.targets,
        groups=(key.layout,),
        blend=PREMULTIPLIED_OVER if blends else None,
        depth_compare="greater_equal",
        write_depth=not blends,
    )


def _has_splats(batch: ViewBatch) -> bool:
    return batch.visibility.sees(Needs.SPLATS)


SPLAT_LAYER_PASS = Pass(
    name="splats",
    record=_draw_layer,
    reads=(VIEWS, DRAW_LIST),
    writes=(SPLAT_LAYER, SPLAT_SURFACE),
    enabled=_has_splats,
    max_views=one_view,
)
SPLATS = Pass(
    name="splats",
    record=_lay_over,
    reads=(SCENE, SPLAT_LAYER, VIEWS, ENVIRONMENT, BACKDROP),
    writes=(SCENE,),
    enabled=_has_splats,
)
