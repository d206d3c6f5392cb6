"""Command buffers that are recorded once for a run of passes, and submitted as often as it is repeated."""

from ...core.dataclass import dataclass
from ...servers.rendering.device.resources import Buffer
from ..replay import PassRun
from .api import VK, Handle, check, struct
from .barriers import ImageStates
from .passes import Passes
from .queue import allocate_command_buffers
from .resources import VulkanBuffer
from .store import Store


@dataclass(slots=True)
class Recording:
    """A run's command buffer. Its barriers are right only if the images are as they were `before`."""

    commands: Handle
    before: ImageStates
    after: ImageStates
    buffers: list[VulkanBuffer]
    last_use: int  # the serial number of a submission


class Replayer:
    """Submits a run's recording, which it makes first if there is none that fits."""

    def __init__(self, store: Store, passes: Passes) -> None:
        self._store = store
        self._passes = passes
        self._pool: Handle | None = None
        self._spares: list[tuple[Handle, int]] = []  # command buffers, each with its last use
        # Several frames are in flight at once, and each may hold the same command buffer.
        self._begin_info = struct("VkCommandBufferBeginInfo", flags=VK.COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT)

    def run(self, run: PassRun) -> None:
        queue, barriers = self._store.queue, self._store.barriers
        barriers.flush()  # what earlier commands have left is no part of the recording
        recording: Recording | None = run.translation
        if recording and barriers.advance(recording.before, recording.after):
            queue.execute(recording.commands)
            recording.last_use = queue.serial
            for buffer in recording.buffers:
                buffer.last_use = queue.serial
            return
        run.translation = None
        if recording:
            self.release(recording)
        run.translation = self._record(run)

    def release(self, recording: Recording) -> None:
        self._spares.append((recording.commands, recording.last_use))

    def destroy(self) -> None:
        if self._pool is not None:
            self._store.vk.destroy("CommandPool", self._pool)

    def _record(self, run: PassRun) -> Recording:
        store = self._store
        attachments = [attachment for each in run.passes for attachment in (*each.colors, each.depth) if attachment]
        targets = {store.images[texture] for each in attachments for texture in (each.texture, each.resolve) if texture}
        before = store.barriers.states(targets)
        commands = self._take_command_buffer()
        try:
            check(store.vk.vkResetCommandBuffer(commands, 0), "reset a command buffer")
            store.queue.begin(commands, self._begin_info)
            for render_pass in run.passes:
                self._passes.render(render_pass)
            store.queue.end()
        except BaseException:
            self._spares.append((commands, 0))
            raise
        buffers = [store.buffers[resource] for resource in run.resources if isinstance(resource, Buffer)]
        return Recording(commands, before, store.barriers.states(before.uses), buffers, store.queue.serial)

    def _take_command_buffer(self) -> Handle:
        store = self._store
        for index, (_, last_use) in enumerate(self._spares):
            if last_use <= store.queue.completed:
                return self._spares.pop(index)[0]
        if self._pool is None:
            info = struct(
                "VkCommandPoolCreateInfo",
                flags=VK.COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                queueFamilyIndex=store.physical.queue_family,
            )
            self._pool = store.vk.create("CommandPool", info, "a command pool")
        taken, *others = allocate_command_buffers(store.vk, self._pool)
        self._spares += [(commands, 0) for commands in others]
        return taken
