"""The recorder, which turns a list of commands into submissions."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ...core.profiler import Profiler
from ...servers.rendering.device.commands import (
    Command,
    Dispatch,
    GenerateMipmaps,
    Present,
    ReadTexture,
    RenderPass,
    WriteBuffer,
    WriteTexture,
)
from ...servers.rendering.device.interface import Resource
from ...servers.rendering.device.resources import Texture
from ..replay import PassRun, ReplayCache, Step
from ..submissions import split
from .api import Handle
from .barriers import COPY_WITHIN
from .blit import Level, blit
from .passes import Passes
from .readback import Reads
from .replay import Replayer
from .staging import Staging
from .store import Store
from .timer import VulkanTimer
from .uploads import Uploads

if TYPE_CHECKING:
    from .window import Window

MAX_STAGED = 32 << 20  # bytes; past this a submission is split, so that loading a scene does not double its memory


class Recorder:
    """Records and submits commands."""

    def __init__(self, store: Store, windows: Mapping[int, "Window"], profiler: Profiler) -> None:
        self._store = store
        self._windows = windows
        self._staging = Staging(store.queue, store.upload_pool)
        self._uploads = Uploads(store, self._staging)
        self._passes = Passes(store)
        self._replayer = Replayer(store, self._passes)
        self._repeats = ReplayCache(self._replayer.release)
        self._profiler = profiler
        self._timer = VulkanTimer(store, profiler)
        self.reads = Reads(store)

    def submit(self, commands: Sequence[Command]) -> None:
        store = self._store
        store.queue.poll()
        try:
            # A pass that is timed has other timestamp queries each time, so it is recorded anew.
            for submission in split(commands if self._profiler.enabled else self._repeats.find_repeats(commands)):
                self._submit(submission)
        except BaseException:
            self._abandon(commands)
            raise
        store.upload_pool.trim()
        store.read_pool.trim()

    def forget(self, resource: Resource) -> None:
        self._repeats.forget(resource)

    def destroy(self) -> None:
        self._store.queue.retire_all()
        self.reads.destroy()
        self._replayer.destroy()
        self._passes.destroy()
        self._timer.destroy()

    def _submit(self, commands: Sequence[Step]) -> None:
        queue, uploads = self._store.queue, self._uploads
        for command in commands:
            if uploads.size + self._staging.size > MAX_STAGED:
                self._flush()
                queue.wait(queue.serial - 2)
            match command:
                case WriteBuffer():
                    uploads.write_buffer(command)
                case WriteTexture():
                    uploads.write_texture(command)
                case _:
                    uploads.flush()
                    self._record(command)
        self._flush()

    def _record(self, command: PassRun | RenderPass | Dispatch | GenerateMipmaps | ReadTexture | Present) -> None:
        match command:
            case PassRun():
                self._replayer.run(command)
            case RenderPass():
                with self._timer.timing(command.label):
                    self._passes.render(command)
            case ReadTexture():
                self.reads.start(command)
            case Dispatch():
                with self._timer.timing(command.pipeline.label):
                    self._passes.dispatch(command)
            case GenerateMipmaps():
                self._generate_mipmaps(command.texture)
            case Present():
                self._flush()  # the drawing need not wait for the window to have an image free
                self._windows[command.window_id].present(self._store.images[command.texture], self._flush)

    def _generate_mipmaps(self, texture: Texture) -> None:
        store, image = self._store, self._store.images[texture]
        levels = [
            Level(image.handle, COPY_WITHIN.layout, texture.mip_size(mip), mip, texture.layers)
            for mip in range(texture.mips)
        ]
        for mip in range(1, texture.mips):
            store.barriers.use(image, COPY_WITHIN)
            store.barriers.flush()
            blit(store.vk, store.queue.command_buffer(), levels[mip - 1], levels[mip])

    def _flush(self, wait: Handle | None = None, signal: Handle | None = None) -> None:
        queue, barriers = self._store.queue, self._store.barriers
        self._uploads.flush()
        barriers.flush()
        serial = queue.serial
        try:
            queue.submit(wait, signal)
        finally:
            if queue.serial != serial:
                barriers.commit()
        self._staging.release()
        if timed := self._timer.take():
            queue.defer(lambda: self._timer.report(timed))

    def _abandon(self, commands: Sequence[Command]) -> None:
        store = self._store
        store.queue.abandon()
        store.barriers.roll_back()
        self._uploads.clear()
        self._staging.release()
        self.reads.give_up([command for command in commands if isinstance(command, ReadTexture)])
        untimed = self._timer.take()
        store.queue.defer(lambda: self._timer.discard(untimed))
