"""Each Vulkan call that can fail does so in turn, at each of its occurrences in a whole small program."""

from contextlib import closing, suppress

import pytest
from numpy.testing import assert_array_equal
from vitrail.drivers.vulkan.api import VK, ffi
from vitrail.servers.rendering.device.commands import Dispatch, Draw, GenerateMipmaps, WriteBuffer, WriteTexture
from vitrail.servers.rendering.device.interface import AdapterType
from vitrail.servers.rendering.device.pipeline import Binding, ComputePipeline
from vitrail.servers.rendering.device.resources import NEAREST_CLAMP, Sampled

from tests.support.devices import TINT, TINT_GROUP, Bench, color_pass, floats, fragment, noise, treated_as_discrete
from tests.support.processes import run_python
from vitrail import DeviceError

# The specification lets only these report a lost device. Every call with a result may run out of memory.
LOSING = "vkCreateDevice", "vkQueueSubmit", "vkQueueWaitIdle", "vkWaitForFences", "vkGetQueryPoolResults"
KINDS = "Buffer CommandPool DescriptorPool DescriptorSetLayout Device Fence Image ImageView PipelineLayout QueryPool"


def work(device):
    device.profiler.enabled = True
    with closing(Bench(device)) as bench:
        texels, tint, target = noise((4, 4)), bench.tint(0, 0, 0, 0), bench.target()
        texture = bench.texture((4, 4), mips=2)
        shader = fragment(
            "texelFetch(source, ivec2(gl_FragCoord), 0) * tint.value", TINT + "TEXTURE(sampler2D, source);"
        )
        pipeline = bench.pipeline(shader, groups=((*TINT_GROUP, Binding("source", "texture")),))
        idle = bench.create(ComputePipeline(label="idle", source="void main() {}", groups=()))
        render_pass = color_pass(target, Draw(pipeline, ((tint, Sampled(texture, NEAREST_CLAMP)),), 3))
        seen = bench.read(
            target,
            WriteTexture(texture, texels),
            GenerateMipmaps(texture),
            WriteBuffer(tint, floats(*[255] * 4)),
            Dispatch(idle, (), (1, 1, 1)),
            render_pass,
        )
        assert_array_equal(seen.round(), texels)
        device.profiler.enabled = False  # so that the pass is replayed
        seen = bench.read(target, *[render_pass, GenerateMipmaps(texture)] * 3)
    assert_array_equal(seen.round(), texels)


@pytest.fixture
def context(start):
    with treated_as_discrete("vulkan"):
        return start()


@pytest.fixture
def faults(vk, context):
    """Every (call, occurrence) of the program. Fences are never just polled, so all runs make the same calls."""
    vk.replace("vkWaitForFences", lambda real, *arguments: real(*arguments[:-1], 10**11))
    vk.calls.clear()
    with closing(context.create_device()) as device:
        work(device)
    fallible = [name for name in vk.calls if ffi.typeof("PFN_" + name).result is ffi.typeof("VkResult")]
    return [(name, nth) for name in fallible for nth in range(vk.calls[name])]


def run_with_fault(vk, context, name, nth, code, afterwards):
    """The program gives its picture or our error, and closing leaves nothing behind."""
    vk.calls.clear()
    with vk.failing(name, nth, code), suppress(DeviceError), closing(context.create_device()) as device:
        try:
            work(device)
        except DeviceError as error:
            try:
                afterwards(device, str(error))
            except DeviceError as second:
                raise AssertionError(f"{name} number {nth} failed, and then: {second}") from second
    assert [kind for kind in KINDS.split() if vk.alive(kind)] == [], (name, nth)
    assert vk.calls["vkAllocateMemory"] == vk.calls["vkFreeMemory"], (name, nth)


def test_work_goes_on_after_any_call_has_run_out_of_memory(vk, context, faults):
    def try_again(device, message):
        assert "out of memory" in message and not device._recorder.reads._pending
        work(device)

    assert len(dict(faults)) > 20
    for name, nth in faults:
        run_with_fault(vk, context, name, nth, VK.ERROR_OUT_OF_DEVICE_MEMORY, try_again)


def test_a_lost_device_is_an_error_and_closes_and_another_starts(vk, context, faults):
    def check_message(device, message):
        assert "device was lost" in message

    for name, nth in faults:
        if name in LOSING:
            run_with_fault(vk, context, name, nth, VK.ERROR_DEVICE_LOST, check_message)
    work(context.create_device())


def test_a_forked_child_is_told_to_spawn_until_its_parent_has_closed_and_exit_is_clean_at_work(start):
    software = all(adapter.type is AdapterType.CPU for adapter in start().adapters())
    code = """
import os, sys
from tests.support.devices import *
from tests.support.opengl import assert_draws
from vitrail import DeviceError

def in_child(work):
    if os.fork():
        assert os.wait()[1] == 0
        return
    try:
        print(work())
    except DeviceError as error:
        print(error)
    sys.exit()

context = open_context("vulkan")
device = context.create_device()
in_child(lambda: assert_draws(device))
in_child(lambda: open_context("vulkan"))
in_child(context.close)
assert_draws(device)
context.close()
in_child(lambda: assert_draws(open_context("vulkan").create_device()))

bench = Bench(open_context("vulkan").create_device())
draw = Draw(bench.pipeline(fragment("sin(gl_FragCoord)")), (), 3, instances=20)
bench.submit(color_pass(bench.target((512, 512)), draw))
"""
    done = run_python(code, env={"PYTHONWARNINGS": "ignore::DeprecationWarning"})
    use, start, *rest = done.stdout.splitlines()
    assert "spawn" in use and "spawn" in start and rest[0] == "None" and done.stderr == ""
    assert rest[1] == "None" if software else "spawn" in rest[1]
