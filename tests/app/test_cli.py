import logging
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from vitrail.app import cli

from tests.support.processes import ROOT, run

BANNER = r"Vitrail \S+ - headless - vulkan \(Vulkan 1\.\S+\) - forward_plus - "
RED_COUNTS_FRAMES = """
    class Count(vitrail.Layer):
        def on_update(self, timestep):
            self.main.rendering_server.set_default_clear_color(((self.main.frame_count + 1) / 255, 0, 0))

    def setup(main):
        main.push_layer(Count())
"""


def test_the_banner_and_the_ways_to_silence_it(command, script):
    flags = ("--script", script("def setup(main): pass"), "--quit")
    assert re.match(BANNER, command(*flags).out)
    assert "Trying headless with vulkan" in command(*flags, "--verbose").out
    assert command(*flags, "--no-header").out == command(*flags, "--quiet").out == ""
    Path("project.cfg").write_text("[application]\nrun/print_header=false")
    assert command(*flags).out == ""


def test_the_log_file_gets_what_quiet_hides_and_warnings_still_show(command, script):
    Path("project.cfg").write_text('[rendering]\nrendering_device/driver="metal"')
    output = command("--script", script("def setup(main): pass"), "--quit", "-q", "--log-file", "log.txt")
    assert output.err.startswith("WARNING: ")
    assert re.fullmatch(re.escape(output.err) + BANNER + ".*\n", Path("log.txt").read_text())
    logger = logging.getLogger("vitrail")
    assert (logger.handlers, logger.level) == ([], logging.NOTSET)


def test_the_library_prints_nothing(start, capsys):
    start().iteration()
    assert tuple(capsys.readouterr()) == ("", "")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--nonsense", 2, "Unknown flag --nonsense"),
        ("--rendering-driver metal", 2, "does not build"),
        ("--gpu-index 99", 2, "Choose from"),
        ("missing.glb", 1, "missing.glb"),
        ("--script missing.py", 1, "no such file"),
        ("--path missing", 1, "missing"),
        ("--screenshot a.xyz", 1, ".png"),
        ("--screenshot missing/a.png", 1, "does not exist"),
        ("--log-file missing/log.txt", 1, "--log-file"),
    ],
)
def test_a_mistake_is_one_message_without_a_traceback(command, words, status, message):
    error = command(*words.split(), status=status).err
    assert error.startswith("ERROR: ")
    assert message in error
    assert "Traceback" not in error


@pytest.mark.parametrize(("flags", "frame"), [((), 1), (("--quit-after", "3"), 3), (("--disable-render-loop",), 1)])
def test_a_screenshot_is_the_first_frame_or_the_last(command, script, flags, frame):
    command("--script", script(RED_COUNTS_FRAMES), "--screenshot", "a.png", *flags)
    np.testing.assert_array_equal(Image.open("a.png"), np.full((24, 32, 4), (frame, 0, 0, 255)))


def test_a_script_runs_around_start_up_and_sets_the_exit_status(command, script):
    Path("neighbour.py").write_text("STATUS = 7")
    source = """
        from neighbour import STATUS

        class Printer(vitrail.BitmapDisplayServer):
            def present(self, image, window_id):
                print(image.shape)

        vitrail.DisplayServer.register_create_function("printer", Printer, lambda: ["opengl3"], explicit_only=True)

        def setup(main):
            vitrail.DisplayServer.unregister_create_function("printer")
            print(main.user_args, main.current_scene)
            main.iteration()
            main.quit(STATUS)
    """
    search_path = sys.path.copy()
    output = command("--script", script(source), "--display-driver", "printer", "-q", "--", "-x", status=7)
    assert output.out == "('-x',) None\n(24, 32, 4)\n"
    assert sys.path == search_path


def test_a_script_with_a_layer_and_no_setup_is_warned_of(command, script):
    source = "import vitrail\nclass Game(vitrail.Layer): pass"
    assert "has no `def setup(main)`" in command("--script", script(source), "--display-driver", "none", status=2).err


def test_an_error_of_the_frame_loop_blames_no_library(command, script):
    source = (
        "import vitrail\ndef setup(main): vitrail.Renderer(main).begin_scene(vitrail.Camera.from_bounds(0, 1, 0, 1))"
    )
    assert "ERROR: A frame was to be drawn" in command("--script", script(source), status=1).err


def test_our_error_in_a_script_names_the_users_line(command, script):
    error = command("--script", script("def setup(main):\n    main.load_scene('gone.glb')"), status=1).err
    assert re.match(r"ERROR: .*script\.py:3: .*gone\.glb", error)


def test_main_py_uses_its_own_folder_and_the_command_the_current_one(car):
    Path("project.cfg").write_text("[display]\nwindow/size/viewport_width=40\nwindow/size/viewport_height=30")
    assert cli.main(["--headless", "--screenshot", "here.png", "car.glb"]) == 0
    assert Image.open("here.png").size == (40, 30)
    Path("project.cfg").write_text("broken")
    run(sys.executable, ROOT / "main.py", "--headless", "--resolution", "8x8", "--screenshot", "there.png", "car.glb")
    assert Image.open("there.png").size == (8, 8)


def test_a_projects_main_script_runs_unless_something_else_is_asked_for(command, car, script):
    Path("game").mkdir()
    Path("game/project.cfg").write_text('[application]\nrun/main_script="res://play.py"')
    assert "project.cfg:2: application/run/main_script: cannot run" in command("--path", "game", status=1).err
    Path("game/play.py").write_text("def setup(main): main.quit(7)")
    command("--path", "game", status=7)
    command("--path", "game", "--quit", car)
    command("--path", "game", "--quit", "--script", script("def setup(main): pass"))
    Path("game/play.py").write_text("import vitrail\nvitrail.Main.setup(['--path', 'game'])")
    assert "runs it again" in command("--path", "game", status=1).err


GLOWING_ROOM = """
    from tests.support.tracing import CUBE, CUBE_TRIANGLES

    def setup(main):
        scene = main.create_scene()
        scene.add_mesh(CUBE, CUBE_TRIANGLES[:, ::-1], base_color=(0.5,) * 3, emissive=(0.25,) * 3, specular=0)
        scene.set_environment(None, tonemap="linear")
        main.show_scene(scene, vitrail.Camera.look_at((0, 0, 0), (0, 0, -1)))
"""


@pytest.mark.parametrize(
    ("flags", "file"), [(("--screenshot", "a.png"), "a.png"), (("--write-movie", "a.png"), "a00000001.png")]
)
def test_pictures_and_movies_have_all_their_samples(command, script, flags, file):
    command("--script", script(GLOWING_ROOM), "--samples", "4", "--quit-after", "2", *flags)
    assert np.asarray(Image.open(file))[..., :3].mean() == pytest.approx(188, abs=2)  # 0.25 / (1 - 0.5), in sRGB
