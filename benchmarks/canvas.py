"""Time the Python that 2D costs: recording a frame's calls, and turning them into draws.

    python benchmarks/canvas.py [FLAGS OF VITRAIL]

It counts the calling thread's CPU time, in a viewport so small that rasterising costs next to nothing.
"""

import sys
import time
from collections.abc import Callable

import numpy as np

import vitrail

ROUNDS = 21


def main() -> None:
    with vitrail.Main.setup(["--headless", "--resolution", "16x16", *sys.argv[1:]]) as app:
        server, painter = app.rendering_server, vitrail.Painter(app.rendering_server)
        texture, canvas = server.texture_2d_create(np.ones((8, 8, 4))), server.canvas_create()
        points = np.random.default_rng(0).uniform(20, 900, (10_000, 2))
        places = [tuple(point) for point in points.tolist()]

        def report(name: str, draw: Callable[[], object]) -> None:
            seconds = []
            for _ in range(ROUNDS):
                start = time.thread_time()
                with painter.begin():
                    draw()
                server.force_draw(swap_buffers=False)
                seconds.append(time.thread_time() - start)
                server.force_sync()
            print(f"{name:44}{1e3 * np.median(seconds):8.2f} ms{server.get_canvas_info().draws:4} draws")

        report("nothing", lambda: None)
        report("10,000 sprites in one call", lambda: painter.draw_textures(texture, points))
        report("a polyline of 10,000 points", lambda: painter.draw_polyline(points))
        report("1,000 calls of draw_rect", lambda: [painter.draw_rect((*at, 8, 8), (1, 0, 0)) for at in places[:1000]])
        report("1,000 calls of draw_texture", lambda: [painter.draw_texture(texture, at) for at in places[:1000]])
        report("200 unchanged labels", lambda: [painter.draw_text(f"Label {n}", places[n]) for n in range(200)])

        items, moves = server.canvas_items_create(len(points), canvas), vitrail.transform_2d(points)
        for item in items:
            server.canvas_item_add_texture_rect(item, (0, 0), texture)
        server.viewport_attach_canvas(app.viewport, canvas)
        report("10,000 canvas items, all moving", lambda: server.canvas_items_set_transforms(items, moves))
        report("10,000 canvas items, unchanged", lambda: None)
        server.free_rids([texture, canvas, *items])


if __name__ == "__main__":
    main()
