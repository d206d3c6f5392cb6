"""What a driver implements: a context that lists adapters, and the device that it makes on one."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Literal

from ....core.dataclass import dataclass
from ....core.profiler import Profiler
from .commands import Command, ReadTexture
from .pipeline import ComputePipeline, Pipeline
from .resources import AccelerationStructure, Buffer, Format, Size, Texture

Resource = Buffer | Texture | Pipeline | ComputePipeline | AccelerationStructure


class VSyncMode(IntEnum):
    """How presenting waits for the display's refresh."""

    DISABLED = 0
    ENABLED = 1
    ADAPTIVE = 2
    MAILBOX = 3


class AdapterType(IntEnum):
    """The kind of hardware. Of several adapters, the one with the highest value is chosen."""

    OTHER = 1
    CPU = 2
    VIRTUAL = 3
    INTEGRATED = 4
    DISCRETE = 5


@dataclass(frozen=True, slots=True, kw_only=True)
class Capabilities:
    """An adapter's limits and optional features."""

    max_texture_size: int  # also bounds render targets and viewports
    max_texture_layers: int
    max_texture_units: int  # in one shader stage
    max_uniform_size: int
    sample_counts: Mapping[Format, tuple[int, ...]]  # ascending from 1, for each format that can be drawn to
    subpixel_bits: int  # the precision of vertex positions in the rasteriser: 8 on most adapters, and at least 4
    compute: bool  # a workgroup may then have 128 invocations, 64 of them along z, and share 16 KiB
    max_storage_buffers: int = 0  # of a compute shader; with `compute`, at least 4
    max_storage_size: int = 0  # with `compute`, at least 128 MiB
    indirect_draws: bool = False  # with any first instance
    multi_draws: int = 1  # the most that one indirect draw may stand for
    standard_samples: bool = False  # their locations in a pixel are those that Vulkan and Direct3D list
    ray_queries: bool = False  # only a device has it, and only if its context wanted it
    clip_distances: bool  # a pipeline may have up to 8
    reads_samples: bool = False  # shaders may read a multisampled colour texture, and that is quicker than resolving it


@dataclass(frozen=True, slots=True, kw_only=True)
class Adapter:
    """A GPU or a software rasteriser, as one API sees it."""

    index: int  # as `--gpu-index` counts
    name: str
    type: AdapterType
    api: str  # such as "Vulkan 1.3.230" or "OpenGL ES 3.0"
    driver: str  # the vendor's name for its driver, with the version
    capabilities: Capabilities | None  # None if Vitrail cannot use this adapter
    problem: str = ""  # why not, and the remedy
    uuid: str = ""  # of the GPU, the same in every API, if the driver tells it

    def __str__(self) -> str:
        return self.name

    def has_uuid(self, text: str) -> bool:
        """Whether this is its UUID or the start of it, with or without the dashes and `nvidia-smi`'s "GPU-"."""
        digits = text.lower().removeprefix("gpu-").replace("-", "")
        return bool(digits) and self.uuid.replace("-", "").startswith(digits)

    @staticmethod
    def listing(adapters: Sequence["Adapter"]) -> str:
        return ", ".join(f"{a.index} ({a.name}{f', UUID {a.uuid}' if a.uuid else ''})" for a in adapters)


def spelled_uuid(data: bytes) -> str:
    """As `Adapter.uuid` has it. A driver that has none gives zeros."""
    return "-".join(part.hex() for part in (data[:4], data[4:6], data[6:8], data[8:10], data[10:])) * any(data)


class RenderingDevice(ABC):
    """A logical device on one adapter. Several may live in a process; each is used by one thread at a time."""

    adapter: Adapter
    capabilities: Capabilities
    profiler: Profiler  # while it is enabled, the device times its passes

    @property
    def late_failures(self) -> int:
        """How many submissions have failed after `submit` returned."""
        return 0

    @abstractmethod
    def create(self, resource: Resource) -> None:
        """Allocate or compile a resource. If that fails, nothing is left of it."""

    @abstractmethod
    def free(self, resource: Resource) -> None:
        """Release a resource, once the commands already submitted are done with it."""

    @abstractmethod
    def submit(self, commands: Sequence[Command]) -> None:
        """Queue the commands for execution. This waits only if too many earlier submissions are in flight."""

    @abstractmethod
    def is_read_done(self, read: ReadTexture) -> bool:
        """Tell at once whether `finish_read` would return without waiting for the device."""

    @abstractmethod
    def finish_read(self, read: ReadTexture) -> None:
        """Wait for a submitted read-back, and fill its array. If this fails, the read is given up."""

    @abstractmethod
    def wait_idle(self) -> None:
        """Wait until all that was submitted has been drawn, and its times are with the profiler."""

    @abstractmethod
    def configure_window(self, window_id: int, size: Size, vsync: VSyncMode) -> VSyncMode:
        """Set up a window's swapchain at this size in pixels, and return the v-sync mode that it got.

        It is called before each `Present`, and costs nothing if nothing changed. The size is never zero.
        """

    @abstractmethod
    def release_window(self, window_id: int) -> None:
        """Let go of a window that is about to be destroyed, whether it was configured or not."""

    @abstractmethod
    def close(self) -> None:
        """Wait for the device, and release it with all that it still holds. A second call does nothing."""


class RenderingContext(ABC):
    """A loaded graphics API. A display server makes it, and closes it after the device."""

    # Whether a device is to start with ray queries, which may take its driver longer. "auto": if it is a GPU.
    ray_queries: Literal["auto", "on", "off"] = "off"

    @abstractmethod
    def adapters(self) -> Sequence[Adapter]:
        """Every adapter, usable or not. It may be slow, and `create_device` does not depend on it."""

    @abstractmethod
    def create_device(self, gpu_index: int | None = None) -> RenderingDevice:
        """Start the adapter with this index, or else the best one that works.

        An index out of range is a `UsageError` that lists the adapters.
        """

    @abstractmethod
    def close(self) -> None:
        """Release the API. A second call does nothing."""
