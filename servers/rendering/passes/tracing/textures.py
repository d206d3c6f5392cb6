"""The tracer keeps its state in textures, which its fragment shaders read a texel at a time."""

from ...device.commands import Attachment
from ...device.resources import NEAREST_CLAMP, Sampled, Texture
from ...shaders.bindings import Bindings


def fetched(**textures: Texture) -> Bindings:
    """Bound by these names, without filtering."""
    return Bindings.of(**{name: Sampled(each, NEAREST_CLAMP, "fragment") for name, each in textures.items()})


def layer_attachments(texture: Texture, clear: tuple[float, ...] | None) -> tuple[Attachment, ...]:
    return tuple(Attachment(texture, clear, layer) for layer in range(texture.layers))
