"""A model's folder of results. Its receipt is written last, and says what they were made from."""

import contextlib
import errno
import hashlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.atomic import DRAFT_PREFIX, write_atomically
from ...core.errors import AssetError, VitrailError
from ...scene.files import find_reference, read_file
from . import transforms
from .messages import File, Output, Reference

_RECEIPT, _RECEIPT_VERSION = ".receipt.json", 1
_OURS = re.compile(rf"\d{{3,}}\.(png|\w+\.npy)|{re.escape(DRAFT_PREFIX)}.*")


class WriteError(VitrailError):
    """The output cannot be written. That is no fault of one model, so the batch stops."""


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        cause = "the disk is full. Make room" if is_full else f"{error.strerror}. Correct that"
        raise WriteError(f"Cannot write '{path}': {cause}, and run the batch again to go on from here.") from error


class Stamp(NamedTuple):
    size: int
    modified: int
    digest: str

    def matches(self, path: Path) -> bool:
        """The content decides, and is read only if the time has changed."""
        status = path.stat()
        return status.st_size == self.size and (
            status.st_mtime_ns == self.modified or digest(read_file(path)) == self.digest
        )


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Results:
    """One try at one model."""

    def __init__(self, model: Path, folder: Path, fingerprint: str, root: Path | None) -> None:
        self._model, self._folder, self._fingerprint, self._root = model, folder, fingerprint, root
        self._inputs: dict[Reference | None, Stamp | None] = {}  # the key None is the model; the value, a missing file
        self._sizes: dict[str, int] = {}

    def are_current(self) -> bool:
        try:
            receipt = json.loads((self._folder / _RECEIPT).read_bytes())
            return (
                (receipt["version"], receipt["recipe"]) == (_RECEIPT_VERSION, self._fingerprint)
                and all((self._folder / name).stat().st_size == size for name, size in receipt["outputs"].items())
                and all(self._is_unchanged(r and Reference(*r), s and Stamp(*s)) for r, s in receipt["inputs"])
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError, AssetError):
            return False

    def read(self, reference: Reference | None = None) -> File:
        """The model, or a file that it refers to, which the results depend on from now on."""
        if reference is not None:  # so that the receipt holds when the models are moved
            reference = reference._replace(beside=os.path.relpath(reference.beside, self._model.parent))
        self._inputs[reference] = None
        path = self._find(reference)
        modified = 0
        with contextlib.suppress(OSError):  # reading will tell
            modified = path.stat().st_mtime_ns
        content = read_file(path)
        self._inputs[reference] = Stamp(len(content), modified, digest(content))
        return File(str(path), content)

    def write(self, output: Output) -> None:
        """Earlier results stay until there is a first new one."""
        with writing(self._folder / output.name):
            if not self._sizes:
                self._folder.mkdir(parents=True, exist_ok=True)
                self._clear()
            self._sizes[output.name] = len(output.content)
            write_atomically(self._folder / output.name, output.content)

    def finish(self) -> None:
        receipt = {"version": _RECEIPT_VERSION, "recipe": self._fingerprint, "inputs": list(self._inputs.items())}
        self.write(Output(_RECEIPT, json.dumps(receipt | {"outputs": self._sizes}).encode()))

    def abandon(self) -> None:
        if self._sizes:
            with contextlib.suppress(OSError):
                self._clear()
                self._folder.rmdir()

    def _clear(self) -> None:
        """What says that the folder is whole goes first. Files that are not ours stay."""
        for name in (_RECEIPT, transforms.FILE_NAME, *filter(_OURS.fullmatch, os.listdir(self._folder))):
            (self._folder / name).unlink(missing_ok=True)

    def _find(self, reference: Reference | None) -> Path:
        if reference is None:
            return self._model
        return find_reference(
            reference.text, self._model.parent / reference.beside, self._root, is_uri=reference.is_uri
        )

    def _is_unchanged(self, reference: Reference | None, stamp: Stamp | None) -> bool:
        try:
            path = self._find(reference)
        except AssetError:
            return stamp is None
        return stamp is not None and stamp.matches(path)
