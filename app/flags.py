"""The command line's flags. What depends on the registered display servers is checked by the plan."""

import argparse
import math
import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NoReturn

from ..core.clocks import MAX_RATE, MAX_TIME_SCALE
from ..core.dataclass import dataclass
from ..core.errors import UsageError
from ..core.up import UPS, Up
from ..core.version import VERSION
from ..servers.display.checks import MAX_COORDINATE, MAX_WINDOW_SIDE
from ..servers.rendering.options import MAX_SAMPLES

Arguments = Iterable[str | os.PathLike[str]]

THREAD_MODELS = "unsafe", "safe", "separate"  # as the setting numbers them

_INT32_MAX = 2**31 - 1
_TURN = 6  # seconds
_MOVIE_FPS, _GIF_FPS = 60, 50  # a GIF counts in hundredths of a second, and browsers want at least two


class FlagError(UsageError):
    """A flag is unknown, or its value is invalid. The command exits with 2."""


@dataclass(slots=True, kw_only=True)
class Flags:
    """None means that the flag was not given, and leaves the choice to the settings."""

    scene: Path | None = None
    path: Path | None = None
    root: Path | None = None
    script: Path | None = None
    hot_reload: bool = False
    editor: bool = False
    up: Up = "y"
    user_args: tuple[str, ...] = ()

    display_driver: str | None = None
    rendering_driver: str | None = None
    rendering_method: str | None = None
    gpu_index: int | str | None = None  # or a UUID
    gpu_turn: int | None = None  # no flag sets this: a batch's workers go round the GPUs by it
    no_fallback: bool = False
    gpu_validation: bool = False
    render_thread: str | None = None
    audio_driver: str | None = None

    resolution: tuple[int, int] | None = None
    position: tuple[int, int] | None = None
    screen: int | None = None
    fullscreen: bool = False
    maximized: bool = False
    windowed: bool = False
    always_on_top: bool = False
    disable_vsync: bool = False

    max_fps: int | None = None
    fixed_fps: int | None = None
    time_scale: float = 1.0
    frame_delay: int | None = None
    disable_render_loop: bool = False
    quit_after: int | None = None  # 0: never

    screenshot: Path | None = None
    write_movie: Path | None = None
    turntable: bool = False
    samples: int = 0
    no_denoise: bool = False

    info: bool = False
    json: bool = False
    print_fps: bool = False
    gpu_profile: bool = False
    trace: Path | None = None
    verbose: bool = False
    quiet: bool = False
    no_header: bool = False
    log_file: Path | None = None

    @property
    def turntable_seconds(self) -> float:
        """A movie of a given length is one turn, so that it loops."""
        return self.quit_after / self.fixed_fps if self.write_movie and self.quit_after and self.fixed_fps else _TURN


def parse_flags(arguments: Arguments) -> Flags:
    """Raise `FlagError` on a mistake. `--help` and `--version` print and exit, as in any program."""
    words = _as_words(arguments)
    end = next((index for index, word in enumerate(words) if word in ("--", "++")), len(words))
    flags = Flags(user_args=tuple(words[end + 1 :]))
    parser = _Parser()
    _, unknown = parser.parse_known_args(attach_negative_values(words[:end]), flags)
    if unknown:
        parser.refuse(unknown)
    if flags.json and not flags.info:
        raise FlagError("--json is the format of --info. Give both.")
    if flags.editor and flags.turntable:
        raise FlagError("--turntable turns the plain window, which --editor replaces. Give one of them.")
    if flags.no_denoise and not flags.samples:
        raise FlagError("--no-denoise is about traced light. Give --samples too.")
    _add_implied(flags)
    return flags


def driver_flags(rendering_driver: str | None, rendering_method: str | None) -> tuple[str, ...]:
    """For the functions that take these two as keywords."""
    chosen = {"--rendering-driver": rendering_driver, "--rendering-method": rendering_method}
    return tuple(f"{flag}={name}" for flag, name in chosen.items() if name is not None)


def _add_implied(flags: Flags) -> None:
    if flags.write_movie is not None:
        flags.fixed_fps = flags.fixed_fps or (_GIF_FPS if flags.write_movie.suffix.lower() == ".gif" else _MOVIE_FPS)
        if flags.turntable and flags.quit_after is None:
            flags.quit_after = _TURN * flags.fixed_fps
    elif flags.screenshot is not None and flags.quit_after is None:
        flags.quit_after = 1


def _as_words(arguments: Arguments) -> list[str]:
    if isinstance(arguments, Iterable) and not isinstance(arguments, str):
        words = [os.fspath(word) if isinstance(word, os.PathLike) else word for word in arguments]
        if all(isinstance(word, str) and "\0" not in word for word in words):
            return words
    raise UsageError(f'The flags are {arguments!r}. Pass a list of strings, such as ["--resolution", "800x600"].')


def attach_negative_values(words: Iterable[str]) -> list[str]:
    """argparse would take the value in `--position -1920,0` or `--up -y` for a flag."""
    attached: list[str] = []
    for word in words:
        if attached and re.match(r"-\d|-y$", word) and re.fullmatch(r"--[a-z-]+", attached[-1]):
            attached[-1] += "=" + word
        else:
            attached.append(word)
    return attached


def _whole_number(lowest: int, highest: int = _INT32_MAX) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not re.fullmatch(r"\s*[-+]?\d{1,10}\s*", text) or not lowest <= int(text) <= highest:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {lowest} to {highest}")
        return int(text)

    return read


def _index_or_uuid(text: str) -> int | str:
    text = text.strip()
    if re.fullmatch(r"\+?\d{1,9}", text):
        return int(text)
    if re.fullmatch(r"gpu-[\da-f][\da-f-]*|[\da-f]{8}[\da-f-]*", text, re.IGNORECASE):
        return text
    raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0, nor a UUID. --info lists the adapters")


def _pair(separator: str, lowest: int, highest: int, example: str) -> Callable[[str], tuple[int, int]]:
    def read(text: str) -> tuple[int, int]:
        try:
            first, second = map(_whole_number(lowest, highest), text.split(separator))
        except (ValueError, argparse.ArgumentTypeError):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not two whole numbers from {lowest} to {highest}, written like {example}"
            ) from None
        return first, second

    return read


def _time_scale(text: str) -> float:
    try:
        scale = float(text)
    except ValueError:
        scale = math.nan
    if not 0 <= scale <= MAX_TIME_SCALE:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to a million, such as 0.5")
    return scale


def _max_fps(text: str) -> int | None:
    rate = _whole_number(-_INT32_MAX)(text)
    return None if rate < 0 else rate


def _path(text: str) -> Path:
    if not text:
        raise argparse.ArgumentTypeError("the path is empty")
    return Path(os.path.expanduser(text))  # a shell leaves the tilde in `--path=~/game` alone


class FlagParser(argparse.ArgumentParser):
    """It raises `FlagError` instead of exiting, and sets only the flags that are given."""

    def __init__(self, *, prog: str, usage: str, description: str, epilog: str | None = None) -> None:
        # Each flag that is added is tried on a formatter, which would import shutil to measure the terminal.
        formatter = partial(argparse.HelpFormatter, width=80)
        super().__init__(
            prog, usage, description, epilog, (), formatter, allow_abbrev=False, argument_default=argparse.SUPPRESS
        )

    def format_help(self) -> str:
        self.formatter_class = argparse.HelpFormatter
        return super().format_help()

    def error(self, message: str) -> NoReturn:
        raise FlagError(f"{message.removeprefix('argument ')}. See `{self.prog} --help`.")


class _Parser(FlagParser):
    def __init__(self) -> None:
        super().__init__(
            prog="vitrail",
            usage="%(prog)s [SCENE] [flags] [-- arguments for your script]",
            description="Show a model, run a script, or show the demo. Flags beat project.cfg.",
            epilog="To draw many models into files, see `vitrail batch --help`.",
        )
        self._names = ["--help"]

        self._group = self.add_argument_group("what to show")
        self._group.add_argument("scene", nargs="?", default=None, type=_path, metavar="SCENE", help="a model file")
        self._flag("--up", choices=UPS, help="the axis that points up in SCENE; y by default")
        self._value("--script", "FILE", _path, "import this file before start-up, and call its setup(main) after")
        self._value("--path", "DIR", _path, "the folder that holds project.cfg or project.godot")
        self._value("--root", "DIR", _path, "models may refer to this folder, instead of their own and the project")
        self._switch("-e", "--editor", help="inspect and edit SCENE in dockable panels")
        self._switch("--hot-reload", help="load SCENE and main.assets again whenever their files are saved")

        self._group = self.add_argument_group("drivers")
        self._value("--display-driver", "NAME", str, "x11, wayland, windows, macos, headless, or one of your own")
        self._flag("--headless", action="store_const", dest="display_driver", const="headless", help="open no window")
        self._value("--rendering-driver", "NAME", str, "vulkan, opengl3, opengl3_es or opengl3_angle")
        self._value("--rendering-method", "NAME", str, "forward_plus, mobile or gl_compatibility")
        self._value("--gpu-index", "N", _index_or_uuid, "the adapter to use: its number or its UUID in --info")
        self._switch("--no-fallback", help="fail if the first choice fails")
        self._switch("--gpu-validation", help="check each command, and turn on the driver's validation")
        self._flag("--render-thread", choices=THREAD_MODELS, metavar="MODEL", help="safe, or separate for a thread")
        self._value("--audio-driver", "NAME", str, "accepted from Godot's command lines; Vitrail plays no sound")

        self._group = self.add_argument_group("window")
        self._value("--resolution", "WxH", _pair("x", 1, MAX_WINDOW_SIDE, "1280x720"), "its size")
        self._value("--position", "X,Y", _pair(",", -MAX_COORDINATE, MAX_COORDINATE, "100,50"), "its place")
        self._value("--screen", "N", _whole_number(0), "the screen to open on")
        self._switch("-f", "--fullscreen", help="fill the screen")
        self._switch("-m", "--maximized", help="maximise it; beats --fullscreen")
        self._switch("-w", "--windowed", help="an ordinary window; beats both")
        self._switch("-t", "--always-on-top", help="keep it above other windows")
        self._switch("--disable-vsync", help="do not wait for the screen")

        self._group = self.add_argument_group("frames")
        self._value("--max-fps", "N", _max_fps, "draw at most N frames a second; 0 for no limit")
        self._value(
            "--fixed-fps", "N", _whole_number(1, MAX_RATE), "advance 1/N s in each frame, however long it takes"
        )
        self._value("--time-scale", "F", _time_scale, "make time pass F times as fast")
        self._value("--frame-delay", "MS", _whole_number(0), "sleep this long after each frame")
        self._switch("--disable-render-loop", help="draw only when asked to")
        self._value("--quit-after", "N", _whole_number(0), "quit after N frames; 0 for never")
        self._flag("--quit", action="store_const", dest="quit_after", const=1, help="quit after one frame")

        self._group = self.add_argument_group("pictures and movies")
        self._value("--screenshot", "FILE", _path, "save the first frame and quit; with --quit-after, the last")
        self._value("--write-movie", "FILE", _path, "save every frame, as .mp4, .gif or numbered .png files")
        self._switch("--turntable", help="circle the scene; a movie is one turn")
        self._value("--samples", "N", _whole_number(0, MAX_SAMPLES), "trace the light, with N paths for each pixel")
        self._switch("--no-denoise", help="leave the noise of --samples as it is")

        self._group = self.add_argument_group("reports")
        self._switch("--info", help="list the display servers, the adapters, the plan and what works here")
        self._switch("--json", help="print --info as JSON")
        self._switch("--print-fps", help="print the frame rate each second")
        self._switch("--gpu-profile", help="print each pass's CPU and GPU time at the end")
        self._value("--trace", "FILE", _path, "save those times at the end, as JSON for Perfetto")
        self._switch("-v", "--verbose", help="tell of each step")
        self._switch("-q", "--quiet", help="print only warnings and errors")
        self._switch("--no-header", help="leave out the banner")
        self._value("--log-file", "FILE", _path, "write the messages to this file too")
        self._flag("--version", action="version", version=f"Vitrail {VERSION}", help="print the version")

    def _flag(self, *names: str, **options: object) -> None:
        self._names.append(names[-1])
        self._group.add_argument(*names, **options)  # pyright: ignore[reportArgumentType]

    def _switch(self, *names: str, help: str) -> None:
        self._flag(*names, action="store_true", help=help)

    def _value(self, name: str, metavar: str, read: Callable[[str], object], help: str) -> None:
        self._flag(name, metavar=metavar, type=read, help=help)

    def refuse(self, unknown: list[str]) -> NoReturn:
        import difflib

        flag = next((word.partition("=")[0] for word in unknown if word.startswith("-")), None)
        if flag is None:
            raise FlagError(
                f"Unexpected argument {unknown[0]!r}: there is room for one scene. "
                "Quote a path that has spaces, and put your script's own arguments after `--`."
            )
        hint = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(flag, self._names, 1))
        raise FlagError(
            f"Unknown flag {flag}.{hint} Your script's own arguments go after `--`.\n"
            f"The flags are: {', '.join(sorted(self._names))}."
        )
