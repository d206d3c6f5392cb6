"""The checks in `conftest.py` catch what they are meant to."""

import sys

import pytest

from tests.support.processes import ROOT, run

VALIDATION = "import logging; logging.getLogger('vitrail.validation').error('hazard')"
LEAK = "import logging; logging.getLogger('vitrail').warning('1 mesh leaked')"
CASES = f"""
from tests.support.processes import run_python

def test_clean(): pass
def test_validation(): {VALIDATION}
def test_leak(): {LEAK}
def test_child(): run_python({VALIDATION!r})
"""


@pytest.fixture
def failures(tmp_path):
    def run_cases(cases, *arguments):
        (tmp_path / "test_cases.py").write_text(cases)
        command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "-rEf", "test_cases.py", *arguments]
        lines = run(*command, cwd=tmp_path, env={"PYTHONPATH": ROOT}, status=1).stdout.splitlines()
        return [line.split()[1].split("::")[1] for line in lines if line.startswith(("ERROR test_", "FAILED test_"))]

    return run_cases


def test_validation_messages_and_leak_reports_fail_a_test(failures):
    assert failures(CASES) == ["test_validation", "test_leak", "test_child"]


def test_a_rid_left_on_a_shared_main_fails_a_test(failures):
    cases = "def test_leak(one_main): one_main.rendering_server.mesh_create()\n"
    cases += "def test_clean(one_main): pass\ndef test_last(): pass"  # the last one hears the report at closing
    assert failures(cases) == ["test_leak", "test_last"]
