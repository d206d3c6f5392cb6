"""Counting Python's work, which is the same on every machine, unlike its time."""

import sys


def python_calls(work, warm_up=6):
    """The calls of Python and C functions in one run of `work`, once its caches are warm; the least of three."""
    for _ in range(warm_up):
        work()
    return min(_count(work) for _ in range(3))


def _count(work):
    calls = 0

    def tick(frame, event, argument):
        nonlocal calls
        calls += event in ("call", "c_call")

    sys.setprofile(tick)
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls
