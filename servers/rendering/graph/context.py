"""What all the frames of one server work with."""

from functools import cached_property
from typing import TYPE_CHECKING

from ....core.dataclass import dataclass
from ..device.interface import AdapterType
from ..device.resources import Format, Texture
from ..options import RenderOptions
from ..storage.storage import Storage
from ..world.visibility import Visibility
from .pipelines import Pipelines
from .resources import SharedTextures

if TYPE_CHECKING:
    from ..world.rays.world import RayWorld


@dataclass(slots=True)
class FrameStats:
    """Counts of what was drawn."""

    objects: int = 0
    triangles: int = 0
    draw_calls: int = 0
    shadow_maps: int = 0
    uncounted: tuple[Visibility, ...] = ()  # that the device culled; `objects` and `triangles` lack them

    def add(self, other: "FrameStats") -> None:
        self.objects += other.objects
        self.triangles += other.triangles
        self.draw_calls += other.draw_calls
        self.shadow_maps += other.shadow_maps
        self.uncounted += other.uncounted

    def count(self) -> None:
        """NumPy culls those views once more. Reading the device's counts back would make the caller wait for it."""
        counts, self.uncounted = [visibility.count() for visibility in self.uncounted], ()
        for objects, triangles in counts:
            self.objects, self.triangles = self.objects + objects, self.triangles + triangles


class RenderContext:
    """The storage, the settings and the caches that outlive a frame."""

    def __init__(self, storage: Storage, options: RenderOptions, *, packed_color: bool) -> None:
        self.storage, self.queue, self.options = storage, storage.queue, options
        self.capabilities = storage.queue.capabilities
        self.packed_color = packed_color and Format.RG11B10F in self.capabilities.sample_counts
        is_software = self.queue.device.adapter.type == AdapterType.CPU
        self.culls_triangles = is_software and self.capabilities.indirect_draws and self.capabilities.standard_samples
        self.pipelines = Pipelines(self.queue)
        self.shared_textures: SharedTextures = {}
        self.constants: dict[str, Texture] = {}  # lookup tables, made when first needed
        self.stats = FrameStats()  # of the frame under way, or else of the last

    @cached_property
    def rays(self) -> "RayWorld":
        from ..world.rays.world import RayWorld

        return RayWorld(self.storage)
