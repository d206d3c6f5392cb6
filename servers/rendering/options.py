"""What a project's settings tell the renderer."""

from typing import Literal, NamedTuple

from ...core.dataclass import dataclass
from .device.resources import Size

StretchMode = Literal["disabled", "canvas_items", "viewport"]
StretchAspect = Literal["ignore", "keep", "keep_width", "keep_height", "expand"]
AutoSwitch = Literal["auto", "on", "off"]
ScaleMode = Literal["fractional", "integer"]

MAX_SAMPLES = 65_535  # of traced light


class Stretch(NamedTuple):
    """How 2D that was designed for one size is fitted to another, as in Godot."""

    mode: StretchMode = "disabled"
    size: Size = (1, 1)
    aspect: StretchAspect = "keep"
    scale: float = 1.0
    scale_mode: ScaleMode = "fractional"


class ViewSettings(NamedTuple):
    """A viewport's choices of quality."""

    debanding: bool = False
    scale: float = 1.0  # of the 3D picture's sides
    positional_shadow_size: int = 0  # in place of the server's
    widening: float = 1.0  # texels for each pixel of a point's or a line's width
    pixel_share: float = 1.0  # of the picture's pixels, for each of the texels that it is resampled from


class DeviceCulling(NamedTuple):
    """From how many items on the device culls them, and not NumPy."""

    least_items: int  # of a scenario, in such bins
    least_in_bin: int


class Tracing(NamedTuple):
    """How a viewport's light is path traced."""

    samples: int  # for each pixel
    seed: int = 0
    denoise: bool = True
    at_once: bool = False  # each frame takes them all, as a render to arrays always does


def cascade_size(atlas_size: int) -> int:
    """Godot's atlas holds four cascades."""
    return atlas_size // 2


def lamp_map_size(atlas_size: int) -> int:
    """Godot's atlas holds sixteen maps."""
    return max(atlas_size // 4, 64)


@dataclass(frozen=True, slots=True, kw_only=True)
class RenderOptions:
    """The settings that a server is made with, as its calls have changed them since."""

    clear_color: tuple[float, float, float, float] = (0.3, 0.3, 0.3, 1.0)  # sRGB
    transparent_background: bool = False  # in place of the clear colour
    msaa: int = 1  # samples, for the viewports that `Main` puts in windows
    debanding: bool = False  # likewise
    scaling_3d: float = 1.0  # likewise
    tracing: Tracing | None = None  # likewise
    depth_prepass: bool = False  # on methods that have one
    device_culling: AutoSwitch = "auto"  # likewise
    ray_queries: AutoSwitch = "auto"  # on a device that has them; "auto": where a trial favours them
    directional_shadow_size: int = 2048  # texels along one cascade
    positional_shadow_size: int = 1024  # texels along a spot light's map, or one face of an omni light's
    directional_shadow_quality: int = 2  # from 0, hard, to 5
    positional_shadow_quality: int = 2
    texture_filter: Literal["linear", "nearest"] = "linear"  # that a painter starts with
    stretch: Stretch | None = None  # for the viewport that `Main` puts in its main window
    anisotropy: int = 1  # the least that mipmapped material textures get
