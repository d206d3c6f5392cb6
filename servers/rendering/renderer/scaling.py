"""3D at another resolution than the picture's: a view batch of its own, whose colour the viewport's batch imports."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

from ..device.commands import Attachment
from ..device.resources import LINEAR_CLAMP, Format, Sampled, Size
from ..graph.context import RenderContext
from ..graph.encoder import NOTHING, Encoder
from ..graph.passes import Pass
from ..graph.resources import ResourcePool, TextureSpec
from ..graph.slots import COLOR, IS_OPAQUE, AnySlot
from ..graph.view_batch import ViewBatch
from ..shaders.bindings import Bindings
from .retained import RetainedFrame
from .splitting import is_tiled
from .viewports import Viewport

_PICTURE = frozenset[AnySlot]((COLOR,))


def with_scaled_picture(
    context: RenderContext, viewport: Viewport, passes: Sequence[Pass], render: ViewBatch
) -> ViewBatch:
    """Draw the colour of a lone view at its viewport's scale, and return what is left to draw."""
    width, height = (max(round(side * render.settings.scale), 1) for side in render.size)
    has_3d = render.visibility.needs or render.environment.shows_sky or render.post_light
    if not has_3d or COLOR not in render.outputs or render.imported or len(render.scenarios) > 1:
        return render
    if render.requested.lens:  # its faces are scaled
        return render
    if is_tiled(render.size, context.capabilities) or is_tiled((width, height), context.capabilities):
        return render
    frame = viewport.scaled = viewport.scaled or RetainedFrame(
        context, ResourcePool(context.queue, context.shared_textures)
    )
    frame.begin()
    settings = render.settings._replace(pixel_share=render.size[0] * render.size[1] / (width * height))
    scaled = replace(render, size=(width, height), outputs=_PICTURE, settings=settings)
    picture = frame.record((*passes, _resampling(render.size)), scaled, _PICTURE)[COLOR]
    frame.pool.trim()
    return replace(render, post_light=False, imported={COLOR: picture, IS_OPAQUE: render.is_opaque})


@lru_cache(maxsize=16)
def _resampling(size: Size) -> Pass:
    return Pass(name="3D scaling", record=partial(_resample, size), reads=(COLOR,), writes=(COLOR,))


def _resample(size: Size, encoder: Encoder) -> None:
    picture, defines = encoder.require(COLOR), ()
    if not encoder.batch.is_opaque:  # or the colour of empty pixels would show along edges
        weighted = Attachment(encoder.target("premultiplied picture", Format.RGBA16F), NOTHING)
        picture, defines = encoder.blit(picture, weighted, None, "PREMULTIPLY"), ("STRAIGHTEN",)
    whole = encoder.write(COLOR, encoder.texture("resampled picture", TextureSpec(size, Format.RGBA8)))
    encoder.fill(
        "blit.frag", Bindings.of("READS_UV", *defines, source=Sampled(picture, LINEAR_CLAMP, "fragment")), whole
    )
