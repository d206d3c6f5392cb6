"""Culling, instancing and layers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vitrail.drivers import llvmpipe

from tests.support.calls import python_calls
from tests.support.stage import QUAD, QUAD_TRIANGLES, place
from vitrail import BlendShape, Camera


def scattered(count, spread, scale=0.1):
    transforms = np.tile(np.diag((scale, scale, scale, 1)), (count, 1, 1)).astype(np.float32)
    transforms[:, :3, 3] = np.random.default_rng(count).uniform(-1, 1, (count, 3)) * spread
    return transforms


@pytest.mark.parametrize(
    "camera", [Camera.look_at((1, 2, 3), (0, 0, 0), far=7), Camera.orthographic(place(), 3, far=4)]
)
def test_culling_changes_the_cost_and_no_pixel(stage, camera):
    stage.look(camera)
    transforms = scattered(3000, 8)
    transforms[:, :3, :3] = np.random.default_rng(0).normal(0, 0.1, (3000, 3, 3))  # sheared and mirrored
    off_centre = stage.mesh(QUAD + 3, QUAD_TRIANGLES, material={"double_sided": True})
    stage.server.instances_create(off_centre, stage.scenario, transforms)
    culled, drawn = stage.draw((64, 64), ("id",)).id, stage.server.get_rendering_info().objects

    stage.server.camera_set_frustum_culling(stage.camera, objects=False)

    assert_array_equal(stage.draw((64, 64), ("id",)).id, culled)
    assert 20 < drawn < 200
    assert stage.server.get_rendering_info().objects == 3000


def test_a_still_world_loses_nothing_as_the_camera_and_some_objects_move(one_stage):
    server, random, transforms = one_stage.server, np.random.default_rng(0), scattered(5000, (40, 40, 1), scale=0.2)
    instances = server.instances_create(one_stage.quad_mesh(), one_stage.scenario, transforms)

    for step in range(40):
        x, y = random.uniform(-35, 35, 2)
        one_stage.look(Camera.orthographic(place((x, y, 5)), 10))
        moved = random.choice(5000, 60 * (step > 5), replace=False)
        transforms[moved, :2, 3] = random.uniform(-40, 40, (len(moved), 2))
        server.instances_set_transforms(instances[moved], transforms[moved])
        one_stage.draw((2, 2))

        assert server.get_rendering_info().objects == (abs(transforms[:, :2, 3] - (x, y)) < 5.2).all(axis=1).sum()


def test_what_a_blend_shape_brings_into_view_is_drawn(stage):
    back = BlendShape(positions=np.tile((-50.0, 0, 0), (4, 1)))
    instance = stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, blend_shapes=[back], material={}), place((50, 0, 0)))
    assert not stage.draw(outputs=("id",)).id.any()

    stage.server.instance_set_blend_shape_weights(instance, [1])

    assert stage.draw(outputs=("id",)).id[16, 16]


@pytest.mark.parametrize("influences", [1, 3, 8])
def test_a_skin_is_drawn_where_its_weighted_bones_take_it(stage, influences):
    weights = np.tile(np.arange(8) >= 8 - influences, (4, 1)) * np.arange(1, 9)
    mesh = stage.mesh(QUAD, QUAD_TRIANGLES, joints=np.tile(np.arange(8), (4, 1)), weights=weights, material={})
    stage.server.instance_attach_skeleton(stage.add(mesh), skeleton := stage.server.skeleton_create())

    for x, depth in (90, 0), (0, 5 + np.average(np.arange(8), weights=weights[0])):
        stage.server.skeleton_set_bone_transforms(skeleton, [place((x, 0, -z)) for z in range(8)])
        assert stage.draw(outputs=("depth",)).depth[16, 16] == pytest.approx(depth, rel=1e-5)
        assert stage.server.get_rendering_info().objects == bool(depth)


def test_pythons_work_does_not_grow_with_skeletons(one_stage):
    server = one_stage.server
    mesh = one_stage.mesh(QUAD[:3], joints=np.zeros((3, 4), int), weights=np.ones((3, 4)), material={})

    def calls(count):
        skeletons, bones = np.array([server.skeleton_create() for _ in range(count)]), scattered(count, 0.1)
        for skeleton in skeletons:
            server.skeleton_set_bone_transforms(skeleton, bones[:1])
            server.instance_attach_skeleton(one_stage.add(mesh), skeleton)
        return python_calls(lambda: (server.skeletons_set_bone_transforms(skeletons, bones), one_stage.draw((8, 8))))

    assert calls(200) == pytest.approx(calls(100), abs=20)


def test_objects_that_differ_only_in_factors_are_one_draw(stage):
    server, colors = stage.server, np.random.default_rng(0).random((16, 3))
    stage.look(Camera.orthographic(place((15, 0, 5)), 2))
    instances = server.instances_create(stage.quad_mesh(), stage.scenario, [place((2 * x, 0, 0)) for x in range(16)])
    materials = [server.material_create(base_color=color, unlit=True) for color in colors]
    server.instances_set_material_overrides(instances, materials)

    assert_allclose(stage.radiance((16, 1))[0][0], colors, rtol=2e-3)
    stage.draw((16, 1))
    info = server.get_rendering_info()
    assert (info.objects, info.triangles, info.draw_calls) == (16, 32, 1)


def test_a_multimesh_places_and_tints_its_copies_within_its_instance(stage):
    server = stage.server
    stage.look(Camera.orthographic(place((13, 0, 5)), 2))
    server.multimesh_set_mesh(
        multimesh := server.multimesh_create(), stage.quad_mesh(base_color=(0.5,) * 3, unlit=True)
    )
    server.multimesh_set_transforms(multimesh, [place((2 * x, 0, 0)) for x in range(3)])
    server.multimesh_set_colors(multimesh, np.eye(3))
    stage.add(multimesh, place((10, 0, 0)))

    assert_array_equal(stage.radiance((4, 1))[0][0], 0.5 * np.eye(4, 3))
    server.multimesh_set_visible_instances(multimesh, 1)
    assert stage.radiance((4, 1))[0].sum() == 0.5


def test_a_camera_sees_the_visible_objects_on_its_layers(stage):
    server, walls = stage.server, [stage.wall(z) for z in range(4)]
    server.instances_set_layer_masks(walls, [0b10, 0b11, 0b10, 0b01])
    server.instance_set_visible(walls[2], False)
    server.camera_set_cull_mask(stage.camera, 0b10)

    assert_allclose(stage.draw(outputs=("depth",)).depth, 4, rtol=1e-5)


@pytest.mark.parametrize(
    ("scale", "double_sided", "seen"),
    [((1, 1, 1), False, True), ((-1, 1, 1), False, True), ((1, 1, -1), False, False), ((1, 1, -1), True, True)],
)
def test_a_back_face_is_culled_whichever_way_a_transform_mirrors(stage, scale, double_sided, seen):
    stage.quad(np.diag((*scale, 1)), double_sided=double_sided)

    assert stage.draw(outputs=("id",)).id.any() == seen


def test_a_frame_makes_as_many_python_calls_for_100_000_objects_as_for_10_000(stage, monkeypatch):
    monkeypatch.setattr(llvmpipe, "MOST_PORTIONS", 1)
    server, meshes = stage.server, [stage.mesh(QUAD[:3], material={}) for _ in range(4)]
    stage.light("directional")

    def calls(count):
        transforms = scattered(count, (6, 6, 0.1), scale=0.01)
        transforms[:4, :3, 3] = (0, 0, 0)  # each mesh is in view
        transforms[4:8, :3, 3] = (2.07, 0, 0)  # on the edge of the view, where boxes are tested
        instances = server.instances_create(np.resize(meshes, count), stage.scenario, transforms)[::-1]

        def frame():
            server.instances_set_transforms(instances, transforms)
            stage.draw((8, 8))

        counted = python_calls(frame, warm_up=4)
        server.instances_set_scenario(instances, None)
        return counted

    assert calls(100_000) == pytest.approx(calls(10_000), abs=6)  # a driver may stage a large upload another way
