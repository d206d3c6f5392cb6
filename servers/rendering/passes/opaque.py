"""Shading what is opaque: into the scene's targets, or straight into the picture."""

from ..device.commands import Attachment
from ..device.pipeline import TargetLayout
from ..device.resources import Format
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import COLOR, LIGHTING, SURFACE_OUTPUTS, VIEWS
from ..graph.view_batch import ViewBatch
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from .geometry import MAX_ATTACHMENTS, PREPASS_DEPTH, attach_outputs, depth_buffer, surface_outputs
from .instancing import DRAW_LIST
from .mesh_pipelines import SHADING
from .refraction import BEHIND_GLASS
from .scene_targets import BACKDROP, LABEL, SCENE, TONE_MAPPED, background_bindings, debanding, tone_mapping
from .sky import sky_draw
from .ssao import OCCLUSION


def _draw_into_scene(encoder: Encoder) -> None:
    scene, draw_list = encoder.require(SCENE), encoder.require(DRAW_LIST)
    opaque = draw_list.opaque_but_glass(encoder.batch.visibility)
    if behind := encoder.read(BEHIND_GLASS):
        scene = behind.added_to(scene)
    lit = scene.outputs | encoder.bindings(VIEWS, LIGHTING, OCCLUSION)
    scene.render(encoder, draw_list.draws(encoder, opaque, SHADING, lit, scene.layout))


def _draw_into_picture(encoder: Encoder) -> None:
    batch, draw_list, prepared = encoder.batch, encoder.require(DRAW_LIST), encoder.read(PREPASS_DEPTH)
    picture = encoder.write(COLOR, encoder.target("picture", Format.RGBA8))
    others, outputs = attach_outputs(encoder, surface_outputs(encoder.wanted), 1)
    outputs |= tone_mapping(batch) | debanding(batch) | Bindings(("OUT_COLOR", "OUT_DISPLAY 0", "DISPLAY_READY"))
    colors = [Attachment(picture, batch.background), *others]
    targets = TargetLayout(tuple([color.texture.format for color in colors]), Format.DEPTH32F)
    draws = draw_list.draws(
        encoder, draw_list.opaque, SHADING, outputs | encoder.bindings(VIEWS, LIGHTING, OCCLUSION), targets
    )
    if batch.environment.shows_sky:
        draws.append(sky_draw(encoder, outputs, targets))
    elif len(batch.environments) > 1:
        bindings = outputs | background_bindings(encoder)
        draws.append(encoder.fullscreen("background.frag", bindings, targets, depth_compare="greater_equal"))
    encoder.render(colors, Attachment(prepared, keep=False) if prepared else depth_buffer(encoder), draws, LABEL)


def _needs_no_scene_targets(batch: ViewBatch) -> bool:
    outputs, imported = batch.outputs, batch.imported
    if batch.msaa > 1 or batch.needs_light or COLOR not in outputs or len(outputs) > MAX_ATTACHMENTS:
        return False
    continues = COLOR in imported or SCENE in imported or TONE_MAPPED in imported or BACKDROP in imported
    layered = Needs.SORTING | Needs.REFRACTION | Needs.SPLATS | Needs.SHADOW_CATCHER
    return not (continues or batch.shows_photo or batch.visibility.prepares_for(layered))


OPAQUE = Pass(
    name=LABEL,
    record=_draw_into_scene,
    reads=(SCENE, VIEWS, DRAW_LIST, LIGHTING, OCCLUSION, BEHIND_GLASS),
    writes=(SCENE,),
    steady=True,
)
# Where the picture stays the same, one pass does the work of the geometry, opaque, sky and output passes.
OPAQUE_TO_DISPLAY = Pass(
    name=LABEL,
    record=_draw_into_picture,
    reads=(VIEWS, DRAW_LIST, LIGHTING, OCCLUSION, PREPASS_DEPTH, BACKDROP),
    writes=(COLOR, SURFACE_OUTPUTS),
    enabled=_needs_no_scene_targets,
    steady=True,
)
