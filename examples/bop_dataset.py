"""`python bop_dataset.py [DIR]` adds a BOP scene, with COCO labels, of DIR/models/obj_*.ply or else of shapes."""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import vitrail

root = Path(sys.argv[1] if sys.argv[1:] else "bop")
K, size = np.array([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1]]), (640, 480)
number = max((int(path.name) + 1 for path in root.glob("train/" + 6 * "[0-9]")), default=0)  # after those there are
out, random = root / f"train/{number:06}", np.random.default_rng(number)
for folder in ("rgb", "depth", "mask", "mask_visib"):
    (out / folder).mkdir(parents=True, exist_ok=True)
cameras, poses, infos, images, notes = {}, {}, {}, [], []
with vitrail.Main.setup(["--headless"]) as main, main.create_scene(up="-y") as scene:  # OpenCV's axes, in millimetres
    models = {int(path.stem[4:]): scene.add_file(path) for path in sorted(root.glob("models/obj_*.ply"))}
    models = models or {1: scene.add_box(150), 2: scene.add_cone(90, 200), 3: scene.add_cylinder(60, 200)}
    camera = vitrail.Camera.from_intrinsics(K, np.eye(4), size)
    for view in range(4):
        for node in models.values():
            node.position, node.rotation = random.uniform((-300, -200, 600), (300, 200, 900)), random.normal(size=4)
        frame = scene.render(camera, outputs=("color", "depth"), background=random.random(3))
        Image.fromarray(frame.color[..., :3]).save(out / f"rgb/{view:06}.png")
        frame.save(out / f"depth/{view:06}.png", output="depth", scale=10)
        cameras[view], poses[view], infos[view] = {"cam_K": K.ravel(), "depth_scale": 0.1}, [], []
        images.append({"id": view, "file_name": f"rgb/{view:06}.png", "width": size[0], "height": size[1]})
        labels = scene.annotate(camera, list(models.values()), margin=1)  # BOP counts what the border cuts off
        for nth, ((obj_id, node), label) in enumerate(zip(models.items(), labels, strict=True)):
            for folder, mask in ("mask", label.amodal_masks), ("mask_visib", label.masks):
                Image.fromarray(mask * np.uint8(255)).save(out / f"{folder}/{view:06}_{nth:06}.png")
            pose, area, share = camera.world_to_camera @ node.world_transform, label.areas, label.visible_shares
            poses[view].append({"obj_id": obj_id, "cam_R_m2c": pose[:3, :3].ravel(), "cam_t_m2c": pose[:3, 3]})
            whole, seen = np.where(area, np.subtract((label.amodal_boxes, label.boxes), (0, 0, 1, 1)), -1)  # as BOP's
            info = {"bbox_obj": whole, "bbox_visib": seen, "px_count_all": label.amodal_areas, "visib_fract": share}
            infos[view].append(info | {"px_count_valid": label.amodal_masks.sum(), "px_count_visib": area})
            edges = np.flatnonzero(np.diff(label.masks.T.ravel(), prepend=False))  # COCO's runs go down the columns
            runs = {"size": size[::-1], "counts": np.diff(edges, prepend=0, append=label.masks.size)}
            note = {"id": len(notes) + 1, "image_id": view, "category_id": obj_id, "iscrowd": 0, "area": area}
            notes += [note | {"bbox": label.boxes, "segmentation": runs}] if area else []

kinds = [{"id": obj_id, "name": str(obj_id)} for obj_id in models]
coco = {"info": {}, "licenses": [], "categories": kinds, "images": images, "annotations": notes}
for name, content in {"camera": cameras, "gt": poses, "gt_info": infos, "gt_coco": coco}.items():
    (out / f"scene_{name}.json").write_text(json.dumps(content, default=lambda array: array.tolist()))
