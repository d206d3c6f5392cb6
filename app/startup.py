"""Walks the plan until an entry starts, and reports what happened on the way."""

import logging
from collections.abc import Sequence

from ..core.dataclass import dataclass
from ..core.errors import StartupError, VitrailError
from ..core.pairs import OPENGL, VULKAN
from ..core.version import VERSION
from ..servers.display.registry import HEADLESS
from ..servers.rendering.device.interface import Adapter, AdapterType
from .adapters import UnknownUuid
from .backend import Backend, Declined, start_backend
from .config import Config, system_shows_gpu
from .flags import FlagError
from .plan import Entry

log = logging.getLogger("vitrail")


@dataclass(frozen=True, slots=True)
class Attempt:
    """An entry of the plan that failed."""

    display_driver: str
    rendering_driver: str
    rendering_method: str
    error: VitrailError

    def __str__(self) -> str:
        return f"{self.display_driver} with {self.rendering_driver}"


@dataclass(frozen=True, slots=True)
class Startup:
    """What draws, and what was tried before it."""

    display_driver: str
    rendering_driver: str
    rendering_method: str
    adapter: Adapter
    attempts: tuple[Attempt, ...]

    def __str__(self) -> str:
        software = ", in software" if is_software(self.adapter) else ""
        return (
            f"Vitrail {VERSION} - {self.display_driver} - {self.rendering_driver} ({self.adapter.api}) - "
            f"{self.rendering_method} - {self.adapter.name}{software}"
        )


def walk_plan(config: Config) -> tuple[Backend, Startup]:
    for warning in config.plan.warnings:
        log.warning("%s", warning)
    attempts: list[Attempt] = []
    for entry in config.plan.entries:
        try:
            backend = _start_preferring_hardware(entry, config)
        except VitrailError as error:
            if isinstance(error, FlagError) and not isinstance(error, UnknownUuid):
                raise
            log.debug("%s failed.", entry, exc_info=True)
            attempts.append(Attempt(*entry, error))
            continue
        # These wait for a success, so that a total failure is told once, by its error.
        for cause, names in _by_cause(attempts).items():
            log.warning("%s failed, so falling back to %s. %s", names, backend.entry, cause)
        return backend, Startup(*backend.entry, backend.device.adapter, tuple(attempts))
    is_mistake = any(isinstance(attempt.error, UnknownUuid) for attempt in attempts)
    raise (FlagError if is_mistake else StartupError)(_failure_report(attempts, config))


def _start_preferring_hardware(entry: Entry, config: Config) -> Backend:
    rivals = config.plan.rivals_of(entry)
    try:
        return start_backend(entry, config, lambda found: is_software(found) and bool(rivals) and system_shows_gpu())
    except Declined as software:
        for rival in rivals:
            try:
                backend = start_backend(rival, config, is_software)
            except (Declined, VitrailError) as outcome:
                log.debug("%s has no hardware to offer: %s", rival, outcome)
            else:
                log.info("Vulkan draws only in software here (%s), so OpenGL is used, on the GPU.", software)
                return backend
    return start_backend(entry, config)


def is_software(adapter: Adapter) -> bool:
    return adapter.type is AdapterType.CPU


def _by_cause(attempts: Sequence[Attempt]) -> dict[str, str]:
    """Each cause, and the attempts that it failed: a missing display fails every driver alike."""
    names: dict[str, list[str]] = {}
    for attempt in attempts:
        names.setdefault(str(attempt.error), []).append(str(attempt))
    return {cause: ", ".join(failed) for cause, failed in names.items()}


def _failure_report(attempts: Sequence[Attempt], config: Config) -> str:
    lines = ["Vitrail could not start."]
    for cause, names in _by_cause(attempts).items():
        lines += [f"  {names}:", *(f"    {line}" for line in cause.splitlines())]

    tried = {attempt.rendering_driver for attempt in attempts}
    if config.flags.no_fallback:
        lines.append("--no-fallback forbids trying anything else.")
    for driver in (OPENGL, VULKAN):
        if driver not in tried:
            lines.append(f"Another driver may work: try --rendering-driver {driver}.")
    if attempts[0].display_driver != HEADLESS:
        lines.append("To draw without a window, use --headless.")
    lines.append("`vitrail --info` shows what works on this machine.")
    return "\n".join(lines)
