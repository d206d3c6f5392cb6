"""What a change costs, and what a failure leaves."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from vitrail.servers.rendering.device.commands import WriteTexture
from vitrail.servers.rendering.storage.texel_table import TexelTable
from vitrail.servers.rendering.world.rays import bvh, meshes
from vitrail.servers.rendering.world.rays.world import RayWorld

from tests.support.null_stage import USUAL_LIMITS, null_stage
from tests.support.stage import QUAD, QUAD_TRIANGLES, place, sphere_arrays
from vitrail import BlendShape, UsageError

BONE = {"joints": np.zeros((4, 4), int), "weights": [(1, 0, 0, 0)] * 4}


def cast(stage, origins=(0, 0, 5), scenario=None):
    return stage.server.scenario_cast_rays(scenario or stage.scenario, origins, (0, 0, -1))


@pytest.fixture
def built(null, monkeypatch):
    """A function that casts a ray, and tells how many triangles were put in trees for it."""
    counts, build = [], meshes._build

    def counting(table, group):
        counts.extend(len(rows) * trees.surface.triangle_count for trees, rows, _ in group)
        build(table, group)

    def built():
        counts.clear()
        cast(null)
        return sum(counts)

    monkeypatch.setattr(meshes, "_build", counting)
    return built


def test_moving_adding_hiding_and_restyling_instances_rebuilds_no_mesh(null, built):
    server, mesh = null.server, null.sphere_mesh()
    first, second = null.add(mesh), null.add(mesh)
    assert built() == 1024

    for change in (
        lambda: server.instance_set_transform(first, place((1, 2, 3), scale=2)),
        lambda: null.add(mesh),
        lambda: server.instance_set_visible(second, False),
        lambda: server.instance_set_color(first, (1, 0, 0, 0.5)),
        lambda: server.free_rid(second),
    ):
        change()
        assert built() == 0


def test_a_move_runs_no_python_for_each_mesh(null, monkeypatch):
    instances = [null.quad(place((n, 0, 0))) for n in range(3)]
    cast(null)
    monkeypatch.delattr(RayWorld, "_list")
    monkeypatch.delattr(meshes.MeshTrees, "in_poses")

    null.server.instance_set_transform(instances[0], place((0, 1, 0)))
    cast(null)

    assert any(each.texture.label == "rays" for each in null.device.commands[-8:] if isinstance(each, WriteTexture))


def test_an_unchanged_scene_builds_nothing_and_uploads_only_its_rays(null, monkeypatch):
    null.sphere()
    cast(null)
    monkeypatch.delattr(bvh, "build")
    null.device.commands.clear()

    cast(null)

    assert sum(each.data.nbytes for each in null.device.commands if hasattr(each, "data")) < 200


def test_a_pose_or_an_update_rebuilds_only_what_it_changes(null, built):
    server = null.server
    null.sphere()
    skinned, dynamic = (
        null.mesh(QUAD, QUAD_TRIANGLES, material={}, **BONE),
        null.mesh(QUAD[:3], material={}, dynamic=True),
    )
    morphed = null.add(null.mesh(np.tile(QUAD[:3], (4, 1)), material={}, blend_shapes=[BlendShape(np.ones((12, 3)))]))
    puppets, skeletons = [null.add(skinned) for _ in range(5)], server.skeletons_create(5, 1)
    server.instances_attach_skeletons(puppets, skeletons)
    null.add(dynamic)
    assert built() == 1024 + 5 * 2 + 4 + 1

    server.skeleton_set_bone_transforms(skeletons[3], [place((0, 0, 1))])
    assert built() == 2
    server.instance_set_transform(puppets[3], place((0, 0, 1)))
    assert built() == 0
    server.instance_set_blend_shape_weights(morphed, [0.5])
    assert built() == 4
    server.mesh_surface_update(dynamic, positions=2 * QUAD[:3])
    assert built() == 1


def test_animation_takes_no_more_memory_as_it_goes_on(null):
    (points, triangles), memory = sphere_arrays(), []
    null.add(mesh := null.mesh(points, triangles, material={}, dynamic=True))
    for seed in range(30):
        null.server.mesh_surface_update(mesh, positions=np.random.default_rng(seed).normal(points, 0.1))
        cast(null)
        memory.append(null.info.texture_memory)
    assert max(memory) == max(memory[:5])


def test_memory_goes_back_with_the_meshes(null):
    before = null.info.texture_memory
    null.add(small := null.quad_mesh())
    cast(null)
    with_small = null.info.texture_memory
    null.add(large := null.mesh(*sphere_arrays(64), material={}))
    cast(null)
    assert null.info.texture_memory > with_small + (1 << 20)

    null.server.free_rid(large)
    cast(null)
    assert null.info.texture_memory == with_small
    null.server.free_rid(small)
    assert null.info.texture_memory == before


def test_building_takes_memory_in_proportion(null):
    points, triangles = sphere_arrays(100)
    null.add(null.mesh(points, triangles, material={}))
    tracemalloc.start()
    try:
        cast(null)
        assert tracemalloc.get_traced_memory()[1] < 400 * len(triangles)
    finally:
        tracemalloc.stop()


def test_a_full_table_first_drops_other_scenarios_and_then_is_refused():
    with null_stage(limits=replace(USUAL_LIMITS, max_texture_size=256)) as stage:  # 65,536 texels
        server, other, before = stage.server, stage.server.scenario_create(), stage.info.texture_memory
        one, two = (stage.mesh(*sphere_arrays(40), material={}) for _ in range(2))
        stage.add(one)
        server.instance_create(two, other)
        cast(stage), cast(stage, scenario=other)

        extra = stage.add(two)
        with pytest.raises(UsageError, match=r"triangles that rays .* holds 65,536"):
            cast(stage)
        assert stage.info.texture_memory == before
        server.free_rid(extra)
        cast(stage)


@pytest.mark.parametrize("step", [(bvh, "build"), (TexelTable, "take"), (TexelTable, "edit"), (TexelTable, "texture")])
def test_an_interrupt_at_any_step_leaves_nothing_wrong(one_stage, monkeypatch, step):
    server, original = one_stage.server, getattr(*step)
    one_stage.add(mesh := one_stage.mesh(QUAD, QUAD_TRIANGLES, material={}, dynamic=True))
    one_stage.quad(place((3, 0, 0)))
    cast(one_stage)

    for calls in range(1, 20):
        left = iter(range(calls - 1, -100, -1))

        def interrupting(*arguments, left=left):
            result = original(*arguments)
            if next(left) == 0:
                raise KeyboardInterrupt
            return result

        server.mesh_surface_update(mesh, positions=np.add(QUAD, (0, 0, -calls)))
        with monkeypatch.context() as patch:
            patch.setattr(*step, interrupting)
            try:
                cast(one_stage)
                break
            except KeyboardInterrupt:
                pass
        assert_allclose(cast(one_stage, [(0, 0, 5), (3, 0, 5)]).distance, (5 + calls, 5), rtol=1e-6)
    assert 1 < calls < 19
