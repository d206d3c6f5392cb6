"""Skies and environments. Light is linear; a background is sRGB."""

import math
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike

from ....core.checks import (
    ANY,
    POSITIVE,
    UNIT,
    as_array,
    as_bool,
    as_choice,
    as_colors,
    as_floats,
    as_integer,
    as_number,
    one_or_each,
)
from ....core.rid import MAX_ROWS, RID, RIDArray, RIDLike
from ....core.up import Up, as_up
from ..storage.environments import (
    RGB,
    RGBA,
    AmbientOcclusion,
    Fog,
    Glow,
    NamedBackground,
    PreparedSky,
    Sky,
    ToneMapper,
)
from ..storage.procedural_sky import ProceduralSky
from .base import Calls, name_of, reference


class EnvironmentCalls(Calls):
    def sky_create(self, panorama: ArrayLike | ProceduralSky, *, label: str = "", lighting: bool = True) -> RID:
        """Make a procedural sky, or one of (H, W, 3 or 4) equirectangular linear floats with +X at the centre.

        Without `lighting` it is only a backdrop.
        """
        queue, lighting = self._storage.queue, as_bool(lighting, "lighting")
        if not isinstance(panorama, PreparedSky) or panorama.lighting != lighting:
            panorama = PreparedSky(panorama, queue.capabilities.max_texture_size, lighting)
        return self._storage.skies.add(Sky(queue, name_of(label, "sky"), panorama))

    def environment_create(self) -> RID:
        """Make an environment: at first the clear colour, linear tone mapping and no light."""
        return RID(self.environments_create(1)[0])

    def environments_create(self, count: int) -> RIDArray:
        return self._storage.environments.create(as_integer(count, "count", 0, MAX_ROWS))

    def environment_set_sky(
        self,
        environment: RIDLike,
        sky: RIDLike | None,
        *,
        energy: float = 1.0,
        rotation: float = 0.0,
        shadows: bool = False,
    ) -> None:
        """Light by a sky, turned by degrees about its up. With `shadows`, its brightest part casts them."""
        self._edit(
            environment,
            sky=reference(sky, self._storage.skies),
            sky_energy=as_number(energy, "The sky's energy", POSITIVE),
            sky_rotation=as_number(rotation, "The sky's rotation"),
            sky_shadows=as_bool(shadows, "shadows"),
        )

    def environment_set_up(self, environment: RIDLike, up: Up) -> None:
        """Choose the axis that points to the sky's zenith, and along which the heights of fog and of the sun run."""
        self._edit(environment, up=as_up(up))

    def environment_set_background(self, environment: RIDLike, background: NamedBackground | ArrayLike) -> None:
        """Choose what shows where nothing is drawn. A colour comes out exactly as given, whatever the tone mapper.

        So does a photo: an sRGB (H, W, C) array, which is stretched if the picture has another size. (N, H, W, C), or a
        list of photos, has one for each view of a render.
        """
        if isinstance(background, str):
            checked = as_choice(background, get_args(NamedBackground), "background, if not a colour,")
        else:
            from ..storage.photos import Photos, is_photo

            if is_photo(background):
                checked = background if isinstance(background, Photos) else Photos(background)
            else:
                checked = as_srgb(background, "background")
        self._edit(environment, background=checked)

    def environment_set_tonemap(self, environment: RIDLike, tone_mapper: ToneMapper, exposure: float = 1.0) -> None:
        self._edit(
            environment,
            tone_mapper=as_choice(tone_mapper, get_args(ToneMapper), "The tone mapper"),
            exposure=as_number(exposure, "exposure", POSITIVE),
        )

    def environment_set_ambient_light(self, environment: RIDLike, color: ArrayLike, energy: float = 1.0) -> None:
        """Add light from all sides, under which a white surface has this colour."""
        self._edit(environment, ambient=_light(color, as_number(energy, "energy", POSITIVE)))

    def environment_set_fog(
        self,
        environment: RIDLike,
        enabled: bool,
        *,
        color: ArrayLike = (0.5, 0.55, 0.6),
        density: float = 0.01,
        height: float = 0.0,
        height_falloff: float = 0.0,
        sky_affect: float = 1.0,
    ) -> None:
        """Fog lets exp(-density * metres) through, and thins by exp(-height_falloff * metres) above `height`.

        `sky_affect` is how far it covers a sky in the background. It never covers a background colour.
        """
        fog = Fog(
            _light(color, 1.0),
            as_number(density, "The fog's density", POSITIVE),
            as_number(height, "The fog's height"),
            as_number(height_falloff, "The fog's height_falloff", POSITIVE),
            as_number(sky_affect, "The fog's sky_affect", UNIT),
        )
        self._edit(environment, fog=fog if as_bool(enabled, "enabled") else None)

    def environment_set_glow(
        self, environment: RIDLike, enabled: bool, *, intensity: float = 0.3, threshold: float = 1.0
    ) -> None:
        """Spread a share of the exposed light that exceeds `threshold` over its surroundings."""
        glow = Glow(
            as_number(intensity, "The glow's intensity", POSITIVE),
            as_number(threshold, "The glow's threshold", POSITIVE),
        )
        self._edit(environment, glow=glow if as_bool(enabled, "enabled") else None)

    def environment_set_ssao(
        self, environment: RIDLike, enabled: bool, *, radius: float = 0.5, intensity: float = 1.0
    ) -> None:
        """Dim sky and ambient light where surfaces lie within `radius` metres of each other. For `forward_plus`."""
        occlusion = AmbientOcclusion(
            as_number(radius, "The occlusion's radius", (1e-12, math.inf)),
            as_number(intensity, "The occlusion's intensity", POSITIVE),
        )
        self._edit(environment, occlusion=occlusion if as_bool(enabled, "enabled") else None)

    def environments_copy(
        self,
        environments: ArrayLike,
        source: RIDLike,
        *,
        backgrounds: ArrayLike | None = None,
        ambient_colors: ArrayLike | None = None,
        exposures: ArrayLike | None = None,
        sky_rotations: ArrayLike | None = None,
        sky_energies: ArrayLike | None = None,
    ) -> None:
        """Make many environments like another, but for the values given: one for each, or one for all.

        Views whose environments differ only in these are drawn together.
        """
        table = self._storage.environments
        rows, values = table.rows(environments), {}
        if backgrounds is not None:
            colors = as_array(backgrounds, "backgrounds")
            values["background"] = as_colors(colors, rows.shape if colors.ndim > 1 else (), "backgrounds", UNIT)
        for field, name, given, shape, limits in (
            ("ambient", "ambient_colors", ambient_colors, (len(rows), 3), POSITIVE),
            ("exposure", "exposures", exposures, rows.shape, POSITIVE),
            ("sky_rotation", "sky_rotations", sky_rotations, rows.shape, ANY),
            ("sky_energy", "sky_energies", sky_energies, rows.shape, POSITIVE),
        ):
            if given is not None:
                values[field] = as_floats(one_or_each(given, shape, name), shape, name, limits, np.float64)
        table.copy(rows, table[source], values)

    def _edit(self, environment: RIDLike, **fields: object) -> None:
        table = self._storage.environments
        table.edit(table.row(environment), **fields)


def as_srgb(color: ArrayLike, name: str) -> RGBA:
    red, green, blue, alpha = as_colors(color, (), name, UNIT).tolist()
    return red, green, blue, alpha


def _light(color: ArrayLike, energy: float) -> RGB:
    red, green, blue = as_floats(color, (3,), "color", POSITIVE).tolist()
    return red * energy, green * energy, blue * energy
