"""The Vulkan device."""

import logging
import weakref
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...core.errors import DeviceError
from ...core.profiler import Profiler
from ...servers.rendering.device.commands import Command, ReadTexture
from ...servers.rendering.device.interface import RenderingDevice, Resource, VSyncMode
from ...servers.rendering.device.resources import Size
from ...servers.rendering.device.window_system import VulkanWindowSystem
from .. import fork
from .adapter import PhysicalDevice
from .api import NULL
from .commands import Recorder
from .queue import Queue
from .store import Store

if TYPE_CHECKING:
    from .window import Window

log = logging.getLogger("vitrail")


class VulkanDevice(RenderingDevice):
    def __init__(
        self, physical: PhysicalDevice, window_system: VulkanWindowSystem | None, ray_queries: bool = False
    ) -> None:
        if physical.adapter.capabilities is None:
            raise DeviceError(physical.adapter.problem)
        self.adapter = physical.adapter
        self.capabilities = physical.adapter.capabilities
        self.profiler = Profiler()
        self.destroyed = False
        self._closed = False
        self._window_system = window_system
        self._windows: dict[int, Window] = {}
        functions = None
        if ray_queries and physical.has_ray_queries:
            try:
                functions, self.capabilities = physical.start(True), replace(self.capabilities, ray_queries=True)
            except DeviceError as error:  # as in a container that lacks one of the driver's libraries
                log.debug("The device does not start with ray queries. %s", error)
        self._store = Store(functions or physical.start(), physical)
        self._recorder = Recorder(self._store, self._windows, self.profiler)
        # A driver's threads must not be at work while the exiting process takes its libraries down.
        self._settle_at_exit = weakref.finalize(self, _settle, self._store.queue)
        try:
            self._store.allocator.require_mapping()
        except BaseException:
            self.close()
            raise

    def create(self, resource: Resource) -> None:
        self._require_usable()
        self._store.queue.poll()
        self._store.create(resource)

    def free(self, resource: Resource) -> None:
        if self._usable():
            self._recorder.forget(resource)
            self._store.free(resource)

    def submit(self, commands: Sequence[Command]) -> None:
        self._require_usable()
        self._recorder.submit(commands)

    def is_read_done(self, read: ReadTexture) -> bool:
        self._require_usable()
        return self._recorder.reads.is_done(read)

    def finish_read(self, read: ReadTexture) -> None:
        self._require_usable()
        self._recorder.reads.finish(read)

    def wait_idle(self) -> None:
        self._require_usable()
        self._store.queue.drain()

    def configure_window(self, window_id: int, size: Size, vsync: VSyncMode) -> VSyncMode:
        self._require_usable()
        if window_id not in self._windows:
            if self._window_system is None:
                raise DeviceError("This Vulkan device is headless. To present, give its context a window system.")
            from .window import Window

            self._windows[window_id] = Window(self._store, self._window_system, window_id)
        return self._windows[window_id].configure(size, vsync)

    def release_window(self, window_id: int) -> None:
        if self._usable() and window_id in self._windows:
            window = self._windows.pop(window_id)
            if self._come_to_rest():
                window.destroy()

    def close(self) -> None:
        if not self._usable():
            return
        self._closed = True
        self._settle_at_exit.detach()
        if not self._come_to_rest():
            log.warning("The Vulkan device %s hangs. Its memory stays in use until the process ends.", self.adapter)
            return
        for window in self._windows.values():
            window.destroy()
        self._recorder.destroy()
        self._store.destroy()
        self._store.vk.vkDestroyDevice(self._store.vk.handle, NULL)
        self.destroyed = True

    def _come_to_rest(self) -> bool:
        """Tell whether objects may now be destroyed, as they may on a lost device but not on one that hangs."""
        queue = self._store.queue
        try:
            queue.wait_idle()
        except DeviceError:
            if not queue.hung:
                self._store.vk.vkDeviceWaitIdle(self._store.vk.handle)  # on a lost device, it has to return
        return not queue.hung

    def _usable(self) -> bool:
        return not self._closed and not fork.is_inherited()

    def _require_usable(self) -> None:
        fork.check()
        if self._closed:
            raise DeviceError("This Vulkan device is closed. Start a new Main.")


def _settle(queue: Queue) -> None:
    if not fork.is_inherited():
        queue.settle()
