"""The file in a model's folder that says whose results these are, and what they were made from."""

import hashlib
import json
import os
import re
from dataclasses import field
from pathlib import Path
from typing import NamedTuple

from ...core.dataclass import dataclass
from ...core.errors import AssetError
from ...scene.files import file_stamp, read_file
from .messages import Reference

FILE_NAME = ".receipt.json"
VERSION = 2

_OUTPUT_NAME = re.compile(r"(\w+/)*\w[\w.]*")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Stamp(NamedTuple):
    """An input file, as it was when it was read."""

    digest: str
    status: tuple[int, ...] | None = None  # its `file_stamp`, which spares reading it again

    def renewed(self, path: Path) -> "Stamp | None":
        """With the file's present status, or None if its content has changed.

        Archives and `cp -p` give different files one size and time, but cannot set the inode and its time of change.
        Windows reports no such time.
        """
        status = file_stamp(path)
        if status == self.status and os.name != "nt":
            return self
        return Stamp(self.digest, status) if digest(read_file(path)) == self.digest else None


class ModelPath(NamedTuple):
    """Where a model lies. One of the two still holds after the output is moved, with or without the model."""

    relative: str  # to the folder of results
    absolute_digest: str  # results get published, and the path could name the user

    @classmethod
    def of(cls, model: Path, folder: Path) -> "ModelPath":
        absolute = os.path.join(os.path.realpath(model.parent), model.name)
        try:
            relative = os.path.relpath(absolute, os.path.realpath(folder))
        except ValueError:  # on another drive
            relative = absolute
        return cls(Path(relative).as_posix(), digest(os.fsencode(absolute)))

    def is_same(self, other: "ModelPath") -> bool:
        return self.relative == other.relative or self.absolute_digest == other.absolute_digest


Inputs = dict[Reference | None, Stamp | None]  # the key None is the model itself; the value None, a missing file


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    model: ModelPath | None  # version 1 does not say
    recipe: str | None  # its fingerprint; None while the outputs are being replaced
    inputs: Inputs
    outputs: dict[str, int]  # the size of each file that the batch wrote, and so may replace or delete
    drawn_by: dict[str, str] = field(default_factory=dict)  # our version, the driver and the adapter
    faults: list[str] = field(default_factory=list)  # that a batch which was not strict let pass

    def encode(self) -> bytes:
        document = {"version": VERSION, "model": self.model and self.model._asdict(), "drawn_by": self.drawn_by}
        rest = {"faults": self.faults, "inputs": list(self.inputs.items()), "outputs": self.outputs}
        return json.dumps(document | {"recipe": self.recipe} | rest).encode()


def read_receipt(folder: Path) -> Receipt | None:
    """None if there is none, or it is damaged."""
    try:
        document = json.loads(read_file(folder / FILE_NAME))
        if (version := document["version"]) <= VERSION:
            return _decode(_from_version_1(document) if version == 1 else document)
    except (AssetError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    raise AssetError(f"'{folder}' was drawn by a newer Vitrail. Use that one, or another output folder.")


def _decode(document: dict) -> Receipt:
    outputs, model = document["outputs"], document["model"]
    if not all(map(_OUTPUT_NAME.fullmatch, outputs)):
        raise ValueError("an output lies outside the folder")
    inputs: Inputs = {}
    for asked, stamp in document["inputs"]:
        reference = None if asked is None else Reference(str(asked[0]), str(asked[1]), bool(asked[2]))
        inputs[reference] = None if stamp is None else Stamp(stamp[0], stamp[1] and tuple(stamp[1]))
    return Receipt(
        model=model and ModelPath(str(model["relative"]), model["absolute_digest"]),
        recipe=document["recipe"],
        inputs={None: inputs[None]} | inputs,
        outputs=dict(outputs.items()),
        drawn_by={key: str(value) for key, value in document["drawn_by"].items()},
        faults=list(document["faults"]),
    )


def _from_version_1(document: dict) -> dict:
    """Its stamps are a size, a time and a digest, of which only the last can be trusted."""
    inputs = [(reference, stamp and (stamp[2], None)) for reference, stamp in document["inputs"]]
    faults = [f"Cannot find the file {reference[0]!r}." for reference, stamp in inputs if stamp is None]
    return document | {"model": None, "inputs": inputs, "drawn_by": {}, "faults": faults}
