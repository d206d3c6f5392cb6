"""Device memory, taken in large blocks and shared out, since a driver may allow only 4,096 allocations."""

from collections.abc import Callable
from typing import NamedTuple

from ...core.dataclass import dataclass
from ...core.errors import DeviceError
from ...core.ranges import Ranges
from .adapter import PhysicalDevice
from .api import NULL, VK, Functions, Handle, OutOfMemoryError, Struct, check, ffi, struct

BLOCK_SIZE = 32 << 20
_GRAIN = 256  # the largest nonCoherentAtomSize there is; it also keeps slivers out of the free lists

_LOCAL = VK.MEMORY_PROPERTY_DEVICE_LOCAL_BIT
_VISIBLE = VK.MEMORY_PROPERTY_HOST_VISIBLE_BIT
_COHERENT = VK.MEMORY_PROPERTY_HOST_COHERENT_BIT
_CACHED = VK.MEMORY_PROPERTY_HOST_CACHED_BIT
_ORDINARY = _LOCAL | _VISIBLE | _COHERENT | _CACHED  # any other flag needs a feature or a special usage


class Purpose(NamedTuple):
    """Memory property flags."""

    needed: int = 0
    wanted: int = 0
    unwanted: int = 0
    addressed: bool = False  # its buffers have device addresses

    def rank(self, flags: list[int], allowed: int) -> list[int]:
        """The memory types that will do, best first, of those whose bit is set in `allowed`."""
        fitting = [
            index
            for index, found in enumerate(flags)
            if allowed >> index & 1 and found & self.needed == self.needed and not found & ~_ORDINARY
        ]
        return sorted(fitting, key=lambda i: ((self.wanted & ~flags[i]).bit_count(), self.unwanted & flags[i]))


DEVICE = Purpose(wanted=_LOCAL, unwanted=_VISIBLE)
SHARED = Purpose(needed=_VISIBLE | _COHERENT, wanted=_LOCAL)  # where the device has no memory of its own
UPLOAD = Purpose(needed=_VISIBLE | _COHERENT, unwanted=_LOCAL | _CACHED)
READ_BACK = Purpose(needed=_VISIBLE, wanted=_CACHED, unwanted=_LOCAL)


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


class _Pool(NamedTuple):
    memory_type: int
    images: bool  # they never share a block with buffers, which settles bufferImageGranularity
    mapped: bool
    addressed: bool = False


@dataclass(slots=True, eq=False)
class _Block:
    pool: _Pool
    memory: Handle
    address: Struct  # a char pointer, if mapped
    ranges: Ranges


class Allocation(NamedTuple):
    block: _Block
    offset: int
    size: int


class Allocator:
    """`reclaim` is called when memory runs out, to give back all that can be spared."""

    def __init__(self, vk: Functions, physical: PhysicalDevice, reclaim: Callable[[], None]) -> None:
        self._vk = vk
        self._reclaim = reclaim
        self._max_allocation = physical.max_allocation
        types = [physical.memory.memoryTypes[index] for index in range(physical.memory.memoryTypeCount)]
        self._flags = [kind.propertyFlags for kind in types]
        self._heap_sizes = [physical.memory.memoryHeaps[kind.heapIndex].size for kind in types]
        self._blocks: dict[_Pool, list[_Block]] = {}

    def require_possible(self, size: int, what: str) -> None:
        """Refuse a size before a driver sees it, as not all of them survive one that is absurd."""
        if size > (limit := min(self._max_allocation, max(self._heap_sizes))):
            raise OutOfMemoryError(
                f"Cannot create {what}: it needs {size >> 20:,} MiB of memory, and this adapter gives "
                f"{limit >> 20:,} MiB at most. Use a smaller size."
            )

    def require_mapping(self) -> None:
        """A driver that cannot map memory may crash on its first image, so that is found out beforehand."""
        for memory_type in UPLOAD.rank(self._flags, allowed=-1)[:1]:
            if block := self._add_block(_Pool(memory_type, images=False, mapped=True), _GRAIN):
                self._free_block(block)

    def allocate(self, requirements: Struct, purpose: Purpose, what: str, *, image: bool) -> Allocation:
        size, alignment = round_up(requirements.size, _GRAIN), max(requirements.alignment, _GRAIN)
        self.require_possible(size, what)
        types = purpose.rank(self._flags, requirements.memoryTypeBits)
        pools = [_Pool(memory_type, image, bool(purpose.needed & _VISIBLE), purpose.addressed) for memory_type in types]
        allocation = self._place(pools, size, alignment)
        if allocation is None:
            self._reclaim()
            allocation = self._place(pools, size, alignment)
        if allocation is None:
            raise OutOfMemoryError(
                f"Cannot create {what}: the adapter is out of memory for another {size:,} bytes. "
                "Free something, or use smaller sizes."
            )
        return allocation

    def free(self, allocation: Allocation) -> None:
        block, offset, size = allocation
        block.ranges.give_back(offset, size)
        if block.ranges.unused:
            self._free_block(block)

    def invalidate(self, allocation: Allocation) -> None:
        """Let the host see what the device wrote."""
        block, offset, size = allocation
        if not self._flags[block.pool.memory_type] & _COHERENT:
            span = struct("VkMappedMemoryRange", memory=block.memory, offset=offset, size=size)
            check(self._vk.vkInvalidateMappedMemoryRanges(self._vk.handle, 1, span), "read memory back")

    def _place(self, pools: list[_Pool], size: int, alignment: int) -> Allocation | None:
        for pool in pools:
            for block in self._blocks.get(pool, ()):
                if (offset := block.ranges.take(size, alignment)) is not None:
                    return Allocation(block, offset, size)
            # Something large gets a block to itself, as does anything once a whole block is too much to ask.
            for block_size in (BLOCK_SIZE, size) if size <= BLOCK_SIZE // 4 else (size,):
                if block := self._add_block(pool, block_size):
                    block.ranges.take(size, alignment)
                    return Allocation(block, 0, size)
        return None

    def _add_block(self, pool: _Pool, size: int) -> _Block | None:
        if size > self._heap_sizes[pool.memory_type]:
            return None
        vk = self._vk
        memory, address = ffi.new("VkDeviceMemory*"), ffi.new("void**")
        flags = (
            struct("VkMemoryAllocateFlagsInfo", flags=VK.MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT) if pool.addressed else NULL
        )
        info = struct("VkMemoryAllocateInfo", pNext=flags, allocationSize=size, memoryTypeIndex=pool.memory_type)
        try:
            check(vk.vkAllocateMemory(vk.handle, info, NULL, memory), "allocate memory")
        except OutOfMemoryError:
            return None
        if pool.mapped and vk.vkMapMemory(vk.handle, memory[0], 0, VK.WHOLE_SIZE, 0, address) < 0:
            vk.vkFreeMemory(vk.handle, memory[0], NULL)
            return None
        if pool.mapped and int(ffi.cast("intptr_t", address[0])) in (0, -1):
            vk.vkFreeMemory(vk.handle, memory[0], NULL)
            raise DeviceError(
                "The Vulkan driver mapped memory to no address. Update it. "
                "Lavapipe 25.0 does this unless XDG_RUNTIME_DIR names a folder that it can write to."
            )
        block = _Block(pool, memory[0], ffi.cast("char*", address[0]), Ranges(size))
        self._blocks.setdefault(pool, []).append(block)
        return block

    def _free_block(self, block: _Block) -> None:
        self._blocks[block.pool].remove(block)
        self._vk.vkFreeMemory(self._vk.handle, block.memory, NULL)
