"""Masks, boxes and visible shares."""

import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.calls import python_calls
from tests.support.stage import QUAD, QUAD_TRIANGLES, place
from vitrail import Camera, UsageError

SIZE = 20, 10
PIXELS = Camera.from_bounds(0, 20, 10, 0, near=-9, far=9)  # a metre is a pixel, from the top left


def rectangle(scene, left, top, width, height, z=0, **options):
    corners = (QUAD + 1) / 2 * (width, height, 0) + (left, top, z)
    return scene.add_mesh(corners, QUAD_TRIANGLES, double_sided=True, **options)


def mask(*rectangles):
    pixels = np.zeros(SIZE[::-1], bool)
    for left, top, width, height in rectangles:
        pixels[top : top + height, left : left + width] = True
    return pixels


def test_hidden_parts_subtrees_and_shared_ids(main):
    with main.create_scene() as scene:
        pair = scene.add_node("pair")
        far, _ = rectangle(scene, 1, 1, 6, 4, parent=pair), rectangle(scene, 10, 6, 2, 2, parent=pair)
        near, behind = rectangle(scene, 4, 0, 4, 10, z=1), rectangle(scene, 5, 2, 2, 2, z=-1)
        rectangle(scene, 0, 0, 2, 10, z=2)  # it hides, and has no label
        away, hidden = rectangle(scene, 30, 0, 2, 2), rectangle(scene, 14, 0, 2, 2)
        hidden.visible, scene.nodes.ids = False, 7

        labels = scene.annotate(PIXELS, ["pair", far, near, behind, away, hidden, scene.add_node(), far], size=SIZE)

    whole, part, other, none = (1, 1, 6, 4), (2, 1, 2, 4), (10, 6, 2, 2), (0, 0, 0, 0)
    visible = [(2, 1, 10, 7), part, (4, 0, 4, 10), none, none, none, none, part]
    amodal = [(1, 1, 11, 7), whole, (4, 0, 4, 10), (5, 2, 2, 2), none, none, none, whole]
    assert_array_equal(labels.boxes, visible)
    assert_array_equal(labels.amodal_boxes, amodal)
    assert_array_equal(labels.masks, [mask(part, other), *map(mask, visible[1:])], strict=True)
    assert_array_equal(labels.amodal_masks, [mask(whole, other), *map(mask, amodal[1:])])
    assert_allclose(labels.visible_shares, [12 / 28, 1 / 3, 1, 0, 0, 0, 0, 1 / 3])
    assert_array_equal(labels[2:0:-1].amodal_masks, labels.amodal_masks[2:0:-1])
    assert [each.boxes.tolist() for each in labels] == labels.boxes.tolist()
    assert_array_equal(pickle.loads(pickle.dumps(labels[-1])).masks, mask(part), strict=True)


def test_each_call_has_its_own_nodes_and_poses(scene):
    nodes = [rectangle(scene, 1, 1, 2, 2), rectangle(scene, 5, 5, 3, 3)]

    for x in range(3):
        nodes[0].position = x, 0, 0
        assert [scene.annotate(PIXELS, node, size=SIZE).amodal_boxes.tolist() for node in nodes] == [
            [[1 + x, 1, 2, 2]],
            [[5, 5, 3, 3]],
        ]


def test_a_margin_counts_what_the_border_cuts_off(scene):
    nodes = [rectangle(scene, *each) for each in ((-3, -2, 6, 4), (18, 4, 5, 2), (25, 12, 2, 2), (8, 4, 2, 2))]

    within, labels = (scene.annotate(PIXELS, nodes, size=SIZE, margin=margin) for margin in (0, 1))

    assert labels.amodal_boxes.tolist() == [[-3, -2, 6, 4], [18, 4, 5, 2], [25, 12, 2, 2], [8, 4, 2, 2]]
    assert (labels.visible_shares.tolist(), within.visible_shares.tolist()) == ([0.25, 0.4, 0, 1], [1, 1, 0, 1])
    assert_array_equal(labels.amodal_masks, within.masks)


def clutter(scene, count, size=0.6):
    random = np.random.default_rng(0)
    poses = [place(random.uniform(-3, 3, 3), facing=random.normal(size=3)) for _ in range(count)]
    box = scene.add_box((size, size, 2 * size))
    nodes = scene.add_copies(box, poses)
    box.free()
    return nodes


INSIDE = Camera.look_at((1, 0.5, 2.5), (0, 0, 0), fov_y=80)
LENS = [[25, 0, 40], [0, 25, 30], [0, 0, 1]], INSIDE.world_to_camera, (81, 61)


@pytest.mark.parametrize(
    ("camera", "tiled"),
    [
        (INSIDE, False),
        (INSIDE, True),
        (Camera.from_intrinsics(*LENS, distortion=(0.02, 0, 0, 0), model="fisheye"), False),
        pytest.param(Camera.from_intrinsics(*LENS, distortion=(-0.03, 0.001, 0, 0)), False, marks=pytest.mark.full),
        pytest.param(Camera.equirectangular(INSIDE.transform), False, marks=pytest.mark.full),
    ],
    ids=["pinhole", "tiles", "fisheye", "distorted", "panorama"],
)
def test_masks_are_those_of_the_id_output_with_each_node_alone(scene, monkeypatch, camera, tiled):
    nodes, size = clutter(scene, 25), (81, 61)
    nodes[0].transform = place((1.4, 0.5, 2.3))  # it reaches behind the camera
    if tiled:
        monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._TILE", 48)
        monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._MOST_PIXELS", 1000)
    before = scene.render(camera, size=size, outputs=("id",)).id

    labels = scene.annotate(camera, nodes, size=size, margin=0.2)

    assert_array_equal(scene.render(camera, size=size, outputs=("id",)).id, before)
    assert_array_equal(labels.masks, before == nodes.ids[:, None, None])
    for index, each in enumerate(labels):
        nodes.visible = np.arange(len(nodes)) == index
        assert_array_equal(each.amodal_masks, scene.render(camera, size=size, outputs=("id",)).id != 0)
    assert ((labels.visible_shares > 0) & (labels.visible_shares < 1)).sum() > 2


def test_python_and_memory_follow_the_overlap_and_not_the_nodes(scene):
    grid = np.stack(np.meshgrid(np.arange(30), np.arange(30), 0), axis=-1).reshape(-1, 3) - (14.5, 14.5, 0)
    nodes = scene.add_copies(scene.add_box((0.3, 0.3, 0.3)), [place(each) for each in grid])
    camera = Camera.orthographic(place((0, 0, 5)), 32)

    def annotate(some):
        return scene.annotate(camera, some, size=(320, 320))

    annotate(nodes)
    assert python_calls(lambda: annotate(nodes)) < 2 * python_calls(lambda: annotate(nodes[:9]))
    tracemalloc.start()
    try:
        assert annotate(nodes).visible_shares.min() == 1
        assert tracemalloc.get_traced_memory()[1] < 900 * 320 * 320 / 10
    finally:
        tracemalloc.stop()


def test_no_nodes_and_wrong_ones(scene, one_main):
    assert scene.annotate(PIXELS, [], size=SIZE).masks.shape == (0, 10, 20)
    assert scene.annotate(None, scene.add_node()).amodal_boxes.tolist() == [[0, 0, 0, 0]]
    with one_main.create_scene() as other, pytest.raises(UsageError, match="another scene"):
        scene.annotate(PIXELS, other.nodes)
    with pytest.raises(UsageError, match="camera"):
        scene.annotate([PIXELS], scene.nodes)
