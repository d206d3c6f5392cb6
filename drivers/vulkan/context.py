"""The Vulkan instance, and the choice of an adapter."""

import logging
from collections.abc import Sequence

from ...core.errors import DeviceError, UsageError
from ...servers.rendering.device.interface import Adapter, AdapterType, RenderingContext
from ...servers.rendering.device.window_system import VulkanWindowSystem
from .. import fork
from . import validation as layer
from .adapter import PhysicalDevice
from .api import INSTALL_DRIVER, NULL, VK, Functions, check, ffi, listed, open_loader, string, strings, struct, text
from .device import VulkanDevice

log = logging.getLogger("vitrail")

_PORTABILITY = "VK_KHR_portability_enumeration"


class VulkanContext(RenderingContext):
    def __init__(self, window_system: VulkanWindowSystem | None = None, *, validation: bool = False) -> None:
        fork.check()
        self._window_system = window_system
        self._messenger_info = layer.messenger_info() if validation else None
        self._messenger = None
        self._devices: list[VulkanDevice] = []
        self._physical_devices: list[PhysicalDevice] = []
        self._instance = self._create_instance()
        self._closed = False
        fork.driver_started(self)
        try:
            if self._messenger_info:
                self._messenger = self._instance.create("DebugUtilsMessengerEXT", self._messenger_info, "a messenger")
            self._physical_devices = self._find_physical_devices()
        except BaseException:
            self.close()
            raise

    def adapters(self) -> Sequence[Adapter]:
        return [physical.adapter for physical in self._physical_devices]

    def create_device(self, gpu_index: int | None = None) -> VulkanDevice:
        fork.check()
        if self._closed:
            raise DeviceError("This Vulkan context is closed. Make a new one.")
        failures = []
        for physical in self._candidates(gpu_index):
            is_gpu = physical.adapter.type is not AdapterType.CPU
            ray_queries = is_gpu if self.ray_queries == "auto" else self.ray_queries == "on"
            try:
                device = VulkanDevice(physical, self._window_system, ray_queries)
            except DeviceError as error:
                failures.append(f"Vulkan adapter {physical.adapter.index} ({physical.adapter}) is unusable. {error}")
                log.debug("%s", failures[-1])
            else:
                self._devices = [*(other for other in self._devices if not other.destroyed), device]
                return device
        raise DeviceError(" ".join(failures))

    def close(self) -> None:
        if self._closed or fork.is_inherited():
            return
        self._closed = True
        for device in self._devices:
            device.close()
        if not all(device.destroyed for device in self._devices):
            return  # one of them hangs, and its instance has to stay
        if self._messenger:
            self._instance.destroy("DebugUtilsMessengerEXT", self._messenger)
        self._instance.vkDestroyInstance(self._instance.handle, NULL)
        fork.driver_stopped(self, software=all(adapter.type is AdapterType.CPU for adapter in self.adapters()))

    def _candidates(self, gpu_index: int | None) -> list[PhysicalDevice]:
        if gpu_index is None:
            return sorted(self._physical_devices, key=lambda physical: -physical.adapter.type)
        if not 0 <= gpu_index < len(self._physical_devices):
            choices = Adapter.listing(self.adapters())
            raise UsageError(f"There is no Vulkan adapter with the GPU index {gpu_index}. Choose from: {choices}.")
        return [self._physical_devices[gpu_index]]

    def _create_instance(self) -> Functions:
        get_address = open_loader().vkGetInstanceProcAddr
        loader = Functions(get_address, NULL)
        found = listed("VkExtensionProperties", loader.vkEnumerateInstanceExtensionProperties, NULL)
        offered = {text(extension.extensionName) for extension in found}
        extensions = [*self._window_system.vulkan_instance_extensions()] if self._window_system else []
        if missing := [name for name in extensions if name not in offered]:
            raise DeviceError(f"No Vulkan driver offers {' and '.join(missing)} for this display. {INSTALL_DRIVER}")
        if _PORTABILITY in offered:  # without it, the loader hides MoltenVK
            extensions.append(_PORTABILITY)
        layers = []
        if self._messenger_info:
            layers.append(layer.LAYER)
            extensions += layer.extensions(loader)
        info = struct(
            "VkInstanceCreateInfo",
            pNext=layer.instance_chain(self._messenger_info, extensions) if self._messenger_info else NULL,
            flags=VK.INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if _PORTABILITY in offered else 0,
            pApplicationInfo=struct("VkApplicationInfo", pEngineName=string("Vitrail"), apiVersion=VK.API_VERSION_1_3),
            enabledLayerCount=len(layers),
            ppEnabledLayerNames=strings(layers),
            enabledExtensionCount=len(extensions),
            ppEnabledExtensionNames=strings(extensions),
        )
        instance = ffi.new("VkInstance*")
        result = loader.vkCreateInstance(info, NULL, instance)
        if result == VK.ERROR_INCOMPATIBLE_DRIVER:
            raise DeviceError(f"The Vulkan loader found no driver. {INSTALL_DRIVER}")
        check(result, "start")
        return Functions(get_address, instance[0])

    def _find_physical_devices(self) -> list[PhysicalDevice]:
        instance = self._instance
        handles = listed("VkPhysicalDevice", instance.vkEnumeratePhysicalDevices, instance.handle)
        if not len(handles):
            raise DeviceError(f"No Vulkan driver found an adapter. {INSTALL_DRIVER}")
        surface = None
        if self._window_system:
            from .window import create_surface

            surface = create_surface(instance, self._window_system, 0)
        try:
            return [PhysicalDevice(instance, handle, index, surface) for index, handle in enumerate(handles)]
        finally:
            if surface is not None:
                instance.destroy("SurfaceKHR", surface)
