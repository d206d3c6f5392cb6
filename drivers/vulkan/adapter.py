"""Physical devices: what each can do, and how to start one."""

from ...core.errors import DeviceError
from ...servers.rendering.device.interface import Adapter, AdapterType, Capabilities, spelled_uuid
from ...servers.rendering.device.resources import Format
from .. import late_depth
from . import old_lavapipe
from .api import INSTALL_DRIVER, NULL, VK, Functions, Handle, Struct, array, check, ffi, listed, strings, struct, text
from .conversions import ADAPTER_TYPES, FORMATS, attachment_usage

_CORE_IN_1_3 = ("VK_KHR_dynamic_rendering", "VK_KHR_synchronization2")
_PORTABILITY = "VK_KHR_portability_subset"
_HOST_MEMORY = "VK_EXT_external_memory_host"
_LINE_RULES = "VK_EXT_line_rasterization"
_STENCIL_EXPORT = "VK_EXT_shader_stencil_export"
_RAY_QUERIES = ("VK_KHR_ray_query", "VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations")
_MAX_TEXTURE_UNITS = 64  # half of the least maxPerStageResources, which blocks and targets count against too
_MAX_STORAGE_BUFFERS = 24  # the least maxDescriptorSetStorageBuffers
_FEATURES_IF_PRESENT = (
    "robustBufferAccess",
    "drawIndirectFirstInstance",
    "fullDrawIndexUint32",
    "largePoints",
    "multiDrawIndirect",
    "samplerAnisotropy",
    "shaderClipDistance",
    "shaderStorageImageExtendedFormats",
)


class PhysicalDevice:
    """With a `surface`, it is usable only if it can present to that."""

    def __init__(self, instance: Functions, handle: Handle, index: int, surface: Handle | None) -> None:
        self.instance = instance
        self.handle = handle
        self._properties = struct("VkPhysicalDeviceProperties")
        instance.vkGetPhysicalDeviceProperties(handle, self._properties)
        self.limits = self._properties.limits
        self.features = struct("VkPhysicalDeviceFeatures")
        instance.vkGetPhysicalDeviceFeatures(handle, self.features)
        self.memory = struct("VkPhysicalDeviceMemoryProperties")
        instance.vkGetPhysicalDeviceMemoryProperties(handle, self.memory)

        version = self._properties.apiVersion
        api = f"Vulkan {version >> 22 & 0x7F}.{version >> 12 & 0x3FF}.{version & 0xFFF}"
        driver, uuid, capabilities, problem = "unknown", "", None, ""
        try:
            if version < VK.API_VERSION_1_2:
                raise DeviceError(f"It has {api}, and Vitrail needs 1.2. {INSTALL_DRIVER}")
            driver, uuid, self.max_allocation = self._driver_uuid_and_max_allocation()
            self.is_old_lavapipe = old_lavapipe.is_affected(driver)
            self.uniform_gap = old_lavapipe.GAP * self.is_old_lavapipe
            self._extensions = self._choose_extensions(presents=surface is not None)
            self.tests_depth_late = _STENCIL_EXPORT in self._extensions
            self.bresenham_lines = _LINE_RULES in self._extensions and self._has_bresenham_lines()
            self.imports_host_memory = _HOST_MEMORY in self._extensions
            self.queue_family, self.timestamp_bits = self._choose_queue_family(surface)
            self.formats = FORMATS | {Format.DEPTH32F: self._choose_depth_format()}
            capabilities = self._capabilities()
        except DeviceError as error:
            problem = str(error)
        self.adapter = Adapter(
            index=index,
            name=text(self._properties.deviceName),
            type=ADAPTER_TYPES.get(self._properties.deviceType, AdapterType.OTHER),
            api=api,
            driver=driver,
            capabilities=capabilities,
            problem=problem,
            uuid=uuid,
        )

    def start(self, ray_queries: bool = False) -> Functions:
        """Create a logical device with one queue."""
        extensions = [*self._extensions, *_RAY_QUERIES * ray_queries]
        chain = self._portability_features() if _PORTABILITY in self._extensions else NULL
        chain = struct("VkPhysicalDeviceDynamicRenderingFeatures", pNext=chain, dynamicRendering=True)
        chain = struct("VkPhysicalDeviceSynchronization2Features", pNext=chain, synchronization2=True)
        if self.bresenham_lines:
            chain = struct("VkPhysicalDeviceLineRasterizationFeaturesEXT", pNext=chain, bresenhamLines=True)
        if ray_queries:  # a driver that offers their extensions must have these features
            chain = struct("VkPhysicalDeviceRayQueryFeaturesKHR", pNext=chain, rayQuery=True)
            chain = struct("VkPhysicalDeviceAccelerationStructureFeaturesKHR", pNext=chain, accelerationStructure=True)
            chain = struct("VkPhysicalDeviceBufferDeviceAddressFeatures", pNext=chain, bufferDeviceAddress=True)
        features = {name: getattr(self.features, name) for name in _FEATURES_IF_PRESENT}
        info = struct(
            "VkDeviceCreateInfo",
            pNext=chain,
            queueCreateInfoCount=1,
            pQueueCreateInfos=struct(
                "VkDeviceQueueCreateInfo",
                queueFamilyIndex=self.queue_family,
                queueCount=1,
                pQueuePriorities=array("float", [1.0]),
            ),
            enabledExtensionCount=len(extensions),
            ppEnabledExtensionNames=strings(extensions),
            pEnabledFeatures=struct("VkPhysicalDeviceFeatures", **features),
        )
        device = ffi.new("VkDevice*")
        check(self.instance.vkCreateDevice(self.handle, info, NULL, device), "start the device")
        return Functions(self.instance.vkGetDeviceProcAddr, device[0])

    def presents_to(self, surface: Handle, family: int) -> bool:
        supported = ffi.new("VkBool32*")
        result = self.instance.vkGetPhysicalDeviceSurfaceSupportKHR(self.handle, family, surface, supported)
        check(result, "tell whether the adapter can draw to the window")
        return bool(supported[0])

    def _driver_uuid_and_max_allocation(self) -> tuple[str, str, int]:
        memory = struct("VkPhysicalDeviceMaintenance3Properties")
        ids = struct("VkPhysicalDeviceIDProperties", pNext=memory)
        driver = struct("VkPhysicalDeviceDriverProperties", pNext=ids)
        self.instance.vkGetPhysicalDeviceProperties2(self.handle, struct("VkPhysicalDeviceProperties2", pNext=driver))
        uuid = spelled_uuid(bytes(ids.deviceUUID))
        return f"{text(driver.driverName)} {text(driver.driverInfo)}".strip(), uuid, memory.maxMemoryAllocationSize

    def _choose_extensions(self, presents: bool) -> list[str]:
        found = listed("VkExtensionProperties", self.instance.vkEnumerateDeviceExtensionProperties, self.handle, NULL)
        offered = {text(extension.extensionName) for extension in found}
        self.has_ray_queries = offered.issuperset(_RAY_QUERIES)
        needed = [*_CORE_IN_1_3] if self._properties.apiVersion < VK.API_VERSION_1_3 else []
        if presents:
            needed.append("VK_KHR_swapchain")
        if missing := [name for name in needed if name not in offered]:
            raise DeviceError(f"Its driver lacks {' and '.join(missing)}. {INSTALL_DRIVER}")
        wanted = [_PORTABILITY, _LINE_RULES] + [_STENCIL_EXPORT] * late_depth.helps(text(self._properties.deviceName))
        wanted += [_HOST_MEMORY] * text(self._properties.deviceName).startswith("llvmpipe")
        return needed + [name for name in wanted if name in offered]

    def _has_bresenham_lines(self) -> bool:
        lines = struct("VkPhysicalDeviceLineRasterizationFeaturesEXT")
        self.instance.vkGetPhysicalDeviceFeatures2(self.handle, struct("VkPhysicalDeviceFeatures2", pNext=lines))
        return bool(lines.bresenhamLines)

    def _choose_queue_family(self, surface: Handle | None) -> tuple[int, int]:
        """Its index, and how many bits its timestamps have."""
        needed = VK.QUEUE_GRAPHICS_BIT | VK.QUEUE_COMPUTE_BIT
        found = listed("VkQueueFamilyProperties", self.instance.vkGetPhysicalDeviceQueueFamilyProperties, self.handle)
        drawing = [index for index, family in enumerate(found) if family.queueFlags & needed == needed]
        if not drawing:
            raise DeviceError("It has no queue that draws. Use another adapter.")
        for index in drawing:
            if surface is None or self.presents_to(surface, index):
                return index, found[index].timestampValidBits
        raise DeviceError("It cannot draw to this display. Use the adapter that drives the display, or run headless.")

    def _choose_depth_format(self) -> int:
        """Vulkan promises only that one of the two can be drawn to. Shadow maps are sampled as well."""
        usage = attachment_usage(Format.DEPTH32F) | VK.IMAGE_USAGE_SAMPLED_BIT
        for format in (VK.FORMAT_D32_SFLOAT, VK.FORMAT_X8_D24_UNORM_PACK32):
            if self._image_properties(format, usage) is not None:
                return format
        raise DeviceError(
            "It has no depth format of 24 or 32 bits. Use another adapter, or --rendering-driver opengl3."
        )

    def _capabilities(self) -> Capabilities:
        limits = self.limits
        counts = {format: self._sample_counts(format) for format in Format if format is not Format.RGBA8_SRGB}
        if missing := [format.name for format, found in counts.items() if not found and format is not Format.RG11B10F]:
            raise DeviceError(f"It cannot draw to {' or '.join(missing)}, as Vulkan requires. {INSTALL_DRIVER}")
        return Capabilities(
            max_texture_size=min(
                limits.maxImageDimension2D,
                limits.maxImageDimensionCube,
                limits.maxFramebufferWidth,
                limits.maxFramebufferHeight,
                *limits.maxViewportDimensions,
            ),
            max_texture_layers=limits.maxImageArrayLayers,
            max_texture_units=min(
                limits.maxPerStageDescriptorSampledImages, limits.maxPerStageDescriptorSamplers, _MAX_TEXTURE_UNITS
            ),
            max_uniform_size=limits.maxUniformBufferRange - self.uniform_gap,
            sample_counts={format: found for format, found in counts.items() if found},
            subpixel_bits=limits.subPixelPrecisionBits,
            compute=True,
            reads_samples=text(self._properties.deviceName).startswith("llvmpipe"),  # its resolve is one more draw
            max_storage_buffers=min(limits.maxPerStageDescriptorStorageBuffers, _MAX_STORAGE_BUFFERS),
            max_storage_size=min(limits.maxStorageBufferRange, self.max_allocation),
            indirect_draws=bool(self.features.drawIndirectFirstInstance),
            multi_draws=limits.maxDrawIndirectCount if self.features.multiDrawIndirect else 1,
            standard_samples=bool(limits.standardSampleLocations),
            clip_distances=bool(self.features.shaderClipDistance),
        )

    def _image_properties(self, format: int, usage: int) -> Struct | None:
        found = struct("VkImageFormatProperties")
        result = self.instance.vkGetPhysicalDeviceImageFormatProperties(
            self.handle, format, VK.IMAGE_TYPE_2D, VK.IMAGE_TILING_OPTIMAL, usage, 0, found
        )
        if result == VK.ERROR_FORMAT_NOT_SUPPORTED:
            return None
        check(result, "describe an image format")
        return found

    def _sample_counts(self, format: Format) -> tuple[int, ...]:
        if (found := self._image_properties(self.formats[format], attachment_usage(format))) is None:
            return ()
        if format is Format.RG11B10F and not self._blends(format):  # unlike that of the others, this is optional
            return ()
        if format.is_integer:  # integers have no mean to resolve to
            return (1,)
        limits = self.limits
        drawable = limits.framebufferDepthSampleCounts if format.is_depth else limits.framebufferColorSampleCounts
        return tuple(count for count in (1, 2, 4, 8, 16, 32, 64) if count & found.sampleCounts & drawable)

    def _blends(self, format: Format) -> bool:
        found = struct("VkFormatProperties")
        self.instance.vkGetPhysicalDeviceFormatProperties(self.handle, FORMATS[format], found)
        return bool(found.optimalTilingFeatures & VK.FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT)

    def _portability_features(self) -> Struct:
        """All that a layered driver such as MoltenVK offers; shadow samplers are among what is off by default.

        VkPhysicalDevicePortabilitySubsetFeaturesKHR is provisional and so undeclared: it is a header and 15 flags.
        """
        features = ffi.new("uint32_t[]", ffi.sizeof("VkBaseOutStructure") // 4 + 16)
        features[0] = 1000163000  # its sType
        self.instance.vkGetPhysicalDeviceFeatures2(self.handle, struct("VkPhysicalDeviceFeatures2", pNext=features))
        return features
