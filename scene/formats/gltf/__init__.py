"""glTF 2.0, as text or as GLB."""

from ...files import read_file
from ...model import Model
from ..source import Source
from .accessors import Accessors
from .animations import read_animations
from .buffers import Buffers
from .container import open_container
from .materials import Materials
from .meshes import Meshes
from .nodes import read_nodes, read_subscenes
from .pointers import Pointers
from .textures import Textures


def read(source: Source) -> Model:
    return read_bytes(source, read_file(source.path))


def read_bytes(source: Source, data: bytes) -> Model:
    root, binary = open_container(source, data)
    buffers = Buffers(root, binary)
    accessors = Accessors(root, buffers)
    extension = root.extension("KHR_materials_variants")
    variants = [entry.name for entry in extension.children("variants")] if extension else []

    with Textures(root, buffers) as textures:
        materials = Materials(root, textures)
        meshes = Meshes(root, accessors, materials, len(variants)).read()
    nodes = read_nodes(root, accessors, meshes)
    animations = read_animations(root, accessors, nodes, Pointers(root, nodes, materials))
    subscenes, default = read_subscenes(root, len(nodes.names))
    notice = root.child("asset").members.get("copyright")
    model = Model(source.path.name, nodes, meshes, animations, variants, subscenes, default)
    model.copyright = notice if isinstance(notice, str) else ""
    extras = root.child("asset").members.get("extras")
    model.is_upright = isinstance(extras, dict) and extras.get("vitrail") == {"upright": 1}  # see `hang_upright`
    return model
