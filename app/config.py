"""Flags laid over settings, as the plain values that the servers and the frame loop take."""

import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ..core.clocks import Pacing
from ..core.dataclass import dataclass
from ..core.errors import VitrailError
from ..core.settings import ProjectSettings, declared, platform_features
from ..core.settings.project_settings import GODOT_FILE, PROJECT_FILE, ignored_keys
from ..scene.references import Roots
from ..servers.display.enums import SCREEN_PRIMARY, VSyncMode, WindowFlags, WindowMode
from ..servers.display.registry import REGISTRY, Entry
from ..servers.display.request import DisplayRequest
from ..servers.rendering.canvas.stretch import Stretch
from ..servers.rendering.options import AutoSwitch, RenderOptions, Tracing, cascade_size, lamp_map_size
from .flags import THREAD_MODELS, Flags
from .plan import Offer, Plan, make_plan, named_display

if TYPE_CHECKING:
    from ..core.input_map import InputMap

log = logging.getLogger("vitrail")

# The values of `initial_position_type` that matter here. The others centre the window on the primary screen.
_AT_POSITION, _CENTRED_ON_INITIAL_SCREEN = 0, 3


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    """All that start-up needs, checked before any of it begins."""

    flags: Flags
    settings: ProjectSettings
    display_servers: Mapping[str, Entry]
    plan: Plan
    request: DisplayRequest  # each attempt fills in its driver
    options: RenderOptions
    pacing: Pacing
    actions: "InputMap | None"  # if the settings have any
    render_thread: bool
    roots: Roots


def configure(flags: Flags, settings: ProjectSettings) -> Config:
    if log.isEnabledFor(logging.DEBUG) and (ignored := ignored_keys(settings.keys())):
        log.debug("Vitrail ignores these settings:\n  %s", "\n  ".join(ignored))
    servers = {entry.name: entry for entry in REGISTRY.entries}
    if (name := named_display(flags, settings)) is not None and name not in servers:
        servers |= {entry.name: entry for entry in REGISTRY.plugins()}
    # Asking a plug-in for its drivers imports it, so only the one that is named is asked.
    asked = {name, *REGISTRY.names()}
    offers = [offer_of(entry) if entry.name in asked else Offer(entry.name, (), True) for entry in servers.values()]
    return Config(
        flags=flags,
        settings=settings,
        display_servers=servers,
        plan=make_plan(flags, settings, offers),
        request=display_request(flags, settings),
        options=render_options(flags, settings),
        pacing=pacing(flags, settings),
        actions=input_map(settings) if any(key.startswith("input/") for key in settings.keys()) else None,  # noqa: SIM118
        render_thread=(flags.render_thread or THREAD_MODELS[settings.value(declared.THREAD_MODEL)]) == "separate",
        roots=_roots(flags, settings),
    )


def load_settings(flags: Flags, overrides: Mapping[str, object] | None, folder: Path | None) -> ProjectSettings:
    """Read the project that `--path` names, else the one in `folder`, else none."""
    features = platform_features() | ({"movie"} if flags.write_movie else set())
    if (project := flags.path or folder) is None:
        return ProjectSettings(overrides, features=features)
    return ProjectSettings.load(project, features=features, overrides=overrides)


def input_map(settings: ProjectSettings) -> "InputMap":
    from ..core.settings.input_actions import read_input_map

    return read_input_map(settings)


def first_scene(flags: Flags, settings: ProjectSettings) -> Path | None:
    if flags.scene is not None:
        return flags.scene
    if not (name := settings.value(declared.MAIN_SCENE)):
        return None
    if name.lower().endswith((".tscn", ".escn", ".scn", ".tres", ".res")) or name.startswith("uid://"):
        log.warning(
            "%s: %r is one of Godot's own scenes, which Vitrail cannot read, so it starts without it. "
            "Export it as glTF, or name a model on the command line.",
            settings.where(declared.MAIN_SCENE),
            name,
        )
        return None
    return settings.globalize_path(name)


def display_request(flags: Flags, settings: ProjectSettings) -> DisplayRequest:
    value = settings.value
    window_flags = WindowFlags.NONE
    if flags.write_movie or not value(declared.RESIZABLE):
        window_flags |= WindowFlags.RESIZE_DISABLED
    if value(declared.BORDERLESS):
        window_flags |= WindowFlags.BORDERLESS
    if flags.always_on_top or value(declared.ALWAYS_ON_TOP):
        window_flags |= WindowFlags.ALWAYS_ON_TOP
    size = flags.resolution or (
        value(declared.WINDOW_WIDTH_OVERRIDE) or value(declared.VIEWPORT_WIDTH),
        value(declared.WINDOW_HEIGHT_OVERRIDE) or value(declared.VIEWPORT_HEIGHT),
    )
    position, screen = _placement(flags, settings)
    return DisplayRequest(
        window_mode=_window_mode(flags, settings),
        vsync_mode=VSyncMode.DISABLED if flags.disable_vsync else VSyncMode(value(declared.VSYNC_MODE)),
        flags=window_flags,
        position=position,
        size=size,
        screen=screen,
        title=value(declared.NAME) or ("Vitrail" if flags.scene is None else f"{flags.scene.name} - Vitrail"),
        gpu_validation=flags.gpu_validation or os.environ.get("VITRAIL_GPU_VALIDATION") == "1",
        settings=settings,
    )


def render_options(flags: Flags, settings: ProjectSettings) -> RenderOptions:
    value = settings.value
    saves_every_frame = bool(flags.write_movie or (flags.screenshot and flags.quit_after == 1))
    return RenderOptions(
        clear_color=value(declared.CLEAR_COLOR),
        transparent_background=value(declared.TRANSPARENT_BACKGROUND),
        msaa=2 ** value(declared.MSAA_3D),
        debanding=value(declared.USE_DEBANDING),
        scaling_3d=value(declared.SCALING_3D),
        tracing=Tracing(flags.samples, 0, not flags.no_denoise, saves_every_frame) if flags.samples else None,
        depth_prepass=value(declared.DEPTH_PREPASS),
        device_culling=cast(AutoSwitch, value(declared.DEVICE_CULLING)),
        ray_queries=cast(AutoSwitch, value(declared.RAY_QUERIES)),
        directional_shadow_size=cascade_size(value(declared.DIRECTIONAL_SHADOW_SIZE)),
        positional_shadow_size=lamp_map_size(value(declared.POSITIONAL_SHADOW_SIZE)),
        directional_shadow_quality=value(declared.DIRECTIONAL_SHADOW_QUALITY),
        positional_shadow_quality=value(declared.POSITIONAL_SHADOW_QUALITY),
        texture_filter="linear" if value(declared.CANVAS_TEXTURE_FILTER) in (1, 2) else "nearest",
        stretch=_stretch(settings),
        anisotropy=2 ** value(declared.ANISOTROPY),
    )


def pacing(flags: Flags, settings: ProjectSettings) -> Pacing:
    value = settings.value
    return Pacing(
        fixed_fps=flags.fixed_fps,
        max_fps=value(declared.MAX_FPS) if flags.max_fps is None else flags.max_fps,
        time_scale=flags.time_scale,
        frame_delay=(value(declared.FRAME_DELAY_MSEC) if flags.frame_delay is None else flags.frame_delay) / 1e3,
        low_processor_mode=value(declared.LOW_PROCESSOR_MODE),
        idle_period=value(declared.LOW_PROCESSOR_MODE_SLEEP_USEC) / 1e6,
        steps_per_second=value(declared.PHYSICS_TICKS_PER_SECOND),
        max_steps_per_frame=value(declared.MAX_PHYSICS_STEPS_PER_FRAME),
        jitter_fix=0.0 if value(declared.PHYSICS_INTERPOLATION) else value(declared.PHYSICS_JITTER_FIX),
    )


def system_shows_gpu(platform: str = sys.platform, devices: Path = Path("/dev")) -> bool:
    """Whether OpenGL could have hardware. Only Linux tells without a driver being loaded."""
    return platform != "linux" or any(any(devices.glob(node)) for node in ("dri/renderD*", "nvidia*", "dxg"))


def offer_of(entry: Entry) -> Offer:
    try:
        return Offer(entry.name, entry.drivers(), entry.explicit_only)
    except VitrailError:  # its attempt will ask again, and report this
        return Offer(entry.name, (), entry.explicit_only)


def _roots(flags: Flags, settings: ProjectSettings) -> Roots:
    """The folder that the command happens to run in, often the home folder, is no project without a project's file."""
    folder = settings.folder
    is_project = folder and (flags.path or any((folder / name).is_file() for name in (PROJECT_FILE, GODOT_FILE)))
    return Roots(shared=(folder,) if folder and is_project else (), project=folder).with_root(flags.root)


def _stretch(settings: ProjectSettings) -> Stretch | None:
    value = settings.value
    size = value(declared.VIEWPORT_WIDTH), value(declared.VIEWPORT_HEIGHT)
    mode, aspect, scale = value(declared.STRETCH_MODE), value(declared.STRETCH_ASPECT), value(declared.STRETCH_SCALE)
    stretch = Stretch._make((mode, size, aspect, scale, value(declared.STRETCH_SCALE_MODE)))
    return None if (mode, scale) == ("disabled", 1) else stretch


def _window_mode(flags: Flags, settings: ProjectSettings) -> WindowMode:
    if flags.windowed:
        return WindowMode.WINDOWED
    if flags.maximized:
        return WindowMode.MAXIMIZED
    return WindowMode.FULLSCREEN if flags.fullscreen else WindowMode(settings.value(declared.WINDOW_MODE))


def _placement(flags: Flags, settings: ProjectSettings) -> tuple[tuple[int, int] | None, int]:
    """The window's position, or None to centre it, and its screen."""
    if flags.position is not None or flags.screen is not None:
        return flags.position, SCREEN_PRIMARY if flags.screen is None else flags.screen
    kind = settings.value(declared.INITIAL_POSITION_TYPE)
    if kind == _AT_POSITION:
        return settings.value(declared.INITIAL_POSITION), SCREEN_PRIMARY
    return None, settings.value(declared.INITIAL_SCREEN) if kind == _CENTRED_ON_INITIAL_SCREEN else SCREEN_PRIMARY
