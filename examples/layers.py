"""A small game in four layers: steer a golden ball through a field of pillars that ripple around it.

    vitrail --script examples/layers.py

W A S D steer, Space jumps, P pauses and Escape quits. With `--fixed-fps 60`, every run draws the same frames.
"""

import numpy as np
import trimesh

import vitrail

SIDE, SPACING = 31, 0.4  # of the field of pillars
RADIUS, GRAVITY, BOUNCE = 0.6, 9.81, 4.0
TRAIL = 180  # fixed steps


class Ball(vitrail.Layer):
    """Moves in fixed steps, so it bounces alike at every frame rate, and is drawn between the last two."""

    def __init__(self, scene: "vitrail.Scene") -> None:
        sphere, gold = trimesh.creation.icosphere(), (1.0, 0.72, 0.3)
        self.node = scene.add_mesh(
            RADIUS * sphere.vertices, sphere.faces, normals=sphere.vertices, base_color=gold, metallic=1, roughness=0.25
        )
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
        pillar = scene.add_mesh(box.vertices, box.faces, base_color=(0.03, 0.2, 0.55, 1), roughness=0.4)
        self.pillars = scene.add_copies(pillar, self.transforms)
        pillar.visible = False

    def on_update(self, timestep: vitrail.Timestep) -> None:
        distance = np.linalg.norm((self.transforms[:, :3, 3] - self.ball.node.position)[:, [0, 2]], axis=1)
        self.transforms[:, 1, 3] = 0.3 * np.tanh(distance) * np.sin(2 * distance - 4 * self.main.time.elapsed) - 1
        self.pillars.transforms = self.transforms


class Map(vitrail.Layer):
    """The ball's trail from above, drawn anew in each frame over a corner of the picture."""

    def __init__(self, ball: Ball) -> None:
        self.ball = ball
        self.trail = np.tile(np.diag((0.25, 0.25, 1, 1)), (TRAIL, 1, 1))
        self.trail[:, :2, 3] = ball.position[[0, 2]] * (1, -1)

    def on_attach(self) -> None:
        server = self.main.rendering_server
        self.renderer = vitrail.Renderer(self.main)
        self.disc, self.paint = server.mesh_create(), server.material_create(unlit=True, blend_mode="mix")
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        rim = np.column_stack((np.cos(angles), np.sin(angles), 0 * angles))
        server.mesh_add_surface_from_arrays(self.disc, rim, primitive="triangle_fan", material=self.paint)

    def on_fixed_update(self, timestep: vitrail.Timestep) -> None:
        self.trail = np.roll(self.trail, -1, axis=0)
        self.trail[-1, :2, 3] = self.ball.position[[0, 2]] * (1, -1)

    def on_render(self) -> None:
        side, reach = max(self.main.display_server.window_get_size()[1] // 4, 1), 0.72 * SIDE * SPACING
        fading = np.linspace((1, 0.3, 0.05, 0), (1, 0.72, 0.3, 1), TRAIL)
        self.renderer.set_viewport(side // 8, side // 8, side, side)
        with self.renderer.begin_scene(vitrail.Camera.from_bounds(-reach, reach, -reach, reach)):
            self.renderer.submit(self.disc, None, np.diag((reach, reach, 1, 1)), color=(0, 0, 0, 0.7))
            self.renderer.submit(self.disc, None, self.trail, color=fading)

    def on_detach(self) -> None:
        self.main.rendering_server.free_rids([self.disc, self.paint])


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
    main.push_overlay(Map(ball))
    main.push_overlay(Controls())
    main.show_scene(scene, vitrail.Camera.look_at((0, 7, 12), (0, -0.5, 0)), background=(0.06, 0.07, 0.1))
