import gc
import sys
import threading

import pytest
from vitrail.core.imports import collector_paused, importing_meanwhile

from tests.support.processes import run_python


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "imported_meanwhile.py"
    sys.modules.pop("imported_meanwhile", None)


def test_the_module_is_imported_on_another_thread_which_ends_with_the_block(module):
    module.write_text("import threading; thread = threading.current_thread()")
    with pytest.raises(KeyError), importing_meanwhile(module.stem):
        raise KeyError
    thread = sys.modules[module.stem].thread

    assert thread is not threading.current_thread() and not thread.is_alive() and gc.isenabled()


def test_a_failure_is_left_to_the_import_that_follows(module):
    module.write_text("1 / 0")
    with importing_meanwhile(module.stem):
        pass
    with pytest.raises(ZeroDivisionError):
        __import__(module.stem)


def test_a_collector_that_was_off_stays_off():
    gc.disable()
    try:
        with collector_paused():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_garbage_is_still_collected_and_a_programs_own_freeze_lasts():
    run_python("""
import gc, weakref
from vitrail.core.imports import collector_paused
class Loop: pass
with collector_paused():
    kept, loop = [[] for _ in range(10_000)], Loop()
    loop.loop, reference, loop = loop, weakref.ref(loop), None
gc.collect()
assert reference() is None

gc.freeze()
with collector_paused():
    more = [[] for _ in range(10_000)]
assert not any(each is kept for each in gc.get_objects())
""")
