"""The kinds of file that Vitrail loads itself."""

from weakref import WeakKeyDictionary

from ...core.arrays import Array
from ...core.checks import as_bool
from ...core.rid import RID
from ...core.up import Up, as_up
from ...servers.rendering.server import RenderingServer
from ...servers.rendering.shaders.user import SHADER_EXTENSIONS, ShaderCode, read_shader
from ..files import PathLike
from ..formats import READERS, read_source
from ..formats.source import Source
from ..images import EXTENSIONS, read_photo
from ..model import Model
from ..nodes.upload import fitted
from ..references import DEFAULT_ROOTS, Roots
from ..scene import Scene
from .handles import AssetFormat, LoadRequest

_Read = tuple[Model, int | str | None, set[str], Up]  # with the scene to show, and the faults that were tolerated


def builtin_formats(server: RenderingServer, roots: Roots = DEFAULT_ROOTS) -> list[AssetFormat]:
    return [SceneFormat(server, roots), TextureFormat(server), ShaderFormat(server)]


class SceneFormat(AssetFormat[_Read, Scene]):
    """Model files, as scenes."""

    extensions = tuple(READERS)

    def __init__(self, server: RenderingServer, roots: Roots) -> None:
        self._server, self._roots = server, roots
        self._faults = WeakKeyDictionary[object, set[str]]()  # of what each scene now shows

    def read(
        self,
        request: LoadRequest,
        *,
        strict: bool = False,
        root: PathLike | None = None,
        scene: int | str | None = None,
        up: Up = "y",
    ) -> _Read:
        source = Source(request.path, self._roots.with_root(root), as_bool(strict, "strict"), observer=request)
        if request.previous is not None:  # a texture caught half written must not turn a good model magenta
            source.earlier_faults = self._faults.get(request.previous, ())
        return read_source(source), scene, source.faults, as_up(up)

    def create(self, data: _Read) -> Scene:
        model, subscene, faults, up = data
        scene = Scene.from_model(self._server, model, scene=subscene, roots=self._roots, up=up)
        self._faults[scene] = faults
        return scene

    def update(self, value: Scene, data: _Read) -> Scene:
        model, _, faults, _ = data
        value.replace_model(model)
        self._faults[value] = faults
        return value

    def free(self, value: Scene) -> None:
        value.free()


class TextureFormat(AssetFormat[tuple[str, Array], RID]):
    """Image files, as textures."""

    extensions = EXTENSIONS

    def __init__(self, server: RenderingServer) -> None:
        self._server = server

    def read(self, request: LoadRequest) -> tuple[str, Array]:
        limit = self._server.capabilities.max_texture_size
        return request.path.name, fitted(read_photo(request.path), limit, f"The image '{request.path}'")

    def create(self, data: tuple[str, Array]) -> RID:
        return self._server.texture_2d_create(data[1], label=data[0])

    def update(self, value: RID, data: tuple[str, Array]) -> RID:
        self._server.texture_2d_update(value, data[1])
        return value

    def free(self, value: RID) -> None:
        self._server.free_rid(value)


class ShaderFormat(AssetFormat[ShaderCode, RID]):
    """GLSL files, as shaders."""

    extensions = SHADER_EXTENSIONS

    def __init__(self, server: RenderingServer) -> None:
        self._server = server

    def read(self, request: LoadRequest) -> ShaderCode:
        return read_shader(request.path, request.watch)

    def create(self, data: ShaderCode) -> RID:
        return self._server.shader_create(data)

    def update(self, value: RID, data: ShaderCode) -> RID:
        self._server.shader_set_code(value, data)
        return value

    def free(self, value: RID) -> None:
        self._server.free_rid(value)
