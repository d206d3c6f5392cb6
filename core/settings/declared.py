"""Every setting that Vitrail obeys, under Godot's key. `scripts/document_settings.py` makes the manual from this."""

from typing import TypeVar

from ..pairs import FORWARD_PLUS, METHODS
from .kinds import Choice, Color, FilePath, Integer, Kind, Number, Numbered, Point, Registered, Setting, Switch, Text

T = TypeVar("T")

BY_KEY: dict[str, Setting[object]] = {}


def _declare(key: str, kind: Kind[T], default: T, help: str) -> Setting[T]:
    setting = Setting(key, kind, default, help)
    BY_KEY[key] = setting
    return setting


_MAX_SIDE = 16384

NAME = _declare("application/config/name", Text(), "", "The project's name, and the title of its window.")
ICON = _declare("application/config/icon", FilePath(), "", "An image file for the windows' icon.")
MAIN_SCRIPT = _declare(
    "application/run/main_script",
    FilePath(),
    "",
    "A Python file, run as by `--script` unless the command line has a model, a script, `--editor` or `--info`.",
)
MAIN_SCENE = _declare(
    "application/run/main_scene",
    FilePath(),
    "",
    "The model shown when the command line names none. A relative or `res://` path starts at the project's folder.",
)
MAX_FPS = _declare("application/run/max_fps", Integer(0, 100_000), 0, "The most frames a second; 0 is no limit.")
FRAME_DELAY_MSEC = _declare(
    "application/run/frame_delay_msec", Integer(0, 100_000), 0, "Milliseconds of sleep after each frame."
)
LOW_PROCESSOR_MODE = _declare(
    "application/run/low_processor_mode", Switch(), False, "Let no frame be shorter than the next setting says."
)
LOW_PROCESSOR_MODE_SLEEP_USEC = _declare(
    "application/run/low_processor_mode_sleep_usec",
    Integer(0, 100_000_000),
    6900,
    "The shortest frame, in microseconds, in low-processor mode and while every window is minimised.",
)
PRINT_HEADER = _declare(
    "application/run/print_header", Switch(), True, "Print the version, the driver and the adapter at start-up."
)

DISPLAY_DRIVER = _declare(
    "display/display_server/driver",
    Registered("the name of a display server"),
    "default",
    "The display server to try first: `x11`, `wayland`, `windows`, `macos`, `stream`, `qt`, `headless` or yours.",
)
CURSOR_IMAGE = _declare(
    "display/mouse_cursor/custom_image", FilePath(), "", "An image file to replace the arrow, of up to 256x256 pixels."
)
CURSOR_HOTSPOT = _declare(
    "display/mouse_cursor/custom_image_hotspot", Point(), (0, 0), "The pixel of that image which points."
)
STREAM_HOST = _declare(
    "display/stream/host", Text(), "127.0.0.1", "The address that the `stream` display listens on, unencrypted."
)
STREAM_PORT = _declare("display/stream/port", Integer(0, 65535), 0, "Its port; 0 takes any free one.")
VIEWPORT_WIDTH = _declare("display/window/size/viewport_width", Integer(1, _MAX_SIDE), 1152, "The window's width.")
VIEWPORT_HEIGHT = _declare("display/window/size/viewport_height", Integer(1, _MAX_SIDE), 648, "The window's height.")
WINDOW_WIDTH_OVERRIDE = _declare(
    "display/window/size/window_width_override", Integer(0, _MAX_SIDE), 0, "If above 0, the window's width instead."
)
WINDOW_HEIGHT_OVERRIDE = _declare(
    "display/window/size/window_height_override", Integer(0, _MAX_SIDE), 0, "If above 0, the window's height instead."
)
WINDOW_MODE = _declare(
    "display/window/size/mode",
    Numbered("windowed", "minimized", "maximized", "fullscreen", "exclusive fullscreen"),
    0,
    "How the window opens.",
)
RESIZABLE = _declare("display/window/size/resizable", Switch(), True, "Let the user resize the window.")
BORDERLESS = _declare("display/window/size/borderless", Switch(), False, "Leave out the title bar and the border.")
ALWAYS_ON_TOP = _declare("display/window/size/always_on_top", Switch(), False, "Keep the window above others.")
INITIAL_POSITION_TYPE = _declare(
    "display/window/size/initial_position_type",
    Numbered(
        "at initial_position",
        "primary screen",
        "primary screen",
        "initial_screen",
        "primary screen",
        "primary screen",
    ),
    1,
    "Where the window opens: at a position, or in the middle of a screen.",
)
INITIAL_POSITION = _declare(
    "display/window/size/initial_position", Point(), (0, 0), "The window's top left corner, for position type 0."
)
INITIAL_SCREEN = _declare(
    "display/window/size/initial_screen", Integer(0, 63), 0, "The window's screen, for position type 3."
)
STRETCH_MODE = _declare(
    "display/window/stretch/mode",
    Choice("disabled", "canvas_items", "viewport", aliases={"2d": "canvas_items"}),
    "disabled",
    "Fit 2D that is designed for the viewport's size to the window: drawn at the window's size, or drawn and enlarged.",
)
STRETCH_ASPECT = _declare(
    "display/window/stretch/aspect",
    Choice("ignore", "keep", "keep_width", "keep_height", "expand"),
    "keep",
    "In a window of another shape: distort, add bars, or let the canvas grow downwards, rightwards or either way.",
)
STRETCH_SCALE = _declare("display/window/stretch/scale", Number(0.1, 100), 1.0, "Enlarge 2D by this much more.")
STRETCH_SCALE_MODE = _declare(
    "display/window/stretch/scale_mode",
    Choice("fractional", "integer"),
    "fractional",
    "With `integer`, stretch only by whole numbers, for pixel art.",
)
VSYNC_MODE = _declare(
    "display/window/vsync/vsync_mode",
    Numbered("disabled", "enabled", "adaptive", "mailbox"),
    1,
    "How frames keep time with the screen. A mode that the driver lacks becomes 1.",
)

PHYSICS_TICKS_PER_SECOND = _declare(
    "physics/common/physics_ticks_per_second", Integer(1, 100_000), 60, "Calls of `on_fixed_update` in a second."
)
MAX_PHYSICS_STEPS_PER_FRAME = _declare(
    "physics/common/max_physics_steps_per_frame",
    Integer(1, 100_000),
    8,
    "The most of those calls in one frame. The rest are dropped, and time slows down.",
)
PHYSICS_JITTER_FIX = _declare(
    "physics/common/physics_jitter_fix",
    Number(0, 100),
    0.5,
    "How many steps the fixed clock may stray from real time, so that like frames get a like number of steps.",
)
PHYSICS_INTERPOLATION = _declare(
    "physics/common/physics_interpolation",
    Switch(),
    False,
    "Your layers draw with the interpolation fraction: turn the jitter fix off, so that it follows real time.",
)

RENDERING_METHOD = _declare(
    "rendering/renderer/rendering_method",
    Choice(*METHODS),
    FORWARD_PLUS,
    "The rendering method. The first two draw with Vulkan, the third with OpenGL.",
)
RENDERING_DEVICE_DRIVER = _declare(
    "rendering/rendering_device/driver",
    Choice("vulkan", "d3d12", "metal"),
    "vulkan",
    "The driver of `forward_plus` and `mobile`. `d3d12` and `metal` fall back to Vulkan, with a warning.",
)
GL_DRIVER = _declare(
    "rendering/gl_compatibility/driver",
    Choice("opengl3", "opengl3_es", "opengl3_angle"),
    "opengl3",
    "The driver of `gl_compatibility`. ANGLE is offered on Windows and macOS.",
)
FALLBACK_TO_OPENGL3 = _declare(
    "rendering/rendering_device/fallback_to_opengl3", Switch(), True, "Allow falling back from Vulkan to OpenGL."
)
FALLBACK_TO_VULKAN = _declare(
    "rendering/rendering_device/fallback_to_vulkan", Switch(), True, "Allow falling back to Vulkan."
)
FALLBACK_TO_GLES = _declare(
    "rendering/gl_compatibility/fallback_to_gles", Switch(), True, "Allow falling back to `opengl3_es`."
)
FALLBACK_TO_ANGLE = _declare(
    "rendering/gl_compatibility/fallback_to_angle", Switch(), True, "Allow falling back to `opengl3_angle`."
)
FALLBACK_TO_NATIVE = _declare(
    "rendering/gl_compatibility/fallback_to_native", Switch(), True, "Allow falling back from ANGLE to `opengl3`."
)
CLEAR_COLOR = _declare(
    "rendering/environment/defaults/default_clear_color",
    Color(),
    (0.3, 0.3, 0.3, 1.0),
    "The background, in sRGB, where no environment sets one.",
)
TRANSPARENT_BACKGROUND = _declare(
    "rendering/viewport/transparent_background", Switch(), False, "Leave that background transparent."
)
MSAA_3D = _declare(
    "rendering/anti_aliasing/quality/msaa_3d",
    Numbered("off", "2x", "4x", "8x"),
    0,
    "Multisampling in the window, lowered to a count that the device has.",
)
USE_DEBANDING = _declare(
    "rendering/anti_aliasing/quality/use_debanding",
    Switch(),
    False,
    "Dither the window's 3D picture, so that slow gradients show no steps.",
)
SCALING_3D = _declare(
    "rendering/scaling_3d/scale",
    Number(0.1, 2),
    1.0,
    "Draw the window's 3D at this share of its width and height, and stretch it. 2D keeps the full size.",
)
CANVAS_TEXTURE_FILTER = _declare(
    "rendering/textures/canvas_textures/default_texture_filter",
    Numbered("nearest", "linear", "linear", "nearest"),
    1,
    "How 2D textures are filtered, unless a painter says otherwise.",
)
ANISOTROPY = _declare(
    "rendering/textures/default_filters/anisotropic_filtering_level",
    Numbered("off", "2x", "4x", "8x", "16x"),
    0,
    "The least anisotropic filtering, which keeps textures sharp at grazing angles.",
)
THREAD_MODEL = _declare(
    "rendering/driver/threads/thread_model",
    Numbered("safe", "safe", "separate"),
    1,
    "With 2, the driver runs on a render thread, while the next frame is updated.",
)
DEPTH_PREPASS = _declare(
    "rendering/driver/depth_prepass/enable",
    Switch(),
    False,
    "In `forward_plus`, draw depth first, so that each pixel is shaded once.",
)
DEVICE_CULLING = _declare(
    "rendering/driver/device_culling",
    Choice("auto", "on", "off"),
    "auto",
    "In `forward_plus`, cull opaque instances in compute shaders. `auto`: on a GPU, where there are many.",
)
RAY_QUERIES = _declare(
    "rendering/driver/ray_queries",
    Choice("auto", "on", "off"),
    "auto",
    "Trace rays with Vulkan's ray queries, if the driver has them. `auto`: on a GPU, where a trial finds them quicker.",
)
DIRECTIONAL_SHADOW_SIZE = _declare(
    "rendering/lights_and_shadows/directional_shadow/size",
    Integer(256, 16384),
    4096,
    "The resolution of a directional light's shadow. Each cascade has up to half this many texels a side.",
)
POSITIONAL_SHADOW_SIZE = _declare(
    "rendering/lights_and_shadows/positional_shadow/atlas_size",
    Integer(0, 16384),
    4096,
    "The resolution of spot and omni lights' shadows. A map has up to a quarter this many texels a side, from 64.",
)
_SHADOW_QUALITY = Numbered("hard", "very low", "low", "medium", "high", "ultra")
DIRECTIONAL_SHADOW_QUALITY = _declare(
    "rendering/lights_and_shadows/directional_shadow/soft_shadow_filter_quality",
    _SHADOW_QUALITY,
    2,
    "How wide a filter softens the shadows of directional lights and skies.",
)
POSITIONAL_SHADOW_QUALITY = _declare(
    "rendering/lights_and_shadows/positional_shadow/soft_shadow_filter_quality",
    _SHADOW_QUALITY,
    2,
    "The same for spot and omni lights.",
)
LOADER_THREADS = _declare(
    "threading/worker_pool/max_threads",
    Integer(-1, 256),
    -1,
    "The most threads that load assets in the background. Below 1, one for each core, from 2 to 8.",
)
