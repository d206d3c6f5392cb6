"""Finding `package://` files with no ROS at hand, by the folders around the URDF."""

import re
from contextlib import suppress
from pathlib import Path

from ....core.errors import AssetError
from ..source import Source

_PACKAGE = re.compile(r"(?:package|model)://([^/\\]++)[/\\]++(.+)", re.IGNORECASE)
_NO_PACKAGE = re.compile(r"\Apackage:/{2,3}", re.IGNORECASE)  # as in "package:///base.stl", which is beside the URDF
_LEVELS = 12  # of folders around the URDF, in which a package is looked for


def find_file(source: Source, reference: str) -> Path:
    """Its errors say nothing of the place, which the caller adds."""
    if not (match := _PACKAGE.fullmatch(reference)):
        return source.find(_NO_PACKAGE.sub("", reference), is_uri=False)
    package, inner = match.groups()
    # By references alone, since a batch's worker has only a copy of the URDF, in no folder of the robot's.
    if path := _first_exact(source, ["../" * up + f"{package}/{inner}" for up in range(_LEVELS)]):
        return path
    # A download's folder is often named otherwise, such as "arm_description-main".
    if path := _first_exact(source, [inner, f"../{inner}"]):
        source.warn("", f"no folder named {package!r} holds that package's files, so the robot's own is taken for it.")
        return path
    raise AssetError(
        f"Cannot find {inner!r} of the package {package!r} among the robot's files. Put the package's folder beside "
        "the URDF, or name a folder that holds both with root= or --root."
    )


def _first_exact(source: Source, references: list[str]) -> Path | None:
    for reference in references:
        with suppress(AssetError):
            if source.locate(reference, source.path, False).match == "exact":
                return source.find(reference, is_uri=False)
    return None
