"""Swapchains on a real X server. Its windows come from Xlib, so that the tests need no process of their own."""

import ctypes
import sys
from contextlib import closing

import numpy as np
import pytest
from vitrail.drivers.vulkan import window as window_module
from vitrail.drivers.vulkan.api import NULL, VK, ffi, open_loader
from vitrail.drivers.vulkan.swapchain import choose_format
from vitrail.servers.rendering.device.commands import Present
from vitrail.servers.rendering.device.interface import VSyncMode

from tests.support.devices import Bench, noise
from tests.support.displays import xvfb  # noqa: F401
from tests.support.waiting import wait_for
from vitrail import DeviceError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs an X server")

SIZE = 61, 47
SPACING = 200
# SwiftShader draws an X error, which would end the process, if a swapchain is destroyed before its first present.
IGNORE_ERROR = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda display, error: 0)


class XlibWindows:
    """A `VulkanWindowSystem` of two windows, side by side."""

    def __init__(self, server):
        self.server = server
        self._x = x = ctypes.CDLL("libX11.so.6")
        x.XOpenDisplay.restype = ctypes.c_void_p
        self._display = display = ctypes.c_void_p(x.XOpenDisplay(server.env["DISPLAY"].encode()))
        x.XSetErrorHandler(IGNORE_ERROR)
        root = x.XDefaultRootWindow(display)
        self._windows = [x.XCreateSimpleWindow(display, root, left, 0, *SIZE, 0, 0, 0) for left in (0, SPACING)]
        x.XMapSubwindows(display, root)
        x.XSync(display, False)

    def resize(self, window_id, size):
        self._x.XResizeWindow(self._display, self._windows[window_id], *size)
        self._x.XSync(self._display, False)

    def close(self):
        self._x.XCloseDisplay(self._display)
        self._x.XSetErrorHandler(None)

    def vulkan_instance_extensions(self):
        return "VK_KHR_surface", "VK_KHR_xcb_surface"  # SwiftShader has no surface for Xlib itself

    def vulkan_create_surface(self, instance, window_id):
        connection_of = ctypes.CDLL("libX11-xcb.so.1").XGetXCBConnection
        connection_of.restype = ctypes.c_void_p
        info = ffi.new("uint64_t[]", [1000005000, 0, 0, connection_of(self._display), self._windows[window_id]])
        instance, surface = ffi.cast("VkInstance", instance), ffi.new("uint64_t*")
        address = open_loader().vkGetInstanceProcAddr(instance, b"vkCreateXcbSurfaceKHR")
        assert ffi.cast("int(*)(VkInstance, void*, void*, void*)", address)(instance, info, NULL, surface) == 0
        return surface[0]


@pytest.fixture
def windows(xvfb):  # noqa: F811
    with closing(XlibWindows(xvfb)) as windows:
        yield windows


@pytest.fixture
def bench(windows, start, vk):
    with closing(start(windows)) as context:
        yield Bench(context.create_device())
    assert vk.alive("SwapchainKHR") == 0


@pytest.fixture
def show(bench, windows):
    """Presents one frame of new noise, which must reach the screen as it is."""
    seeds = iter(range(10**6))

    def present(size=SIZE, window_id=0, *, vsync=VSyncMode.ENABLED, texture_size=None, configured_size=None):
        picture = noise(texture_size or size, seed=next(seeds))
        texture = bench.texture_of(picture)
        mode = bench.device.configure_window(window_id, configured_size or size, vsync)
        bench.submit(Present(texture, window_id))
        bench.free(texture)
        area = np.s_[: size[1], window_id * SPACING : window_id * SPACING + size[0]]
        wait_for(lambda: (windows.server.grab()[area] == picture[..., :3]).all(), "the picture")
        return mode

    return present


def test_two_windows_show_the_exact_bytes_through_resizes(bench, windows, show, vk):
    for window_id, size in [(0, SIZE), (1, SIZE), (0, (150, 120)), (1, (90, 101)), (0, (1, 1)), (0, (33, 20))]:
        windows.resize(window_id, size)
        show(size, window_id)
    show((90, 101), 1, texture_size=(1, 1))

    bench.device.release_window(1)
    show((33, 20))
    assert vk.alive("SwapchainKHR") == 1


def test_a_steady_window_keeps_its_swapchain_and_never_waits_for_the_queue(bench, vk):
    texture = bench.texture_of(noise(SIZE))
    for _ in range(40):
        bench.device.configure_window(0, SIZE, VSyncMode.DISABLED)
        bench.submit(Present(texture, 0))

    assert vk.calls["vkQueuePresentKHR"] == 40
    assert vk.calls["vkCreateSwapchainKHR"] == 1 and vk.calls["vkQueueWaitIdle"] == 0


def test_a_resize_that_nobody_announced_is_caught_up_with(bench, windows, show):
    show()
    windows.resize(0, (120, 90))
    bench.submit(Present(bench.texture_of(noise(SIZE)), 0))  # a driver may learn of it only by presenting
    wait_for(
        lambda: bench.submit(Present(bench.texture((1, 1)), 0)) or bench.device._windows[0]._swapchain.size != SIZE
    )

    show((120, 90), configured_size=SIZE)


def test_each_vsync_mode_is_granted_where_offered_and_is_otherwise_enabled(show, vk):
    def offer(*modes):
        def fill(_real, _physical, _surface, count, found):
            count[0] = len(modes)
            if found:
                found[0 : len(modes)] = modes
            return VK.SUCCESS

        vk.replace("vkGetPhysicalDeviceSurfacePresentModesKHR", fill)

    used = []
    vk.replace("vkCreateSwapchainKHR", lambda real, *a: used.append(a[1].presentMode) or real(*a))
    granted = [show(vsync=mode) for mode in VSyncMode]
    assert all(got in (asked, VSyncMode.ENABLED) for got, asked in zip(granted, VSyncMode, strict=True))
    assert used == [{"DISABLED": 0, "MAILBOX": 1, "ENABLED": 2, "ADAPTIVE": 3}[mode.name] for mode in granted]

    offer(VK.PRESENT_MODE_FIFO_KHR)
    assert [show(vsync=mode) for mode in VSyncMode] == [VSyncMode.ENABLED] * 4


def test_an_srgb_swapchain_does_not_encode_twice(show, monkeypatch):
    monkeypatch.setattr(window_module, "choose_format", lambda _: choose_format({VK.FORMAT_B8G8R8A8_SRGB}))
    show()
    show(texture_size=(1, 1))


def test_a_window_without_area_skips_frames_until_it_has_one(bench, show, vk):
    def minimise(capabilities):
        capabilities.currentExtent = 0, 0

    show()
    vk.amend("vkGetPhysicalDeviceSurfaceCapabilitiesKHR", minimise)
    bench.device.configure_window(0, (5, 5), VSyncMode.ENABLED)
    bench.submit(Present(bench.texture_of(noise(SIZE)), 0))
    assert vk.calls["vkQueuePresentKHR"] == 1

    vk.replace("vkGetPhysicalDeviceSurfaceCapabilitiesKHR", None)
    show()


SURFACE_CALLS = [
    "vkAcquireNextImageKHR",
    "vkQueuePresentKHR",
    "vkCreateSwapchainKHR",
    "vkGetPhysicalDeviceSurfaceCapabilitiesKHR",
    "vkGetPhysicalDeviceSurfaceFormatsKHR",
    "vkGetPhysicalDeviceSurfacePresentModesKHR",
    "vkGetPhysicalDeviceSurfaceSupportKHR",
]


def fail_once(vk, call, code):
    def fail(real, *arguments):
        vk.replace(call, None)
        if call == "vkQueuePresentKHR":  # a present that fails still consumes its semaphore
            real(*arguments)
        elif call == "vkCreateSwapchainKHR":
            vk.calls[call] -= 1
        return code

    vk.replace(call, fail)


@pytest.mark.parametrize(
    ("call", "code"),
    [(call, "SURFACE_LOST_KHR") for call in SURFACE_CALLS] + [(call, "OUT_OF_DATE_KHR") for call in SURFACE_CALLS[:2]],
)
def test_a_lost_or_outdated_surface_is_replaced_within_the_frame(show, vk, call, code):
    show(vsync=VSyncMode.DISABLED)
    fail_once(vk, call, getattr(VK, "ERROR_" + code))
    show()


@pytest.mark.parametrize(
    "call", [*SURFACE_CALLS, "vkGetSwapchainImagesKHR", "vkCreateSemaphore", "vkQueueWaitIdle", "vkQueueSubmit"]
)
def test_a_window_that_ran_out_of_memory_shows_the_next_frame(bench, show, vk, call):
    show(vsync=VSyncMode.DISABLED)
    texture = bench.texture_of(noise(SIZE))
    fail_once(vk, call, VK.ERROR_OUT_OF_DEVICE_MEMORY)
    with pytest.raises(DeviceError, match="out of memory"):
        bench.device.configure_window(0, SIZE, VSyncMode.ENABLED)
        bench.submit(Present(texture, 0))
    show()


@pytest.mark.parametrize("call", [*SURFACE_CALLS[:3], "vkQueueWaitIdle", "vkQueueSubmit"])
def test_a_device_that_is_lost_at_a_window_is_an_error_and_closes(bench, show, vk, call):
    show(vsync=VSyncMode.DISABLED)
    texture = bench.texture_of(noise(SIZE))
    fail_once(vk, call, VK.ERROR_DEVICE_LOST)
    with pytest.raises(DeviceError, match="device was lost"):
        bench.device.configure_window(0, SIZE, VSyncMode.ENABLED)
        bench.submit(Present(texture, 0))


def test_a_surface_that_stays_lost_is_an_error(show, vk):
    show(vsync=VSyncMode.DISABLED)
    vk.replace("vkGetPhysicalDeviceSurfaceCapabilitiesKHR", lambda *_: VK.ERROR_SURFACE_LOST_KHR)
    with pytest.raises(DeviceError, match="window or its display is gone"):
        show()


def test_a_window_that_yields_no_image_misses_the_frame(bench, show, vk):
    show()
    fail_once(vk, "vkAcquireNextImageKHR", VK.TIMEOUT)
    bench.submit(Present(bench.texture_of(noise(SIZE)), 0))
    assert vk.calls["vkQueuePresentKHR"] == 1
    show()
