"""Skies, and the environments that say how a scenario is lit and shown."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F32
from ....core.checks import as_array
from ....core.errors import UsageError
from ..device.commands import WriteTexture
from ..device.queue import CommandQueue
from ..device.resources import Format, Texture
from ..lighting.sky_filter import filter_sky
from .textures import HALF_MAX, Image, as_rgba

ToneMapper = Literal["linear", "reinhard", "aces", "agx", "neutral"]
NamedBackground = Literal["clear_color", "transparent", "environment"]
RGB = tuple[float, float, float]
RGBA = tuple[float, float, float, float]

_BRIGHTEST = 1e12  # a thousand times the sun, in nits; sums of it stay far inside float32


class PreparedSky:
    """The slow half of making a sky, which any thread may do. `limit` is the device's on a texture's side."""

    def __init__(self, panorama: ArrayLike, limit: int) -> None:
        pixels = as_array(panorama, "panorama")
        if pixels.dtype.kind != "f" or pixels.ndim != 3 or pixels.shape[2] < 3:
            raise UsageError(f"panorama is {pixels.shape} of {pixels.dtype}. Pass (H, W, 3 or 4) linear floats.")
        rgba = np.asarray(as_rgba(pixels[..., :3], limit), np.float32)
        self.filtered = filter_sky(rgba.clip(0, _BRIGHTEST, out=rgba))  # a sun sheds all its light, even past HALF_MAX
        self.pixels = rgba.clip(0, HALF_MAX, out=rgba)

    def __array__(self) -> F32:
        """It is still a panorama, so `sky_create` takes it as one."""
        return self.pixels


class Sky:
    def __init__(self, queue: CommandQueue, label: str, prepared: PreparedSky) -> None:
        self.panorama, filtered = Image(label, prepared.pixels), prepared.filtered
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
    color: RGB
    density: float
    height: float
    height_falloff: float
    sky_affect: float


class Glow(NamedTuple):
    intensity: float
    threshold: float


class AmbientOcclusion(NamedTuple):
    radius: float
    intensity: float


@dataclass(slots=True)
class Environment:
    background: NamedBackground | RGBA = "clear_color"
    sky: int = 0
    sky_energy: float = 1.0
    sky_rotation: float = 0.0  # degrees about +Y
    sky_shadows: bool = False
    ambient: RGB = (0.0, 0.0, 0.0)
    tone_mapper: ToneMapper = "linear"
    exposure: float = 1.0
    fog: Fog | None = None
    glow: Glow | None = None
    occlusion: AmbientOcclusion | None = None
