"""The demo's scene. The floor is at y = 0, and the window is in the wall at z = 0."""

import numpy as np

from ...core.arrays import F64
from ...core.camera import Camera
from ...core.clocks import Timestep
from ...scene.application.layers import Layer
from ...scene.nodes.node_array import NodeArray
from ...scene.scene import Scene
from . import glass, surfaces
from .glass import Pane
from .shapes import Shape, circle, in_space, lathe, placed, plate, pointed_arch, rectangle, ribbons, sphere, tube

EYE = np.array((0.0, 2.3, 14.0))
ROSE_CENTRE, ROSE_RADIUS = np.array((0.0, 4.45, 0.0)), 3.3
SUNBEAM = np.array((-1.9, -4.45, 4.6))  # from the middle of the rose to the floor
FLOOR_SIZE = 22.0
ORRERY = np.array((3.7, 2.0, 6.0))

STONE = {"base_color": (0.36, 0.31, 0.27, 1), "roughness": 0.7}
GOLD = {"base_color": (1.0, 0.72, 0.3, 1), "metallic": 1.0, "roughness": 0.25}
GLASS = {"transmission": 1.0, "thickness": 0.7, "ior": 1.5, "roughness": 0.02}
FLAME = (1.0, 0.45, 0.12)
JEWELS = (glass.RUBY, glass.AZURE, glass.GOLD)
JEWELS_OF_A_COLOR = 12

_MIRROR = np.diag((1.0, -1.0, 1.0, 1.0))


class Chapel(Layer):
    def on_attach(self) -> None:
        self._scene = scene = self.main.create_scene()
        _add_windows(scene)
        _add_architecture(scene)
        _add_floor(scene)
        _add_balls(scene)
        _add_sunbeam(scene)
        _add_window_light(scene)
        self._moving = Orrery(scene), Candles(scene)

        server = self.main.rendering_server
        self._sky = server.sky_create(surfaces.panorama(), label="chapel")
        camera = Camera.look_at(EYE, (0, 2.6, 0), fov_y=45)
        self.main.show_scene(scene, camera, environment=self._sky, background=(0.0, 0.0, 0.0))
        server.environment_set_glow(scene.environment, True, intensity=0.45, threshold=0.7)

    def on_update(self, timestep: Timestep) -> None:
        for part in self._moving:
            part.pose(self.main.time.elapsed)

    def on_detach(self) -> None:
        self._scene.free()
        self.main.rendering_server.free_rid(self._sky)


class Orrery:
    """Gold rings that turn about a glass globe, circled by jewels. One assignment moves all of it."""

    def __init__(self, scene: Scene) -> None:
        foot = ORRERY * (1, 0, 1)
        stem = [0.62, 0.62 + 0.1j, 0.3 + 0.18j, 0.12 + 0.34j, 0.08 + 0.55j, 0.17 + 0.66j, 0.07 + 0.78j, 0.05 + 1.0j]
        _add(scene, lathe(stem), _with_reflections(placed([foot])), **GOLD)
        _add(scene, sphere(0.52), placed([ORRERY]), **GLASS)

        self._radii = np.array((1.0, 0.87, 0.74))
        parts = [_add(scene, tube(circle(56), 0.038, 8), placed(np.zeros((3, 3))), **GOLD)]
        jewel = lathe([-0.1j, 0.055, 0.1j], 4, smooth=False)
        for color in JEWELS:
            shine = {"base_color": (*color, 1), "roughness": 0.2, "emissive": color, "emissive_strength": 4.0}
            parts.append(_add(scene, jewel, placed(np.zeros((JEWELS_OF_A_COLOR, 3))), **shine))
        lights = [scene.add_light("omni", color=color, intensity=14.0, range=5.0).index for color in JEWELS]
        self._nodes = scene.nodes[np.concatenate([*(part.indices for part in parts), lights])]
        self.pose(0.0)

    def pose(self, time: float) -> None:
        order = np.arange(3)
        rings = placed(ORRERY, ("x", order * (0.9 + 0.35 * time)), ("y", 0.5 + order + 0.3 * time), scale=self._radii)
        # Each colour is a comet on a tilted path, with a light at its head.
        behind = np.linspace(0, 1, JEWELS_OF_A_COLOR)
        angles = 0.7 * time + order[:, None] * 2.1 - 1.7 * behind
        path = in_space(1.45 * np.exp(1j * angles), 0.55 * np.sin(angles + order[:, None] * 2.6))[..., [0, 2, 1]]
        jewels = placed(ORRERY + path, ("y", 3 * angles), scale=1.25 - behind)
        self._nodes.transforms = np.concatenate((rings, jewels.reshape(-1, 4, 4), jewels[:, 0]))


class Candles:
    """Clusters along the wall. Each flame is a light of its own, and one call makes them all flicker."""

    def __init__(self, scene: Scene) -> None:
        random = np.random.default_rng(5)
        clusters = np.repeat((-6.3, -5.3, -3.1, -2.2, 2.2, 3.1, 5.3, 6.3), 4)
        count = len(clusters)
        across = clusters + np.tile((-0.3, -0.1, 0.1, 0.3), count // 4) + random.uniform(-0.04, 0.04, count)
        feet = np.column_stack((across, np.zeros(count), random.uniform(0.5, 1.1, count)))
        heights = random.uniform(0.2, 0.7, count)
        candles, flames = placed(feet), placed(feet + heights[:, None] * (0, 1, 0))
        candles[:, 1, 1] = heights
        wax = {"base_color": (0.9, 0.8, 0.6, 1), "emissive": FLAME, "emissive_strength": 0.35}
        _add(scene, lathe([0.045, 0.045 + 1j, 1j], 8), _with_reflections(candles), **wax)
        flame = lathe([0.01j, 0.022 + 0.04j, 0.016 + 0.08j, 0.15j], 6)
        _add(scene, flame, _with_reflections(flames), **_glowing(np.array([[(14, 7, 2)]])))

        above = flames @ placed((0, 0.1, 0))
        lights = [scene.add_light("omni", transform=place, color=FLAME, range=2.2).light for place in above]
        self._lights = np.array(lights)
        self._server, self._rates = scene.server, random.uniform(5, 13, (2, count))
        self.pose(0.0)

    def pose(self, time: float) -> None:
        self._server.lights_set_param(self._lights, "intensity", 0.42 + 0.06 * np.sin(self._rates * time).sum(axis=0))


def _add(scene: Scene, shape: Shape, transforms: F64, **material: object) -> NodeArray:
    """Instances of one mesh."""
    first = scene.add_mesh(
        shape.positions,
        shape.triangles,
        normals=shape.normals,
        uvs=shape.uvs,
        colors=shape.colors,
        transform=transforms[0],
        **material,  # pyright: ignore[reportArgumentType]
    )
    if len(transforms) > 1:
        scene.add_copies(first, transforms[1:])
    return scene.nodes[first.index :]


def _with_reflections(transforms: F64) -> F64:
    """The floor is translucent, and what seems to be reflected in it stands upside down beneath."""
    return np.concatenate((transforms, _MIRROR @ transforms))


def _centres(pane: Pane) -> F64:
    return ROSE_CENTRE + in_space(1j * ROSE_RADIUS * pane.distance * np.exp(1j * pane.angles), 0.03)


def _add_windows(scene: Scene) -> None:
    for pane in glass.ROSE:
        _add_pane(scene, pane, placed(_centres(pane), ("z", pane.angles), scale=ROSE_RADIUS))
    across = np.array((-6.55, -5.25, 5.25, 6.55))
    _add_pane(scene, glass.LANCET, placed(in_space(across + 3.5j, 0.03), scale=ROSE_RADIUS))
    roundels = (across[:, None] + 1j * np.linspace(2.0, 4.65, 4)).ravel()
    _add_pane(scene, glass.ROUNDEL, placed(in_space(roundels, 0.05), scale=ROSE_RADIUS), moulding=0.006)


def _glowing(light: F64) -> dict[str, object]:
    """An unlit material. Unlike a base colour, a map of floats may be brighter than white."""
    return {"unlit": True, "base_color_map": light.astype(np.float32)}


def _add_pane(scene: Scene, pane: Pane, transforms: F64, moulding: float = 0.015) -> None:
    glowing = _glowing(1.9 * pane.picture(420))
    _add(scene, plate(pane.outline), _with_reflections(transforms), **glowing)
    _add(scene, tube(pane.outline, moulding, 5), transforms, **STONE)


def _add_architecture(scene: Scene) -> None:
    color, normals = surfaces.masonry()
    wall = rectangle(FLOOR_SIZE, 13)
    wall = wall._replace(uvs=wall.positions[:, :2] * (1, -1) / surfaces.MASONRY_SIZE)
    _add(scene, wall, placed([(0, 6.5, 0)]), **STONE, base_color_map=color, normal_map=normals)
    rims = placed(ROSE_CENTRE, scale=ROSE_RADIUS * np.array((1.015, 1.085)))
    _add(scene, tube(circle(72), 0.028), rims, **STONE)

    # A pier is a bundle of shafts.
    feet = np.array([(side * x, 0, z) for side in (-1, 1) for x, z in ((4.2, 0.15), (7.2, 3.6))])
    shafts = feet[:, None] + in_space(0.19 * circle(6)[1:])[:, [0, 2, 1]]
    base = [0.52, 0.52 + 0.3j, 0.5 + 0.33j, 0.38 + 0.42j, 0.42 + 0.5j, 0.3 + 0.6j, 0.2 + 0.62j]
    capital = [0.2 + 6.2j, 0.31 + 6.3j, 0.37 + 6.36j, 0.32 + 6.45j, 0.47 + 6.85j, 0.5 + 7j, 7j]
    _add(scene, lathe([*base, *capital], 8, smooth=False), _with_reflections(placed(feet)), **STONE)
    _add(scene, lathe([0.1 + 0.5j, 0.1 + 6.3j], 8), _with_reflections(placed(shafts.reshape(-1, 3))), **STONE)
    _add(scene, tube(pointed_arch(8.4, 0.1, 16), 0.2, 8), placed([(0, 6.9, 0.15)]), **STONE)
    _add(scene, tube(pointed_arch(2.75, 5.1), 0.08), placed([(-5.9, 0, 0.03), (5.9, 0, 0.03)]), **STONE)


def _add_balls(scene: Scene) -> None:
    lacquer = {"base_color": (0.5, 0.01, 0.02, 1), "roughness": 0.4, "clearcoat": 1.0}
    silver = {"base_color": (0.95, 0.95, 0.95, 1), "metallic": 1.0, "roughness": 0.06}
    for x, z, radius, material in ((-4.4, 5.9, 0.62, silver), (-3.2, 6.6, 0.36, GOLD), (-4.3, 7.1, 0.26, lacquer)):
        _add(scene, sphere(radius), placed([(x, radius, z)]), **material)
        _add(scene, sphere(radius), placed([(x, -radius, z)]), **material | {"roughness": 0.8})  # its reflection


def _add_floor(scene: Scene) -> None:
    """Lights have no pictures of their own, so the colours that the sunbeam brings are painted where it lands."""
    ground = glass.grid(-FLOOR_SIZE / 2 * (1 + 1j), FLOOR_SIZE / 2 * (1 + 1j), 32)  # x + z * 1j
    along = ground.imag / SUNBEAM[2]
    on_wall = ground.real - along * SUNBEAM[0] + 1j * (-along * SUNBEAM[1] - ROSE_CENTRE[1])
    picture = surfaces.marble(ground)[..., None] + 0.9 * glass.rose_color(on_wall / ROSE_RADIUS)
    polish = {"base_color": (1, 1, 1, 0.84), "roughness": 0.2, "specular": 0.25, "alpha_mode": "blend"}
    level = placed([(0, 0, 0)], ("x", -np.pi / 2))
    _add(scene, rectangle(FLOOR_SIZE, FLOOR_SIZE), level, **polish, base_color_map=picture.astype(np.float32))


def _add_sunbeam(scene: Scene) -> None:
    """A spot light, and dust that shines in the ray of each pane."""
    sun = Camera.look_at(ROSE_CENTRE + np.array((0, 1, 0.6)), ROSE_CENTRE + SUNBEAM).transform
    scene.add_light(
        "spot",
        transform=sun,
        color=glass.PEARL,
        intensity=260.0,
        range=20.0,
        shadow=True,
        spot_inner_angle=22.0,
        spot_outer_angle=42.0,
    )

    panes = np.concatenate([_centres(pane) for pane in glass.ROSE[1:4]])
    share = np.linspace(0, 1, 6)[:, None]  # of the way to the floor
    paths = panes[:, None] + share * SUNBEAM * panes[:, None, 1:2] / ROSE_CENTRE[1]
    random = np.random.default_rng(3)
    tints = np.array((glass.AZURE, glass.PEARL, glass.GOLD, glass.AMBER))[random.integers(4, size=(len(panes), 1))]
    density = random.uniform(0.2, 1, (len(panes), 1, 1)) * 0.05 * np.sin(np.pi * share) ** 2
    across = np.cross(SUNBEAM, EYE - panes)
    across *= 0.22 / np.linalg.norm(across, axis=1, keepdims=True)
    rays = ribbons(paths, across, np.concatenate((tints.repeat(len(share), axis=1), density), axis=-1))
    _add(scene, rays, np.eye(4)[None], **_glowing(np.full((1, 1), 3)), alpha_mode="blend", double_sided=True)


def _add_window_light(scene: Scene) -> None:
    """What the windows spill on the stone around them."""
    for position, color, intensity in (
        ((0, 4.45, 1.6), (1.0, 0.6, 0.5), 12.0),
        ((-5.9, 3.6, 1.2), (0.15, 0.32, 1.0), 12.0),
        ((5.9, 3.6, 1.2), (0.15, 0.32, 1.0), 12.0),
    ):
        scene.add_light("omni", transform=placed(position), color=color, intensity=intensity, range=6.0)
