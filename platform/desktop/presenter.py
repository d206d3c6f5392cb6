"""Makes GLFW windows that a rendering driver can present to, and is the driver's way to reach them."""

import ctypes
import itertools
from collections.abc import Callable, Sequence
from typing import Any

from ...core.errors import DeviceError, DisplayError
from ...servers.display.enums import MAIN_WINDOW_ID
from ...servers.rendering.device.resources import Size
from .library import Library


class VulkanPresenter:
    """A `VulkanWindowSystem`."""

    def __init__(self, library: Library, handle_of: Callable[[int], Any], remedy: str) -> None:
        self._library = library
        self._handle_of = handle_of
        self._remedy = remedy

    def create_window(self, window_id: int, size: Size) -> Any:
        glfw = self._library.glfw
        glfw.window_hint(glfw.CLIENT_API, glfw.NO_API)
        if handle := glfw.create_window(*size, "", None, None):
            return handle
        raise DisplayError(f"Cannot open window {window_id}: {self._library.last_error()}. Try --headless.")

    def vulkan_instance_extensions(self) -> Sequence[str]:
        if extensions := self._library.glfw.get_required_instance_extensions():
            return extensions
        raise DeviceError(f"No Vulkan driver is installed that can present to {self._library.system}. {self._remedy}")

    def vulkan_create_surface(self, instance: int, window_id: int) -> int:
        self._library.require_connection()  # the driver also comes here for a surface in place of a lost one
        surface = ctypes.c_uint64()
        if self._library.glfw.create_window_surface(instance, self._handle_of(window_id), None, ctypes.byref(surface)):
            raise DeviceError(f"Window {window_id} has no Vulkan surface: {self._library.last_error()}. {self._remedy}")
        return surface.value


class OpenGLPresenter:
    """An `OpenGLWindowSystem`."""

    def __init__(self, library: Library, handle_of: Callable[[int], Any], remedy: str, driver: str) -> None:
        self._library = library
        self._glfw = glfw = library.glfw
        self._handle_of = handle_of
        self._remedy = remedy
        self._driver = driver
        # X11 uses GLX only where EGL does not work. A thread cannot hold a context of each, and where EGL
        # reports that as an error, GLX ends the process.
        if driver == "opengl3_angle" or library.system == "wayland":
            self._apis = [glfw.EGL_CONTEXT_API]
        elif library.system == "x11":
            self._apis = [glfw.EGL_CONTEXT_API, glfw.NATIVE_CONTEXT_API]
        else:
            self._apis = [glfw.NATIVE_CONTEXT_API]
        # Only a context that asks is told of a GPU's reset, and contexts that share objects must ask alike.
        self._on_reset = [glfw.LOSE_CONTEXT_ON_RESET, glfw.NO_ROBUSTNESS]
        self._get_egl_context: Callable[[], int | None] | None = None

    def create_window(self, window_id: int, size: Size) -> Any:
        glfw = self._glfw
        es = self._driver != "opengl3"
        for hint, value in {
            glfw.CLIENT_API: glfw.OPENGL_ES_API if es else glfw.OPENGL_API,
            glfw.CONTEXT_VERSION_MAJOR: 3,
            glfw.CONTEXT_VERSION_MINOR: 0 if es else 3,
            glfw.OPENGL_PROFILE: glfw.OPENGL_ANY_PROFILE if es else glfw.OPENGL_CORE_PROFILE,
            glfw.OPENGL_FORWARD_COMPAT: not es,  # macOS has no other core profile
            # The window only receives finished pictures. With alpha, a compositor would blend them.
            **dict.fromkeys((glfw.ALPHA_BITS, glfw.DEPTH_BITS, glfw.STENCIL_BITS), 0),
        }.items():
            glfw.window_hint(hint, value)
        share = None if window_id == MAIN_WINDOW_ID else self._handle_of(MAIN_WINDOW_ID)
        for api, on_reset in itertools.product(self._apis, self._on_reset):
            glfw.window_hint(glfw.CONTEXT_CREATION_API, api)
            glfw.window_hint(glfw.CONTEXT_ROBUSTNESS, on_reset)
            if handle := glfw.create_window(*size, "", None, share):
                self._apis, self._on_reset = [api], [on_reset]
                return handle
        version = "OpenGL ES 3.0" if es else "OpenGL 3.3"
        raise DeviceError(f"Cannot open a window with {version}: {self._library.last_error()}. {self._remedy}")

    def gl_make_current(self, window_id: int | None) -> None:
        glfw = self._glfw
        handle = None if window_id is None else self._handle_of(window_id)
        if handle and self._is_current(handle):
            return
        glfw.make_context_current(handle)
        if handle and self._get_egl_context is None and self._apis == [glfw.EGL_CONTEXT_API]:
            address = self.gl_get_proc_address("eglGetCurrentContext")
            self._get_egl_context = ctypes.CFUNCTYPE(ctypes.c_void_p)(address) if address else None
        if handle and not self._is_current(handle):
            raise DeviceError(
                f"Cannot make the OpenGL context of window {window_id} current: {self._library.last_error()}. "
                "Use each Main from one thread."
            )

    def gl_get_proc_address(self, name: str) -> int:
        return self._glfw.get_proc_address(name) or 0

    def gl_set_swap_interval(self, interval: int) -> bool:
        glfw = self._glfw
        if interval < 0 and not any(glfw.extension_supported(f"{api}_EXT_swap_control_tear") for api in ("GLX", "WGL")):
            return False
        glfw.swap_interval(interval)
        return True

    def gl_swap_buffers(self, window_id: int) -> None:
        self._library.require_connection()
        self._glfw.swap_buffers(self._handle_of(window_id))

    def _is_current(self, handle: Any) -> bool:
        current = self._glfw.get_current_context()
        if not current or ctypes.addressof(current.contents) != ctypes.addressof(handle.contents):
            return False
        # GLFW only remembers what it made current itself, and another library may have taken the thread since.
        return not self._get_egl_context or self._get_egl_context() == self._glfw.get_egl_context(handle)
