"""The demo's scene. The floor is at y = 0, and the window is in the wall at z = 0."""

import numpy as np

from ...core.arrays import F64
from ...core.camera import Camera
from ...core.clocks import Timestep
from ...scene.layers import Layer
from ...scene.node import NodeArray
from ...scene.scene import Scene
from . import glass
from .glass import Pane
from .shapes import Shape, circle, in_space, lathe, placed, plate, pointed_arch, rectangle, sphere, tube

ROSE_CENTRE, ROSE_RADIUS = np.array((0.0, 4.45, 0.0)), 3.3
SUNBEAM = np.array((-2.5, -4.45, 5.2))  # from the middle of the rose to the floor
FLOOR_SIZE = 22.0
ORRERY = np.array((3.7, 2.0, 6.0))

STONE = {"base_color": (0.42, 0.37, 0.32, 1), "roughness": 0.7}
GOLD = {"base_color": (1.0, 0.72, 0.3, 1), "metallic": 1.0, "roughness": 0.25}
GLASS = {"transmission": 1.0, "thickness": 0.7, "ior": 1.5, "roughness": 0.02}
JEWELS = (glass.RUBY, glass.AZURE, glass.GOLD)
JEWELS_OF_A_COLOR = 12

_MIRROR = np.diag((1.0, -1.0, 1.0, 1.0))


class Chapel(Layer):
    def on_attach(self) -> None:
        self._scene = scene = self.main.create_scene()
        _add_windows(scene)
        _add_architecture(scene)
        _add_floor(scene)
        _add_lights(scene)
        self._orrery = Orrery(scene)

        server = self.main.rendering_server
        self._sky = server.sky_create(_panorama(), label="chapel")
        camera = Camera.look_at((0, 2.3, 14), (0, 2.85, 0), fov_y=44)
        self.main.show_scene(scene, camera, environment=self._sky, background=(0.0, 0.0, 0.0))
        server.environment_set_glow(scene.environment, True, intensity=0.6, threshold=0.5)

    def on_update(self, timestep: Timestep) -> None:
        self._orrery.advance(timestep)

    def on_detach(self) -> None:
        self._scene.free()
        self.main.rendering_server.free_rid(self._sky)


class Orrery:
    """Gold rings that turn about a glass globe, circled by jewels. One assignment moves all of it."""

    def __init__(self, scene: Scene) -> None:
        self._time = 0.0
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
        self._pose()

    def advance(self, delta: float) -> None:
        self._time += delta
        self._pose()

    def _pose(self) -> None:
        time, order = self._time, np.arange(3)
        rings = placed(ORRERY, ("x", order * (0.9 + 0.35 * time)), ("y", 0.5 + order + 0.3 * time), scale=self._radii)
        # Each colour is a comet on a tilted path, with a light at its head.
        behind = np.linspace(0, 1, JEWELS_OF_A_COLOR)
        angles = 0.7 * time + order[:, None] * 2.1 - 1.7 * behind
        path = in_space(1.45 * np.exp(1j * angles), 0.55 * np.sin(angles + order[:, None] * 2.6))[..., [0, 2, 1]]
        jewels = placed(ORRERY + path, ("y", 3 * angles), scale=1.25 - behind)
        self._nodes.transforms = np.concatenate((rings, jewels.reshape(-1, 4, 4), jewels[:, 0]))


def _add(scene: Scene, shape: Shape, transforms: F64, **material: object) -> NodeArray:
    """Instances of one mesh."""
    first = scene.add_mesh(
        shape.positions,
        shape.triangles,
        normals=shape.normals,
        uvs=shape.uvs,
        transform=transforms[0],
        **material,  # pyright: ignore[reportArgumentType]
    )
    if len(transforms) > 1:
        scene.add_copies(first, transforms[1:])
    return scene.nodes[first.index :]


def _with_reflections(transforms: F64) -> F64:
    """The floor is translucent, and what seems to be reflected in it stands upside down beneath."""
    return np.concatenate((transforms, _MIRROR @ transforms))


def _add_windows(scene: Scene) -> None:
    for pane in glass.ROSE:
        centres = ROSE_CENTRE + in_space(1j * ROSE_RADIUS * pane.distance * np.exp(1j * pane.angles), 0.03)
        _add_pane(scene, pane, placed(centres, ("z", pane.angles), scale=ROSE_RADIUS))
    across = np.array((-6.55, -5.25, 5.25, 6.55))
    _add_pane(scene, glass.LANCET, placed(in_space(across + 3.5j, 0.03), scale=ROSE_RADIUS))
    roundels = (across[:, None] + 1j * np.linspace(2.0, 4.65, 4)).ravel()
    _add_pane(scene, glass.ROUNDEL, placed(in_space(roundels, 0.05), scale=ROSE_RADIUS), moulding=0.006)


def _add_pane(scene: Scene, pane: Pane, transforms: F64, moulding: float = 0.015) -> None:
    picture = pane.picture(420).astype(np.float32)
    glowing = {"unlit": True, "base_color": (1.9, 1.9, 1.9, 1), "base_color_map": picture}
    _add(scene, plate(pane.outline), _with_reflections(transforms), **glowing)
    _add(scene, tube(pane.outline, moulding, 5), transforms, **STONE)


def _add_architecture(scene: Scene) -> None:
    _add(scene, rectangle(FLOOR_SIZE, 13), placed([(0, 6.5, 0)]), **STONE, base_color_map=_masonry())
    rims = placed(ROSE_CENTRE, scale=ROSE_RADIUS * np.array((1.015, 1.085)))
    _add(scene, tube(circle(72), 0.028), rims, **STONE)

    feet = np.array([(side * x, 0, z) for side in (-1, 1) for x, z in ((4.2, 0.15), (7.2, 3.6))])
    pier = [0.46, 0.46 + 0.3j, 0.44 + 0.33j, 0.33 + 0.42j, 0.36 + 0.5j, 0.26 + 0.6j, 0.25 + 0.7j, 0.25 + 6.2j]
    pier += [0.26 + 6.3j, 0.32 + 6.36j, 0.27 + 6.45j, 0.44 + 6.85j, 0.46 + 7j, 7j]
    _add(scene, lathe(pier, 16), placed(feet), **STONE)
    _add(scene, tube(pointed_arch(8.4, 0.1, 16), 0.2, 8), placed([(0, 6.9, 0.15)]), **STONE)
    _add(scene, tube(pointed_arch(2.75, 5.1), 0.08), placed([(-5.9, 0, 0.03), (5.9, 0, 0.03)]), **STONE)

    balls = [((-4.3, 6.3), 0.55, {"metallic": 1.0, "roughness": 0.08}), ((-3.2, 7.6), 0.3, GOLD)]
    for (x, z), radius, material in balls:
        _add(scene, sphere(radius), _with_reflections(placed([(x, radius, z)])), **material)


def _add_floor(scene: Scene) -> None:
    """Lights have no pictures of their own, so the colours that the sunbeam brings are painted where it lands."""
    half = FLOOR_SIZE / 2
    ground = glass.grid(-half + 0j, half + FLOOR_SIZE * 1j, 32)  # x + z * 1j
    diagonal = ground * (0.5 + 0.5j)
    tiles = np.where((np.floor(diagonal.real) + np.floor(diagonal.imag)) % 2, 0.05, 0.11)[..., None]
    along = ground.imag / SUNBEAM[2]
    on_wall = ground.real - along * SUNBEAM[0] + 1j * (-along * SUNBEAM[1] - ROSE_CENTRE[1])
    picture = (tiles + 0.9 * glass.rose_color(on_wall / ROSE_RADIUS)).clip(0, 1).astype(np.float32)
    marble = {"base_color": (1, 1, 1, 0.86), "base_color_map": picture, "roughness": 0.3, "alpha_mode": "blend"}
    _add(scene, rectangle(FLOOR_SIZE, FLOOR_SIZE), placed([(0, 0, half)], ("x", -np.pi / 2)), **marble)


def _add_lights(scene: Scene) -> None:
    sun = Camera.look_at(ROSE_CENTRE + np.array((0, 1, 0.6)), ROSE_CENTRE + SUNBEAM).transform
    cone = {"spot_inner_angle": 22.0, "spot_outer_angle": 42.0}
    scene.add_light("spot", transform=sun, color=glass.PEARL, intensity=260.0, range=20.0, shadow=True, **cone)
    # What the windows spill on the stone around them.
    for position, color, intensity in (
        ((0, 4.45, 2.2), (1.0, 0.55, 0.4), 16.0),
        ((-5.9, 3.2, 1.8), (0.2, 0.35, 1.0), 14.0),
        ((5.9, 3.2, 1.8), (0.2, 0.35, 1.0), 14.0),
    ):
        scene.add_light("omni", transform=placed(position), color=color, intensity=intensity, range=7.0)


def _masonry() -> F64:
    texels = glass.grid(13j, FLOOR_SIZE + 0j, 24)
    course = np.floor(texels.imag * 2)
    along = texels.real + course * 0.5
    tones = np.random.default_rng(1).uniform(0.3, 0.48, 97)[(np.floor(along) * 7 + course * 23).astype(int) % 97]
    return np.where((along % 1 < 1 / 24) | (texels.imag * 2 % 1 < 1 / 12), 0.14, tones)


def _panorama() -> F64:
    """What metal and glass reflect: the rose ahead, another over the door behind, and dusk between."""
    angles = glass.grid(-np.pi + 0.5j * np.pi, np.pi - 0.5j * np.pi, 128 / np.pi)  # longitude + latitude * 1j
    dusk = np.array((0.035, 0.035, 0.07)) * (1.2 + np.sin(angles.imag))[..., None]
    ahead, behind = ((angles - centre) / 0.62 for centre in (-np.pi / 2 + 0.45j, np.pi / 2 + 0.6j))
    return dusk + 4 * glass.rose_color(ahead) + 3 * (glass.rose_color(behind) + 0.12 * (abs(behind) < 1)[..., None])
