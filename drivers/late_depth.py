"""Keeps multisampling quick on Mesa's software rasteriser, which is under both lavapipe and its OpenGL.

From Mesa 25.3, with 4 samples, it shades every 4 x 4 block that might touch a triangle, even if no sample is covered:
`do_block_4` in `lp_rast_tri_tmp.h` leaves the mask of samples 4 to 7 full. A sliver has many such blocks, so a dense
mesh takes up to ten times as long.

A shader whose depth test must come after it begins by leaving if nothing is covered. So multisampled shaders are given
an effect that rules out an early test, and changes nothing. That loses no time, since with multisampling this
rasteriser shades what fails an early test too. Older versions gain a little.
"""

from typing import NamedTuple

from ..servers.rendering.device.pipeline import Pipeline


class LateDepthTest(NamedTuple):
    """GLSL that has a fragment shader's depth tested after it."""

    declaration: str
    statement: str

    def around(self, fragment: str) -> str:
        """The lines of `fragment` keep their numbers, if it has a `#line`."""
        main = f"void main() {{ {self.statement} vitrail_main(); }}"
        version, rest = fragment.split("\n", 1)
        return f"{version}\n{self.declaration}\n#define main vitrail_main\n{rest}\n#undef main\n{main}\n"


# No target has a stencil buffer.
BY_STENCIL_EXPORT = LateDepthTest("#extension GL_ARB_shader_stencil_export : require", "gl_FragStencilRefARB = 0;")
# OpenGL ES has no such export, but from 3.1 it has stores. This one is never reached.
BY_STORE = LateDepthTest(
    "layout(std430) buffer Unbound { highp int vitrail_unbound; };", "if (gl_FragCoord.x < 0.0) vitrail_unbound = 0;"
)


def helps(adapter_name: str) -> bool:
    return "llvmpipe" in adapter_name


def suits(pipeline: Pipeline) -> bool:
    return pipeline.targets.samples > 1 and pipeline.targets.depth is not None
