"""The render thread, over a real device whose calls can be held back or made to fail."""

import sys
import threading
from contextlib import closing

import pytest
from numpy.testing import assert_array_equal
from vitrail.servers.rendering.device import worker
from vitrail.servers.rendering.device.commands import Draw, WriteBuffer, WriteTexture
from vitrail.servers.rendering.device.render_thread import MAX_SUBMISSIONS, RenderThread
from vitrail.servers.rendering.device.resources import Format, Texture

from tests.support.devices import Bench, color_pass, floats, noise, open_context
from tests.support.processes import run_python
from tests.support.waiting import wait_for
from vitrail import DeviceError, ShaderError, UsageError

OUT_OF_MEMORY = DeviceError("It is out of memory.")


@pytest.fixture(scope="module")
def context():
    with closing(open_context("opengl3")) as context:
        yield context


@pytest.fixture
def bench(context):
    with closing(RenderThread(context.create_device)) as device:
        yield Bench(device)


@pytest.fixture
def intercept(bench):
    """Run `before` on the render thread, ahead of each call of one of the inner device's methods."""

    def replace(method, before):
        inner = bench.device._device
        real = getattr(type(inner), method)
        setattr(inner, method, lambda *arguments: before(*arguments) or real(inner, *arguments))

    return replace


@pytest.fixture
def gate(intercept):
    """No submission runs until this is set."""
    event = threading.Event()
    intercept("submit", lambda _: event.wait(60) and None)
    yield event
    event.set()


def failing(error, when=lambda argument: True):
    def fail(argument):
        if when(argument):
            raise error

    return fail


def test_creating_submitting_asking_and_freeing_return_while_the_thread_is_busy(bench, gate):
    texture = bench.texture_of(noise((3, 2)))
    other = bench.texture_of(noise((2, 2)))
    read = bench.start_read(texture)
    bench.free(other)
    assert not bench.device.is_read_done(read)

    gate.set()
    bench.device.finish_read(read)

    assert_array_equal(read.into, noise((3, 2)))


def test_threads_take_quick_turns_only_while_it_has_work(bench, gate):
    wait_for(lambda: sys.getswitchinterval() > 1e-3)
    usual = sys.getswitchinterval()

    bench.submit()
    assert sys.getswitchinterval() <= worker.SWITCH_INTERVAL

    gate.set()
    wait_for(lambda: sys.getswitchinterval() == usual)


def test_the_caller_runs_only_a_few_submissions_ahead(bench, gate):
    queued = []
    caller = threading.Thread(target=lambda: [queued.append(bench.submit()) for _ in range(3 * MAX_SUBMISSIONS)])
    caller.start()
    wait_for(lambda: len(queued) >= MAX_SUBMISSIONS)
    caller.join(0.05)
    assert len(queued) == MAX_SUBMISSIONS

    gate.set()
    caller.join()
    assert len(queued) == 3 * MAX_SUBMISSIONS


def test_a_failed_submission_is_told_once_with_its_passes_and_its_uploads_are_not_lost(bench, intercept):
    target, tint, pipeline = bench.target(), bench.tint(0, 0, 0, 0), bench.tinting()
    drawing = color_pass(target, Draw(pipeline, ((tint,),), 3))._replace(label="forward")
    bench.device.wait_idle()
    intercept("submit", failing(OUT_OF_MEMORY))

    with pytest.raises(DeviceError, match=r"render thread could not draw 'forward'\. It is out of memory"):
        bench.read(target, WriteBuffer(tint, floats(1, 2, 3, 4)), drawing)
    intercept("submit", lambda _: None)

    assert bench.read(target, drawing)[0, 0].tolist() == [1, 2, 3, 4]


def test_a_failure_that_nobody_waits_for_comes_out_of_a_later_submission(bench, intercept):
    once = iter([True])  # a second failure might be left over for `close`
    intercept("submit", failing(ZeroDivisionError(), lambda _: next(once, False)))
    with pytest.raises(DeviceError, match="Unexpected ZeroDivisionError") as raised:
        for _ in range(MAX_SUBMISSIONS + 1):
            bench.submit()

    assert isinstance(raised.value.__cause__, ZeroDivisionError)


def test_the_last_failure_comes_out_of_close(bench, intercept):
    intercept("submit", failing(OUT_OF_MEMORY))
    bench.submit()
    with pytest.raises(DeviceError, match="out of memory"):
        bench.device.close()

    assert bench.device._device.closed


@pytest.mark.parametrize("remedy", ["free it", "make room"])
def test_a_texture_that_could_not_be_made_is_named_until_it_is_freed_or_fits(bench, intercept, remedy):
    intercept("create", failing(OUT_OF_MEMORY, lambda resource: resource.label == "bricks"))
    bricks, other = bench.create(Texture(label="bricks", size=(2, 2), format=Format.RGBA8)), bench.texture((2, 2))
    with pytest.raises(DeviceError, match=r"could not create 'bricks'"):
        bench.device.wait_idle()
    with pytest.raises(DeviceError, match="out of memory"):
        bench.read(other, WriteTexture(bricks, noise((2, 2), seed=1)), WriteTexture(other, noise((2, 2))))

    if remedy == "free it":
        bench.free(bricks)
    else:
        intercept("create", lambda _: None)
        assert_array_equal(bench.read(bricks), noise((2, 2), seed=1))
    assert_array_equal(bench.read(other), noise((2, 2)))


def test_a_bad_shader_is_raised_by_its_own_call(bench):
    with pytest.raises(ShaderError, match="missing"):
        bench.pipeline("void main() { missing; }")
    bench.device.wait_idle()


def test_a_thread_that_hangs_is_an_error_and_does_not_hold_up_closing(bench, gate, monkeypatch):
    monkeypatch.setattr(worker, "WAIT_LIMIT", 0.01)
    bench.submit()
    with pytest.raises(DeviceError, match="has not answered"):
        bench.device.wait_idle()

    bench.device.close()
    gate.set()
    bench.device._worker._thread.join()


def test_no_thread_outlives_a_closed_device_or_one_that_did_not_start(context):
    threads = set(threading.enumerate())
    with pytest.raises(UsageError, match="index 99"):
        RenderThread(lambda: context.create_device(99))
    device = RenderThread(context.create_device)
    for _ in range(2):
        device.close()

    assert set(threading.enumerate()) <= threads
    with pytest.raises(DeviceError, match="closed"):
        device.submit([])


def test_a_forked_child_gets_an_error_and_a_forgotten_thread_lets_python_exit():
    code = """
import os, sys
from tests.support.devices import *
from vitrail import DeviceError
from vitrail.servers.rendering.device.render_thread import RenderThread
bench = Bench(RenderThread(open_context("opengl3").create_device))
target, pipeline = bench.target((512, 512)), bench.pipeline(fragment("sin(gl_FragCoord)"))
if not os.fork():
    try:
        bench.read(target)
    except DeviceError as error:
        print(error)
    bench.close()
    bench.device.close()
    sys.exit()
assert os.wait()[1] == 0
bench.submit(color_pass(target, Draw(pipeline, (), 3, instances=20)))
"""
    done = run_python(code, env={"PYTHONWARNINGS": "ignore::DeprecationWarning"})
    assert "forked" in done.stdout and done.stderr == ""
