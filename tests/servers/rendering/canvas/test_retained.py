"""Canvases and their items."""

import re

import numpy as np
import pytest
from vitrail.servers.rendering.device.commands import WriteBuffer, WriteTexture

from tests.support.calls import python_lines
from tests.support.canvas import BLUE, GREEN, RED, box_of, noise
from vitrail import Camera, Camera2D, UsageError, transform_2d


@pytest.mark.parametrize("seed", range(4))
def test_a_random_tree_draws_as_a_walk_over_it_does(one_easel, seed):
    random, server, canvas = np.random.default_rng(seed), one_easel.server, one_easel.canvas()
    items, count = server.canvas_items_create(40).tolist(), 40
    transforms = transform_2d(random.uniform(-4, 9, (count, 2)), random.uniform(-20, 20, count))
    tints, colors = random.uniform(0.8, 1, (count, 4)), random.random((count, 3))
    z, visible, children = random.integers(-1, 2, count), random.random(count) > 0.1, {}
    for index in random.permutation(count):
        parent = max(random.integers(-4, index) if index else -1, -1)
        children.setdefault(parent, []).append(index)
        server.canvas_item_set_parent(items[index], canvas if parent < 0 else items[parent])
        server.canvas_item_add_rect(items[index], (9, 9, 30, 20), colors[index])
    server.canvas_items_set_transforms(items, transforms)
    server.canvas_items_set_modulates(items, tints)
    server.canvas_items_set_z_indices(items, z)
    server.canvas_items_set_visible(items, visible)
    retained = one_easel.picture()
    assert one_easel.info.draws == 1

    def walk(parent, transform, tint, height):
        for index in children.get(parent, []):
            if visible[index]:
                own = transform @ transforms[index], tint * tints[index], height + z[index]
                yield index, *own
                yield from walk(index, *own)

    server.viewport_remove_canvas(one_easel.viewport, canvas)
    with one_easel.begin() as painter:
        for index, transform, tint, _ in sorted(walk(-1, np.eye(3), 1, 0), key=lambda each: each[3]):
            with painter.push_transform(transform), painter.push_tint(tint):
                painter.draw_rect((9, 9, 30, 20), colors[index])
    np.testing.assert_allclose(retained, one_easel.picture(), atol=1)
    assert retained[..., :3].any()


def test_godots_calls_draw_what_the_painters_do(easel):
    server, texture, path = easel.server, easel.texture(noise(4, 4)), [(3, 40), (20, 60), (30, 35)]
    calls = {
        "rect": ((2, 2, 9, 9), RED),
        "rects": ([(14, 2, 9, 9)], GREEN),
        "line": ((0, 14), (60, 16), BLUE),
        "lines": ([(0, 18)], [(60, 20)], RED),
        "circle": ((40, 7), 5, GREEN),
        "circles": ([(54, 7)], 5, BLUE),
        "polygon": (path, RED),
        "polyline": (path, GREEN),
        "text": ("Hi", (40, 40), RED),
    }
    with easel.begin() as painter:
        for name, arguments in calls.items():
            getattr(painter, f"draw_{name}")(*arguments)
        painter.draw_textures(texture, [(2, 24, 8, 8), (12, 24, 8, 8)], RED, rotations=10)
    expected, item = easel.picture(), server.canvas_item_create(easel.canvas())
    for name, arguments in calls.items():
        getattr(server, f"canvas_item_add_{name}")(item, *arguments)
    server.canvas_item_add_texture_rect(item, (2, 24, 8, 8), texture, RED, rotation=10)
    server.canvas_item_add_texture_rects(item, [(12, 24, 8, 8)], texture, RED, rotations=10)
    for _ in range(2):
        np.testing.assert_array_equal(easel.picture(), expected)


def test_items_are_redrawn_moved_cleared_and_freed(one_easel):
    server = one_easel.server
    parent = server.canvas_item_create(one_easel.canvas())
    child = server.canvas_item_create(parent)
    for item, color in (parent, RED), (child, GREEN):
        server.canvas_item_add_rect(item, (50, 50, 9, 9), BLUE)
        one_easel.picture()
        with one_easel.painter.begin(item) as painter, painter.push_clip((0, 0, 2, 2)):
            painter.draw_rect((0, 0, 9, 9), color)
        server.canvas_item_set_transform(item, transform_2d((10, 0)))

    def boxes():
        picture = one_easel.picture()
        return [box_of(picture[..., channel]) for channel in range(3) if picture[..., channel].any()]

    assert boxes() == [(10, 0, 12, 2), (20, 0, 22, 2)]
    server.canvas_item_set_transform(parent, transform_2d((0, 5), scale=2))
    assert boxes() == [(0, 5, 4, 9), (20, 5, 24, 9)]
    server.canvas_item_clear(parent)
    assert boxes() == [(20, 5, 24, 9)]
    server.free_rid(parent)
    server.canvas_item_create(one_easel.canvas())  # in the row that was freed
    assert boxes() == []
    server.canvas_item_set_parent(child, one_easel.canvas())
    assert boxes() == [(10, 0, 12, 2)]


def test_layers_order_canvases_and_each_has_its_camera(one_easel):
    server, canvases = one_easel.server, [one_easel.canvas(layer) for layer in (1, 0)]
    for canvas, color in zip(canvases, (RED, GREEN), strict=True):
        server.canvas_item_add_rect(server.canvas_item_create(canvas), (0, 0, 8, 8), color)
    assert one_easel.picture()[0, 0, :2].tolist() == [255, 0]
    server.viewport_set_canvas_camera(one_easel.viewport, canvases[0], Camera2D((4, 4), zoom=2))
    picture = one_easel.picture()
    assert (box_of(picture[..., 0]), box_of(picture[..., 1])) == ((24, 24, 40, 40), (0, 0, 8, 8))
    server.free_rid(canvases[0])
    assert not one_easel.picture()[..., 0].any()


def test_an_enlarged_item_gets_sharp_glyphs_and_smooth_curves(one_easel):
    def draw(painter):
        painter.draw_text("g", (0, -1), size=6)
        painter.draw_arc((4, 4), 3.5, 0, 200, width=0.3)

    expected = one_easel.paint(lambda p: (p.push_transform(transform_2d(scale=8)), draw(p)))
    item = one_easel.server.canvas_item_create(one_easel.canvas())
    with one_easel.painter.begin(item) as painter:
        draw(painter)
    one_easel.picture()
    one_easel.server.canvas_item_set_transform(item, transform_2d(scale=8))
    np.testing.assert_array_equal(one_easel.picture(), expected)


def test_an_anchored_item_and_its_children_follow_the_3d_camera(one_easel):
    stage, server, canvas = one_easel.stage, one_easel.server, one_easel.server.canvas_create()
    server.viewport_attach_canvas(stage.viewport, canvas)
    server.viewport_set_canvas_camera(stage.viewport, canvas, Camera2D((500, 500), 3))
    server.canvas_item_set_anchor(label := server.canvas_item_create(canvas), (0, 0, 0))
    server.canvas_item_add_rect(server.canvas_item_create(label), (0, 0, 2, 2))
    for x, column in (0, 16), (1, 8):
        eye = np.eye(4)
        eye[:3, 3] = x, 0, 5
        stage.look(Camera.orthographic(eye, 4))
        assert box_of(stage.draw().color[..., 0]) == (column, 16, column + 2, 18)


def test_unchanged_items_cost_no_python_and_upload_nothing(one_main, one_easel, monkeypatch):
    server, canvas, lines = one_main.rendering_server, one_easel.canvas(), []
    busy = one_easel.server.canvas_item_create(canvas)

    def frame():
        server.canvas_item_clear(busy)
        server.canvas_item_add_rect(busy, (0, 0, 9, 9))
        server.canvas_item_set_z_index(busy, 1)
        server.viewport_draw(one_easel.viewport)
        server.force_sync()  # or a frame also retires as many earlier ones as happen to be finished

    for count in (10, 200):
        for item in one_easel.server.canvas_items_create(count, canvas):
            server.canvas_item_add_text(item, "a")
        lines.append(python_lines(frame))
    assert lines[1] == lines[0]

    one_easel.picture()
    commands, queue = [], server._storage.queue
    monkeypatch.setattr(queue, "add", lambda command, add=queue.add: (commands.append(command), add(command)))
    one_easel.picture()
    assert commands
    assert not any(isinstance(command, WriteBuffer | WriteTexture) for command in commands)


def test_mistakes_change_nothing(one_easel):
    server = one_easel.server
    top = server.canvas_item_create()
    below = server.canvas_item_create(server.canvas_item_create(top))
    counts = server.get_rid_counts()
    for call, message in (
        (lambda: server.canvas_item_set_parent(top, below), "lies below it"),
        (lambda: server.canvas_item_set_parent(top, top), "itself"),
        (lambda: server.canvas_item_create(one_easel.viewport), "no canvas item RID"),
        (lambda: server.canvas_item_add_rect(one_easel.viewport, (0, 0, 1, 1)), "no canvas item RID"),
        (lambda: server.canvas_item_set_z_index(top, 5000), "4,096"),
        (lambda: server.canvas_items_set_transforms([top], np.eye(3)), r"\(1, 3, 3\)"),
        (lambda: server.viewport_remove_canvas(one_easel.viewport, top), "does not show"),
        (lambda: one_easel.painter.begin(top, clear=RED), "no background"),
    ):
        with pytest.raises(UsageError, match=message):
            call()
    assert server.get_rid_counts() == counts


def test_transforms_that_overflow_together_are_refused(one_easel):
    server, huge = one_easel.server, transform_2d(scale=1e9)
    with one_easel.begin() as painter:
        painter.push_transform(huge), painter.push_transform(huge)
        with pytest.raises(UsageError, match=r"1e\+27.*limit"):
            painter.push_transform(huge)
        painter.draw_bezier([(0, 0), (1, 5), (9, 9)])
        painter.draw_text("far", (0, 0))
    one_easel.picture()
    items = [one_easel.canvas()]
    for _ in range(40):
        items.append(server.canvas_item_create(items[-1]))
        server.canvas_item_set_transform(items[-1], huge)
    server.canvas_item_add_polygon(items[-1], [(0, 0), (4, 0), (4, 4), (0, 4)])
    with pytest.raises(UsageError, match=re.escape(repr(items[3]))):
        one_easel.picture()
    server.canvas_items_set_transforms(items[1:], np.tile(np.eye(3), (40, 1, 1)))
    assert one_easel.picture()[..., 0].sum() == 16 * 255
