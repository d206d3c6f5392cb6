"""The start-up plan: what to try, in order. Making it touches no display, driver or file."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.dataclass import dataclass
from ..core.errors import SettingsError
from ..core.pairs import ANGLE, GL_COMPATIBILITY, METHODS, METHODS_OF, OPENGL, OPENGL_ES, UNBUILT_DRIVERS, VULKAN
from ..core.settings import ProjectSettings, declared
from .flags import FlagError, Flags


class Offer(NamedTuple):
    """A registered display server."""

    name: str
    drivers: tuple[str, ...]
    explicit_only: bool = False


class Entry(NamedTuple):
    display_driver: str
    rendering_driver: str
    rendering_method: str

    def __str__(self) -> str:
        return f"{self.display_driver} with {self.rendering_driver} ({self.rendering_method})"


@dataclass(frozen=True, slots=True)
class Plan:
    entries: tuple[Entry, ...]
    warnings: tuple[str, ...]
    prefers_hardware: bool  # nobody chose, so hardware OpenGL may beat software Vulkan

    def rivals_of(self, entry: Entry) -> list[Entry]:
        """The entries that would beat this one, if it turned out to draw in software and they did not."""
        if not self.prefers_hardware or entry.rendering_driver != VULKAN:
            return []
        return [other for other in self.entries if other.display_driver == entry.display_driver and other != entry]


def make_plan(flags: Flags, settings: ProjectSettings, offers: Sequence[Offer]) -> Plan:
    method, driver = _choose_pair(flags, settings, offers)
    driver_is_named = (
        flags.rendering_driver is not None
        or flags.rendering_method is not None
        or settings.is_set(declared.RENDERING_METHOD)
        or settings.is_set(declared.RENDERING_DEVICE_DRIVER)
    )
    drivers, warnings = _driver_order(driver, flags, settings)
    first = _choose_display(flags, settings, offers)
    others = [] if first.explicit_only else [offer for offer in offers if offer != first and not offer.explicit_only]

    entries = []
    for offer in (first, *others):
        # A named driver that the first server lacks, or a server that has nothing for us, is a failure to report.
        insisted_on = driver if driver_is_named and offer == first else None
        usable = [name for name in drivers if name in offer.drivers or name == insisted_on] or drivers[:1]
        entries += [Entry(offer.name, name, _method_on(name, method)) for name in usable]
    return Plan(
        tuple(entries[:1] if flags.no_fallback else entries),
        warnings,
        prefers_hardware=not driver_is_named and flags.gpu_index is None,
    )


def named_display(flags: Flags, settings: ProjectSettings) -> str | None:
    if flags.display_driver is not None:
        return flags.display_driver
    return settings.value(declared.DISPLAY_DRIVER) if settings.is_set(declared.DISPLAY_DRIVER) else None


def _choose_display(flags: Flags, settings: ProjectSettings, offers: Sequence[Offer]) -> Offer:
    name = named_display(flags, settings)
    for offer in offers:
        if offer.name == name or (name is None and not offer.explicit_only):
            return offer
    valid = f"The display servers are: {', '.join(offer.name for offer in offers)}."
    if name is None:
        raise FlagError(f"No display server opens windows on this system. Name one with --display-driver. {valid}")
    if flags.display_driver is None:
        raise SettingsError(f"{settings.where(declared.DISPLAY_DRIVER)}: unknown display server {name!r}. {valid}")
    raise FlagError(f"--display-driver: unknown display server {name!r}. {valid}{_dummy_hint(name)}")


def _choose_pair(flags: Flags, settings: ProjectSettings, offers: Sequence[Offer]) -> tuple[str, str]:
    """The method that the user would like, and the first driver. A driver's flag overrules the project's method."""
    method, driver = flags.rendering_method, flags.rendering_driver
    if method is not None and method not in METHODS:
        raise FlagError(
            f"--rendering-method: unknown method {method!r}. "
            f"The methods are: {', '.join(METHODS)}.{_dummy_hint(method)}"
        )
    if driver is not None:
        _check_driver_flag(driver, method, offers)
    method = method or settings.value(declared.RENDERING_METHOD)
    setting = declared.GL_DRIVER if method == GL_COMPATIBILITY else declared.RENDERING_DEVICE_DRIVER
    return method, driver or settings.value(setting)


def _check_driver_flag(driver: str, method: str | None, offers: Sequence[Offer]) -> None:
    offered = [name for name in METHODS_OF if any(name in offer.drivers for offer in offers)]
    valid = f"The drivers are: {', '.join(offered)}."
    if driver in UNBUILT_DRIVERS:
        raise FlagError(f"--rendering-driver: Vitrail does not build a {driver} driver. {valid}")
    if driver in METHODS_OF and driver not in offered:
        raise FlagError(f"--rendering-driver: no display server of this system offers {driver}. {valid}")
    if driver not in offered:
        raise FlagError(f"--rendering-driver: unknown driver {driver!r}. {valid}{_dummy_hint(driver)}")
    if method is not None and method not in METHODS_OF[driver]:
        able = [name for name in offered if method in METHODS_OF[name]]
        raise FlagError(
            f"The method {method} cannot run on the driver {driver}. It runs on: {', '.join(able)}. "
            f"{driver} runs: {', '.join(METHODS_OF[driver])}."
        )


def _dummy_hint(name: str) -> str:
    return " To draw without a window, use --headless." if name.lower() == "dummy" else ""


def _driver_order(chosen: str, flags: Flags, settings: ProjectSettings) -> tuple[list[str], tuple[str, ...]]:
    """The drivers to try on each display server, and a warning if the chosen one is not among them."""
    order = [name for name in METHODS_OF if name != chosen and _may_fall_back(chosen, name, settings)]
    if chosen not in UNBUILT_DRIVERS:
        order.sort(key=lambda name: METHODS_OF[name] != METHODS_OF[chosen])  # changing the method is the last resort
        return [chosen, *order], ()
    problem = f"{settings.where(declared.RENDERING_DEVICE_DRIVER)}: Vitrail does not build a {chosen} driver"
    if flags.no_fallback or not order:
        raise SettingsError(f'{problem}, and falling back is forbidden. Set it to "vulkan".')
    return order, (f"{problem}. Falling back to {order[0]}.",)


def _may_fall_back(chosen: str, to: str, settings: ProjectSettings) -> bool:
    if to == VULKAN:
        return settings.value(declared.FALLBACK_TO_VULKAN)
    needed = [] if chosen in (OPENGL, OPENGL_ES, ANGLE) else [declared.FALLBACK_TO_OPENGL3]
    if to == OPENGL_ES:
        needed.append(declared.FALLBACK_TO_GLES)
    elif to == ANGLE:
        needed.append(declared.FALLBACK_TO_ANGLE)
    elif chosen == ANGLE:
        needed.append(declared.FALLBACK_TO_NATIVE)
    return all(settings.value(setting) for setting in needed)


def _method_on(driver: str, wanted: str) -> str:
    return wanted if wanted in METHODS_OF[driver] else METHODS_OF[driver][0]
