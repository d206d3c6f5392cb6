"""Qt ends the process where it cannot start, so these run in processes of their own."""

import pytest

from tests.support.displays import xvfb  # noqa: F401
from tests.support.processes import run_python, run_vitrail

FLAGS = ["--display-driver", "qt", "--resolution", "32x24", "--quit", "--no-fallback"]


@pytest.mark.parametrize(
    ("env", "message"),
    [({}, "neither DISPLAY nor WAYLAND_DISPLAY"), ({"QT_QPA_PLATFORM": "nonesuch"}, "cannot start on 'nonesuch'")],
)
def test_a_missing_desktop_or_plugin_is_an_error_and_no_abort(env, message, tmp_path):
    assert message in run_vitrail(*FLAGS, env={"QT_QPA_PLATFORM": None, **env}, cwd=tmp_path, status=1).stderr


def test_it_finds_the_desktop_and_ends_cleanly_without_being_closed(xvfb, tmp_path):  # noqa: F811
    code = f"""
import vitrail
from PySide6.QtWidgets import QApplication
main = vitrail.Main.setup({FLAGS})
view = vitrail.QtView(main=main)
view.quit_requested.connect(QApplication.exit)
view.show()
QApplication.exec()
print(QApplication.platformName(), main.frame_count)
"""
    result = run_python(code, env={**xvfb.env, "QT_QPA_PLATFORM": None, "WAYLAND_DISPLAY": tmp_path / "gone"})
    assert result.stdout == "xcb 1\n" and "Traceback" not in result.stderr


def test_what_is_missing_is_named():
    code = """
import sys, pytest, vitrail
sys.modules["PySide6"] = None
from vitrail import *
pytest.raises(UsageError, lambda: vitrail.QtView).match("'qt' extra")
pytest.raises(StartupError, Main.setup, ["--display-driver", "qt"]).match("'qt' extra")
del sys.modules["PySide6"]
pytest.raises(UsageError, vitrail.QtView).match("before a QApplication")
from PySide6.QtCore import QCoreApplication
application = QCoreApplication()
pytest.raises(StartupError, Main.setup, ["--display-driver", "qt"]).match("QCoreApplication lacks")
"""
    run_python(code)
