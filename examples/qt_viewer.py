"""Two views of one scene, beside ordinary Qt controls. It needs the `qt` extra.

python examples/qt_viewer.py [MODEL]
"""

import sys

import numpy as np
import trimesh
from PySide6 import QtWidgets
from PySide6.QtCore import Qt

import vitrail


class Window(QtWidgets.QSplitter):
    def __init__(self, path: str | None) -> None:
        super().__init__()
        self.view = vitrail.QtView()
        self.overview = vitrail.QtView(main=self.view.main)

        self.spin = QtWidgets.QCheckBox()
        self.spin.toggled.connect(lambda spinning: setattr(self.view, "continuous", spinning))
        self.tonemap = QtWidgets.QComboBox()
        self.tonemap.addItems(["neutral", "agx", "aces", "reinhard", "linear"])
        self.tonemap.currentTextChanged.connect(self.apply_look)
        self.exposure = QtWidgets.QSlider(Qt.Orientation.Horizontal)
        self.exposure.setRange(-30, 30)  # tenths of a stop
        self.exposure.valueChanged.connect(self.apply_look)

        panel = QtWidgets.QWidget()
        form = QtWidgets.QFormLayout(panel)
        form.addRow("Spin", self.spin)
        form.addRow("Tone mapping", self.tonemap)
        form.addRow("Exposure", self.exposure)
        form.addRow(self.overview)
        self.addWidget(panel)
        self.addWidget(self.view)
        self.resize(780, 440)
        self.setSizes([240, 540])

        self.scene = self.view.main.load_scene(path) if path else self.view.main.create_scene()
        if not path:
            self.add_rings()
        self.apply_look()
        self.view.show_scene(self.scene)
        if (bounds := self.scene.bounds) is not None:
            self.overview.show_scene(self.scene, vitrail.Camera.framing(bounds, 0.7, direction=(0, -1, -0.2)))
        self.view.main.push_layer(Spin(self))

    def add_rings(self) -> None:
        for index, color in enumerate([(0.9, 0.6, 0.2), (0.1, 0.3, 0.8), (0.8, 0.1, 0.1)]):
            radius, tilt = 1 - 0.25 * index, trimesh.transformations.rotation_matrix(index, (1, 1, 0))
            ring = trimesh.creation.torus(radius, 0.1, 96, 32)
            outward = ring.vertices * (1, 1, 0)
            normals = (ring.vertices - radius * outward / np.linalg.norm(outward, axis=1, keepdims=True)) / 0.1
            self.scene.add_mesh(ring.vertices, ring.faces, normals=normals, transform=tilt, base_color=color)

    def apply_look(self) -> None:
        tonemap, exposure = self.tonemap.currentData(Qt.ItemDataRole.DisplayRole), 2 ** (self.exposure.value() / 10)
        self.scene.set_environment(background=(0.15, 0.16, 0.18), tonemap=tonemap, exposure=exposure)
        self.view.redraw()


class Spin(vitrail.Layer):
    def __init__(self, window: Window) -> None:
        self.window = window

    def on_update(self, timestep: vitrail.Timestep) -> None:
        if self.window.spin.isChecked():
            turn = trimesh.transformations.rotation_matrix(timestep, (0, 1, 0))
            for node in self.window.scene.roots:
                node.transform = turn @ node.transform


if __name__ == "__main__":
    application = QtWidgets.QApplication(sys.argv)
    window = Window(sys.argv[1] if len(sys.argv) > 1 else None)
    window.view.quit_requested.connect(application.exit)
    window.spin.setChecked(True)
    window.show()
    sys.exit(application.exec())
