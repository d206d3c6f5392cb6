"""What `Main` puts in a window."""

import logging
from collections.abc import Callable
from itertools import compress
from typing import TYPE_CHECKING

from ..core.rid import RID
from ..servers.display.enums import MAIN_WINDOW_ID

if TYPE_CHECKING:
    from ..servers.rendering.server import RenderingServer
    from .viewer import Viewer


class WindowView:
    """A viewport with a camera and an empty scenario, so that it shows the clear colour until it is given more."""

    def __init__(self, server: "RenderingServer", window_id: int, size: tuple[int, int]) -> None:
        self._server, self.window_id = server, window_id
        self.viewport: RID = server.viewport_create()
        self.camera: RID = server.camera_create()
        self.scenario: RID = server.scenario_create()
        self.viewer: Viewer | None = None
        try:
            server.viewport_set_size(self.viewport, max(size[0], 1), max(size[1], 1))
            server.viewport_set_msaa_3d(self.viewport, server.options.msaa)
            server.viewport_set_use_debanding(self.viewport, server.options.debanding)
            server.viewport_set_scaling_3d_scale(self.viewport, server.options.scaling_3d)
            if server.options.tracing:
                samples, seed, denoise, at_once = server.options.tracing
                server.viewport_set_samples(
                    self.viewport,
                    samples,
                    seed=seed,
                    denoise=denoise,
                    progressive=not at_once,
                    progress=_logged_progress(),
                )
            if window_id == MAIN_WINDOW_ID and server.options.stretch:
                mode, base, aspect, scale, rounding = server.options.stretch
                server.viewport_set_stretch(self.viewport, mode, base, aspect=aspect, scale=scale, scale_mode=rounding)
            self.show(self.scenario)
        except BaseException:
            self.free()
            raise

    def show(self, scenario: RID) -> None:
        """Take the window back, too, from any viewport that a user has attached to it."""
        server = self._server
        server.viewport_set_scenario(self.viewport, scenario)
        server.viewport_attach_camera(self.viewport, self.camera)
        server.viewport_attach_to_screen(self.viewport, self.window_id)
        server.viewport_set_active(self.viewport, True)

    def free(self) -> None:
        rids = [self.viewport, self.camera, self.scenario]  # users see them, and may have freed some
        self._server.free_rids(list(compress(rids, self._server.rids_are_alive(rids))))


def _logged_progress() -> Callable[[float], object] | None:
    """Only where news is printed, so not under `--quiet`."""
    from ..core.progress_line import ProgressLine

    return ProgressLine() if logging.getLogger("vitrail").isEnabledFor(logging.INFO) else None
