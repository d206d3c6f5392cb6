"""Threads, forks and exits."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from vitrail.drivers.opengl.context import OpenGLContext

from tests.support.opengl import assert_draws
from tests.support.processes import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs the system's EGL")

PREAMBLE = """
import os, sys
from tests.support.opengl import *
from vitrail.core.errors import DeviceError
from vitrail.drivers.opengl.context import OpenGLContext

def in_child(work):
    if pid := os.fork():
        assert os.waitpid(pid, 0)[1] == 0
    else:
        try:
            work()
            print("done")
        except DeviceError as error:
            print(error)
        sys.exit()

context = OpenGLContext(es=False)
device = context.create_device()
assert_draws(device)
"""


def test_threads_start_use_and_close_devices_at_once():
    def work(level):
        with closing(OpenGLContext(es=level % 2 == 0, validation=True)) as context:
            device = context.create_device()
            for _ in range(3):
                assert_draws(device, level)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 9)))


def test_a_device_moves_between_threads():
    with closing(OpenGLContext(es=False, validation=True)) as context, ThreadPoolExecutor(1) as pool:
        device = pool.submit(context.create_device).result()
        assert_draws(device, 1)
        pool.submit(assert_draws, device, 2).result()
        assert_draws(device, 3)


def test_a_forked_child_is_told_to_spawn_and_destroys_nothing():
    code = """
texture = target(device)
in_child(lambda: assert_draws(device))
in_child(lambda: OpenGLContext(es=True).create_device())
in_child(lambda: (device.free(texture), device.close(), context.close()))
assert_draws(device)
"""
    use, start, close = run_python(PREAMBLE + code).stdout.splitlines()
    assert "spawn" in use and "spawn" in start and close == "done"


@pytest.mark.usefixtures("mesa")
def test_a_forked_child_draws_once_its_parent_has_stopped_the_software_driver():
    code = "context.close()\nin_child(lambda: assert_draws(OpenGLContext(es=False).create_device()))"
    assert run_python(PREAMBLE + code, env={"LIBGL_ALWAYS_SOFTWARE": "1"}).stdout == "done\n"


def test_a_forked_child_exits_with_its_status_and_output_but_runs_no_handler_of_the_parents():
    code = """
import atexit, ctypes
libc, text = ctypes.CDLL(None), b"handler"
libc.strdup.restype = ctypes.c_void_p
libc.__cxa_atexit(libc.puts, ctypes.c_void_p(libc.strdup(text)), None)
if pid := os.fork():
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
else:
    atexit.register(print, "child")
    sys.exit(7)
"""
    assert run_python(PREAMBLE + code).stdout.split() == ["child", "7", "handler"]


def test_exit_is_clean_with_an_open_device_at_work():
    code = """
texture, pipeline = target(device, size=(1024, 1024)), filler(device, "sin(gl_FragCoord)", blend=PREMULTIPLIED_OVER)
device.submit([RenderPass("slow", (Attachment(texture),), None, [Draw(pipeline, (), 3, instances=40)])])
"""
    blend = "from vitrail.servers.rendering.device.pipeline import PREMULTIPLIED_OVER"
    assert run_python(PREAMBLE + blend + code).stderr == ""


def test_starting_loads_no_c_parser():
    run_python(PREAMBLE + "assert 'pycparser' not in sys.modules")
