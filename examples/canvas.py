"""A dashboard around a 3D scene, which shows all that the 2D canvas can do.

    vitrail --script examples/canvas.py

It is designed for 1152x648, and stretched to the window. With `--fixed-fps 60`, every run draws the same frames.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import trimesh

import vitrail
from vitrail import Painter, transform_2d

SIZE = (1152, 648)
INK, DIM, FAINT = (0.93, 0.95, 0.99), (0.58, 0.64, 0.76), (1, 1, 1, 0.07)
TEAL, BLUE, VIOLET, ROSE, GOLD = PALETTE = np.array(
    [(0.2, 0.88, 0.76), (0.3, 0.62, 1), (0.66, 0.5, 1), (1, 0.42, 0.56), (1, 0.76, 0.3)]
)
MOONS = {"Aster": (1.9, 0.9, TEAL), "Briar": (2.6, 3.1, ROSE), "Cinder": (3.3, 5.2, GOLD)}  # orbit, phase, colour
# Inter has no Hebrew or Arabic, so they come from a font of the system's, if one of these is there.
FALLBACKS = (
    "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
    "/System/Library/Fonts/Supplemental/Arial.ttf",
    "C:/Windows/Fonts/arial.ttf",
)
ROSE_WINDOW = """
#type vertex
uniform mat4 u_MVP;
in vec2 a_Position, a_TexCoord;
out vec2 v_Place;
void main() { v_Place = 2.0 * a_TexCoord - 1.0; gl_Position = u_MVP * vec4(a_Position, 0.0, 1.0); }

#type fragment
#include "vitrail.glsl"
in vec2 v_Place;
out vec4 color;
void main() {
    float radius = length(v_Place), petal = abs(sin(6.0 * atan(v_Place.y, v_Place.x) + 0.3 * vitrail_time));
    float band = 4.0 * radius - 0.7 * petal * radius;
    vec3 glass = 0.6 + 0.4 * cos(1.4 * floor(band) + 0.5 * vitrail_time + vec3(0.0, 2.1, 4.2));
    float lead = smoothstep(0.0, 0.16, min(min(fract(band), 1.0 - fract(band)), 0.8 * petal * radius + 0.04));
    color = vec4(glass * (0.15 + 0.85 * lead), smoothstep(1.0, 0.97, radius));
}
"""


def around(angles: np.ndarray, radii: float | np.ndarray) -> np.ndarray:
    return np.stack((np.cos(angles) * radii, np.sin(angles) * radii), axis=-1)


class Dashboard(vitrail.Layer):
    def on_attach(self) -> None:
        self.server = server = self.main.rendering_server
        self.painter = Painter(server)
        self.text = vitrail.Font(fallbacks=[vitrail.Font(path) for path in FALLBACKS if Path(path).exists()])
        self.bold = vitrail.Font(variations={"wght": 650}, features={"tnum": True})
        server.viewport_set_stretch(self.main.viewport, "canvas_items", SIZE)
        server.viewport_set_msaa_3d(self.main.viewport, 4)
        self.make_scene()
        self.make_textures()
        self.shader = server.shader_create(ROSE_WINDOW)
        self.canvas = server.canvas_create()
        self.cards, *self.labels = server.canvas_items_create(1 + len(MOONS), self.canvas).tolist()
        server.viewport_attach_canvas(self.main.viewport, self.canvas)
        self.keep_cards()
        self.keep_labels()
        self.map = server.viewport_create()
        server.viewport_set_size(self.map, 256, 256)
        server.viewport_set_active(self.map, True)

    def on_detach(self) -> None:
        made = self.glow, self.sheet, self.frame, self.shader, self.canvas, self.cards, self.map, *self.labels
        self.server.free_rids(made)

    def make_scene(self) -> None:
        scene, ball = self.main.create_scene(), trimesh.creation.icosphere(3)

        def add(radius: float, color: np.ndarray) -> "vitrail.Node":
            points = ball.vertices
            return scene.add_mesh(points * radius, ball.faces, normals=points, base_color=color**2.2, roughness=0.35)

        add(1.1, BLUE)
        self.moons = [add(0.22, color) for _, _, color in MOONS.values()]
        camera = vitrail.Camera.look_at((0, 6, 14), (0, -1.6, 0), fov_y=40)
        self.main.show_scene(scene, camera, background=(0.045, 0.055, 0.095))

    def make_textures(self) -> None:
        y, x = np.mgrid[-1:1:32j, -1:1:32j]
        self.glow = self.server.texture_2d_create(np.dstack((np.ones_like(x), np.clip(1 - np.hypot(x, y), 0, 1) ** 2)))
        # Two frames of a small creature, of which each is a mirrored half.
        halves = ("0010", "0001", "0011", "0110", "1111", "1011", "1010", "0001")
        creature = np.array([[255 * int(bit) for bit in row + row[::-1]] for row in halves], np.uint8)
        frames = np.hstack((creature, creature[[0, 1, 2, 3, 4, 7, 2, 6]]))
        self.sheet = self.server.texture_2d_create(np.dstack((frames, frames)))
        self.frame = self.server.texture_2d_create(np.zeros((32, 32, 4), np.uint8))
        with self.painter.begin(self.frame) as p:  # a texture can be painted, too
            p.draw_gradient((1, 1, 30, 30), (0.2, 0.17, 0.38), (0.13, 0.12, 0.27), radius=9)
            p.draw_rect((1, 1, 30, 30), VIOLET, radius=9, width=1.5)

    # Retained: drawn once, and from then on free of Python.

    def keep_cards(self) -> None:
        with self.painter.begin(self.cards) as p:
            p.draw_text("Vitrail canvas", (576, 22), INK, size=30, font=self.bold, pivot=(0.5, 0))
            p.draw_text("Labels follow points of the 3D scene", (576, 62), DIM, size=14, pivot=(0.5, 0))
            for title in CARDS:
                with card(p, title) as (width, height):
                    box = (0, 0, width, height)
                    p.draw_gradient(box, (0.11, 0.13, 0.21, 0.95), (0.075, 0.09, 0.155, 0.95), radius=14)
                    p.draw_rect((0.5, 0.5, width - 1, height - 1), FAINT, radius=14, width=1)
                    p.draw_text(title.upper(), (18, 14), DIM, size=11, font=self.bold)
            with card(p, "Text") as (width, _):
                p.draw_text("AVA To Wa -> 3x4", (18, 36), INK, size=28, font=self.bold)
                p.draw_text("Glass, стекло, γυαλί, זכוכית, زجاج", (18, 78), TEAL, size=16, font=self.text)
                story = "Text is shaped, wrapped and aligned, and is sharp at any scale. What no font has is a box: 玻"
                p.draw_text(story, (18, 110), DIM, size=14, width=width - 36, line_spacing=1.2)
            with card(p, "Strokes"):
                zigzag = np.array([(0, 44), (18, 0), (38, 44), (56, 8)])
                first, second, third = (zigzag + np.array((left, 56)) for left in (28, 118, 208))
                p.draw_polyline(first, BLUE, width=11)
                p.draw_polyline(second, VIOLET, width=11, join="bevel", cap="square")
                p.draw_polyline(third, ROSE, width=11, join="round", cap="round")

    def keep_labels(self) -> None:
        for item, (name, (_, _, color)) in zip(self.labels, MOONS.items(), strict=True):
            with self.painter.begin(item) as p:
                width = self.bold.measure(name, 13).width + 20
                p.draw_polyline([(8, -8), (20, -26), (28, -26)], color, width=1.25)
                p.draw_rect((28, -38, width, 24), color, radius=12)
                p.draw_text(name, (28 + width / 2, -26), (0.05, 0.06, 0.1), size=13, font=self.bold, pivot=(0.5, 0.5))

    # Immediate: drawn anew in each frame.

    def on_render(self) -> None:
        time = self.main.time.elapsed
        orbits, phases = np.array([moon[:2] for moon in MOONS.values()]).T
        flat = around(phases + 2 * time / orbits**1.5, orbits)
        places = np.insert(flat, 1, 0, axis=1)
        for moon, place in zip(self.moons, places, strict=True):
            moon.position = place
        self.server.canvas_items_set_anchors(self.labels, places)

        with self.painter.begin(self.map, clear=(0.04, 0.05, 0.1)) as p:
            p.push_camera(vitrail.Camera2D(tuple(flat[0] / 3), zoom=30, rotation=8 * time))
            p.draw_circles(np.zeros((len(MOONS), 2)), orbits, (1, 1, 1, 0.25), width=0.06)
            p.draw_circles([(0, 0), *flat], [1.1, 0.3, 0.3, 0.3], [BLUE, TEAL, ROSE, GOLD])

        with self.painter.begin() as p:
            for title, draw in PAINTED.items():
                with card(p, title):
                    draw(self, p, time)

    def plot(self, p: Painter, time: float) -> None:
        rows = np.linspace(52, 180, 5) + 0.5
        p.draw_lines([(18, y) for y in rows], [(278, y) for y in rows], FAINT)
        x = np.linspace(0, 1, 131)
        wave = 0.5 + 0.24 * np.sin(9 * x + time) + 0.13 * np.sin(23 * x + 1.7 * time) * x
        line = np.stack((18 + 260 * x, 180 - 128 * wave), axis=1)
        shades = np.column_stack((np.tile(TEAL, (len(x) + 2, 1)), 0.5 * np.append(wave, (0, 0))))
        p.draw_polygon([*line, (278, 180), (18, 180)], shades)
        p.draw_polyline(line, TEAL, width=2.5, join="round", cap="round")
        p.draw_circle(line[-1], 4.5, INK)
        p.draw_text(f"{100 * wave[-1]:.1f} %", (278, 12), INK, size=20, font=self.bold, pivot=(1, 0))

    def gauges(self, p: Painter, time: float) -> None:
        for column, color in enumerate((BLUE, ROSE)):
            middle, share = (58 + 92 * column, 112), 0.6 + 0.3 * np.sin(0.8 * time + 2 * column)
            p.draw_arc(middle, 35, 135, 405, FAINT, width=9, cap="round")
            p.draw_arc(middle, 35, 135, 135 + 270 * share, color, width=9, cap="round")
            p.draw_text(f"{100 * share:.0f}", middle, INK, size=22, font=self.bold, pivot=(0.5, 0.5))
        cuts = 12 * time + np.array((0, 130, 215, 290, 360))
        for start, end, color in zip(cuts, cuts[1:], (GOLD, VIOLET, TEAL, ROSE), strict=False):
            p.draw_arc(
                around(np.radians((start + end) / 2), 2) + np.array((242, 112)), 35, start, end, color, width=None
            )

    def strokes(self, p: Painter, time: float) -> None:
        controls = np.array([(26, 166), (110 + 40 * np.sin(time), 118), (190, 172), (270, 128)])
        p.draw_lines(controls[[0, 3]], controls[[1, 2]], DIM)
        p.draw_bezier(controls, GOLD, width=3.5, cap="round")
        p.draw_circles(controls, 3.5, INK)

    def sprites(self, p: Painter, time: float) -> None:
        number = np.arange(900)
        spiral = around(2.4 * number + 4 * time / np.sqrt(number + 9), 1.95 * np.sqrt(number)) + np.array((80, 104))
        with p.push_blend("add"):
            p.draw_textures(self.glow, np.hstack((spiral - 5, np.full_like(spiral, 10))), 0.75 * PALETTE[number // 180])
        with p.push_filter("nearest"):
            for column, color in enumerate((TEAL, GOLD, ROSE)):
                frame = (int(3 * time) + column) % 2
                p.draw_texture(self.sheet, (162 + 42 * column, 50, 32, 32), color, region=(8 * frame, 0, 8, 8))
        width = 104 + 14 * np.sin(2 * time)
        p.draw_nine_patch(self.frame, (220 - width / 2, 112, width, 44), 12)
        p.draw_text("Nine-patch", (220, 134), INK, size=14, pivot=(0.5, 0.5))

    def state(self, p: Painter, time: float) -> None:
        with p.push_transform(transform_2d((84, 108), 15 + 20 * time)):
            p.push_clip((-44, -44, 88, 88))
        with p.push_transform(transform_2d((84, 108))):
            p.draw_gradient((-64, -64, 128, 128), VIOLET, BLUE, angle=45)
            with p.push_tint((1, 1, 1, 0.9)):
                p.draw_polygon(around(np.arange(10) * np.pi / 5 - np.pi / 2, np.tile((62, 24), 5)), GOLD)
        p.pop_clip()
        p.draw_rect((166, 54, 108, 108), INK, radius=12)
        with p.push_blend("multiply"):
            middles = around(time + np.arange(3) * 2 * np.pi / 3, 18) + np.array((220, 108))
            p.draw_circles(middles, 29, [(0.2, 0.9, 1), (1, 0.35, 0.8), (1, 0.92, 0.2)])

    def windows(self, p: Painter, time: float) -> None:
        square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        p.draw_triangles(128 * square + (60, 44), [0, 1, 2, 0, 2, 3], uvs=square, shader=self.shader)
        disc = around(np.arange(64) * np.pi / 32, 0.5) + 0.5
        p.draw_polygon(128 * disc + (284, 44), uvs=disc, texture=self.map)
        p.draw_circle((348, 108), 64, DIM, width=1.5)


CARDS = {
    "Plot": (20, 20, 296, 200),
    "Arcs": (20, 236, 296, 188),
    "Strokes": (20, 440, 296, 188),
    "Text": (836, 20, 296, 200),
    "Sprites": (836, 236, 296, 188),
    "Clip, tint and blend": (836, 440, 296, 188),
    "Your own shader, and another viewport": (340, 440, 472, 188),
}
PAINTED = {
    "Plot": Dashboard.plot,
    "Arcs": Dashboard.gauges,
    "Strokes": Dashboard.strokes,
    "Sprites": Dashboard.sprites,
    "Clip, tint and blend": Dashboard.state,
    "Your own shader, and another viewport": Dashboard.windows,
}


@contextmanager
def card(painter: Painter, title: str) -> Iterator[tuple[int, int]]:
    x, y, width, height = CARDS[title]
    with painter.push_transform(transform_2d((x, y))):
        yield width, height


def setup(main: vitrail.Main) -> None:
    main.push_layer(Dashboard())
