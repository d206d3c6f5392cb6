"""Reading a model's file, and finding the files that it refers to. Nothing here uses the network."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ..core.errors import AssetError, UsageError

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 4 << 30  # the most that a GLB can hold
_MAX_REFERENCE_LENGTH = 4096
_MAX_TAIL_PARTS = 8
_TEXTURE_FOLDERS = (("textures",), ("..", "textures"))  # where model sites put them, whatever the model says
_CODE_PAGES = ("cp1252", "cp1250", "cp1251", "cp932", "cp936", "cp949", "cp950")  # what Windows programs write

_FILE_SCHEME = re.compile(r"^file:(//(?=/))?(/(?=[a-z]:))?", re.IGNORECASE)  # leaves /home/... or C:/...
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)  # a scheme of one letter is a drive
_ABSOLUTE = re.compile(r"/|[a-z]:/", re.IGNORECASE)


def as_path(value: object, name: str) -> Path:
    if not isinstance(value, str | os.PathLike) or not isinstance(os.fspath(value), str):
        raise UsageError(f"{name} is of type {type(value).__name__}. Pass a file's path, as text or as a Path.")
    return Path(value)


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """What differs once a file has been written or replaced; None while there is none."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def file_size(path: Path) -> int:
    """0 for what cannot be read, since `read_file` says why."""
    stamp = file_stamp(path)
    return stamp[1] if stamp else 0


def read_file(path: str | os.PathLike[str]) -> bytes:
    """The content of a regular file. A pipe or a device could block or never end, so it is not even opened."""
    name = os.fspath(path)
    try:
        status = os.stat(name)
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe, a socket or a device"
            raise AssetError(f"Cannot read '{name}': it is {kind}. Name a regular file.")
        if status.st_size > MAX_FILE_BYTES:
            raise AssetError(
                f"Cannot read '{name}': its {status.st_size:,} bytes are past the limit of {MAX_FILE_BYTES:,}. "
                "Split or simplify it."
            )
        with open(name, "rb") as file:
            return file.read(status.st_size)
    except OSError as error:
        raise AssetError(f"Cannot read '{name}': {error.strerror}. Check the path and its permissions.") from error
    except ValueError as error:
        raise AssetError(f"Cannot read {name!r}: no file can have this name. Check the path.") from error


def find_reference(reference: str, beside: Path, root: Path | None = None, *, is_uri: bool = True) -> Path:
    """Find the file that the file `beside` calls `reference`, inside the folder `root` if there is one.

    The path is tried as written, then with fewer and fewer of its leading folders, because models travel without the
    folders of the machine that made them. `is_uri` says what `a%20b` means if both it and `a b` exist.
    """
    if len(reference) > _MAX_REFERENCE_LENGTH:
        raise AssetError(f"The reference {reference[:40]!r}... is too long to name a file. Export the model again.")
    text = _FILE_SCHEME.sub("", reference)
    if _URL.match(text):
        raise AssetError(
            f"{reference!r} is a URL, and a model may not use the network. "
            "Download the file, and refer to it by a relative path."
        )
    decoded = unquote(text, errors="surrogateescape")
    readings = [*((decoded, text) if is_uri else (text, decoded)), *_in_code_pages(text)]
    spellings = [s.replace("\\", "/") for s in dict.fromkeys(readings)]
    folder = beside.parent
    outside = AssetError(
        f"{reference!r} leads outside the root folder '{root}'. Move the file inside it, or choose a wider root."
    )
    absolute = [s for s in spellings if _ABSOLUTE.match(s)]
    try:
        if not absolute and not _is_inside(folder / spellings[0], root):
            raise outside
        for path in _candidates(spellings, folder, root):
            if path is not None and os.path.isfile(path):
                if not _is_inside(path, root):
                    raise outside
                return path
        if absolute and root is not None and not any(_is_local(s, root) for s in absolute):
            raise outside
    except ValueError as error:  # a NUL, or half of a surrogate pair
        raise AssetError(f"No file can have the name {reference!r}. Export the model again.") from error
    raise AssetError(f"Cannot find the file {reference!r}. Put it in '{folder.absolute()}', or correct the reference.")


def _in_code_pages(text: str) -> Iterator[str]:
    """What a name may mean if it holds bytes that are not UTF-8."""
    if re.search("[\udc80-\udcff]", text):
        for code_page in _CODE_PAGES:
            with suppress(UnicodeError):
                yield text.encode(errors="surrogateescape").decode(code_page)


def _candidates(spellings: Sequence[str], folder: Path, root: Path | None) -> Iterator[Path | None]:
    for spelling in spellings:
        if not _ABSOLUTE.match(spelling):
            yield _follow(folder, spelling.split("/"))
        elif _is_local(spelling, root):
            yield Path(spelling)
    for spelling in spellings:
        parts = [part for part in spelling.split("/") if part not in ("", ".", "..")]
        for count in range(min(len(parts), _MAX_TAIL_PARTS), 0, -1):
            yield _follow(folder, parts[-count:])
    for place in _TEXTURE_FOLDERS:
        if _is_inside(folder.joinpath(*place), root):
            yield from (_follow(folder, [*place, spelling.rpartition("/")[2]]) for spelling in spellings)


def _is_local(absolute: str, root: Path | None) -> bool:
    """Whether an absolute path may be looked at. On Windows, even a look at //host/share connects to the host."""
    return not absolute.startswith(("//", "/??/")) and Path(absolute).is_absolute() and _is_inside(Path(absolute), root)


def _is_inside(path: Path, root: Path | None) -> bool:
    return root is None or Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _follow(folder: Path, parts: Sequence[str]) -> Path | None:
    """Walk down from `folder`, forgiving case and Unicode normalisation as Windows and macOS do."""
    for part in parts:
        if Path(part).drive:  # joining it would leave the folder
            return None
        if os.path.lexists(folder / part):
            folder /= part
            continue
        try:
            matches = sorted(name for name in os.listdir(folder) if _folded(name) == _folded(part))
        except OSError:
            return None
        if not matches:
            return None
        if len(matches) > 1:
            raise AssetError(f"{part!r} could be {' or '.join(map(repr, matches))} in '{folder}'. Spell it exactly.")
        folder /= matches[0]
    return folder


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
