"""Sub-allocation, and the choice of memory types."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from vitrail.drivers.vulkan.api import VK
from vitrail.drivers.vulkan.commands import MAX_STAGED
from vitrail.drivers.vulkan.memory import BLOCK_SIZE, DEVICE, READ_BACK, SHARED, UPLOAD
from vitrail.servers.rendering.device.commands import WriteTexture
from vitrail.servers.rendering.device.resources import Buffer

import vitrail
from tests.support.devices import Bench, noise
from tests.support.mains import pair_flags
from tests.support.stage import QUAD, Stage, place
from vitrail import DeviceError

LOCAL, VISIBLE, COHERENT, CACHED, LAZY = 1, 2, 4, 8, 16
HOST = VISIBLE | COHERENT
DISCRETE_CARD = [0, LOCAL, HOST, HOST | CACHED, LOCAL | HOST]
PHONE = [LOCAL | LAZY, LOCAL | VISIBLE | CACHED, LOCAL | HOST]


@pytest.fixture
def bench(start):
    return Bench(start().create_device())


def blocks(vk):
    return vk.calls["vkAllocateMemory"] - vk.calls["vkFreeMemory"]


@pytest.mark.parametrize(
    ("types", "purpose", "best"),
    [
        (DISCRETE_CARD, DEVICE, 1),
        (DISCRETE_CARD, UPLOAD, 2),
        (DISCRETE_CARD, READ_BACK, 3),
        (DISCRETE_CARD, SHARED, 4),
        (PHONE, DEVICE, 1),
        (PHONE, UPLOAD, 2),
        (PHONE, READ_BACK, 1),
    ],
)
def test_each_purpose_gets_the_memory_that_suits_it(types, purpose, best):
    assert purpose.rank(types, allowed=0xFF)[0] == best
    assert best not in purpose.rank(types, allowed=0xFF ^ 1 << best)


def test_thousands_of_resources_share_a_few_blocks_and_give_them_back(bench, vk):
    for _ in range(1000):
        bench.create(Buffer(label="test", size=1000, usage="vertex"))
        bench.texture((8, 8))
    assert blocks(vk) == 2

    bench.close()
    assert blocks(vk) == 0


def test_textures_that_come_and_go_never_overlap(bench):
    random, kept = np.random.default_rng(5), {}
    for seed in range(120):
        data = noise(random.integers(1, 70, 2).tolist(), seed=seed)
        kept[bench.texture_of(data)] = data
        if random.random() < 0.5:
            bench.free(victim := list(kept)[random.integers(len(kept))])
            del kept[victim]

    for texture, data in kept.items():
        assert_array_equal(bench.read(texture), data)


def test_where_a_whole_block_is_refused_a_smaller_one_serves(bench, vk):
    def allocate(real, device, info, *rest):
        return VK.ERROR_OUT_OF_DEVICE_MEMORY if info.allocationSize >= BLOCK_SIZE else real(device, info, *rest)

    vk.replace("vkAllocateMemory", allocate)
    assert_array_equal(bench.read(bench.texture_of(noise((3, 3)))), noise((3, 3)))


def test_after_memory_runs_out_freeing_something_lets_work_go_on(bench, vk):
    first, second = (Buffer(label=label, size=BLOCK_SIZE, usage="vertex") for label in ("first", "second"))
    bench.create(first)
    vk.replace(
        "vkAllocateMemory", lambda real, *a: VK.ERROR_OUT_OF_DEVICE_MEMORY if vk.alive("Buffer") > 1 else real(*a)
    )
    with pytest.raises(DeviceError, match=r"'second'.*out of memory.*Free something"):
        bench.create(second)

    bench.free(first)
    bench.create(second)
    assert vk.alive("Buffer") == 1


def test_memory_that_is_not_coherent_is_invalidated_before_it_is_read(bench, vk):
    texture = bench.texture_of(noise((3, 3)))
    read = bench.start_read(texture)
    allocator = bench.device._store.allocator
    allocator._flags = [flags & ~COHERENT for flags in allocator._flags]

    bench.device.finish_read(read)

    assert vk.calls["vkInvalidateMappedMemoryRanges"] == 1
    assert_array_equal(read.into, noise((3, 3)))


def test_a_large_load_is_staged_in_bounded_parts(bench):
    data = noise((2048, 1024))
    texture = bench.texture((2048, 1024))

    bench.submit(*[WriteTexture(texture, data)] * (5 * MAX_STAGED // data.nbytes))

    assert_array_equal(bench.read(texture), data)
    assert sum(buffer.size for buffer in bench.device._store.upload_pool._spares) <= 3 * MAX_STAGED


def test_a_long_mesh_without_indices_does_not_make_validation_see_hazards_in_neighbouring_buffers(caplog):
    with vitrail.Main.setup(["--headless", *pair_flags("vulkan", "mobile")]) as main, Stage(main) as stage:
        stage.add(stage.mesh(np.resize(QUAD[:3] / 99, (30_000, 3)), material={}))
        stage.server.environment_set_glow(stage.environment, True)  # so each view is drawn after the last one's read
        stage.draw((1, 1), cameras=[place((0, 0, 5))] * 3)
    assert not caplog.records
