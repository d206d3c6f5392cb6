"""The view through a scene's own camera."""

from dataclasses import replace

import numpy as np

from ...core.camera import Camera
from ...core.lenses import lens_of
from ...scene.application.layers import Application
from ...scene.nodes.node import Node
from ..document import Document, name_of
from .view import View


class GameView(View):
    """Looks through the camera that was selected last, or else the first. Without any, it frames the scene."""

    def __init__(self, main: Application, document: Document) -> None:
        super().__init__(main, "Game", controlled=False)
        self.edit(document)

    def edit(self, document: Document) -> None:
        self._document, self._revision = document, -1
        self._node: Node | None = None
        self.show(document.scene)

    def on_draw(self) -> None:
        document = self._document
        if self._revision != document.revision:
            self._revision = document.revision
            nodes = [node for node in document.scene.camera_nodes if node.camera]
            had, wanted = self._node, (document.selection, self._node, *nodes)
            self._node = next((node for node in wanted if node in nodes), None)
            if self._node and (camera := self._node.camera):
                camera = replace(camera, aspect=self._node.camera_aspect)
                if not _same(camera, self.camera):
                    self.camera = camera
            elif had:
                self.show(document.scene)
        super().on_draw()

    def on_overlay(self) -> None:
        self.caption(name_of(self._node) if self._node else "No camera: see the Add menu")


def _same(one: Camera, other: Camera) -> bool:
    lenses = [(camera.fov_y, camera.height, camera.aspect, camera.near, camera.far) for camera in (one, other)]
    return lenses[0] == lenses[1] and lens_of(one) == lens_of(other) and np.array_equal(one.transform, other.transform)
