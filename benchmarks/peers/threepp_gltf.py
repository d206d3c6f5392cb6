"""threepp with a glTF file, for `scenes/run.py`."""

from __future__ import annotations

from typing import Any

import threepp as tp

from peers import threepp
from workloads import LOOP


class Adapter(threepp.Adapter):
    def build(self, scene: Any) -> None:
        super().build(scene)
        self.model = tp.GLTFLoader().load(str(scene.path))
        self.root.add(self.model.scene)
        if scene.animated:
            self.mixer, self.frame = tp.AnimationMixer(self.model.scene), 0
            self.mixer.clip_action(self.model.animations[0]).play()

    def update(self, frame: int) -> None:
        super().update(frame)
        if self.scene.animated:
            self.mixer.update((frame - self.frame) % LOOP / LOOP)
            self.frame = frame
