"""Panda3D with a glTF file, through panda3d-gltf, for `scenes/run.py`."""

from __future__ import annotations

from typing import Any

import gltf
import panda3d.core as p3d

from peers import panda3d
from workloads import LOOP


class Adapter(panda3d.Adapter):
    def build(self, scene: Any) -> None:
        super().build(scene)
        settings = gltf.GltfSettings(skip_axis_conversion=True, animation_fps=3 * LOOP)
        model = self.base.render.attach_new_node(gltf.load_model(str(scene.path), settings))
        self.controls = p3d.AnimControlCollection()
        p3d.auto_bind(model.node(), self.controls, ~0)
        self.notes.append("normal maps are ignored")

    def update(self, frame: int) -> None:
        super().update(frame)
        if self.scene.animated:
            self.controls.pose_all(3 * frame)
