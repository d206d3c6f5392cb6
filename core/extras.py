"""Libraries that only some features need. Each belongs to an extra in `pyproject.toml`."""

import importlib
from types import ModuleType

from .errors import UsageError, VitrailError


def import_extra(module: str, *, extra: str, purpose: str, error: type[VitrailError] = UsageError) -> ModuleType:
    """Import `module`, or raise `error` with the extra to install. `purpose` opens the message: "Reading car.ply"."""
    try:
        return importlib.import_module(module)
    except ImportError as cause:
        raise error(
            f"{purpose} needs Vitrail's {extra!r} extra, and {module} cannot be imported ({cause}). "
            f'Install it from a clone of Vitrail: pip install ".[{extra}]"'
        ) from cause
