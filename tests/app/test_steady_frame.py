"""A GPU never waits for Python, nor Python for it: a frame like the last makes no device object and waits for none."""

import re
from collections import Counter

import numpy as np
import pytest
from vitrail.drivers.opengl import api as opengl
from vitrail.drivers.opengl.device import SUBMISSIONS_IN_FLIGHT
from vitrail.drivers.vulkan.api import VK
from vitrail.drivers.vulkan.queue import MAX_IN_FLIGHT

from tests.support.car import write_car
from tests.support.devices import treated_as_discrete
from tests.support.mains import PAIRS, pair_flags, pair_name
from tests.support.stage import place
from tests.support.vulkan import Interceptor

FRAMES = 2 * MAX_IN_FLIGHT + 2
# A fence is the one object that OpenGL cannot reuse, and BufferData is how it renames a buffer in flight.
MAKES = r"vk(Create|Allocate|Update|Map)|Gen[A-Z]|Create|TexImage|RenderbufferStorage"
STALLS = r"vk(Queue|Device)WaitIdle|vkGetQuery|Finish|ReadPixels|MapBuffer|GetQuery"


class LaggingGpu:
    """Counts a driver's calls, and notes how many later submissions had been made whenever one was waited for.

    Nothing ends until it is waited for, which is the most that a GPU can lag.
    """

    def __init__(self, monkeypatch):
        vk = Interceptor(monkeypatch)
        self.calls, self.leads, self._fences = vk.calls, [], []
        vk.replace("vkQueueSubmit", lambda real, *arguments: self._fences.append(arguments[-1]) or real(*arguments))
        vk.replace("vkWaitForFences", lambda real, *a: self._wait(a[2][0]) or real(*a) if a[-1] else VK.TIMEOUT)
        find = opengl.Functions.__getattr__

        def find_and_wrap(functions, name):
            real = find(functions, name)

            def call(*arguments):
                self.calls[name] += 1
                result = real(*arguments)
                if name == "FenceSync":
                    self._fences.append(result)
                elif name == "ClientWaitSync" and arguments[-1]:
                    self._wait(arguments[0])
                return result

            setattr(functions, name, call)
            return call

        monkeypatch.setattr(opengl.Functions, "__getattr__", find_and_wrap)

    def _wait(self, fence):
        self.leads.append(self._fences[::-1].index(fence))

    def watch(self, frame):
        """The calls of frames that follow enough of their like to fill the queue."""
        for index in range(2 * FRAMES):
            if index == FRAMES:
                self.calls.clear()
                self.leads.clear()
            frame()
        return Counter(self.calls)


@pytest.fixture
def gpu(monkeypatch):
    return LaggingGpu(monkeypatch)


@pytest.mark.parametrize("pair", PAIRS, ids=pair_name)
def test_moving_things_lights_and_shadows_make_nothing_and_wait_only_for_a_read_back(gpu, start, tmp_path, pair):
    with treated_as_discrete(pair[0]):
        main = start(*pair_flags(*pair), "--fixed-fps", "60")
    server, random = main.rendering_server, np.random.default_rng(0)
    scene = main.load_scene(write_car(tmp_path / "car.glb"))
    lamp = scene.add_light("omni", intensity=20, shadow=True)
    texture = server.texture_2d_create(np.zeros((4, 4), np.uint8))
    scene.add_mesh(np.eye(3), uvs=np.eye(3)[:, :2], base_color_map=texture, alpha_mode="blend")
    main.show_scene(scene, shadows=True)

    def change():
        lamp.transform = place(random.normal((0, 3, 0), 0.1))
        server.texture_2d_update(texture, random.integers(0, 256, (4, 4), np.uint8))

    calls = gpu.watch(lambda: change() or main.iteration())

    assert [name for name in calls if re.match(f"{MAKES}|{STALLS}", name)] == []
    assert set(gpu.leads) == {(MAX_IN_FLIGHT if pair[0] == "vulkan" else SUBMISSIONS_IN_FLIGHT) - 1}
    assert calls["vkQueueSubmit"] + calls["FenceSync"] == FRAMES

    calls = gpu.watch(lambda: change() or scene.render(size=(16, 12), outputs=("color", "depth"), shadows=True))

    assert [name for name in calls if re.match(MAKES, name)] == []
    server.free_rid(texture)
