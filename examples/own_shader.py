"""Lanterns over the sea at dusk, in three shaders of one's own. Edit one in `shaders/` while it runs, and save it.

vitrail --script examples/own_shader.py
"""

from pathlib import Path

import numpy as np

import vitrail

SHADERS = Path(__file__).parent / "shaders"
LANTERNS = 40
SUN = vitrail.Camera.look_at((-0.40, 0.13, -0.907), (0, 0, 0)).transform  # a light shines along its -Z, too


def sea_arrays(side: int = 96) -> tuple[np.ndarray, np.ndarray]:
    """A grid that is fine in the middle and reaches the horizon."""
    z, x = 1.5 * np.sinh(np.mgrid[-6.5 : 6.5 : side * 1j, -6.5 : 6.5 : side * 1j].reshape(2, -1))
    corners = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return np.column_stack((x, 0 * x, z)), (corners + np.array((0, side, 1, 1, side, side + 1))).ravel()


class Dusk(vitrail.Layer):
    def on_attach(self) -> None:
        server = self.main.rendering_server
        self.main.assets.hot_reload = True
        self.renderer, self.library = vitrail.Renderer(self.main), vitrail.ShaderLibrary(self.main)
        self.sky = server.material_create(shader=self.library.load(SHADERS / "sky.glsl"))
        self.water = server.material_create(shader=self.library.load(SHADERS / "sea.glsl"), cull_margin=1)
        glow = self.library.load(SHADERS / "lantern.glsl")
        self.glow = server.material_create(shader=glow, blend_mode="add")

        self.square, self.sea = server.mesh_create(), server.mesh_create()
        corners = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
        server.mesh_add_surface_from_arrays(self.square, corners, primitive="triangle_fan")
        server.mesh_add_surface_from_arrays(self.sea, *sea_arrays())
        self.sun = server.directional_light_create(color=(1, 0.5, 0.2), intensity=0.25)
        self.flame = server.omni_light_create(color=(1, 0.4, 0.1), intensity=1.5, range=9)
        self.environment = server.environment_create()
        server.environment_set_tonemap(self.environment, "neutral")

        random = np.random.default_rng(3)
        self.places = random.uniform((-12, 0.9, -26), (14, 4.5, 0), (LANTERNS, 3))
        self.looks = np.zeros((LANTERNS, 4, 4))
        self.looks[:, :, 0] = random.uniform((0.9, 0.25, 0.04, 0), (1, 0.5, 0.12, 2 * np.pi), (LANTERNS, 4))

    def on_render(self) -> None:
        transforms = np.tile(np.eye(4), (LANTERNS, 1, 1))
        transforms[:, :3, 3] = self.places + 0.3 * np.sin(0.5 * self.main.time.elapsed + self.places[:, ::-1])
        camera = vitrail.Camera.look_at((0, 2.2, 8), (0, 1.6, 0), near=0.5, far=1000)
        with self.renderer.begin_scene(camera, self.environment, [(self.sun, SUN), (self.flame, transforms)]):
            self.renderer.submit(self.square, self.sky)
            self.renderer.submit(self.sea, self.water)
            self.renderer.submit(self.square, self.glow, transforms, user_matrix=self.looks)

    def on_detach(self) -> None:
        made = self.sky, self.water, self.glow, self.square, self.sea, self.sun, self.flame, self.environment
        self.main.rendering_server.free_rids(made)
        self.library.free()


def setup(main: vitrail.Main) -> None:
    main.push_layer(Dusk())
