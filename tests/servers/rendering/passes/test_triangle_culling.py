"""Culling triangles changes no pixel, and is done only where it pays."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.device.interface import AdapterType
from vitrail.servers.rendering.passes import triangle_culling

import vitrail
from tests.support.mains import PAIRS, pair_flags
from tests.support.null_stage import USUAL_LIMITS, null_stage, render_passes, uploads
from tests.support.stage import Stage, place, sphere_arrays
from vitrail import Camera

ABLE = replace(USUAL_LIMITS, indirect_draws=True, multi_draws=1 << 16, standard_samples=True, subpixel_bits=8)
POINTS, TRIANGLES = sphere_arrays()
LOOK = Camera.look_at((0, 0, 5), (0, 0, 0))


def scatter(stage, mesh, count=48, scale=0.2, center=(0, 0, 0), seed=0):
    """Sheared, about half of them mirrored, and some around the camera."""
    random, transforms = np.random.default_rng(seed), np.tile(np.eye(4), (count, 1, 1))
    transforms[:, :3, :3] = random.normal(0, scale, (count, 3, 3))
    transforms[:, :3, 3] = center + random.uniform((-2, -2, -2), (2, 2, 5.2), (count, 3))
    return stage.server.instances_create([mesh] * count, stage.scenario, transforms)


def multi_draws(commands):
    return [draw for each in render_passes(commands) for draw in each.draws if draw.indirect]


@pytest.fixture(scope="module")
def vulkan():
    with vitrail.Main.setup(["--headless", *pair_flags(*PAIRS[0])]) as main:
        if not main.rendering_server._renderer.context.culls_triangles:
            pytest.skip("only software drivers have their triangles culled")
        yield main


@pytest.fixture
def assert_unchanged(vulkan, monkeypatch):
    """Draws a stage with every dense draw culled, and with none."""
    upload, dropped = triangle_culling._upload, []

    def counting(encoder, draws, culled):
        dropped.append(sum(len(counts) * len(TRIANGLES) - counts.sum() for counts, _ in culled.values()))
        return upload(encoder, draws, culled)

    def check(stage, outputs=("color", "depth"), **options):
        frames = []
        dropped.clear()
        for most in 1, -1:
            monkeypatch.setattr(triangle_culling, "_MOST_KEPT", most)
            stage.draw((8, 8), ("depth",), cameras=[Camera.look_at((0, 99, 0), (0, 100, 1))])  # so nothing is replayed
            frames.append(stage.draw((48, 40), outputs, **options))
        assert sum(dropped) > 4 * len(TRIANGLES) and (frames[0].depth > 0).mean() > 0.02
        for output in outputs:
            assert_array_equal(*[getattr(frame, output) for frame in frames])

    monkeypatch.setattr(triangle_culling, "_upload", counting)
    monkeypatch.setattr(triangle_culling, "_LEAST_TRIANGLES", 1)
    return check


@pytest.mark.parametrize(
    "camera",
    [
        LOOK,
        replace(LOOK, flip_y=True),
        Camera.look_at((0, 0, 900), (0, 0, 0), fov_y=0.3),
        pytest.param(Camera.orthographic(LOOK.transform, height=5), marks=pytest.mark.full),
    ],
    ids=["plain", "flipped", "telephoto", "orthographic"],
)
def test_every_face_that_shows_is_kept(vulkan, assert_unchanged, camera):
    with Stage(vulkan) as stage:
        stage.look(camera)
        for seed, cull_mode in enumerate(("back", "front", "none")):
            scatter(stage, stage.sphere_mesh(cull_mode=cull_mode), seed=seed)
        assert_unchanged(stage, ("depth", "id"))


@pytest.mark.parametrize("msaa", [1, 4])
def test_many_views_are_culled_each_by_its_own_samples(vulkan, assert_unchanged, msaa):
    with Stage(vulkan) as stage:
        stage.light("directional")
        scatter(stage, stage.sphere_mesh(), 24)
        cameras = [Camera.look_at((np.sin(turn), 0.1, 6 + turn), (0, 0, 0)) for turn in range(5)]
        assert_unchanged(stage, cameras=cameras, msaa=msaa)


def test_faces_keep_their_numbers_and_unindexed_meshes_their_shape(vulkan, assert_unchanged):
    with Stage(vulkan) as stage:
        scatter(stage, stage.mesh(POINTS[TRIANGLES.ravel()], material={}))
        scatter(stage, stage.sphere_mesh(), seed=1)
        assert_unchanged(stage, ("depth", "face"))


def test_it_follows_a_mesh_that_changes_far_from_the_origin(vulkan, assert_unchanged):
    with Stage(vulkan) as stage:
        center, mesh = np.array((4e5, 0, 5e6)), stage.mesh(POINTS, TRIANGLES, material={}, dynamic=True)
        stage.look(Camera.look_at(np.add(center, (0, 0, 5)), center))
        scatter(stage, mesh, center=center)
        assert_unchanged(stage, ("depth",))
        stage.server.mesh_surface_update(mesh, positions=POINTS * (1, -2, 1))
        assert_unchanged(stage, ("depth",))


def test_draw_indexed_with_a_count_shows_only_those_triangles(vulkan):
    def covered(triangles, count):
        with Stage(vulkan) as stage:
            stage.server.viewport_set_size(stage.viewport, 32, 32)
            renderer = vitrail.Renderer(vulkan, stage.viewport)
            mesh = stage.mesh(POINTS, triangles, material={"unlit": True})
            transforms = [place((x / 5 - 0.7, y / 5 - 0.7, 0), scale=0.08) for x, y in np.ndindex(8, 8)]
            renderer.draw_indexed(mesh, None, transforms, count=count)
            return renderer.read().color[..., 0] == 255

    assert_array_equal(part := covered(TRIANGLES, 900), covered(TRIANGLES[:300], None))
    assert 0 < part.sum() < covered(TRIANGLES, None).sum()


def test_small_dense_meshes_are_one_multi_draw_for_each_winding_and_are_replayed():
    with null_stage(limits=ABLE, adapter=AdapterType.CPU) as stage:
        scatter(stage, stage.sphere_mesh(), 200, scale=0.02)
        draws = multi_draws(stage.commands())
        assert len(draws) == 2 and sum(draw.indirect.draws for draw in draws) == stage.info.objects
        assert all(draw.count < len(TRIANGLES) / 2 for draw in draws)
        again = stage.commands()
        assert multi_draws(again) == draws and not uploads(again)


@pytest.mark.parametrize("cause", ["a GPU", "large triangles", "few instances", "blend shapes", "no room"])
def test_draws_stay_whole_with(cause, monkeypatch):
    with null_stage(limits=ABLE, adapter=AdapterType.DISCRETE if cause == "a GPU" else AdapterType.CPU) as stage:
        shapes = [vitrail.BlendShape(positions=POINTS)] * (cause == "blend shapes")
        mesh = stage.mesh(POINTS, TRIANGLES, material={"cull_mode": "none"}, blend_shapes=shapes)
        count = 7 if cause == "few instances" else 64
        stage.server.instances_create([mesh] * count, stage.scenario, [place(scale=0.5)] * count)
        if cause == "no room":
            monkeypatch.setattr(triangle_culling, "_MOST_INDICES", 30)
        assert not multi_draws(stage.commands((2000, 2000) if cause == "large triangles" else (16, 16)))
