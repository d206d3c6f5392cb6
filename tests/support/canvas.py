"""A viewport to paint on, and Skia as an independent judge of what should show there."""

from importlib import resources

import numpy as np

import vitrail

RED, GREEN, BLUE, WHITE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)
INTER = resources.files("fontpkg_inter") / "files" / "Inter[opsz,wght].ttf"
RUBIK = resources.files("fontpkg_rubik") / "files" / "Rubik[wght].ttf"  # with Hebrew, Arabic and ligatures


class Easel:
    """A black viewport with no camera. What is made through `server` is freed with the stage."""

    def __init__(self, stage):
        self.stage, self.server = stage, stage.server
        self.viewport, self.painter = self.server.viewport_create(), vitrail.Painter(self.server)
        self.resize(64, 64)

    def resize(self, width, height):
        self.server.viewport_set_size(self.viewport, width, height)

    def begin(self, **options):
        return self.painter.begin(self.viewport, **options)

    def picture(self):
        return self.server.viewport_render(self.viewport).color.astype(int)

    def paint(self, draw, **options):
        with self.begin(**options) as painter:
            draw(painter)
        return self.picture()

    def texture(self, pixels):
        return self.server.texture_2d_create(np.asarray(pixels, np.uint8))

    def canvas(self, layer=0):
        canvas = self.server.canvas_create()
        self.server.viewport_attach_canvas(self.viewport, canvas, layer)
        return canvas

    @property
    def info(self):
        return self.server.get_canvas_info()


def skia_coverage(draw, size=(64, 64), transform=None, samples=8):
    """The share of each pixel that Skia covers, from 0 to 255, by drawing at several times the size."""
    import skia

    width, height = size
    surface = skia.Surface(width * samples, height * samples)
    canvas = surface.getCanvas()
    canvas.scale(samples, samples)
    if transform is not None:
        canvas.concat(skia.Matrix(np.asarray(transform, np.float32)))
    draw(canvas)
    alpha = surface.makeImageSnapshot().toarray()[..., 3]
    return alpha.reshape(height, samples, width, samples).mean(axis=(1, 3))


def box_of(mask):
    """Left, top, right and bottom of what is set."""
    rows, columns = np.nonzero(mask)
    return int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1


def noise(height, width, seed=0, alpha=255):
    pixels = np.random.default_rng(seed).integers(0, 256, (height, width, 4), np.uint8)
    if alpha is not None:
        pixels[..., 3] = alpha
    return pixels
