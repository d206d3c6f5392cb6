"""A device with no driver behind it, for testing all that lies above the drivers."""

from collections.abc import Sequence

from ....core.profiler import Profiler
from .commands import Command, ReadTexture
from .interface import Adapter, AdapterType, Capabilities, RenderingDevice, Resource, VSyncMode
from .resources import Format, Size

# The lesser of what Vulkan 1.2 and OpenGL ES 3.0 promise, but with the features that only Vulkan has.
LEAST_LIMITS = Capabilities(
    max_texture_size=2048,
    max_texture_layers=256,
    max_texture_units=16,
    max_uniform_size=16384,
    # Vulkan need not draw to RG11B10F. GL_EXT_color_buffer_float need not multisample RGBA16F or 32-bit floats.
    sample_counts={
        **dict.fromkeys((Format.R8, Format.RGBA8, Format.DEPTH32F), (1, 4)),
        **dict.fromkeys((Format.RGBA16F, Format.R32F, Format.RG32F, Format.RGBA32F), (1,)),
        **dict.fromkeys((Format.R32UI, Format.RGBA32UI), (1,)),
    },
    subpixel_bits=4,
    compute=True,
    max_storage_buffers=4,
    max_storage_size=1 << 27,
    clip_distances=True,
)


class NullDevice(RenderingDevice):
    """Draws nothing, and reads back zeros. `commands` keeps all that was submitted, until its user clears it."""

    def __init__(self, capabilities: Capabilities = LEAST_LIMITS) -> None:
        self.adapter = Adapter(
            index=0, name="Null device", type=AdapterType.OTHER, api="None", driver="", capabilities=capabilities
        )
        self.capabilities = capabilities
        self.profiler = Profiler()
        self.commands: list[Command] = []

    def create(self, resource: Resource) -> None:
        pass

    def free(self, resource: Resource) -> None:
        pass

    def submit(self, commands: Sequence[Command]) -> None:
        self.commands += commands

    def is_read_done(self, read: ReadTexture) -> bool:
        return True

    def finish_read(self, read: ReadTexture) -> None:
        read.into[...] = 0

    def wait_idle(self) -> None:
        pass

    def configure_window(self, window_id: int, size: Size, vsync: VSyncMode) -> VSyncMode:
        return vsync

    def release_window(self, window_id: int) -> None:
        pass

    def close(self) -> None:
        pass
