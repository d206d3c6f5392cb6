"""The BOP and COCO writer, read back by pycocotools and by the definitions of BOP's `bop_datasets_format.md`."""

import json
import sys

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.support.processes import ROOT, run

EXAMPLE = ROOT / "examples" / "bop_dataset.py"
SIDES = {1: (200, 120, 90), 5: (100, 260, 150), 6: (180, 180, 180)}  # millimetres, by obj_id

pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")  # pycocotools's own


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("bop")
    (root / "models").mkdir()
    for obj_id, sides in SIDES.items():
        trimesh.creation.box(sides).export(root / "models" / f"obj_{obj_id:06}.ply")
    run(sys.executable, EXAMPLE, root)
    return root / "train" / "000000"


def test_it_is_short():
    assert len(EXAMPLE.read_text(encoding="utf-8").splitlines()) < 50


@pytest.mark.full
def test_it_leaves_a_datasets_own_scenes_alone(tmp_path):
    (theirs := tmp_path / "train" / "000000").mkdir(parents=True)

    run(sys.executable, EXAMPLE, tmp_path)

    assert not any(theirs.iterdir()) and (tmp_path / "train/000001/scene_gt.json").exists()


def test_pycocotools_reads_the_masks_and_scores_them_as_perfect(folder):
    coco = COCO(folder / "scene_gt_coco.json")
    assert len(coco.anns) > 9
    for note in coco.anns.values():
        nth = list(SIDES).index(note["category_id"])
        assert_array_equal(
            255 * coco.annToMask(note), Image.open(folder / f"mask_visib/{note['image_id']:06}_{nth:06}.png")
        )
        assert (rle.toBbox(coco.annToRLE(note)).tolist(), rle.area(coco.annToRLE(note))) == (note["bbox"], note["area"])
        assert Image.open(folder / coco.imgs[note["image_id"]]["file_name"]).mode == "RGB"

    found = [{**note, "segmentation": coco.annToRLE(note), "score": 1} for note in coco.anns.values()]
    scoring = COCOeval(coco, coco.loadRes(found))
    scoring.evaluate(), scoring.accumulate(), scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_poses_depths_and_boxes_agree_with_the_models(folder):
    cameras, poses, infos = (
        json.loads((folder / f"scene_{name}.json").read_text()) for name in ("camera", "gt", "gt_info")
    )
    for view, camera in cameras.items():
        K = np.reshape(camera["cam_K"], (3, 3))
        depth = np.asarray(Image.open(folder / f"depth/{int(view):06}.png")) * camera["depth_scale"]
        for nth, (pose, info) in enumerate(zip(poses[view], infos[view], strict=True)):
            rotation, sides = np.reshape(pose["cam_R_m2c"], (3, 3)), SIDES[pose["obj_id"]]
            rows, columns = np.nonzero(Image.open(folder / f"mask_visib/{int(view):06}_{nth:06}.png"))
            seen = np.linalg.solve(K, np.array((columns, rows, 1 + 0 * rows)) * depth[rows, columns]).T
            assert_allclose((abs((seen - pose["cam_t_m2c"]) @ rotation) - np.divide(sides, 2)).max(axis=1), 0, atol=0.2)
            assert info["bbox_visib"] == [columns.min(), rows.min(), np.ptp(columns), np.ptp(rows)]
            assert (info["px_count_visib"], info["visib_fract"]) == (len(rows), len(rows) / info["px_count_all"])

            corners = (trimesh.creation.box(sides).vertices @ rotation.T + pose["cam_t_m2c"]) @ K.T
            pixels = corners[:, :2] / corners[:, 2:]
            assert_allclose(info["bbox_obj"], (*pixels.min(axis=0), *np.ptp(pixels, axis=0)), atol=3)
    assert any(info["bbox_obj"][0] < 0 or info["bbox_obj"][1] < 0 for each in infos.values() for info in each)
