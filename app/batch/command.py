"""`vitrail batch`. Its flags are the keywords of `render_batch`, which checks their values."""

import argparse
import logging
import os
from collections.abc import Sequence
from typing import get_args

from ...core.errors import UsageError
from ...core.up import UPS
from ...scene.skies.environment import Tonemap
from ..console import console
from ..flags import FlagError, FlagParser, Flags, attach_negative_values
from .job import render_batch
from .points import DEFAULT_POINTS
from .recipe import Format
from .views import Layout

log = logging.getLogger("vitrail")

_LAYOUTS_OF = {"elevation": ("ring",), "seed": ("random",), "layout": get_args(Layout), "fov_y": get_args(Layout)}


def run(arguments: Sequence[str]) -> int:
    """Return the exit status. Mistakes in the arguments raise `FlagError`."""
    options = vars(_parser().parse_intermixed_args(attach_negative_values(arguments)))
    layout = "file" if "cameras" in options else options.get("layout", "ring")
    for name, layouts in _LAYOUTS_OF.items():
        if name in options and layout not in layouts:
            other = "--cameras" if layout == "file" else f"--layout {layout}"
            raise FlagError(f"--{name.replace('_', '-')} means nothing with {other}. See `vitrail batch --help`.")

    with console(Flags(quiet=not options.get("progress", True)), command=True):
        try:
            report = render_batch(**options)
        except UsageError as error:
            raise FlagError(str(error)) from error
        log.info("%s", report)
        if report.failed:
            log.error("These models failed:%s", "".join(f"\n  {path}" for path in sorted(report.failed)))
    return 1 if report.failed else 0


def _parser() -> FlagParser:
    parser = FlagParser(
        prog="vitrail batch",
        usage="%(prog)s INPUT... --out DIR [flags]",
        description="Draw many models. Run it again, and it draws only what is missing or has changed.",
    )
    path = os.path.expanduser

    add = parser.add_argument_group("files").add_argument
    add("inputs", nargs="+", type=path, metavar="INPUT", help="a model, a folder to search, or a .txt that lists some")
    add("--out", required=True, type=path, metavar="DIR", help="where each model gets a folder")
    add(
        "--outputs",
        type=lambda text: text.replace(",", " ").split(),
        metavar="LIST",
        help="add some of depth,normal,id,hdr,object_position,face",
    )
    add("--format", choices=get_args(Format), help="the tool to lay them out for; nerfstudio by default")
    add(
        "--points",
        nargs="?",
        const=True,
        type=int,
        metavar="N",
        help=f"add a cloud of points to start from; {DEFAULT_POINTS:,} by default",
    )
    add("--contact-page", action="store_true", help="add index.html, which shows every view")
    add(
        "--strict",
        action=argparse.BooleanOptionalAction,
        help="fail a model that lacks a texture or a material, or is in none of its views; on by default",
    )
    add(
        "--root",
        type=path,
        metavar="DIR",
        help="the folder that models may refer into; by default their own, and the input",
    )

    add = parser.add_argument_group("views").add_argument
    add("--views", type=int, metavar="N", help="of each model; 8 by default")
    add("--layout", choices=get_args(Layout), help="where they stand; a ring by default")
    add("--elevation", type=float, metavar="DEGREES", help="of the ring; 20 by default")
    add("--seed", type=int, metavar="N", help="of the random layout; 0 by default")
    add("--fov-y", type=float, metavar="DEGREES", help="45 by default")
    add("--cameras", type=path, metavar="FILE", help="take the views from a transforms.json instead")
    add("--normalize", action="store_true", help="centre each model, and make its box's longest side 1")
    add("--up", choices=UPS, help="the axis that points up in the models and in the cameras' world; y by default")
    add("--resolution", dest="size", type=_size, metavar="WxH", help="640x480 by default, or that of --cameras")

    add = parser.add_argument_group("look").add_argument
    add(
        "--environment",
        type=lambda text: None if text == "none" else path(text),
        metavar="FILE",
        help="a panorama, studio or none",
    )
    add("--background", type=_background, metavar="R,G,B", help="sRGB from 0 to 1, transparent or environment")
    add("--tonemap", choices=get_args(Tonemap), help="neutral by default")
    add("--exposure", type=float, metavar="F", help="1 by default")
    add("--msaa", type=int, metavar="N", help="anti-aliasing; 4 by default")
    add("--samples", type=int, metavar="N", help="trace the light, with N paths for each pixel")
    add("--no-denoise", dest="denoise", action="store_false", help="leave the noise of --samples as it is")
    add("--shadows", action="store_true", help="cast shadows")
    add("--rendering-driver", metavar="NAME", help="vulkan, opengl3 or opengl3_es")
    add("--rendering-method", metavar="NAME", help="forward_plus, mobile or gl_compatibility")

    add = parser.add_argument_group("workers").add_argument
    add("--workers", type=int, metavar="N", help="one for every four cores by default")
    add("--ray", metavar="ADDRESS", help="run them on this Ray cluster")
    add("--timeout", type=float, metavar="SECONDS", help="for one model; by default 600, times any --samples")
    add("--retries", type=int, metavar="N", help="of a model whose worker died; 0 by default, and 2 on Ray")
    add("-q", "--quiet", dest="progress", action="store_false", help="print only warnings and errors")
    return parser


def _size(text: str) -> tuple[int, int]:
    try:
        width, height = map(int, text.split("x"))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not two whole numbers, written like 640x480") from None
    return width, height


def _background(text: str) -> str | list[float]:
    try:
        return text if text in ("transparent", "environment") else [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not transparent, environment or a colour like 1,1,1") from None
