"""Every example runs. One that defines `setup(main)` is a `--script`; any other is a program of its own."""

import sys

import numpy as np
import pytest
from PIL import Image

from tests.support.car import write_car
from tests.support.displays import xvfb  # noqa: F401
from tests.support.processes import ROOT, run, run_vitrail

EXAMPLES = sorted(ROOT.glob("examples/*.py"))
SCRIPTS = [example for example in EXAMPLES if "\ndef setup(" in example.read_text(encoding="utf-8")]
TERMINAL = ROOT / "examples" / "terminal_display.py"
BOP = ROOT / "examples" / "bop_dataset.py"  # which has tests of its own
LIDAR = ROOT / "examples" / "lidar.py"
STRIP = ROOT / "examples" / "sensor_strip.py"
PROGRAMS = [example for example in EXAMPLES if example not in (*SCRIPTS, TERMINAL, LIDAR)]


@pytest.fixture(autouse=True)
def _beside_a_car(tmp_path, monkeypatch):
    monkeypatch.chdir(write_car(tmp_path / "car.glb").parent)


def picture_of(script, *flags):
    small = ["--headless", "--no-fallback", "--resolution", "192x108", "--fixed-fps", "10"]
    result = run_vitrail("--script", script, *small, "--quit-after", "3", "--screenshot", "last.png", *flags)
    assert "WARNING" not in result.stderr
    return np.asarray(Image.open("last.png").convert("RGB"), int)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_a_script_draws_a_picture(script):
    assert len(np.unique(picture_of(script).reshape(-1, 3), axis=0)) > 20


@pytest.mark.full
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_a_script_draws_on_opengl_es(script):
    assert len(np.unique(picture_of(script, "--rendering-driver", "opengl3_es").reshape(-1, 3), axis=0)) > 20


@pytest.mark.parametrize(
    "program",
    [pytest.param(each, marks=[pytest.mark.full] * (each in (BOP, STRIP))) for each in PROGRAMS],
    ids=lambda path: path.name,
)
def test_a_program_runs(program, xvfb):  # noqa: F811
    run(sys.executable, "-m", "tests.support.briefly", program, env=xvfb.env)


def test_the_terminal_display_fills_the_terminal():
    flags = ["--script", TERMINAL, "--display-driver", "terminal", "--quit", "--quiet"]
    text = run_vitrail("car.glb", *flags, env={"COLUMNS": 20, "LINES": 9}).stdout
    assert [line.count("▀") for line in text.splitlines()[:-1]] == [20] * 8


def test_the_layers_example_animates_and_can_be_repeated():
    script = ROOT / "examples" / "layers.py"
    third = picture_of(script)
    np.testing.assert_array_equal(picture_of(script), third)
    assert (picture_of(script, "--quit-after", "4") != third).mean() > 0.1


def test_the_lidar_sees_the_road_all_round():
    run(sys.executable, LIDAR)
    x, y, z, intensity = np.loadtxt("lidar.ply", skiprows=8)[-1024:].T  # its lowest beam: 25 degrees down from 1.8 m
    on_road = abs(intensity - np.sin(np.radians(25))) < 1e-3
    assert on_road.mean() > 0.7
    assert abs(z[on_road]).max() < 0.03
    assert np.median(np.hypot(x - np.linspace(0, 1, 1024), y)) == pytest.approx(1.8 / np.tan(np.radians(25)), abs=0.01)
