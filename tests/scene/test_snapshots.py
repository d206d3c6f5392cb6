"""Flow and object positions of a scene's nodes."""

import pickle

import numpy as np
import pytest

from tests.support.gltf import Gltf
from tests.support.ground_truth import LABELS, assert_labels, moved
from tests.support.stage import QUAD, QUAD_TRIANGLES, place
from vitrail import Camera, UsageError

SIZE, CORNERS = (64, 48), QUAD[QUAD_TRIANGLES]
NOW, THEN = Camera.look_at((0, 0, 6), (0, 0, 0)), Camera.look_at((1, 1, 5), (0, 0, 0))


def test_a_snapshot_keeps_the_pose_that_a_camera_node_had(scene):
    parent = scene.add_node()
    scene.add_mesh(QUAD, QUAD_TRIANGLES, parent=parent)
    eye = scene.add_camera(THEN, name="eye")
    then = scene.snapshot("eye")
    eye.transform = NOW.transform

    for x in (0.5, -0.5, 0, 0):  # the later frames reuse the first one's commands
        parent.transform = place((x, 0, 0), facing=(1, 0, -2))
        frame = scene.render("eye", size=SIZE, outputs=LABELS, flow_to=then)
        assert_labels(frame, THEN, (CORNERS, moved(parent.transform, CORNERS), CORNERS))


@pytest.mark.parametrize("shared", [False, True])
def test_a_mesh_far_from_its_origin_keeps_its_coordinates_and_flows_with_its_vertices(scene, shared):
    before, back = np.add(QUAD, (900, 0, 0)), place((-900, 0, 0))
    node = scene.add_mesh(before, QUAD_TRIANGLES, transform=back)
    if shared:
        scene.instantiate(node).visible = False
    then = scene.snapshot(THEN)
    node.update_mesh(positions=(after := before + QUAD / 3))

    frame = scene.render(NOW, size=SIZE, outputs=LABELS, flow_to=then)

    assert_labels(frame, THEN, (after[QUAD_TRIANGLES], moved(back, after)[QUAD_TRIANGLES], CORNERS))


def test_a_snapshot_stays_in_its_process(scene):
    with pytest.raises(UsageError, match="Cannot pickle"):
        pickle.dumps(scene.snapshot())


def test_each_of_many_worlds_has_its_own_flow(scene):
    quad, _ = scene.add_mesh(QUAD, QUAD_TRIANGLES), scene.add_camera(THEN, name="eye")
    worlds = scene.replicate(2)
    then = worlds.snapshot("eye")
    worlds[quad].transforms = poses = np.array([place((x, 0, 0)) for x in (-1, 1)])

    frames = worlds.render(NOW, size=SIZE, outputs=LABELS, flow_to=then)

    for frame, pose in zip(frames, poses, strict=True):
        assert_labels(frame, THEN, (CORNERS, moved(pose, CORNERS), CORNERS))


def test_flow_follows_each_of_a_crowd(scene, load):
    file = Gltf()
    joints = [file.node(), file.node()]
    bones = {"JOINTS_0": [(0, 0, 0, 0)] * 2 + [(1, 0, 0, 0)] * 2, "WEIGHTS_0": [(1, 0, 0, 0)] * 4}
    file.node(mesh=file.mesh(QUAD, QUAD_TRIANGLES.ravel(), **bones), skin=file.skin(joints))
    file.animation((joints[1], "translation", [0, 1], [(0, 0, 0), (0, 1, 1)]), name="Lean")
    places = [place((x, -0.5, 0)) for x in (-1.5, 1.5)]
    crowd = scene.add_copies(load(file), places)
    crowd.animation.play("Lean")
    crowd.animation.time = times = np.array([0.1, 0.5])
    then = scene.snapshot(THEN)
    scene.advance(0.3)

    frame = scene.render(NOW, size=SIZE, outputs=LABELS, flow_to=then)

    def leaning(transform, time):
        return moved(transform, QUAD + np.outer((0, 0, 1, 1), (0, time, time)))[QUAD_TRIANGLES]

    parts = [(CORNERS, leaning(at, time + 0.3), leaning(at, time)) for at, time in zip(places, times, strict=True)]
    assert_labels(frame, THEN, *parts)
