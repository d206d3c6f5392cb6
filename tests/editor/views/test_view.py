"""Views in a user's own layer."""

import numpy as np
import pytest
from vitrail.editor.gui.library import imgui
from vitrail.editor.views.camera_source import camera_source

import vitrail
from tests.support.editor import middle, picture
from vitrail import Camera, UsageError


class Marked(vitrail.View):
    shader, closings = "", 0

    def on_pass(self, context):
        context.lines([[(-99, 0.55, 0), (99, 0.55, 0)]], (0, 1, 0), width=5, behind=1)
        if self.shader:
            context.fill(self.shader)

    def on_close(self):
        self.closings += 1


class Host(vitrail.Layer):
    def __init__(self, view):
        self.view, self.size, self.clicks = view, (200, 150), 0

    def on_imgui(self):
        if self.size:
            imgui.set_next_window_pos((50, 50))
            imgui.set_next_window_size(self.size)
        self.view.draw()

    def on_event(self, event):
        self.clicks += isinstance(event, vitrail.InputEventMouseButton) and event.pressed

    def on_detach(self):
        self.view.free()


@pytest.fixture
def host(hands, car):
    view = Marked(hands.main, "Own", hands.load(car), min_size=(0, 0), max_size=(300, 1000))
    host = hands.main.push_layer(Host(view))
    hands.frames()
    return host


def test_the_window_shows_a_views_picture_pixel_for_pixel_with_its_own_drawing(host, hands):
    view = host.view
    (left, top), (width, height) = view.position, view.size
    shown = hands.main.capture().color[top : top + height, left : left + width]
    np.testing.assert_array_equal(shown[6:-14, 6:-14], picture(view)[6:-14, 6:-14])  # inside the frame and its grip
    assert shown[height // 2, width // 2].tolist() == [0, 255, 0, 255]


def test_a_view_follows_its_size_within_limits_and_survives_none(host, hands):
    view = host.view
    host.size = 500, 90
    hands.frames()
    assert view.size[0] == 300 and picture(view).shape[1::-1] == view.size
    view.on_toolbar = lambda: imgui.dummy((0, 20))
    host.size, drawn = (200, 40), view.pictures_drawn
    hands.frames()
    assert view.size[1] == 0 and view.pictures_drawn == drawn
    host.size = 120, 120
    hands.frames()
    assert picture(view).shape[1] == 120


def test_a_view_reports_hover_focus_and_closing_and_draws_nothing_while_hidden(host, hands):
    view = host.view
    assert not view.hovered
    hands.click(middle(view))
    assert view.hovered and view.focused and host.clicks == 0
    hands.click((600, 400))
    assert not (view.hovered or view.focused) and host.clicks == 1
    hands.click((237, 60))
    drawn = view.pictures_drawn
    view.scene["Body"].visible = False
    hands.frames()
    assert (view.open, view.visible, view.closings, view.pictures_drawn) == (False, False, 1, drawn)
    view.focus()
    hands.frames(3)
    assert view.focused and view.pictures_drawn == drawn + 1


def test_a_drag_goes_on_outside_the_view_but_cannot_begin_there(host, hands):
    view = host.view
    start = view.camera.position
    hands.drag((600, 400), middle(view), "middle")
    hands.move((600, 400))
    hands.scroll(3)
    np.testing.assert_array_equal(view.camera.position, start)
    pivot = view.controller.pivot
    before = view.camera.project(pivot, view.size)[0]
    hands.drag((100, 120), (500, 320), "middle")
    np.testing.assert_allclose(view.camera.project(pivot, view.size)[0] - before, (400, 200))


def test_a_shader_error_goes_to_the_log_once_and_the_view_recovers(host, hands, caplog):
    view = host.view
    view.shader = "vec4 paint() { return oops; }"
    for _ in range(2):
        view.redraw()
        hands.frames()
    assert ["oops" in record.message for record in caplog.records] == [True]
    view.shader = "vec4 paint() { return vec4(1); }"
    view.redraw()
    hands.frames()
    assert (picture(view) == 255).all()


def test_picking_agrees_with_the_id_output_for_any_lens(host, hands):
    view = host.view
    pose = Camera.look_at((4, 2, 5), (0, 0.5, 0))
    calibrated = Camera.from_intrinsics([(150, 0, 70), (0, 110, 50), (0, 0, 1)], pose.world_to_camera, view.size)
    pixels = np.random.default_rng(0).integers((30, 30), np.subtract(view.size, 30), (25, 2))
    for view.camera in (pose, calibrated, Camera.orthographic(pose.transform, 3)):
        ids = view.scene.render(view.camera, size=view.size, outputs=("id",)).id[pixels[:, 1], pixels[:, 0]]
        picked = [node.id if (node := view.node_at(pixel)) else 0 for pixel in pixels]
        assert picked == ids.tolist() and len(set(picked)) > 1


@pytest.mark.parametrize(
    "camera",
    [
        Camera.look_at((1e5 + 0.123, 2, 3), (1e5, 0, 0), fov_y=30, far=float("inf")),
        Camera.look_at((0, 5, 0), (0, 0, 0), (1, 0, 0)),
        Camera.orthographic(Camera.look_at((1, 2, 3), (0, 0, 0)).transform, 7, -2, 9),
        Camera.from_intrinsics([(150, 0, 70), (0, 110, 50), (0, 0, 1)], np.eye(4), (200, 100)),
    ],
)
def test_a_cameras_source_makes_the_same_camera(camera):
    made = eval(camera_source(camera, 4))
    np.testing.assert_allclose(made.transform, camera.transform, atol=1e-5, rtol=0)
    np.testing.assert_allclose(made.intrinsics((64, 48)), camera.intrinsics((64, 48)))
    assert (made.near, made.far) == (camera.near, camera.far)


def test_misuse_is_refused(host, hands):
    with pytest.raises(UsageError, match="on_imgui"):
        host.view.draw()
    with pytest.raises(UsageError, match="cannot show"):
        host.view.show("car.glb")
    with pytest.raises(UsageError, match="already"):
        hands.main.push_overlay(vitrail.ImGuiLayer())
    host.view.scene.free()
    hands.frames()
    assert host.view.scene is None


def test_a_traced_view_refines_and_then_rests(host, hands):
    view = host.view
    host.size = 48, 60
    hands.frames()
    rasterized, view.samples = picture(view), 2
    hands.frames(8)
    drawn = view.pictures_drawn

    hands.frames()

    assert view.pictures_drawn == drawn
    assert (picture(view) != rasterized).any()
    np.testing.assert_array_equal(picture(view), view.scene.server.viewport_render(view.viewport).color)
