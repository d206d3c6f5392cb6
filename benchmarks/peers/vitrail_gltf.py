"""Vitrail with a glTF file, for `scenes/run.py`."""

from __future__ import annotations

from typing import Any

from peers import vitrail
from workloads import LOOP


class Adapter(vitrail.Adapter):
    def build(self, scene: Any) -> None:
        super().build(scene)
        self.model = self.main.load_scene(scene.path)
        self.scenario = self.model.scenario
        self.server.viewport_set_scenario(self.viewport, self.scenario)
        self._add_sun(scene.sun)

    def update(self, frame: int) -> None:
        super().update(frame)
        if self.scene.animated:
            self.model.seek(frame / LOOP)
