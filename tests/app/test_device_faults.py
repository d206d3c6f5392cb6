"""A whole application on a device that runs out of memory, or is lost. The drivers' own tests fail each API call."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.drivers.opengl import enums as GL
from vitrail.drivers.vulkan.api import VK
from vitrail.servers.rendering.device.pipeline import ComputePipeline, Pipeline

from tests.support.car import write_car
from tests.support.mains import PAIRS, pair_flags, pair_name
from tests.support.stage import Stage, place
from tests.support.vulkan import Interceptor
from vitrail import Camera, DeviceError

THREADS = "safe", "separate"
CAMERAS = [Camera.look_at((x, 3, 5), (0, 0, 0)) for x in (-3, 3)]


def driver_of(main):
    device = main.rendering_server._storage.queue.device
    while hasattr(device, "_device"):  # validation, and the render thread
        device = device._device
    return device


def persistently(call, *arguments, **keywords):
    for _ in range(50):
        try:
            return call(*arguments, **keywords)
        except DeviceError as error:
            assert "out of memory" in str(error)
    raise AssertionError("It never worked again.")


def application(main, car, do=persistently):
    with do(main.load_scene, car) as scene:
        texels = np.arange(48, dtype=np.uint8).reshape(4, 4, 3) * 5
        do(scene.add_mesh, 2 * np.eye(3), uvs=np.eye(3)[:, :2], base_color_map=texels)
        do(scene.add_light, "omni", transform=place((1, 3, 1)), intensity=20, shadow=True)
        layer = do(main.show_scene, scene, CAMERAS[0], play=False, shadows=True)
        do(main.iteration)
        do(scene.seek, 0.5)
        do(main.iteration)
        window = do(main.capture)
        views = do(scene.render, CAMERAS, size=(16, 12), outputs=("color", "id"), shadows=True)
        main.pop_layer(layer)
    do(main.rendering_server.force_sync)
    return window.color, views.color, views.id


def spawning(main, car, do=persistently):
    with do(main.create_scene) as scene:
        model = do(scene.add_file, car)
        one = do(scene.instantiate, model, transform=place((2, 0, 0)))
        crowd = do(scene.add_copies, model, [place((-2, 0, -4 * nth)) for nth in range(3)])
        do(scene.add_sphere, 0.5, parent=one)
        crowd.animation.play("Drive")
        do(scene.advance, 0.25)
        before = do(scene.render, CAMERAS[0], size=(16, 12), shadows=True)
        do(one.free)
        after = do(scene.render, CAMERAS[0], size=(16, 12), shadows=True)
    do(main.rendering_server.force_sync)
    return before.color, after.color


def in_worlds(main, car, do=persistently):
    with do(main.load_scene, car) as scene, do(scene.replicate, 3) as worlds:
        do(setattr, worlds, "backgrounds", np.eye(3))
        before = do(worlds.render, CAMERAS[0], size=(16, 12), outputs=("color", "id"), shadows=True)
        worlds["Body"].transforms = [place((0, 1 + nth / 2, 0)) for nth in range(3)]
        after = do(worlds.render, CAMERAS[0], size=(16, 12), shadows=True)
    do(main.rendering_server.force_sync)
    return before.color, before.id, after.color


def with_particles(main, car, do=persistently):
    with do(main.load_scene, car) as scene:
        do(scene.add_particles, 30, velocity=(0, 4, 0), size=0.5, seed=1)
        do(scene.add_particles, 5, velocity=(4, 0, 0), mesh=scene["WheelFL"], seed=2)
        pictures = []
        for _ in range(2):
            do(scene.advance, 0.25)
            pictures.append(do(scene.render, CAMERAS[0], size=(16, 12), shadows=True).color)
    do(main.rendering_server.force_sync)
    return pictures


def tracing(main, car, do=persistently):
    with do(main.load_scene, car) as scene:
        texels = np.arange(48, dtype=np.uint8).reshape(4, 4, 3) * 5
        do(scene.add_mesh, 2 * np.eye(3), uvs=np.eye(3)[:, :2], base_color_map=texels)
        do(scene.add_light, "omni", transform=place((1, 3, 1)), intensity=20)
        before = do(scene.render, CAMERAS[0], size=(16, 12), samples=2, progress=False)
        do(scene.seek, 0.5)
        after = do(scene.render, CAMERAS[0], size=(16, 12), samples=2, progress=False)
        hits = do(scene.cast_rays, [(0, 5, 0)], [(0, -1, 0)])
    do(main.rendering_server.force_sync)
    return before.color, after.color, hits.distance


class Shortage:
    """Refuses one call of a device, and the first try at each pipeline."""

    def __init__(self, device):
        self.calls, self.nth, self.pipelines = 0, None, set()
        for name in "create", "submit", "finish_read":
            setattr(device, name, self._guarded(getattr(device, name), name))

    def _guarded(self, real, name):
        def call(argument):
            if isinstance(argument, Pipeline | ComputePipeline):
                sources = getattr(argument, "source", None) or (argument.vertex, argument.fragment)
                refused = sources not in self.pipelines
                self.pipelines.add(sources)
            else:
                refused, self.calls = self.calls == self.nth, self.calls + 1
            if not refused or name == "finish_read":
                real(argument)
            if refused:
                raise DeviceError("It is out of memory.")

        return call


@pytest.mark.parametrize(
    ("work", "pair", "thread"),
    [
        pytest.param(
            work, pair, thread, id=f"{work.__name__}-{pair_name(pair)}-{thread}", marks=[pytest.mark.full] * bool(index)
        )
        for index, (work, pair, thread) in enumerate(
            itertools.product((application, spawning, in_worlds, with_particles, tracing), PAIRS, THREADS)
        )
    ],
)
def test_whichever_call_runs_out_of_memory_trying_again_gives_the_same_pictures(start, tmp_path, work, pair, thread):
    car, flags = write_car(tmp_path / "car.glb"), (*pair_flags(*pair), "--render-thread", thread)
    expected, main = work(start(*flags), car), start(*flags)
    shortage, server = Shortage(driver_of(main)), main.rendering_server
    memory = set()

    for shortage.nth in itertools.count():
        shortage.calls = 0
        for seen, picture in zip(work(main, car), expected, strict=True):
            assert_array_equal(seen, picture, f"after call {shortage.nth} failed")
        info = server.get_rendering_info()
        memory.add((info.texture_memory, info.buffer_memory, *server.get_rid_counts().items()))
        if shortage.calls <= shortage.nth:
            break

    assert shortage.nth > 5 and len(shortage.pipelines) > 1 and len(memory) == 1


@pytest.mark.parametrize("thread", THREADS)
def test_a_shadow_map_whose_frame_was_refused_is_drawn_again(start, thread):
    """The second light has more casters, so the first's buffers are outgrown, and freed within the frame."""

    def picture(refused):
        with Stage(main) as stage:
            stage.wall(-1)
            stage.quad(place((1, 0, 0), scale=0.3))
            stage.light("spot", place((1, 0.5, 1), facing=(0, -0.5, -1)), shadow=True, spot_outer_angle=30)
            stage.light("spot", place((-1, 0.5, 1), facing=(0, -0.5, -1)), shadow=True, spot_outer_angle=30)
            crowd = [place((-1, 0, -index / 100), scale=0.1) for index in range(40)]
            stage.server.instances_create(stage.quad_mesh(), stage.scenario, crowd)
            if refused:
                with pytest.MonkeyPatch.context() as patch, pytest.raises(DeviceError, match="out of memory"):
                    patch.setattr(driver_of(main), "submit", refuse)
                    stage.draw()
            return stage.draw().color

    def refuse(_):
        raise DeviceError("It is out of memory.")

    main = start("--rendering-driver", "opengl3", "--render-thread", thread)
    assert_array_equal(picture(refused=True), picture(refused=False))


@pytest.mark.parametrize("thread", THREADS)
@pytest.mark.parametrize("driver", ["vulkan", "opengl3"])
def test_a_lost_device_is_an_error_in_each_frame_until_the_main_closes(start, car, monkeypatch, driver, thread):
    vk = Interceptor(monkeypatch)
    flags = "--rendering-driver", driver, "--no-fallback"
    main = start(*flags, "--render-thread", thread)
    main.show_scene(scene := main.load_scene(car), environment=None)
    main.iteration()
    main.rendering_server.force_sync()

    if driver == "vulkan":
        for name in "vkQueueSubmit", "vkWaitForFences", "vkQueueWaitIdle":
            vk.replace(name, lambda *_: VK.ERROR_DEVICE_LOST)
    else:
        driver_of(main)._native.gl.GetError = lambda: GL.CONTEXT_LOST
    for _ in range(2):
        with pytest.raises(DeviceError, match="was lost"):
            for _ in range(8):
                main.iteration()
        with pytest.raises(DeviceError, match="was lost"):
            scene.render(size=(8, 8), environment=None)
    main.close()

    assert vk.alive("Device") == vk.alive("Instance") == 0
    monkeypatch.undo()
    assert start(*flags).iteration()
