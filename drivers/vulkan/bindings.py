"""Descriptor sets for bind groups, with the layouts and samplers that they need. All are cached."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from ...servers.rendering.device.pipeline import BindLayout
from ...servers.rendering.device.resources import (
    AccelerationStructure,
    BindGroup,
    Bound,
    Buffer,
    Sampled,
    Sampler,
    Texture,
    binding_kind,
)
from . import old_lavapipe
from .adapter import PhysicalDevice
from .api import NULL, Functions, Handle, Struct, array, check, ffi, struct
from .barriers import SAMPLED, STORED
from .conversions import DESCRIPTOR_STAGES, DESCRIPTOR_TYPES
from .queue import Queue
from .resources import VulkanBuffer, VulkanImage, create_sampler

if TYPE_CHECKING:
    from .acceleration import VulkanStructure

_Bindable = Buffer | Texture | AccelerationStructure
_Kinds = tuple[str, ...]  # of a layout's bindings: all that tells one layout from another
_SETS_PER_POOL = 32


class _SetLayout:
    """A layout and its sets. A pool serves one layout and its sets are recycled, so pools never fragment."""

    def __init__(self, vk: Functions, kinds: _Kinds, repeats: list[int]) -> None:
        self._vk = vk
        self._kinds = kinds
        self.repeats = repeats
        self._pools: list[Handle] = []
        self.spare_sets: list[Handle] = []
        bindings = [
            (index, DESCRIPTOR_TYPES[kind], count, DESCRIPTOR_STAGES[kind])
            for index, (kind, count) in enumerate(zip(kinds, repeats, strict=True))
        ]
        info = struct(
            "VkDescriptorSetLayoutCreateInfo",
            bindingCount=len(bindings),
            pBindings=array("VkDescriptorSetLayoutBinding", bindings),
        )
        self.handle = vk.create("DescriptorSetLayout", info, "a descriptor set layout")

    def add_sets(self) -> None:
        vk = self._vk
        descriptors = [kind for kind, count in zip(self._kinds, self.repeats, strict=True) for _ in range(count)]
        counts = Counter(descriptors or ["uniforms"])  # older drivers refuse a pool of nothing
        sizes = array("VkDescriptorPoolSize", [(DESCRIPTOR_TYPES[k], n * _SETS_PER_POOL) for k, n in counts.items()])
        info = struct("VkDescriptorPoolCreateInfo", maxSets=_SETS_PER_POOL, poolSizeCount=len(counts), pPoolSizes=sizes)
        self._pools.append(vk.create("DescriptorPool", info, "a descriptor pool"))
        info = struct(
            "VkDescriptorSetAllocateInfo",
            descriptorPool=self._pools[-1],
            descriptorSetCount=_SETS_PER_POOL,
            pSetLayouts=array("VkDescriptorSetLayout", [self.handle] * _SETS_PER_POOL),
        )
        sets = ffi.new("VkDescriptorSet[]", _SETS_PER_POOL)
        if (result := vk.vkAllocateDescriptorSets(vk.handle, info, sets)) < 0:
            vk.destroy("DescriptorPool", self._pools.pop())
            check(result, "create descriptor sets")
        self.spare_sets.extend(sets)

    def destroy(self) -> None:
        for pool in self._pools:
            self._vk.destroy("DescriptorPool", pool)
        self._vk.destroy("DescriptorSetLayout", self.handle)


class DescriptorSet(NamedTuple):
    handles: Struct  # an array of one, as vkCmdBindDescriptorSets takes it
    buffers: tuple[VulkanBuffer, ...]
    layout: _SetLayout


class Bindings(dict[BindGroup, DescriptorSet]):
    """Looking a group up makes its set, if there is none yet."""

    def __init__(
        self,
        vk: Functions,
        physical: PhysicalDevice,
        queue: Queue,
        buffers: Mapping[Buffer, VulkanBuffer],
        images: Mapping[Texture, VulkanImage],
        structures: Mapping[AccelerationStructure, "VulkanStructure"],
    ) -> None:
        self._vk, self._physical, self._queue = vk, physical, queue
        self._buffers, self._images, self._structures = buffers, images, structures
        self._groups_with: dict[_Bindable, set[BindGroup]] = {}
        self._samplers: dict[Sampler, Handle] = {}
        self._set_layouts: dict[_Kinds, _SetLayout] = {}
        self._pipeline_layouts: dict[tuple[_Kinds, ...], Handle] = {}

    def __missing__(self, group: BindGroup) -> DescriptorSet:
        layout = self._set_layout(tuple(map(binding_kind, group)))
        if not layout.spare_sets:
            layout.add_sets()
        writes = [
            {"dstSet": layout.spare_sets[-1], "dstBinding": index, "dstArrayElement": nth, **self._descriptor(member)}
            for index, member in enumerate(group)
            for nth in range(layout.repeats[index])
        ]
        self._vk.vkUpdateDescriptorSets(self._vk.handle, len(writes), array("VkWriteDescriptorSet", writes), 0, NULL)
        for resource in _resources(group):
            self._groups_with.setdefault(resource, set()).add(group)
        buffers = tuple(self._buffers[member] for member in group if isinstance(member, Buffer))
        made = self[group] = DescriptorSet(ffi.new("VkDescriptorSet[1]", [layout.spare_sets.pop()]), buffers, layout)
        return made

    def forget(self, resource: _Bindable) -> None:
        """Drop the sets that hold a resource."""
        for group in self._groups_with.pop(resource, ()):
            for other in _resources(group) - {resource}:
                self._groups_with[other].remove(group)
            dropped = self.pop(group)
            self._queue.defer(lambda dropped=dropped: dropped.layout.spare_sets.append(dropped.handles[0]))

    def pipeline_layout(self, groups: tuple[BindLayout, ...]) -> Handle:
        key = tuple(tuple(binding.kind for binding in group) for group in groups)
        if key not in self._pipeline_layouts:
            layouts = array("VkDescriptorSetLayout", [self._set_layout(kinds).handle for kinds in key])
            info = struct("VkPipelineLayoutCreateInfo", setLayoutCount=len(key), pSetLayouts=layouts)
            self._pipeline_layouts[key] = self._vk.create("PipelineLayout", info, "a pipeline layout")
        return self._pipeline_layouts[key]

    def destroy(self) -> None:
        for handle in self._pipeline_layouts.values():
            self._vk.destroy("PipelineLayout", handle)
        for layout in self._set_layouts.values():
            layout.destroy()
        for handle in self._samplers.values():
            self._vk.destroy("Sampler", handle)

    def _set_layout(self, kinds: _Kinds) -> _SetLayout:
        if kinds not in self._set_layouts:
            repeats = old_lavapipe.repeats(kinds) if self._physical.is_old_lavapipe else [1] * len(kinds)
            self._set_layouts[kinds] = _SetLayout(self._vk, kinds, repeats)
        return self._set_layouts[kinds]

    def _descriptor(self, member: Bound) -> dict[str, Any]:
        """The fields of a VkWriteDescriptorSet that say what is bound."""
        fields = {"descriptorCount": 1, "descriptorType": DESCRIPTOR_TYPES[binding_kind(member)]}
        if isinstance(member, Buffer):
            buffer = self._buffers[member]
            most = buffer.size if member.usage == "storage" else self._physical.limits.maxUniformBufferRange
            span = buffer.handle, 0, min(buffer.size, most)
            return {**fields, "pBufferInfo": ffi.new("VkDescriptorBufferInfo*", span)}
        if isinstance(member, AccelerationStructure):
            return {**fields, "pNext": self._structures[member].descriptor()}
        if isinstance(member, Sampled):
            if member.sampler not in self._samplers:
                self._samplers[member.sampler] = create_sampler(self._vk, self._physical, member.sampler)
            image = self._samplers[member.sampler], self._images[member.texture].sampled_view(), SAMPLED.layout
        else:
            image = NULL, self._images[member].storage_view(), STORED.layout
        return {**fields, "pImageInfo": ffi.new("VkDescriptorImageInfo*", image)}


def _resources(group: BindGroup) -> set[_Bindable]:
    return {member.texture if isinstance(member, Sampled) else member for member in group}
