"""Tests wait for a condition, and never for a length of time."""

import time

PATIENCE = 120  # seconds; only a failing test waits so long


def wait_for(condition, what="a condition"):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.005)
    return value
