"""Stands in for models that bring a driver down. Python imports it in each process that has it on its path.

A worker crashes on opening `crash.*`, and hangs on `hang.*`, unless the file $HUNG_WORKER exists already. It writes
its process id there.
"""

import os
import runpy
import signal
import sys
import time

runpy.run_path(os.path.join(os.path.dirname(__file__), "..", "..", "..", "support", "child", "sitecustomize.py"))


def _watch(event, arguments):
    if event == "open" and arguments[1] == "r" and "vitrail.app.batch.worker" in sys.modules:
        name, marker = os.path.basename(str(arguments[0])), os.environ["HUNG_WORKER"]
        if name.startswith("crash."):
            os.kill(os.getpid(), getattr(signal, "SIGKILL", 9))  # on Windows, that is its exit status
        if name.startswith("hang.") and not os.path.exists(marker):
            with open(f"{marker}.new", "w") as file:
                file.write(str(os.getpid()))
            os.rename(f"{marker}.new", marker)
            time.sleep(600)


sys.addaudithook(_watch)
