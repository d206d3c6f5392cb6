"""What runs in a worker: one renderer, and one model after another."""

import itertools
import logging
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np

from ...core.camera import Camera
from ...core.errors import AssetError, DeviceError, VitrailError
from ...core.frame import Frame
from ...core.settings import declared
from ...core.version import VERSION
from ...scene.formats import read_source
from ...scene.formats.source import Source
from ...scene.images import read_panorama
from ...scene.references import Found
from ...scene.scene import Scene
from ..flags import parse_flags
from ..main import Main
from . import dataset, points
from .messages import File, Finished, Output, Reference, Render, Reply, Request, Start
from .normalization import Normalization
from .views import Sizes

_PIXELS_AT_ONCE = 1 << 21

log = logging.getLogger("vitrail")


def serve(receive: Callable[[], Request], send: Callable[[Reply], None]) -> None:
    """Work until the process is killed."""
    warnings = _Warnings()
    log.addHandler(warnings)
    log.propagate = False
    studio = None
    while True:
        request, error, faults = receive(), None, []
        with closing(_Copies()) as copies:
            try:
                if isinstance(request, Start):
                    studio = _Studio(request, copies)
                else:
                    assert isinstance(request, Render) and studio is not None
                    source = _AskingSource(request.model, copies, lambda question: send(question) or receive())
                    for output in studio.render(source, request.name):
                        send(output)
                    faults = sorted(map(copies.as_original, source.faults))
            except VitrailError as ours:
                error = type(ours)(copies.as_original(str(ours)))
            except Exception as other:
                error = DeviceError(f"Unexpected {type(other).__name__}: {other}. Please report it, with the model.")
        told = [copies.as_original(text) for text in warnings.take()]
        send(Finished(told, error, faults, studio.drawn_by if studio else ()))


class _Studio:
    def __init__(self, start: Start, copies: "_Copies") -> None:
        self._recipe, self._main = start.recipe, _start_renderer(["--headless", *start.recipe.flags], start.gpu)
        outputs = sorted({*start.recipe.outputs, *(points.OUTPUTS if start.recipe.points else ())})
        self._options: dict = {"outputs": outputs, "progress": False, **start.recipe.look}
        if start.panorama is not None:
            panorama = read_panorama(copies.path_of(start.panorama))
            self._options["environment"] = self._main.rendering_server.sky_create(panorama)
        # Wrong options are refused here, before any model is blamed. And while a scene lives, so does the studio's sky.
        trial: dict = self._options | {"samples": 0, "size": start.recipe.sizes[0]}
        self._main.create_scene().render(Camera.look_at((0, 0, 1), (0, 0, 0)), **trial)
        startup = self._main.startup
        self.drawn_by = (
            ("vitrail", VERSION),
            ("rendering_driver", startup.rendering_driver),
            ("rendering_method", startup.rendering_method),
            ("adapter", startup.adapter.name),
            ("api", startup.adapter.api),
        )

    def render(self, source: Source, name: str) -> Iterator[Output]:
        recipe = self._recipe
        source.strict = recipe.strict
        with Scene.from_model(self._main.rendering_server, read_source(source), up=recipe.up) as scene:
            if (bounds := scene.bounds) is None:
                raise AssetError(f"'{source.path}' has no visible mesh. Leave it out of the batch.")
            world = Normalization.of(bounds) if recipe.normalize else None
            cameras = recipe.views.cameras(world.to_world(bounds) if world else bounds, recipe.sizes, name, recipe.up)
            sampler, is_seen = points.PointSampler(recipe.points) if recipe.points else None, False
            for view, frame in self._frames(scene, cameras, world):
                is_seen = is_seen or self._shows_model(scene, frame)
                if sampler:
                    sampler.add(view, frame, cameras[view])
                yield from dataset.view_files(recipe, view, frame)
            facts: dict[str, object] = {"model_to_world": world.matrix.tolist()} if world else {}
            if "id" in recipe.outputs:
                facts["ids"] = dict(enumerate(scene.nodes.names, 1))
        cloud = sampler and sampler.points()
        if not is_seen:
            advice = (
                "Check that the cameras look down their -Z at it, in its own units, and that it is not see-through."
            )
            source.tolerate("", f"none of its views shows it. {advice}", "They are kept.")
        elif cloud is not None and not len(cloud):
            cause = "no pixel of its views has a depth, so it has no points. Raise the resolution, or its alpha."
            source.tolerate("", cause, "Its cloud is empty.")
        yield from dataset.model_files(recipe, cameras, cloud, facts)

    def _frames(self, scene: Scene, cameras: list[Camera], world: Normalization | None) -> Iterator[tuple[int, Frame]]:
        """Each view's number and frame, with depth in the world's units. The next group is drawn meanwhile."""
        cameras = list(map(world.camera_in_model, cameras)) if world else cameras

        def draw(size: tuple[int, int], views: list[int]) -> list[tuple[int, Frame]]:
            frames = scene.render([cameras[view] for view in views], size=size, **self._options)
            if world and "depth" in frames.arrays:
                np.multiply(frames.depth, world.scale, out=frames.depth)
            return list(zip(views, frames, strict=True))

        first, *others = _groups(self._recipe.sizes)
        drawn = draw(*first)
        with ThreadPoolExecutor(1, "vitrail-batch") as ahead:
            for group in others:
                following = ahead.submit(draw, *group)
                yield from drawn
                drawn = following.result()
        yield from drawn

    def _shows_model(self, scene: Scene, frame: Frame) -> bool:
        background, color = self._options["background"], frame.color
        if background != "transparent":
            if background != "environment" and np.ptp(color, axis=(0, 1)).max() > 1:  # more than rounding
                return True
            bare = {"size": frame.size, "outputs": ("color",), "background": "transparent", "samples": 0}
            color = scene.render(frame.cameras[0], **self._options | bare).color
        return bool(color[..., 3].any())


def _groups(sizes: Sizes) -> Iterator[tuple[tuple[int, int], list[int]]]:
    """The views that are drawn in one call, with their size."""
    for size, alike in itertools.groupby(sorted(range(len(sizes)), key=sizes.__getitem__), sizes.__getitem__):
        views, step = list(alike), max(_PIXELS_AT_ONCE // (size[0] * size[1]), 1)
        yield from ((size, views[first : first + step]) for first in range(0, len(views), step))


def _start_renderer(words: list[str], gpu: int) -> Main:
    flags = replace(parse_flags(words), gpu_turn=gpu)
    with ExitStack() as undo:
        return Main._launch(flags, undo, overrides={declared.MAIN_SCRIPT.key: ""})


class _Copies:
    """The files of another machine, in temporary folders."""

    def __init__(self) -> None:
        self._folders = ExitStack()
        self._paths: dict[str, Path] = {}
        self.originals: dict[Path, str] = {}

    def path_of(self, file: File) -> Path:
        if file.path not in self._paths:
            path = Path(file.path)
            if file.content is not None:
                folder = self._folders.enter_context(tempfile.TemporaryDirectory(prefix="vitrail-"))
                path = Path(folder, PureWindowsPath(file.path).name)  # which knows both kinds of slash
                path.write_bytes(file.content)
            self._paths[file.path], self.originals[path] = path, file.path
        return self._paths[file.path]

    def as_original(self, message: str) -> str:
        for path, original in self.originals.items():
            message = message.replace(str(path), original)
        return message

    def close(self) -> None:
        self._folders.close()


class _AskingSource(Source):
    """Leaves it to the batch to find what the model refers to, which thereby learns what the pictures depend on."""

    def __init__(self, model: File, copies: _Copies, ask: Callable[[Reference], Request]) -> None:
        super().__init__(copies.path_of(model))
        self._copies, self._ask = copies, ask
        self._one_question = threading.Lock()  # a robot's meshes are read on several threads

    def locate(self, reference: str, beside: Path, is_uri: bool) -> Found:
        with self._one_question:
            answer = self._ask(Reference(reference, self._copies.originals[beside], is_uri))
            if isinstance(answer, AssetError):
                raise answer
            assert isinstance(answer, File)
            return Found(self._copies.path_of(answer), answer.match)

    def tolerate(self, place: str, cause: str, outcome: str) -> None:
        super().tolerate(
            place, f"{cause} --no-strict (strict=False) lets this pass." if self.strict else cause, outcome
        )


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self._texts.append(record.getMessage())

    def take(self) -> list[str]:
        texts, self._texts = self._texts, []
        return texts
