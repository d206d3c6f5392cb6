"""Flags and settings reach the window and the picture. Those of time are in test_frame_loop.py."""

import threading

import numpy as np
import pytest
from vitrail.app.config import system_shows_gpu

import vitrail
from vitrail import Camera, SettingsError, VSyncMode, WindowFlags, WindowMode

SIZE = "display/window/size/"
WIDTH, HEIGHT = SIZE + "viewport_width", SIZE + "viewport_height"
PLACEMENT = SIZE + "initial_position_type"


@pytest.fixture
def request_for(register):
    """What a display server's create function is asked for."""
    requests = []

    def refuse(request):
        requests.append(request)
        raise vitrail.DisplayError("It only listens.")

    def ask(*flags, settings=None):
        with pytest.raises(vitrail.StartupError):
            vitrail.Main.setup(["--display-driver", "listener", "--no-fallback", *flags], settings=settings)
        return requests.pop()

    register("listener", refuse)
    return ask


@pytest.mark.parametrize(
    ("words", "settings", "field", "expected"),
    [
        ("", {}, "size", (1152, 648)),
        ("", {WIDTH: 80, HEIGHT: 60}, "size", (80, 60)),
        ("", {HEIGHT: 60, SIZE + "window_width_override": 7}, "size", (7, 60)),
        ("", {WIDTH: 80, SIZE + "window_height_override": 9}, "size", (80, 9)),
        ("--resolution 8x6", {WIDTH: 80, SIZE + "window_height_override": 9}, "size", (8, 6)),
        ("", {SIZE + "mode": 3}, "window_mode", WindowMode.FULLSCREEN),
        ("--fullscreen", {}, "window_mode", WindowMode.FULLSCREEN),
        ("--maximized -f", {}, "window_mode", WindowMode.MAXIMIZED),
        ("--windowed -m -f", {SIZE + "mode": 3}, "window_mode", WindowMode.WINDOWED),
        ("", {SIZE + "resizable": False}, "flags", WindowFlags.RESIZE_DISABLED),
        ("", {SIZE + "borderless": True}, "flags", WindowFlags.BORDERLESS),
        ("", {SIZE + "always_on_top": True}, "flags", WindowFlags.ALWAYS_ON_TOP),
        ("--always-on-top", {}, "flags", WindowFlags.ALWAYS_ON_TOP),
        ("", {SIZE + "initial_position": (3, 4)}, "position", None),
        ("", {PLACEMENT: 0, SIZE + "initial_position": (3, 4)}, "position", (3, 4)),
        ("--position -5,6", {PLACEMENT: 0}, "position", (-5, 6)),
        ("", {PLACEMENT: 3, SIZE + "initial_screen": 2}, "screen", 2),
        ("--screen 1", {PLACEMENT: 3, SIZE + "initial_screen": 2}, "screen", 1),
        ("", {"display/window/vsync/vsync_mode": 3}, "vsync_mode", VSyncMode.MAILBOX),
        ("--disable-vsync", {"display/window/vsync/vsync_mode": 3}, "vsync_mode", VSyncMode.DISABLED),
        ("", {"application/config/name": "Café"}, "title", "Café"),
        ("models/car.glb", {}, "title", "car.glb - Vitrail"),
        ("", {}, "gpu_validation", False),
        ("--gpu-validation", {}, "gpu_validation", True),
        ("--write-movie a.gif", {WIDTH + ".movie": 5}, "size", (5, 648)),
    ],
)
def test_the_window_that_is_asked_for(request_for, monkeypatch, words, settings, field, expected):
    monkeypatch.delenv("VITRAIL_GPU_VALIDATION")
    assert getattr(request_for(*words.split(), settings=settings), field) == expected


def test_precedence(request_for, tmp_path):
    (tmp_path / "project.cfg").write_text(f"{WIDTH}=1\n{HEIGHT}=1")
    assert request_for().size == (1152, 648), "A library call has no project of its own."
    assert request_for("--path", ".").size == (1, 1)
    (tmp_path / "override.cfg").write_text(f"{WIDTH}=2")
    assert request_for("--path", ".").size == (2, 1)
    assert request_for("--path", ".", settings={WIDTH: 3}).size == (3, 1)
    assert request_for("--path", ".", "--resolution", "4x4", settings={WIDTH: 3}).size == (4, 4)


def test_bad_settings_are_refused_before_anything_starts(request_for):
    with pytest.raises(SettingsError, match="viewport_width is 0"):
        request_for(settings={WIDTH: 0})
    with pytest.raises(SettingsError, match="nowhere"):
        request_for("--path", "nowhere")


def test_the_main_scene_starts_at_the_project_and_the_command_lines_at_the_current_folder(start, car, tmp_path):
    (project := tmp_path / "game").mkdir()
    (project / "project.cfg").write_text('[application]\nrun/main_scene="res://own.glb"')
    (project / "own.glb").write_bytes(car.read_bytes())
    assert "own" in repr(start("--path", "game").current_scene)
    assert "car" in repr(start("--path", "game", "car.glb").current_scene)


@pytest.mark.parametrize("scene", ["res://main.tscn", "res://Main.SCN", "uid://b3k1x"])
def test_a_godot_project_starts_without_its_own_scene(start, tmp_path, caplog, scene):
    atlas = "[rendering]\nlights_and_shadows/positional_shadow/atlas_size=0"
    (tmp_path / "project.godot").write_text(f'config_version=5\n[application]\nrun/main_scene="{scene}"\n{atlas}')
    main = start("--path", ".", "--audio-driver", "Dummy")
    main.iteration()
    assert main.current_scene is None
    assert ["project.godot:3" in message and scene in message for message in caplog.messages] == [True]


def test_real_godot_projects_ask_for_their_windows(request_for, shared, tmp_path, caplog):
    sizes = {}
    for file in (shared / "corpus" / "projects").glob("*.godot"):
        (tmp_path / "project.godot").write_bytes(file.read_bytes())
        caplog.clear()
        sizes[file.stem] = request_for("--path", ".", "--rendering-driver", "vulkan").size  # some ask for d3d12
        assert ["Godot's own scenes" in message for message in caplog.messages] == [True], file.name
    assert (sizes["godot30-2d-platformer"], sizes["godot35-3d-voxel"]) == ((800, 480), (1600, 900))


def test_the_main_scene_may_be_written_with_backslashes(start, car, tmp_path):
    (tmp_path / "models").mkdir()
    car.rename(tmp_path / "models" / "truck.glb")
    (tmp_path / "project.cfg").write_text('[application]\nrun/main_scene="models\\truck.glb"')
    assert "truck" in repr(start("--path", ".").current_scene)


def test_the_background(start):
    color = {"rendering/environment/defaults/default_clear_color": (0.2, 0.4, 0.6)}
    assert (start(settings=color).capture().color == (51, 102, 153, 255)).all()
    assert not start(settings={"rendering/viewport/transparent_background": True}).capture().color[..., 3].any()


def test_msaa_gives_an_edge_partial_coverage(start):
    def levels(setting):
        main = start(settings={"rendering/anti_aliasing/quality/msaa_3d": setting})
        scene = main.create_scene()
        scene.add_mesh([(-1, -1, 0), (1, -0.8, 0), (0, 1, 0)], unlit=True)
        main.show_scene(scene, Camera.look_at((0, 0, 3), (0, 0, 0)), background=(0, 0, 0), tonemap="linear")
        return len(np.unique(main.capture().color[..., 0]))

    assert (levels(0), levels(2)) == (2, 5)


def test_anisotropy_keeps_stripes_that_run_into_the_distance(start):
    def contrast(level):
        main = start(settings={"rendering/textures/default_filters/anisotropic_filtering_level": level})
        scene, corners = main.create_scene(), np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
        stripes = np.tile(np.repeat(np.uint8([0, 255]), 8), (64, 4))
        positions = np.pad(corners * 2 - 1, [(0, 0), (0, 1)])
        scene.add_mesh(positions, [0, 1, 2, 2, 1, 3], uvs=corners * (1, 8), unlit=True, base_color_map=stripes)
        main.show_scene(scene, Camera.look_at((0, 0, 2.4), (0, 0, 0)))
        return np.ptp(main.capture().color[12, 8:24, 0])

    assert contrast(0) < 20 < 150 < contrast(4)


def test_the_depth_prepass_draws_twice_and_changes_nothing(start, car):
    plain, early = (start(car, settings={"rendering/driver/depth_prepass/enable": on}) for on in (False, True))
    for main in (plain, early):
        main.iteration()
    assert (
        early.rendering_server.get_rendering_info().draw_calls > plain.rendering_server.get_rendering_info().draw_calls
    )
    np.testing.assert_array_equal(early.capture().color, plain.capture().color)


@pytest.mark.parametrize(
    ("kind", "key"), [("directional", "directional_shadow/size"), ("spot", "positional_shadow/atlas_size")]
)
def test_shadow_sizes_set_the_memory_of_their_maps(start, car, kind, key):
    def memory(size):
        main = start("--resolution", "200x150", settings={"rendering/lights_and_shadows/" + key: size})
        scene = main.load_scene(car)
        scene.add_light(kind, transform=Camera.look_at((1, 6, 1), (0, 0, 0)).transform, shadow=True)
        main.show_scene(scene, environment=None, shadows=True)
        main.iteration()
        return main.rendering_server.get_rendering_info().texture_memory

    assert memory(1024) > memory(256)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_number_of_loader_threads(start, tmp_path, threads):
    together, queued = threading.Barrier(threads, timeout=60), threading.Event()

    class Notes(vitrail.AssetFormat):
        extensions = (".txt",)

        def read(self, request):
            queued.wait(60)  # a thread ends when it finds no work
            together.wait()
            return threading.current_thread()

    assets = start(settings={"threading/worker_pool/max_threads": threads}).assets
    assets.add_format(Notes())
    paths = [tmp_path / f"{number}.txt" for number in range(6)]
    loads = [path.touch() or assets.load(path) for path in paths]
    queued.set()
    assert len({load.wait_for_loaded() for load in loads}) == threads


@pytest.mark.parametrize("node", ["dri/renderD128", "nvidia0", "dxg"])
def test_signs_of_a_gpu(tmp_path, node):
    (tmp_path / "dri").mkdir()
    (tmp_path / "dri" / "card0").touch()
    assert not system_shows_gpu("linux", tmp_path)
    assert system_shows_gpu("darwin", tmp_path)
    (tmp_path / node).touch()
    assert system_shows_gpu("linux", tmp_path)
