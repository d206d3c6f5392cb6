"""Acceleration structures, for `VK_KHR_ray_query`.

Those of boxes wait to be built until a top-level one holds them, so that a scene's meshes share submissions.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from ...core.arrays import Array
from ...servers.rendering.device.resources import AccelerationStructure
from .api import VK, Handle, Struct, ffi, struct
from .barriers import Use
from .memory import DEVICE, UPLOAD, Purpose, round_up
from .resources import VulkanBuffer

if TYPE_CHECKING:
    from .store import Store

_ALIGNMENT = 256  # the largest minAccelerationStructureScratchOffsetAlignment there is; inputs need 16
_MOST_SCRATCH = 64 << 20  # bytes, for the builds of one submission
_INSTANCE = np.dtype([("transform", "f4", (3, 4)), ("index_and_mask", "u4"), ("flags", "u4"), ("address", "u8")])

_BUILD = VK.PIPELINE_STAGE_ACCELERATION_STRUCTURE_BUILD_BIT_KHR
_WRITE = VK.ACCESS_ACCELERATION_STRUCTURE_WRITE_BIT_KHR
_BUILT = Use(_BUILD, _WRITE, _WRITE)
_READ = Use(_BUILD | VK.PIPELINE_STAGE_FRAGMENT_SHADER_BIT, VK.ACCESS_ACCELERATION_STRUCTURE_READ_BIT_KHR)


class VulkanStructure:
    """Its memory and its handle. `inputs` are kept until it is built."""

    def __init__(self, store: "Store", structure: AccelerationStructure) -> None:
        self._store, self._what, vk = store, f"acceleration structure {structure.label!r}", store.vk
        if structure.instances:
            meshes, chosen, transforms, numbers = structure.instances
            inputs = np.zeros(len(chosen), _INSTANCE)
            inputs["transform"], inputs["index_and_mask"] = transforms, numbers.astype(np.uint32) | 0xFF000000
            inputs["address"] = np.array([store.structures[each].address for each in meshes], np.uint64)[chosen]
            self._level = VK.ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
        else:
            inputs, self._level = structure.boxes, VK.ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR
        assert inputs is not None
        self.inputs: Array | None = inputs

        sizes = struct("VkAccelerationStructureBuildSizesInfoKHR")
        vk.vkGetAccelerationStructureBuildSizesKHR(
            vk.handle, VK.ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, self._build_info(), [len(inputs)], sizes
        )
        self.scratch_size: int = sizes.buildScratchSize
        size = sizes.accelerationStructureSize
        self._buffer = self._addressed(size, VK.BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR, DEVICE)
        try:
            info = struct(
                "VkAccelerationStructureCreateInfoKHR", buffer=self._buffer.handle, size=size, type=self._level
            )
            self.handle: Handle = vk.create("AccelerationStructureKHR", info, self._what)
        except BaseException:
            self._buffer.destroy()
            raise
        info = struct("VkAccelerationStructureDeviceAddressInfoKHR", accelerationStructure=self.handle)
        self.address: int = vk.vkGetAccelerationStructureDeviceAddressKHR(vk.handle, info)

    def record_build(self, temporary: ExitStack) -> None:
        assert self.inputs is not None
        usage = VK.BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR
        staged, offset, inputs = self._temporary(self.inputs.nbytes, usage, UPLOAD, temporary)
        staged.bytes[offset : offset + self.inputs.nbytes] = self.inputs.view(np.uint8)
        _, _, scratch = self._temporary(self.scratch_size, VK.BUFFER_USAGE_STORAGE_BUFFER_BIT, DEVICE, temporary)
        info = self._build_info(inputs)
        info.dstAccelerationStructure, info.scratchData.deviceAddress = self.handle, scratch
        span = struct("VkAccelerationStructureBuildRangeInfoKHR", primitiveCount=len(self.inputs))
        self._store.vk.vkCmdBuildAccelerationStructuresKHR(self._store.queue.command_buffer(), 1, info, [span])

    def descriptor(self) -> Struct:
        """What a VkWriteDescriptorSet is extended by."""
        return struct(
            "VkWriteDescriptorSetAccelerationStructureKHR",
            accelerationStructureCount=1,
            pAccelerationStructures=ffi.new("VkAccelerationStructureKHR*", self.handle),
        )

    def destroy(self) -> None:
        self._store.vk.destroy("AccelerationStructureKHR", self.handle)
        self._buffer.destroy()

    def _build_info(self, inputs: int = 0) -> Struct:
        geometry = struct("VkAccelerationStructureGeometryKHR")
        if self._level == VK.ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR:
            geometry.geometryType, data = VK.GEOMETRY_TYPE_INSTANCES_KHR, geometry.geometry.instances
            data.sType = VK.STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR
        else:
            geometry.geometryType, data = VK.GEOMETRY_TYPE_AABBS_KHR, geometry.geometry.aabbs
            data.sType, data.stride = VK.STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR, 24
        data.data.deviceAddress = inputs
        return struct(
            "VkAccelerationStructureBuildGeometryInfoKHR",
            type=self._level,
            flags=VK.BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR,
            mode=VK.BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR,
            geometryCount=1,
            pGeometries=geometry,
        )

    def _addressed(self, size: int, usage: int, purpose: Purpose) -> VulkanBuffer:
        store, usage = self._store, usage | VK.BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT
        return VulkanBuffer(store.vk, store.allocator, size, usage, purpose._replace(addressed=True), self._what)

    def _temporary(self, size: int, usage: int, purpose: Purpose, owner: ExitStack) -> tuple[VulkanBuffer, int, int]:
        """A buffer, and the offset and the address of an aligned place in it."""
        buffer, vk = self._addressed(size + _ALIGNMENT, usage, purpose), self._store.vk
        owner.callback(self._store.queue.defer, buffer.destroy)
        address = vk.vkGetBufferDeviceAddress(vk.handle, struct("VkBufferDeviceAddressInfo", buffer=buffer.handle))
        return buffer, round_up(address, _ALIGNMENT) - address, round_up(address, _ALIGNMENT)


def create_structure(store: "Store", structure: AccelerationStructure) -> VulkanStructure:
    made = VulkanStructure(store, structure)
    try:
        if structure.instances:
            group, scratch = [], 0
            for mesh in [store.structures[each] for each in structure.instances.meshes]:
                if mesh.inputs is not None:
                    group.append(mesh)
                    if (scratch := scratch + mesh.scratch_size) > _MOST_SCRATCH:
                        _build(store, group)
                        store.queue.drain()
                        group, scratch = [], 0
            _build(store, group)
            _build(store, [made])
    except BaseException:
        store.queue.defer(made.destroy)
        raise
    return made


def _build(store: "Store", structures: Sequence[VulkanStructure]) -> None:
    """In a submission of their own: none is being recorded while a resource is created."""
    if not structures:
        return
    with ExitStack() as temporary:
        try:
            for structure in structures:
                structure.record_build(temporary)
            store.barriers.order_buffers(_BUILT, _READ)
            store.barriers.flush()
            store.queue.submit()
        except BaseException:
            store.queue.abandon()
            store.barriers.roll_back()
            raise
    for structure in structures:
        structure.inputs = None
