"""Skies, and the environments that say how a scenario is lit and shown."""

from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....core.arrays import F32, U8, Array, Ints
from ....core.checks import as_array
from ....core.dataclass import dataclass
from ....core.errors import UsageError
from ....core.rid import Kind, Owner, RIDArray, rows_of
from ....core.up import Up
from ..device.commands import WriteTexture
from ..device.queue import CommandQueue
from ..device.resources import Format, Texture
from .procedural_sky import ProceduralSky
from .scenarios import Scenarios
from .sky_filter import filter_sky
from .textures import Image, as_rgba

if TYPE_CHECKING:
    from .photos import Photos

ToneMapper = Literal["linear", "reinhard", "aces", "agx", "neutral"]
NamedBackground = Literal["clear_color", "transparent", "environment"]
RGB = tuple[float, float, float]
RGBA = tuple[float, float, float, float]

_BRIGHTEST = 1e12  # a thousand times the sun, in nits; sums of it stay far inside float32


class PreparedSky:
    """The slow half of making a sky, which any thread may do. `limit` is the device's on a texture's side."""

    def __init__(self, panorama: ArrayLike, limit: int, lighting: bool = True) -> None:
        self.lighting = lighting
        self.procedural = panorama if isinstance(panorama, ProceduralSky) else None
        pixels = as_array(panorama, "panorama")
        if pixels.dtype.kind != "f" or pixels.ndim != 3 or pixels.shape[2] < 3:
            raise UsageError(f"panorama is {pixels.shape} of {pixels.dtype}. Pass (H, W, 3 or 4) linear floats.")
        rgba = np.asarray(as_rgba(pixels[..., :3], limit), np.float32)
        self.pixels = rgba.clip(0, _BRIGHTEST, out=rgba)  # a sun sheds all its light, even past what a texture holds
        self.filtered = filter_sky(self.pixels if lighting else np.zeros_like(rgba[:1, :2]))

    def __array__(self) -> F32:
        """It is still a panorama, so `sky_create` takes it as one."""
        return self.pixels


class Sky:
    """A panorama, and its light as a cube with a level for each roughness."""

    def __init__(self, queue: CommandQueue, label: str, prepared: PreparedSky) -> None:
        self.lighting = prepared.lighting
        self.panorama, filtered = Image(label, prepared.pixels), prepared.filtered
        self.procedural = prepared.procedural
        self.main_direction, self.main_irradiance = filtered.main_direction, filtered.main_irradiance
        size = filtered.levels[0].shape[1]
        self.radiance = queue.create(
            Texture(
                label=f"radiance of {label}",
                size=(size, size),
                format=Format.RGBA16F,
                kind="cube",
                layers=6,
                mips=len(filtered.levels),
            )
        )
        for mip, faces in enumerate(filtered.levels):
            for layer, face in enumerate(faces):
                queue.add(WriteTexture(self.radiance, np.ascontiguousarray(face), layer=layer, mip=mip))

    def release(self, queue: CommandQueue) -> None:
        self.panorama.release(queue)
        queue.free(self.radiance)


class Fog(NamedTuple):
    """Exponential fog, which may thin above a height."""

    color: RGB
    density: float
    height: float
    height_falloff: float
    sky_affect: float


class Glow(NamedTuple):
    """How much of the light above a threshold spreads."""

    intensity: float
    threshold: float


class AmbientOcclusion(NamedTuple):
    """The reach and strength of screen-space occlusion."""

    radius: float
    intensity: float


# What may differ between views that are drawn together. Colours are linear, but for the background.
ENVIRONMENT_VALUES = np.dtype(
    [
        ("variant", np.int64),  # a hash of all that may not
        ("background", np.float64, 4),  # NaN for the clear colour
        ("photos", np.int64),  # their serial number, or 0
        ("photo", np.int64),  # which of those; -1 in the table, if each view has its own
        ("ambient", np.float32, 3),
        ("exposure", np.float32),
        ("sky_energy", np.float32),
        ("sky_rotation", np.float64),
        ("fog_color", np.float32, 3),
        *((f"fog_{name}", np.float32) for name in Fog._fields[1:]),
    ]
)
_NO_FOG = Fog((0, 0, 0), 0, 0, 0, 0)


@dataclass(frozen=True, slots=True)
class Environment:
    """How a scenario is lit and shown."""

    background: "NamedBackground | RGBA | Photos" = "clear_color"
    sky: int = 0
    sky_energy: float = 1.0
    sky_rotation: float = 0.0  # degrees about `up`
    sky_shadows: bool = False
    ambient: RGB = (0.0, 0.0, 0.0)
    tone_mapper: ToneMapper = "linear"
    exposure: float = 1.0
    fog: Fog | None = None
    glow: Glow | None = None
    occlusion: AmbientOcclusion | None = None
    up: Up = "y"

    @property
    def shows_sky(self) -> bool:
        return self.background == "environment" and self.sky != 0

    @property
    def photos(self) -> "Photos | None":
        return None if isinstance(self.background, str | tuple) else self.background

    @property
    def has_background(self) -> bool:
        """Whether a colour, a photo or a sky of its own covers what lies behind."""
        return self.shows_sky or not isinstance(self.background, str)

    def values(self) -> NDArray[np.void]:
        """As one row of ENVIRONMENT_VALUES."""
        variant = self.sky, self.shows_sky, self.sky_shadows, self.tone_mapper, not self.fog, self.glow, self.occlusion
        variant += (self.up,)
        named = (0.0 if self.background == "transparent" else np.nan,) * 4
        background, photo = named if isinstance(self.background, str) else self.background, (0, 0)
        if photos := self.photos:
            background, photo = (0, 0, 0, photos._is_opaque), (photos._serial, -photos.per_view)
            variant += (photos._is_opaque,)
        light = self.ambient, self.exposure, self.sky_energy, self.sky_rotation
        with np.errstate(over="ignore"):
            return np.array(
                [(hash(repr(variant)), background, *photo, *light, *(self.fog or _NO_FOG))], ENVIRONMENT_VALUES
            )


class Environments(Owner[Environment]):
    """The table of environments, with their values as an array too. Row 0 stands in where there is none.

    Copies share one `Environment` in `by_row`, and what differs between them is in `values` alone until it is read.
    """

    def __init__(self, scenarios: Scenarios) -> None:
        super().__init__(Kind.ENVIRONMENT)
        self._scenarios = scenarios
        self.values = self.column("values", np.uint8, Environment().values().view(np.uint8))
        self.sky = self.column("sky", np.int64, 0)
        self._differing = self.column("_differing", np.object_, 0)  # a copy's own fields, as the keys of a dict
        self.photos = WeakValueDictionary[int, "Photos"]()  # by their serial numbers
        self.add(Environment())

    def __len__(self) -> int:
        return super().__len__() - 1

    def create(self, count: int) -> RIDArray:
        rids = self.allocate(count)
        self.by_row.update(dict.fromkeys(rows_of(rids).tolist(), Environment()))
        return rids

    def __getitem__(self, rid: object) -> Environment:
        self._settle(row := self.row(rid))
        return self.by_row[row]

    def copy(self, rows: Ints, source: Environment, values: dict[str, Array]) -> None:
        """`values` are fields of ENVIRONMENT_VALUES, for each row or for all."""
        if "background" in values:  # a colour hides the sky, which is another variant
            source = replace(source, background=(0.0, 0.0, 0.0, 1.0))
        records = source.values().repeat(len(rows))
        for name, each in values.items():
            records[name] = each
        self.values[rows] = records.view(np.uint8).reshape(len(rows), ENVIRONMENT_VALUES.itemsize)
        self.sky[rows], self._differing[rows] = source.sky, dict.fromkeys(values)
        self.by_row.update(dict.fromkeys(rows.tolist(), source))

    def edit(self, row: int, **fields: object) -> None:
        self._settle(row)
        if any(getattr(self.by_row[row], name) != value for name, value in fields.items()):
            self.by_row[row] = edited = replace(self.by_row[row], **fields)
            self.values[row], self.sky[row] = edited.values().view(np.uint8), edited.sky
            if edited.photos:
                self.photos[edited.photos._serial] = edited.photos

    def number_photos(self, values: U8, must_fit: bool) -> None:
        """Give each view of a render, in its row of `values`, its own photo where there is one for each."""
        rows = values.view(ENVIRONMENT_VALUES)[:, 0]
        own = np.flatnonzero(rows["photo"] < 0)
        for serial in set(rows["photos"][own].tolist()):
            if (count := len(self.photos[serial].images)) != len(rows) and must_fit:
                raise UsageError(
                    f"The background has {count:,} photos, and the render {len(rows):,} views. "
                    "Pass one photo, or a list with one for each view."
                )
            views = own[rows["photos"][own] == serial]
            rows["photo"][views] = views % count

    def free(self, rows: Ints) -> None:
        self._scenarios.environment[np.isin(self._scenarios.environment, rows)] = 0
        self.release(rows)

    def _settle(self, row: int) -> None:
        if names := self._differing[row]:
            record = self.values[row].view(ENVIRONMENT_VALUES)[0]
            own = {name: tuple(record[name].tolist()) if record[name].ndim else record[name].item() for name in names}
            self.by_row[row], self._differing[row] = replace(self.by_row[row], **own), 0


class Skies(Owner[Sky]):
    """The table of skies."""

    def __init__(self, queue: CommandQueue, environments: Environments) -> None:
        super().__init__(Kind.SKY)
        self._queue, self._environments = queue, environments

    def free(self, rows: Ints) -> None:
        for row in rows.tolist():
            self.by_row[row].release(self._queue)
        for row in np.flatnonzero(np.isin(self._environments.sky, self.rids[rows])).tolist():
            self._environments.edit(row, sky=0)
        self.release(rows)
