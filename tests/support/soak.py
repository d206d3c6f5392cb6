"""Repeat a piece of work, and see that memory, files, threads and device objects stay level. Linux only.

The first third of each trial fills the caches. Flags that are not listed here go to `Main.setup`;
`--display-driver x11` puts real windows in place of the headless one.
"""

import argparse
import ctypes
import gc
import importlib
import os
import re
import sys
import tempfile
import threading
import time
from collections import Counter, deque
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

import vitrail
from tests.support.car import write_car
from tests.support.waiting import wait_for

DRIVERS = "vulkan", "opengl3", "opengl3_es"
FLAGS = "--no-fallback", "--fixed-fps=60", "--disable-vsync"
SMALL = {
    "display/window/size/viewport_width": 64,
    "display/window/size/viewport_height": 48,
    # Mesa holds on to the last textures that it read, for a while, and a large one would pass for growth.
    "rendering/lights_and_shadows/directional_shadow/size": 256,
}
LOOK = {"size": (32, 24), "shadows": True}

# How much each may grow. Pools breathe with the timing of the device's threads, by up to 4 MiB either way.
SLACK = {"heap KiB": 6144, "Python objects": 500, "files": 0, "threads": 0, "device objects": 24}

LRU_CACHE = type(lru_cache(print))

device_objects = Counter()


def count_device_objects(driver):
    """Count what the driver makes and destroys, in the calls themselves."""
    api = importlib.import_module(f"vitrail.drivers.{'vulkan' if driver == 'vulkan' else 'opengl'}.api")
    find = api.Functions.__getattr__

    def find_and_count(functions, name):
        real = find(functions, name)
        makes = re.match(r"vkCreate|vkAllocateMemory|Gen[A-Z]|Create|FenceSync", name)
        if not makes and not re.match(r"vkDestroy|vkFreeMemory|Delete", name):
            return real

        def call(*arguments):
            several = len(arguments) == 2 and name.endswith("s") and not name.startswith("vk")
            device_objects[driver] += (arguments[0] if several else 1) * (1 if makes else -1)
            return real(*arguments)

        setattr(functions, name, call)
        return call

    api.Functions.__getattr__ = find_and_count


class _Mallinfo(ctypes.Structure):
    _fields_ = (("fields", ctypes.c_size_t * 10),)


def heap_size():
    """The bytes that malloc has handed out. Unlike the resident size, this does not count the heap's fragments."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _Mallinfo
    _, _, _, _, mapped, _, _, in_use, _, _ = mallinfo().fields
    return mapped + in_use


def native_threads():
    """The (name, state) of each thread but this one."""
    for task in os.listdir("/proc/self/task"):
        with suppress(OSError):  # it has just ended
            name, _, rest = Path(f"/proc/self/task/{task}/stat").read_text().partition("(")[2].rpartition(") ")
            if int(task) != threading.get_native_id():
                yield name, rest[0]


def levels():
    for each in gc.get_objects():  # a cache of bounded size may take longer to fill than a short trial has
        if type(each) is LRU_CACHE and each.cache_parameters()["maxsize"] is not None:
            each.cache_clear()
    gc.collect()
    # A thread that is still at work may hold a file and memory, or be about to end.
    wait_for(lambda: all(state not in "RD" for _, state in native_threads()), "the other threads to sleep")
    return {
        "heap KiB": heap_size() // 1024,
        "Python objects": sys.getallocatedblocks(),
        # SwiftShader leaves one of its own open each time that its library is loaded.
        "files": sum("swiftshader_jit" not in os.path.realpath(file) for file in os.scandir("/proc/self/fd")),
        # Mesa adds writers to its shader cache, up to four, whenever one lags.
        "threads": sum("disk$" not in name for name, _ in native_threads()),
        "device objects": device_objects.total(),
    }


@contextmanager
def starts(flags, model):
    def step(_):
        with vitrail.Main.setup(flags, settings=SMALL) as main, main.load_scene(model) as scene:
            scene.render(**LOOK)

    yield step, lambda: None


@contextmanager
def loads(flags, model):
    def step(index):
        with main.load_scene(model) as scene:
            texels = np.full((8, 8, 3), index % 256, np.uint8)
            scene.add_mesh(np.eye(3), uvs=np.eye(3)[:, :2], base_color_map=texels)
            scene.render(**LOOK)

    with vitrail.Main.setup(flags, settings=SMALL) as main:
        yield step, main.rendering_server.force_sync


@contextmanager
def resizes(flags, model):
    def step(_):
        main.display_server.window_set_size(tuple(random.integers(16, 96, 2).tolist()))
        main.iteration()

    random = np.random.default_rng(0)
    with vitrail.Main.setup(flags, settings=SMALL) as main:
        main.show_scene(main.load_scene(model))
        yield step, main.rendering_server.force_sync


@contextmanager
def frames(flags, _model):
    """In each frame a mesh, its material and texture, its instances and a light come, and the oldest go."""

    def step(_):
        texture = server.texture_2d_create(random.integers(0, 256, (4, 4, 3), np.uint8))
        material, mesh = server.material_create(base_color_map=texture), server.mesh_create()
        corners = random.uniform(-1, 1, (3 * random.integers(1, 9), 3))
        server.mesh_add_surface_from_arrays(mesh, corners, uvs=corners[:, :2], material=material)
        places = np.tile(np.eye(4), (random.integers(1, 20), 1, 1))
        places[:, :3, 3] = random.normal((0, 0, -8), 2, (len(places), 3))
        light = server.omni_light_create(range=5)
        instances = *server.instances_create(mesh, main.scenario, places), server.instance_create(light, main.scenario)
        alive.append([*instances, light, mesh, material, texture])
        if len(alive) > 8:
            server.free_rids(alive.popleft())
        main.iteration()

    random, alive = np.random.default_rng(0), deque()
    with vitrail.Main.setup(flags, settings=SMALL) as main:
        server = main.rendering_server
        yield step, server.force_sync
        for rids in alive:
            server.free_rids(rids)


def scattered(random, count):
    places = np.tile(np.eye(4), (count, 1, 1))
    places[:, :3, 3] = random.normal(0, 2, (count, 3))
    return places


def in_a_scene(make_step):
    """A trial whose steps work on a shown scene of the model. `alive` holds what is freed a few steps later."""

    @contextmanager
    def trial(flags, model):
        def step(index):
            make_step(scene, random, alive, index)
            while len(alive) > 4:
                alive.popleft().free()
            main.iteration()

        random, alive = np.random.default_rng(0), deque()
        with vitrail.Main.setup(flags, settings=SMALL) as main, main.create_scene() as scene:
            scene.add_file(model, name="Model")
            main.show_scene(scene, vitrail.Camera.look_at((6, 5, 9), (0, 0, 0)), shadows=True)
            yield step, main.rendering_server.force_sync

    return trial


@in_a_scene
def spawns(scene, random, alive, _):
    """Playing copies of the model come and go, singly and in crowds, and one is hung from another."""
    one = scene.instantiate(scene["Model"], name="One", transform=scattered(random, 1)[0])
    crowd = scene.add_copies(scene["Model"], scattered(random, random.integers(1, 9)))
    one.animation.play("Drive", fade=0.1)
    crowd.animation.play("Drive")
    scene.add_sphere(random.uniform(0.1, 1), base_color=random.random(3), parent=one["Body"])
    alive += one, crowd


@in_a_scene
def worlds(scene, random, alive, _):
    """Sets of worlds of changing sizes come and go, with looks and poses of their own."""
    alive.append(copies := scene.replicate(int(random.integers(1, 9))))
    copies.backgrounds = random.random((len(copies), 3))
    copies["Body"].transforms = scattered(random, len(copies))
    for each in alive:
        each.render(size=(16, 12), outputs=("color", "id"), shadows=True)


@in_a_scene
def particles(scene, random, alive, index):
    """Systems of sprites and of meshes come and go."""
    look = ({}, {"blend_mode": "add"}, {"mesh": scene["Body"]})[index % 3]
    place = scattered(random, 1)[0]
    alive.append(scene.add_particles(int(random.integers(1, 200)), lifetime=0.05, seed=index, transform=place, **look))


@in_a_scene
def traces(scene, random, alive, index):
    """Meshes, textures and lamps come and go between traced pictures and cast rays."""
    corners, texels = random.normal(0, 2, (3 * random.integers(1, 9), 3)), random.integers(0, 256, (4, 4, 3), np.uint8)
    alive.append(mesh := scene.add_mesh(corners, uvs=corners[:, :2], base_color_map=texels))
    scene.add_light("omni", parent=mesh, transform=scattered(random, 1)[0])
    scene.render(size=(16, 12), samples=2, seed=index, progress=False)
    scene.cast_rays(corners, -corners)


@contextmanager
def immediate(flags, _model):
    """Immediate drawing of a mesh that lasts, and of one that is new in each frame."""

    def step(_):
        server.mesh_add_surface_from_arrays(mesh := server.mesh_create(), random.uniform(-1, 1, (3, 3)))
        for place in scattered(random, 3):
            renderer.draw_indexed(lasting, material, place)
        renderer.draw_indexed(mesh, material)
        main.iteration()
        server.free_rid(mesh)

    random = np.random.default_rng(0)
    with vitrail.Main.setup(flags, settings=SMALL) as main:
        server, renderer = main.rendering_server, vitrail.Renderer(main)
        lasting, material = server.mesh_create(), server.material_create(unlit=True)
        server.mesh_add_surface_from_arrays(lasting, np.eye(3))
        yield step, server.force_sync
        server.free_rids([lasting, material])


TRIALS = {
    "starts": (starts, 200),
    "loads": (loads, 2_000),
    "resizes": (resizes, 1_000),
    "frames": (frames, 50_000),
    "spawns": (spawns, 5_000),
    "worlds": (worlds, 1_000),
    "particles": (particles, 5_000),
    "traces": (traces, 1_000),
    "immediate": (immediate, 5_000),
}


def growth(trial, count, flags):
    with tempfile.TemporaryDirectory() as folder, trial(flags, write_car(Path(folder, "car.glb"))) as (step, settle):
        samples = []
        for part in (range(count // 3), range(count // 3, count)):
            for index in part:
                step(index)
            settle()
            samples.append(levels())
    return {name: samples[1][name] - samples[0][name] for name in SLACK}


def run():
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__, allow_abbrev=False)
    parser.add_argument("--drivers", nargs="+", choices=DRIVERS, default=DRIVERS)
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=list(TRIALS))
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the full counts, such as 0.01")
    options, others = parser.parse_known_args()
    for driver in {driver.removesuffix("_es") for driver in options.drivers}:
        count_device_objects(driver)
    print(f"{'growth over':32}{'seconds':>8}", *(name.rjust(15) for name in SLACK))
    level = True
    for driver in options.drivers:
        flags = ["--display-driver=headless", f"--rendering-driver={driver}", *FLAGS]
        for name in options.trials:
            trial, count = TRIALS[name]
            count, start = max(round(count * options.scale), 6), time.perf_counter()
            grown = growth(trial, count, [*flags, *others])
            over = [name for name in SLACK if grown[name] > SLACK[name]]
            level &= not over
            cells = (f"{grown[name]:+}{'!' * (name in over)}".rjust(15) for name in SLACK)
            print(f"{f'{count:,} {name} on {driver}':32}{time.perf_counter() - start:8.1f}", *cells, flush=True)
    print("All is level." if level else "What is marked with ! grew.")
    return level


if __name__ == "__main__":
    sys.exit(not run())
