"""Culling on the device draws what NumPy's does, and costs the caller only what has changed."""

import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.core.indexing import as_indices
from vitrail.servers.rendering.device.commands import MAX_INDIRECT_VERTICES, Dispatch
from vitrail.servers.rendering.device.interface import AdapterType
from vitrail.servers.rendering.options import RenderOptions
from vitrail.servers.rendering.renderer.methods import WORTH_CULLING_ON_DEVICE
from vitrail.servers.rendering.world.items import DrawItems

import vitrail
from tests.support.devices import treated_as_discrete
from tests.support.mains import PAIRS, pair_flags
from tests.support.null_stage import USUAL_LIMITS, null_stage, render_passes, uploads
from tests.support.stage import QUAD, QUAD_TRIANGLES, Stage, place, share_differing
from vitrail import Camera, DeviceError

ABLE = replace(USUAL_LIMITS, indirect_draws=True, max_storage_buffers=8)
OUTPUTS = "color", "depth", "id"
SIZE = 64, 48


def forced_on(**options):
    return null_stage(limits=ABLE, options=RenderOptions(device_culling="on"), **options)


@pytest.fixture(scope="module", params=[None, pytest.param("vulkan", marks=pytest.mark.full)], ids=["shared", "staged"])
def on_and_off(request):
    """Two servers with one history, on which the last bit of a position depends."""
    with ExitStack() as stack, treated_as_discrete(request.param):
        flags = ["--headless", *pair_flags(*PAIRS[0])]
        mains = [
            stack.enter_context(vitrail.Main.setup(flags, settings={"rendering/driver/device_culling": setting}))
            for setting in ("on", "off")
        ]
        if not mains[0].rendering_server.capabilities.indirect_draws:
            pytest.skip("this adapter has no indirect draws")
        yield mains


@pytest.fixture
def stages(on_and_off):
    """The device culls the first, and NumPy the second."""
    with Stage(on_and_off[0]) as culled, Stage(on_and_off[1]) as plain:
        yield culled, plain


def scattered(count, seed=0, spread=6.0, center=(0, 0, 0)):
    """Turned and sheared, and about half of them mirrored."""
    random, transforms = np.random.default_rng(seed), np.tile(np.eye(4), (count, 1, 1))
    transforms[:, :3, :3] = random.normal(0, 0.15, (count, 3, 3))
    transforms[:, :3, 3] = center + random.uniform(-spread, spread, (count, 3))
    return transforms


def populate(stage, count=900, **placing):
    """Two bins with indices and one without. Returns the instances, whose ids count from 1."""
    material = {"base_color": (0.2, 0.8, 0.3)}
    meshes = stage.quad_mesh(**material), stage.quad_mesh(), stage.mesh(QUAD[QUAD_TRIANGLES.ravel()], material=material)
    instances = stage.server.instances_create(np.resize(meshes, count), stage.scenario, scattered(count, **placing))
    stage.server.instances_set_ids(instances, 1 + np.arange(count))
    stage.light("directional", place(facing=(-0.3, -0.5, -1)), shadow=True, shadow_splits=2)
    return instances


def assert_alike(stages, **options):
    culled, plain = (stage.draw(SIZE, OUTPUTS, **options) for stage in stages)
    assert len(np.unique(plain.id)) > 5
    for name in OUTPUTS:
        assert_array_equal(culled.arrays[name], plain.arrays[name], name)
    assert stages[0].server._renderer.context.stats.uncounted
    one, other = (stage.server.get_rendering_info() for stage in stages)
    assert (one.objects, one.triangles) == (other.objects, other.triangles)


def test_the_picture_is_numpys_with_layers_shadows_and_blending(stages):
    for stage in stages:
        server, instances = stage.server, populate(stage)
        server.instances_set_layer_masks(instances[::5], 2)
        server.instances_set_visible(instances[::7], False)
        server.instances_set_cast_shadows_setting(instances[1::9], "off")
        server.instances_set_cast_shadows_setting(instances[2::9], "shadows_only")
        server.instance_set_id(stage.quad(place((1, 0, 2)), base_color=(1, 0, 0, 0.5), unlit=True), 5000)

    for mask in 3, 1:
        for stage in stages:
            stage.server.camera_set_cull_mask(stage.camera, mask)
        assert_alike(stages)
    assert_alike(stages, cameras=replace(Camera.look_at((2, 1, 4), (0, 0, 0)), flip_y=True))
    assert_alike(stages, cameras=[Camera.look_at((x, 2, 60), (0, 0, 0), fov_y=12) for x in (-30, 0, 30)])


def test_a_pass_that_draws_without_indices_reads_the_same_instances(stages):
    for stage in stages:
        populate(stage)

    culled, plain = (stage.draw(SIZE, ("face",)).arrays["face"] for stage in stages)

    assert np.unique(plain).tolist() == [-1, 0, 1]
    assert_array_equal(culled, plain)


def test_far_from_the_origin_the_picture_is_the_same(stages):
    center = np.array((3e6, -2e6, 1e6)) + 0.123
    for stage in stages:
        populate(stage, center=center)
        stage.look(Camera.look_at(center + np.array((0.3, 0.2, 5)), center))

    culled, plain = (stage.draw(SIZE, OUTPUTS) for stage in stages)

    same = culled.id == plain.id
    assert same.mean() > 0.998 and len(np.unique(plain.id)) > 50 and share_differing(culled.color, plain.color) < 0.003
    np.testing.assert_allclose(culled.depth[same], plain.depth[same], rtol=1e-4)


def test_patches_insertions_and_compaction_keep_the_picture(stages):
    def edits(stage):
        server, instances, mesh = stage.server, populate(stage), stage.quad_mesh(base_color=(0, 0, 1))
        yield
        yield server.instances_set_transforms(instances[::11], scattered(82, 1, 2))
        yield server.instances_set_transforms(instances[100:400], scattered(300, 2, 3))
        yield server.instances_set_colors(instances[::4], [(1, 0.5, 0, 1)] * 225)
        yield server.free_rids(instances[::30])
        for count in 20, 3, 400:
            made = server.instances_create(mesh, stage.scenario, scattered(count, count, 2))
            yield server.instances_set_ids(made, 1000 * count + np.arange(count))
        yield server.free_rid(mesh)

    for _ in zip(*map(edits, stages), strict=True):
        assert_alike(stages)
    assert_alike(stages)  # a replay


def test_of_coincident_instances_the_one_in_the_last_row_shows(stages):
    stage = stages[0]
    server, mesh = stage.server, stage.quad_mesh(unlit=True)
    pile = list(server.instances_create(mesh, stage.scenario, [np.eye(4)] * 1000))
    for gone in pile[500], pile[999], pile[0], pile[998]:  # newcomers take the rows that are free
        stage.draw(outputs=("id",))
        server.free_rid(gone)
        pile = [each for each in pile if each != gone] + [stage.add(mesh) for _ in range(int(gone != pile[998]))]
        last = max(pile, key=lambda instance: vitrail.RID(instance).row)
        assert stage.draw(outputs=("id",)).id[16, 16] == server.instances_get_ids([last])[0]


def test_frames_in_flight_each_show_their_own_transforms(stages):
    stage = stages[0]
    server = stage.server
    quads = server.instances_create(stage.quad_mesh(), stage.scenario, [place((100, 0, 0))] * 200)
    pending = []
    for step in range(6):
        server.instances_set_transforms(quads[[3, 190]], [place((0, 0, -step)), place((0, 0, -10))])
        pending.append(server.viewport_request_frame(stage.viewport, size=(8, 8), outputs=("depth",)))

    np.testing.assert_allclose([each.result().depth[4, 4] for each in pending], 5 + np.arange(6), rtol=1e-5)


def indirect_draws(commands):
    return [draw for each in render_passes(commands) for draw in each.draws if draw.indirect]


def costs_among(count, monkeypatch):
    """For each of some frames: the bytes uploaded, and the rows that NumPy looked at."""
    with forced_on(validated=False) as stage, monkeypatch.context() as patch:
        server, mesh, culled, costs = stage.server, stage.quad_mesh(), [], []
        transforms = np.tile(np.eye(4, dtype=np.float32), (count, 1, 1))
        transforms[:, :3, 3] = np.random.default_rng(0).uniform(-2, 2, (count, 3)) * count ** (1 / 3)
        instances = server.instances_create(mesh, stage.scenario, transforms)
        stage.light("directional", place(facing=(1, -2, -1)), shadow=True, shadow_splits=1)
        near = DrawItems.near
        patch.setattr(DrawItems, "near", lambda *a: (rows := near(*a), culled.append(len(as_indices(rows))))[0])
        edits = (
            *[lambda: None] * 6,
            lambda: server.instances_set_transforms(instances[:: count // 10], scattered(10, spread=1)),
            lambda: stage.add(mesh),
            lambda: server.free_rid(instances[5]),
        )
        for step, edit in enumerate(edits):
            edit()
            culled.clear()
            stage.look(Camera.look_at((step, 1, 2), (0, 0, 0)))
            commands = stage.commands()
            assert indirect_draws(commands)
            costs.append((sum(write.data.nbytes for write in uploads(commands)), sum(culled)))
        commands = stage.commands()
        assert not uploads(commands) and Dispatch not in map(type, commands)
        return costs[4:]


@pytest.mark.parametrize("count", [100_000, pytest.param(1_000_000, marks=pytest.mark.full)])
def test_a_moving_camera_and_a_few_changes_cost_nothing_for_each_instance(monkeypatch, count):
    for uploaded, culled in costs_among(count, monkeypatch):
        assert uploaded < 2048  # uniforms, and up to ten transforms
        assert culled < 128 * 128  # the blocks around the camera, and at the far end of its view


def test_shadow_maps_are_redrawn_only_for_a_change_to_a_caster():
    with forced_on() as stage:
        server, (caster, other) = stage.server, (stage.quad(place((x, 0, 1), scale=0.2)) for x in (0, 1))
        stage.wall()
        server.instance_geometry_set_cast_shadows_setting(other, "off")
        stage.light("omni", place((0, 0, 2)), shadow=True)
        stage.draw()
        for edit, maps in (
            (lambda: server.instance_set_color(caster, (1, 0, 0, 1)), 0),
            (lambda: server.instance_set_transform(other, place((1, 1, 1), scale=0.2)), 0),
            (lambda: server.instance_set_transform(caster, place((0, 1, 1), scale=0.2)), 6),
            (lambda: server.free_rid(caster), 6),
        ):
            edit()
            stage.draw()
            assert stage.info.shadow_maps_drawn == maps


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_fits_the_clip_planes_as_all_the_items_do(seed):
    random = np.random.default_rng(seed)
    scale = (0.01, 1, 30, 1e4)[seed]
    with forced_on(validated=False) as culled, null_stage(validated=False) as plain:
        transforms = scattered(9000, seed, 30)
        transforms[:, :3] *= scale
        for stage in culled, plain:
            stage.server.instances_create(stage.quad_mesh(), stage.scenario, transforms)
        for step in range(25):
            pose = Camera.look_at(*random.normal(0, (20, 60, 10)[step % 3] * scale, (2, 3))).transform
            camera = (
                Camera.perspective(pose, fov_y=random.uniform(2, 90))
                if step % 2
                else Camera.orthographic(pose, height=9 * scale)
            )
            one, other = (
                renderer.view_batch(renderer.viewports.get(stage.viewport), SIZE, cameras=[camera])[0]
                for stage in (culled, plain)
                for renderer in [stage.server._renderer]
            )
            assert one.visibility.on_device
            assert_array_equal(one.cameras.ranges, other.cameras.ranges)


def test_a_bin_of_many_vertices_is_cut_into_draws_that_a_watchdog_allows():
    with forced_on() as stage:
        stage.server.instances_create(stage.sphere_mesh(), stage.scenario, [np.eye(4)] * 12000)

        draws = indirect_draws(stage.commands())

        assert sum(draw.instances for draw in draws) == 12000
        assert len(draws) == -(-12000 * draws[0].count // MAX_INDIRECT_VERTICES) > 1


def test_a_patch_leaves_the_array_of_a_waiting_command_alone():
    with forced_on() as stage:
        quads = stage.server.instances_create(stage.quad_mesh(), stage.scenario, [np.eye(4)] * 9)
        stage.draw()
        for x in 1, 2, 3:
            stage.server.instances_set_transforms(quads, [place((x, 0, 0))] * 9)
            stage.draw()

        sent = [write.data for write in uploads(stage.device.commands) if write.data.shape == (9, 4, 4)]
        assert [data[0, 0, 3] for data in sent] == [0, 1, 2, 3]


def test_the_tables_are_freed_with_the_last_instance():
    with forced_on() as stage:
        quad = stage.quad()
        stage.draw()
        before = stage.info.buffer_memory

        stage.server.free_rid(quad)

        assert not indirect_draws(stage.commands())
        assert stage.info.buffer_memory <= before - 64 * (64 + 80)


def test_after_a_failed_submission_the_tables_are_sent_again(monkeypatch):
    def refuse(_):
        raise DeviceError("It is out of memory.")

    with forced_on() as stage:
        instances = populate(stage)
        stage.draw()
        stage.server.instance_set_transform(instances[0], np.eye(4))
        with monkeypatch.context() as patch, pytest.raises(DeviceError):
            patch.setattr(stage.device, "submit", refuse)
            stage.draw()

        assert sum(write.data.nbytes for write in uploads(stage.commands())) > 900 * (64 + 80)


@pytest.mark.parametrize(
    ("adapter", "count", "setting", "method", "limits", "used"),
    [
        (AdapterType.DISCRETE, 0, "auto", "forward_plus", ABLE, True),
        (AdapterType.INTEGRATED, 0, "auto", "forward_plus", ABLE, True),
        (AdapterType.DISCRETE, -1, "auto", "forward_plus", ABLE, False),
        (AdapterType.CPU, 0, "auto", "forward_plus", ABLE, False),
        (AdapterType.DISCRETE, 0, "off", "forward_plus", ABLE, False),
        (AdapterType.DISCRETE, 0, "on", "mobile", ABLE, False),
        (AdapterType.DISCRETE, 0, "on", "forward_plus", USUAL_LIMITS, False),
        (AdapterType.DISCRETE, 0, "on", "forward_plus", replace(ABLE, max_storage_size=1 << 16), False),
    ],
)
def test_it_is_chosen_on_a_gpu_for_many_items(adapter, count, setting, method, limits, used):
    with null_stage(method, limits, options=RenderOptions(device_culling=setting), adapter=adapter) as stage:
        transforms = np.tile(np.eye(4), (WORTH_CULLING_ON_DEVICE.least_items + count, 1, 1))
        stage.server.instances_create(stage.quad_mesh(), stage.scenario, transforms)
        stage.sphere()

        assert len(indirect_draws(stage.commands())) == used


def test_unused_it_is_not_imported():
    program = """
import sys
from tests.support.null_stage import null_stage
with null_stage() as stage:
    stage.quad(), stage.light("omni", shadow=True), stage.draw()
assert not [name for name in sys.modules if "device_" in name or "depth_extremes" in name]"""
    subprocess.run([sys.executable, "-c", program], check=True)
