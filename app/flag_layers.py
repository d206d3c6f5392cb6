"""The layers that flags ask for. They are made before start-up, so that a wrong path is refused at once."""

from ..scene.application.layers import Layer
from .flags import Flags


def editor_for(flags: Flags) -> Layer | None:
    if not flags.editor:
        return None
    from ..editor.editor import Editor

    return Editor(up=flags.up)


def overlays_for(flags: Flags) -> list[Layer]:
    overlays: list[Layer] = []
    if flags.gpu_profile or flags.trace is not None:
        from .profiling import ProfileReport

        overlays.append(ProfileReport(table=flags.gpu_profile, trace=flags.trace, warm_up=flags.quit_after != 1))
    if flags.turntable:
        from .viewer import Turntable

        overlays.append(Turntable(flags.turntable_seconds))
    if flags.write_movie is not None and flags.fixed_fps is not None:
        from .movies.recorder import MovieRecorder

        overlays.append(MovieRecorder(flags.write_movie, flags.fixed_fps))
    return overlays
