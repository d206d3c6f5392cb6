import signal

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from vitrail.servers.rendering.device.commands import WriteTexture
from vitrail.servers.rendering.renderer import casting

from tests.support.null_stage import render_passes
from tests.support.stage import QUAD, QUAD_TRIANGLES, QUAD_UVS, place, sphere_arrays
from vitrail import BlendShape, Camera, UsageError

DOWN = (0, 0, -1)


def cast(stage, origins=(0, 0, 5), directions=DOWN, **options):
    return stage.server.scenario_cast_rays(stage.scenario, origins, directions, **options)


def turned(seed, position=(0, 0, 0), scale=1.0):
    rotation = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    transform = place(position)
    transform[:3, :3] = rotation * np.sign(np.linalg.det(rotation)) * scale
    return transform


def moved(transform, points):
    return points @ transform[:3, :3].T + transform[:3, 3]


def test_a_hit_and_a_miss(stage):
    stage.server.instance_set_id(stage.quad(place((0, 0, 1))), 4_000_000_000)

    hits = cast(stage, [(0.5, -0.5, 5), (-0.5, 0.5, -2), (2, 0, 5)], [(0, 0, -7), (0, 0, 1e-200), (0, 0, -1e30)])

    assert_allclose(hits.distance, (4, 3, np.inf), rtol=1e-6)
    assert_allclose(hits.position, [(0.5, -0.5, 1), (-0.5, 0.5, 1), (np.nan,) * 3], atol=1e-6)
    assert_allclose(hits.normal, [(0, 0, 1), (0, 0, -1), (0, 0, 0)], atol=1e-6)
    assert hits.id.tolist() == [4_000_000_000, 4_000_000_000, 0]
    assert hits.face.tolist() == [0, 1, -1]
    assert hits.hit.tolist() == [True, True, False]


def test_scattered_rays_find_what_testing_every_triangle_finds(stage):
    random = np.random.default_rng(0)
    corners = np.float32(random.uniform(-1, 1, (150, 1, 3)) + random.normal(0, 0.15, (150, 3, 3)))
    mesh = stage.mesh(corners.reshape(-1, 3), material={})
    transforms = [turned(n, random.uniform(-1, 1, 3), random.uniform(0.3, 1.5, 3) * (-1) ** n) for n in range(6)]
    ids = stage.server.instances_get_ids([stage.add(mesh, each) for each in transforms])
    origins, directions = random.uniform(-2, 2, (600, 3)), random.normal(size=(600, 3))
    directions[:60] = np.eye(3)[random.integers(3, size=60)]

    hits = cast(stage, origins, directions)

    a, b, c = np.concatenate([moved(each, corners) for each in transforms]).swapaxes(0, 1)
    way, across = (directions / np.linalg.norm(directions, axis=1)[:, None])[:, None], np.cross(b - a, c - a)
    distances = ((a - origins[:, None]) * across).sum(-1) / (way * across).sum(-1)
    points = origins[:, None] + distances[..., None] * way
    inside = [(np.cross(q - p, points - p) * across).sum(-1) >= 0 for p, q in ((a, b), (b, c), (c, a))]
    distances[~np.all(inside, axis=0) | (distances < 0)] = np.inf
    nearest = distances.argmin(axis=1)[hits.hit]
    assert 100 < len(nearest) < 500
    assert_allclose(hits.distance, distances.min(axis=1), atol=2e-5)
    assert_array_equal(hits.face[hits.hit], nearest % 150)
    assert_array_equal(hits.id[hits.hit], ids[nearest // 150])


def test_it_agrees_with_the_outputs(stage):
    server, (points, triangles) = stage.server, sphere_arrays(8)
    upper = (points[:, 1:2] + 1) / 2
    skin = {"joints": [(0, 1, 0, 0)] * len(points), "weights": np.hstack((1 - upper, upper, 0 * upper, 0 * upper))}
    shapes = [BlendShape(points * (0.5, 0, 0), points * (-0.3, 0, 0))]
    puppet = stage.mesh(points, triangles, normals=points, material={}, blend_shapes=shapes, **skin)
    server.mesh_add_surface_from_arrays(puppet, QUAD * 1.5, QUAD_TRIANGLES, material=server.material_create())
    posed = stage.add(puppet, turned(1, (-1, 1, 0), (0.6, 0.8, -0.5)))
    server.instance_attach_skeleton(posed, skeleton := server.skeleton_create())
    server.skeleton_set_bone_transforms(skeleton, [np.eye(4), place((0.5, 0.2, 0), facing=(0.4, 0.2, -1))])
    server.instance_set_blend_shape_weights(posed, [0.7])
    texels = np.full((4, 4, 4), 255, np.uint8)
    texels[..., 3] = np.indices((4, 4)).sum(axis=0) % 2 * 200
    holes = server.texture_2d_create(texels)
    stage.quad(place((1, 1, 0.5)), base_color_map=holes, alpha_mode="mask")
    stage.quad(place((1, -1, 0.5), facing=(0, 0, 1)), base_color_map=holes, alpha_mode="blend", double_sided=True)
    stage.quad(place((-1, -1, 1), scale=0.5), base_color=(1, 1, 1, 0.3))
    stage.quad(place((-1, -1, 0.8), scale=0.6), blend_mode="add")
    stage.quad(place((-1, -1, 0.6), facing=(0, 0, 1)))
    stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, uvs=QUAD_UVS, material={"transmission": 1.0}), place((-1, -1, 0)))
    stage.wall(-2)
    stage.look(camera := Camera.look_at((0.3, 0.2, 5), (0, 0, 0)))
    size = 64, 64
    frame = stage.draw(size, ("depth", "normal", "id", "face"))
    seen = camera.unproject(np.stack(np.meshgrid(*map(np.arange, size)), axis=-1), frame.depth, size)

    hits = cast(stage, (0.3, 0.2, 5), seen - (0.3, 0.2, 5), back_faces=False)

    same = (hits.id == frame.id) & (hits.face == frame.face)
    assert len(np.unique(frame.id)) == 5
    assert same.mean() > 0.995
    assert np.quantile(abs(hits.position - seen).max(axis=-1)[same], 0.99) < 2e-3
    assert np.quantile(abs(hits.normal - frame.normal).max(axis=-1)[same], 0.99) < 5e-3


def on_edges(corners, count=6):
    """The corners of (N, 3, 3) triangles, and points along their edges."""
    shares = np.append(np.random.default_rng(0).uniform(size=count - 2), (0, 0.5))[:, None, None, None]
    return (corners + shares * (np.roll(corners, 1, axis=1) - corners)).reshape(-1, 3)


@pytest.mark.parametrize(
    ("position", "scale"),
    [((0, 0, 0), 1.0), ((200, -150, 90), 0.05), ((3, 2, 1), (40, 0.01, 1)), ((4e6, 1e6, 0), 1.0), ((0, 0, 0), 1e-6)],
    ids=["plain", "small and aside", "squashed", "far out", "tiny"],
)
@pytest.mark.parametrize("pieces", [False, True], ids=["one mesh", "an instance for each triangle"])
def test_no_ray_leaves_a_closed_surface_by_an_edge_or_a_corner(stage, position, scale, pieces):
    points, triangles = sphere_arrays(8)
    whole, corners = turned(2, position, scale), points[triangles]
    if pieces:
        a, b, c = corners[
            np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1) > 1e-9
        ].swapaxes(0, 1)
        parts = np.tile(np.eye(4), (len(a), 1, 1))
        parts[:, :3] = np.stack((b - a, c - a, a / 3, a), axis=-1)
        stage.server.instances_create(
            stage.mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], material={}), stage.scenario, whole @ parts
        )
    else:
        stage.add(stage.mesh(points, triangles, material={}), whole)
    targets = moved(whole, on_edges(corners))
    origins = moved(
        whole, np.random.default_rng(1).uniform(-0.5, 0.5, targets.shape) * (np.arange(len(targets)) % 2)[:, None]
    )

    assert cast(stage, origins, targets - origins).hit.all()


@pytest.mark.parametrize("height", [0.01, 5, 1e7])
def test_no_ray_slips_between_the_tiles_of_a_floor(stage, height):
    quarter_turns = [np.linalg.matrix_power([(0, -1, 0, 0), (1, 0, 0, 0), *np.eye(4)[2:]], n) for n in range(4)]
    tiles = [place((100 + 0.1 * x, 0.1 * y, 0), scale=0.05) @ quarter_turns[x * y % 4] for x, y in np.ndindex(12, 12)]
    stage.server.instances_create(stage.quad_mesh(), stage.scenario, np.float32(tiles))
    seams = np.stack(np.meshgrid(100 + 0.025 * np.arange(45), 0.025 * np.arange(45), [0]), axis=-1)
    ways = np.array([DOWN, (1, 0, -1), (0, 1, -0.01), (0.3, 0.7, -1)])

    hits = cast(stage, seams - height * ways, ways)

    assert hits.hit.all()
    assert_allclose(hits.position, np.broadcast_to(seams, hits.position.shape), atol=2e-3)


def test_a_ray_just_beside_an_edge_misses(stage):
    stage.quad()
    assert cast(stage, [(1 - 1e-5, 0, 5), (1 + 1e-5, 0, 5)]).hit.tolist() == [True, False]


def test_shapes_broadcast(one_stage):
    one_stage.wall()
    origins = np.arange(1.0, 7).reshape(2, 3, 1, 1) * (0, 0, 1)

    hits = cast(one_stage, origins, [DOWN, (0, 3, -4)], max_distance=np.array([[[9]], [[4.5]]]))

    assert hits.position.shape == hits.normal.shape == (2, 3, 2, 3)
    assert_allclose(hits.distance.ravel(), [1, 1.25, 2, 2.5, 3, 3.75, 4, *[np.inf] * 5], rtol=1e-6)
    assert cast(one_stage).distance.shape == ()
    assert cast(one_stage, []).position.shape == (0, 3)


def test_an_empty_scenario(one_stage):
    one_stage.light("omni")
    assert cast(one_stage).distance == np.inf


def test_limits_layers_and_sides(one_stage):
    server = one_stage.server
    server.instance_set_visible(one_stage.wall(4.5), False)
    server.instance_geometry_set_cast_shadows_setting(one_stage.wall(4.2), "shadows_only")
    server.instance_set_layer_mask(one_stage.quad(place((0, 0, 4), facing=(0, 0, 1))), 1 << 19)
    one_stage.wall(3), one_stage.wall(2)
    one_stage.quad(place((0, 0, 4.7)), billboard=True)
    one_stage.add(one_stage.mesh([(0, 0, 4.8)], primitive="points", material={}))

    options = [{}, {"layers": 1}, {"back_faces": False}, {"min_distance": 2.5}, {"max_distance": 0.9}, {"layers": 2}]
    assert_allclose([cast(one_stage, **each).distance for each in options], [1, 2, 2, 3, np.inf, np.inf], rtol=1e-6)


def test_places_far_from_zero_and_from_each_other_keep_their_precision(one_stage):
    sites = np.array([(4e6 + 0.123456, 5e6, 6e6 + 0.654321), (0, 0, 0), (-7e6, 1e5 + 0.5, 3e5 + 0.111111)])
    one_stage.server.instances_create(one_stage.quad_mesh(), one_stage.scenario, [place(each) for each in sites])
    offsets = np.array([(0.9999, 0, 1.2345), (1.0001, 0, 1.2345)])[:, None]

    assert_allclose(cast(one_stage, sites + offsets).distance, [[1.2345] * 3, [np.inf] * 3], atol=5e-5)


def test_rays_from_afar_keep_their_precision(one_stage):
    one_stage.quad(place((0, 0, 0.123456)))
    origins = [(0.9999, 0, 1e9), (1.0001, 0, 1e9), (1e9, 0, 5), (0, 0, -1e9), (0, 0, 1e9), (0, 0, 1e9)]

    hits = cast(one_stage, origins, min_distance=[0, 0, 0, 0, 0, 1e9], max_distance=[*[np.inf] * 4, 1e9 - 1, np.inf])

    assert hits.hit.tolist() == [True, *[False] * 5]
    assert_allclose((hits.distance[0], hits.position[0, 2]), (1e9 - 0.123456, 0.123456), rtol=0, atol=1e-6)


def test_a_flattened_mesh_is_still_hit(one_stage):
    one_stage.sphere(place(scale=(1, 1, 0)))
    one_stage.sphere(place((0, 0, 2), scale=0))
    assert_allclose(cast(one_stage, [(0, 0, 5), (0.9, 0, 5), (1.01, 0, 5)]).distance, (5, 5, np.inf), atol=1e-5)


def test_portions_are_put_together_in_order(one_stage, monkeypatch):
    monkeypatch.setattr(casting, "RAYS_PER_SUBMISSION", 1500)
    one_stage.wall()
    heights = np.linspace(1, 2, 4000)
    assert_allclose(cast(one_stage, heights[:, None] * (0, 0, 1)).distance, heights, rtol=1e-6)


def test_many_rays_take_bounded_submissions(null):
    null.quad()
    cast(null)
    before = null.info
    null.device.commands.clear()

    cast(null, directions=np.broadcast_to(DOWN, (3 * casting.RAYS_PER_SUBMISSION + 1, 3)))

    assert len(render_passes(null.device.commands, "ray casting")) == 4
    assert max(each.data.nbytes for each in null.device.commands if isinstance(each, WriteTexture)) <= 2 << 20
    assert (null.info.texture_memory, null.info.buffer_memory) == (before.texture_memory, before.buffer_memory)


@pytest.mark.posix
def test_one_ctrl_c_stops_it_after_a_portion(null, monkeypatch):
    null.quad()
    monkeypatch.setattr(casting, "RAYS_PER_SUBMISSION", 10)
    monkeypatch.setattr(null.device, "finish_read", lambda read: (read.into.fill(0), interrupt_once()))
    signals = [signal.SIGINT]

    def interrupt_once():
        if signals:
            signal.raise_signal(signals.pop())

    with pytest.raises(KeyboardInterrupt):
        cast(null, np.zeros((100, 3)))
    assert len(render_passes(null.device.commands, "ray casting")) == 1


def test_each_cast_sees_the_changes_before_it(one_stage):
    server, material = one_stage.server, one_stage.server.material_create(alpha_mode="mask")
    shapes = [BlendShape(np.tile((0, 0, 1), (4, 1)))]
    mesh = one_stage.mesh(QUAD, QUAD_TRIANGLES, material=material, blend_shapes=shapes)
    dynamic = one_stage.mesh(QUAD, QUAD_TRIANGLES, material={}, dynamic=True)
    front, back = one_stage.add(mesh), one_stage.add(dynamic, place((0, 0, -3)))

    for change, distance in (
        (lambda: None, 5),
        (lambda: server.instance_set_transform(front, place((0, 0, 1))), 4),
        (lambda: server.instance_set_blend_shape_weights(front, [0.5]), 3.5),
        (lambda: server.material_set_param(material, "base_color", (1, 1, 1, 0.6)), 3.5),
        (lambda: server.material_set_param(material, "alpha_cutoff", 0.7), 8),
        (lambda: server.mesh_surface_update(dynamic, positions=np.add(QUAD, (0, 0, 1))), 7),
        (lambda: server.instance_set_transform(back, np.eye(4)), 4),
        (lambda: server.mesh_surface_update(dynamic, indices=QUAD_TRIANGLES[1:]), np.inf),
        (lambda: server.instance_geometry_set_material_override(front, server.material_create()), 3.5),
        (lambda: one_stage.add(mesh, place((0, 0, 3))), 3.5),
        (lambda: server.instance_set_base(back, one_stage.mesh(QUAD + 0.2, QUAD_TRIANGLES, material={})), 3.5),
        (lambda: server.free_rid(mesh), 4.8),
    ):
        change()
        assert_allclose(cast(one_stage, (0.5, -0.5, 5)).distance, distance, rtol=1e-6)


def test_a_ray_that_outlasts_llvmpipes_loops_does_not_miss(stage):
    decoys = np.tile([(0, 1, 2)], (60_000, 1))  # whose boxes the ray crosses
    stage.add(stage.mesh(QUAD, decoys, material={}), place((0, 0, 1)))
    stage.wall()
    assert_allclose(cast(stage, [(-0.5, 0.5, 5), (3, 3, 5)]).distance, 5, rtol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"directions": [DOWN, (0, 0, 0)]}, r"directions\[1\] is zero"),
        ({"directions": [DOWN, (0, np.nan, 1)]}, r"directions\[1, 1\] is nan"),
        ({"origins": (np.inf, 0, 0)}, r"origins\[0\] is inf"),
        ({"origins": [(0, 0)]}, "shape"),
        ({"origins": np.zeros((2, 3)), "directions": [DOWN] * 3}, "do not broadcast"),
        ({"max_distance": np.nan}, "max_distance is nan"),
        ({"min_distance": [1, -1]}, r"min_distance\[1\] is -1"),
        ({"layers": 1 << 20}, "layers"),
    ],
)
def test_bad_rays_are_refused(null, arguments, message):
    with pytest.raises(UsageError, match=message):
        cast(null, **arguments)
