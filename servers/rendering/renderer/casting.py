"""Casting any number of rays, in submissions of bounded size.

Shaders have only float32. So a distant ray is first advanced to the scene, and rays are cast about a nearby anchor.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

import numpy as np

from ....core.arrays import F32, F64, U32, Floats, Ints
from ....core.errors import DeviceError
from ....core.guard import allow_interrupt
from ....core.indexing import groups
from ....core.rays import RayHits, Rays
from ..graph.encoder import Encoder
from ..graph.passes import record, schedule
from ..graph.slots import value_of
from ..passes.ray_casting import CAST, CAST_RAYS, HITS, MOST_FORKS, Cast, HitReadback, RayFilter
from ..storage.instances import FAR
from ..world.rays.scene import RayScene
from ..world.world import allowing_overflow
from .renderer import ViewportRenderer
from .viewports import Viewport

RAYS_PER_SUBMISSION = 1 << 16
_MOST_ANCHORS = 16  # of a submission; each costs a tree over the instances
_INFINITY = 0x7F800000  # as a float's bits
_ENDLESS = 1e30  # as in `rays/traversal.glsl`


@allowing_overflow
def cast_rays(
    renderer: ViewportRenderer, row: int, rays: Rays, shape: tuple[int, ...], ray_filter: RayFilter
) -> RayHits:
    count, scenarios = math.prod(shape), np.array([row])
    distance, position, normal = np.empty(count), np.empty((count, 3)), np.empty((count, 3), np.float32)
    ids, faces = np.empty(count, np.uint32), np.empty(count, np.int32)
    items = renderer.update(scenarios)
    bounds = items.loose_bounds(scenarios)[0]

    viewport = Viewport(renderer.context)
    run = partial(_run, renderer, viewport, scenarios)
    try:
        for first in range(0, count, RAYS_PER_SUBMISSION):
            allow_interrupt()
            part = slice(first, first + RAYS_PER_SUBMISSION)
            origins, directions = np.array(rays.origins[part].T, float, order="C"), _normalized(rays.directions[part].T)
            origins, skipped = _advanced_to_scene(origins, directions, bounds)
            limits = np.fmax(np.array((rays.near[part], rays.far[part])) - skipped, 0).clip(max=_ENDLESS)
            for chosen, center in _clusters(origins):
                scene = renderer.context.rays.scene(items, row, center)
                packed = _packed(scene, origins[:, chosen], directions[:, chosen], limits[:, chosen])
                labels, normals = _search(run, Cast(scene, packed, ray_filter))
                distance[part][chosen] = np.where(labels[:, 2], labels[:, 0].view(np.float32), np.nan)
                ids[part][chosen], faces[part][chosen] = labels[:, 1], labels[:, 2].view(np.int32) - 1
                for axis in range(3):
                    normal[part][chosen, axis] = normals[:, axis]
            for axis in range(3):
                position[part, axis] = origins[axis] + directions[axis] * distance[part]
            distance[part] = np.fmin(distance[part] + skipped, np.inf)
    finally:
        viewport.free()
    vectors = *shape, 3
    return RayHits(
        distance.reshape(shape),
        position.reshape(vectors),
        normal.reshape(vectors),
        ids.reshape(shape),
        faces.reshape(shape),
    )


def _search(run: Callable[[Cast], HitReadback], cast: Cast) -> tuple[U32, F32]:
    """Rays whose search the driver cut short are cast again, at each quarter of what they might meet."""
    _, labels, normals = run(cast)
    if len(unfinished := np.flatnonzero(labels[:, 3])):
        if len(cast.part) == MOST_FORKS:
            raise DeviceError("The driver ends a shader's loops before rays have found their way. Use another driver.")
        labels[unfinished], normals[unfinished] = (_INFINITY, 0, 0, 0), 0
        for way in range(4):
            found, facing = _search(run, cast._replace(rays=cast.rays[unfinished], part=(*cast.part, way)))
            distances = found.view(np.float32)[:, 0], labels.view(np.float32)[unfinished, 0]
            nearer = (found[:, 2] > 0) & np.less(*distances)
            labels[unfinished[nearer]], normals[unfinished[nearer]] = found[nearer], facing[nearer]
    return labels, normals


def _run(renderer: ViewportRenderer, viewport: Viewport, scenarios: Ints, cast: Cast) -> HitReadback:
    batch, _ = renderer.view_batch(viewport, (1, 1), frozenset((HITS,)), None, scenarios, read_back=True)
    encoder, queue = Encoder(renderer.context, viewport.pool, batch, {CAST: cast}), renderer.context.queue
    record(schedule((CAST_RAYS,), batch, batch.outputs), encoder)
    found = value_of(encoder.slots, HITS)
    queue.submit(*found.reads)
    with ExitStack() as finishing:  # each of them, even if one is interrupted
        for read in found.reads:
            finishing.callback(queue.device.finish_read, read)
    return found


def _normalized(vectors: Floats) -> F64:
    """Of (3, N) vectors, whose squares may overflow or vanish."""
    units = np.array(vectors, float, order="C")
    units /= abs(units).max(axis=0)
    units /= np.sqrt(np.einsum("an,an->n", units, units))
    return units


def _advanced_to_scene(origins: F64, directions: F64, bounds: F64) -> tuple[F64, F64 | float]:
    """Origins from which the rays meet the same things, and how far they have come."""
    center, size = bounds.mean(axis=0)[:, None], np.linalg.norm(bounds[1] - bounds[0])
    offsets = origins - center
    if not abs(offsets).max() > 2 * size:  # nor do they move in an empty scene, whose bounds are NaN
        return origins, 0.0
    skipped = np.maximum(-np.einsum("an,an->n", offsets, directions) - size, 0)
    offsets += skipped * directions
    # One that is still far off will miss. It is put in the middle, where it needs no anchor, and its way ends.
    skipped[astray := abs(offsets).max(axis=0) > 2 * size] = np.inf
    return center + np.where(astray, 0, offsets), skipped


def _clusters(origins: F64) -> Iterator[tuple[Ints | slice, F64]]:
    """Sets of rays that start near each other, each with a point among them."""
    low, high = origins.min(axis=1), origins.max(axis=1)
    if (spread := (high - low).max()) <= 4 * FAR:
        yield slice(None), (low + high) / 2
        return
    side = max(4 * FAR, spread / 2**20)
    while True:
        x, y, z = ((origins - low[:, None]) / side).astype(np.int64)
        if len(np.unique(cells := x << 42 | y << 21 | z)) <= _MOST_ANCHORS:
            break
        side *= 4
    for _, chosen in groups(cells):
        yield chosen, origins[:, chosen].mean(axis=1)


def _packed(scene: RayScene, origins: F64, directions: F64, limits: F64) -> F32:
    rays = np.empty((origins.shape[1], 2, 4), np.float32)
    for axis in range(3):
        rays[:, 0, axis], rays[:, 1, axis] = origins[axis] - scene.anchor[axis], directions[axis]
    rays[:, 0, 3], rays[:, 1, 3] = limits
    return rays
