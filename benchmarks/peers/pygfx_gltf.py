"""pygfx with a glTF file, for `scenes/run.py`."""

from __future__ import annotations

from typing import Any

import pygfx as gfx

from peers import pygfx
from workloads import LOOP


class Adapter(pygfx.Adapter):
    def build(self, scene: Any) -> None:
        super().build(scene)
        model = gfx.load_gltf(str(scene.path), quiet=True, remote_ok=False)
        self.root.add(model.scene)
        if scene.animated:
            self.mixer = gfx.AnimationMixer()
            self.mixer.clip_action(model.animations[0]).play()

    def update(self, frame: int) -> None:
        super().update(frame)
        if self.scene.animated:
            self.mixer.set_time(frame / LOOP)
