"""A small game in three layers: steer a golden ball through a field of pillars that ripple around it.

    vitrail --script examples/layers.py

W A S D steer, Space jumps, P pauses and Escape quits. With `--fixed-fps 60`, every run draws the same frames.
"""

import numpy as np
import trimesh

import vitrail

SIDE, SPACING = 31, 0.4  # of the field of pillars
RADIUS, GRAVITY, BOUNCE = 0.6, 9.81, 4.0


def add_shape(scene: "vitrail.Scene", shape: trimesh.Trimesh, *, smooth: bool, **material: object) -> "vitrail.Node":
    normals = shape.vertex_normals if smooth else None
    return scene.add_mesh(shape.vertices, shape.faces, normals=normals, **material)  # pyright: ignore[reportArgumentType]


class Ball(vitrail.Layer):
    """Moves in fixed steps, so it bounces alike at every frame rate, and is drawn between the last two."""

    def __init__(self, scene: "vitrail.Scene") -> None:
        gold = {"base_color": (1.0, 0.72, 0.3, 1), "metallic": 1.0, "roughness": 0.25}
        self.node = add_shape(scene, trimesh.creation.icosphere(radius=RADIUS), smooth=True, **gold)
        self.position = self.previous = np.array((-2.0, 2.5, 0.0))
        self.velocity = np.array((1.2, 0.0, 0.7))

    def on_fixed_update(self, timestep: vitrail.Timestep) -> None:
        keys = self.main.input
        self.velocity += np.array((6 * keys.get_axis("a", "d"), -GRAVITY, 6 * keys.get_axis("w", "s"))) * timestep
        if keys.is_key_just_pressed("space"):
            self.velocity[1] = 1.5 * BOUNCE
        if self.position[1] < RADIUS:
            self.velocity[1] = max(self.velocity[1], BOUNCE)
        leaving = (abs(self.position) > SIDE * SPACING / 2 - RADIUS) & (self.position * self.velocity > 0)
        self.velocity[leaving] *= -1
        self.previous, self.position = self.position, self.position + self.velocity * timestep

    def on_update(self, timestep: vitrail.Timestep) -> None:
        self.node.position = self.previous + (self.position - self.previous) * self.main.time.interpolation_fraction


class Field(vitrail.Layer):
    """Nearly a thousand pillars, moved by one assignment."""

    def __init__(self, scene: "vitrail.Scene", ball: Ball) -> None:
        self.ball = ball
        self.transforms = np.tile(np.eye(4), (SIDE**2, 1, 1))
        self.transforms[:, [0, 2], 3] = (np.indices((SIDE, SIDE)).reshape(2, -1).T - SIDE // 2) * SPACING
        box = trimesh.creation.box((0.85 * SPACING, 2, 0.85 * SPACING))
        pillar = add_shape(scene, box, smooth=False, base_color=(0.03, 0.2, 0.55, 1), roughness=0.4)
        self.pillars = scene.add_copies(pillar, self.transforms)
        pillar.visible = False

    def on_update(self, timestep: vitrail.Timestep) -> None:
        distance = np.linalg.norm((self.transforms[:, :3, 3] - self.ball.node.position)[:, [0, 2]], axis=1)
        self.transforms[:, 1, 3] = 0.3 * np.tanh(distance) * np.sin(2 * distance - 4 * self.main.time.elapsed) - 1
        self.pillars.transforms = self.transforms


class Controls(vitrail.Layer):
    """As an overlay, it is the first to see each event."""

    def on_event(self, event: vitrail.Event) -> bool:
        match event:
            case vitrail.InputEventKey(keycode=vitrail.Key.ESCAPE, pressed=True):
                self.main.quit()
            case vitrail.InputEventKey(keycode=vitrail.Key.P, pressed=True, echo=False):
                self.main.time.scale = 0 if self.main.time.scale else 1
            case _:
                return False
        return True


def setup(main: vitrail.Main) -> None:
    scene = main.create_scene()
    ball = main.push_layer(Ball(scene))
    main.push_layer(Field(scene, ball))
    main.push_overlay(Controls())
    main.show_scene(scene, vitrail.Camera.look_at((0, 7, 12), (0, -0.5, 0)), background=(0.06, 0.07, 0.1))
