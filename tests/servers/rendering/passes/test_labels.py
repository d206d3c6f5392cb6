"""Faces, object positions and flow, against rays cast in float64."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.ground_truth import LABELS, assert_labels, moved
from tests.support.mains import PAIRS, pair_name
from tests.support.shaders import PLACED, own_quad, program, surface
from tests.support.stage import QUAD, QUAD_TRIANGLES, QUAD_UVS, Stage, place
from vitrail import BlendShape, Camera, UsageError

SIZE = 64, 47
CORNERS = QUAD[QUAD_TRIANGLES]
NOW, THEN = Camera.look_at((0.3, 0.2, 5), (0, 0, 0)), Camera.look_at((1.5, -0.5, 4), (0.2, 0, 0), fov_y=60)
BEFORE, AFTER = place((-0.4, 0.3, -1), facing=(0.3, 0.2, -1), scale=1.3), place((0.2, 0, 0), facing=(-0.2, 0, -1))


@pytest.fixture(
    params=[pytest.param(pair, marks=[pytest.mark.full] * (pair != PAIRS[-1])) for pair in PAIRS], ids=pair_name
)
def strict_stage(request, main_pool):
    """OpenGL ES, whose compiler takes the least; and with `--full`, each pair."""
    with Stage(main_pool.get(request.param)) as stage:
        yield stage


def rigid(before=BEFORE, after=AFTER, corners=CORNERS):
    return corners, moved(after, corners), moved(before, corners)


def draw(stage, then, cameras=NOW, outputs=LABELS):
    return stage.draw(SIZE, outputs, cameras=cameras, flow_to=then)


def snapshot(stage, cameras=THEN):
    return stage.server.scenario_get_snapshot(stage.scenario, cameras)


def test_labels_follow_cameras_and_instances_in_one_view_in_many_and_in_tiles(stage, monkeypatch):
    quad = stage.quad(BEFORE)
    flat = Camera.orthographic(THEN.transform, 4)
    nows, thens = [NOW, THEN, NOW, flat], [THEN, NOW, flat, NOW]
    for_one, for_each = snapshot(stage), snapshot(stage, thens)
    stage.server.instance_set_transform(quad, AFTER)

    assert_labels(draw(stage, for_one), THEN, rigid())
    for frame, then in zip(draw(stage, for_each, nows), thens, strict=True):
        assert_labels(frame, then, rigid())
    assert_labels(draw(stage, for_one, nows[:3])[1], THEN, rigid())
    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._TILE", 24)
    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._MOST_PIXELS", 1000)
    assert_labels(draw(stage, for_one), THEN, rigid())


def test_labels_follow_skins_and_morphs(stage):
    server, shape = stage.server, np.array([(0, 0, 0), (0.5, 0, 0.3), (0, 0.4, 0), (0, 0, 0)])
    weights = np.array([(1, 0, 0, 0), (0.5, 0.5, 0, 0), (0, 1, 0, 0), (0.8, 0.2, 0, 0)])
    arrays = {"joints": [(0, 1, 0, 0)] * 4, "weights": weights, "blend_shapes": [BlendShape(shape)]}
    instance, skeleton = stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, material={}, **arrays)), server.skeleton_create()
    server.instance_attach_skeleton(instance, skeleton)

    def pose(transform, bones, weight):
        server.instance_set_transform(instance, transform)
        server.skeleton_set_bone_transforms(skeleton, bones)
        server.instances_set_blend_shape_weights([instance], [[weight]])
        bent = sum(weights[:, [nth]] * moved(bone, QUAD + weight * shape) for nth, bone in enumerate(bones))
        return moved(transform, bent)[QUAD_TRIANGLES]

    before = pose(BEFORE, [place((0.2, 0, 0)), AFTER], 1.0)
    then = snapshot(stage)
    after = pose(AFTER, [np.eye(4), place((0.3, 0.3, 0.5))], 0.25)

    assert_labels(draw(stage, then), THEN, (CORNERS, after, before))


def test_flow_follows_the_copies_of_a_multimesh_and_is_nan_for_what_is_new(one_stage):
    stage, server = one_stage, one_stage.server
    before = [place((x, 0.5, 0), scale=0.5) for x in (1, -1)]
    after = [place((x, -0.8, 0.3), scale=0.6) for x in (-1.4, 0, 1.4)]
    multimesh, mesh = server.multimesh_create(), stage.quad_mesh()
    server.multimesh_set_mesh(multimesh, mesh)
    server.multimesh_set_transforms(multimesh, before)
    stage.add(multimesh)
    places = [place((x, 1, 0), scale=0.6) for x in (-1, 1)]
    freed, hidden = (stage.add(mesh, each) for each in places)
    server.instance_set_visible(hidden, False)
    then = snapshot(stage)
    server.multimesh_set_transforms(multimesh, after)
    server.instance_set_visible(hidden, True)
    server.free_rid(freed)
    stage.add(mesh, places[0])  # it takes the row of the freed one

    new = [rigid(np.nan * each, each) for each in (after[2], *places)]
    assert_labels(draw(stage, then), THEN, *map(rigid, before, after), *new)


def test_flow_is_nan_behind_the_snapshots_camera_and_zero_where_nothing_has_moved(stage):
    stage.quad(AFTER)
    away, still = snapshot(stage, Camera.look_at((0, 0, 2), (0, 0, 9))), snapshot(stage, None)

    assert np.isnan(draw(stage, away, outputs=("flow",)).flow[23, 32]).all()
    assert_allclose(draw(stage, still, outputs=("flow",)).flow, 0, atol=1e-4)


@pytest.mark.parametrize("far", [0, 1e6])
def test_labels_follow_updated_vertices_near_the_origin_and_far_from_it(one_stage, far):
    stage, offset = one_stage, place((far, 0, 0))
    before, after = (moved(offset @ each, QUAD) for each in (BEFORE, AFTER))
    mesh = stage.mesh(before, QUAD_TRIANGLES, material={}, dynamic=True)
    stage.add(mesh)
    now, earlier = (Camera.perspective(offset @ each.transform) for each in (NOW, THEN))
    draw(stage, then := snapshot(stage, earlier), now)

    for _ in range(2):  # the second is written in place
        stage.server.mesh_surface_update(mesh, positions=after)
        assert_labels(draw(stage, then, now), earlier, (after[QUAD_TRIANGLES],) * 2 + (before[QUAD_TRIANGLES],))
        before, after, then = after, after + 0.2, snapshot(stage, earlier)


def test_faces_count_through_a_meshs_surfaces_and_follow_new_indices(one_stage):
    stage, server = one_stage, one_stage.server
    material, mesh = server.material_create(), server.mesh_create()

    def add(x, indices, **options):
        server.mesh_add_surface_from_arrays(mesh, np.add(QUAD, (x, 0, 0)), indices, material=material, **options)

    add(-4, QUAD_TRIANGLES, dynamic=True)
    add(-2, [0, 1, 2, 3], primitive="line_loop", width=3)
    add(0, [0, 1, 3, 2], primitive="triangle_strip")
    add(2, QUAD_TRIANGLES, face_numbers=[20_000_001, 7])
    add(4, [0, 1, 2, 3], primitive="triangle_fan")
    stage.add(mesh)

    def faces():
        picture = stage.draw((100, 20), ("face",), cameras=Camera.orthographic(place((0, 0, 5)), 2)).face
        return picture[18, 10::20].tolist(), picture[1, 10::20].tolist()

    assert faces() == ([0, -1, 2, 20_000_001, 20_000_002], [1, -1, 3, 7, 20_000_003])
    server.mesh_surface_update(mesh, 0, indices=QUAD_TRIANGLES[::-1])
    assert faces() == ([1, -1, 2, 20_000_001, 20_000_002], [0, -1, 3, 7, 20_000_003])
    server.mesh_surface_update(mesh, 0, indices=QUAD_TRIANGLES[:1])
    assert faces() == ([0, -1, 1, 3, 5], [-1, -1, 2, 4, 6])


@pytest.mark.parametrize(
    "code",
    [
        program("1.0", vertex=PLACED.replace("place = ", "if (gl_VertexID > 3) return;\nplace = ")),
        surface("if (s.alpha < 0.0) discard;", vertex="void vertex(inout Vertex v) { v.position *= 1.0; }"),
    ],
    ids=["program", "surface"],
)
def test_users_shaders_have_labels(strict_stage, code):
    stage = strict_stage
    quad = own_quad(stage, code, BEFORE)[1]
    then = snapshot(stage)
    stage.server.instance_set_transform(quad, AFTER)

    assert_labels(draw(stage, then), THEN, rigid())


def test_labels_are_cut_out_as_ids_are_and_change_no_other_output(one_stage):
    stage = one_stage
    holes = stage.server.texture_2d_create(np.array([[(255,) * 4, (255, 255, 255, 0)]], np.uint8))
    material = {"base_color_map": holes, "alpha_mode": "mask"}
    stage.add(stage.mesh(QUAD + 0.5, QUAD_TRIANGLES, uvs=QUAD_UVS, material=material))
    plain = stage.draw(SIZE, ("color", "id"), cameras=NOW)

    frame = draw(stage, snapshot(stage), outputs=("color", "id", *LABELS))

    assert_array_equal(frame.color, plain.color)
    for hit in (frame.id != 0, frame.face >= 0, frame.object_position.any(axis=2), frame.flow.any(axis=2)):
        assert_array_equal(hit, plain.id != 0)


def test_a_billboard_faced_the_snapshots_camera(one_stage):
    one_stage.quad(billboard=True)
    facing = [each.transform * (1, 1, 1, 0) for each in (THEN, NOW)]

    assert_labels(draw(one_stage, snapshot(one_stage)), THEN, rigid(*facing))


def test_points_and_splats_have_the_labels_of_their_centres(strict_stage):
    stage = strict_stage
    server, center = stage.server, np.array([(0.5, 0.25, 0)])
    splats = server.mesh_create()
    server.mesh_add_surface_from_gaussians(splats, center, [(0.2,) * 3], [(0, 0, 0, 1)], [1], np.ones((1, 1, 3)))
    instances = [
        stage.add(splats, BEFORE),
        stage.add(stage.mesh(-center, primitive="points", width=5, material={}), BEFORE),
    ]
    then = snapshot(stage)
    server.instances_set_transforms(instances, [AFTER] * 2)

    frame = draw(stage, then)

    assert (frame.face == -1).all()
    for point in (center[0], -center[0]):
        now, earlier = NOW.project(moved(AFTER, point), SIZE)[0], THEN.project(moved(BEFORE, point), SIZE)[0]
        pixel = round(now[1]), round(now[0])
        assert_allclose(frame.object_position[pixel], point, atol=1e-5)
        assert_allclose(frame.flow[pixel], earlier - now, atol=0.2)


def test_a_particle_that_has_taken_anothers_place_is_new(one_stage):
    stage, server = one_stage, one_stage.server
    particles = server.particles_create(amount=1, lifetime=1, velocity=(1, 0, 0), spread=0, gravity=(0, 0, 0), size=1)
    server.particles_set_draw_pass_mesh(particles, stage.quad_mesh())
    stage.add(particles)
    server.particles_advance([particles], 0.25)
    then = snapshot(stage)

    for before, x in ((place((0.25, 0, 0)), 0.75), (np.nan * AFTER, 0.25)):
        server.particles_advance([particles], 0.5)
        assert_labels(draw(stage, then), THEN, rigid(before, place((x, 0, 0))))


def test_each_world_flows_to_its_own_poses(one_stage):
    server, mesh = one_stage.server, one_stage.quad_mesh()
    worlds, before = [server.scenario_create() for _ in range(2)], [BEFORE, np.eye(4)]
    instances = [server.instance_create(mesh, *each) for each in zip(worlds, before, strict=True)]
    then = server.scenario_get_snapshot(worlds, THEN)
    server.instances_set_transforms(instances, [AFTER] * 2)

    frames = one_stage.draw(SIZE, LABELS, cameras=[NOW] * 2, scenarios=worlds, flow_to=then)

    for frame, transform in zip(frames, before, strict=True):
        assert_labels(frame, THEN, rigid(transform))


def test_flow_needs_a_snapshot_that_fits(one_stage, one_main):
    with Stage(one_main) as other:
        foreign = snapshot(other)
    for then, cameras, outputs, cause in (
        (None, NOW, ("flow",), "go together"),
        (snapshot(one_stage), NOW, ("depth",), "go together"),
        (foreign, NOW, ("flow",), "another scene"),
        (THEN, NOW, ("flow",), "Snapshot"),
        (snapshot(one_stage, [THEN] * 2), [NOW] * 3, ("flow",), "2 cameras, and the render 3"),
    ):
        with pytest.raises(UsageError, match=cause):
            draw(one_stage, then, cameras, outputs)


def test_labels_can_be_precompiled(null):
    null.quad()
    null.server.precompile(null.scenario, LABELS)
    pipelines = null.server._renderer.context.pipelines._by_key
    before = len(pipelines)

    draw(null, snapshot(null))

    assert len(pipelines) == before
