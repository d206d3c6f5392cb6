"""Counting Python's work, which is the same on every machine, unlike its time."""

import sys


def python_calls(work, warm_up=6):
    """The calls of Python and C functions in one run of `work`, once its caches are warm; the least of three."""
    for _ in range(warm_up):
        work()
    return min(_count(work) for _ in range(3))


def _count(work):
    calls, waiting = 0, 0  # how often a wait for the device looks again depends on the clock

    def tick(frame, event, argument):
        nonlocal calls, waiting
        if frame.f_code.co_name in ("wait", "poll"):
            waiting += {"call": 1, "return": -1}.get(event, 0)
        calls += event in ("call", "c_call") and not waiting

    sys.setprofile(tick)
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls
