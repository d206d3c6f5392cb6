"""The stacks of a painter, whose tops make up the state that it draws with."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from ....core.checks import as_choice, as_floats
from ....core.errors import UsageError
from .drawing import BLENDS, Drawing, State
from .transforms import IDENTITY, MOST_COMPOSED, Affine, Camera2D, as_affine, as_camera, compose
from .values import as_color, as_numbers

Blending = Literal["mix", "add", "multiply"]
Filtering = Literal["linear", "nearest"]
FILTERS = ("linear", "nearest")
MAX_CLIPS = 32  # within each other


class Pushed:
    """As a `with` block, it pops at the end."""

    def __init__(self, owner: "States", stack: str) -> None:
        self._owner, self._stack = owner, stack

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        if self._owner._open_drawing is not None:
            self._owner._pop(self._stack)


class States:
    _open_drawing: Drawing | None = None

    def _start(self, size: tuple[float, float] | None, filter: Filtering) -> None:
        self._open_drawing, self._size = Drawing(), size
        self._state = State(nearest=filter == "nearest")
        self._stacks: dict[str, list[dict[str, object]]] = {}  # what each push covered

    @property
    def _drawing(self) -> Drawing:
        if self._open_drawing is None:
            raise UsageError("Cannot draw outside begin and end. Make the call inside `with painter.begin(target):`.")
        return self._open_drawing

    @property
    def size(self) -> tuple[float, float]:
        """The target's width and height, in the units that are drawn in before any transform."""
        if self._drawing and self._size is None:
            raise UsageError("A canvas item has no size, nor has a viewport before viewport_set_size.")
        assert self._size
        return self._size

    def push_transform(self, transform: ArrayLike) -> Pushed:
        """Draw within a (3, 3) or (2, 3) matrix, such as `transform_2d` makes."""
        return self._push_transform(as_affine(transform))

    def push_camera(self, camera: Camera2D) -> Pushed:
        """Draw in the world that a camera sees. `pop_transform` ends it."""
        return self._push_transform(as_affine(as_camera(camera).transform(self.size)))

    def push_anchor(self, point: ArrayLike) -> Pushed:
        """Move the origin to where the viewport's 3D camera sees a point. `pop_transform` ends it.

        Transforms pushed before do not apply meanwhile, and nothing is drawn if the point is behind the camera.
        """
        anchor = tuple(as_floats(point, (3,), "point", scalar=np.float64).tolist())
        return self._push("transform", transform=IDENTITY, anchor=anchor)

    def push_clip(self, rect: ArrayLike) -> Pushed:
        """Draw only inside a rectangle, which the present transform places, and inside the clips pushed before."""
        clips, (x, y, width, height) = self._drawing.clips, as_numbers(rect, 4, "rect")
        if len(self._stacks.get("clip", ())) == MAX_CLIPS:
            raise UsageError(f"Cannot nest more than {MAX_CLIPS} clips. Call pop_clip after each push_clip.")
        square = max(width, 0), 0, x, 0, max(height, 0), y
        clips.append((compose(self._state.transform, square), self._state.anchor, self._state.clip))
        return self._push("clip", clip=len(clips) - 1)

    def push_tint(self, color: ArrayLike) -> Pushed:
        """Multiply every colour by this one, and by the tints pushed before."""
        tints = zip(self._current.tint, as_color(color), strict=True)
        return self._push("tint", tint=tuple(outer * inner for outer, inner in tints))

    def push_blend(self, mode: Blending) -> Pushed:
        return self._push("blend", blend=BLENDS.index(as_choice(mode, BLENDS, "The blend mode")))

    def push_filter(self, mode: Filtering) -> Pushed:
        return self._push("filter", nearest=as_choice(mode, FILTERS, "The filter") == "nearest")

    def pop_transform(self) -> None:
        self._pop("transform")

    def pop_clip(self) -> None:
        self._pop("clip")

    def pop_tint(self) -> None:
        self._pop("tint")

    def pop_blend(self) -> None:
        self._pop("blend")

    def pop_filter(self) -> None:
        self._pop("filter")

    @property
    def _current(self) -> State:
        return self._drawing and self._state

    def _push_transform(self, transform: Affine) -> Pushed:
        state = self._current
        product = compose(state.transform, transform)
        if (largest := max(map(abs, product))) > MOST_COMPOSED:
            raise UsageError(
                f"With the transforms pushed before, this one scales or moves by {largest:.3g}, and the limit is "
                f"{MOST_COMPOSED:g}. Call pop_transform after each push, or use smaller scales."
            )
        return self._push("transform", transform=product, anchor=state.anchor)

    def _push(self, stack: str, **fields: object) -> Pushed:
        state = self._current
        self._stacks.setdefault(stack, []).append({name: getattr(state, name) for name in fields})
        self._state = state._replace(**fields)
        return Pushed(self, stack)

    def _pop(self, stack: str) -> None:
        state = self._current
        if not self._stacks.get(stack):
            raise UsageError(f"Cannot pop the {stack}: none is pushed. Match each pop_{stack} with one push.")
        self._state = state._replace(**self._stacks[stack].pop())
