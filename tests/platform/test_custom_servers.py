"""The three ways to add a display server, through `Main`."""

import sys

import numpy as np
import pytest

import vitrail
from tests.support.display_servers import Recorder, registered
from tests.support.mains import PAIRS, pair_flags, pair_name
from tests.support.processes import run_vitrail

BLUE = {"rendering/environment/defaults/default_clear_color": (0.2, 0.4, 0.6)}
SOURCE = """
import vitrail

class Teller(vitrail.BitmapDisplayServer):
    def present(self, image, window_id):
        print("picture", image.shape, self.request.settings.get("display/teller/word"))
"""


@pytest.mark.parametrize("pair", PAIRS, ids=pair_name)
def test_a_registered_server_gets_each_drawn_frame_and_no_probe(pair):
    flags = ["--display-driver", "recorder", "--resolution", "33x7", *pair_flags(*pair)]
    with registered("recorder", Recorder), vitrail.Main.setup(flags, settings=BLUE) as main:
        server = main.display_server
        assert server.pictures == []
        main.iteration()
        for size in [(0, 0), (5, 9)]:
            server.push_event(vitrail.WindowResized(size=size))
            main.iteration()
    (_, first), (_, second) = server.pictures
    assert np.array_equal(first, np.full((7, 33, 4), (51, 102, 153, 255)))
    assert np.array_equal(second, np.full((9, 5, 4), (51, 102, 153, 255)))


def test_a_server_that_is_not_explicit_is_a_fallback_and_hears_when_it_is_chosen():
    started = []

    class Chosen(Recorder):
        def create_rendering_context(self):
            if self.request.rendering_driver == "vulkan":
                raise vitrail.DisplayError("Not today.")
            return super().create_rendering_context()

        def on_started(self):
            started.append(self.request.rendering_driver)

    with registered("chosen", Chosen, explicit_only=False), vitrail.Main.setup() as main:
        assert main.startup.display_driver == "chosen" and started == ["opengl3"]


def test_a_script_registers_a_server(tmp_path):
    register = 'vitrail.DisplayServer.register_create_function("teller", Teller, lambda: ["opengl3"])\n'
    (tmp_path / "teller.py").write_text(f"{SOURCE}\n{register}\ndef setup(main): pass\n")
    (tmp_path / "project.cfg").write_text('[display]\ndisplay_server/driver="teller"\nteller/word="hello"\n')
    result = run_vitrail("--script", "teller.py", "--resolution", "8x6", "--quit-after", 2, cwd=tmp_path)
    assert result.stdout.count("picture (6, 8, 4) hello") == 2


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    """An installed package that offers one server that works, and three that do not."""
    (tmp_path / "teller_plugin.py").write_text(SOURCE)
    (tmp_path / "broken_plugin.py").write_text("import a_library_that_is_missing")
    (tmp_path / "exiting_plugin.py").write_text("raise SystemExit('no licence')")
    info = tmp_path / "tellers-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: tellers\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[vitrail.display_servers]\nteller = teller_plugin:Teller\nbroken = broken_plugin:Server\n"
        "misspelt = teller_plugin:Tellr\nexiting = exiting_plugin:Server\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("teller_plugin", None)


def test_a_plugin_is_imported_only_when_it_is_named(plugins, capsys):
    with pytest.raises(vitrail.StartupError, match="DISPLAY is not set"):
        vitrail.Main.setup()
    with pytest.raises(vitrail.UsageError, match=r"unknown display server 'tell'.*teller"):
        vitrail.Main.setup(["--display-driver", "tell"])
    assert "teller_plugin" not in sys.modules
    with vitrail.Main.setup(["--display-driver", "teller", "--resolution", "4x2"]) as main:
        main.iteration()
    assert capsys.readouterr().out == "picture (2, 4, 4) None\n"


@pytest.mark.parametrize(
    ("name", "cause"), [("broken", "a_library_that_is_missing"), ("misspelt", "Tellr"), ("exiting", "no licence")]
)
def test_a_broken_plugin_is_a_failed_attempt(plugins, name, cause):
    with pytest.raises(vitrail.StartupError, match=f"'{name}' failed to start.*{cause}"):
        vitrail.Main.setup(["--display-driver", name])


def test_a_window_system_that_lacks_a_drivers_methods_is_told_which():
    with pytest.raises(vitrail.DisplayError, match="lacks vulkan_instance_extensions, vulkan_create_surface"):
        vitrail.load_rendering_driver(vitrail.DisplayRequest(), object())
