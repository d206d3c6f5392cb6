"""All that decides a batch's pictures, but for the models."""

import hashlib
import json
from dataclasses import MISSING, asdict, fields
from typing import Literal, NamedTuple

from ...core.dataclass import dataclass
from ...core.up import Up
from .views import Around, Listed

Format = Literal["nerfstudio", "blender", "colmap"]


class Fingerprint(NamedTuple):
    """What stands for a recipe in receipts."""

    present: str
    strict_in_version_1: str  # where `strict` counted, though it changes no picture


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    views: Around | Listed
    sizes: tuple[tuple[int, int], ...]  # of each view
    outputs: tuple[str, ...]
    look: dict[str, object]  # keywords of `Scene.render`. A panorama stands here as the digest of its file
    strict: bool
    flags: tuple[str, ...]  # of `Main.setup`
    format: Format = "nerfstudio"
    normalize: bool = False
    points: int = 0
    up: Up = "y"

    def fingerprint(self) -> Fingerprint:
        """Finished batches count as done only while this stays as it is. So a new field needs a default."""
        size = self.sizes[0] if len(set(self.sizes)) == 1 else self.sizes
        options = {"views": asdict(self.views), "size": size, "outputs": self.outputs, "look": self.look}
        for field in fields(self):
            if field.default is not MISSING and (value := getattr(self, field.name)) != field.default:
                options[field.name] = value
        texts = (json.dumps(options | {"flags": self.flags, "strict": on}, sort_keys=True) for on in (False, True))
        return Fingerprint(*(hashlib.sha256(text.encode()).hexdigest() for text in texts))
