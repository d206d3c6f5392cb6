"""Transforms, clips, tints, blending, the camera and anchors."""

import numpy as np
import pytest
import skia

from tests.support.canvas import BLUE, GREEN, RED, WHITE, box_of, skia_coverage
from vitrail import Camera, Camera2D, UsageError, transform_2d

ALL = (-999, -999, 2000, 2000)


def test_transforms_nest_and_pop(one_easel):
    def draw(painter):
        painter.push_transform(transform_2d((30, 10), scale=2))
        with painter.push_transform(transform_2d(rotation=90)):
            painter.draw_rect((1, 0, 4, 2), RED)
        painter.draw_rect((1, 0, 4, 2), GREEN)
        painter.pop_transform()
        painter.draw_rect((1, 0, 4, 2), BLUE)

    picture = one_easel.paint(draw)
    assert [box_of(picture[..., channel]) for channel in range(3)] == [(26, 12, 30, 20), (32, 10, 40, 14), (1, 0, 5, 2)]


def test_many_transforms_are_made_at_once():
    many = transform_2d([(1, 2), (3, 4)], [0, 90], [[2], [3]])
    np.testing.assert_allclose(many[:, :2], [[(2, 0, 1), (0, 2, 2)], [(0, -3, 3), (3, 0, 4)]], atol=1e-12)
    with pytest.raises(UsageError, match="shapes"):
        transform_2d([(1, 2)] * 3, [0, 90])


def test_clips_under_different_rotations_intersect(easel):
    clips = [
        (transform_2d((32, 32), angle, (1, flip)), (-26, -15, 50, 33)) for angle, flip in ((0, 1), (35, -1), (100, 1))
    ]

    def ours(painter):
        for transform, rect in clips:
            with painter.push_transform(transform):
                painter.push_clip(rect)
        painter.draw_rect(ALL)

    def theirs(canvas):
        for transform, rect in clips:
            outline = skia.Path.Rect(skia.Rect.MakeXYWH(*rect))
            outline.transform(skia.Matrix(transform))
            canvas.clipPath(outline, True)
        canvas.drawColor(skia.ColorWHITE)

    error = abs(easel.paint(ours)[..., 0] - skia_coverage(theirs))
    assert (error > 16).sum() <= 4  # corners
    assert error.max() < 50


def test_a_clip_holds_for_every_kind_of_piece_and_breaks_no_draw(easel):
    texture = easel.texture(np.full((2, 2), 255))
    kinds = [
        lambda p: p.draw_rect(ALL),
        lambda p: p.draw_texture(texture, ALL),
        lambda p: p.draw_polygon([(-99, -99), (999, 0), (0, 999)]),
        lambda p: p.draw_polyline([(-99, 0), (99, 0)], width=500),
        lambda p: p.draw_text("\u25a0", (14, 34), size=200, pivot=(0.5, 0.5)),
    ]
    with easel.begin() as painter:
        for row, draw in enumerate(kinds):
            with painter.push_clip((4, 8 * row, 20, 5)):
                draw(painter)
        with painter.push_clip((40, 0, 0, 64)), painter.push_clip(ALL):
            painter.draw_rect(ALL)
    expected = np.zeros((8, 8, 64))
    expected[:5, :5, 4:24] = 255
    np.testing.assert_array_equal(easel.picture()[..., 0], expected.reshape(64, 64))
    assert easel.info.draws == 1


def test_tints_multiply(one_easel):
    def draw(painter):
        with painter.push_tint((1, 0.5, 1, 0.5)), painter.push_tint((0.8, 1, 0)):
            painter.draw_rect((0, 0, 1, 1))
            painter.draw_texture(one_easel.texture([[255]]), (1, 0))
        painter.draw_rect((2, 0, 1, 1))

    np.testing.assert_allclose(one_easel.paint(draw)[0, :3, :3], [(102, 64, 0)] * 2 + [(255,) * 3], atol=1)


@pytest.mark.parametrize(
    ("mode", "formula"),
    [("mix", lambda s, d: s), ("add", lambda s, d: s + d), ("multiply", lambda s, d: s * d)],
)
def test_blending_is_in_srgb(easel, mode, formula):
    source, below = np.array((1, 0.5, 0.1)), np.array((0.2, 0.4, 0.8))

    def draw(painter):
        with painter.push_blend(mode):
            painter.draw_rect((0, 0, 1, 1), (*source, 0.5))

    expected = (formula(source, below) + below) / 2
    np.testing.assert_allclose(easel.paint(draw, clear=below)[0, 0], (*255 * expected, 255), atol=1.5)


def test_a_transparent_picture_gets_straight_alpha(easel):
    stage, server = easel.stage, easel.server
    stage.background("transparent")
    stage.wall(base_color=(1, 0, 0, 0.5), unlit=True, alpha_mode="blend")
    server.viewport_set_size(stage.viewport, 8, 8)
    with easel.painter.begin(stage.viewport) as painter:
        painter.draw_rect((0, 0, 4, 8), (0, 0, 1, 0.5))
    picture = stage.draw((8, 8)).color
    np.testing.assert_allclose(picture[0, [0, 7]], [(85, 0, 170, 191), (255, 0, 0, 128)], atol=2)


def test_a_camera_puts_its_centre_in_the_middle(one_easel):
    camera = Camera2D((100, 200), zoom=2, rotation=90)

    def draw(painter):
        with painter.push_camera(camera):
            painter.draw_rect((100, 200, 10, 3))

    assert box_of(one_easel.paint(draw)[..., 0]) == (32, 12, 38, 32)
    back = one_easel.server.viewport_pixels_to_canvas(one_easel.viewport, [(32, 32), (38, 12)], camera)
    np.testing.assert_allclose(back, [(100, 200), (110, 203)])


def test_an_anchor_follows_each_camera_and_hides_behind_it(one_easel):
    point, server = (1, 0.5, 0), one_easel.server
    cameras = [
        Camera.look_at(eye, target)
        for eye, target in [((0, 0, 5), (0, 0, 0)), ((4, 2, 3), (0, 1, 0)), ((0, 0, 5), (0, 0, 9))]
    ]
    with (
        one_easel.begin(clear=(0, 0, 0)) as painter,
        painter.push_transform(transform_2d((99, 99))),
        painter.push_anchor(point),
    ):
        painter.push_clip((-2, -2, 4, 4))
        painter.draw_rect(ALL, WHITE)
    pictures = server.viewport_render(one_easel.viewport, cameras).color[..., 0]
    for camera, picture in zip(cameras[:2], pictures, strict=False):
        middle = (np.indices((64, 64))[::-1] * picture).sum(axis=(1, 2)) / picture.sum()
        np.testing.assert_allclose(middle, camera.project(point, (64, 64))[0], atol=0.02)
    assert not pictures[2].any()
