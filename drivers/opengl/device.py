"""The rendering device: one context, and all that lives in it."""

from collections import deque
from collections.abc import Sequence
from contextlib import closing, suppress

from ...core.errors import DeviceError, ShaderError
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
from ...servers.rendering.device.interface import Adapter, AdapterType, RenderingDevice, Resource, VSyncMode
from ...servers.rendering.device.pipeline import ComputePipeline, Pipeline
from ...servers.rendering.device.resources import Buffer, Size, Texture
from ...servers.rendering.device.timer import TimedPass
from ...servers.rendering.device.window_system import OpenGLWindowSystem
from .. import fork, llvmpipe
from ..replay import PassRun, ReplayCache, Step
from ..submissions import split
from . import enums as GL
from .adapter import Features
from .api import Functions
from .commands import PassRunner
from .debug import check, enable_debug_output, take_errors
from .fence import Fence
from .framebuffers import Framebuffers
from .native import NativeContext
from .pipeline import Pipelines
from .readback import Readback
from .resources import Buffers, Samplers, Textures
from .timer import OpenGLTimer
from .vertex_arrays import VertexArrays
from .window import Windows

SUBMISSIONS_IN_FLIGHT = 3

_NO_COMPUTE = "OpenGL 3 has no compute shaders. Use --rendering-driver vulkan."


class OpenGLDevice(RenderingDevice):
    def __init__(
        self,
        native: NativeContext,
        adapter: Adapter,
        features: Features,
        window_system: OpenGLWindowSystem | None,
        *,
        validation: bool,
    ) -> None:
        assert adapter.capabilities
        self.adapter = adapter
        self.capabilities = adapter.capabilities
        self.profiler = Profiler()
        self.closed = False
        self._native = native
        self._validation = validation
        self._in_flight: deque[tuple[Fence, list[TimedPass]]] = deque()
        with native as gl:
            if validation and features.debug_output:
                enable_debug_output(gl, es=features.es)
            _set_lasting_state(gl, features)
            check(gl, f"start {adapter.name}")
        self._buffers = Buffers(gl)
        self._textures = Textures(gl)
        self._samplers = Samplers(gl, features.max_anisotropy)
        self._pipelines = Pipelines(gl, features)
        self._framebuffers = Framebuffers(gl, self._textures)
        self._vertex_arrays = VertexArrays(gl, self._buffers, bindings=features.vertex_bindings)
        self._readback = Readback(gl, self._framebuffers, es=features.es, staged=adapter.type is not AdapterType.CPU)
        self._timer = OpenGLTimer(gl, features, self.profiler)
        self._windows = Windows(gl, window_system, self._textures) if window_system else None
        self._repeats = ReplayCache()
        self._passes = PassRunner(
            gl,
            features,
            buffers=self._buffers,
            textures=self._textures,
            samplers=self._samplers,
            pipelines=self._pipelines,
            framebuffers=self._framebuffers,
            vertex_arrays=self._vertex_arrays,
            flushes=llvmpipe.gains_from_flushes(self.adapter),
        )

    def create(self, resource: Resource) -> None:
        action = f"create {type(resource).__name__.lower()} {resource.label!r}"
        with self._usable() as gl:
            try:
                match resource:
                    case Buffer():
                        self._buffers.create(resource)
                    case Texture():
                        self._textures.create(resource)
                    case Pipeline():
                        self._pipelines.create(resource)
                    case ComputePipeline():
                        raise DeviceError(f"Could not {action}: {_NO_COMPUTE}")
                if errors := take_errors(gl, action):
                    raise DeviceError(
                        f"Could not {action}: the driver refused it ({errors[0]}). Use a smaller one, in less memory."
                    )
            except ShaderError:
                check(gl, action)  # on a lost device no shader compiles, through no fault of its own
                raise
            except BaseException:
                self._free(resource)
                raise

    def free(self, resource: Resource) -> None:
        if self._is_ours():
            with suppress(DeviceError), self._native:  # what a lost context holds goes with it
                self._free(resource)

    def submit(self, commands: Sequence[Command]) -> None:
        with self._usable() as gl:
            try:
                # A pass that is timed has other timestamp queries each time, so it is translated anew.
                for submission in split(commands if self.profiler.enabled else self._repeats.find_repeats(commands)):
                    self._wait_until_in_flight(SUBMISSIONS_IN_FLIGHT - 1)
                    for command in submission:
                        self._run(command)
                        if self._validation:
                            check(gl, f"run {getattr(command, 'label', type(command).__name__)}")
                    self._in_flight.append((Fence(gl), self._timer.take()))  # which flushes
                check(gl, "draw a frame")
            except BaseException:
                self._passes.recover()
                self._timer.discard(self._timer.take())
                for command in commands:
                    if isinstance(command, ReadTexture):
                        self._readback.discard(command)
                check(gl, "draw a frame")  # this may be the true cause, and must not be left for the next call
                raise

    def is_read_done(self, read: ReadTexture) -> bool:
        native = self._usable()
        if pending := self._readback.pending.get(read):
            with native:
                return pending.fence.is_reached()
        return True

    def finish_read(self, read: ReadTexture) -> None:
        native = self._usable()
        if read in self._readback.pending:
            with native:
                self._readback.finish(read)

    def wait_idle(self) -> None:
        with self._usable():
            self._wait_until_in_flight(0)

    def configure_window(self, window_id: int, size: Size, vsync: VSyncMode) -> VSyncMode:
        self._usable()
        return self._require_windows().configure(window_id, size, vsync)

    def release_window(self, window_id: int) -> None:
        if self._windows and self._is_ours():
            self._windows.release(window_id)

    def close(self) -> None:
        if not self._is_ours():
            return
        self.closed = True
        # A lost device has nothing to wait for, and its objects go with its context.
        with closing(self._native), suppress(DeviceError), self._native:
            if self._windows:
                self._windows.close()
            self._readback.close()
            self._samplers.close()
            self._framebuffers.cache.close()
            self._vertex_arrays.cache.close()
            for resource in [*self._buffers.names, *self._textures.names, *self._pipelines.linked]:
                self._free(resource)
            self._wait_until_in_flight(0)
            self._timer.close()

    def _wait_until_in_flight(self, most: int) -> None:
        while len(self._in_flight) > most:
            self._in_flight[0][0].wait()
            fence, timed = self._in_flight.popleft()
            fence.delete()
            if timed:
                self._timer.report(timed)

    def _is_ours(self) -> bool:
        return not self.closed and not fork.is_inherited()

    def _usable(self) -> NativeContext:
        fork.check()
        if self.closed:
            raise DeviceError(f"The device on {self.adapter.name} is closed. Start a new one.")
        return self._native

    def _require_windows(self) -> Windows:
        if self._windows is None:
            raise DeviceError("A headless OpenGL device has no windows. Give its context a window system.")
        return self._windows

    def _run(self, command: Step) -> None:
        match command:
            case PassRun():
                self._passes.replay(command)
            case WriteBuffer():
                self._buffers.write(command)
            case RenderPass():
                with self._timer.timing(command.label):
                    self._passes.run(command)
            case WriteTexture():
                self._textures.write(command)
            case GenerateMipmaps():
                self._textures.generate_mipmaps(command.texture)
            case ReadTexture():
                self._readback.start(command)
            case Present():
                self._require_windows().present(command)
            case Dispatch():
                raise DeviceError(f"Could not run {command.pipeline.label!r}: {_NO_COMPUTE}")

    def _free(self, resource: Resource) -> None:
        """OpenGL itself keeps an object's memory until the commands that use it are done."""
        self._repeats.forget(resource)
        match resource:
            case Buffer():
                self._vertex_arrays.cache.forget(resource)
                self._buffers.free(resource)
            case Texture():
                self._framebuffers.cache.forget(resource)
                self._textures.free(resource)
            case Pipeline():
                self._pipelines.free(resource)


def _set_lasting_state(gl: Functions, features: Features) -> None:
    gl.Disable(GL.DITHER)
    gl.PixelStorei(GL.PACK_ALIGNMENT, 1)
    gl.PixelStorei(GL.UNPACK_ALIGNMENT, 1)
    if not features.es:  # where these are always on
        gl.Enable(GL.TEXTURE_CUBE_MAP_SEAMLESS)
        gl.Enable(GL.PROGRAM_POINT_SIZE)
    if features.clip_control:
        (gl.ClipControlEXT if features.es else gl.ClipControl)(GL.LOWER_LEFT, GL.ZERO_TO_ONE)
