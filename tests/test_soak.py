"""The short form of `scripts/soak`."""

import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from tests.support import soak
from tests.support.displays import xvfb  # noqa: F401
from tests.support.processes import ROOT, run

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc and glibc's heap")

BASICS = "starts", "loads", "resizes", "frames"


def assert_level(*flags, env=None):
    """Without validation, whose own records grow."""
    env = {"VITRAIL_GPU_VALIDATION": None, **(env or {})}
    printed = run(sys.executable, "-m", "tests.support.soak", *flags, env=env, cwd=ROOT, timeout=600).stdout
    assert "All is level." in printed


@pytest.mark.parametrize("driver", ["vulkan", "opengl3", pytest.param("opengl3_es", marks=pytest.mark.full)])
def test_nothing_grows(driver):
    assert_level("--drivers", driver, "--scale=0.01", "--trials", *BASICS)


@pytest.mark.full
@pytest.mark.parametrize("driver", soak.DRIVERS)
@pytest.mark.parametrize("trial", [name for name in soak.TRIALS if name not in BASICS])
def test_no_feature_grows(driver, trial):
    scale = 0.4 if trial == "traces" else 0.15  # with fewer, its heap takes one step after the warm-up
    assert_level("--drivers", driver, f"--scale={scale}", "--trials", trial)


@pytest.mark.full
def test_nothing_grows_in_real_windows_on_a_render_thread(xvfb):  # noqa: F811
    assert_level("--scale=0.02", "--display-driver=x11", "--render-thread=separate", "--trials", *BASICS, env=xvfb.env)


def test_growth_of_each_kind_is_seen():
    @contextmanager
    def leaking(_flags, model):
        def step(_):
            kept.append((np.ones(1 << 20), [[] for _ in range(1000)], model.open()))
            threading.Thread(target=done.wait).start()

        kept, done = [], threading.Event()
        yield step, lambda: None
        done.set()
        for *_, file in kept:
            file.close()

    grown = soak.growth(leaking, 9, [])

    assert [name for name in soak.SLACK if grown[name] <= soak.SLACK[name]] == ["device objects"]
