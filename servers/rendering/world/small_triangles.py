"""Finding the triangles that may cover a sample, for many instances of a mesh at once.

The tests allow for all rounding, so dropping the other triangles changes no pixel. A vertex that cannot be projected
precisely enough is NaN, which fails every comparison, and so keeps its triangles.
"""

from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ..device.resources import Size

# The standard locations in a pixel. Passes without MSAA draw the same list, so its centre is always among them.
SAMPLE_LOCATIONS = {
    1: np.array([(0.5, 0.5)], np.float32),
    4: np.array([(0.5, 0.5), (0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875)], np.float32),
}
_CACHED_PAIRS = 1 << 15  # of a triangle and an instance, whose arrays stay in the processor's cache
_PRODUCT_SIZE = 1 << 14  # vertices; a larger matrix product wakes BLAS's threads, which then spin on the driver's cores
_ROUNDING = 2.0**-21  # of a few steps in float32, as a share of their largest term
_PROJECTION_ERROR = 1 / 256  # pixels


class Raster(NamedTuple):
    """Where one view's samples lie."""

    size: Size
    locations: F32
    error: float  # the pixels by which the rasteriser's vertices may differ from ours, along each axis

    @staticmethod
    def of(size: Size, msaa: int, atlas: int, subpixel_bits: int) -> "Raster":
        snapping = 0.5**subpixel_bits + _ROUNDING * max(size[0], size[1] * atlas)
        return Raster(size, SAMPLE_LOCATIONS[msaa], snapping + _PROJECTION_ERROR)

    def to_pixels(self, clip: F64) -> F32:
        """(N, 3, 4) matrices that give x w, y w and w, from (N, 4, 4) ones to clip space."""
        x, y = self.size[0] / 2, self.size[1] / 2
        return (np.array(((x, 0, 0, x), (0, y, 0, y), (0, 0, 0, 1))) @ clip).astype(np.float32)


class Projections(NamedTuple):
    """From the space of a mesh to pixels, for each of its instances."""

    matrices: F32  # (3, 4, instances)
    least_w: F32  # below which rounding could move a vertex by more than `_PROJECTION_ERROR`

    @staticmethod
    def of(to_pixels: F32, transforms: F32, box: F32, raster: Raster) -> "Projections":
        """`box` is the mesh's centre and half size."""
        matrices = to_pixels[..., :3] @ transforms[:, :3]
        matrices[..., 3] += to_pixels[..., 3]
        reaches = abs(transforms[:, :3, :3]) @ abs(box).sum(axis=0) + abs(transforms[:, :3, 3])
        weights = abs(to_pixels[:, :2]).max(axis=1) + max(raster.size) * abs(to_pixels[:, 2])
        largest_terms = (weights[:, :3] * reaches).sum(axis=1) + weights[:, 3]
        return Projections(matrices.transpose(1, 2, 0), largest_terms * (_ROUNDING / _PROJECTION_ERROR))

    def part(self, instances: slice) -> "Projections":
        return Projections(self.matrices[..., instances], self.least_w[instances])

    def apply(self, positions: F32) -> F32:
        """(2, vertices, instances): with the instances last, gathering a vertex copies a run of memory."""
        matrices, count = np.ascontiguousarray(self.matrices), len(self.least_w)
        points, pixels = np.ones((len(positions), 4), np.float32), np.empty((2, len(positions), count), np.float32)
        points[:, :3], step = positions, _PRODUCT_SIZE // count
        for first in range(0, len(points), step):
            scaled = points[first : first + step] @ matrices
            if not scaled[2].min() > self.least_w.max():
                np.copyto(scaled[2], np.nan, where=scaled[2] <= self.least_w)
            np.divide(scaled[:2], scaled[2], out=pixels[:, first : first + step])
        return pixels


def covering_triangles(pixels: F32, triangles: Ints, raster: Raster, winding: int) -> tuple[Ints, Ints]:
    """How many triangles of each instance may cover a sample, and their numbers, in order."""
    step, instances = _CACHED_PAIRS // pixels.shape[2], pixels.shape[2]
    covers = np.empty((instances, len(triangles)), np.bool_)
    for first in range(0, len(triangles), step):
        corners = pixels.take(triangles[first : first + step].T, axis=1)
        covers[:, first : first + step] = may_cover(corners, raster, winding).T
    pairs, starts = covers.ravel().nonzero()[0], np.arange(instances + 1) * len(triangles)
    counts = np.diff(pairs.searchsorted(starts))
    return counts, pairs - starts[:-1].repeat(counts)


def may_cover(corners: F32, raster: Raster, winding: int) -> Bools:
    """For (2, 3, triangles, instances) corners. `winding` is the sign of the areas that are drawn, or 0 for both."""
    (x, y), error = corners, raster.error
    low, high = corners.min(axis=1), corners.max(axis=1)
    culled = np.ones(low.shape[1:], np.bool_)
    for location in raster.locations[..., None, None]:
        first_sample = np.ceil(low - (location + error))
        first_sample += location - error
        between = first_sample > high  # its box lies between two columns of samples, or two rows
        culled &= between[0] | between[1]
    culled |= (np.minimum(*high) < -error) | (low[0] > raster.size[0] + error) | (low[1] > raster.size[1] + error)
    if winding:
        areas = (x[1] - x[0]) * (y[2] - y[0]) - (y[1] - y[0]) * (x[2] - x[0])
        width, height = np.subtract(high, low, out=high)
        culled |= areas * -winding > (width + height + 4 * error) * (2 * error)  # the most that rounding can change
    return ~culled
