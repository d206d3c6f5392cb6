"""Finding the files that a model refers to, among those that belong to it. Nothing here uses the network.

Every reader asks through `Source.find`, and no library is left to open a file that a model names. A reader in another
process sends its references to the `Resolver` in this one, as a batch's workers do.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from ..core.dataclass import dataclass
from ..core.errors import AssetError, UsageError
from .files import PathLike, as_path

SIBLING_FOLDERS = ("textures", "images", "materials", "maps", "meshes")

_MAX_REFERENCE_LENGTH = 4096
_MAX_TAIL_PARTS = 8
_TEXTURE_FOLDERS = (("textures",), ("..", "textures"))  # where model sites put them, whatever the model says

_FILE_SCHEME = r"(?i)^file:(//(?=/|[a-z]:))?(/(?=[a-z]:))?"  # leaves /home/... or C:/...
_URL = r"(?i)[a-z][a-z0-9+.-]+://"  # a scheme of one letter is a drive
_NOT_UTF8 = "[\udc80-\udcff]"  # how Python keeps such bytes in text
_ABSOLUTE = r"(?i)/|[a-z]:/"


@dataclass(frozen=True, slots=True)
class Roots:
    """Where references may lead: the model's folder, its `SIBLING_FOLDERS` and the `shared` ones, or only `root`."""

    root: Path | None = None
    shared: tuple[Path, ...] = ()  # the project, or a batch's input
    project: Path | None = None  # where `res://` leads; by default the working directory

    def globalize(self, path: PathLike) -> Path:
        """The file that a call's `path` names."""
        whole = as_path(path, "path")
        return (self.project or Path.cwd()).joinpath(*whole.parts[1:]) if whole.parts[:1] == ("res:",) else whole

    def with_root(self, root: PathLike | None) -> "Roots":
        """As a call's `root=` changes them."""
        if root is None:
            return self
        if not os.path.isdir(folder := as_path(root, "root")):
            raise UsageError(f"The root '{folder}' is no folder. Name the one that holds the model and its files.")
        return Roots(folder.absolute(), project=self.project)


DEFAULT_ROOTS = Roots()


class Found(NamedTuple):
    """A file, and how sure it is to be the one that was meant.

    It is `relocated` if the reference is a path of the machine that made the model, which nobody expects to hold here.
    It is a `namesake` if the reference names a folder that should have come with the model, and did not.
    """

    path: Path
    match: Literal["exact", "relocated", "namesake"]


class Resolver:
    """Finds the references of one model. It lists each folder at most once, so it is good for one load."""

    def __init__(self, model: Path, roots: Roots = DEFAULT_ROOTS) -> None:
        self._model, self._roots = model, roots
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, reference: str, beside: Path, *, is_uri: bool = True) -> Found:
        """The file that the file `beside` calls `reference`. `is_uri` says what `a%20b` means if `a b` exists too."""
        spellings, folder = _spellings(reference, is_uri), beside.parent
        try:
            allowed = [spelling for spelling in spellings if self._allows(spelling, folder)]
            is_outside = spellings[0] not in allowed
            for found in self._candidates(spellings, allowed, folder):
                if not self._is_inside(found.path):
                    is_outside = True  # through a link
                    break
                if os.path.isfile(found.path):
                    return found
        except ValueError as error:  # a NUL, or half of a surrogate pair
            raise AssetError(f"No file can have the name {reference!r}. Correct the reference.") from error
        if re.search(_NOT_UTF8, spellings[0]):
            raise AssetError(
                f"Cannot find the file {reference!r}, whose name is in a code page such as Windows-1252, and not in "
                f"UTF-8. Save '{beside.name}', and the model's other text files, as UTF-8."
            )
        if is_outside:  # said alike whether or not the file exists
            raise self._outside(reference, folder)
        raise AssetError(
            f"Cannot find the file {reference!r}. Put it in '{folder.absolute()}', or correct the reference."
        )

    def _candidates(self, spellings: Sequence[str], allowed: Sequence[str], folder: Path) -> Iterator[Found]:
        """As written, and then with fewer and fewer leading folders, since models travel without them."""
        for spelling in allowed:
            if path := Path(spelling) if re.match(_ABSOLUTE, spelling) else self._follow(folder, spelling.split("/")):
                yield Found(path, "exact")

        if spellings[0] not in allowed or re.match(_ABSOLUTE, spellings[0]):
            match = "relocated"
        elif any("/" in spelling.removeprefix("./") for spelling in allowed):
            if any(self._follow(folder, spelling.split("/")[:-1]) for spelling in allowed if "/" in spelling):
                return  # its folder is here, so the file is missing and not moved
            match = "namesake"
        else:
            match = "exact"  # a bare name says nothing of its folder
        for spelling in spellings:
            parts = [part for part in spelling.split("/") if part not in ("", ".", "..")]
            tails = [parts[-count:] for count in range(min(len(parts), _MAX_TAIL_PARTS), 0, -1)]
            places = [[*place, *parts[-1:]] for place in _TEXTURE_FOLDERS if self._is_inside(folder.joinpath(*place))]
            yield from (Found(path, match) for tail in (*tails, *places) if (path := self._follow(folder, tail)))

    def _allows(self, spelling: str, folder: Path) -> bool:
        """Whether a path may be looked at. On Windows, even a look at //host/share connects to the host."""
        if re.match(_ABSOLUTE, spelling) and (spelling.startswith(("//", "/??/")) or not Path(spelling).is_absolute()):
            return False
        return self._is_inside(folder / spelling)

    def _is_inside(self, path: Path) -> bool:
        real = _real(path)
        if self._roots.root is not None:
            return real.is_relative_to(_real(self._roots.root))
        homes = {_real(self._model.parent), _real(self._model).parent}  # they differ if the model is a link
        if any(real.is_relative_to(folder) for folder in (*homes, *map(_real, self._roots.shared))):
            return True
        # A sibling's own link is not followed, or an archive could point `textures` anywhere.
        below = [real.relative_to(home.parent).parts for home in homes if home.parent in real.parents]
        return any(_folded(parts[0]) in SIBLING_FOLDERS for parts in below)

    def _outside(self, reference: str, folder: Path) -> AssetError:
        if self._roots.root is not None:
            limit = f"the root folder '{self._roots.root}'"
        else:
            limit = " and ".join(["the model's folders", *(f"'{shared}'" for shared in self._roots.shared)])
        return AssetError(
            f"{reference!r} leads outside {limit}. Put the file in '{folder.absolute()}', "
            "or name a folder that holds all of the model's files with root= or --root."
        )

    def _follow(self, folder: Path, parts: Sequence[str]) -> Path | None:
        """Walk down from `folder`, forgiving case and Unicode normalisation as Windows and macOS do."""
        for part in parts:
            if Path(part).drive:  # joining it would leave the folder
                return None
            matches = [part] if os.path.lexists(folder / part) else self._listing(folder).get(_folded(part), [])
            if len(matches) > 1 and self._is_inside(folder / part):
                names = " or ".join(map(repr, matches))
                raise AssetError(f"{part!r} could be {names} in '{folder}'. Spell it exactly.")
            if len(matches) != 1:
                return None
            folder /= matches[0]
        return folder

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        """A folder's names, by their folded form."""
        if (real := _real(folder)) not in self._listings:
            listing = defaultdict(list)
            with suppress(OSError):
                for name in sorted(os.listdir(real)):
                    listing[_folded(name)].append(name)
            self._listings[real] = listing  # only when whole, since threads share it
        return self._listings[real]


def _spellings(reference: str, is_uri: bool) -> list[str]:
    """The paths that a reference may mean, the likeliest first, with forward slashes."""
    if len(reference) > _MAX_REFERENCE_LENGTH:
        raise AssetError(f"The reference {reference[:40]!r}... is too long to name a file. Correct it.")
    text = re.sub(_FILE_SCHEME, "", reference)
    if re.match(_URL, text):
        raise AssetError(
            f"{reference!r} is a URL, and a model may not use the network. "
            "Download the file, and refer to it by a relative path."
        )
    decoded = unquote(text, errors="surrogateescape")
    readings = (decoded, text) if is_uri else (text, decoded)
    return [reading.replace("\\", "/") for reading in dict.fromkeys(readings)]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
