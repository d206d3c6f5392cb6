import os
from pathlib import Path

import pytest


@pytest.fixture
def hung_worker(monkeypatch, tmp_path):
    """Makes workers fail as `faults/sitecustomize.py` describes, and gives the file that names a hung one."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent / "faults"), prepend=os.pathsep)
    monkeypatch.setenv("HUNG_WORKER", str(tmp_path / "hung"))
    return tmp_path / "hung"
