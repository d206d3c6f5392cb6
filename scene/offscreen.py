"""Drawing scenes into arrays."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from ..core.arrays import Array, Ints
from ..core.camera import Camera
from ..core.camera_poses import CameraPoses
from ..core.errors import UsageError
from ..core.frame import Frame, as_picture_size
from ..core.rid import RID, RIDArray
from ..servers.rendering.server import RenderingServer
from .rids import free_living

if TYPE_CHECKING:
    from ..core.labels import Labels
    from ..servers.rendering.world.snapshots import Snapshot

DEFAULT_SIZE = (640, 480)


def picture_size(size: object, cameras: object) -> tuple[int, int]:
    if size is not None:
        return as_picture_size(size)
    lens = cameras.lens if isinstance(cameras, CameraPoses) else cameras
    lenses = lens if isinstance(lens, list | tuple) else [lens]
    own = sorted({lens.size for lens in lenses if isinstance(lens, Camera) and lens.size})
    if len(own) > 1:
        raise UsageError(
            f"The cameras are calibrated for different sizes, such as {own[0]} and {own[1]}. "
            "Render each size by itself, or pass a size to scale them all to."
        )
    return as_picture_size(own[0] if own else DEFAULT_SIZE)


Progress = Callable[[float], object] | bool


class Sampling(NamedTuple):
    """The keywords of `Scene.render` for traced light."""

    samples: int = 0
    seed: int = 0
    denoise: bool = True
    progress: Progress = False


class OffscreenViewport:
    """The viewport that all the scenes of a server render through. It is made at its first use."""

    def __init__(self, server: RenderingServer) -> None:
        self._server = server
        self._viewport: RID | None = None

    def draw(
        self,
        scenario: RID | RIDArray,
        cameras: Camera | Sequence[Camera],
        size: tuple[int, int],
        msaa: int,
        outputs: Sequence[str],
        out: Mapping[str, Array] | None,
        flow_to: "Snapshot | None" = None,
        sampling: Sampling = Sampling(),  # noqa: B008 - a tuple
    ) -> Frame:
        """There is one scenario for all cameras, or one for each."""
        server = self._server
        scenario, each = (scenario, None) if isinstance(scenario, RID) else (RID(scenario[0]), scenario)
        viewport = self._showing(scenario)
        server.viewport_set_msaa_3d(viewport, msaa)
        samples, seed, denoise, progress = sampling
        with ExitStack() as shown:
            if progress is True and isinstance(samples, Integral) and samples:
                from ..core.progress_line import ProgressLine

                progress = line = ProgressLine()
                shown.callback(line.erase)
            report = None if isinstance(progress, bool) else progress
            server.viewport_set_samples(viewport, samples, seed=seed, denoise=denoise, progress=report)
            return server.viewport_render(
                viewport, cameras, scenarios=each, size=size, outputs=outputs, out=out, flow_to=flow_to
            )

    def annotate(
        self, scenario: RID, groups: tuple[RIDArray, Ints, int], camera: Camera, size: tuple[int, int], margin: float
    ) -> "Labels":
        viewport, (instances, numbers, count) = self._showing(scenario), groups
        return self._server.viewport_annotate(
            viewport, instances, numbers, count=count, camera=camera, size=size, margin=margin
        )

    def free(self) -> None:
        free_living(self._server, [self._viewport or 0])
        self._viewport = None

    def _showing(self, scenario: RID) -> RID:
        self._viewport = viewport = self._viewport or self._server.viewport_create()
        self._server.viewport_set_scenario(viewport, scenario)
        return viewport
