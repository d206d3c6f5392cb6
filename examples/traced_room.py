"""A room that the sun enters by one window. Compare it with and without traced light.

vitrail --script examples/traced_room.py --samples 64
"""

import vitrail

PLASTER = {"base_color": (0.8, 0.78, 0.72)}
WALLS = [  # size, position and material
    ((6, 0.2, 9), (0, -0.1, 1.5), {"base_color": (0.55, 0.4, 0.27), "roughness": 0.35}),
    ((6, 0.2, 9), (0, 3.1, 1.5), PLASTER),
    ((6, 3, 0.2), (0, 1.5, -2.1), PLASTER),
    ((6, 3, 0.2), (0, 1.5, 6.1), PLASTER),
    ((0.2, 3, 9), (-2.6, 1.5, 1.5), {"base_color": (0.1, 0.35, 0.45)}),
    ((0.2, 0.6, 9), (2.6, 0.3, 1.5), PLASTER),
    ((0.2, 0.3, 9), (2.6, 2.85, 1.5), PLASTER),
    ((0.2, 3, 4), (2.6, 1.5, 4.0), PLASTER),
    *(((0.2, 3, 0.12), (2.6, 1.5, z), PLASTER) for z in (-1.95, -0.65, 0.65)),
]


def setup(main: vitrail.Main) -> None:
    scene = main.create_scene()
    for size, position, material in WALLS:
        scene.add_box(size, **material).position = position
    scene.add_box((0.9, 1.5, 0.9), base_color=(0.8, 0.12, 0.06)).position = (-1.3, 0.75, -0.9)
    scene.add_sphere(0.6, base_color=(0.95, 0.95, 0.95), metallic=1, roughness=0).position = (0.25, 0.6, -0.7)
    scene.add_sphere(0.4, transmission=1, thickness=0.8, roughness=0).position = (-0.55, 0.4, 1.0)
    scene.add_cone(0.35, 0.9, base_color=(1, 0.75, 0.3), metallic=1, roughness=0.35).position = (1.3, 0.45, 0.5)
    lamp = scene.add_sphere(0.16, base_color=(0, 0, 0), emissive=(1, 0.7, 0.35), emissive_strength=25)
    lamp.position = (-1.3, 1.66, -0.9)
    scene.add_light("directional", color=(1, 0.93, 0.8), intensity=6, shadow=True).look_at((-1, -0.75, -0.25))
    scene.set_environment(vitrail.ProceduralSky(), background="environment", environment_strength=2)
    main.show_scene(scene, vitrail.Camera.look_at((-0.3, 1.4, 4.4), (0, 1.0, 0), fov_y=42))
