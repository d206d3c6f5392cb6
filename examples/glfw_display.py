"""A display server that opens its own window, and lets the driver present straight to it.

    vitrail --script examples/glfw_display.py --display-driver my_glfw [SCENE]

The window comes from GLFW here, but any toolkit that makes a Vulkan surface or an OpenGL context can take its place.
"""

import ctypes
from typing import Any

import glfw

import vitrail

VERSIONS = {"opengl3": (glfw.OPENGL_API, 3, 3), "opengl3_es": (glfw.OPENGL_ES_API, 3, 0)}


class Window(vitrail.DisplayWindow):
    handle: Any

    def show(self) -> None:
        super().show()
        glfw.show_window(self.handle)

    def set_size(self, size: tuple[int, int]) -> None:
        glfw.set_window_size(self.handle, *size)  # `poll_events` reports what comes of it

    def destroy(self) -> None:
        glfw.destroy_window(self.handle)


class GlfwDisplayServer(vitrail.DisplayServer):
    def open_window(self, window_id: int, request: vitrail.DisplayRequest) -> Window:
        if not glfw.init():
            raise vitrail.DisplayError("GLFW found no desktop. Use --headless.")
        api, major, minor = VERSIONS.get(request.rendering_driver, (glfw.NO_API, 1, 0))
        glfw.default_window_hints()
        glfw.window_hint(glfw.VISIBLE, False)
        glfw.window_hint(glfw.CLIENT_API, api)
        glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API)
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, major)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, minor)
        if api == glfw.OPENGL_API:
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        window = Window(window_id, request, self.push_event)
        window.handle = self.handle = glfw.create_window(*request.size, request.title, None, None)
        if not self.handle:
            raise vitrail.DisplayError(f"GLFW cannot open a window for {request.rendering_driver}. Try another driver.")
        close_request = vitrail.WindowNotification(what=vitrail.WindowEvent.CLOSE_REQUEST)
        glfw.set_window_close_callback(self.handle, lambda _: self.push_event(close_request))
        return window

    def create_rendering_context(self) -> Any:
        return vitrail.load_rendering_driver(self.request, self)  # which calls the methods below

    def poll_events(self) -> None:
        glfw.poll_events()
        if (size := glfw.get_framebuffer_size(self.handle)) != self.window_get_size():
            self.push_event(vitrail.WindowResized(size=size))

    # For Vulkan

    def vulkan_instance_extensions(self) -> list[str]:
        return glfw.get_required_instance_extensions()

    def vulkan_create_surface(self, instance: int, window_id: int) -> int:
        surface = ctypes.c_uint64()
        if glfw.create_window_surface(instance, self.handle, None, ctypes.byref(surface)):
            raise vitrail.DisplayError("GLFW cannot make a Vulkan surface. Try --rendering-driver opengl3.")
        return surface.value

    # For OpenGL

    def gl_make_current(self, window_id: int | None) -> None:
        glfw.make_context_current(None if window_id is None else self.handle)  # pyright: ignore[reportArgumentType]

    def gl_get_proc_address(self, name: str) -> int:
        return glfw.get_proc_address(name) or 0  # pyright: ignore[reportReturnType]

    def gl_set_swap_interval(self, interval: int) -> bool:
        if interval >= 0:
            glfw.swap_interval(interval)
        return interval >= 0

    def gl_swap_buffers(self, window_id: int) -> None:
        glfw.swap_buffers(self.handle)


vitrail.DisplayServer.register_create_function(
    "my_glfw", GlfwDisplayServer, GlfwDisplayServer.get_rendering_drivers, explicit_only=True
)
