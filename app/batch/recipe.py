"""All that decides a batch's pictures, but for the models."""

import hashlib
import json
from dataclasses import asdict, dataclass

from .views import Around, Listed


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    views: Around | Listed
    size: tuple[int, int]
    outputs: tuple[str, ...]
    look: dict[str, object]  # keywords of `Scene.render`. A panorama stands here as the digest of its file
    strict: bool
    flags: tuple[str, ...]  # of `Main.setup`

    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()
