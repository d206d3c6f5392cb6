"""Python imports this in each process that a test starts, which puts that process under the tests' guard."""

import os
import runpy

runpy.run_path(os.path.join(os.path.dirname(__file__), "..", "complaints.py"))["start_recording"]()
