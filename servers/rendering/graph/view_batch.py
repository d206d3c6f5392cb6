"""What one run through the passes draws."""

from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ....core.arrays import F64, U8, Ints
from ....core.dataclass import dataclass
from ..device.resources import Size
from ..options import ViewSettings
from ..storage.environments import ENVIRONMENT_VALUES, RGBA, Environment, Sky
from ..world.cameras import WHOLE, CameraArray, Tile
from ..world.items import DrawItems
from ..world.visibility import CullSettings, Visibility
from .slots import HDR, AnySlot

if TYPE_CHECKING:
    from ..storage.photos import Photos
    from ..world.snapshots import FlowViews

A = TypeVar("A")
T = TypeVar("T")

MAX_VIEWS = 96  # as many as fit the 16 KiB uniform block that every device has

Rehearsal = Literal["sorted", "peeled"]


@dataclass(frozen=True, eq=False, kw_only=True)
class ViewBatch:
    """Views that are drawn together, stacked vertically in one target: an atlas."""

    items: DrawItems
    requested: CameraArray  # passes draw through `cameras`
    scenarios: Ints  # each view's row
    environment: Environment  # the first view's; the others' differ from it only in their values
    environment_values: U8  # each view's, as the bytes of ENVIRONMENT_VALUES
    clear_color: RGBA  # sRGB, for environments that choose no background
    transparent: bool  # in place of any background colour
    culling: CullSettings
    size: Size  # of one view in the targets
    msaa: int
    outputs: frozenset[AnySlot]
    read_back: bool  # nobody may be watching, so what cannot be drawn rightly is an error
    settings: ViewSettings = ViewSettings()
    rehearsal: Rehearsal | None = None  # it is drawn to compile shaders, and passes take this branch
    post_light: bool = False  # users' passes work on its light
    atlas: int = 1  # how many views the targets have room for
    tile: Tile = WHOLE  # in an atlas it may reach a row past the picture
    offsets_faces: bool = False  # as for lines and points that lie on them, even if it has none
    flow: "FlowViews | None" = None  # what the `flow` output leads to
    imported: Mapping[AnySlot, object] = field(default_factory=dict)  # values to continue from

    @cached_property
    def visibility(self) -> Visibility:
        return Visibility(self.items, self.requested, self.scenarios, self.culling)

    @property
    def cameras(self) -> CameraArray:
        return self.visibility.cameras

    @property
    def extent(self) -> Size:
        """The size of the targets."""
        return self.size[0], self.size[1] * self.atlas

    @property
    def picture_size(self) -> Size:
        """Of the picture that `tile` is a part of."""
        return round(self.size[0] / self.tile[2]), round(self.size[1] / self.tile[3])

    def once(self, derive: Callable[["ViewBatch", A], T], argument: A) -> T:
        """Work something out that a pass needs both for its `max_views` and to record."""
        if derive not in self._derived:
            self._derived[derive] = derive(self, argument)
        return cast(T, self._derived[derive])

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}

    @property
    def needs_light(self) -> bool:
        """Whether something reads the scene as it is before tone mapping."""
        return self.post_light or HDR in self.outputs or self.environment.glow is not None

    @property
    def sky(self) -> Sky | None:
        return self.items.storage.skies.get(self.environment.sky)

    @property
    def lighting_sky(self) -> Sky | None:
        """The sky, unless it is only a backdrop."""
        return sky if (sky := self.sky) and sky.lighting else None

    @cached_property
    def environments(self) -> NDArray[np.void]:
        """ENVIRONMENT_VALUES for each view, or one row if they all have the same."""
        return _distinct(self.environment_values)

    @cached_property
    def backgrounds(self) -> F64:
        """The sRGB colour behind each of `environments`."""
        return _backgrounds(self.environment_values.tobytes(), self.clear_color, self.transparent)

    @property
    def shows_photo(self) -> bool:
        return self.environment.photos is not None and not self.transparent

    @property
    def photos(self) -> list[tuple["Photos", int]]:
        """Each view's, and which of them it shows."""
        rows, known = self.environment_values.view(ENVIRONMENT_VALUES)[:, 0], self.items.storage.environments.photos
        return [(known[serial], max(number, 0)) for serial, number in rows[["photos", "photo"]].tolist()]

    @property
    def is_opaque(self) -> bool:
        """Whether the first view's background is."""
        return self.background[3] == 1 or self.environment.shows_sky

    @property
    def background(self) -> RGBA:
        """The first view's."""
        red, green, blue, alpha = self.backgrounds[0].tolist()
        return red, green, blue, alpha


def _distinct(values: U8) -> NDArray[np.void]:
    return (values[:1] if len(values) == 1 or (values == values[0]).all() else values).view(ENVIRONMENT_VALUES)[:, 0]


@lru_cache(maxsize=16)
def _backgrounds(values: bytes, clear_color: RGBA, transparent: bool) -> F64:
    chosen = _distinct(np.frombuffer(values, np.uint8).reshape(-1, ENVIRONMENT_VALUES.itemsize))["background"]
    return on_8_bit_grid(np.where(np.isnan(chosen), clear_color, chosen) * (not transparent))


def on_8_bit_grid(colors: F64) -> F64:
    """There, a clear and a shader round a colour alike."""
    return np.floor(colors * 255 + 0.5) / 255
