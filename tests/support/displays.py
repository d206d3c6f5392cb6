"""Real X servers and Wayland compositors, private to the test that starts them.

Import a fixture by name to use it. Each has `.env`, to lay over a child's environment, and `.grab()`.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from tests.support.processes import run
from tests.support.waiting import wait_for

SCREEN_SIZE = (800, 600)


def find_picture(screen, picture):
    """The (x, y) at which `screen` holds exactly the colours of `picture`, or None."""
    height, width = picture.shape[:2]
    places = screen[: screen.shape[0] - height + 1, : screen.shape[1] - width + 1]
    matches = np.ones(places.shape[:2], bool)
    for y in (0, height // 2, height - 1):
        for x in (0, width // 2, width - 1):
            matches &= (screen[y : y + len(places), x : x + places.shape[1]] == picture[y, x, :3]).all(axis=2)
    for y, x in np.argwhere(matches):
        if np.array_equal(screen[y : y + height, x : x + width], picture[..., :3]):
            return int(x), int(y)
    return None


@dataclass
class Desktop:
    display_driver: str
    env: dict  # None removes a variable
    process: subprocess.Popen | None = None

    def run(self, *command, **options):
        return run(*command, env=self.env, **options).stdout.strip()

    @contextlib.contextmanager
    def entered(self):
        """Make this the desktop of the test's own process."""
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self.env.items():
                if value is None:
                    patch.delenv(name, raising=False)
                else:
                    patch.setenv(name, value)
            yield self


class XServer(Desktop):
    window_manager = None  # its process

    @contextlib.contextmanager
    def window_manager_paused(self):
        self.window_manager.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.window_manager.send_signal(signal.SIGCONT)

    def xdotool(self, *arguments):
        return self.run("xdotool", *arguments)

    def find_window(self, title):
        """Wait for a visible window whose title matches this regular expression, and return its X11 id."""
        search = ("xdotool", "search", "--onlyvisible", "--name", title)
        return int(wait_for(lambda: self.run(*search, status=None), f"the window {title!r}").split()[0])

    def grab(self):
        """The whole screen, as (H, W, 3) uint8."""
        return np.asarray(ImageGrab.grab(xdisplay=self.env["DISPLAY"]))


@dataclass
class Compositor(Desktop):
    host: XServer | None = None  # shows the compositor's output at (0, 0), and gives it input through `xdotool`

    def grab(self):
        return self.host.grab()


@contextlib.contextmanager
def background(*command, env=None, **options):
    variables = {name: value for name, value in {**os.environ, **(env or {})}.items() if value is not None}
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    words = ["setpriv", "--pdeathsig", "TERM", *map(str, command)]  # it ends even if the tests crash
    with subprocess.Popen(words, env=variables, **{**quiet, **options}) as process:
        try:
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


@contextlib.contextmanager
def start_xvfb(*, window_manager=False):
    with contextlib.ExitStack() as stack:
        # Xvfb picks a free number and prints it once it listens. Without -noreset it restarts after each client.
        screen = "{}x{}x24".format(*SCREEN_SIZE)
        command = ("Xvfb", "-displayfd", 1, "-screen", 0, screen, "-nolisten", "tcp", "-noreset", "-nocursor")
        command += ("-r",)  # a key must not repeat because a busy machine is late to release it
        process = stack.enter_context(background(*command, stdout=subprocess.PIPE))
        number = process.stdout.readline()
        assert number, "Xvfb did not start."
        env = {"DISPLAY": f":{int(number)}", "WAYLAND_DISPLAY": None, "XDG_RUNTIME_DIR": None}
        server = XServer("x11", env, process)
        if window_manager:
            home = stack.enter_context(tempfile.TemporaryDirectory())
            ready = Path(home, "ready")
            folders = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), home)
            command = ("openbox", "--sm-disable", "--startup", f"touch {ready}")
            server.window_manager = stack.enter_context(background(*command, env={**env, **folders}))
            wait_for(ready.exists, "openbox")
        yield server


@contextlib.contextmanager
def start_weston(*, seat=True, scale=1):
    """Weston inside an Xvfb of its own. With `seat=False` it is headless, and has no input devices."""
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())  # short enough for a socket's path
        config = Path(folder, "weston.ini")
        shell = "[shell]\npanel-position=none\nstartup-animation=none\nclose-animation=none\nlocking=false\n"
        config.write_text(f"{shell}[keyboard]\nrepeat-rate=0\n")
        host = stack.enter_context(start_xvfb()) if seat else None
        width, height = (side // scale for side in SCREEN_SIZE)
        process = stack.enter_context(
            background(
                "weston",
                f"--backend={'x11' if seat else 'headless'}-backend.so",
                *("--use-pixman", "--socket=weston", "--idle-time=0", f"--config={config}"),
                *(f"--width={width}", f"--height={height}", f"--scale={scale}"),
                env={**(host.env if host else {}), "WAYLAND_DISPLAY": None, "XDG_RUNTIME_DIR": folder},
            )
        )
        wait_for(lambda: Path(folder, "weston").exists() or process.poll() is not None, "weston")
        assert process.poll() is None, "Weston did not start."
        if host:
            wait_for(lambda: host.grab().std() > 1, "Weston's desktop")
            # Its pointer follows the host's by steps, from wherever it starts: the edges bring the two together.
            # It is left in a corner, since Weston draws the cursor into its picture.
            for corner in (SCREEN_SIZE, (0, 0), SCREEN_SIZE):
                host.xdotool("mousemove", *corner)
        env = {"DISPLAY": None, "WAYLAND_DISPLAY": "weston", "XDG_RUNTIME_DIR": folder}
        yield Compositor("wayland", env, process, host)


@pytest.fixture(scope="module")
def xvfb():
    """An X server without a window manager: windows are where and as large as they ask to be."""
    with start_xvfb() as server:
        yield server


@pytest.fixture(scope="module")
def openbox():
    """An X server with a window manager, for focus, modes and closing (`xdotool("key", "alt+F4")`)."""
    with start_xvfb(window_manager=True) as server:
        yield server


@pytest.fixture(scope="module")
def weston():
    with start_weston() as compositor:
        yield compositor
