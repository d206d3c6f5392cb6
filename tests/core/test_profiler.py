import json
import threading
import tracemalloc

import pytest
from vitrail.core import profiler as module
from vitrail.core.profiler import Profiler, Timing

from vitrail import UsageError


class Watch:
    now = 100.0

    def __call__(self):
        return self.now


@pytest.fixture
def watch(monkeypatch):
    monkeypatch.setattr(module, "perf_counter", watch := Watch())
    return watch


@pytest.fixture
def profiler(watch):
    """Two frames of 4 and 8 ms, in which the lights take 1 and 2."""
    profiler = Profiler()
    profiler.enabled = True
    for milliseconds in (1e-3, 2e-3):
        with profiler.frame():
            with profiler.scope("lights"):
                watch.now += milliseconds
            profiler.record("lights", watch.now, watch.now + 0.010, "gpu")
            watch.now += 3 * milliseconds
    return profiler


def test_timings_are_the_milliseconds_of_a_mean_frame(profiler):
    assert profiler.timings() == {
        "frame": Timing(pytest.approx(6), None, None),
        "lights": Timing(pytest.approx(1.5), None, pytest.approx(10)),
    }
    assert [line.split()[-4:] for line in profiler.table().splitlines()] == [
        ["2", "CPU", "driver", "GPU"],
        ["lights", "1.500", "-", "10.000"],
        ["frame", "6.000", "-", "-"],
    ]


def test_when_off_it_keeps_and_allocates_nothing(profiler):
    profiler.clear()
    profiler.enabled = False
    tracemalloc.start()
    with profiler.frame(), profiler.scope("lights"):
        allocated = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, module.__file__)])
    tracemalloc.stop()

    assert (profiler.frames, profiler.timings(), len(allocated.traces)) == (0, {}, 0)


def test_a_scope_that_raises_is_counted_and_lets_the_exception_through(profiler, watch):
    profiler.clear()
    with pytest.raises(KeyError), profiler.scope("failing"):
        watch.now += 1
        raise KeyError

    assert profiler.timings()["failing"].cpu == pytest.approx(1000)


def test_a_trace_has_a_track_for_each_thread_and_for_the_gpu(profiler, tmp_path):
    worker = threading.Thread(target=profiler.record, args=('"é"\n', 100.5, 100.75), name="worker")
    worker.start()
    worker.join()

    profiler.save_trace(tmp_path / "trace.json")

    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {event["tid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    spans = [(tracks[each["tid"]], each["name"], each["ts"], each["dur"]) for each in events if each["ph"] == "X"]
    main = threading.current_thread().name
    assert spans[:3] == [(main, "frame", 0, 4000), (main, "lights", 0, 1000), ("GPU", "lights", 1000, 10000)]
    assert spans[-1] == ("worker", '"é"\n', 500_000, 250_000)


def test_a_long_run_keeps_the_latest_spans_and_all_the_sums(monkeypatch, tmp_path):
    monkeypatch.setattr(module, "MAX_SPANS", 3)
    profiler = Profiler()
    for second in range(10):
        profiler.record("step", second, second + 1)

    profiler.save_trace(tmp_path / "trace.json")

    assert (tmp_path / "trace.json").read_text().count('"step"') == 3
    assert profiler.timings()["step"].cpu == 10_000


def test_mistakes_are_usage_errors(profiler, tmp_path):
    with pytest.raises(UsageError, match="Pass a string"):
        profiler.scope(["lights"])
    for path in (tmp_path, tmp_path / "missing" / "trace.json", 1):
        with pytest.raises(UsageError, match="Cannot write the trace"):
            profiler.save_trace(path)
