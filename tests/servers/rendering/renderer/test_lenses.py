"""Pictures through lenses. The expected values come from OpenCV's formulas, and from rays cast at planes."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.ground_truth import LABELS, assert_labels
from tests.support.lenses import LENSES, POSE, SIZE, calibration, camera_with, pixel_grid, published_pixels
from tests.support.stage import MATTE, place
from vitrail import Camera, CameraPoses, Painter, Renderer, UsageError, ViewportPass

ALL = [*LENSES, "equirectangular"]
EYE = np.linalg.inv(POSE)[:3, 3]
ROOM = np.array([(-2, -1, -3), (3, 2.5, 4)])


def _some_by_default(*names):
    return [name if name in names else pytest.param(name, marks=pytest.mark.full) for name in ALL]


def _add_room(stage):
    """Six walls around the camera, with the ids 1 to 6, and a slanted board before them, with 7."""
    middle, half, mesh = ROOM.mean(axis=0), (ROOM[1] - ROOM[0]) / 2, stage.quad_mesh(unlit=True)
    sides = [side * axis for axis in np.eye(3) for side in (-1, 1)]
    quads = [place(middle + side * half, facing=side, scale=9) for side in sides]
    quads.append(place((0.2, 0.3, 0), facing=(-0.8, -0.3, -1), scale=0.6))
    stage.server.instances_set_ids([stage.add(mesh, quad) for quad in quads], np.arange(1, 8))
    return np.array(quads)


def _cast(quads, camera, pixels):
    """The depth at which each pixel's ray meets the plane of each quad, and the id of the nearest that it hits."""
    rays = camera.unproject(pixels, np.ones(pixels.shape[:-1])) - EYE
    inverses = np.linalg.inv(quads)
    eyes, steps = (inverses @ (*EYE, 1))[:, :3], np.einsum("qij,...j->...qi", inverses[:, :3, :3], rays)
    depths = -eyes[:, 2] / steps[..., 2]
    hits = (depths > 0) & (abs(eyes + depths[..., None] * steps).max(axis=-1) <= 1)
    return depths, np.where(hits.any(axis=-1), np.where(hits, depths, np.inf).argmin(axis=-1) + 1, 0)


@pytest.mark.usefixtures("fine_raster")
@pytest.mark.parametrize("name", _some_by_default("barrel", "equirectangular"))
def test_each_pixel_shows_what_its_own_ray_hits(stage, name):
    quads, camera = _add_room(stage), camera_with(name)

    frame = stage.draw(SIZE, ("depth", "normal", "id"), cameras=camera)

    depths, ids = _cast(quads, camera, pixel_grid())
    around = [0.3 * np.array((np.cos(turn), np.sin(turn))) for turn in np.arange(16) * np.pi / 8]
    is_near = np.any([frame.id == _cast(quads, camera, pixel_grid() + offset)[1] for offset in around], axis=0)
    assert ((frame.id == ids) | is_near).mean() > (0.999 if camera.model != "opencv" else 0.99999)  # but for the poles
    assert np.array_equal(frame.id == 0, ids == 0) and (frame.id == ids).mean() > 0.98
    hit = frame.id != 0
    of_its_quad = np.take_along_axis(depths, frame.id[..., None].astype(int) - 1, axis=-1)[..., 0]
    errors = abs(frame.depth[hit] / of_its_quad[hit] - 1)
    assert np.percentile(errors, 99.5) < 1e-4 and errors.max() < 0.02
    normals = quads[:, :3, 2] / np.linalg.norm(quads[:, :3, 2], axis=1, keepdims=True)
    np.testing.assert_allclose(frame.normal[hit], normals[frame.id[hit] - 1], atol=1e-5)
    assert not frame.depth[~hit].any() and not frame.normal[~hit].any()


@pytest.mark.parametrize("name", ["equirectangular", "wide rational"])
def test_near_and_far_limit_the_lenses_own_depth(stage, name):
    wide = replace(camera_with("barrel"), fov_y=125, distortion=(0.01, 0, 0, 0, 0, 0.03, 0, 0))  # it takes a cube
    lens = wide if name == "wide rational" else camera_with(name)
    quads = _add_room(stage)
    depths = _cast(quads, lens, pixel_grid())[0]
    walls = np.where(depths[..., :6] > 0, depths[..., :6], np.inf).min(axis=-1)
    stage.draw(SIZE, ("depth",), cameras=[lens] * 2)

    cameras = [replace(lens, near=2.0, far=3.0), replace(lens, far=2.5)]
    frames = stage.draw(SIZE, ("depth",), cameras=cameras)

    for depth, (near, far) in zip(frames.depth, [(2, 3), (0, 2.5)], strict=True):
        assert 0.95 * near <= depth[depth > 0].min() and depth.max() < 1.05 * far
        assert depth[(walls > 1.05 * near) & (walls < 0.95 * far)].all()


def _spots(stage, camera):
    """Small white squares that face the eye, all over the picture. Returns their middles."""
    pixels = pixel_grid()[9:-5:17, 9:-5:19].reshape(-1, 2) + np.random.default_rng(1).random((20, 2))
    points, mesh = camera.unproject(pixels, np.full(20, 3.0)), stage.quad_mesh(unlit=True)
    pixel_sizes = np.linalg.norm(camera.unproject(pixels + np.array((0, 1)), np.full(20, 3.0)) - points, axis=1)
    kept = (camera.project(points)[1] > 0) & (np.linalg.norm(pixels - np.divide(SIZE, 2), axis=1) < 48)
    for point, pixel_size in zip(points[kept], pixel_sizes[kept], strict=True):
        stage.add(mesh, place(point, facing=point - EYE, scale=pixel_size))
    return points[kept]


def _assert_spots_at(light, expected):
    for pixel in expected:
        weights = light * (abs(pixel_grid() - pixel).max(axis=-1) < 7)
        assert np.linalg.norm(np.average(pixel_grid().reshape(-1, 2), 0, weights.ravel()) - pixel) < 0.2


@pytest.mark.parametrize("name", _some_by_default("wide fisheye"))
def test_points_show_where_the_formulas_put_them(stage, name):
    points = _spots(stage, camera := camera_with(name))

    frame = stage.draw(SIZE, ("color", "hdr"), cameras=camera, msaa=4)

    _assert_spots_at(frame.hdr[..., 0], published_pixels(name, points))
    np.testing.assert_allclose(frame.color[..., 0], 255 * _srgb(frame.hdr[..., 0]), atol=1)


@pytest.mark.full
@pytest.mark.parametrize("name", ["barrel", "pincushion", "rational", "tilt", "fisheye"])
def test_points_show_where_opencv_puts_them(one_stage, name):
    cv2, points = pytest.importorskip("cv2"), _spots(one_stage, camera := camera_with(name))
    matrix, model, distortion = calibration(name)
    arguments = points[None], cv2.Rodrigues(POSE[:3, :3])[0], POSE[:3, 3].copy(), matrix, np.array(distortion, float)

    light = one_stage.draw(SIZE, ("color", "hdr"), cameras=camera, msaa=4).hdr[..., 0]

    if model == "fisheye":
        _assert_spots_at(light, cv2.fisheye.projectPoints(*arguments, alpha=camera.skew)[0].reshape(-1, 2))
    else:
        _assert_spots_at(light, cv2.projectPoints(*arguments)[0].reshape(-1, 2))


def _srgb(linear):
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * np.maximum(linear, 0) ** (1 / 2.4) - 0.055)


@pytest.mark.parametrize("name", ["barrel", "wide fisheye"])
def test_edges_are_as_sharp_and_smooth_as_a_pixels_own_box_makes_them(one_stage, name):
    board, camera = place((0.2, 0.3, 0), facing=(-0.3, -0.3, -1), scale=0.9), camera_with(name)
    one_stage.quad(board, unlit=True)

    light = one_stage.draw(SIZE, ("color", "hdr"), cameras=camera, msaa=4).hdr[..., 0]

    offsets = pixel_grid((6, 6)).reshape(-1, 2) / 6 - 5 / 12
    covered = np.mean([_cast(board[None], camera, pixel_grid() + offset)[1] for offset in offsets], axis=0)
    on_edges = (covered > 0) & (covered < 1)
    assert abs(light - covered)[on_edges].mean() < 1 / 16  # as far as four samples are off
    assert abs(light - covered).max() < 0.2


@pytest.mark.parametrize("name", _some_by_default("wide fisheye"))
def test_many_views_are_those_drawn_alone(stage, name):
    _add_room(stage)
    lens, size, outputs = camera_with(name), (32, 23), ("depth", "id")
    poses = CameraPoses(lens, [place((0.1 * nth, 0, 2), facing=(nth, 0, -2)) for nth in range(3)])
    mixed = [poses[0], camera_with("fisheye"), replace(lens, fov_y=70), Camera.look_at((0, 0, 2), (0, 0, 0)), poses[2]]

    for cameras in poses, mixed:
        frames = stage.draw(size, outputs, cameras=cameras)
        for frame, camera in zip(frames, cameras, strict=True):
            alone = stage.draw(size, outputs, cameras=camera)
            assert ((frame.id == alone.id) & np.isclose(frame.depth, alone.depth, rtol=1e-3)).mean() > 0.995


def _lit_scene(stage):
    stage.quad(place((0, -0.5, 0), facing=(0, -1, 0), scale=6), **MATTE)
    stage.sphere(place((0, 0.2, 0), scale=0.4), **MATTE)
    stage.quad(place((0.6, 0.3, 0.8), scale=0.3), base_color=(1, 0, 0, 0.5), alpha_mode="blend", **MATTE)
    stage.quad(place((-1, 0.6, 0), scale=0.1), **stage.glowing((20, 20, 20)))
    stage.light("directional", place(facing=(0.5, -1, 0.4)), intensity=2, shadow=True)
    stage.server.environment_set_glow(stage.environment, True)
    stage.background((0.2, 0.3, 0.4))


def test_a_lens_that_bends_nothing_shows_a_pinholes_shadows_glow_and_transparency(one_stage):
    _lit_scene(one_stage)
    pinhole = Camera.from_intrinsics(calibration("barrel")[0], POSE, SIZE)

    expected, drawn = (one_stage.draw(SIZE, cameras=replace(pinhole, skew=skew), msaa=4).color for skew in (0, 1e-9))

    differences = abs(drawn.astype(int) - expected)
    assert differences.mean() < 1.5 and np.median(differences) == 0


def test_many_views_and_tiles_have_the_colours_of_a_lone_picture(one_stage, monkeypatch):
    _lit_scene(one_stage)
    camera = camera_with("wide fisheye")
    alone = one_stage.draw(SIZE, cameras=camera, msaa=4).color.astype(int)

    assert abs(one_stage.draw(SIZE, cameras=[camera] * 2, msaa=4).color - alone).mean() < 0.3
    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._TILE", 64)
    monkeypatch.setattr("vitrail.servers.rendering.renderer.splitting._MOST_PIXELS", 5000)
    monkeypatch.setattr("vitrail.servers.rendering.world.lens_faces._LARGEST", 64)
    assert abs(one_stage.draw(SIZE, cameras=camera, msaa=4).color - alone).mean() < 1


def test_a_panorama_of_the_sky_is_the_sky(one_stage):
    directions = camera_with("equirectangular", (64, 32), np.eye(4)).unproject(pixel_grid((64, 32)), np.ones((32, 64)))
    sky = (0.5 + 0.4 * directions).astype(np.float32)
    one_stage.sky(sky)
    one_stage.background("environment")

    camera = Camera.equirectangular(place(facing=(1, 0, 0)))  # a sky has +X in its middle

    np.testing.assert_allclose(one_stage.draw((64, 32), ("color", "hdr"), cameras=camera).hdr[..., :3], sky, atol=0.02)


def test_a_billboard_is_whole_where_two_faces_meet(one_stage):
    one_stage.quad(place((2, 0, -2), scale=0.5), unlit=True, billboard=True)

    frame = one_stage.draw((128, 64), ("depth", "id"), cameras=Camera.equirectangular(np.eye(4)))

    points = frame.point_cloud()
    assert len(points) > 40
    np.testing.assert_allclose(points[:, 0] - points[:, 2], 4, atol=1e-2)


def test_a_line_keeps_its_width_in_the_pictures_pixels(one_stage):
    one_stage.add(one_stage.mesh([(-1, 0, -5), (1, 0, -5)], primitive="lines", width=4, material={"unlit": True}))

    frame = one_stage.draw(SIZE, ("depth", "id"), cameras=camera_with("barrel", pose=np.diag((1, -1, -1, 1))))

    assert np.count_nonzero(frame.id[:, 46]) == 4


class _ShowsDepth(ViewportPass):
    def draw(self, context):
        context.fill("vec4 paint() { return vec4(vec3(scene_depth(screen_uv) / 8.0), 1.0); }")


def test_a_window_its_passes_and_its_canvas_follow_the_lens(one_main, one_stage):
    server, viewport = one_stage.server, one_stage.viewport
    _add_room(one_stage)
    one_stage.look(camera := camera_with("wide fisheye"))
    depth = one_stage.draw(SIZE, ("depth",)).depth
    server.viewport_set_size(viewport, *SIZE)
    server.viewport_set_passes(viewport, [_ShowsDepth()])

    with Painter(one_main.rendering_server).begin(viewport) as painter:
        painter.push_anchor(camera.unproject((5.5, 39.5), 1))  # behind the camera
        painter.draw_rect((0, 0, 2, 2), (1, 0, 0))
    server.viewport_draw(viewport)

    color = server.viewport_get_frame(viewport).color
    np.testing.assert_allclose(color[:, 9:, 0], np.where(depth, depth / 8, 1)[:, 9:] * 255, atol=1)
    assert (color[40:42, 6:8] == (255, 0, 0, 255)).all()


def test_an_unchanged_frame_through_a_lens_allocates_nothing(null):
    _add_room(null)
    null.look(camera_with("equirectangular"))
    queue = null.server._storage.queue
    null.draw(SIZE, ("color", "depth"))
    frees = queue.frees

    null.draw(SIZE, ("color", "depth"))

    assert queue.frees == frees


def test_a_renderer_draws_through_a_lens_in_one_piece(one_main, one_stage):
    board, camera = place((0.2, 0.3, 0), scale=0.9), camera_with("fisheye")
    mesh, renderer = one_stage.quad_mesh(unlit=True), Renderer(one_main, one_stage.viewport)
    one_stage.server.viewport_set_size(one_stage.viewport, *SIZE)

    with renderer.begin_scene(camera):
        renderer.submit(mesh, transform=board)

    assert ((renderer.read().color[..., 0] > 187) == _cast(board[None], camera, pixel_grid())[1]).mean() > 0.995
    with pytest.raises(UsageError, match="one piece"), renderer.begin_scene(camera):
        renderer.submit(mesh, transform=board)
        renderer.flush()


@pytest.mark.parametrize("name", ["tilt", "wide fisheye", "equirectangular"])
@pytest.mark.usefixtures("one_fine_raster")
def test_picks_and_point_clouds_follow_the_lens(one_main, name):
    camera = camera_with(name)
    with one_main.create_scene() as scene:
        floor = scene.add_plane((400, 400))
        frame = scene.render(camera, outputs=("depth", "id"))

        assert np.percentile(abs(frame.point_cloud()[:, 1]), 98) < 1e-3
        for pixel in (12, 55), (48, 69), (80, 45):
            hit = scene.pick(camera, pixel)
            assert hit.node == floor and abs(hit.position[1]) < 1e-3
            np.testing.assert_allclose(published_pixels(name, hit.position[None])[0], pixel, atol=1e-3)


@pytest.mark.parametrize(
    ("now", "then"), [("barrel", "barrel"), ("equirectangular", "wide fisheye"), (None, "fisheye")]
)
def test_labels_are_in_the_lenses_pixels(one_main, now, then):
    corners = np.array([[(-2, -1, 0), (2, -1, 0.5), (0, 2, -1)], [(-3, -1, -1), (0, -1.5, 1.2), (-1, 1.5, -2)]], float)
    camera = camera_with(now) if now else Camera.from_intrinsics(calibration("barrel")[0], POSE, SIZE)
    earlier = camera_with(then, pose=Camera.look_at((0, 1, 2.5), (0.2, 0, 0)).world_to_camera)
    with one_main.create_scene() as scene:
        node = scene.add_mesh(corners.reshape(-1, 3), double_sided=True)
        snapshot, node.position = scene.snapshot(earlier), (0.2, 0.1, 0)

        frames = scene.render([camera] * 2, outputs=LABELS, flow_to=snapshot)

    assert_labels(frames[1], earlier, (corners, corners + np.array((0.2, 0.1, 0)), corners))


def test_what_has_not_moved_has_no_flow_through_a_lens_even_at_its_edges(one_main):
    with one_main.create_scene() as scene:
        scene.add_box((3, 0.1, 0.1))
        scene.add_sphere(0.8, segments=12)

        frame = scene.render(camera_with("wide fisheye"), outputs=("flow", "depth"), flow_to=scene.snapshot())

    assert np.count_nonzero(frame.depth) > 100 and abs(frame.flow).max() < 1e-4
