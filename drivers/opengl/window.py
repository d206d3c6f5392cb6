"""Shows textures in windows.

Everything is drawn in the main window's context. The other windows' contexts share its textures, but neither its
framebuffers nor its order of commands: each has a framebuffer of its own to copy from, and fences around the copy.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from ...core.dataclass import dataclass
from ...servers.rendering.device.commands import Present
from ...servers.rendering.device.interface import VSyncMode
from ...servers.rendering.device.resources import Size
from ...servers.rendering.device.window_system import OpenGLWindowSystem
from . import enums as GL
from .api import Functions, generate
from .debug import check
from .fence import Fence
from .framebuffers import blit
from .native import MAIN_WINDOW
from .resources import Textures

_SWAP_INTERVALS = {VSyncMode.DISABLED: 0, VSyncMode.ADAPTIVE: -1}  # there is no mailbox


@dataclass(slots=True)
class _Window:
    framebuffer: int
    size: Size
    shown_size: Size | None = None
    wanted_vsync: VSyncMode | None = None
    vsync: VSyncMode = VSyncMode.ENABLED


class Windows:
    def __init__(self, gl: Functions, window_system: OpenGLWindowSystem, textures: Textures) -> None:
        self._gl = gl
        self._system = window_system
        self._textures = textures
        self._windows: dict[int, _Window] = {}

    def configure(self, window_id: int, size: Size, vsync: VSyncMode) -> VSyncMode:
        window = self._windows.get(window_id)
        if window is None or window.wanted_vsync != vsync:
            with self._inside(window_id):
                if window is None:
                    window = self._windows[window_id] = _Window(generate(self._gl.GenFramebuffers), size)
                    self._gl.Disable(GL.DITHER)
                window.wanted_vsync, window.vsync = vsync, self._set_vsync(vsync)
        window.size = size
        return window.vsync

    def present(self, command: Present) -> None:
        if command.window_id == MAIN_WINDOW:
            self._show(command)
            return
        drawn = Fence(self._gl)
        with self._inside(command.window_id):
            drawn.wait_on_device()
            drawn.delete()
            self._show(command)
            check(self._gl, f"present to window {command.window_id}")
            copied = Fence(self._gl)
        copied.wait_on_device()
        copied.delete()

    def release(self, window_id: int) -> None:
        if window := self._windows.pop(window_id, None):
            with self._inside(window_id):
                self._gl.DeleteFramebuffers(1, [window.framebuffer])

    def close(self) -> None:
        for window_id in list(self._windows):
            self.release(window_id)

    @contextmanager
    def _inside(self, window_id: int) -> Iterator[None]:
        self._system.gl_make_current(window_id)
        try:
            yield
        finally:
            self._system.gl_make_current(MAIN_WINDOW)

    def _set_vsync(self, vsync: VSyncMode) -> VSyncMode:
        if vsync in _SWAP_INTERVALS and self._system.gl_set_swap_interval(_SWAP_INTERVALS[vsync]):
            return vsync
        self._system.gl_set_swap_interval(1)  # which is also what a window has if it cannot be changed
        return VSyncMode.ENABLED

    def _show(self, command: Present) -> None:
        gl, window = self._gl, self._windows[command.window_id]
        width, height = window.size
        gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, 0)
        gl.BindFramebuffer(GL.READ_FRAMEBUFFER, window.framebuffer)
        # Attaching afresh is what makes another context's changes visible; detaching lets the texture be freed.
        self._attach(self._textures.names[command.texture])
        # A driver may keep a back buffer of the old size until the next swap, so a new size is shown twice.
        for _ in range(1 if window.shown_size == window.size else 2):
            blit(gl, command.texture.size, (0, height, width, -height))
            self._system.gl_swap_buffers(command.window_id)
        window.shown_size = window.size
        self._attach(0)

    def _attach(self, texture: int) -> None:
        self._gl.FramebufferTexture2D(GL.READ_FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.TEXTURE_2D, texture, 0)
