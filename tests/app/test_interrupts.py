"""SIGTERM and SIGHUP, in a program that owns its start-up."""

import gc
import signal
import sys
import time

import av
import pytest
from vitrail.app import interrupts

import vitrail
from tests.support.processes import run

pytestmark = pytest.mark.usefixtures("default_signals")

PROGRAM = """
import os, signal, vitrail

class Stop(vitrail.Layer):
    def on_update(self, timestep):
        if self.main.frame_count == 2:
            os.kill(os.getpid(), signal.SIGHUP)

    def on_detach(self):
        os.kill(os.getpid(), signal.SIGTERM)
        print("detached after", self.main.frame_count)

main = vitrail.Main.setup(["--headless", "--resolution", "16x16", "--write-movie", "a.mp4"])
main.push_layer(Stop())
while main.iteration(wait=False):
    pass
"""


class Calling(vitrail.Layer):
    def __init__(self, action):
        self.action = action

    def on_update(self, timestep):
        self.action()


def test_a_program_that_never_closes_its_main_finishes_its_frame_and_its_movie():
    assert run(sys.executable, "-c", PROGRAM, status=129).stdout == "detached after 3\n"
    with av.open("a.mp4") as movie:
        assert len(list(movie.decode(video=0))) == 3


def test_only_a_running_main_takes_signals_and_only_those_that_nobody_wants(start, monkeypatch):
    gc.collect()
    monkeypatch.setattr(interrupts._handler, "users", [])  # a Main that another test ran may still be open
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    main = start()
    main.iteration(wait=False)
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    main.push_layer(Calling(lambda: [signal.raise_signal(number) for number in (signal.SIGHUP, signal.SIGTERM)]))
    with pytest.raises(SystemExit, match="143"), main:
        main.run()
    assert [signal.getsignal(number) for number in (signal.SIGHUP, signal.SIGTERM)] == [signal.SIG_IGN, signal.SIG_DFL]


def test_a_frame_that_hangs_is_ended_all_the_same(start, monkeypatch):
    monkeypatch.setattr(interrupts, "GRACE_SECONDS", 0.05)
    main = start()
    main.push_layer(Calling(lambda: signal.raise_signal(signal.SIGTERM) or time.sleep(60)))
    with pytest.raises(SystemExit, match="143"):
        main.run()
    assert main.frame_count == 0
