"""The conditions that every test runs under, and the fixtures that many share."""

import gc
import os
import signal
import tempfile

import pytest
from hypothesis.internal.conjecture import providers

from tests.support import complaints
from tests.support.mains import PAIRS, VALIDATION, MainPool, pair_name
from tests.support.processes import ROOT

ENVIRONMENT = {
    # Mesa offers far more than the versions that Vitrail asks of a machine.
    "MESA_GL_VERSION_OVERRIDE": "3.3",
    "MESA_GLSL_VERSION_OVERRIDE": "330",
    "MESA_GLES_VERSION_OVERRIDE": "3.0",
    "OPENBLAS_NUM_THREADS": "1",  # its idle threads spin, on cores that other tests could use
    "VITRAIL_GPU_VALIDATION": str(int(VALIDATION)),
    "VITRAIL_CACHE_DIR": str(ROOT / "build" / "test-cache"),
    "PYTHONPATH": os.pathsep.join([str(ROOT / "tests" / "support" / "child"), str(ROOT)]),
}


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the slow tests, marked `full`")


def pytest_configure(config):
    config.addinivalue_line("markers", "full: too slow for every run; needs --full")
    config.addinivalue_line("markers", "posix: needs what Windows lacks, such as fork, signals, file modes or links")
    os.environ.update(ENVIRONMENT)
    if not config.getoption("--full"):  # on pictures this small, Mesa's optimiser takes far longer than it saves
        os.environ.setdefault("GALLIVM_PERF", "nopt")
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:  # as in a script's background job
        signal.signal(signal.SIGINT, signal.default_int_handler)
    for desktop in ("DISPLAY", "WAYLAND_DISPLAY"):  # window tests start displays of their own
        os.environ.pop(desktop, None)

    # Hypothesis draws on the constants of whatever modules earlier tests have imported, even when it is seeded.
    providers.is_local_module_file = lambda _: False

    handle, path = tempfile.mkstemp(prefix="vitrail-complaints-")
    os.close(handle)
    config.add_cleanup(lambda: os.unlink(path))
    os.environ[complaints.FILE_VARIABLE] = path
    complaints.start_recording()


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("full")])
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_collection_finish():
    """Every `Main` that starts collects garbage, and would walk all the test modules and items each time."""
    gc.freeze()


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs POSIX")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A logged file name may hold lone surrogates, which xdist cannot send."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown():
    """Fail a test that drew a validation message or a leak report. This runs after fixtures of every scope."""
    try:
        return (yield)
    finally:
        if messages := complaints.take():
            pytest.fail("\n\n".join([f"{len(messages)} validation or leak messages:", *messages[:5]]), pytrace=False)


@pytest.fixture(scope="session")
def shared():
    """The folder of sample files that lies beside a maintainer's checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "corpus").is_dir():
        if os.environ.get("VITRAIL_REQUIRE_SHARED"):
            pytest.fail(f"The sample files are missing from {folder}.")
        pytest.skip(f"needs the sample files in {folder}")
    return folder


@pytest.fixture(scope="session")
def mesa(main_pool):
    """For a test that steers the drivers through Mesa's variables, or knows its libraries."""
    if "Mesa" not in main_pool.get(PAIRS[2]).startup.adapter.driver:
        pytest.skip("needs Mesa's drivers")


@pytest.fixture(scope="session")
def main_pool():
    with MainPool() as pool:
        yield pool


# `mobile` is Vulkan's driver with the light grid of `gl_compatibility`, and the other three pairs cover both.
@pytest.fixture(
    scope="session",
    params=[pytest.param(pair, marks=[pytest.mark.full] * (pair[1] == "mobile")) for pair in PAIRS],
    ids=pair_name,
)
def main(request, main_pool):
    """A headless `Main`. The test runs once for each driver and method pair."""
    return main_pool.get(request.param)


@pytest.fixture(scope="session")
def mains(main_pool):
    """All four `Main`s, by (driver, method)."""
    return {pair: main_pool.get(pair) for pair in PAIRS}


@pytest.fixture(scope="session")
def one_main(main_pool):
    """The default pair's `Main`, for a test whose result does not depend on the driver."""
    return main_pool.get(PAIRS[0])


def _skip_on_a_coarse_raster(main):
    if (bits := main.rendering_server.capabilities.subpixel_bits) < 8:
        pytest.skip(f"this adapter has {bits} sub-pixel bits")


@pytest.fixture
def fine_raster(main):
    """For a test that needs corners placed to 1/256 of a pixel. SwiftShader snaps them to 1/16."""
    _skip_on_a_coarse_raster(main)


@pytest.fixture
def one_fine_raster(one_main):
    _skip_on_a_coarse_raster(one_main)


@pytest.fixture(autouse=True)
def _shared_mains_are_left_as_found(main_pool):
    before = main_pool.states()
    yield
    after = main_pool.states()
    assert {name: after[name] for name in before} == before, "The test leaked RIDs on a shared Main, or changed it."
