"""`--info`: what this machine has, what start-up would try, and what of it works."""

import json
import platform
import sys
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, fields, replace

from ..core.dataclass import dataclass
from ..core.errors import VitrailError
from ..core.pairs import METHODS_OF
from ..core.version import VERSION
from ..platform.contexts import load_rendering_driver
from ..servers.display.registry import HEADLESS, REGISTRY
from ..servers.rendering.device.interface import Adapter
from .backend import start_backend
from .config import Config, offer_of, system_shows_gpu
from .console import printable
from .plan import Entry, Offer
from .startup import is_software

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class AdapterInfo:
    index: int
    name: str
    type: str
    api: str
    driver: str
    uuid: str
    limits: dict[str, object]
    problem: str


@dataclass(frozen=True, slots=True, kw_only=True)
class DriverInfo:
    name: str
    adapters: list[AdapterInfo]
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    entry: Entry
    adapter: Adapter | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    system: str
    display_servers: list[Offer]
    drivers: list[DriverInfo]
    plan: list[Trial]
    headless: list[Trial]  # those that the plan does not hold
    warnings: tuple[str, ...]
    chosen: Trial | None


def print_info(config: Config) -> None:
    report = _examine(config)
    text = json.dumps(_as_json(report), indent=2) if config.flags.json else "\n".join(_as_lines(report))
    print(printable(text, sys.stdout))


def _examine(config: Config) -> Report:
    """Really start every entry. Servers that start only when named are listed, and otherwise left alone."""
    offers = [offer_of(entry) for entry in (*REGISTRY.entries, *REGISTRY.plugins())]
    drivers = config.display_servers[HEADLESS].drivers()
    plan = {entry: _try(entry, config) for entry in config.plan.entries}
    headless = [Entry(HEADLESS, driver, METHODS_OF[driver][0]) for driver in drivers]
    return Report(
        system=f"{platform.platform()}, Python {platform.python_version()}",
        display_servers=offers,
        drivers=[_describe_driver(driver, config) for driver in drivers],
        plan=list(plan.values()),
        headless=[_try(entry, config) for entry in headless if entry[:2] not in {known[:2] for known in plan}],
        warnings=config.plan.warnings,
        chosen=_choice(plan, config),
    )


def _try(entry: Entry, config: Config) -> Trial:
    try:
        with closing(start_backend(entry, config)) as backend:
            return Trial(entry=entry, adapter=backend.device.adapter)
    except VitrailError as error:
        return Trial(entry=entry, error=str(error))


def _choice(plan: dict[Entry, Trial], config: Config) -> Trial | None:
    for trial in plan.values():
        if trial.adapter is not None:
            rivals = config.plan.rivals_of(trial.entry) if is_software(trial.adapter) and system_shows_gpu() else []
            better = (plan[rival] for rival in rivals)
            return next((other for other in better if other.adapter and not is_software(other.adapter)), trial)
    return None


def _describe_driver(driver: str, config: Config) -> DriverInfo:
    try:
        with closing(load_rendering_driver(replace(config.request, rendering_driver=driver))) as context:
            return DriverInfo(name=driver, adapters=[_describe_adapter(adapter) for adapter in context.adapters()])
    except VitrailError as error:
        return DriverInfo(name=driver, adapters=[], error=str(error))


def _describe_adapter(adapter: Adapter) -> AdapterInfo:
    limits: dict[str, object] = {}
    if (found := adapter.capabilities) is not None:
        limits = {field.name: getattr(found, field.name) for field in fields(found)}
        limits["sample_counts"] = {format.name.lower(): counts for format, counts in found.sample_counts.items()}
    return AdapterInfo(
        index=adapter.index,
        name=adapter.name,
        type=adapter.type.name.lower(),
        api=adapter.api,
        driver=adapter.driver,
        uuid=adapter.uuid,
        limits=limits,
        problem=adapter.problem,
    )


def _as_json(report: Report) -> dict[str, object]:
    def outcome(trial: Trial) -> dict[str, object]:
        adapter = trial.adapter and trial.adapter.name
        return {**trial.entry._asdict(), "works": trial.error is None, "adapter": adapter, "error": trial.error}

    return {
        "format_version": FORMAT_VERSION,
        "version": VERSION,
        "system": report.system,
        "display_servers": [offer._asdict() for offer in report.display_servers],
        "drivers": [asdict(driver) for driver in report.drivers],
        "plan": [outcome(trial) for trial in report.plan],
        "headless": [outcome(trial) for trial in report.headless],
        "warnings": report.warnings,
        "chosen": report.chosen and outcome(report.chosen),
    }


def _as_lines(report: Report) -> Iterator[str]:
    yield f"Vitrail {VERSION} on {report.system}"
    yield "\nDisplay servers"
    for offer in report.display_servers:
        yield f"  {offer.name}: {', '.join(offer.drivers) or 'no drivers'}{' (only when named)' * offer.explicit_only}"

    yield "\nAdapters"
    for driver in report.drivers:
        yield f"  {driver.name}"
        if not driver.adapters:
            yield _indented(driver.error or "none", 4)
        for adapter in driver.adapters:
            yield f"    {adapter.index}: {adapter.name} ({adapter.type}; {adapter.api}; {adapter.driver})"
            if adapter.uuid:
                yield _indented(f"UUID {adapter.uuid}", 7)
            yield _indented(adapter.problem or _limits_line(adapter.limits), 7)

    yield "\nPlan"
    yield from (_indented(warning, 2) for warning in report.warnings)
    yield from _trial_lines(report.plan)
    if report.headless:
        yield "\nWith --headless"
        yield from _trial_lines(report.headless)
    yield f"\nStart-up would use {report.chosen.entry}." if report.chosen else "\nNothing in the plan starts."


def _trial_lines(trials: list[Trial]) -> Iterator[str]:
    previous = None
    for trial in trials:
        if trial.error is None:
            yield f"  {trial.entry}: works, on {trial.adapter}"
        elif trial.error == previous:
            yield f"  {trial.entry}: fails likewise"
        else:
            yield f"  {trial.entry}: fails\n{_indented(trial.error, 4)}"
        previous = trial.error


def _limits_line(limits: dict[str, object]) -> str:
    def brief(value: object) -> object:
        return "/".join(map(str, value.get("rgba8", ()))) if isinstance(value, dict) else value

    return ", ".join(f"{name.replace('_', ' ')} {brief(value)}" for name, value in limits.items())


def _indented(text: str, depth: int) -> str:
    return "\n".join(" " * depth + line for line in text.splitlines())
