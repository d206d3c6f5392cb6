"""The queue: submissions in flight, and what waits for them to end.

Submissions have rising serial numbers and end in order, so one number tells whether something is still in use.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache

from ...core.errors import DeviceError
from .api import NULL, VK, Functions, Handle, Struct, array, check, ffi, struct

MAX_IN_FLIGHT = 8
WAIT_LIMIT = 120.0  # seconds; a software driver may honestly take long over one picture
_ALLOCATED_TOGETHER = 16
_WAIT_SLICE = 100_000_000  # nanoseconds; between slices, Python can raise KeyboardInterrupt


def allocate_command_buffers(vk: Functions, pool: Handle) -> list[Handle]:
    """With some to spare, since the number that a frame takes depends on which of its passes are replayed."""
    allocated = ffi.new("VkCommandBuffer[]", _ALLOCATED_TOGETHER)
    info = struct("VkCommandBufferAllocateInfo", commandPool=pool, commandBufferCount=_ALLOCATED_TOGETHER)
    check(vk.vkAllocateCommandBuffers(vk.handle, info, allocated), "create a command buffer")
    return list(allocated)


@lru_cache(maxsize=64)  # the same few recur
def _submission(batch: tuple[Handle, ...], wait: Handle | None, signal: Handle | None) -> Struct:
    return struct(
        "VkSubmitInfo",
        waitSemaphoreCount=wait is not None,
        pWaitSemaphores=array("VkSemaphore", [wait or NULL]),
        pWaitDstStageMask=array("VkPipelineStageFlags", [VK.PIPELINE_STAGE_TRANSFER_BIT]),
        commandBufferCount=len(batch),
        pCommandBuffers=array("VkCommandBuffer", batch),
        signalSemaphoreCount=signal is not None,
        pSignalSemaphores=array("VkSemaphore", [signal or NULL]),
    )


class _Slot:
    """What one submission needs. Slots are made as the queue deepens, and then reused."""

    def __init__(self, vk: Functions, family: int) -> None:
        info = struct("VkCommandPoolCreateInfo", flags=VK.COMMAND_POOL_CREATE_TRANSIENT_BIT, queueFamilyIndex=family)
        with ExitStack() as undo:
            self.pool = vk.create("CommandPool", info, "a command pool")
            undo.callback(vk.destroy, "CommandPool", self.pool)
            self.fence = array("VkFence", [vk.create("Fence", struct("VkFenceCreateInfo"), "a fence")])
            undo.pop_all()
        self.transient: list[Handle] = []  # the pool's command buffers
        self.used = 0  # how many of those this submission has taken
        self.batch: list[Handle] = []  # what it runs, in order: those, and reusable ones between them


class Queue:
    """Gathers command buffers into one submission at a time, and follows the submissions until they end."""

    def __init__(self, vk: Functions, family: int) -> None:
        self._vk = vk
        self._family = family
        handle = ffi.new("VkQueue*")
        vk.vkGetDeviceQueue(vk.handle, family, 0, handle)
        self.handle = handle[0]
        self.serial = 1  # of the submission being recorded
        self.completed = 0
        self.hung = False
        self._recording: _Slot | None = None
        self._open: Handle | None = None  # the command buffer that has been begun
        self._in_flight: deque[_Slot] = deque()
        self._idle: list[_Slot] = []
        self._deferred: deque[tuple[int, Callable[[], None]]] = deque()
        self._begin_info = struct("VkCommandBufferBeginInfo", flags=VK.COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)

    def command_buffer(self) -> Handle:
        """The command buffer being recorded, begun on demand: a submission may turn out to need none."""
        if self._open is None:
            slot = self._recording or self._start_submission()
            if slot.used == len(slot.transient):
                slot.transient += allocate_command_buffers(self._vk, slot.pool)
            slot.used += 1
            self.begin(slot.transient[slot.used - 1], self._begin_info)
        return self._open

    def begin(self, commands: Handle, info: Struct) -> None:
        """Add a command buffer to the submission, and record into it until `end`."""
        self.execute(commands)
        check(self._vk.vkBeginCommandBuffer(commands, info), "begin a command buffer")
        self._open = commands

    def end(self) -> None:
        if (commands := self._open) is not None:
            self._open = None
            check(self._vk.vkEndCommandBuffer(commands), "record commands")

    def execute(self, commands: Handle) -> None:
        """Add a command buffer to the submission, after all that was recorded so far."""
        self.end()
        (self._recording or self._start_submission()).batch.append(commands)

    def submit(self, wait: Handle | None = None, signal: Handle | None = None) -> None:
        """Start what was recorded. Its transfers wait for the semaphore `wait`."""
        if (slot := self._recording) is None:
            return
        self.end()
        info = _submission(tuple(slot.batch), wait, signal)
        # It counts as in flight from before the call, during which a KeyboardInterrupt is most likely to come.
        self._recording = None
        self._in_flight.append(slot)
        self.serial += 1
        if (result := self._vk.vkQueueSubmit(self.handle, 1, info, slot.fence[0])) < 0:
            self._recording = self._in_flight.pop()
            self.serial -= 1
            check(result, "submit commands")

    def abandon(self) -> None:
        """Forget what was recorded."""
        if self._recording is not None:
            self._idle.append(self._recording)
            self._recording = self._open = None

    def defer(self, action: Callable[[], None]) -> None:
        """Run `action` once all that has been submitted has ended."""
        if self._in_flight:
            self._deferred.append((self.serial - 1, action))
        else:
            action()

    def poll(self) -> None:
        """Take note of the submissions that have ended."""
        while self._in_flight and self._oldest_ends_within(0):
            self._retire_oldest()

    def wait(self, serial: int) -> None:
        while self.completed < serial:
            deadline = time.monotonic() + WAIT_LIMIT
            while self.hung or not self._oldest_ends_within(_WAIT_SLICE):
                if self.hung or time.monotonic() > deadline:
                    self.hung = True
                    raise DeviceError(
                        f"The Vulkan device did not finish its work within {WAIT_LIMIT:g} seconds. "
                        "Close this Main and start another, and draw less at once."
                    )
            self._retire_oldest()

    def drain(self) -> None:
        self.wait(self.serial - 1)

    def wait_idle(self) -> None:
        """Presents have no fence. They wait only for our own work, so once that has ended this cannot hang."""
        self.drain()
        check(self._vk.vkQueueWaitIdle(self.handle), "finish presenting")

    def settle(self) -> None:
        """Wait without changing anything, as another thread may own the queue."""
        if not self.hung and (slots := list(self._in_flight)):
            self._vk.vkWaitForFences(self._vk.handle, 1, slots[-1].fence, True, int(WAIT_LIMIT * 1e9))

    def retire_all(self) -> None:
        """The device is idle, or lost."""
        self.abandon()
        while self._in_flight:
            self._retire_oldest()

    def destroy(self) -> None:
        self.retire_all()
        for slot in self._idle:
            self._vk.destroy("Fence", slot.fence[0])
            self._vk.destroy("CommandPool", slot.pool)

    def _start_submission(self) -> _Slot:
        vk = self._vk
        self.wait(self.serial - MAX_IN_FLIGHT)
        slot = self._recording = self._idle.pop() if self._idle else _Slot(vk, self._family)
        slot.used, slot.batch = 0, []
        check(vk.vkResetFences(vk.handle, 1, slot.fence), "reset a fence")
        check(vk.vkResetCommandPool(vk.handle, slot.pool, 0), "reset a command pool")
        return slot

    def _oldest_ends_within(self, nanoseconds: int) -> bool:
        result = self._vk.vkWaitForFences(self._vk.handle, 1, self._in_flight[0].fence, True, nanoseconds)
        return check(result, "finish its work") == VK.SUCCESS

    def _retire_oldest(self) -> None:
        self.completed += 1
        self._idle.append(self._in_flight.popleft())
        while self._deferred and self._deferred[0][0] <= self.completed:
            self._deferred.popleft()[1]()
