"""Shadow catchers hide what is behind them, and show only the background, darkened by the shadows that fall on them.

This pass lays down the sky and their depth. The opaque pass then blends the nearest one's shadow over the background.
"""

from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import VIEWS
from ..materials.traits import Needs
from ..shaders.bindings import Bindings
from .environment import ENVIRONMENT
from .instancing import DRAW_LIST
from .mesh_pipelines import SHADING
from .scene_targets import LABEL, SCENE
from .sky import sky_draw


def _record(encoder: Encoder) -> None:
    batch, scene, draw_list = encoder.batch, encoder.require(SCENE), encoder.require(DRAW_LIST)
    catchers = [draw for draw in draw_list.opaque if draw_list.bins.needs[draw.key >> 1] & Needs.SHADOW_CATCHER]
    bindings = scene.outputs | encoder.bindings(VIEWS, ENVIRONMENT) | Bindings.of("ONLY_HIDES")
    draws = draw_list.draws(encoder, catchers, SHADING, bindings, scene.layout)
    if batch.environment.shows_sky and SCENE not in batch.imported:
        draws.insert(0, sky_draw(encoder, scene.outputs, scene.layout, "always"))
    scene.render(encoder, draws)


SHADOW_CATCHERS = Pass(
    name=LABEL,
    record=_record,
    reads=(SCENE, VIEWS, ENVIRONMENT, DRAW_LIST),
    writes=(SCENE,),
    enabled=lambda batch: batch.visibility.sees(Needs.SHADOW_CATCHER),
)
