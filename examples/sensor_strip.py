"""What a camera in a robot's cell gives, side by side. It writes sensor_strip.png.

python examples/sensor_strip.py
"""

import numpy as np
from PIL import Image, ImageDraw

import vitrail

SIDE = 168
SIZE = SIDE, SIDE
PALETTE = np.vstack([(0, 0, 0), (0.2, 0.2, 0.25), np.random.default_rng(3).uniform(0.15, 1, (30, 3))])  # by id


def build_arm(scene: vitrail.Scene) -> list[vitrail.Node]:
    """Its joints, from the base to the wrist."""
    joints = [scene.add_node()]
    scene.add_cylinder(0.16, 0.24, parent=joints[0], base_color=(0.05, 0.05, 0.06)).position = (0, 0, 0.06)
    for start, length, radius, bend in (0.2, 0.6, 0.07, 15), (0.6, 0.5, 0.055, 80), (0.5, 0.16, 0.04, 75):
        joints.append(joint := scene.add_node(parent=joints[-1]))
        joint.position, joint.rotation_degrees = (0, 0, start), (0, bend, 0)
        link = scene.add_capsule(radius, length + radius, parent=joint, base_color=(0.9, 0.3, 0.02), roughness=0.4)
        link.position = (0, 0, length / 2)
        scene.add_sphere(1.4 * radius, parent=joint, metallic=1, roughness=0.3)
    for y in -0.05, 0.05:
        scene.add_box((0.04, 0.02, 0.16), parent=joints[-1], base_color=(0.05, 0.05, 0.06)).position = (0, y, 0.22)
    return joints


def as_image(colors: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(255 * colors.clip(0, 1)).astype(np.uint8))


with vitrail.Main.setup(["--headless"]) as main, main.create_scene(up="z") as scene:
    tiles = np.where((np.indices((256, 256)) // 16).sum(axis=0) % 2, 200, 160).astype(np.uint8)
    scene.add_plane((5, 5), base_color_map=np.dstack([tiles] * 3), roughness=0.8)
    joints = build_arm(scene)
    parts = [
        scene.add_box(0.22, base_color=(0.05, 0.25, 0.8)),
        scene.add_sphere(0.12, base_color=(0.8, 0.04, 0.04), roughness=0.3),
        scene.add_cone(0.11, 0.3, base_color=(0.1, 0.6, 0.15)),
    ]
    for part, position in zip(parts, [(0.7, 0, 0.11), (0.25, -0.5, 0.12), (0.85, -0.42, 0.15)], strict=True):
        part.position = position
    scene.set_environment(background=(0.1, 0.11, 0.14), shadows=True)
    camera = vitrail.Camera.look_at((0.85, -1.9, 1.15), (0.38, 0, 0.34), up="z", fov_y=42)

    before = scene.snapshot(camera)  # flow leads back to this moment
    joints[1].rotation_degrees, parts[1].position = (0, 19, 0), (0.2, -0.5, 0.12)
    frame = scene.render(camera, size=SIZE, outputs=("color", "depth", "normal", "id", "flow"), flow_to=before)
    labels = scene.annotate(camera, [joints[0], *parts], size=SIZE)

    K = [[0.34 * SIDE, 0, (SIDE - 1) / 2], [0, 0.34 * SIDE, (SIDE - 1) / 2], [0, 0, 1]]
    pose = vitrail.Camera.look_at((0.45, -0.42, 0.55), (0.4, 0, 0.38), up="z").world_to_camera
    fisheye = scene.render(vitrail.Camera.from_intrinsics(K, pose, SIZE, model="fisheye"))

boxed = Image.fromarray(frame.color[..., :3])
for left, top, width, height in labels.boxes.tolist():
    ImageDraw.Draw(boxed).rectangle((left, top, left + width - 1, top + height - 1), outline="yellow")
hit, flow = frame.depth[..., None] != 0, frame.flow[..., :1] + 1j * frame.flow[..., 1:]
hues = 0.5 + 0.5 * np.cos(np.angle(flow) - 2 * np.pi / 3 * np.arange(3))
pictures = {
    "color and boxes": boxed,
    "depth": as_image(hit * (1.5 / frame.depth[..., None].clip(1)) ** (2.2, 1.6, 0.8)),
    "normal": as_image(hit * (frame.normal / 2 + 0.5)),
    "id": as_image(PALETTE[frame.id]),
    "flow": as_image(1 - (1 - hues) * np.sqrt(abs(flow) / abs(flow).max())),  # white is still
    "fisheye": Image.fromarray(fisheye.color[..., :3]),
}

strip = Image.new("RGB", (SIDE * len(pictures), SIDE + 22), (26, 28, 36))
for index, (name, picture) in enumerate(pictures.items()):
    strip.paste(picture, (index * SIDE, 0))
    ImageDraw.Draw(strip).text(((index + 0.5) * SIDE, SIDE + 11), name, anchor="mm", font_size=15)
strip.save("sensor_strip.png")
