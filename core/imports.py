"""Ways to spend less of a start on importing."""

import gc
import importlib
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_MANY_OBJECTS = 5000


@contextmanager
def collector_paused() -> Iterator[None]:
    """Importing makes many objects and no garbage, and the collector would walk them once for each generation."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY_OBJECTS and not gc.get_freeze_count():  # a program's own freeze must last
                gc.freeze()
                gc.unfreeze()  # into the oldest generation, without a walk
            gc.enable()


@contextmanager
def importing_meanwhile(module: str) -> Iterator[None]:
    """Import on another thread, beside a block that mostly runs native code. Import it after the block too."""

    def work() -> None:
        with suppress(Exception):  # that second import raises it
            importlib.import_module(module)

    with ExitStack() as ending:
        if module not in sys.modules:
            ending.enter_context(collector_paused())
            with suppress(RuntimeError):  # no thread is to be had
                thread = threading.Thread(target=work, name="vitrail-importer")
                thread.start()
                ending.callback(thread.join)
        yield
