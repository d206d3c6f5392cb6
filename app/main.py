"""`Main`: starts the servers, runs the frame loop, and closes everything in order."""

import atexit
import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Self

from ..core.camera import Camera
from ..core.checks import as_integer
from ..core.errors import UsageError
from ..core.input_events import Event, WindowEvent, WindowNotification
from ..core.rid import RID
from ..core.settings import ProjectSettings, declared
from ..servers.display.display_server import DisplayServer
from ..servers.display.enums import MAIN_WINDOW_ID
from .clock import Clock, FrameClock
from .config import Config, configure, first_scene, load_settings
from .console import console
from .flags import Arguments, Flags, parse_flags
from .script import imported_script
from .startup import Startup, walk_plan
from .viewer import Viewer, WindowView

if TYPE_CHECKING:
    from ..scene.scene import Scene
    from ..servers.rendering.server import RenderingServer

log = logging.getLogger("vitrail")

ProcessCallback = Callable[[float], object]


class Main:
    """A display server and a rendering server, at work. Make one with `Main.setup`; a process may have several."""

    settings: ProjectSettings
    startup: Startup
    display_server: DisplayServer
    rendering_server: "RenderingServer"
    user_args: tuple[str, ...]  # what followed `--`
    viewport: RID  # of the main window
    camera: RID  # of that viewport
    scenario: RID  # what that viewport shows while it shows no scene; empty at first
    frame_count: int  # iterations so far
    auto_accept_quit: bool  # whether a window's close button quits, or closes a sub-window

    @classmethod
    def setup(
        cls, args: Arguments = (), *, settings: Mapping[str, object] | None = None, clock: Clock | None = None
    ) -> Self:
        """Start with the command line's flags. They beat `settings`, which beat the project that `--path` names."""
        flags = parse_flags(args)
        with ExitStack() as undo:
            undo.enter_context(console(flags, command=False))
            return cls._launch(flags, undo, overrides=settings, clock=clock)

    @classmethod
    def _launch(
        cls,
        flags: Flags,
        undo: ExitStack,
        *,
        overrides: Mapping[str, object] | None = None,
        clock: Clock | None = None,
        folder: Path | None = None,
        default_content: Callable[[Self], None] | None = None,
    ) -> Self:
        """Shared with the command, which has a project `folder`, and the demo as its `default_content`."""
        settings = load_settings(flags, overrides, folder)
        script_setup = None if flags.script is None else undo.enter_context(imported_script(flags.script))
        config = configure(flags, settings)
        if flags.info:
            from .info import print_info

            print_info(config)
            raise SystemExit(0)  # as after --help
        if flags.screenshot is not None:
            from ..scene.images import check_image_path

            check_image_path(flags.screenshot)
        scene = first_scene(flags, settings)
        print_header = not flags.no_header and settings.value(declared.PRINT_HEADER)

        main = cls(config, undo, clock)
        with ExitStack() as on_failure:
            on_failure.callback(main.close)
            if print_header:
                log.info("%s", main.startup)
            if scene is not None:
                main.show_scene(main.load_scene(scene))
            if script_setup is not None:
                script_setup(main)
            elif scene is None and default_content is not None:
                default_content(main)
            on_failure.pop_all()
        return main

    def __init__(self, config: Config, undo: ExitStack, clock: Clock | None) -> None:
        """Use `setup`. If this succeeds, it takes over what is on `undo`."""
        backend, self.startup = walk_plan(config)
        undo.callback(backend.close)
        self.settings, self.user_args = config.settings, config.flags.user_args
        self.display_server, self.rendering_server = backend.display_server, backend.rendering_server
        self.frame_count = 0
        self.auto_accept_quit = True
        self._flags = config.flags
        self._clock = FrameClock(config.pacing, clock)
        self._callbacks: list[ProcessCallback] = []
        self._exit_code: int | None = None
        self._screenshot = config.flags.screenshot
        self._process_id = os.getpid()
        self._closed = False

        view = WindowView(self.rendering_server, self.display_server, MAIN_WINDOW_ID)
        self.viewport, self.camera, self.scenario = view.viewport, view.camera, view.scenario
        self._views = {MAIN_WINDOW_ID: view}
        self._has_scenes = False
        undo.callback(self._free_own)
        if threading.current_thread() is threading.main_thread():  # the thread that exit handlers run on
            atexit.register(self.close)
            undo.callback(atexit.unregister, self.close)
        self._undo = undo.pop_all()

    # Scenes

    def load_scene(
        self,
        path: str | os.PathLike[str],
        strict: bool = False,
        *,
        root: str | os.PathLike[str] | None = None,
        scene: int | str | None = None,
    ) -> "Scene":
        """Read a model into a scenario of its own. It lives until its `free`, or until this `Main` closes.

        With `strict` a missing texture raises, instead of being magenta. `root` keeps the file's references inside
        that folder. `scene` picks one of the file's several scenes.
        """
        return self._scene_class().load(self.rendering_server, path, strict=strict, root=root, scene=scene)

    def create_scene(self) -> "Scene":
        """An empty scene, to which meshes, lights and files can be added."""
        return self._scene_class()(self.rendering_server)

    def show_scene(
        self, scene: "Scene", camera: Camera | None = None, *, window_id: int = 0, play: bool = True, **look: object
    ) -> None:
        """Show a scene in a window, in place of what was there. Dragging orbits it, and scrolling zooms.

        Without a camera it is framed. With `play`, its first animation loops. `look` is the keywords of
        `Scene.set_environment`; a scene that has no look yet is lit by the studio, before the clear colour.
        """
        if not isinstance(scene, self._scene_class()) or scene.freed or scene.server is not self.rendering_server:
            raise UsageError(f"Cannot show {scene!r}. Pass a live scene from this Main's load_scene or create_scene.")
        if not isinstance(camera, Camera | None):
            raise UsageError(f"Cannot show a scene through {camera!r}. Pass a Camera, or None to frame the scene.")
        self.display_server.window_get_size(window_id)  # refuses an unknown window, before anything changes
        if look or not scene.has_environment:
            scene.set_environment(**{"background": "clear_color", **look})  # pyright: ignore[reportArgumentType]
        if window_id not in self._views:
            self._views[window_id] = WindowView(self.rendering_server, self.display_server, window_id)
        self._views[window_id].show(
            Viewer(self.rendering_server, scene, camera, 0 if play and scene.animations else None)
        )

    @property
    def current_scene(self) -> "Scene | None":
        """The scene that the main window shows."""
        viewer = self._views[MAIN_WINDOW_ID].viewer
        return None if viewer is None or viewer.scene.freed else viewer.scene

    # The frame loop

    def add_process_callback(self, callback: ProcessCallback) -> None:
        """Call `callback(delta)` before each frame is drawn, with the seconds by which that frame advances."""
        if not callable(callback):
            raise UsageError(f"Cannot call {callback!r} in each frame. Pass a function that takes the time step.")
        self._callbacks.append(callback)

    def remove_process_callback(self, callback: ProcessCallback) -> None:
        if callback not in self._callbacks:
            raise UsageError(f"Cannot remove {callback!r}. Pass a function that add_process_callback was given.")
        self._callbacks.remove(callback)

    def iteration(self) -> bool:
        """One frame: take events, advance, draw, and rest until the next is due. False once it is time to quit."""
        self._require_open()
        delta = self._clock.begin_frame()
        self._process_events()
        for view in self._views.values():
            view.update(delta)
        for callback in tuple(self._callbacks):
            callback(delta)

        drawn = not self._flags.disable_render_loop and self.display_server.can_any_window_draw()
        if drawn:
            self.rendering_server.force_draw()
        self.frame_count += 1
        if self._flags.print_fps and (rate := self._clock.count_frame()):
            log.info("%.1f FPS (%.2f ms a frame)", rate, 1e3 / rate)

        last_frame = self._flags.quit_after or (1 if self._screenshot else 0)
        if self.frame_count == last_frame and self._exit_code is None:
            self.quit()
        if self._exit_code is not None:
            self._save_screenshot(drawn=drawn and self.display_server.window_can_draw(MAIN_WINDOW_ID))
            return False
        self._clock.rest(idle=not drawn)
        return True

    def run(self) -> int:
        """Iterate until `quit`, `--quit-after` or the main window's close button. Return the exit code."""
        self._require_open()
        while self._exit_code is None:
            self.iteration()
        self._save_screenshot(drawn=False)  # if `quit` came between frames
        return self._exit_code

    def quit(self, exit_code: int = 0) -> None:
        """End the loop, once the present frame is finished. Everything stays usable until `close`."""
        self._exit_code = as_integer(exit_code, "The exit code", 0, 255)

    # Closing

    def add_close_callback(self, callback: Callable[[], object]) -> None:
        """Call `callback()` when this closes, while the servers still work. The newest is called first."""
        self._require_open()
        if not callable(callback):
            raise UsageError(f"Cannot call {callback!r} on closing. Pass a function that takes nothing.")
        self._undo.callback(callback)

    def close(self) -> None:
        """Free the scenes, the servers and the windows. A second call does nothing, nor does a forked child's."""
        try:
            if os.getpid() == self._process_id:
                self._undo.close()
        finally:
            self._closed = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _require_open(self) -> None:
        if self._closed:
            raise UsageError("This Main is closed. Use it inside its `with` block, or call Main.setup again.")
        if os.getpid() != self._process_id:
            raise UsageError("This Main belongs to the process that made it. Call Main.setup in the child process.")

    def _scene_class(self) -> type["Scene"]:
        from ..scene.scene import Scene

        self._require_open()
        self._has_scenes = True
        return Scene

    def _process_events(self) -> None:
        for event in self.display_server.process_events():
            if event.window_id in self.display_server.get_window_list():  # a callback may have deleted it
                self._handle(event)
        for window_id in self._views.keys() - self.display_server.get_window_list():
            self._views.pop(window_id).free()

    def _handle(self, event: Event) -> None:
        if isinstance(event, WindowNotification) and event.what is WindowEvent.CLOSE_REQUEST:
            if self.auto_accept_quit and event.window_id != MAIN_WINDOW_ID:
                self.display_server.delete_sub_window(event.window_id)
            elif self.auto_accept_quit and self._exit_code is None:
                self.quit()
        elif event.window_id in self._views:
            self._views[event.window_id].handle(event)

    def _save_screenshot(self, *, drawn: bool) -> None:
        path, self._screenshot = self._screenshot, None
        if path is None:
            return
        from ..scene.images import save_image

        server = self.rendering_server
        viewport = server.viewport_find_from_screen_attachment(MAIN_WINDOW_ID) or self.viewport
        if not drawn:
            self._views[MAIN_WINDOW_ID].update(0.0)
        save_image(path, (server.viewport_get_frame if drawn else server.viewport_render)(viewport).color)
        log.info("Saved %s.", path)

    def _free_own(self) -> None:
        for view in self._views.values():
            view.free()
        if self._has_scenes:
            from ..scene.scene import free_scenes

            free_scenes(self.rendering_server)
