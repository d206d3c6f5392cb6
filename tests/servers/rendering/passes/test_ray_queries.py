"""The device's ray queries. Debian 12's lavapipe has none, so what needs them runs under `scripts/with-driver mesa`."""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from vitrail.drivers.vulkan.adapter import PhysicalDevice
from vitrail.servers.rendering.device.resources import AccelerationStructure
from vitrail.servers.rendering.options import RenderOptions
from vitrail.servers.rendering.passes import ray_queries

import vitrail
from tests.servers.rendering.renderer.test_casting import (  # noqa: F401 - they run here again, on this file's `stage`
    cast,
    test_a_hit_and_a_miss,
    test_it_agrees_with_the_outputs,
    test_no_ray_leaves_a_closed_surface_by_an_edge_or_a_corner,
    test_no_ray_slips_between_the_tiles_of_a_floor,
    test_scattered_rays_find_what_testing_every_triangle_finds,
)
from tests.support.mains import PAIRS, pair_flags
from tests.support.null_stage import USUAL_LIMITS, null_stage, render_passes
from tests.support.stage import MATTE, QUAD, QUAD_TRIANGLES, place
from tests.support.tracing import TracedStage
from vitrail import DeviceError

MANY = np.broadcast_to((0, 0, 5), (1 << 16, 3))


def start(setting):
    return vitrail.Main.setup(
        ["--headless", *pair_flags(*PAIRS[0])], settings={"rendering/driver/ray_queries": setting}
    )


@pytest.fixture(scope="module")
def querying_main():
    with start("on") as main:
        if not main.rendering_server.capabilities.ray_queries:
            pytest.skip("needs a driver with ray queries")
        yield main


@pytest.fixture
def stage(querying_main):
    with TracedStage(querying_main) as stage:
        yield stage


def test_the_traced_picture_is_the_same(stage, one_main):
    pictures = []
    with TracedStage(one_main) as walking:
        for each in stage, walking:
            each.wall(-1, **MATTE)
            each.sphere(**MATTE)
            each.light("directional", place(facing=(1, -1, -2)), shadow=True)
            pictures.append(each.light_of(8))
    assert stage.server._renderer.context.rays.table.structures._by_root
    assert_allclose(*pictures, atol=1e-3)


def test_a_trial_runs_on_the_driver(stage, monkeypatch):
    context = stage.server._renderer.context
    monkeypatch.setattr(context, "options", replace(context.options, ray_queries="auto"))
    monkeypatch.setattr(ray_queries, "_TRIAL_SIZE", (32, 32))
    stage.quad(), stage.sphere(place((3, 0, 0)))
    assert_allclose(cast(stage, MANY).distance, 5, rtol=1e-6)
    assert len(context.rays.table.structures.are_quicker) == 1


@pytest.mark.parametrize("nth", range(3))
@pytest.mark.parametrize("name", ["vkCreateAccelerationStructureKHR", "vkCreateBuffer", "vkQueueSubmit"])
def test_a_driver_that_fails_in_a_build_still_casts(stage, monkeypatch, name, nth):
    from vitrail.drivers.vulkan import acceleration

    calls, create, failed = iter(range(1000)), acceleration.create_structure, []

    def create_with_a_fault(store, structure):
        real = getattr(store.vk, name)

        def faulty(*arguments):
            if next(calls) != nth:
                return real(*arguments)
            failed.append(name)
            return -2  # VK_ERROR_OUT_OF_DEVICE_MEMORY

        with monkeypatch.context() as patch:
            patch.setattr(store.vk, name, faulty)
            return create(store, structure)

    monkeypatch.setattr(acceleration, "create_structure", create_with_a_fault)
    monkeypatch.setattr(stage.server._renderer.context.rays.table.structures, "have_failed", False)
    stage.quad(), stage.sphere(place((3, 0, 0)))

    assert_allclose(cast(stage, [(0, 0, 5), (3, 0, 5)]).distance, (5, 4), rtol=1e-6)
    assert failed or (name, nth) == ("vkQueueSubmit", 2)


def test_a_device_that_does_not_start_with_them_starts_without(querying_main, monkeypatch):
    def refusing(self, ray_queries=False, start=PhysicalDevice.start):
        if ray_queries:
            raise DeviceError("A library is missing.")
        return start(self)

    monkeypatch.setattr(PhysicalDevice, "start", refusing)
    with start("on") as main:
        assert not main.rendering_server.capabilities.ray_queries


def test_a_software_driver_starts_without_them(one_main):
    if one_main.startup.adapter.type is vitrail.AdapterType.CPU:
        assert not one_main.rendering_server.capabilities.ray_queries


@contextmanager
def able(setting):
    """A null stage whose `structures` are those alive."""
    with null_stage(
        limits=replace(USUAL_LIMITS, ray_queries=True), options=RenderOptions(ray_queries=setting)
    ) as stage:
        stage.structures = []
        stage.device.create = lambda each: isinstance(each, AccelerationStructure) and stage.structures.append(each)
        stage.device.free = lambda each: each in stage.structures and stage.structures.remove(each)
        yield stage


def queries(stage, origins=(0, 0, 5)):
    """Whether a cast uses them."""
    stage.device.commands.clear()
    cast(stage, origins)
    (draw,) = render_passes(stage.device.commands, "ray casting")[0].draws
    return any(isinstance(member, AccelerationStructure) for member in draw.groups[0])


def test_structures_follow_the_changes():
    with able("on") as stage:
        server, dynamic = stage.server, stage.mesh(QUAD, QUAD_TRIANGLES, material={}, dynamic=True)
        instance, _ = stage.add(dynamic), stage.add(ball := stage.sphere_mesh())

        def made_anew():
            before = set(stage.structures)
            assert queries(stage)
            assert len(stage.structures) == 3
            return sorted(0 if each.instances else len(each.boxes) for each in set(stage.structures) - before)

        assert made_anew() == [0, 2, 1024]
        assert made_anew() == []
        server.instance_set_transform(instance, place((1, 0, 0)))
        assert made_anew() == [0]
        server.mesh_surface_update(dynamic, positions=2 * QUAD)
        assert made_anew() == [0, 2]
        server.free_rids([dynamic, ball])
        assert stage.structures == []


def test_they_are_not_used_where_rounding_could_outgrow_their_boxes():
    with able("on") as stage:
        stage.quad(place((200, 0, 0), scale=1e-4))
        assert not queries(stage, (200, 0, 5))


@pytest.mark.parametrize(("seconds", "chosen"), [((2, 1), True), ((1, 1), False), ((1, 2), False)])
def test_one_trial_decides_for_many_rays(monkeypatch, seconds, chosen):
    times = list(seconds)
    monkeypatch.setattr(ray_queries, "_seconds", lambda *_: times.pop(0))
    with able("auto") as stage:
        stage.quad()
        assert not queries(stage)
        assert [queries(stage, MANY) for _ in range(2)] == [chosen] * 2
        assert bool(stage.structures) == chosen


def test_a_failed_build_falls_back_with_one_warning(caplog):
    def refusing(resource):
        if isinstance(resource, AccelerationStructure) and resource.instances:
            raise DeviceError("It is out of memory.")

    with able("on") as stage:
        stage.device.create = refusing
        stage.quad()
        assert not (queries(stage) or queries(stage))
    assert caplog.text.count("without the device's ray queries") == 1
