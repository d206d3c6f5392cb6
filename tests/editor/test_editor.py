"""The editor as a user drives it, without a window."""

import logging
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from vitrail.servers.rendering.storage import environments

import vitrail
from tests.support.calls import python_calls
from tests.support.car import write_car
from tests.support.editor import middle, panel, picture, where
from tests.support.gltf import Gltf
from tests.support.processes import run, run_vitrail
from vitrail import FilesDropped, UsageError

ROOF, WHEEL = (0, 1.1, 0.5), (0.95, 0.15, 1)


def test_the_scene_view_is_the_largest_part_of_the_window(editor):
    assert np.prod(editor.scene_view.size) > 900 * 640 * 0.4
    assert editor.game_view.visible and not editor.asset_view.visible and not editor.asset_view.pictures_drawn


def test_a_click_selects_what_is_under_it_and_a_drag_orbits(editor, hands):
    view, scene = editor.scene_view, editor.scene
    view.gizmo.tool = "Select"
    for point, name in (ROOF, "Body"), (WHEEL, "WheelFL"):
        hands.click(where(view, point))
        assert editor.selection == scene[name]
    eye = view.camera.position
    hands.drag(where(view, ROOF), where(view, ROOF) + 30)
    assert editor.selection == scene["WheelFL"] and not np.allclose(view.camera.position, eye)
    hands.click(np.add(view.position, 5))
    assert editor.selection is None


@pytest.mark.parametrize("label", [0, 7])
def test_nodes_that_share_an_id_are_told_apart(editor, label):
    view, scene = editor.scene_view, editor.scene
    scene.nodes.ids = label
    assert view.node_at(where(view, WHEEL) - view.position) == scene["WheelFL"]
    assert view.node_at((2, 2)) is None and (scene.nodes.ids == label).all()


def test_a_light_is_picked_by_its_mark_and_edited_live(editor, hands):
    lamp = editor.scene.add_light("omni", name="Lamp", intensity=0.0)
    lamp.position = 0, 1.6, 0
    hands.click(where(editor.scene_view, (0, 1.6, 0)) + 4)
    assert editor.selection == lamp
    before = picture(editor.game_view).astype(int)
    hands.click("##intensity")
    hands.enter("20")
    assert editor.main.rendering_server.light_get_param(lamp.light, "intensity") == 20
    assert (picture(editor.game_view) - before).max() > 20


def test_typing_into_the_inspector_moves_a_node_and_not_the_camera(editor, hands, car):
    body, stored, camera = editor.scene["Body"], car.read_bytes(), editor.scene_view.camera.transform
    editor.selection, before = body, body.transform
    hands.click("##position x")
    hands.move(middle(editor.scene_view))
    hands.press("up")
    hands.scroll(2)
    hands.enter("1.25")
    assert body.position.tolist() == [1.25, 0.7, 0]
    np.testing.assert_array_equal(editor.scene_view.camera.transform, camera)
    hands.click("##rotation y")
    hands.enter("90")
    np.testing.assert_allclose(body.transform[:3, :3], [(0, 0, 3.2), (0, 0.8, 0), (-1.5, 0, 0)], atol=1e-9)
    for _ in range(3):
        hands.press("ctrl+z")
    np.testing.assert_array_equal(body.transform, before)
    hands.press("ctrl+y")
    assert body.position[0] == 1.25 and body.transform[0, 0] == 1.5 and car.read_bytes() == stored


def test_a_scale_at_the_end_of_float32_can_be_undone(editor, hands):
    body = editor.selection = editor.scene["Body"]
    hands.click("##scale x")
    hands.enter("1e39")
    assert body.transform[0, 0] > 3e38
    hands.press("ctrl+z")
    assert body.transform[0, 0] == 1.5


def test_a_drag_on_a_material_is_one_edit(editor, hands):
    editor.selection = editor.scene["Body"]
    server, (paint,) = editor.main.rendering_server, editor.selection.materials
    start = hands.find("##roughness")
    hands.drag(start, np.add(start, (-80, 0)))
    assert server.material_get_param(paint, "roughness") == pytest.approx(0.6, abs=0.01)
    hands.click("##base_color")
    hands.enter("0080FFFF")
    np.testing.assert_allclose(server.material_get_param(paint, "base_color"), (0, 0.21586, 1, 1), atol=1e-4)
    hands.press("ctrl+z")
    hands.press("ctrl+z")
    assert server.material_get_param(paint, "roughness") == 1


def test_a_material_is_made_a_billboard(editor, hands):
    editor.selection = editor.scene["Body"]
    server, (paint,) = editor.main.rendering_server, editor.selection.materials
    x, y = hands.find("##billboard")
    row = y - hands.find("##unlit")[1]
    hands.click((x, y), (x, y + 2.7 * row))
    assert server.material_get_param(paint, "billboard") == "y"
    hands.press("ctrl+z")
    assert server.material_get_param(paint, "billboard") is False


def test_the_environment_is_edited_and_undone(editor, hands):
    scene, server = editor.scene, editor.main.rendering_server
    before = server.environment_get(scene.environment)
    hands.click("##fog", "##exposure")
    hands.enter("0")
    assert server.environment_get(scene.environment).fog
    assert picture(editor.game_view)[..., 0].max() == 77  # the background
    hands.press("ctrl+z")
    hands.press("ctrl+z")
    assert server.environment_get(scene.environment) == before


@pytest.mark.parametrize("orthographic", [False, True])
def test_the_gizmos_move_rotate_and_scale_under_a_turned_parent(editor, hands, orthographic):
    view, scene = editor.scene_view, editor.scene
    scene["Car"].transform = [(0, 0, 2, 0), (0, 2, 0, 0), (-2, 0, 0, 0), (0, 0, 0, 1)]
    body = editor.selection = scene["Body"]
    origin, start = body.world_transform[:3, 3], body.world_transform
    camera = vitrail.Camera.look_at(np.add(origin, (0, 0, 20)), origin)
    view.camera = vitrail.Camera.orthographic(camera.transform, 16) if orthographic else camera
    hands.frames()
    centre, metre = where(view, origin), (where(view, np.add(origin, (1, 0, 0))) - where(view, origin))[0]

    def dragged(key, grab, to):
        hands.move(centre)
        hands.press(key)
        hands.drag(centre + grab, centre + to)
        change = body.world_transform @ np.linalg.inv(start)
        assert editor.selection == body
        hands.press("ctrl+z")
        np.testing.assert_array_equal(body.world_transform, start)
        return change

    np.testing.assert_allclose(dragged("w", (50, 0), (110, 25))[:3, 3], (60 / metre, 0, 0), atol=1e-3)
    quarter = dragged("e", (70, 70), (70, -70))
    np.testing.assert_allclose(quarter[:3, :3], [(0, -1, 0), (1, 0, 0), (0, 0, 1)], atol=0.03)
    np.testing.assert_allclose(dragged("r", (0, -50), (0, -100)).diagonal(), (1, 2, 1, 1), atol=0.05)


def test_the_timeline_scrubs_plays_and_restores_the_pose(editor, hands):
    car = editor.scene["Car"]
    hands.click(hands.find("ruler", across=0.5))
    assert car.position[2] == pytest.approx(0.5, abs=0.01)
    hands.click("Loop")
    hands.press("space")
    hands.frames(12)
    assert car.position[2] == 1 and not panel(editor, "Timeline").playing
    hands.click("stored pose")
    assert car.position[2] == 0


@pytest.mark.parametrize("aspect", [4, 0.25])
def test_the_game_view_keeps_the_shape_of_its_cameras_picture(editor, hands, tmp_path, aspect):
    room, centre = np.array(editor.game_view.size), middle(editor.game_view)
    file = Gltf(nodes=[{"camera": 0}])
    file.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1, "aspectRatio": aspect})
    editor.main.show_scene(hands.load(file.save(tmp_path / "shot.glb")))
    hands.frames(1)
    height = min(room[0] / aspect, room[1])
    np.testing.assert_allclose(picture(editor.game_view).shape[:2], (height, height * aspect), atol=0.5)
    np.testing.assert_allclose(middle(editor.game_view), centre, atol=0.5)


def test_the_game_view_follows_the_scenes_camera_and_variants_switch(editor, hands, shared):
    editor.main.show_scene(scene := hands.load(shared / "corpus/models/Cameras/glTF/Cameras.gltf"))
    first, second = scene.camera_nodes
    first.position = 0.5, 0.5, 9
    hands.frames()
    assert editor.game_view.camera.position[2] == 9 and editor.game_view.camera.fov_y
    editor.selection = second
    hands.click("Move it to")
    assert editor.game_view.camera.height
    np.testing.assert_allclose(editor.game_view.camera.transform, editor.scene_view.camera.transform, atol=1e-9)

    editor.main.show_scene(scene := hands.load(next(shared.glob("corpus/models/GlamVelvetSofa/*/*.glb"))))
    for view in (editor.scene_view, editor.game_view):
        view.close()
    hands.click("##variant")
    hands.click(np.add(hands.find("##variant"), (0, 46)))
    assert scene.variant == scene.variants[0]
    hands.press("ctrl+z")
    assert scene.variant is None


def test_the_asset_view_previews_a_mesh_a_material_and_a_dropped_image(editor, hands):
    view = editor.asset_view
    editor.selection = editor.scene["WheelFL"]
    view.focus()
    hands.frames(3)
    assert view.asset == editor.selection.mesh
    centre = view.size[1] // 2, view.size[0] // 2
    assert picture(view)[centre][:3].max() < 60
    view.preview(editor.scene["Body"].materials[0])
    hands.frames()
    assert picture(view)[centre][0] > 2 * picture(view)[centre][1] + 40

    Image.fromarray(np.uint8([[(10, 200, 90)], [(250, 0, 30)]]).repeat(32, 0).repeat(64, 1)).save("flag.png")
    hands.send(FilesDropped(paths=("flag.png",)))
    hands.until(lambda: view.asset.kind.name == "TEXTURE")
    halves = picture(view)[[centre[0] - 20, centre[0] + 20], centre[1], :3]
    np.testing.assert_allclose(halves, [(10, 200, 90), (250, 0, 30)], atol=1)
    with pytest.raises(UsageError, match="Cannot preview"):
        view.preview(editor.main.viewport)


def test_a_bad_file_shows_its_error_and_keeps_the_scene_and_a_good_one_replaces_it(editor, hands, tmp_path):
    first, messages = editor.scene, panel(editor, "Console").messages
    (tmp_path / "bad.glb").write_text("glTF")
    for name in ("bad.glb", "missing.obj", "notes.txt"):
        hands.send(FilesDropped(paths=(name,)))
        hands.until(lambda: "Close" in hands.places)
        hands.click("Close")
        hands.places.clear()
        assert [count for (_, text), count in messages.counts.items() if name in text] == [1]
    assert editor.scene is first

    write_car(tmp_path / "still #2.glb", animated=False)
    hands.click("File", "Open...")
    hands.click("still", "Open")
    hands.until(lambda: editor.scene is not first)
    second = editor.scene
    assert second is editor.main.current_scene and not second.animations
    assert editor.main.display_server.window_get_title() == "still #2.glb - Vitrail"
    editor.open(tmp_path / "car.glb")
    hands.until(lambda: second.freed)
    editor.scene.free()
    hands.frames()
    assert len(editor.scene.nodes) == 0


def test_an_opened_model_has_the_up_of_the_one_before_or_of_the_flag(editor, hands, car):
    with editor.main.create_scene(up="-y") as before:
        editor.main.show_scene(before)
        editor.open(car)
        hands.until(lambda: editor.scene is not before)
    assert editor.scene.up == "-y"
    with vitrail.Main.setup(["--headless", "--editor", "--up", "z"]) as main:
        assert vitrail.Editor.of(main).scene.up == "z"


def test_opening_a_file_again_reads_it_anew(editor, hands, car):
    for animated in (True, False):
        write_car(car, animated=animated)
        before = editor.scene
        before["Body"].visible = False
        editor.open(car)
        hands.until(lambda before=before: editor.scene is not before)
        assert bool(editor.scene.animations) == animated and editor.scene["Body"].visible


def test_dropped_panoramas_are_filtered_once_in_the_background_and_light_the_next_model(editor, hands, monkeypatch):
    threads, work, server = [], environments.filter_sky, editor.main.rendering_server
    monkeypatch.setattr(environments, "filter_sky", lambda sky: threads.append(threading.current_thread()) or work(sky))
    for name in ("dawn.hdr", "dusk.hdr"):
        Path(name).write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + bytes([128, 64, 32, 129] * 8))
    hands.send(FilesDropped(paths=("dawn.hdr", "dusk.hdr")))
    hands.until(lambda: server.get_label(editor.scene.environment_settings["environment"]) == "dusk.hdr")
    assert len(threads) == 2 and threading.current_thread() not in threads

    before, look = editor.scene, editor.scene.environment_settings
    hands.send(FilesDropped(paths=("car.bin", "car.glb", "paint.png")))
    hands.until(lambda: editor.scene is not before)
    assert editor.scene.environment_settings == look and not panel(editor, "Console").messages.counts


def test_input_that_piles_up_in_a_slow_frame_is_not_lost(editor, hands):
    push, inspector = editor.main.display_server.push_event, panel(editor, "Inspector")
    tab = inspector.position[0] + 105, inspector.position[1] - 20
    push(vitrail.InputEventMouseMotion(position=tab))
    for pressed in (True, False):
        push(vitrail.InputEventMouseButton(position=tab, button_index=vitrail.MouseButton.LEFT, pressed=pressed))
    hands.frames(5)
    assert panel(editor, "Statistics").visible

    with hands.holding("ctrl"):
        push(vitrail.InputEventKey(keycode=vitrail.Key.O, pressed=True, modifiers=vitrail.Modifiers.CTRL))
    assert hands.find("Cancel")


def test_a_view_is_saved_as_its_copied_camera_renders_it(editor, hands, tmp_path):
    view = editor.scene_view
    with hands.holding("alt"):
        hands.drag(middle(view), middle(view) + np.array((70, 30)))
    hands.press("ctrl+shift+c")
    camera = eval(editor.main.display_server.clipboard_get())
    (tmp_path / "scene.png").write_text("precious")
    hands.press("ctrl+p")
    hands.click("Save")
    assert (tmp_path / "scene.png").read_text() == "precious"
    hands.click("Save")
    expected = editor.scene.render(camera, size=view.size, background="clear_color", msaa=1).color
    assert (abs(np.asarray(Image.open("scene.png"), int) - expected) > 1).mean() < 1e-4


def test_the_hierarchy_spends_no_python_on_rows_out_of_sight(editor, hands):
    for view in (editor.scene_view, editor.game_view):
        view.close()
    scene, counts = editor.scene, []
    for count in (200, 100_000):
        copies = scene.add_copies("Body", np.tile(np.eye(4), (count, 1, 1)), parent=scene.add_node("Crowd"))
        editor.selection = copies[count // 2]
        hands.frames(3)
        assert f"##{editor.selection.index}" in hands.places
        counts.append(python_calls(lambda: hands.frames(1), warm_up=0))
    assert counts[1] < 1.2 * counts[0]
    hands.click("##search")
    hands.enter("wheelr")
    hands.click(f"##{scene['WheelRR'].index}")
    assert editor.selection == scene["WheelRR"]
    hands.click(hands.find(f"##{scene['WheelRL'].index}", across=0.95))
    assert not scene["WheelRL"].visible


def test_statistics_time_the_passes_and_the_console_counts_warnings(editor, hands):
    statistics = panel(editor, "Statistics")
    for _ in range(3):
        logging.getLogger("vitrail").warning("100%% odd ## \udc80")
    panel(editor, "Console").focus()
    hands.frames()
    statistics.focus()
    hands.until(lambda: "Grid" in statistics.passes)
    assert statistics.rates and editor.scene_view.info.triangles == 60
    assert list(panel(editor, "Console").messages.counts.values()) == [3]
    statistics.close()
    hands.frames()
    assert not editor.main.profiler.enabled


def test_every_section_draws_for_every_kind_of_node(editor, hands):
    scene, server = editor.scene, editor.main.rendering_server
    for kind in ("directional", "omni", "spot", "ambient_box", "ambient_sphere"):
        scene.add_light(kind, name=kind, **({} if "ambient" in kind else {"shadow": True}))
    texture = server.texture_2d_create(np.zeros((2, 2), np.uint8))
    shader = server.shader_create(
        "#type surface\nuniform vec3 tint;\nvoid surface(inout Surface s) { s.albedo = tint; }\n"
    )
    own = server.material_create(shader=shader)
    scene.add_mesh(np.eye(3), material=own)
    scene.add_mesh(np.eye(3), uvs=np.eye(3)[:, :2], normal_map=texture, clearcoat=1, alpha_mode="mask")
    scene.add_node("\0flat", transform=np.diag((0, 0, 0, 1)))
    editor.game_view.close()
    editor.scene_view.display = "uv"
    for node in scene.nodes[5:]:
        editor.selection = node
        hands.frames(1)
    assert {"##tint x", "##normal_scale", "##alpha_cutoff", "##radius", "##outer_angle"} <= hands.places.keys()
    server.free_rids([texture, shader])
    for node in scene.nodes[-3:]:
        editor.selection = node
        hands.frames(1)
    server.free_rid(own)
    editor.selection = scene.nodes[-3]
    hands.frames(1)


def test_an_idle_editor_draws_nothing_until_something_changes(car, gui_clock):
    presented = []

    class Counter(vitrail.BitmapDisplayServer):
        def present(self, image, window_id):
            presented.append(image)

    vitrail.DisplayServer.register_create_function("counter", Counter, lambda: ["vulkan"], explicit_only=True)
    try:
        with vitrail.Main.setup(["--editor", car, "--display-driver", "counter", "--resolution", "400x300"]) as main:
            editor = vitrail.Editor.of(main)

            def drawn_in(frames):
                before = editor.scene_view.pictures_drawn, len(presented)
                for _ in range(frames):
                    gui_clock.sleep(0.05)
                    main.iteration()
                return editor.scene_view.pictures_drawn - before[0], len(presented) - before[1]

            drawn_in(6)
            gui_clock.sleep(0.7)
            assert drawn_in(20) == (0, 0)
            main.display_server.push_event(vitrail.WindowExposed())
            assert drawn_in(3) == (0, 1)
            np.testing.assert_array_equal(presented[-1], presented[-2])
            editor.scene["Body"].position = 0, 2, 0
            assert drawn_in(3) == (1, 1)
    finally:
        vitrail.DisplayServer.unregister_create_function("counter")


def test_the_command_takes_a_screenshot_and_names_the_missing_extra(car, layout_file):
    run_vitrail("--editor", car, "--headless", "--resolution", "500x300", "--screenshot", "editor.png")
    red, green = np.asarray(Image.open("editor.png"), int)[130, 220, :2]
    assert red > green + 80 and not layout_file.exists()
    code = "import sys; sys.modules['imgui_bundle'] = None; from vitrail.app.cli import main; sys.exit(main(['-e']))"
    assert '".[editor]"' in run(sys.executable, "-c", code, status=1).stderr
