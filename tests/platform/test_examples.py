"""The two example servers, one for each route, under the suite that authors are given."""

import functools
import os
import re
import runpy

import numpy as np
import pytest
from vitrail.platform.testing import DisplayServerSuite
from vitrail.servers.display.registry import REGISTRY

import vitrail
from tests.support.displays import find_picture, xvfb  # noqa: F401
from tests.support.processes import ROOT, run_vitrail


@functools.cache
def example_server(file, name):
    runpy.run_path(ROOT / "examples" / file)
    entry = REGISTRY.find(name)
    vitrail.DisplayServer.unregister_create_function(name)
    return entry


def read_terminal(output):
    """The last screenful as (2 * lines, columns, 3): a cell's text colour above its background."""
    lines = output.split("\x1b[H")[-1].split("\n")[:-1]
    cells = [re.findall(r"\x1b\[38;2;(\d+);(\d+);(\d+);48;2;(\d+);(\d+);(\d+)m▀", line) for line in lines]
    return np.array(cells, int).reshape(len(lines), -1, 2, 3).swapaxes(1, 2).reshape(2 * len(lines), -1, 3)


class TestTerminal(DisplayServerSuite):
    display_driver, resizable, gpu_validation = "terminal", False, True

    def entry(self):
        return example_server("terminal_display.py", "terminal")

    @pytest.fixture(autouse=True)
    def _terminal(self, capfd, monkeypatch):
        monkeypatch.setenv("COLUMNS", "20")
        monkeypatch.setenv("LINES", "7")
        self.output = capfd

    def shows(self, display, picture, window_id):
        means = sum(picture[y::2, x::2, :3] / 4 for y in (0, 1) for x in (0, 1))
        return np.abs(read_terminal(self.output.readouterr().out) - means).max() <= 0.5

    def test_it_follows_the_terminals_size(self, display, monkeypatch):
        monkeypatch.setenv("COLUMNS", "11")
        self.assert_draws(display)
        assert display.server.window_get_size() == (22, 24)


class TestOwnWindow(DisplayServerSuite):
    display_driver, gpu_validation = "my_glfw", True

    def entry(self):
        return example_server("glfw_display.py", "my_glfw")

    @pytest.fixture(autouse=True)
    def _desktop(self, xvfb):  # noqa: F811
        import glfw

        with xvfb.entered() as self.desktop:
            yield
            glfw.terminate()

    def shows(self, display, picture, window_id):
        return find_picture(self.desktop.grab(), picture) is not None


def test_the_terminal_example_runs_as_a_script_and_gives_the_cursor_back(tmp_path):
    (tmp_path / "project.cfg").write_text("[rendering]\nenvironment/defaults/default_clear_color=#204060\n")
    (tmp_path / "empty.py").write_text(
        f"import runpy\nrunpy.run_path({os.fspath(ROOT / 'examples' / 'terminal_display.py')!r})\ndef setup(main): pass"
    )
    flags = ("--script", "empty.py", "--display-driver", "terminal", "--quit-after", 2)
    output = run_vitrail(*flags, cwd=tmp_path, env={"COLUMNS": 9, "LINES": 4}).stdout
    assert np.array_equal(read_terminal(output), np.full((6, 9, 3), (0x20, 0x40, 0x60)))
    assert output.endswith("\x1b[?25h")
