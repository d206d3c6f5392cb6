"""Whatever calls led to a scene, valid or not, it looks as if it had been built afresh."""

import pytest
from numpy.testing import assert_allclose

from tests.support.histories import Chooser, World

TOLERANCES = {"color": 1, "depth": 1e-4, "id": 0}


@pytest.mark.parametrize(
    ("seed", "steps"), [(0, 16), *(pytest.param(seed, 60, marks=pytest.mark.full) for seed in range(1, 6))]
)
def test_history_leaves_no_trace_in_the_picture(main, seed, steps):
    """The whole history comes first: building another scene on the server would empty the caches under test."""
    history = []
    with World(main) as world:
        choose = Chooser(seed, world)
        choose.begin()
        for _ in range(steps):
            for _ in range(choose.one_of(1, 2, 6)):
                choose.act()
            manner = choose.one_of("shown", "sensor", "sensor", "views")
            history.append((world.snapshot(), manner, world.picture(manner)))

    assert_as_if_fresh(main, history)


@pytest.mark.full
@pytest.mark.parametrize(("seed", "manner"), [(0, "shown"), (2, "worlds"), (3, "immediate")])
def test_frames_of_mere_motion_between_edits_leave_none_either(main, seed, manner):
    history = []
    with World(main) as world:
        choose = Chooser(seed, world)
        choose.begin()
        choose.create("scenario")
        for _ in range(30):
            choose.move() if choose.often(0.65) else choose.act()
            history.append((world.snapshot(), manner, world.picture(manner)))

    assert_as_if_fresh(main, history)


def assert_as_if_fresh(main, history):
    for step, (snapshot, manner, lived) in enumerate(history):
        with World(main) as fresh:
            fresh.build(*snapshot)
            for name, built in fresh.picture(manner).items():
                assert_allclose(lived[name].astype(float), built, 0, TOLERANCES[name], err_msg=f"{name}, step {step}")
    assert len({lived["color"].tobytes() for *_, lived in history}) > len(history) / 3
