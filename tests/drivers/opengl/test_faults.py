"""Each OpenGL call that can report a failure does so in turn, at each of its occurrences in a small program."""

import itertools
import sys
from contextlib import closing

import pytest
from numpy.testing import assert_array_equal
from vitrail.drivers.opengl import enums as GL
from vitrail.drivers.opengl.api import ffi
from vitrail.drivers.opengl.egl import load_egl
from vitrail.servers.rendering.device.commands import Draw

from tests.support.devices import Bench, color_pass, open_context, treated_as_discrete
from vitrail import DeviceError

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the system's EGL")

WAIT_FAILED = 0x911D


@pytest.fixture
def device():
    with closing(open_context("opengl3")) as context, treated_as_discrete("opengl3"):
        yield context.create_device()


def work(device):
    with closing(Bench(device)) as bench:
        target, tint = bench.target(), bench.tint(1, 2, 3, 4, stream=True)
        seen = bench.read(target, color_pass(target, Draw(bench.tinting(), ((tint,),), 3)))
    assert_array_equal(seen[0, 0], [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("name", "result", "words"),
    [
        ("GetError", GL.OUT_OF_MEMORY, "out of memory"),
        ("GetError", GL.CONTEXT_LOST, "was lost"),
        ("ClientWaitSync", WAIT_FAILED, "was lost"),
        ("ClientWaitSync", GL.TIMEOUT_EXPIRED, "did not answer"),
        ("MapBufferRange", ffi.NULL, "out of memory"),
        ("UnmapBuffer", 0, "out of memory"),
        ("CheckFramebufferStatus", 0, "cannot draw to"),
    ],
)
def test_a_failure_is_our_error_leaves_nothing_and_lets_work_go_on(device, name, result, words):
    gl = device._native.gl
    real = getattr(gl, name)
    for nth in itertools.count():
        calls = itertools.count()
        setattr(gl, name, lambda *arguments, n=nth, calls=calls: result if next(calls) == n else real(*arguments))
        try:
            work(device)
        except DeviceError as error:
            assert words in str(error)
        else:
            assert 0 < next(calls) <= nth, "A failure went unnoticed."
            break
        finally:
            setattr(gl, name, real)
        assert not (device._buffers.names or device._textures.names or device._pipelines.linked)
        assert not device._readback.pending
        work(device)


@pytest.mark.parametrize(("code", "words"), [(GL.OUT_OF_MEMORY, "out of memory"), (GL.CONTEXT_LOST, "was lost")])
def test_a_target_that_fails_at_first_use_names_the_cause_and_spoils_no_later_call(device, monkeypatch, code, words):
    gl, flags = device._native.gl, []
    monkeypatch.setattr(gl, "GetError", lambda: flags.pop() if flags else 0)
    with monkeypatch.context() as patch, pytest.raises(DeviceError, match=words):
        patch.setattr(gl, "CheckFramebufferStatus", lambda _: flags.append(code) or 0)
        work(device)
    work(device)


@pytest.mark.parametrize(("code", "words"), [(0x3003, "out of memory"), (0x300E, "was lost")])
def test_a_failure_of_egl_is_named_and_the_device_still_closes(device, monkeypatch, code, words):
    library, bench = load_egl(angle=False), Bench(device)
    bench.target()
    monkeypatch.setattr(library, "GetError", lambda: code)
    for name in "CreateContext", "MakeCurrent":
        monkeypatch.setattr(library, name, lambda *_: 0)
    with pytest.raises(DeviceError, match=words):
        open_context("opengl3").create_device()
    with pytest.raises(DeviceError, match=words):
        work(device)
    bench.close()
    device.close()


def test_a_shader_is_not_blamed_for_a_lost_device(device, monkeypatch):
    codes = iter([GL.CONTEXT_LOST])
    monkeypatch.setattr(device._native.gl, "GetShaderiv", lambda *_: None)
    monkeypatch.setattr(device._native.gl, "GetError", lambda: next(codes, 0))
    with pytest.raises(DeviceError, match="was lost"):
        Bench(device).tinting()
