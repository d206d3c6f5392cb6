"""A scene's sky, background and tone mapper."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, cast

from numpy.typing import ArrayLike

from ...core.errors import UsageError
from ...core.rid import RID
from ...core.up import Up
from ...servers.rendering.server import RenderingServer, companion
from ..rids import free_living
from .backgrounds import Background, as_background
from .cache import SkyCache

Tonemap = Literal["linear", "reinhard", "aces", "agx", "neutral"]


class EnvironmentSettings(NamedTuple):
    """The keywords of `Scene.set_environment`, with the sky as its RID. The defaults are a new environment's."""

    environment: RID | None = None
    background: Background = "clear_color"
    tonemap: Tonemap = "linear"
    exposure: float = 1.0
    shadows: bool = False
    environment_rotation: float = 0.0
    environment_strength: float = 1.0


_PLAIN = (str, int, float, tuple, type(None))
_RENDER_DEFAULTS = {**EnvironmentSettings()._asdict(), "environment": "studio"}
_RENDER_DEFAULTS |= {"background": "transparent", "tonemap": "neutral"}


class SceneEnvironment:
    """An environment on the server, with lasting settings that a single render may override."""

    def __init__(self, server: RenderingServer, cast_shadows: Callable[[bool], None]) -> None:
        self.rid = server.environment_create()
        self.own_sky: RID | None = None  # one that came with the scene, and goes with it
        self.lasting: EnvironmentSettings | None = None
        self.applied = EnvironmentSettings()
        self._server, self._skies, self._cast_shadows = server, companion(server, SkyCache), cast_shadows
        self._for_render: Mapping[str, Any] = _RENDER_DEFAULTS
        self._sent: tuple[Sequence[object], object] = (), None  # settings, and the server's values after them

    def set(self, settings: Mapping[str, Any], *, for_window: bool = False) -> None:
        """With `for_window`, the background is by default the clear colour. It stays transparent for renders."""
        window_only = {"background": "clear_color"} if for_window and "background" not in settings else {}
        self._apply({**_RENDER_DEFAULTS, **window_only, **settings})
        self.lasting, self._for_render = self.applied, self.applied._asdict()
        self._for_render |= {name: _RENDER_DEFAULTS[name] for name in window_only}
        self._skies.in_use[self] = self.lasting.environment

    @contextmanager
    def overridden(self, settings: Mapping[str, Any]) -> Iterator[None]:
        is_as_set = self.applied is self.lasting and self._for_render["background"] is self.applied.background
        if is_as_set and not settings and self._sent[1] is self._server.environment_get(self.rid):
            yield
            return
        sky = {} if self.lasting is None else {"environment": self._living(self.lasting).environment}
        self._apply({**self._for_render, **sky, **settings})
        try:
            yield
        finally:
            if self.lasting is None:
                self._skies.in_use[self] = self.applied.environment
            else:
                self._send(lasting := self._living(self.lasting))
                self.applied = lasting

    @contextmanager
    def turned(self, up: Up | None) -> Iterator[None]:
        """With another up meanwhile, if one is given."""
        if up is None:
            yield
            return
        before = self._server.environment_get(self.rid).up
        self._server.environment_set_up(self.rid, up)
        try:
            yield
        finally:
            self._server.environment_set_up(self.rid, before)

    def replace_own_sky(self, sky: RID) -> None:
        """It shows only if the one before it did."""
        before, self.own_sky = self.own_sky, sky
        if self.lasting is not None and self.lasting.environment == before:
            self.applied = self.lasting = self.lasting._replace(environment=sky)
            self._send(self.lasting)
        free_living(self._server, [before or 0])

    def free(self) -> None:
        self._skies.in_use.pop(self, None)
        free_living(self._server, [self.rid, self.own_sky or 0])

    def _apply(self, keywords: dict[str, Any]) -> None:
        background, sky = as_background(keywords["background"]), self._skies.sky(keywords["environment"])
        settings = EnvironmentSettings(**keywords)._replace(environment=sky, background=background)
        try:
            self._send(settings)
        except UsageError:
            self._send(self._living(self.applied))
            raise
        self.applied = settings

    def _send(self, settings: EnvironmentSettings) -> None:
        sky, background, tonemap, exposure, shadows, rotation, strength = settings
        # Every render comes here, so what the server still has is not checked again. True equals 1, hence the types.
        parts = (sky, strength, rotation, shadows), (background,), (tonemap, exposure)
        parts = [[(type(each), each) if isinstance(each, _PLAIN) else object() for each in part] for part in parts]
        server, (sent, state) = self._server, self._sent
        held = sent if state is server.environment_get(self.rid) else [None] * 3
        if parts[0] != held[0]:
            server.environment_set_sky(self.rid, sky, energy=strength, rotation=rotation, shadows=shadows)
        if parts[1] != held[1]:
            server.environment_set_background(self.rid, cast(ArrayLike, background))  # files are read by now
        if parts[2] != held[2]:
            server.environment_set_tonemap(self.rid, tonemap, exposure=exposure)
        self._sent = parts, server.environment_get(self.rid)
        self._cast_shadows(bool(shadows))

    def _living(self, settings: EnvironmentSettings) -> EnvironmentSettings:
        """Without the sky, if that has been freed."""
        alive = settings.environment is None or self._server.rids_are_alive([settings.environment])[0]
        return settings if alive else settings._replace(environment=None)
