"""A picture of a model, in one call."""

import inspect
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..core.camera import Camera
from ..core.checks import require_keywords
from ..core.up import Up
from .flags import driver_flags
from .main import Main

if TYPE_CHECKING:
    from ..core.frame import Frame


def render(
    path: str | os.PathLike[str],
    camera: Camera | Sequence[Camera] | None = None,
    *,
    rendering_driver: str | None = None,
    rendering_method: str | None = None,
    strict: bool = False,
    root: str | os.PathLike[str] | None = None,
    up: Up = "y",
    **options: object,
) -> "Frame":
    """Draw a model file, headless, framed and lit. `options` are the keywords of `Scene.render`.

    `strict`, `root` and `up` are those of `Main.load_scene`. Each call starts a renderer and closes it again:
    for many pictures, keep a `Main` open instead.
    """
    from ..scene.scene import Scene

    require_keywords(options, list(inspect.signature(Scene.render).parameters)[2:], "render")
    with Main.setup(["--headless", *driver_flags(rendering_driver, rendering_method)]) as main:
        return main.load_scene(path, strict, root=root, up=up).render(camera, **options)  # pyright: ignore[reportArgumentType]
