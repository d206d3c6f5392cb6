"""How a model file becomes nodes of a scene."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from numpy.typing import ArrayLike

from ..core.arrays import Ints
from ..core.checks import as_bool, as_choice, as_integer
from ..core.errors import AssetError, UsageError
from ..core.guard import guarded
from ..core.up import Up, as_up, turn_between
from .adding import Adding
from .files import PathLike
from .model import Model, Subscene
from .model.upright import stood_up
from .nodes.instancing import spawn_under_roots
from .nodes.model_instance import ModelInstance
from .nodes.node import Node
from .nodes.prefab import Prefab
from .nodes.upload import upload
from .prefab_cache import ModelFile, PrefabCache
from .references import Roots


class FilePlacing(Adding):
    _roots: Roots
    _prefabs: PrefabCache
    _loaded: ModelInstance | None
    _apply_variant: Callable[[Ints], None]

    def add_file(
        self,
        path: PathLike,
        *,
        name: str | None = None,
        parent: Node | str | None = None,
        transform: ArrayLike | None = None,
        strict: bool = False,
        root: PathLike | None = None,
        scene: int | str | None = None,
        share: bool = True,
        up: Up | None = None,
    ) -> Node:
        """Another model file, under a new node that is named after it. `strict`, `root` and `scene` are `load`'s.

        A file that the scene already has is not read again: its meshes and materials are shared, unless `share` is off.
        A glTF, OBJ, STL or PLY file keeps its coordinates, unless you say what is `up` in it: it is then stood upright.
        """
        file, share = model_file(path, strict, self._roots, root), as_bool(share, "share")
        place = file.path.stem if name is None else name, parent, transform, scene, up if up is None else as_up(up)
        if share and (node := self._add_file(file, None, True, *place)):
            return node
        node = self._add_file(file, file.read(), share, *place)  # other threads, and Ctrl-C, do not wait for the read
        assert node is not None
        return node

    @guarded
    def _add_file(
        self,
        file: ModelFile,
        model: Model | None,
        share: bool,
        name: str,
        parent: Node | str | None,
        transform: ArrayLike | None,
        scene: int | str | None,
        up: Up | None,
    ) -> Node | None:
        """Without a `model`, only if the file is in the cache."""
        sync, (above, placed) = self._sync, self._place(name, parent, transform)
        if (source := model or self._prefabs.find(file)) is None:
            return None
        chosen = _pick_subscene(scene, source.subscenes, file.path.name)
        with blamed_on_file(f"Cannot load '{file.path}'"), sync.adding():
            prefab = source if isinstance(source, Prefab) else self._upload(source)
            turn = None if up is None or up == sync.up or prefab.is_upright else turn_between(up, sync.up)
            roots, (rows,) = spawn_under_roots(sync, prefab, name, above, placed, turn)
            if chosen is not None:
                sync.nodes.active[rows] = prefab.active_in(chosen)
            if share and model is not None:
                self._prefabs.add(file, prefab)
        self._apply_variant(rows)
        return Node(sync, roots.item())

    @guarded
    def _place_loaded(self, model: Model, scene: int | str | None, file: ModelFile | None) -> None:
        chosen = _pick_subscene(scene, model.subscenes, model.name)
        with blamed_on_file(f"Cannot load '{model.path or model.name}'"), self._sync.adding():
            self._loaded = ModelInstance(self._sync, prefab := self._upload(model), chosen)
            if file is not None:
                self._prefabs.add(file, prefab)

    def _upload(self, model: Model) -> Prefab:
        prefab = upload(self._sync.resources, stood_up(model, self._sync.up))
        prefab.is_upright = model.is_upright
        return prefab


def model_file(path: PathLike, strict: bool, roots: Roots, root: PathLike | None) -> ModelFile:
    return ModelFile(roots.globalize(path), as_bool(strict, "strict"), roots.with_root(root))


@contextmanager
def blamed_on_file(failure: str) -> Iterator[None]:
    """What the server refuses of a file's numbers is no mistake of the caller's."""
    try:
        yield
    except UsageError as error:
        raise AssetError(f"{failure}: it is past what the renderer takes. {error}") from error


def index_of(choice: object, names: Sequence[str], kind: str, owner: str) -> int:
    """The index of what a user named or numbered."""
    if not names:
        raise UsageError(f"'{owner}' has no {kind}s. Check Scene.{kind}s before choosing one.")
    if isinstance(choice, str):
        return names.index(as_choice(choice, names, kind))
    return as_integer(choice, kind, 0, len(names) - 1)


def _pick_subscene(choice: object, subscenes: list[Subscene], owner: str) -> int | None:
    return None if choice is None else index_of(choice, [each.name for each in subscenes], "scene", owner)
