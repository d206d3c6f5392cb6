"""One attempt: a display server, a device and a rendering server, started together or not at all."""

import logging
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ..core.dataclass import dataclass
from ..core.errors import DeviceError, DisplayError, UsageError, VitrailError
from ..core.imports import importing_meanwhile
from ..servers.display.display_server import DisplayServer
from ..servers.rendering.device.interface import Adapter, RenderingDevice
from .adapters import create_device
from .config import Config
from .plan import Entry

if TYPE_CHECKING:
    from ..servers.rendering.server import RenderingServer

log = logging.getLogger("vitrail")


@dataclass(frozen=True, slots=True)
class Backend:
    entry: Entry
    display_server: DisplayServer
    device: RenderingDevice
    rendering_server: "RenderingServer"
    close: Callable[[], None]


class Declined(Exception):
    """The attempt was given up for the sake of its adapter, and nothing failed."""


def start_backend(entry: Entry, config: Config, decline: Callable[[Adapter], bool] = lambda _: False) -> Backend:
    """Start an entry of the plan and prove it with a probe. Whatever goes wrong, all of it is undone."""
    log.debug("Trying %s.", entry)
    undo, display = ExitStack(), None
    try:
        with importing_meanwhile("vitrail.servers.rendering.server"):  # windows and drivers belong on this thread
            display = _open_display(entry, config)
            undo.callback(display.close)
            device = _start_device(display, config)
            undo.callback(device.close)
        if decline(device.adapter):
            raise Declined(device.adapter.name)
        from ..servers.rendering.server import RenderingServer

        server = RenderingServer(
            device,
            driver=entry.rendering_driver,
            method=entry.rendering_method,
            options=config.options,
            windows=display,
        )
        undo.callback(server.close)
        display.window_prepare(device)
        server.probe()
    except BaseException as error:
        _undo_quietly(undo, entry)
        if display is not None and _is_authors_fault(error, display):
            raise config.display_servers[entry.display_driver].failure("start", error) from error
        if isinstance(error, VitrailError | Declined) or not isinstance(error, Exception):
            raise
        raise DeviceError(
            f"Unexpected {type(error).__name__}: {error}. "
            "Run with --verbose to see where, and report it with the output of `vitrail --info --json`."
        ) from error
    return Backend(entry, display, device, server, undo.close)


def _open_display(entry: Entry, config: Config) -> DisplayServer:
    registered = config.display_servers[entry.display_driver]
    if entry.rendering_driver not in (drivers := registered.drivers()):
        raise DisplayError(
            f"The display server {registered.name!r} does not offer the driver {entry.rendering_driver}. "
            f"It offers: {', '.join(drivers) or 'none'}. Choose one of those, or another display server."
        )
    return registered.create(replace(config.request, rendering_driver=entry.rendering_driver))


def _start_device(display: DisplayServer, config: Config) -> RenderingDevice:
    display.rendering_context.ray_queries = config.options.ray_queries
    create = partial(create_device, display.rendering_context, config.flags)
    if config.render_thread:
        from ..servers.rendering.device.render_thread import RenderThread

        create = partial(RenderThread, create)
    if not config.request.gpu_validation:
        return create()
    from ..servers.rendering.device.validation import ValidatingDevice

    return ValidatingDevice(create())


def _is_authors_fault(error: BaseException, display: DisplayServer) -> bool:
    """Whether this is a mistake that passed through the module of a display server that is not one of ours."""
    if not isinstance(error, Exception) or (isinstance(error, VitrailError) and type(error) is not UsageError):
        return False
    modules = {each.__module__ for each in type(display).__mro__ if issubclass(each, DisplayServer)}
    passed = {frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)}
    return any(not module.startswith("vitrail.") for module in modules & passed)


def _undo_quietly(undo: ExitStack, entry: Entry) -> None:
    """What broke may fail to close as well. That must neither hide the first cause nor end the plan."""
    try:
        undo.close()
    except Exception:
        log.debug("Undoing %s failed too.", entry, exc_info=True)
