"""Rendering in a user's own processes and threads, as a data loader does."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

import vitrail
from tests.support.processes import run_python

POOL = """
import functools, multiprocessing, sys, vitrail
car, method, parents, childs = sys.argv[1:]
draw = functools.partial(vitrail.render, size=(24, 16), outputs=("color", "depth"), rendering_driver=childs or None)
state, _, driver = parents.partition(" ")
if driver:
    main = vitrail.Main.setup([car, "--headless", "--resolution=8x8", f"--rendering-driver={driver}"])
    main.iteration()
    if state == "closed":
        main.close()

with multiprocessing.get_context(method).Pool(2) as pool:
    try:
        frames = pool.map_async(draw, [car] * 2).get(120)
        print(all((abs(frame.depth - draw(car).depth) < 1e-2).mean() > 0.99 for frame in frames))
    except vitrail.VitrailError as error:
        print("spawn" if "'spawn'" in str(error) else error)
assert state != "open" or main.iteration()
"""
DRIVERS = ("vulkan", "opengl3")


@pytest.mark.parametrize(
    ("method", "parent"), [("fork", "none"), pytest.param("spawn", "open vulkan", marks=pytest.mark.full)]
)
def test_workers_render_and_send_their_frames_back(car, method, parent):
    assert run_python(POOL, car, method, parent, "").stdout == "True\n"


@pytest.mark.full
@pytest.mark.parametrize("child", DRIVERS)
@pytest.mark.parametrize("parent", [f"{state} {driver}" for state in ("open", "closed") for driver in DRIVERS])
def test_a_fork_after_start_up_renders_or_is_told_to_spawn(car, parent, child):
    assert run_python(POOL, car, "fork", parent, child).stdout in ("True\n", "spawn\n")


@pytest.mark.parametrize("driver", DRIVERS)
def test_threads_with_a_main_each(car, driver):
    def draw(exposure):
        return vitrail.render(car, size=(24, 16), exposure=exposure, rendering_driver=driver).color

    exposures = (0.5, 1, 2)
    with ThreadPoolExecutor(len(exposures)) as threads:
        together = list(threads.map(draw, exposures))
    assert_array_equal(together, list(map(draw, exposures)))
