"""Trading quality for speed while a program runs. The project's settings give the first values."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ....core.checks import as_bool, as_integer, as_number
from ....core.errors import UsageError
from ....core.rid import RIDLike
from ..options import MAX_SAMPLES, Tracing, cascade_size, lamp_map_size
from .base import Calls

_LARGEST_ATLAS = 16384
_IN_PROGRESS = "Cannot use a scene or the server from `progress`, in mid-render. To end the render, raise an exception."


class QualityCalls(Calls):
    def viewport_set_samples(
        self,
        viewport: RIDLike,
        samples: int,
        *,
        seed: int = 0,
        denoise: bool = True,
        progressive: bool = True,
        progress: Callable[[float], object] | None = None,
    ) -> None:
        """Trace the light, with up to 65,535 paths through each pixel. 0 only rasterises.

        `viewport_render` takes all the samples at once, and calls `progress` with the share that is done. An exception
        from that ends the render. An active viewport is rasterised while anything in it changes, and refines its
        picture over the still frames that follow; without `progressive`, every frame is complete.
        """
        stored, count = self._renderer.viewports[viewport], as_integer(samples, "samples", 0, MAX_SAMPLES)
        choices = as_integer(seed, "seed", 0, 2**32 - 1), as_bool(denoise, "denoise")
        at_once = not as_bool(progressive, "progressive")
        if progress is not None and not callable(progress):
            raise UsageError(f"progress is {progress!r}. Pass a function that takes a share from 0 to 1, or None.")
        stored.tracing = Tracing(count, *choices, at_once) if count else None
        stored.on_progress = None if progress is None else partial(self._guard.call_back, _IN_PROGRESS, progress)

    def viewport_is_refining(self, viewport: RIDLike) -> bool:
        """Whether its last picture lacked samples, which another frame would add."""
        return self._renderer.viewports[viewport].is_refining

    def viewport_set_use_debanding(self, viewport: RIDLike, enabled: bool) -> None:
        """Dither the 3D picture by under half an 8-bit level, so that slow gradients show no steps."""
        self._set_view(viewport, debanding=as_bool(enabled, "enabled"))

    def viewport_set_scaling_3d_scale(self, viewport: RIDLike, scale: float) -> None:
        """Draw the 3D colour at 0.1 to 2 times the width and height, and filter it to the full size."""
        self._set_view(viewport, scale=as_number(scale, "The 3D scale", (0.1, 2)))

    def viewport_set_positional_shadow_atlas_size(self, viewport: RIDLike, size: int) -> None:
        """A spot light's map, or a face of an omni light's, has a quarter this many texels a side, from 64."""
        self._set_view(viewport, positional_shadow_size=lamp_map_size(as_integer(size, "size", 0, _LARGEST_ATLAS)))

    def directional_shadow_atlas_set_size(self, size: int) -> None:
        """Each cascade has half this many texels a side."""
        self._set_options(directional_shadow_size=cascade_size(as_integer(size, "size", 256, _LARGEST_ATLAS)))

    def directional_soft_shadow_filter_set_quality(self, quality: int) -> None:
        """Filter the shadows of suns and skies: 0 is hard, 1 and 2 take 4 taps, and 3 to 5 take 9, 16 and 25."""
        self._set_options(directional_shadow_quality=as_integer(quality, "quality", 0, 5))

    def positional_soft_shadow_filter_set_quality(self, quality: int) -> None:
        """The same for spot and omni lights."""
        self._set_options(positional_shadow_quality=as_integer(quality, "quality", 0, 5))

    def _set_view(self, viewport: RIDLike, **fields: object) -> None:
        stored = self._renderer.viewports[viewport]
        stored.settings = stored.settings._replace(**fields)

    def _set_options(self, **fields: object) -> None:
        self.options = self._renderer.context.options = replace(self.options, **fields)
