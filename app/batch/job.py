"""`render_batch`."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import field
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
from tqdm import tqdm

from ...core.checks import as_bool, as_choice, as_colors, as_integer, as_number
from ...core.dataclass import dataclass
from ...core.errors import UsageError
from ...core.frame import OUTPUTS, as_picture_size
from ...core.up import Up, as_up
from ...scene.files import PathLike, as_path, read_file
from ...scene.formats import READERS
from ...scene.references import Roots
from ...scene.skies.environment import Background, Tonemap
from ...servers.rendering.options import MAX_SAMPLES
from ..flags import driver_flags
from ..interrupts import clean_termination
from . import cluster
from .contact_page import check_contact_page, write_contact_page
from .dataset import check_format
from .inputs import find_models
from .messages import File, Start
from .points import DEFAULT_POINTS, MAX_POINTS
from .pool import Crew, Outcome, Pool
from .processes import ProcessWorker
from .receipt import digest
from .recipe import Format, Recipe
from .results import Results, writing
from .transforms import read_transforms
from .views import MAX_VIEWS, Around, Layout

MAX_WORKERS = 1024

_SIZE, _VIEWS = (640, 480), 8
_SECONDS = 600.0  # for a model that is only rasterised
_CORES_PER_WORKER = 4
_OUTPUTS = tuple(name for name in OUTPUTS if name != "flow")  # a batch has no other moment for that to lead to

log = logging.getLogger("vitrail")


@dataclass(frozen=True, slots=True)
class BatchReport:
    """What became of each model, by its path."""

    rendered: dict[Path, Path] = field(default_factory=dict)  # with its folder of results
    up_to_date: dict[Path, Path] = field(default_factory=dict)  # likewise
    failed: dict[Path, str] = field(default_factory=dict)  # with the cause
    skipped: list[Path] = field(default_factory=list)  # files in the input folders, of formats that cannot be read

    def __str__(self) -> str:
        done = f"{len(self.rendered):,} rendered, {len(self.up_to_date):,} up to date"
        return f"{done}, {len(self.failed):,} failed" + (f", {len(self.skipped):,} skipped." if self.skipped else ".")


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
    normalize: bool = False,
    up: Up = "y",
    outputs: Sequence[str] = ("color",),
    format: Format = "nerfstudio",
    points: int | bool = False,
    contact_page: bool = False,
    environment: PathLike | None = "studio",
    background: Background = "transparent",
    tonemap: Tonemap = "neutral",
    exposure: float = 1.0,
    msaa: int = 4,
    samples: int = 0,
    denoise: bool = True,
    shadows: bool = False,
    strict: bool = True,
    root: PathLike | None = None,
    rendering_driver: str | None = None,
    rendering_method: str | None = None,
    workers: int | None = None,
    ray: str | None = None,
    timeout: float | None = None,
    retries: int | None = None,
    progress: bool = True,
) -> BatchReport:
    """Draw every model in `inputs`, which are files, folders or lists in .txt files, into its own folder in `out`.

    What is up to date is left alone. A model that fails is in the report, and raises nothing. The keywords are the
    flags of `vitrail batch`, which docs/batches.md describes.
    """
    out, root = as_path(out, "out"), Roots().with_root(root).root
    contact_page, progress = as_bool(contact_page, "contact_page"), as_bool(progress, "progress")
    size = None if size is None else as_picture_size(size)
    if cameras is None:
        placement = Around(
            _VIEWS if views is None else as_integer(views, "views", 1, MAX_VIEWS),
            as_choice(layout, get_args(Layout), "layout"),
            as_number(elevation, "elevation", (-90, 90)),
            as_integer(seed, "seed", 0, 2**63),
            as_number(fov_y, "fov_y", (0.01, 179)),
        )
        sizes = (size or _SIZE,) * placement.count
    elif views is None:
        placement, sizes = read_transforms(as_path(cameras, "cameras"), size, _SIZE)
    else:
        raise UsageError("A batch cannot have both a number of views and a file of cameras. Give one or the other.")

    panorama = None
    if environment is not None and not (isinstance(environment, str) and environment == "studio"):
        path = as_path(environment, "environment")
        panorama, environment = File(str(path), content := read_file(path)), digest(content)
    if isinstance(background, str):
        as_choice(background, ("transparent", "environment"), "background, unless it is a colour,")
    look: dict[str, object] = {
        "environment": environment,
        "background": background if isinstance(background, str) else as_colors(background, (), "background").tolist(),
        "tonemap": as_choice(tonemap, get_args(Tonemap), "tonemap"),
        "exposure": as_number(exposure, "exposure"),
        "msaa": as_integer(msaa, "msaa", 1, 64),
        "shadows": as_bool(shadows, "shadows"),
    }
    denoise, seed = as_bool(denoise, "denoise"), as_integer(seed, "seed", 0, 2**63)
    if samples := as_integer(samples, "samples", 0, MAX_SAMPLES):  # only then, so that earlier batches stay up to date
        look |= {"samples": samples, "seed": seed % 2**32, "denoise": denoise}
    format = as_choice(format, get_args(Format), "format")
    points = points * DEFAULT_POINTS if isinstance(points, bool) else as_integer(points, "points", 0, MAX_POINTS)
    recipe = Recipe(
        views=placement,
        sizes=sizes,
        outputs=tuple(sorted({"color", *(as_choice(name, _OUTPUTS, "An output") for name in _several(outputs))})),
        look=look,
        strict=as_bool(strict, "strict"),
        flags=driver_flags(rendering_driver, rendering_method),
        format=format,
        normalize=as_bool(normalize, "normalize"),
        up=as_up(up),
        points=points or (DEFAULT_POINTS if format == "colmap" else 0),
    )
    check_format(recipe)
    ray = None if ray is None else cluster.as_address(ray)
    workers = None if workers is None else as_integer(workers, "workers", 1, MAX_WORKERS)
    retries = (2 if ray else 0) if retries is None else as_integer(retries, "retries", 0, 100)
    timeout = min(_SECONDS * max(samples, 1), 1e6) if timeout is None else as_number(timeout, "timeout", (0.001, 1e6))

    items, skipped = find_models([as_path(path, "An input") for path in _several(inputs)])
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    if contact_page:
        check_contact_page(out)
    if skipped:
        names = "".join(f"\n  {path}" for path in skipped)
        log.warning("These files are skipped, since only %s are read. Convert any models:%s", ", ".join(READERS), names)

    results_of = partial(Results, out=out, fingerprint=recipe.fingerprint(), root=root)
    report, drawn_by = BatchReport(skipped=skipped), Counter[str]()
    for item in items:
        results = results_of(item)
        if receipt := results.current(recipe.strict):
            report.up_to_date[item.path] = results.folder
            drawn_by[" - ".join(receipt.drawn_by.values())] += 1
            for fault in receipt.faults:
                log.warning("'%s' was drawn despite a fault: %s", item.path, fault)
    if due := [item for item in items if item.path not in report.up_to_date]:
        with (
            clean_termination(),
            _crew(ray, workers, len(due), retries, timeout) as crew,
            tqdm(total=len(items), initial=len(report.up_to_date), unit="model", disable=not progress) as bar,
            closing(Pool(crew, Start(recipe, panorama, 0), results_of).run(due)) as outcomes,
        ):
            _follow(outcomes, report, drawn_by, out, bar)
        if len(drawn_by.keys() - {""}) > 1:
            counts = "".join(f"\n  {count:,} by {name}" for name, count in drawn_by.most_common() if name)
            log.warning("The models were not all drawn alike, so their pixels may differ a little:%s", counts)
    if contact_page:
        write_contact_page(out, items, report.rendered | report.up_to_date, report.failed, recipe)
    return report


def _several(value: object) -> Iterable[object]:
    return value if np.iterable(value) and not isinstance(value, str | bytes) else [value]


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


def _follow(outcomes: Iterable[Outcome], report: BatchReport, drawn_by: Counter[str], out: Path, bar: tqdm) -> None:
    told: set[str] = set()  # workers all say the same as they start
    for item, warnings, failure, folder, renderer in outcomes:
        if item is None:
            warnings = [text for text in warnings if text not in told]
            told.update(warnings)
        elif folder not in (None, usual := out / item.folder):
            warnings = [
                *warnings,
                f"'{usual}' holds another model's views, so those of '{item.path}' are in '{folder}'.",
            ]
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
            elif folder:
                report.rendered[item.path] = folder
                drawn_by[" - ".join(value for _, value in renderer)] += 1
            bar.update()
