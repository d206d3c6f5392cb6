"""Around the users' passes that come before tone mapping: handing them the scene's light, and tone-mapping theirs."""

from ..device.resources import NEAREST_CLAMP, Format, Sampled, Texture
from ..graph.encoder import Encoder
from ..graph.passes import Pass
from ..graph.slots import HDR, VIEWS
from ..shaders.bindings import Bindings
from .environment import ENVIRONMENT
from .scene_targets import BACKDROP, HOLDS_BACKGROUND, PROCESSED, TONE_MAPPED, background_bindings, tone_mapping

_READS = VIEWS, ENVIRONMENT, BACKDROP, HOLDS_BACKGROUND, HDR


def covers_background(encoder: Encoder) -> bool:
    """Whether PROCESSED is opaque."""
    return encoder.batch.background[3] == 1 and not encoder.read(BACKDROP)


def _bindings(encoder: Encoder, *defines: str, **images: Texture) -> Bindings:
    defines += (f"BEHIND {float(covers_background(encoder))}",)
    defines += ("BACKGROUND_IN_SCENE",) * bool(encoder.read(HOLDS_BACKGROUND))
    images["scene_light"] = encoder.require(HDR)
    sampled = {name: Sampled(image, NEAREST_CLAMP) for name, image in images.items()}
    return background_bindings(encoder) | Bindings.of(*defines, **sampled)


def _begin(encoder: Encoder) -> None:
    light = encoder.write(PROCESSED, encoder.target("processed light", Format.RGBA16F))
    encoder.fill("post_light.frag", _bindings(encoder), light)


def _end(encoder: Encoder) -> None:
    bindings = _bindings(encoder, "TONE_MAP", scene=encoder.require(TONE_MAPPED), processed=encoder.require(PROCESSED))
    mapped = encoder.write(TONE_MAPPED, encoder.target("processed and tone-mapped", Format.RGBA16F))
    encoder.fill("post_light.frag", bindings | tone_mapping(encoder.batch), mapped)


BEGIN_POST_LIGHT = Pass(name="before tone mapping", record=_begin, reads=_READS, writes=(PROCESSED,))
END_POST_LIGHT = Pass(name="tone mapping", record=_end, reads=(*_READS, TONE_MAPPED, PROCESSED), writes=(TONE_MAPPED,))
