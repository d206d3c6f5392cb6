"""Windows: a surface, and a swapchain that is remade whenever it stops fitting."""

from collections.abc import Callable

from ...core.errors import DeviceError
from ...servers.rendering.device.interface import VSyncMode
from ...servers.rendering.device.resources import Format, Size, Texture, TextureUsage
from ...servers.rendering.device.window_system import VulkanWindowSystem
from .api import VK, Functions, Handle, Struct, SurfaceLostError, check, ffi, listed, struct
from .barriers import ACQUIRED, COPY_SOURCE, COPY_TARGET, PRESENTED
from .blit import Level, blit, copy
from .conversions import PRESENT_MODES
from .resources import VulkanImage
from .store import Store
from .swapchain import Swapchain, choose_format, choose_size

_WHOLE_IMAGE = VK.IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1


def create_surface(instance: Functions, window_system: VulkanWindowSystem, window_id: int) -> Handle:
    address = int(ffi.cast("uintptr_t", instance.handle))
    return ffi.cast("VkSurfaceKHR", window_system.vulkan_create_surface(address, window_id))


class Window:
    def __init__(self, store: Store, window_system: VulkanWindowSystem, window_id: int) -> None:
        self._store = store
        self._instance = store.physical.instance
        self._window_system = window_system
        self._id = window_id
        self._surface: Handle | None = None
        self._swapchain: Swapchain | None = None  # none while the window has no area
        self._detour: Texture | None = None  # a blit would encode for an sRGB swapchain, so it goes here first
        self._size, self._wanted_vsync = (0, 0), VSyncMode.ENABLED
        self._vsync = VSyncMode.ENABLED
        self._stale = True

    def configure(self, size: Size, vsync: VSyncMode) -> VSyncMode:
        if self._stale or size != self._size or vsync != self._wanted_vsync:
            self._size, self._wanted_vsync = size, vsync
            self._remake()
        return self._vsync

    def present(self, image: VulkanImage, submit: Callable[[Handle, Handle], None]) -> None:
        """A window that has no area, is hidden or keeps changing size misses the frame."""
        for _ in range(2):
            if self._stale:
                self._remake()
            if self._swapchain is None:
                return
            try:
                self._present(self._swapchain, image, submit)
            except SurfaceLostError:
                self.release()
            if not self._stale:
                return

    def release(self) -> None:
        self._wait_until_idle()
        self.destroy()

    def destroy(self) -> None:
        """The queue is idle, or the device is lost."""
        self._destroy_swapchain()
        if self._surface is not None:
            self._instance.destroy("SurfaceKHR", self._surface)
            self._surface = None

    def _present(self, swapchain: Swapchain, image: VulkanImage, submit: Callable[[Handle, Handle], None]) -> None:
        self._stale = True  # until shown otherwise: an image that is acquired and not presented never comes back
        result, index = swapchain.acquire()
        if result in (VK.SUCCESS, VK.SUBOPTIMAL_KHR):
            self._fill(swapchain.images[index], swapchain.size, image)
            submit(swapchain.acquired, swapchain.filled[index])
            result = swapchain.present(self._store.queue.handle, index) or result
        if result != VK.ERROR_OUT_OF_DATE_KHR:
            check(result, f"present to window {self._id}")
            # Some swapchains are suboptimal for good, and only a change of size is worth a new one.
            self._stale = result == VK.SUBOPTIMAL_KHR and self._fitting_size()[0] != swapchain.size

    def _fill(self, window_image: Handle, size: Size, image: VulkanImage) -> None:
        vk, barriers, commands = self._store.vk, self._store.barriers, self._store.queue.command_buffer()
        source = Level(image.handle, COPY_SOURCE.layout, image.texture.size)
        target = Level(window_image, COPY_TARGET.layout, size)
        barriers.use(image, COPY_SOURCE)
        barriers.transition(window_image, _WHOLE_IMAGE, ACQUIRED, COPY_TARGET)
        if self._detour is None:
            barriers.flush()
            blit(vk, commands, source, target)
        else:
            detour = self._store.images[self._detour]
            barriers.use(detour, COPY_TARGET, discard=True)
            barriers.flush()
            blit(vk, commands, source, Level(detour.handle, COPY_TARGET.layout, size))
            barriers.use(detour, COPY_SOURCE)
            barriers.flush()
            copy(vk, commands, Level(detour.handle, COPY_SOURCE.layout, size), target)
        barriers.transition(window_image, _WHOLE_IMAGE, COPY_TARGET, PRESENTED)

    def _remake(self) -> None:
        self._stale = True
        self._wait_until_idle()
        try:
            self._create_swapchain()
        except SurfaceLostError:
            self.destroy()
            self._create_swapchain()

    def _create_swapchain(self) -> None:
        store, instance, physical = self._store, self._instance, self._store.physical
        if self._surface is None:
            self._surface = create_surface(instance, self._window_system, self._id)
        surface = self._surface
        if not physical.presents_to(surface, physical.queue_family):
            raise DeviceError(f"{physical.adapter} cannot draw to window {self._id}. Put it on that adapter's screen.")
        modes = listed("VkPresentModeKHR", instance.vkGetPhysicalDeviceSurfacePresentModesKHR, physical.handle, surface)
        self._vsync = self._wanted_vsync if PRESENT_MODES[self._wanted_vsync] in modes else VSyncMode.ENABLED
        offered = listed("VkSurfaceFormatKHR", instance.vkGetPhysicalDeviceSurfaceFormatsKHR, physical.handle, surface)
        format, twin = choose_format({f.format for f in offered if f.colorSpace == VK.COLOR_SPACE_SRGB_NONLINEAR_KHR})
        size, capabilities = self._fitting_size()
        if 0 in size:
            self._destroy_swapchain()
            return
        try:
            new = Swapchain(store.vk, surface, capabilities, size, format, PRESENT_MODES[self._vsync], self._swapchain)
        finally:
            self._destroy_swapchain()  # even a failed attempt retires the old one
        self._swapchain = new
        if twin is not None:
            detour = Texture(label=f"window {self._id}", size=size, format=Format.RGBA8, usage=TextureUsage(0))
            store.create_image(detour, twin)
            self._detour = detour
        self._stale = False

    def _fitting_size(self) -> tuple[Size, Struct]:
        capabilities = struct("VkSurfaceCapabilitiesKHR")
        get = self._instance.vkGetPhysicalDeviceSurfaceCapabilitiesKHR
        check(get(self._store.physical.handle, self._surface, capabilities), f"measure window {self._id}")
        return choose_size(capabilities, self._size), capabilities

    def _wait_until_idle(self) -> None:
        if self._swapchain:
            self._store.queue.wait_idle()

    def _destroy_swapchain(self) -> None:
        self._stale = True
        if self._swapchain:
            self._swapchain.destroy()
        if self._detour:
            self._store.free(self._detour)
        self._swapchain = self._detour = None
