"""Image layouts and barriers, derived from how each image was last used.

An image has one layout for all its layers and levels. Every sampled image is put back in the layout for sampling
before a pass that is not writing it, so nothing has to look through a pass's draws to see what they read.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from .api import NULL, VK, Functions, Handle, Struct, ffi, struct
from .queue import Queue
from .resources import VulkanImage


class Use(NamedTuple):
    stages: int
    access: int
    writes: int = 0  # the part of `access` that later uses have to see
    layout: int = VK.IMAGE_LAYOUT_UNDEFINED


def _use(stages: int, layout: int = VK.IMAGE_LAYOUT_UNDEFINED, *, reads: int = 0, writes: int = 0) -> Use:
    return Use(stages, reads | writes, writes, layout)


_TRANSFER = VK.PIPELINE_STAGE_TRANSFER_BIT
_SHADERS = (
    VK.PIPELINE_STAGE_VERTEX_SHADER_BIT | VK.PIPELINE_STAGE_FRAGMENT_SHADER_BIT | VK.PIPELINE_STAGE_COMPUTE_SHADER_BIT
)

UNUSED = _use(0)
SAMPLED = _use(_SHADERS, VK.IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL, reads=VK.ACCESS_SHADER_READ_BIT)
STORED = _use(VK.PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK.IMAGE_LAYOUT_GENERAL, writes=VK.ACCESS_SHADER_WRITE_BIT)
COLOR_TARGET = _use(
    VK.PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
    VK.IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
    reads=VK.ACCESS_COLOR_ATTACHMENT_READ_BIT,
    writes=VK.ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
)
DEPTH_TARGET = _use(
    VK.PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT | VK.PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT,
    VK.IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
    reads=VK.ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT,
    writes=VK.ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
)
COPY_SOURCE = _use(_TRANSFER, VK.IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, reads=VK.ACCESS_TRANSFER_READ_BIT)
COPY_TARGET = _use(_TRANSFER, VK.IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, writes=VK.ACCESS_TRANSFER_WRITE_BIT)
COPY_WITHIN = _use(
    _TRANSFER, VK.IMAGE_LAYOUT_GENERAL, reads=VK.ACCESS_TRANSFER_READ_BIT, writes=VK.ACCESS_TRANSFER_WRITE_BIT
)
ACQUIRED = _use(_TRANSFER)  # the stage at which a submission waits for its swapchain image
PRESENTED = _use(VK.PIPELINE_STAGE_ALL_COMMANDS_BIT, VK.IMAGE_LAYOUT_PRESENT_SRC_KHR)

# Buffers are not tracked one by one: a barrier on all memory costs no more than one on a range.
HOST_READ = _use(VK.PIPELINE_STAGE_HOST_BIT, reads=VK.ACCESS_HOST_READ_BIT)
BUFFER_READ = _use(
    VK.PIPELINE_STAGE_DRAW_INDIRECT_BIT | VK.PIPELINE_STAGE_VERTEX_INPUT_BIT | _SHADERS,
    reads=VK.ACCESS_INDIRECT_COMMAND_READ_BIT
    | VK.ACCESS_VERTEX_ATTRIBUTE_READ_BIT
    | VK.ACCESS_INDEX_READ_BIT
    | VK.ACCESS_UNIFORM_READ_BIT,
)
BUFFER_STORED = _use(
    VK.PIPELINE_STAGE_COMPUTE_SHADER_BIT, reads=VK.ACCESS_SHADER_READ_BIT, writes=VK.ACCESS_SHADER_WRITE_BIT
)
BUFFER_REWRITE = _use(
    _TRANSFER | VK.PIPELINE_STAGE_HOST_BIT, writes=VK.ACCESS_TRANSFER_WRITE_BIT | VK.ACCESS_HOST_WRITE_BIT
)
# Each write is followed by a barrier for all of these, so a later command has only earlier reads to wait for.
BUFFER_ANY = Use(
    BUFFER_READ.stages | BUFFER_REWRITE.stages, BUFFER_READ.access | BUFFER_STORED.access | BUFFER_REWRITE.access
)


_Transition = tuple[Handle, tuple[int, ...], Use, Use, bool]  # an image, a part of it, two uses, and `discard`


class ImageStates(NamedTuple):
    """All that decides which barriers some passes need."""

    uses: dict[VulkanImage, Use]  # of their targets, and of the images that they put back for sampling
    displaced: frozenset[VulkanImage]


class Barriers:
    """Gathers what the next commands need, and records it as one barrier."""

    def __init__(self, vk: Functions, queue: Queue) -> None:
        self._vk = vk
        self._queue = queue
        self._uses: dict[VulkanImage, Use] = {}
        self._displaced: set[VulkanImage] = set()  # sampled images that are in another layout
        self._submitted_uses: dict[VulkanImage, Use] = {}  # of those that the recording has changed
        self._transitions: list[_Transition] = []
        self._orders: list[tuple[Use, Use]] = []  # of buffers

    def add(self, image: VulkanImage) -> None:
        self._set_use(image, UNUSED)

    def remove(self, image: VulkanImage) -> None:
        del self._uses[image]
        self._displaced.discard(image)

    def use(self, image: VulkanImage, use: Use, *, discard: bool = False) -> None:
        """Prepare an image for one use, at most once between two flushes. `discard` gives up its contents."""
        last = self._uses[image]
        if last is use and not use.writes:
            return
        self._submitted_uses.setdefault(image, last)
        self._set_use(image, use)
        self.transition(image.handle, image.whole, last, use, discard=discard)

    def prepare_sampling(self, written: list[VulkanImage]) -> None:
        for image in self._displaced.difference(written):
            self.use(image, SAMPLED)

    def transition(self, image: Handle, part: tuple[int, ...], last: Use, use: Use, *, discard: bool = False) -> None:
        """A barrier for an image whose last use the caller knows."""
        self._transitions.append((image, part, last, use, discard))

    def order_buffers(self, last: Use, use: Use) -> None:
        self._orders.append((last, use))

    def flush(self) -> None:
        if self._transitions or self._orders:
            dependency = _dependency(tuple(self._transitions), tuple(self._orders))
            self._vk.vkCmdPipelineBarrier2(self._queue.command_buffer(), dependency)
            self._transitions, self._orders = [], []

    def states(self, targets: Iterable[VulkanImage]) -> ImageStates:
        uses = {image: self._uses[image] for image in (*targets, *self._displaced)}
        return ImageStates(uses, frozenset(self._displaced))

    def advance(self, before: ImageStates, after: ImageStates) -> bool:
        """Take on the effect of barriers that were recorded earlier, or return False if they do not fit now."""
        if self._displaced != before.displaced or not before.uses.items() <= self._uses.items():
            return False
        self._submitted_uses = before.uses | self._submitted_uses
        self._uses |= after.uses
        self._displaced = set(after.displaced)
        return True

    def commit(self) -> None:
        """The recording was submitted."""
        self._submitted_uses.clear()

    def roll_back(self) -> None:
        """The recording will never run, so the images stay as they were before it."""
        for image, use in self._submitted_uses.items():
            self._set_use(image, use)
        self._submitted_uses.clear()
        self._transitions, self._orders = [], []

    def _set_use(self, image: VulkanImage, use: Use) -> None:
        self._uses[image] = use
        if use is SAMPLED:
            self._displaced.discard(image)
        elif image.sampled:
            self._displaced.add(image)


# The same few barriers recur in every frame, and filling their structures costs more than the call that takes them.
@lru_cache(maxsize=128)
def _dependency(transitions: tuple[_Transition, ...], orders: tuple[tuple[Use, Use], ...]) -> Struct:
    memory, images = struct("VkMemoryBarrier2"), []
    for last, use in orders:
        memory.srcStageMask |= last.stages
        memory.srcAccessMask |= last.writes
        memory.dstStageMask |= use.stages
        memory.dstAccessMask |= use.access
    header, families = (VK.STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, NULL), (VK.QUEUE_FAMILY_IGNORED,) * 2
    for image, part, last, use, discard in transitions:
        layouts = VK.IMAGE_LAYOUT_UNDEFINED if discard else last.layout, use.layout
        images.append((*header, last.stages, last.writes, use.stages, use.access, *layouts, *families, image, part))
    return struct(
        "VkDependencyInfo",
        memoryBarrierCount=len(orders) > 0,
        pMemoryBarriers=memory,
        imageMemoryBarrierCount=len(images),
        pImageMemoryBarriers=ffi.new("VkImageMemoryBarrier2[]", images),
    )
