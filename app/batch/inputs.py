"""Finding a batch's models, and giving each a folder of its own."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple, NoReturn

from ...core.errors import AssetError, UsageError
from ...core.text import decode_text
from ...scene.files import read_file
from ...scene.formats import READERS
from . import receipt

# What comes with models, or from a batch, and is nobody's model.
_COMPANIONS = {
    *(".mtl", ".bin", ".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".gif", ".tif", ".tiff", ".dds", ".ktx2"),
    *(".hdr", ".exr", ".npy", ".json", ".html", ".xml", ".txt", ".md", ""),
}
_SCENE_TAGS = b"<worldbody", b"<include"
_SNIFFED_BYTES = 1 << 22


class Item(NamedTuple):
    path: Path  # as the user would write it
    name: str  # its place in the output folder, with forward slashes
    top: Path | None = None  # the input folder that it was found in

    @property
    def folder(self) -> str:
        """Its own name, without the dot: the output may lie beside the model."""
        name = PurePosixPath(self.name)
        return str(name.with_name(f"{name.stem}_{name.suffix[1:]}"))

    def folders(self) -> Iterator[str]:
        """`folder`, then others for when a model of the same name has it: below more and more of its own parents."""
        yield (folder := self.folder)
        absolute = Path(os.path.abspath(self.path))
        for parent in reversed(absolute.parts[1 : -len(PurePosixPath(folder).parts)]):
            yield (folder := f"{parent}/{folder}")
        yield f"{self.folder}-{hashlib.sha256(os.fsencode(absolute)).hexdigest()[:12]}"


class Search(NamedTuple):
    models: list[Item]
    skipped: list[Path]  # files that may be models, in a format that we do not read


def find_models(inputs: Sequence[Path]) -> Search:
    """Each is named from its input's own name down, so that adding an input renames no other, unless they clash."""
    given: dict[Path, Path] = {}
    for path in _with_lists_read(inputs):
        given.setdefault(Path(os.path.abspath(path)), path)

    namesakes = defaultdict(list)
    for absolute in given:
        namesakes[absolute.name].append(absolute)
    names = {path: name for group in namesakes.values() for path, name in _told_apart(group).items()}

    items: dict[Path, Item] = {}
    skipped: dict[Path, Path] = {}
    for absolute in sorted(given):  # a folder comes before what it holds, and names it
        top = absolute if absolute.is_dir() else None
        for inner in _walk(top) if top else [Path()]:
            if not top or _is_model(absolute / inner):
                item = Item(given[absolute] / inner, (names[absolute] / inner).as_posix(), top)
                items.setdefault(absolute / inner, item)
            elif inner.suffix.lower() not in _COMPANIONS:
                skipped.setdefault(absolute / inner, given[absolute] / inner)
    if not items:
        only = f" that can be read, only {len(skipped):,} like '{min(skipped.values())}'" if skipped else ""
        raise UsageError(
            f"The inputs hold no model{only}. Name files that end in {', '.join(READERS)}, or their folders."
        )
    models = list(items.values())
    if len({item.folder for item in models}) < len(models):
        models = [items[path]._replace(name=name.as_posix()) for path, name in _told_apart(list(items)).items()]
    return Search(models, [path for absolute, path in skipped.items() if absolute not in items])


def _is_model(path: Path) -> bool:
    """Most XML files are no MJCF, and many that are hold only the assets or defaults that others include."""
    if path.suffix.lower() != ".xml":
        return path.suffix.lower() in READERS
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return b"<mujoco" in (text := file.read(_SNIFFED_BYTES)) and any(tag in text for tag in _SCENE_TAGS)
    return False


def _with_lists_read(inputs: Sequence[Path]) -> Iterator[Path]:
    for path in inputs:
        if not os.path.exists(path):
            raise UsageError(f"The input '{path}' does not exist. Name model files, or folders that hold some.")
        if path.suffix.lower() != ".txt" or path.is_dir():
            yield path
            continue
        for number, line in enumerate(decode_text(read_file(path), "surrogateescape").split("\n"), 1):
            if (entry := line.strip()) and not entry.startswith("#"):
                yield _listed(entry, path, number)


def _listed(entry: str, listing: Path, line: int) -> Path:
    """A list may be written from its own folder, or from the current one. Windows copies a path in quotes."""
    for spelling in (entry, entry.strip("\"'").replace("\\", "/") or entry):
        named = Path(os.path.expanduser(spelling))
        found = [path for path in (listing.parent / named, named) if os.path.exists(path)]
        if found and not os.path.samefile(found[0], found[-1]):
            raise UsageError(
                f"'{listing}', line {line}: {entry!r} is both beside the list and in the current folder. "
                "Give its whole path, or run the batch from the list's folder."
            )
        if found:
            return found[0]
    raise UsageError(
        f"'{listing}', line {line}: {entry[:300]!r} does not exist. "
        "Put one path on each line, in UTF-8, from the list's folder or the current one."
    )


def _told_apart(paths: list[Path]) -> dict[Path, Path]:
    """Each from the deepest folder that holds them all."""
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    return {
        path: Path(*path.parts[shared:]) if shared else Path(path.drive.strip(":\\"), *path.parts[1:]) for path in paths
    }


def _walk(top: Path) -> Iterator[Path]:
    """The files below `top`, relative to it. What is hidden is left out, such as macOS's `._car.glb`."""
    visited, results = set(), set()
    for folder, folders, files in os.walk(top, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if receipt.FILE_NAME in files:  # a batch's points are no model
            with suppress(AssetError):
                written = receipt.read_receipt(Path(folder))
                results.update(Path(folder, name) for name in (written.outputs if written else ()) if ".ply" in name)
        for name in sorted(files):
            if not name.startswith(".") and Path(folder, name) not in results:
                yield Path(folder, name).relative_to(top)


def _refuse(error: OSError) -> NoReturn:
    raise UsageError(f"Cannot search '{error.filename}': {error.strerror}. Check its permissions, or leave it out.")
