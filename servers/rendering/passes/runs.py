"""From culled items to instanced draws.

The items' transforms and colours are streamed in drawing order. A run is a stretch of that stream with one
batch and one winding, and takes one draw. Python runs here for each run, never for each item.
"""

from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ....core.arrays import F32, Ints
from ..culling.draw_list import DrawList
from ..culling.viewpoints import Viewpoints
from ..device.commands import Draw, Indices
from ..device.pipeline import Pipeline, TargetLayout
from ..device.resources import NEAREST_CLAMP, BindGroup, Buffer, Rect, Sampled
from ..materials.shading import MaterialKind
from ..shaders.inputs import Inputs
from .own_values import engine_values
from .pipelines import MeshKey, PassKind, Pipelines
from .workspace import Workspace

_Binding = tuple[Buffer, int]


class Run(NamedTuple):
    key: int  # twice the batch, plus one if mirrored
    first: int
    instances: int
    scissor: Rect | None


class Runs(NamedTuple):
    draw_list: DrawList
    streams: tuple[_Binding, _Binding]
    opaque: list[Run]
    blended: list[Run]  # back to front
    own: Inputs  # for users' shaders


def gather_runs(
    draw_list: DrawList,
    items: Ints,
    views: Ints | None,
    eyes: Viewpoints,
    workspace: Workspace,
    *,
    label: str,
    ids: bool = False,
    scissors: list[Rect] | None = None,
) -> Runs:
    """`views` says which eye sees each item, if there are several. With `scissors`, each view has its own runs."""
    placement = draw_list.world.take(items, axis=0)
    batches, mirrored = draw_list.batch.take(items), draw_list.mirrored.take(items)
    if eyes.flip_y:
        mirrored ^= ~draw_list.having("OWN_PROJECTION").take(batches)  # which the camera does not reach
    keys = 2 * batches + mirrored
    opaque = int(np.searchsorted(items, draw_list.first_blended))
    if opaque < len(items) or scissors or mirrored.any():
        order = _drawing_order(draw_list, items, views, eyes, keys, opaque)
        items, keys, placement = items[order], keys[order], placement[order]
        views = None if views is None else views[order]
    _place_about(placement, draw_list, items, eyes.positions[0] if views is None else eyes.positions[views], ids)
    streams = (
        (workspace.stream(f"{label} placement", placement, "vertex"), 0),
        (workspace.stream(f"{label} appearance", _appearance(draw_list, items, views), "vertex"), 0),
    )
    own = engine_values(draw_list.storage, eyes, workspace, label) if "OWN_SHADER" in draw_list.features else Inputs()
    if not len(items):
        return Runs(draw_list, streams, [], [], own)

    breaks = keys[1:] != keys[:-1]
    if scissors and views is not None:
        breaks |= views[1:] != views[:-1]
    edges = np.concatenate(((0,), np.flatnonzero(breaks) + 1, (len(items),)))
    starts = edges[:-1]
    rects = (
        [scissors[view] for view in views[starts].tolist()] if scissors and views is not None else [None] * len(starts)
    )
    runs = list(map(Run, keys[starts].tolist(), starts.tolist(), np.diff(edges).tolist(), rects))
    solid = int(np.searchsorted(starts, opaque))
    if views is not None or solid < 2:
        return Runs(draw_list, streams, runs[:solid], runs[solid:], own)
    # What reaches furthest, as floors and walls do, is drawn last, so that the depth test spares its shading.
    # Coarse steps leave runs of equal state together.
    far = draw_list.radii.take(items[:opaque]) - placement[:opaque, :3, 3] @ eyes.axes[0, 2].astype(np.float32)
    steps = np.frexp(np.maximum.reduceat(far, starts[:solid]).clip(1e-6) ** 2)[1]
    return Runs(draw_list, streams, [runs[run] for run in steps.argsort(kind="stable").tolist()], runs[solid:], own)


def _drawing_order(
    draw_list: DrawList, items: Ints, views: Ints | None, eyes: Viewpoints, keys: Ints, opaque: int
) -> Ints:
    view = np.zeros(len(items) - opaque, np.int64) if views is None else views[opaque:]
    centers, _ = draw_list.world_boxes(items[opaque:])
    towards_eye = np.einsum("na,na->n", centers - eyes.positions[view], eyes.axes[view, 2])
    by_state = keys[:opaque].argsort(kind="stable") if views is None else np.lexsort((views[:opaque], keys[:opaque]))
    ties = [draw_list.instance[items[opaque:]]] if draw_list.ties_go_by_instance else []
    return np.concatenate((by_state, opaque + np.lexsort((*ties, towards_eye, view))))


def _place_about(placement: F32, draw_list: DrawList, items: Ints, eyes: np.ndarray, ids: bool) -> None:
    """Move the origin to the eye, and use each matrix's constant last row for whole numbers."""
    instances, skeletons = draw_list.storage.instances, draw_list.storage.skeletons
    coarse = eyes.astype(np.float32)
    for axis in range(3):  # several times quicker than one call on an array that is three wide
        placement[:, axis, 3] -= coarse[..., axis]
    if not (ids or draw_list.deforms or instances.has_remainders):
        return
    rows, numbers = draw_list.instance.take(items), placement.view(np.uint32)[:, 3]
    if instances.has_remainders:
        placement[:, :3, 3] += instances.remainder[rows] - (eyes - coarse)
    if draw_list.deforms:
        numbers[:, 0] = skeletons.starts_of(instances.skeleton[rows])
        numbers[:, 1], numbers[:, 2] = instances.weights_start[rows], instances.weights_count[rows]
    if ids:
        numbers[:, 3] = instances.ids(rows)


def _appearance(draw_list: DrawList, items: Ints, views: Ints | None) -> F32:
    """Base colour, metallic, roughness, layers and view."""
    appearance = draw_list.storage.materials.factors.take(draw_list.material.take(items), axis=0)
    if draw_list.tint is not None:
        appearance[:, :4] *= draw_list.tint.take(items, axis=0)
    appearance[:, 6] = draw_list.seen_on.take(items)
    if wanted := draw_list.features & {"USER_MATRIX", "NUMBERED"}:  # see `own_inputs.glsl`
        own = draw_list.own.take(draw_list.batch.take(items))
        if "USER_MATRIX" in wanted:
            starts = draw_list.storage.instances.user_start.take(draw_list.instance.take(items))
            np.copyto(appearance[:, 4], starts, where=own)
        if "NUMBERED" in wanted:
            np.copyto(appearance[:, 5], draw_list.numbers.take(items), where=own)
    if views is not None:
        appearance[:, 7] = views
    return appearance


class _Recipe(NamedTuple):
    """What the draws of one batch in one kind of pass share from frame to frame."""

    pipeline: Pipeline
    material: BindGroup
    shapes: BindGroup
    corners: int
    vertices: _Binding
    indices: Indices | None


class MeshDraws:
    def __init__(self, pipelines: Pipelines) -> None:
        self._pipelines = pipelines
        self._recipes = WeakKeyDictionary[DrawList, dict[PassKind, dict[int, _Recipe]]]()

    def __call__(self, source: Runs, runs: Iterable[Run], inputs: Inputs, targets: TargetLayout) -> list[Draw]:
        draw_list, (placement, appearance) = source.draw_list, source.streams
        inputs |= source.own
        if draw_list.deforms or "USER_MATRIX" in draw_list.features:
            inputs |= Inputs.of(deformations=Sampled(draw_list.storage.deformations.texture(), NEAREST_CLAMP))
        kind, shared = PassKind.of(inputs, targets), inputs.group
        recipes = self._recipes.setdefault(draw_list, {}).setdefault(kind, {})
        draws = []
        for key, first, instances, scissor in runs:
            if key not in recipes:
                recipes[key] = self._recipe(draw_list, key, kind)
            pipeline, material, shapes, count, vertices, indices = recipes[key]
            groups, buffers = (shared, material, shapes), (vertices, placement, appearance)
            draws.append(Draw(pipeline, groups, count, buffers, indices, instances, first, None, scissor))
        return draws

    def _recipe(self, draw_list: DrawList, key: int, kind: PassKind) -> _Recipe:
        batch, mirrored = divmod(key, 2)
        surface, (material, group), skinned = draw_list.batches[batch]
        if not (kind.shades or kind.inspects or draw_list.cut_out[batch]):  # the outline is all that matters
            material, group = MaterialKind(("DOUBLE_SIDED",) * ("DOUBLE_SIDED" in material.features)), ()
        shapes = (Sampled(surface.shapes, NEAREST_CLAMP),) if surface.shapes else ()
        pipeline = self._pipelines.mesh(MeshKey(kind, surface.kind, material, bool(shapes), skinned, bool(mirrored)))
        vertices = surface.vertices.buffer, surface.vertices.offset
        return _Recipe(pipeline, group, shapes, surface.count, vertices, surface.indices)
