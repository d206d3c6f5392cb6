"""Short users' shaders for tests."""

import numpy as np

from tests.support.stage import QUAD, QUAD_TRIANGLES, QUAD_UVS

OVER_ALL = "in vec3 position; out vec2 place; void main() { place = position.xy; gl_Position = vec4(position, 1.0); }"
PLACED = """#include "vitrail.glsl"
in vec3 position;
out vec2 place;
void main() {
    place = position.xy;
    gl_Position = vitrail_projection * vitrail_view * vitrail_model * vec4(position, 1.0);
}"""


def program(color, declarations="", vertex=OVER_ALL):
    """Its fragments have this colour. `place` runs from -1 to 1 across `QUAD`."""
    fragment = f"in vec2 place;\nout vec4 color;\n{declarations}\nvoid main() {{ color = vec4({color}); }}"
    return f"#type vertex\n{vertex}\n#type fragment\n{fragment}\n"


def surface(body, declarations="", vertex=""):
    stages = f"#type surface\n{declarations}\nvoid surface(inout Surface s) {{ {body} }}\n"
    return f"#type vertex\n{vertex}\n{stages}" if vertex else stages


def own_quad(stage, code, transform=None, *, arrays=None, **parameters):
    """The material, and an instance of `QUAD` that has it."""
    material = stage.server.material_create(shader=stage.server.shader_create(code), **parameters)
    arrays = {"normals": [(0, 0, 1)] * 4, "uvs": QUAD_UVS} if arrays is None else arrays
    return material, stage.add(stage.mesh(QUAD, QUAD_TRIANGLES, material=material, **arrays), transform)


def assert_levels(pixels, expected, atol=1):
    """`expected` runs from 0 to 1, and may have fewer channels."""
    expected = 255 * np.asarray(expected, float)
    pixels = pixels[..., : expected.shape[-1]]
    np.testing.assert_allclose(pixels, np.broadcast_to(expected, pixels.shape), atol=atol)


def pixel_centers(width, height):
    """Where each pixel lies in OpenGL's clip space, top row first."""
    x, y = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(height) + 0.5) / height)
    return np.stack((2 * x - 1, 1 - 2 * y), axis=-1)
