"""Bounding volumes of items, over arrays. A box is (N, 2, 3): its centre, and its half size."""

import numpy as np

from ....core.arrays import F32, Bools
from ....core.indexing import expand, starts_of
from ....core.rid import RIDArray, rows_of
from ..storage.storage import Storage

_CACHED_ROWS = 4096  # whose transforms stay in the processor's cache while they are transposed


def world_boxes(transforms: F32, boxes: F32) -> tuple[F32, F32]:
    """The centres and half sizes of boxes along the world's axes."""
    centers = np.einsum("nij,nj->ni", transforms[:, :3, :3], boxes[:, 0]) + transforms[:, :3, 3]
    return centers, np.einsum("nij,nj->ni", abs(transforms[:, :3, :3]), boxes[:, 1])


def fit_spheres(transforms: F32, reaches: F32, spheres: F32) -> Bools:
    """Fill (4, N) loose spheres about the origins of items that reach so far in their own space.

    Return which are mirrored.
    """
    count, mirrored = len(transforms), np.empty(len(transforms), np.bool_)
    whole = count - count % _CACHED_ROWS
    for rows, width in (slice(whole), _CACHED_ROWS), (slice(whole, count), count - whole):
        if len(part := transforms[rows]):
            mirrored[rows] = _fit_blocks(part.reshape(-1, width, 4, 4), spheres[:, rows].reshape(4, -1, width)).ravel()
    # No matrix stretches a vector by more than its Frobenius norm, shear included.
    radii = np.multiply(np.sqrt(spheres[3], out=spheres[3]), reaches, out=spheres[3])
    np.fmin(radii, np.inf, out=radii)  # in place of NaN, for an endless item that is scaled to nothing
    return mirrored


def _fit_blocks(transforms: F32, spheres: F32) -> Bools:
    """For (blocks, N) items: their origins, the squares of their norms, and whether their determinants are negative."""
    entries = transforms[:, :, :3].transpose(0, 2, 3, 1).copy()  # within a block, each is then one run of memory
    linear, spheres[:3] = entries[:, :, :3].transpose(1, 2, 0, 3), entries[:, :, 3].swapaxes(0, 1)
    np.einsum("ijbn,ijbn->bn", linear, linear, out=spheres[3])
    (a, b, c), (d, e, f), (g, h, i) = linear
    return a * (e * i - f * h) + c * (d * h - e * g) < b * (d * i - f * g)


def deformed_boxes(storage: Storage, boxes: F32, morph_reaches: F32, skeletons: RIDArray) -> F32:
    """Boxes widened by blend shapes, and then moved by the bones of their skeletons, where they have one."""
    boxes[:, 1] += morph_reaches
    if (skinned := skeletons != 0).any():
        # A skinned vertex is a mean of its places under single bones, so it stays within the box around those.
        rows = rows_of(skeletons[skinned])
        counts = storage.skeletons.bones.take(rows)
        owner, bone = expand(counts)
        first_texel = storage.skeletons.start.take(rows).take(owner) + 3 * bone
        bones = storage.deformations.texels.take(first_texel[:, None] + np.arange(3), axis=0)
        centers, halves = world_boxes(bones, boxes[skinned][owner])
        starts = starts_of(counts)
        low, high = np.minimum.reduceat(centers - halves, starts), np.maximum.reduceat(centers + halves, starts)
        boxes[skinned] = np.stack(((high + low) / 2, (high - low) / 2), axis=1)
    return boxes
