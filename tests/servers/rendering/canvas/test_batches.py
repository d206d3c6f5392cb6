"""Batching changes the number of draws, and never the picture."""

from contextlib import ExitStack

import numpy as np
import pytest
from vitrail.servers.rendering.canvas.primitives import LONG_RUN

from tests.support.canvas import Easel, noise
from tests.support.stage import Stage
from vitrail import transform_2d


def random_commands(seed, textures, count=30):
    random = np.random.default_rng(seed)

    def command():
        color, (at, to), size = random.random(4), random.uniform(0, 64, (2, 2)), random.uniform(3, 30, 2)
        path, texture, angle = random.uniform(0, 64, (4, 2)), random.choice(textures), random.choice((0, 0, 33))
        cells = np.stack(np.divmod(np.arange(LONG_RUN), 16), axis=1) * (2, 4)  # no two share a pixel
        swarm = np.hstack((cells + random.uniform(0, 0.5, (LONG_RUN, 2)), np.full((LONG_RUN, 2), 1.5)))
        calls = [
            lambda p: p.draw_rect((*at, *size), color),
            lambda p: p.draw_rect((*at, *size), color, radius=4, width=2),
            lambda p: p.draw_circle(at, size[0], color),
            lambda p: p.draw_line(at, to, color, width=3),
            lambda p: p.draw_polyline(path, color, width=3, join="round"),
            lambda p: p.draw_polygon(path[:3], color),
            lambda p: p.draw_texture(texture, (*at, *size), color, rotation=angle),
            lambda p: p.draw_texture(texture, at - 20),
            lambda p: p.draw_nine_patch(texture, (*at, *size + 8), 3, color),
            lambda p: p.draw_text("Wax 7", at - 8, color, size=round(size[0])),
            lambda p: p.draw_rects(swarm, color),
        ]
        pushes = [
            lambda p: p.push_clip((*to - 30, 50, 45)),
            lambda p: p.push_transform(transform_2d(at / 9, angle, 1.25)),
            lambda p: p.push_tint(color[::-1]),
            lambda p: p.push_filter("nearest"),
            lambda p: p.push_blend("add" if angle else "multiply"),
        ]
        call, chosen = random.choice(calls), [push for push in pushes if random.random() < 0.1]

        def draw(painter):
            with ExitStack() as pushed:
                for push in chosen:
                    pushed.enter_context(push(painter))
                call(painter)

        return draw

    return [command() for _ in range(count)]


def random_textures(easel):
    return [easel.texture(noise(side, side, side, None) // 4 + 90) for side in (9, 20, 140, 150)]


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 30))])
def test_random_commands_draw_the_same_batched_as_one_by_one(one_easel, seed):
    commands = random_commands(seed, random_textures(one_easel))
    batched = one_easel.paint(lambda painter: [draw(painter) for draw in commands], clear=(0.4, 0.4, 0.4))
    assert one_easel.info.draws < len(commands) * 3 / 4

    target = one_easel.texture(np.full((64, 64), 102))
    for draw in commands:
        with one_easel.painter.begin(target) as painter:
            draw(painter)
    np.testing.assert_allclose(batched, one_easel.server.texture_2d_get(target), atol=2)


def test_every_driver_draws_the_same(mains):
    pictures = []
    for main in mains.values():
        with Stage(main) as stage:
            easel = Easel(stage)
            easel.resize(6 * 64, 5 * 64)
            with easel.begin(clear=(0.4, 0.4, 0.4)) as painter:
                for tile, draw in enumerate(random_commands(0, random_textures(easel))):
                    corner = 64 * (tile % 6), 64 * (tile // 6)
                    with painter.push_transform(transform_2d(corner)), painter.push_clip((0, 0, 64, 64)):
                        draw(painter)
            pictures.append(easel.picture())
    # Drivers may round apart in making mipmaps, in filtering and in each blend. The commands lie apart, for one blend.
    assert np.ptp(pictures, axis=0).max() <= 3


def test_shapes_glyphs_small_textures_and_one_large_one_share_a_draw(one_easel):
    textures = random_textures(one_easel)[:3]
    with one_easel.begin() as painter:
        for texture in textures * 3:
            painter.draw_rect((0, 0, 9, 9), radius=2)
            painter.draw_texture(texture, (0, 0))
            painter.draw_text("ab", (0, 0))
            painter.draw_polyline([(0, 0), (9, 9)])
    one_easel.picture()
    assert one_easel.info[:3] == (1, 9 * 5, {})
    assert one_easel.server.get_rendering_info().draw_calls == 1  # and no 3D pass


def test_each_break_has_its_reason(one_easel):
    server, (small, _, large, other) = one_easel.server, random_textures(one_easel)
    server.canvas_item_add_rect(server.canvas_item_create(one_easel.canvas()), (0, 0, 1, 1))
    with one_easel.begin() as painter:
        for texture in (large, small, large, other):
            painter.draw_texture(texture, (0, 0))
        with painter.push_blend("add"):
            painter.draw_texture(large, (0, 0))
        painter.draw_circle((0, 0), 1)
        painter.draw_textures(small, np.zeros((LONG_RUN, 2)))
    one_easel.picture()
    assert one_easel.info.breaks == {"layer": 1, "texture": 1, "blend": 2, "long run": 1}
    assert one_easel.info.draws == 6


@pytest.mark.parametrize("turned", [False, True])
def test_long_runs_of_short_rows_draw_what_full_rows_do(easel, turned):
    random, texture = np.random.default_rng(2), easel.texture(noise(8, 8, alpha=None))
    rects, colors = random.uniform((0, 0, 4, 4), (60, 60, 8, 8), (LONG_RUN, 4)), random.random((LONG_RUN, 4))
    calls = [
        lambda p, rows: p.draw_textures(texture, rects[rows]),
        lambda p, rows: p.draw_rects(rects[rows] / 2, colors[rows]),
        lambda p, rows: p.draw_textures(texture, rects[rows, 2:] * 7, colors[rows], regions=(1, 2, 4, 3)),
        lambda p, rows: p.draw_circles(rects[rows, :2], 0.6, colors[rows]),
        lambda p, rows: p.draw_textures(texture, rects[rows] * (1, 0.2, 1, 1)),
    ]

    def draw(painter, *parts):
        painter.push_transform(transform_2d(rotation=10 * turned))
        painter.push_tint((1, 1 - turned / 2, 1))
        for call in calls:
            for rows in parts:
                call(painter, rows)

    halves = easel.paint(lambda painter: draw(painter, np.s_[:99], np.s_[99:]))
    np.testing.assert_allclose(easel.paint(lambda painter: draw(painter, np.s_[:])), halves, atol=1)


def test_buffers_grow_as_needed(easel):
    for side in (4, 200):
        easel.resize(side, side)
        pixels, cells = noise(side, side), np.indices((side, side))[::-1].reshape(2, -1).T
        with easel.begin() as painter:
            painter.draw_rects(np.hstack((cells, np.ones_like(cells))), pixels.reshape(-1, 4))
        np.testing.assert_array_equal(easel.picture(), pixels)
