"""`Main`: starts the servers, runs the frame loop, and closes everything in order."""

import logging
import os
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, Self

from ..core.camera import Camera
from ..core.checks import as_bool, as_integer
from ..core.clocks import Clock, FrameTime
from ..core.errors import DeviceError, UsageError
from ..core.frame import Frame
from ..core.guard import guard_of, guarded, refuse_pickling, uninterrupted
from ..core.imports import collector_paused
from ..core.pairs import VULKAN
from ..core.profiler import Profiler
from ..core.rid import RID
from ..core.settings import ProjectSettings, declared
from ..core.up import Up
from ..platform.offscreen.bitmap import BitmapDisplayServer
from ..scene.application.layers import L, Layer, LayerStack, Level
from ..servers.display.display_server import DisplayServer
from ..servers.display.enums import MAIN_WINDOW_ID
from .appearance import apply_appearance
from .config import Config, configure, first_scene, input_map, load_settings
from .console import console
from .flag_layers import editor_for, overlays_for
from .flags import Arguments, FlagError, Flags, parse_flags
from .interrupts import clean_termination
from .lifetime import Lifetime, close_dropped_mains
from .script import find_script, imported_script
from .startup import Startup, walk_plan
from .window_view import WindowView

if TYPE_CHECKING:
    from ..core.input_events import Event
    from ..core.polled_input import Input
    from ..scene.assets.loader import AssetLoader
    from ..scene.nodes.node import Node
    from ..scene.scene import Scene
    from ..servers.rendering.server import RenderingServer

log = logging.getLogger("vitrail")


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
    time: FrameTime
    profiler: Profiler
    frame_count: int  # iterations finished
    layers: LayerStack

    @classmethod
    def setup(
        cls, args: Arguments = (), *, settings: Mapping[str, object] | None = None, clock: Clock | None = None
    ) -> Self:
        """Start with the command line's flags. They beat `settings`, which beat the project that `--path` names."""
        flags = parse_flags(args)
        if clock is not None and not all(callable(getattr(clock, name, None)) for name in ("perf_counter", "sleep")):
            raise UsageError(f"clock is {clock!r}. Pass an object with the time module's perf_counter and sleep.")
        close_dropped_mains()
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
        script = find_script(flags, settings)
        script_setup = None if script is None else undo.enter_context(imported_script(*script))
        config = configure(flags, settings)
        if flags.info:
            from .info import print_info

            print_info(config)
            raise SystemExit(0)  # as after --help
        if flags.screenshot is not None:
            from ..core.image_files import check_image_path

            check_image_path(flags.screenshot)
        overlays, editor = overlays_for(flags), editor_for(flags)
        scene = first_scene(flags, settings)
        print_header = not flags.no_header and settings.value(declared.PRINT_HEADER)

        main = cls(config, undo, clock)
        with ExitStack() as on_failure:
            on_failure.callback(main.close)
            if print_header:
                log.info("%s", main.startup)
            apply_appearance(main.display_server, settings)
            if editor is not None:  # before the scene, whose warnings belong in its console
                main.push_layer(editor)
            if scene is not None:
                if flags.hot_reload:
                    first = main.assets.load(scene, up=flags.up).wait_for_loaded()
                else:
                    first = main.load_scene(scene, up=flags.up)
                main.show_scene(first, play=editor is None)
            elif flags.up != "y" and editor is None:
                raise FlagError("--up tells what is up in a model. Name one, or pass up= to create_scene.")
            if script_setup is not None:
                script_setup(main)
            elif scene is None and editor is None and default_content is not None:
                default_content(main)
            for overlay in overlays:
                main.push_overlay(overlay)
            on_failure.pop_all()
        return main

    def __init__(self, config: Config, undo: ExitStack, clock: Clock | None) -> None:
        """Use `setup`. If this succeeds, it takes over what is on `undo`."""
        self._signals = undo.enter_context(ExitStack())  # ends last, so that a second signal cannot cut closing short
        backend, self.startup = walk_plan(config)
        undo.callback(backend.close)
        self.settings, self.user_args = config.settings, config.flags.user_args
        self.display_server, self.rendering_server = backend.display_server, backend.rendering_server
        self.display_server.on_started()
        self._actions, self.time, self.frame_count = config.actions, FrameTime(config.pacing, clock), 0
        self.profiler = backend.device.profiler
        self.layers = LayerStack(self)
        self._flags, self._roots = config.flags, config.roots
        self._exit_code: int | None = None
        self._on_quit: Callable[[], None] = lambda: None  # wakes another event loop, which draws only on demand
        self._screenshot = config.flags.screenshot
        self._process_id, self._thread = os.getpid(), threading.current_thread()
        self._assets: AssetLoader | None = None
        self._in_frame = self._main_window_drawn = self._has_scenes = self._ends_cleanly = self._closed = False

        view = WindowView(self.rendering_server, MAIN_WINDOW_ID, self.display_server.window_get_size())
        self.viewport, self.camera, self.scenario = view.viewport, view.camera, view.scenario
        self._views = {MAIN_WINDOW_ID: view}
        undo.callback(self._free_own)
        undo.callback(self.layers.clear)

        display, self._guard = self.display_server, guard_of(self.rendering_server)
        self._guard.owner = self
        presents = display.main_thread_only and not isinstance(display, BitmapDisplayServer)
        if presents and self.startup.rendering_driver != VULKAN and not config.render_thread:
            self._guard.only_thread = threading.get_ident()
        # The collector might close a movie's file before it is finished, so a Main that records lasts until exit.
        kept = self if config.flags.write_movie else (backend.device, display)
        self._lifetime = Lifetime(self.close, kept, any_thread=not display.main_thread_only)
        undo.callback(self._lifetime.end)
        self._undo = undo.pop_all()

    @cached_property
    def input(self) -> "Input":
        """What is held and what was just pressed, as of this frame."""
        from ..core.polled_input import Input

        return Input(self._actions or input_map(ProjectSettings()))

    # Scenes

    def load_scene(
        self,
        path: str | os.PathLike[str],
        strict: bool = False,
        *,
        root: str | os.PathLike[str] | None = None,
        scene: int | str | None = None,
        up: Up = "y",
    ) -> "Scene":
        """Read a model into a scenario of its own. It lives until its `free`, or until this `Main` closes.

        With `strict` a missing texture raises, instead of being magenta. The file may refer to its own folders and
        the project, or else to all that is inside `root`. `scene` picks one of its several scenes. `up` is as in
        `create_scene`: pass "z" for a model whose coordinates have Z up.
        """
        return self._scene_class().load(
            self.rendering_server, path, strict=strict, root=root, scene=scene, roots=self._roots, up=up
        )

    def create_scene(self, *, up: Up = "y") -> "Scene":
        """An empty scene, to which meshes, lights and files can be added.

        `up` is "y", "z", or OpenCV's "-y". It turns the sky, the default camera and the orbit, and no coordinates.
        """
        return self._scene_class()(self.rendering_server, self._roots, up)

    @property
    def assets(self) -> "AssetLoader":
        """Loads models, textures and files of your own in the background."""
        self._require_open()
        if self._assets is None:
            from ..scene.assets.builtin import builtin_formats
            from ..scene.assets.loader import AssetLoader

            threads = self.settings.value(declared.LOADER_THREADS)
            self._assets = AssetLoader(
                builtin_formats(self.rendering_server, self._roots), threads, self._thread, self._roots
            )
            self._assets.hot_reload, self._has_scenes = self._flags.hot_reload, True
        return self._assets

    @guarded
    def show_scene(
        self,
        scene: "Scene",
        camera: "Camera | Node | str | None" = None,
        *,
        window_id: int = 0,
        play: bool = True,
        controls: bool = True,
        **look: object,
    ) -> Layer:
        """Show a scene in a window, in place of what was there. With `controls`, a drag orbits and the wheel zooms.

        Without a camera it is framed. A node with a camera, or its name, is followed instead. With `play` the window
        advances the scene's players, and loops its first animation until you use one. `look` is the keywords of
        `Scene.set_environment`; a scene that has no look yet is lit by the studio, before the clear colour.
        Returns the layer that does this, which lies below all that you push.
        """
        from .viewer import Viewer

        if not isinstance(scene, self._scene_class()) or scene.freed or scene.server is not self.rendering_server:
            raise UsageError(f"Cannot show {scene!r}. Pass a live scene from this Main's load_scene or create_scene.")
        if not isinstance(camera, Camera | None):
            camera = scene._camera_node(camera)
        play, controls = as_bool(play, "play"), as_bool(controls, "controls")
        size = self.display_server.window_get_size(window_id)  # refuses an unknown window, before anything changes
        if look or not scene.has_environment:
            scene._light_for_window(look)
        if window_id not in self._views:
            self._views[window_id] = WindowView(self.rendering_server, window_id, size)
        view = self._views[window_id]
        if view.viewer is not None:
            self.layers.pop(view.viewer)
        viewer = Viewer(view, scene, camera, play=play, controls=controls)
        return self.layers.push(viewer, Level.BACKDROP)

    @property
    def current_scene(self) -> "Scene | None":
        """The scene that the main window shows."""
        viewer = self._views[MAIN_WINDOW_ID].viewer
        return None if viewer is None or viewer.scene.freed else viewer.scene

    # Layers. They may be pushed and popped at any time, and are attached and detached at once.

    def push_layer(self, layer: L) -> L:
        """Put a layer above the other layers, and below the overlays."""
        self._require_open()
        return self.layers.push(layer, Level.LAYER)

    def push_overlay(self, layer: L) -> L:
        """Put a layer on top, where it stays above every ordinary layer: first with events, and last to draw."""
        self._require_open()
        return self.layers.push(layer, Level.OVERLAY)

    def pop_layer(self, layer: Layer) -> None:
        """Take a layer or an overlay off the stack, wherever it lies."""
        self.layers.pop(layer)

    pop_overlay = pop_layer

    # The frame loop

    def iteration(self, *, wait: bool = True) -> bool:
        """One frame: take events, advance, draw, and rest until the next is due. False once it is time to quit.

        Another event loop passes `wait=False`, and calls again after `time.until_next_frame` seconds.
        """
        wait = as_bool(wait, "wait")
        self._require_open()
        if self._in_frame:
            raise UsageError("Cannot start a frame during a frame. Return from the layer's call, and the loop goes on.")
        # Another event loop may sleep where no handler in Python gets to run, so it keeps its signals if it can.
        if not self._ends_cleanly and (wait or self._flags.write_movie):
            self._signals.enter_context(clean_termination())
            self._ends_cleanly = True
        can_draw = uninterrupted(self._frame)
        if self._exit_code is None and self.frame_count == self._flags.quit_after:
            self.quit()
        if self._exit_code is not None:
            self._save_screenshot()
            return False
        if self.time._end_frame(idle=not can_draw, wait=wait) and self._flags.print_fps:
            log.info("%.1f FPS (%.2f ms a frame)", self.time.fps, 1e3 / self.time.fps)
        return True

    def run(self) -> int:
        """Iterate until `quit`, `--quit-after` or the main window's close button. Return the exit code."""
        self._require_open()
        while self._exit_code is None:
            self.iteration()
        self._save_screenshot()  # if `quit` came between frames
        return self._exit_code

    def quit(self, exit_code: int = 0) -> None:
        """End the loop, once the present frame is finished. Everything stays usable until `close`."""
        self._exit_code = as_integer(exit_code, "The exit code", 0, 255)
        self._on_quit()

    @guarded
    def capture(self) -> Frame:
        """The main window's picture of the last frame, pixel for pixel.

        If that frame drew none, or one whose traced light was not finished, it is drawn now.
        """
        self._require_open()
        server = self.rendering_server
        viewport = server.viewport_find_from_screen_attachment(MAIN_WINDOW_ID)
        if viewport is not None and self._main_window_drawn and not server.viewport_is_refining(viewport):
            return server.viewport_get_frame(viewport)
        return server.viewport_render(viewport or self.viewport)

    # Closing

    def close(self) -> None:
        """Detach the layers, then free the scenes, the servers and the windows.

        A second call does nothing, nor does a forked child's.
        """
        if os.getpid() != self._process_id:
            return
        if self._in_frame:
            raise UsageError("Cannot close a Main during its frame. Call quit(), and close it after the loop.")
        uninterrupted(self._close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        refuse_pickling()

    def _require_open(self) -> None:
        if self._closed:
            raise UsageError("This Main is closed. Use it inside its `with` block, or call Main.setup again.")
        if os.getpid() != self._process_id:
            raise UsageError("This Main belongs to the process that made it. Call Main.setup in the child process.")

    def _scene_class(self) -> type["Scene"]:
        with collector_paused():
            from ..scene.scene import Scene

        self._require_open()
        self._has_scenes = True
        return Scene

    def _frame(self) -> bool:
        """Tell whether any window could be drawn."""
        self._in_frame = True
        try:
            with self.profiler.frame():
                self._process_events()
                with self.profiler.scope("update"):
                    self._update()
                can_draw = self.display_server.can_any_window_draw()
                self._draw(presenting=can_draw and not self._flags.disable_render_loop)
        except DeviceError:
            self.display_server.poll_events()
            if not any(window.lost for window in self.display_server.windows.values()):
                raise
            can_draw = False  # a window went while it was being drawn, and the next frame closes it
        finally:
            self._in_frame = False
        self.frame_count += 1
        return can_draw

    def _close(self) -> None:
        try:
            self._undo.close()
        finally:
            self._closed = True

    def _process_events(self) -> None:
        self.input._begin_frame()
        events = self.display_server.process_events()
        self.input._release_if_closed(self.display_server.get_window_list())
        for event in events:
            self.input._feed(event)
            if event.window_id in self.display_server.get_window_list():  # an earlier event may have closed it
                self._dispatch(event)

    def _dispatch(self, event: "Event") -> None:
        from ..core.input_events import WindowEvent, WindowNotification

        if lost := self.display_server.windows[event.window_id].lost:
            with suppress(DeviceError):  # the render thread may still have had a frame for it
                self.rendering_server.force_sync()
        if any(layer.on_event(event) for layer in reversed(self.layers)) and not lost:
            return
        if isinstance(event, WindowNotification) and event.what is WindowEvent.CLOSE_REQUEST:
            if event.window_id == MAIN_WINDOW_ID:
                self.quit(self._exit_code or 0)
            elif event.window_id in self.display_server.get_window_list():
                self.display_server.delete_sub_window(event.window_id)

    def _update(self) -> None:
        self._drop_closed_views()
        if self._assets is not None:
            self._assets.poll()
        delta, steps, step = self.time._begin_frame()
        self.rendering_server.set_shader_time(self.time.elapsed)
        for _ in range(steps):
            self.input._begin_step()
            for layer in self.layers:
                layer.on_fixed_update(step)
        self.input._end_steps()
        for layer in self.layers:
            layer.on_update(delta)

    def _drop_closed_views(self) -> None:
        for window_id in self._views.keys() - self.display_server.get_window_list():
            view = self._views.pop(window_id)
            if view.viewer is not None:
                self.layers.pop(view.viewer)
            view.free()

    def _draw(self, *, presenting: bool) -> None:
        """A frame that goes into a file is prepared even if no window gets it; `capture` then draws it."""
        self._main_window_drawn = self._main_window_drawn and presenting
        if presenting or self._screenshot or self._flags.write_movie:
            for layer in self.layers:
                layer.on_render()
            if presenting:
                self.rendering_server.force_draw()
                self._main_window_drawn = self.display_server.window_can_draw(MAIN_WINDOW_ID)
            else:
                self.rendering_server.skip_draw()
            for layer in self.layers:
                layer.on_post_draw()
        else:
            self.rendering_server.skip_draw()

    def _save_screenshot(self) -> None:
        path, self._screenshot = self._screenshot, None
        if path is not None:
            from ..core.image_files import save_image

            save_image(path, self.capture().color)
            log.info("Saved %s.", path)

    def _free_own(self) -> None:
        if self._assets is not None:
            self._assets.close()
        for view in self._views.values():
            view.free()
        if self._has_scenes:
            from ..scene.scene import free_scenes

            free_scenes(self.rendering_server)
