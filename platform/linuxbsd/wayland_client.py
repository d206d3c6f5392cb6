"""The few things that Vitrail asks of a Wayland compositor without GLFW."""

import ctypes
import os
import time
from contextlib import ExitStack
from ctypes import CFUNCTYPE, byref, c_char, c_char_p, c_uint32, c_void_p

from ...core.errors import DisplayError

_GET_REGISTRY, _FRAME, _COMMIT = 1, 3, 6  # opcodes: one of wl_display, and two of wl_surface
_LONGEST_FRAME = 0.25  # seconds
_REMEDY = "Run it in a Wayland session, or use --headless."

_OnGlobal = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32, c_char_p, c_uint32)
_OnGlobalRemove = _OnDone = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)


class _RegistryListener(ctypes.Structure):
    _fields_ = (("on_global", _OnGlobal), ("on_global_remove", _OnGlobalRemove))


def list_globals() -> set[str]:
    """The names of the compositor's interfaces, such as "wl_seat", asked over a connection of its own."""
    socket = os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("WAYLAND_DISPLAY") or "wayland-0")
    if not os.path.isabs(socket):
        unset = "XDG_RUNTIME_DIR" if os.environ.get("WAYLAND_DISPLAY") else "WAYLAND_DISPLAY"
        raise DisplayError(f"There is no Wayland compositor: {unset} is not set. {_REMEDY}")
    client = _library()

    def unreachable() -> DisplayError:
        cause = os.strerror(ctypes.get_errno())
        return DisplayError(f"Cannot reach the Wayland compositor at {socket} (WAYLAND_DISPLAY): {cause}. {_REMEDY}")

    names: set[str] = set()
    listener = _RegistryListener(
        _OnGlobal(lambda _data, _registry, _id, name, _version: names.add(name.decode())),
        _OnGlobalRemove(lambda *_: None),
    )
    display = c_void_p(client.wl_display_connect(None))
    if not display:
        raise unreachable()
    with ExitStack() as cleanup:
        cleanup.callback(client.wl_display_disconnect, display)
        interface = byref(c_char.in_dll(client, "wl_registry_interface"))
        registry = c_void_p(client.wl_proxy_marshal_constructor(display, _GET_REGISTRY, interface, None))
        if not registry:
            raise unreachable()
        cleanup.callback(client.wl_proxy_destroy, registry)
        client.wl_proxy_add_listener(registry, byref(listener), None)
        if client.wl_display_roundtrip(display) < 0:
            raise unreachable()
    return names


def socket_of(display: int) -> int:
    return _library().wl_display_get_fd(c_void_p(display))


def roundtrip(display: int) -> None:
    """Wait until the compositor has seen every request on this `wl_display`, and run the listeners of its answers."""
    _library().wl_display_roundtrip(c_void_p(display))


def wait_until_shown(display: int, surface: int) -> None:
    """Wait for the compositor to put a `wl_surface`'s last picture on the screen, unless that takes long."""
    client, done = _library(), []
    listener = _OnDone(lambda *_: done.append(True))
    interface = byref(c_char.in_dll(client, "wl_callback_interface"))
    callback = c_void_p(client.wl_proxy_marshal_constructor(c_void_p(surface), _FRAME, interface, None))
    client.wl_proxy_add_listener(callback, byref(listener), None)
    client.wl_proxy_marshal(c_void_p(surface), _COMMIT)
    deadline = time.monotonic() + _LONGEST_FRAME
    while not done and time.monotonic() < deadline:
        time.sleep(0.002)
        client.wl_display_roundtrip(c_void_p(display))
    client.wl_proxy_destroy(callback)


def _library() -> ctypes.CDLL:
    try:
        client = ctypes.CDLL("libwayland-client.so.0", use_errno=True)
    except OSError as error:
        raise DisplayError(f"Cannot use Wayland: {error}. Install libwayland-client0.") from error
    client.wl_display_connect.restype = client.wl_proxy_marshal_constructor.restype = c_void_p
    return client
