"""Passes that users add to a viewport. They run after the method's own, on the finished picture."""

from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ....core.arrays import F64
from ....core.checks import UNIT, as_array, as_choice, as_colors, as_floats, as_number, one_or_each
from ....core.errors import UsageError
from ..device.commands import Attachment, Draw
from ..device.pipeline import PREMULTIPLIED_OVER, TargetLayout
from ..device.resources import NEAREST_CLAMP, Format, Sampled, Size
from ..shaders.inputs import Inputs
from ..shaders.uniforms import UniformBlock
from .geometry import z_buffer
from .graph import Pass, Slot, never
from .pipelines import PassKind
from .runs import gather_runs
from .shot import Shot

Readable = Literal["color", "depth", "lights"]

_SLOTS = {"color": (Slot.COLOR,), "depth": (Slot.DEPTH,), "lights": (Slot.LIGHTS, Slot.CELLS)}
_TYPES = {(): "float", (2,): "vec2", (3,): "vec3", (4,): "vec4", (3, 3): "mat3", (4, 4): "mat4"}
_PICTURE = TargetLayout((Format.RGBA8,))


class ViewportPass:
    """Override `draw`, and give an instance to `RenderingServer.viewport_set_passes`."""

    reads: tuple[Readable, ...] = ("color", "depth")  # without "color", it starts from the bare background
    enabled: bool = True

    def draw(self, context: "PassContext", /) -> None:
        """Called for each picture, and for each tile of a huge one. It must not call the server."""


class PassContext:
    """What a pass draws with, during its `draw`. Colours are sRGB with straight alpha."""

    def __init__(self, shot: Shot, name: str, reads: tuple[Slot, ...]) -> None:
        self._shot, self._name, self._reads = shot, name, reads
        self._images = 0

    @property
    def size(self) -> Size:
        return self._shot.size

    @property
    def eye(self) -> F64:
        """The camera's position. Shaders measure positions from it."""
        return self._shot.eyes.positions[0].copy()

    def metres_per_pixel(self, points: ArrayLike) -> F64:
        """At each of (N, 3) points, for marks that keep their size on the screen."""
        eyes, points = self._shot.eyes, as_floats(points, (None, 3), "points", scalar=np.float64)
        depths = (self.eye - points) @ eyes.axes[0, 2] if eyes.perspective else np.ones(len(points))
        return depths.clip(0) * 2 * eyes.windows[0, 1, 1] / self.size[1]

    def lines(self, ends: ArrayLike, colors: ArrayLike, *, width: float = 1.5, behind: float = 0.25) -> None:
        """Draw (N, 2, 3) segments of the world, `width` pixels wide, in one colour or one each.

        Where the scene hides them, their alpha is multiplied by `behind`. That needs "depth" in the pass's `reads`.
        """
        ends, colors = as_floats(ends, (None, 2, 3), "ends", scalar=np.float64), as_array(colors, "colors")
        segments = np.empty((len(ends), 3, 4), np.float32)
        segments[:, :2, :3] = ends - self.eye
        segments[:, :2, 3] = as_number(width, "width", (0, 1024)), as_number(behind, "behind", UNIT)
        segments[:, 2] = one_or_each(as_colors(colors, colors.shape[:-1], "colors", UNIT), (len(ends), 4), "colors")
        if len(ends):
            shot, inputs = self._shot, self._scene()
            stream = shot.workspace.stream("lines", segments, "vertex")
            pipeline = shot.kit.pipelines.lines(PassKind.of(inputs, _PICTURE))
            self._lay_over(Draw(pipeline, (inputs.group,), 6, ((stream, 0),), instances=len(ends)))

    def fill(self, shader: str, /, **values: object) -> None:
        """Lay GLSL's `vec4 paint()` over the picture. `values` become uniforms: numbers, vectors, matrices, images."""
        if not isinstance(shader, str):
            raise UsageError(f"The shader of {self._name} is {shader!r}. Pass GLSL that defines `vec4 paint()`.")
        images = {name: value for name, value in values.items() if isinstance(value, Sampled)}
        numbers = {name: as_array(value, name) for name, value in values.items() if name not in images}
        inputs = self._scene() | Inputs.of(**images)
        declarations = "".join(f"TEXTURE(sampler2D, {name});\n" for name in images)
        if numbers:
            members = "".join(f"{_glsl_type(value.shape, name)} {name}; " for name, value in numbers.items())
            declarations += f"UNIFORMS(Values) {{ {members}}};\n"
            inputs |= Inputs.of(Values=self._shot.workspace.stream("values", UniformBlock(members).pack(**numbers)))
        pipeline = self._shot.kit.pipelines.fullscreen(
            "paint.frag", PassKind.of(inputs, _PICTURE), PREMULTIPLIED_OVER, values=declarations, paint=shader
        )
        self._lay_over(Draw(pipeline, (inputs.group,), 3))

    def surfaces(self, expression: str, instances: ArrayLike | None = None) -> Sampled:
        """Draw the meshes in view, or only these instances, into an image of floats for `fill`.

        A pixel holds a GLSL `vec4` expression of the nearest `Surface s`, or zeros where there is none.
        """
        if not isinstance(expression, str):
            raise UsageError(f'The expression is {expression!r}. Pass GLSL such as "vec4(s.albedo, 1.0)".')
        shot = self._shot
        if instances is None:
            runs = shot.runs
        else:
            items, rows = shot.visible[0], shot.kit.storage.instances.rows(instances)
            items = items[np.isin(shot.draw_list.instance[items], rows)]
            runs = gather_runs(shot.draw_list, items, None, shot.eyes, shot.workspace, label="chosen")
        self._images += 1
        image = shot.target(f"surfaces {self._images}", Format.RGBA32F)
        inputs = shot.views | shot.read(*self._reads) | Inputs.of(f"INSPECT {' '.join(expression.split())}")
        targets = TargetLayout((image.format,), Format.DEPTH32F)
        draws = shot.kit.mesh_draws(runs, runs.opaque + runs.blended, inputs, targets)
        shot.render(self._name, [Attachment(image, (0, 0, 0, 0))], z_buffer(shot), draws)
        return Sampled(image, NEAREST_CLAMP)

    def _scene(self) -> Inputs:
        shot = self._shot
        if Slot.DEPTH not in self._reads:
            return shot.views
        return shot.views | Inputs.of("SCENE_DEPTH", depth_image=Sampled(shot.images[Slot.DEPTH], NEAREST_CLAMP))

    def _lay_over(self, draw: Draw) -> None:
        self._shot.render(self._name, [Attachment(self._shot.images[Slot.COLOR])], None, [draw])


def as_pass(added: object) -> Pass:
    if not isinstance(added, ViewportPass):
        raise UsageError(f"Cannot add {added!r} to a viewport. Pass instances of subclasses of vitrail.ViewportPass.")
    name = type(added).__name__
    reads = tuple(slot for read in added.reads for slot in _SLOTS[as_choice(read, _SLOTS, f"What {name} reads")])
    return Pass(
        name=name,
        record=partial(_record, added, name, reads),
        reads=reads,
        writes=(Slot.COLOR,),
        applies=lambda shot: added.enabled,
        fits_column=never,
    )


def _record(added: ViewportPass, name: str, reads: tuple[Slot, ...], shot: Shot) -> None:
    if Slot.COLOR not in reads:
        picture = shot.images[Slot.COLOR] = shot.target("picture", Format.RGBA8)
        shot.render(name, [Attachment(picture, shot.background)], None, [])
    added.draw(PassContext(shot, name, reads))


def _glsl_type(shape: tuple[int, ...], name: str) -> str:
    if shape not in _TYPES:
        raise UsageError(f"The value {name} has shape {shape}. Pass 1 to 4 numbers, a matrix, or an image.")
    return _TYPES[shape]
