"""Placing a display list in a picture: the table of its spans and clips in pixels, for `canvas_states.glsl`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Bools, Ints
from ..device.resources import Rect, Size
from ..world.cameras import CameraArray
from . import primitives
from .drawing import NO_CLIP, DisplayList, is_anchored
from .pictures import Place
from .primitives import Feature
from .transforms import MOST_COMPOSED, scales_of

_ATLAS_MINIFICATION = 2.01  # texels to the pixel, beyond which a texture needs mipmaps. See `canvas.vert`


class View(NamedTuple):
    """From the canvas to a target, which is a picture or one tile of it."""

    scale: tuple[float, float]
    offset: tuple[float, float]  # in the picture
    whole: Size  # of the picture
    corner: tuple[int, int]  # of the target in it
    size: Size  # of the target
    scene: Rect  # the part of the target that the camera's view fills


class Placed:
    """All that follows from a display list's spans and clips. `camera` is asked for only if some are anchored."""

    def __init__(self, display_list: DisplayList, view: View, camera: Callable[[], CameraArray]) -> None:
        self.display_list, self.view = display_list, view
        self.transforms, self._follows_camera = _in_pixels(display_list.spans, view, camera)
        self._slabs = None
        if len(display_list.clips):
            transforms, anchored = _in_pixels(display_list.clips, view, camera)
            self._slabs, self._follows_camera = _slabs(transforms), self._follows_camera or anchored

    def adopt(self, display_list: DisplayList, view: View) -> bool:
        """Take another display list, if only its primitives differ, as they do when sprites move."""
        own = self.display_list
        if view != self.view or self._follows_camera:
            return False
        if display_list is not own and _states(display_list) != _states(own):
            return False
        self.display_list = display_list
        return True

    @cached_property
    def sources(self) -> tuple[list[tuple[int, bool]], Ints]:
        """The distinct textures, with whether they need mipmaps or repeat, and which of them each span has."""
        spans = self.display_list.spans
        smallest = scales_of(self.transforms).min(axis=1)
        minified = (spans["density"] > _ATLAS_MINIFICATION * smallest) & (spans["nearest"] == 0) & (smallest > 0)
        keys = np.where(minified | (spans["features"] & primitives.REPEAT != 0), -spans["texture"], spans["texture"])
        distinct = sorted(set(keys.tolist()))
        return [(abs(key), key < 0) for key in distinct], np.array(distinct).searchsorted(keys)

    @cached_property
    def overlaps_show(self) -> Bools:
        """Which spans are strokes that would look different where they were blended twice."""
        spans = self.display_list.spans
        see_through = (spans["features"] & primitives.ONCE != 0) | (spans["tint"][:, 3] < 1) | (spans["blend"] != 0)
        return see_through & (spans["features"] & Feature.SEGMENTS.value != 0)

    @cached_property
    def strokes(self) -> int:
        """How many of those there are."""
        return int(self.overlaps_show.sum())

    def features(self, separate: Bools, strokes: int) -> Ints:
        """What each span needs, given which have a texture of their own, and how many may still be blended once."""
        spans, (a, b, _, c, d, _) = self.display_list.spans, self.transforms.T
        features, textured, clipped = spans["features"].astype(int), spans["texture"] != 0, spans["clip"] != NO_CLIP
        turned = np.minimum(abs(a) + abs(d), abs(b) + abs(c)) > 0
        features |= Feature.SOFT.value * (turned & (features & primitives.KINDS == primitives.PICTURES))
        features |= np.where(separate, Feature.SEPARATE_TEXTURE.value, Feature.ATLAS.value) * textured
        features |= Feature.NEAREST.value * (textured & (spans["nearest"] != 0)) | Feature.CLIPPED.value * clipped
        features |= primitives.BOUNDED * (textured & (features & primitives.KINDS != Feature.ATLAS.value))
        features |= primitives.COLORED * (spans["tint"] != 1).any(axis=1)
        once = self.overlaps_show & (self.overlaps_show.cumsum() <= strokes)
        features = features & ~primitives.ONCE | primitives.ONCE * once
        if len(clips := self.display_list.clips):
            features[clipped] |= Feature.NESTED.value * (clips["clip"][spans["clip"][clipped]] != NO_CLIP)
        return features

    def table(self, places: Sequence[Place | None], atlas_side: int) -> F32:
        """A source with no place has been freed, or not yet drawn, and its spans are left out."""
        spans, clips, which = self.display_list.spans, self.display_list.clips, self.sources[1]
        table = np.zeros((1 + len(spans) + len(clips), 4, 4), np.float32)
        table[0, :2] = (*self.view.size, atlas_side, 0), (*self.view.corner, *self.view.whole)
        of_spans, of_clips = table[1 : 1 + len(spans)], table[1 + len(spans) :]
        found = np.array([place is not None for place in places])[which]
        of_spans[:, :2, :3] = self.transforms.reshape(-1, 2, 3) * found[:, None, None]
        of_spans[:, 0, 3] = np.where(spans["clip"] == NO_CLIP, 0, 1 + len(spans) + spans["clip"])
        of_spans[:, 1, 3], of_spans[:, 2] = spans["nearest"], spans["tint"]
        of_spans[:, 3] = np.array([(*place.corner, *place.size) if place else (0,) * 4 for place in places])[which]
        if self._slabs is not None:
            of_clips[:, :2] = self._slabs
            of_clips[:, 2, 0] = np.where(clips["clip"] == NO_CLIP, 0, 1 + len(spans) + clips["clip"])
        return table.reshape(-1, 4)


def _states(display_list: DisplayList) -> tuple[bytes, bytes]:
    return display_list.spans.tobytes(), display_list.clips.tobytes()


def _in_pixels(records: np.ndarray, view: View, get_camera: Callable[[], CameraArray]) -> tuple[F64, bool]:
    """Their transforms, and whether any is anchored. One behind the camera gets zeros, which draw nothing."""
    transforms = records["transform"] * (view.scale[:1] * 3 + view.scale[1:] * 3)
    origins = np.empty((len(records), 2))
    origins[:] = view.offset[0] - view.corner[0], view.offset[1] - view.corner[1]
    if len(anchored := is_anchored(records["anchor"]).nonzero()[0]):
        places = get_camera().project(records["anchor"][anchored])
        seen = np.isfinite(places[:, 0] + places[:, 1])
        origins[anchored] = (np.where(seen[:, None], places, 0) + 1) / 2 * view.scene[2:] + view.scene[:2]
        transforms[anchored[~seen]] = 0
    transforms[:, 2::3] += origins
    return transforms.clip(-MOST_COMPOSED, MOST_COMPOSED), bool(len(anchored))


def _slabs(transforms: F64) -> F64:
    """A parallelogram as two slabs, each a normal, the offset that makes it a distance from one side, and a width."""
    a, b, x, c, d, y = transforms.T
    determinant = a * d - b * c
    normals = np.stack((d, -b, -c, a), axis=1).reshape(-1, 2, 2) * np.sign(determinant)[:, None, None]
    lengths = np.maximum(np.hypot(normals[..., 0], normals[..., 1]), 1e-150)
    normals /= lengths[..., None]
    offsets = -(normals[..., 0] * x[:, None] + normals[..., 1] * y[:, None])
    return np.dstack((normals, offsets, abs(determinant)[:, None] / lengths))
