"""Asks the Wayland compositor what it offers, over a connection of its own."""

import ctypes
import os
from contextlib import ExitStack
from ctypes import CFUNCTYPE, byref, c_char, c_char_p, c_uint32, c_void_p

from ...core.errors import DisplayError

_GET_REGISTRY = 1  # the opcode of wl_display.get_registry
_REMEDY = "Run it in a Wayland session, or use --headless."

_OnGlobal = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32, c_char_p, c_uint32)
_OnGlobalRemove = CFUNCTYPE(None, c_void_p, c_void_p, c_uint32)


class _RegistryListener(ctypes.Structure):
    _fields_ = (("on_global", _OnGlobal), ("on_global_remove", _OnGlobalRemove))


def list_globals() -> set[str]:
    """The names of the compositor's interfaces, such as "wl_seat"."""
    socket = os.path.join(os.environ.get("XDG_RUNTIME_DIR", ""), os.environ.get("WAYLAND_DISPLAY") or "wayland-0")
    if not os.path.isabs(socket):
        unset = "XDG_RUNTIME_DIR" if os.environ.get("WAYLAND_DISPLAY") else "WAYLAND_DISPLAY"
        raise DisplayError(f"There is no Wayland compositor: {unset} is not set. {_REMEDY}")
    try:
        client = ctypes.CDLL("libwayland-client.so.0", use_errno=True)
    except OSError as error:
        raise DisplayError(f"Cannot use Wayland: {error}. Install libwayland-client0.") from error
    client.wl_display_connect.restype = client.wl_proxy_marshal_constructor.restype = c_void_p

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
