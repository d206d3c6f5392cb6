"""Writing a model as one GLB file, which any reader of glTF 2.0 opens."""

from ...model import Model
from .animations import write_animations
from .document import Document, Omissions
from .materials import Materials
from .meshes import Meshes
from .nodes import write_nodes, write_subscenes

__all__ = ["Omissions", "encode_glb"]


def encode_glb(model: Model, omissions: Omissions) -> list[bytes | memoryview]:
    """The file's bytes, in pieces. What glTF cannot hold is noted in `omissions`."""
    document = Document(omissions)
    if model.copyright:
        document.root["asset"]["copyright"] = model.copyright
    if model.is_upright:
        document.root["asset"]["extras"] = {"vitrail": {"upright": 1}}  # the version of the mark
    if model.variants:
        variants = [{"name": name} for name in model.variants]
        document.extension(document.root, "KHR_materials_variants")["variants"] = variants
    tops = write_nodes(document, model, Meshes(document, Materials(document)))
    write_subscenes(document, model, tops)
    write_animations(document, model.animations)
    return document.pack()
