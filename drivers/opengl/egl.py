"""Contexts without a window system, through EGL."""

import ctypes
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, NamedTuple

from ...core.dataclass import dataclass
from ...core.errors import DeviceError
from .. import fork
from . import glx
from .api import Functions, ffi, function_at, text
from .native import NativeContext

_BAD_ALLOC = 0x3003
_CONTEXT_LOST = 0x300E
_NONE = 0x3038
_SURFACE_TYPE = 0x3033
_RENDERABLE_TYPE = 0x3040
_VERSION = 0x3054
_EXTENSIONS = 0x3055
_DRAW = 0x3059
_READ = 0x305A
_CONTEXT_MAJOR_VERSION = 0x3098
_OPENGL_ES_API = 0x30A0
_OPENGL_API = 0x30A2
_CONTEXT_MINOR_VERSION = 0x30FB
_CONTEXT_FLAGS = 0x30FC
_CONTEXT_OPENGL_PROFILE_MASK = 0x30FD
_ES_RESET_NOTIFICATION = 0x3138
_PLATFORM_DEVICE = 0x313F
_RESET_NOTIFICATION = 0x31BD
_LOSE_CONTEXT_ON_RESET = 0x31BF
_PLATFORM_SURFACELESS = 0x31DD
_TRACK_REFERENCES = 0x3352
_CORE_PROFILE_BIT = 0x01
_DEBUG_BIT = 0x01
_OPENGL_BIT = 0x08
_OPENGL_ES3_BIT = 0x40

_SIGNATURES = {
    "BindAPI": "unsigned(unsigned)",
    "ChooseConfig": "unsigned(void *, int *, void **, int, int *)",
    "CreateContext": "void *(void *, void *, void *, int *)",
    "DestroyContext": "unsigned(void *, void *)",
    "GetCurrentContext": "void *(void)",
    "GetCurrentDisplay": "void *(void)",
    "GetCurrentSurface": "void *(int)",
    "GetDisplay": "void *(void *)",
    "GetError": "int(void)",
    "GetPlatformDisplayEXT": "void *(unsigned, void *, int *)",
    "GetProcAddress": "uintptr_t(char *)",
    "Initialize": "unsigned(void *, int *, int *)",
    "MakeCurrent": "unsigned(void *, void *, void *, void *)",
    "QueryAPI": "unsigned(void)",
    "QueryDeviceStringEXT": "char *(void *, int)",
    "QueryDevicesEXT": "unsigned(int, void **, int *)",
    "QueryString": "char *(void *, int)",
    "Terminate": "unsigned(void *)",
}

_SYSTEM_LIBRARY = "libEGL.so.1"
_ANGLE_LIBRARIES = {"win32": "libEGL.dll", "darwin": "libEGL.dylib"}
_INSTALL = "Install the GPU's driver or Mesa (on Debian and Ubuntu: apt install libegl1 libegl-mesa0 libgl1-mesa-dri)."


class EglDevice(NamedTuple):
    """What is known of an adapter before it is started."""

    display: Callable[[], Any]
    software: bool = False
    nvidia: bool = False


@dataclass(slots=True, eq=False)
class Display:
    """A device's display, from one start to its end. One `eglTerminate` ends it for all of its users in a process."""

    handle: Any
    borrowed: bool  # another library started it, and may never be done with it
    users: int = 0
    replaced: bool = False  # another library ended it, so the handles of its contexts may now name new ones


class Egl:
    """An EGL library, with its functions as in `egl.MakeCurrent`."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self._lock = threading.Lock()
        self._displays: dict[Any, Display] = {}  # by handle

    def __getattr__(self, name: str) -> Any:
        if name not in _SIGNATURES:
            raise AttributeError(name)
        if name.endswith("EXT"):
            address = self.get_proc_address(f"egl{name}")
        else:
            address = ctypes.cast(getattr(self._library, f"egl{name}", 0), ctypes.c_void_p).value
        if not address:
            raise DeviceError(f"The EGL library has no egl{name}. {_INSTALL}")
        function = function_at(address, _SIGNATURES[name])
        setattr(self, name, function)
        return function

    def get_proc_address(self, name: str) -> int:
        return self.GetProcAddress(name.encode())

    def devices(self) -> list[EglDevice]:
        """One for each GPU and software renderer or, if EGL cannot list those, its own choice."""
        fork.check()
        extensions = set(text(self.QueryString(ffi.NULL, _EXTENSIONS)).split())
        if "EGL_EXT_platform_device" in extensions and extensions & {
            "EGL_EXT_device_base",
            "EGL_EXT_device_enumeration",
        }:
            handles, count = ffi.new("void *[64]"), ffi.new("int *")
            with self._lock:
                listed = self.QueryDevicesEXT(len(handles), handles, count)
            if listed and count[0]:
                return [self._device(handle) for handle in handles[0 : count[0]]]
        if "EGL_MESA_platform_surfaceless" in extensions:
            return [EglDevice(partial(self._platform_display, _PLATFORM_SURFACELESS, ffi.NULL))]
        return [EglDevice(partial(self.GetDisplay, ffi.NULL))]

    def _device(self, handle: Any) -> EglDevice:
        extensions = text(self.QueryDeviceStringEXT(handle, _EXTENSIONS)).split()
        return EglDevice(
            partial(self._platform_display, _PLATFORM_DEVICE, handle),
            software="EGL_MESA_device_software" in extensions,
            nvidia="EGL_NV_device_cuda" in extensions,
        )

    def _platform_display(self, platform: int, native: Any) -> Any:
        """One that counts its users, if the driver has that: it is apart from the plain one, which others may end.

        NVIDIA's Vulkan driver is known to do that. EGL_KHR_display_reference is tried and not looked for, since
        libglvnd need not list a vendor's client extensions.
        """
        get = self.GetPlatformDisplayEXT
        return get(platform, native, [_TRACK_REFERENCES, True, _NONE]) or get(platform, native, ffi.NULL)

    def is_running(self, handle: Any) -> bool:
        return bool(self.QueryString(handle, _VERSION))

    def acquire_display(self, device: EglDevice) -> Display:
        with self._lock:
            if not (handle := device.display()):
                raise DeviceError(f"EGL found no OpenGL driver. {_INSTALL}")
            running = self.is_running(handle)
            if handle in self._displays and not running:
                self._displays.pop(handle).replaced = True
            if handle not in self._displays:
                if not self.Initialize(handle, ffi.NULL, ffi.NULL):
                    raise DeviceError(f"EGL could not start its driver (error {self.GetError():#x}). {_INSTALL}")
                self._displays[handle] = Display(handle, borrowed=running)
            display = self._displays[handle]
            display.users += 1
            fork.driver_started(display)
            return display

    def release_display(self, device: EglDevice, display: Display) -> None:
        with self._lock:
            display.users -= 1
            if display.users:
                return
            if not display.replaced:
                del self._displays[display.handle]
                if not display.borrowed:
                    self.Terminate(display.handle)
            fork.driver_stopped(display, software=device.software and not display.borrowed)


_loading = threading.Lock()


def load_egl(*, angle: bool) -> Egl:
    fork.check()
    angle_library = _ANGLE_LIBRARIES.get(sys.platform)
    if angle and not angle_library:
        raise DeviceError("ANGLE is offered on Windows and macOS only. Use --rendering-driver opengl3_es.")
    try:
        with _loading:
            return _load(angle_library or _SYSTEM_LIBRARY)
    except OSError as error:
        remedy = "Put ANGLE's libEGL and libGLESv2 beside the Python executable." if angle else _INSTALL
        raise DeviceError(f"The EGL library could not be loaded ({error}). {remedy}") from None


@cache
def _load(name: str) -> Egl:
    return Egl(ctypes.CDLL(name))


class EglContext(NativeContext):
    """A context with no surface.

    It borrows the thread for each `with` block and leaves it as it was found. So the next block may run on another
    thread, and a context that belongs to a window, or to the application, stays current.

    Giving the thread back flushes, and NVIDIA's driver then waits for the GPU. EGL_KHR_context_flush_control avoids
    that, but that driver (580) drew wrong pictures and crashed only in a run that used it.
    """

    def __init__(self, egl: Egl, device: EglDevice, *, es: bool, debug: bool) -> None:
        fork.check()
        self._egl = egl
        self.gl = Functions(egl.get_proc_address)
        with ExitStack() as undo:
            self._display = egl.acquire_display(device)
            undo.callback(egl.release_display, device, self._display)
            bound_api = egl.QueryAPI()  # the thread's, for the contexts that its owner makes later
            try:
                self._context = self._create(es, debug)
            finally:
                egl.BindAPI(bound_api)
            undo.callback(self._destroy)
            self._undo = undo.pop_all()

    def _create(self, es: bool, debug: bool) -> Any:
        egl, display = self._egl, self._display.handle
        wanted = [_RENDERABLE_TYPE, _OPENGL_ES3_BIT if es else _OPENGL_BIT, _SURFACE_TYPE, 0, _NONE]
        attributes = [_CONTEXT_MAJOR_VERSION, 3]
        if not es:
            attributes += [_CONTEXT_MINOR_VERSION, 3, _CONTEXT_OPENGL_PROFILE_MASK, _CORE_PROFILE_BIT]
        if debug:
            attributes += [_CONTEXT_FLAGS, _DEBUG_BIT]
        config, count = ffi.new("void **"), ffi.new("int *")
        if (
            egl.BindAPI(_OPENGL_ES_API if es else _OPENGL_API)
            and egl.ChooseConfig(display, wanted, config, 1, count)
            and count[0]
        ):
            # Only a context that asks is told of a GPU's reset. Any other draws rubbish, or its process is ended.
            for notice in ([_ES_RESET_NOTIFICATION if es else _RESET_NOTIFICATION, _LOSE_CONTEXT_ON_RESET], []):
                if context := egl.CreateContext(display, config[0], ffi.NULL, [*attributes, *notice, _NONE]):
                    return context
        api = "OpenGL ES 3.0" if es else "OpenGL 3.3 core"
        raise self._failure("make a context", f"The driver is too old for {api}, or does not offer it. {_INSTALL}")

    def __enter__(self) -> Functions:
        fork.check()
        egl = self._egl
        previous = None
        if context := egl.GetCurrentContext():
            previous = egl.GetCurrentDisplay(), egl.GetCurrentSurface(_DRAW), egl.GetCurrentSurface(_READ), context
        resume_glx = None
        if not self._make_current():
            resume_glx = glx.suspend()
            if not self._make_current():
                remedy = "Use each Main from one thread at a time. If you do, update the graphics driver."
                error = self._failure("make the context current", remedy)
                if resume_glx:
                    resume_glx()
                raise error
        self._previous, self._resume_glx = previous, resume_glx  # only now: another thread may have been inside
        return self.gl

    def __exit__(self, *exception: object) -> None:
        previous, resume_glx = self._previous, self._resume_glx
        if not (previous and self._egl.MakeCurrent(*previous)):  # it is gone, if it had been marked for deletion
            self._egl.MakeCurrent(self._display.handle, ffi.NULL, ffi.NULL, ffi.NULL)
        if resume_glx:
            resume_glx()

    def close(self) -> None:
        self._undo.close()

    def _make_current(self) -> bool:
        display = self._display
        return not display.replaced and self._egl.MakeCurrent(display.handle, ffi.NULL, ffi.NULL, self._context)

    def _destroy(self) -> None:
        if not self._display.replaced:
            self._egl.DestroyContext(self._display.handle, self._context)

    def _failure(self, action: str, likeliest_cause: str) -> DeviceError:
        code = self._egl.GetError()
        if self._display.replaced or not self._egl.is_running(self._display.handle):
            cause = "Another library in this process ended its display. Close this Main and start another."
        elif code == _CONTEXT_LOST:
            cause = "The device was lost. Close this Main and start another."
        elif code == _BAD_ALLOC:
            cause = "The device is out of memory. Free something, or close another Main."
        else:
            cause = likeliest_cause
        return DeviceError(f"EGL could not {action} (error {code:#x}). {cause}")
