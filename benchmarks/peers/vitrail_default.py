"""Vitrail's default picture of a glTF file, for `scenes/run.py`."""

from __future__ import annotations

from typing import Any

import vitrail
from peers import Base
from workloads import U8


class Adapter(Base):
    def build(self, scene: Any) -> None:
        self.size, self.main = scene.size, vitrail.Main.setup(["--headless"])
        self.model = self.main.load_scene(scene.path)

    def update(self, frame: int) -> None:
        pass

    def render(self) -> U8:
        return self.model.render(size=self.size).color
