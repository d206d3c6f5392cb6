"""`render_batch`."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from ...core.checks import as_bool, as_choice, as_colors, as_integer, as_number
from ...core.errors import UsageError
from ...core.frame import OUTPUTS, as_picture_size
from ...scene.files import PathLike, as_path, read_file
from ...scene.scene import Background, Tonemap
from ..flags import driver_flags
from . import cluster
from .contact_page import write_contact_page
from .inputs import Item, find_models
from .messages import File, Start
from .pool import Crew, Outcome, Pool
from .processes import ProcessWorker
from .recipe import Recipe
from .results import Results, digest, writing
from .transforms import read_transforms
from .views import Around, Layout

MAX_VIEWS, MAX_WORKERS = 100_000, 1024

_SIZE, _VIEWS = (640, 480), 8
_CORES_PER_WORKER = 4

log = logging.getLogger("vitrail")


@dataclass(frozen=True, slots=True)
class BatchReport:
    """What became of each model, by its path."""

    rendered: dict[Path, Path] = field(default_factory=dict)  # with its folder of results
    up_to_date: dict[Path, Path] = field(default_factory=dict)  # likewise
    failed: dict[Path, str] = field(default_factory=dict)  # with the cause

    def __str__(self) -> str:
        return f"{len(self.rendered):,} rendered, {len(self.up_to_date):,} up to date, {len(self.failed):,} failed."


def render_batch(
    inputs: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    views: int | None = None,
    layout: Layout = "ring",
    elevation: float = 20.0,
    seed: int = 0,
    fov_y: float = 45.0,
    cameras: PathLike | None = None,
    size: tuple[int, int] | None = None,
    outputs: Sequence[str] = ("color",),
    contact_page: bool = False,
    environment: PathLike | None = "studio",
    background: Background = "transparent",
    tonemap: Tonemap = "neutral",
    exposure: float = 1.0,
    msaa: int = 4,
    shadows: bool = False,
    strict: bool = False,
    root: PathLike | None = None,
    rendering_driver: str | None = None,
    rendering_method: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    timeout: float = 600.0,
    retries: int | None = None,
    progress: bool = True,
) -> BatchReport:
    """Draw every model in `inputs`, which are files or folders, into a folder of its own in `out`.

    What is up to date is left alone. A model that fails is in the report, and raises nothing. The keywords are the
    flags of `vitrail batch`, which docs/batches.md describes.
    """
    out, root = as_path(out, "out"), None if root is None else as_path(root, "root")
    if root is not None and not os.path.isdir(root):
        raise UsageError(f"The root '{root}' is no folder. Name the one that holds the models and their files.")
    size = None if size is None else as_picture_size(size)
    if cameras is None:
        placement = Around(
            _VIEWS if views is None else as_integer(views, "views", 1, MAX_VIEWS),
            as_choice(layout, get_args(Layout), "layout"),
            as_number(elevation, "elevation", (-90, 90)),
            as_integer(seed, "seed", 0, 2**63),
            as_number(fov_y, "fov_y", (0.01, 179)),
        )
    elif views is None:
        placement, size = read_transforms(as_path(cameras, "cameras"), size, _SIZE)
    else:
        raise UsageError("A batch cannot have both a number of views and a file of cameras. Give one or the other.")

    panorama = None
    if environment is not None and environment != "studio":
        path = as_path(environment, "environment")
        panorama, environment = File(str(path), content := read_file(path)), digest(content)
    look: dict[str, object] = {
        "environment": environment,
        "background": background if isinstance(background, str) else as_colors(background, (), "background").tolist(),
        "tonemap": as_choice(tonemap, get_args(Tonemap), "tonemap"),
        "exposure": as_number(exposure, "exposure"),
        "msaa": as_integer(msaa, "msaa", 1, 64),
        "shadows": as_bool(shadows, "shadows"),
    }
    recipe = Recipe(
        views=placement,
        size=size or _SIZE,
        outputs=tuple(sorted({"color", *(as_choice(name, OUTPUTS, "An output") for name in _several(outputs))})),
        look=look,
        strict=as_bool(strict, "strict"),
        flags=driver_flags(rendering_driver, rendering_method),
    )
    ray = None if ray is None else cluster.as_address(ray)
    workers = None if workers is None else as_integer(workers, "workers", 1, MAX_WORKERS)
    retries = (2 if ray else 0) if retries is None else as_integer(retries, "retries", 0, 100)
    timeout = as_number(timeout, "timeout", (0.001, 1e6))

    items, fingerprint = find_models([as_path(path, "An input") for path in _several(inputs)]), recipe.fingerprint()
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)

    def results_of(item: Item) -> Results:
        return Results(item.path, out / item.folder, fingerprint, root)

    report = BatchReport(up_to_date={item.path: out / item.folder for item in items if results_of(item).are_current()})
    if due := [item for item in items if item.path not in report.up_to_date]:
        with (
            _crew(ray, workers, len(due), retries, timeout) as crew,
            tqdm(total=len(items), initial=len(report.up_to_date), unit="model", disable=not progress) as bar,
            closing(Pool(crew, Start(recipe, panorama, 0), results_of).run(due)) as outcomes,
        ):
            _follow(outcomes, report, out, bar)
    if contact_page:
        write_contact_page(out, items, report.failed, placement.count, recipe.size)
    return report


def _several(value: object) -> Iterable[object]:
    return value if isinstance(value, Iterable) and not isinstance(value, str) else [value]


@contextmanager
def _crew(address: str | None, workers: int | None, models: int, retries: int, timeout: float) -> Iterator[Crew]:
    with ExitStack() as connection:
        if address is None:
            cores, gpus = os.cpu_count() or 1, 0
        else:
            cores, gpus = connection.enter_context(cluster.connected(address))
        size = min(workers or max(cores // _CORES_PER_WORKER, gpus, 1), models)
        hire = ProcessWorker if address is None else partial(cluster.RayWorker, cluster.gpu_share(size, gpus))
        yield Crew(size=size, hire=hire, is_remote=address is not None, retries=retries, timeout=timeout)


def _follow(outcomes: Iterable[Outcome], report: BatchReport, out: Path, bar: tqdm) -> None:
    told: set[str] = set()  # workers all say the same as they start
    for item, warnings, failure in outcomes:
        if item is None:
            warnings = [text for text in warnings if text not in told]
            told.update(warnings)
        if warnings or failure:
            with bar.external_write_mode():
                for text in warnings:
                    log.warning("%s", text)
                if item and failure:
                    log.error("%s failed. %s", item.path, failure)
        if item is not None:
            if failure:
                report.failed[item.path] = failure
                bar.set_postfix(failed=len(report.failed), refresh=False)
            else:
                report.rendered[item.path] = out / item.folder
            bar.update()
