"""The live picture of a `Main` in a Jupyter notebook, whose frames the kernel's event loop runs."""

import asyncio
import html
import logging
import os
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, cast

from ..core.checks import as_integer
from ..core.errors import UsageError
from .main import Main

if TYPE_CHECKING:
    from ..platform.stream.server import StreamDisplayServer

log = logging.getLogger("vitrail")

_RESTING_PERIOD = 0.25  # seconds between the frames of a still picture, which find out whether it has changed


class NotebookView:
    """Shows a model file, or a `Main` that has the stream display, as a cell's output.

    Frames run between cells, on the kernel's own thread, so a cell may change `main` and its scenes freely.
    """

    def __init__(self, source: str | os.PathLike[str] | Main | None = None, *, height: int = 480) -> None:
        self._height = as_integer(height, "The view's height", 1, 4096)
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            raise UsageError(
                "A NotebookView needs the running event loop of a Jupyter kernel. "
                "Elsewhere, use --display-driver stream and main.run()."
            ) from None
        with ExitStack() as undo:
            if isinstance(source, Main):
                self.main = _checked(source)
            else:
                self.main = undo.enter_context(Main.setup(["--display-driver", "stream"]))
                if source is not None:
                    self.main.show_scene(self.main.load_scene(source))
            undo.pop_all()
        self._server = cast("StreamDisplayServer", self.main.display_server)
        self._server.window_set_vsync_mode("disabled")  # its wait would hold up the kernel
        name = f"vitrail frames {id(self.main)}"
        if not any(task.get_name() == name for task in asyncio.all_tasks()):  # a Main may be shown in several cells
            self._frames = loop.create_task(self._run_frames(), name=name)

    def close(self) -> None:
        """Close the `Main`, and with it the stream."""
        self.main.close()

    def _repr_html_(self) -> str:
        return (
            f'<iframe src="{html.escape(self._server.url)}" title="Vitrail" allow="clipboard-write" '
            f'style="width: 100%; height: {self._height}px; border: 0"></iframe>'
        )

    async def _run_frames(self) -> None:
        main, server = self.main, self._server
        period, next_look = 1 / server.screen_get_refresh_rate(), 0.0
        while server.windows:  # until the Main closes
            start = time.perf_counter()
            if server.get_viewer_count() and (start >= next_look or not server.is_at_rest()):
                try:
                    if not main.iteration(wait=False):
                        return self.close()
                except Exception:
                    log.exception("A frame failed, so the view has stopped. Show its Main in a new NotebookView.")
                    return
                next_look = time.perf_counter() + _RESTING_PERIOD
            # Never 0: after slow frames, too, the kernel has to get its turn.
            await asyncio.sleep(max(start + period - time.perf_counter(), main.time.until_next_frame, 0.001))


def _checked(main: Main) -> Main:
    main._require_open()
    if main.startup.display_driver != "stream":
        raise UsageError(
            f"A NotebookView cannot show a Main on the display server {main.startup.display_driver!r}. "
            'Start it with Main.setup(["--display-driver", "stream"]).'
        )
    return main
