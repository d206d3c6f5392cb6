"""Depth, normals and ids, against rays cast in float64."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.optics import cast, dot, interior, unit
from tests.support.stage import QUAD, QUAD_TRIANGLES, place
from vitrail import BlendShape, Camera, UsageError

EXACT = "depth", "normal", "id"
SIZE = 80, 60
K = np.array([(70.0, 0, 31.25), (0, 95.0, 38.5), (0, 0, 1)])
PIXELS = np.stack(np.meshgrid(np.arange(SIZE[0]), np.arange(SIZE[1]), [1]), axis=-1)[:, :, 0].astype(float)


def turned_and_moved():
    """From the world to a camera."""
    pose = np.linalg.inv(place((3, -2, 1), facing=(1, 2, -3)))
    return pose, np.linalg.inv(pose)


def scatter_triangles(stage, centres, spread, seed=0):
    triangles = (centres[:, None] + spread * np.random.default_rng(seed).normal(size=(len(centres), 3, 3))).astype("f4")
    material = stage.server.material_create(double_sided=True)
    instances = [stage.add(stage.mesh(triangle, material=material)) for triangle in triangles]
    stage.server.instances_set_ids(instances, np.arange(1, len(instances) + 1))
    return triangles.astype(float)


def assert_matches_rays(frame, origins, rays, triangles):
    depth, hit = cast(origins, rays, triangles)
    normals = unit(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]))[hit]
    cosine = dot(normals, unit(rays))
    clear = interior(hit) & ((abs(cosine[..., 0]) > 0.3) | (hit < 0))
    assert (hit[clear] >= 0).sum() > 300
    assert_array_equal(frame.id[clear], hit[clear] + 1)
    assert_allclose(frame.depth[clear], depth[clear], rtol=1e-4)
    assert_allclose(frame.normal[clear], (-np.sign(cosine) * normals * (hit >= 0)[..., None])[clear], atol=2e-3)


@pytest.mark.parametrize("msaa", [1, 4])
@pytest.mark.parametrize("distance", [0.15, 3, 80])
@pytest.mark.usefixtures("fine_raster")
def test_a_calibrated_camera_sees_what_opencvs_rays_hit(stage, distance, msaa):
    pose, to_world = turned_and_moved()
    stage.look(Camera.from_intrinsics(K, pose, SIZE, near=0.01, far=200))
    centres = distance * np.random.default_rng(1).uniform((-0.4, -0.3, 0.9), (0.6, 0.2, 1.1), (14, 3))
    triangles = scatter_triangles(stage, centres @ to_world[:3, :3].T + to_world[:3, 3], 0.15 * distance)

    frame = stage.draw(SIZE, ("color", *EXACT), msaa=msaa)

    assert_matches_rays(frame, to_world[:3, 3], PIXELS @ np.linalg.inv(K).T @ to_world[:3, :3].T, triangles)
    assert set(np.unique(frame.id)) <= set(range(15))


def test_an_orthographic_camera_gives_right_depths(stage):
    stage.look(Camera.orthographic(place((0, 0, 50)), 3, far=200))
    triangles = scatter_triangles(stage, np.random.default_rng(1).uniform(-1, 1, (14, 3)), 0.7)

    frame = stage.draw(SIZE, EXACT)

    origins = (PIXELS - (39.5, 29.5, 0)) * (0.05, -0.05, 50)
    assert_matches_rays(frame, origins, np.array((0, 0, -1.0)), triangles)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.usefixtures("fine_raster")
def test_an_edge_lands_within_a_fiftieth_of_a_pixel(stage, axis):
    stage.look(Camera.from_intrinsics(K, np.eye(4), SIZE))
    instance = stage.quad(double_sided=True)

    for edge, covered in (19.98, 20), (20.02, 21):
        centre = np.array((0, 0, 2.0))
        centre[axis] = (edge - K[axis, 2]) / K[axis, axis] * 2 - 10
        stage.server.instance_set_transform(instance, place(centre, scale=10))
        assert ((stage.draw(SIZE, ("id",)).id != 0).sum(axis=1 - axis) == covered).all()


@pytest.mark.usefixtures("fine_raster")
def test_a_point_cloud_lies_on_the_surface(stage):
    stage.look(Camera.look_at((1, 2, 4), (0, 0, 0)))
    stage.quad(place((0, 0, 0.25)))

    cloud = stage.draw(SIZE, ("depth",)).point_cloud()

    assert_allclose(cloud[:, 2], 0.25, atol=4e-4)
    assert_allclose(abs(cloud[:, :2]).max(axis=0), 1, atol=0.05)


@pytest.mark.parametrize("mode", ["mask", "blend"])
@pytest.mark.parametrize(("alpha", "depth"), [(0.4, 5), (0.6, 4)])
def test_a_see_through_surface_counts_from_half_alpha(stage, mode, alpha, depth):
    stage.wall()
    stage.wall(1, base_color=(1, 1, 1, alpha), alpha_mode=mode)

    for outputs in ("depth",), ("color", "depth"):
        assert_allclose(stage.draw(outputs=outputs).depth, depth, rtol=1e-5)


def test_outputs_follow_morphs_and_skins(stage):
    server, bone = stage.server, place((0, 0, 1), facing=(0.6, 0, -0.8))
    arrays = {"normals": [(0, 0, 1)] * 4, "joints": np.ones((4, 4), int), "weights": [(1, 0, 0, 0)] * 4}
    lift = BlendShape(positions=np.tile((0, 0, 1.0), (4, 1)))
    instance = stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, blend_shapes=[lift], material={}, **arrays))
    server.instance_attach_skeleton(instance, skeleton := server.skeleton_create())
    server.skeleton_set_bone_transforms(skeleton, [np.eye(4), bone])
    server.instance_set_blend_shape_weights(instance, [0.4])

    frame = stage.draw((33, 33), EXACT)

    assert frame.depth[16, 16] == pytest.approx(4 - 0.4 / 0.8, rel=1e-4)
    assert_allclose(frame.normal[16, 16], (-0.6, 0, 0.8), atol=1e-5)


@pytest.mark.parametrize("scale", [(1, 3, 0.5), (-1, 3, 0.5)], ids=["stretched", "mirrored"])
def test_normals_stay_square_to_a_stretched_surface(stage, scale):
    tilt = place(facing=(0.5, 0.5, -1))
    stage.quad(transform := np.diag((*scale, 1)) @ tilt)

    normal = stage.draw((33, 33), ("normal",)).normal[16, 16]

    assert_allclose(normal @ transform[:3, :2], 0, atol=1e-5)
    assert normal[2] > 0 and np.linalg.norm(normal) == pytest.approx(1)


def test_ids_keep_all_their_bits_and_outlast_other_objects(stage):
    first, second, third = (stage.quad(place((x, 0, 0), scale=0.4)) for x in (-1, 0, 1))
    stage.server.instance_set_id(second, 2**32 - 2)
    before = stage.draw(outputs=("id",)).id[16, [8, 16, 24]].tolist()

    stage.server.free_rid(first)

    assert before[1:] == [2**32 - 2, *stage.server.instances_get_ids([third])]
    assert stage.draw(outputs=("id",)).id[16, [8, 16, 24]].tolist() == [0, *before[1:]]


def test_only_what_is_asked_for_is_drawn(stage):
    stage.wall()
    stage.light("directional", shadow=True)

    frame, info = stage.draw(outputs=("depth",), msaa=4), stage.server.get_rendering_info()

    assert (info.draw_calls, info.shadow_maps_drawn) == (1, 0)
    with pytest.raises(UsageError, match='Add "color" to the outputs'):
        _ = frame.color
