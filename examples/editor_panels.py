"""The editor with two additions: a panel that arranges a scene, and a view from above that measures it.

vitrail --script examples/editor_panels.py
"""

import numpy as np
import trimesh
from imgui_bundle import imgui

import vitrail

FINISHES = {
    "Gold": {"base_color": (1.0, 0.72, 0.3), "metallic": 1, "roughness": 0.22},
    "Lacquer": {"base_color": (0.6, 0.02, 0.03), "roughness": 0.5, "clearcoat": 1},
    "Glass": {"transmission": 1, "thickness": 0.8, "roughness": 0.03, "base_color": (0.6, 0.9, 1)},
    "Velvet": {"base_color": (0.02, 0.03, 0.2), "sheen_color": (0.3, 0.4, 1), "sheen_roughness": 0.4},
    "Jade": {"base_color": (0.05, 0.45, 0.25), "roughness": 0.3},
    "Soap film": {"base_color": (0.6, 0.6, 0.6), "metallic": 1, "roughness": 0.15, "iridescence": 1},
}


class Arrangement(vitrail.Panel):
    def __init__(self, stands: vitrail.NodeArray) -> None:
        super().__init__("Arrangement")
        self.stands, self.radius = stands, 1.6
        self.arrange()

    def on_draw(self) -> None:
        changed, self.radius = imgui.slider_float("Radius", self.radius, 1, 4)
        if changed:
            self.arrange()

    def arrange(self) -> None:
        angles = np.linspace(0, 2 * np.pi, len(self.stands), endpoint=False)
        transforms = self.stands.transforms.copy()
        transforms[:, 0, 3], transforms[:, 2, 3] = self.radius * np.sin(angles), self.radius * np.cos(angles)
        self.stands.transforms = transforms


class Plan(vitrail.View):
    def __init__(self, main: vitrail.Main, scene: vitrail.Scene, stands: vitrail.NodeArray) -> None:
        above = vitrail.Camera.look_at((0, 9, 0), (0, 0, 0)).transform
        super().__init__(main, "Plan", scene, vitrail.Camera.orthographic(above, height=6))
        self.stands = stands

    def on_pass(self, context: vitrail.PassContext) -> None:
        places = self.stands.world_transforms[:, :3, 3]
        context.lines(np.stack((places, np.roll(places, 1, axis=0)), axis=1), (1, 0.6, 0.2), width=2)

    def on_overlay(self) -> None:
        first, second = self.stands.world_transforms[:2, :3, 3]
        self.caption(f"{np.linalg.norm(first - second):.2f} m between neighbours")


def setup(main: vitrail.Main) -> None:
    scene, ball, foot = main.create_scene(), trimesh.creation.icosphere(4), trimesh.creation.cylinder(0.4, 0.16, 48)
    stands = [scene.add_node(name) for name in FINISHES]
    for stand, finish in zip(stands, FINISHES.values(), strict=True):
        plinth = {"base_color": (0.03, 0.03, 0.035), "roughness": 0.45}
        scene.add_mesh(foot.vertices[:, [1, 2, 0]] + (0, 0.08, 0), foot.faces, name="Plinth", parent=stand, **plinth)
        made = scene.add_mesh(ball.vertices / 2, ball.faces, normals=ball.vertices, name="Ball", parent=stand, **finish)
        made.position = 0, 0.64, 0
    aim = vitrail.Camera.look_at((-1.5, 2, 1), (0, 0.5, 0)).transform
    scene.add_light("spot", name="Key light", transform=aim, intensity=25, range=6, color=(1, 0.85, 0.7))
    main.show_scene(scene, background=(0.19, 0.2, 0.23))

    nodes = scene.nodes[[stand.index for stand in stands]]
    vitrail.Editor.of(main).panels += Arrangement(nodes), Plan(main, scene, nodes)
