"""Layers: the parts of an application, which the frame loop calls in turn."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeVar

from ...core.camera import Camera
from ...core.clocks import FrameTime, Timestep
from ...core.errors import UsageError
from ...core.frame import Frame
from ...core.profiler import Profiler
from ...core.rid import RID
from ...core.settings import ProjectSettings
from ...core.up import Up
from ...servers.display.display_server import DisplayServer

if TYPE_CHECKING:
    from ...core.input_events import Event
    from ...core.polled_input import Input
    from ...servers.rendering.server import RenderingServer
    from ..assets.loader import AssetLoader
    from ..nodes.node import Node
    from ..scene import Scene

L = TypeVar("L", bound="Layer")


class Layer:
    """Override the calls that you need. They come in this order, and all but events go from the bottom up."""

    main: "Application"  # set just before `on_attach`
    _level: "Level | None" = None  # while it is on a stack

    def on_attach(self) -> None:
        """The layer has been pushed: make what it draws."""

    def on_event(self, event: "Event", /) -> bool | None:
        """Return True to keep the event from the layers below."""

    def on_fixed_update(self, timestep: Timestep, /) -> None:
        """Advance a simulation by one step. A frame has none, one or several."""

    def on_update(self, timestep: Timestep, /) -> None:
        """Advance by one frame."""

    def on_render(self) -> None:
        """The frame is about to be drawn. This is left out, as are the next two, while no window can draw."""

    def on_imgui(self) -> None:
        """Make Dear ImGui's calls. This comes only while the ImGui layer is on the stack, from its `on_render`."""

    def on_post_draw(self) -> None:
        """The frame has been drawn, and `main.capture()` reads it."""

    def on_detach(self) -> None:
        """The layer has been popped, or the application is closing: free what it made. The servers still work."""


class Level(IntEnum):
    """The bands of the layer stack, from the bottom up."""

    BACKDROP = 0  # the viewers of `show_scene`, which get only the input that a user's layers leave
    LAYER = 1
    OVERLAY = 2


class LayerStack:
    """Iterates from the bottom up, or reversed. A loop skips what is popped meanwhile, and misses what is pushed."""

    def __init__(self, main: "Application") -> None:
        self._main = main
        self._layers: tuple[Layer, ...] = ()

    def __len__(self) -> int:
        return len(self._layers)

    def __contains__(self, layer: object) -> bool:
        return any(layer is own for own in self._layers)  # layers that are dataclasses may be equal

    def __iter__(self) -> Iterator[Layer]:
        return (layer for layer in self._layers if layer._level is not None)

    def __reversed__(self) -> Iterator[Layer]:
        return (layer for layer in reversed(self._layers) if layer._level is not None)

    def push(self, layer: L, level: Level) -> L:
        """Put a layer on top of those of its level. If its `on_attach` raises, it is not kept."""
        if not isinstance(layer, Layer):
            raise UsageError(f"Cannot push {layer!r}. Pass an instance of a subclass of vitrail.Layer.")
        if layer._level is not None:
            raise UsageError(f"Cannot push this {type(layer).__name__} twice. Pop it first, or make another.")
        layer.main, layer._level = self._main, level
        self._layers = tuple(sorted((*self._layers, layer), key=lambda each: each._level or 0))
        try:
            layer.on_attach()
        except BaseException:
            self._remove(layer)
            raise
        return layer

    def pop(self, layer: Layer) -> None:
        if layer not in self:
            raise UsageError(f"Cannot pop {layer!r}: it is not on the stack. Pass a layer that was pushed.")
        self._remove(layer)
        layer.on_detach()

    def clear(self) -> None:
        """Pop from the top down. A layer that raises does not keep the others from being detached."""
        with ExitStack() as rest:
            rest.callback(lambda: self._layers and self.clear())  # those that an `on_detach` has pushed
            for layer in self._layers:
                rest.callback(lambda layer=layer: layer in self and self.pop(layer))

    def _remove(self, layer: Layer) -> None:
        self._layers = tuple(other for other in self._layers if other is not layer)
        layer._level = None


class Application(Protocol):
    """What a layer sees of `Main`, where each of these is described."""

    settings: ProjectSettings
    display_server: DisplayServer
    rendering_server: "RenderingServer"
    user_args: tuple[str, ...]
    viewport: RID
    camera: RID
    scenario: RID
    time: FrameTime
    profiler: Profiler
    frame_count: int
    layers: LayerStack

    @cached_property
    def input(self) -> "Input": ...

    def push_layer(self, layer: L) -> L: ...

    def push_overlay(self, layer: L) -> L: ...

    def pop_layer(self, layer: Layer) -> None: ...

    def pop_overlay(self, layer: Layer) -> None: ...

    def load_scene(self, path: str | os.PathLike[str], strict: bool = False, *, up: Up = "y") -> "Scene": ...

    @property
    def assets(self) -> "AssetLoader": ...

    def create_scene(self, *, up: Up = "y") -> "Scene": ...

    def show_scene(
        self,
        scene: "Scene",
        camera: "Camera | Node | str | None" = None,
        *,
        window_id: int = 0,
        play: bool = True,
        controls: bool = True,
        **look: object,
    ) -> Layer: ...

    @property
    def current_scene(self) -> "Scene | None": ...

    def capture(self) -> Frame: ...

    def quit(self, exit_code: int = 0) -> None: ...
