"""The ground: a grid, and the world's axes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...core.checks import UNIT, as_colors, as_number
from ...core.up import FROM_Y_UP, Up
from ...servers.rendering.passes.custom import PassContext, ViewportPass
from .shaders import shader

AXIS_COLORS = np.array([(0.93, 0.33, 0.36), (0.52, 0.80, 0.27), (0.29, 0.56, 0.98)])

_REACH = 12  # times the distance that is looked at
_STEPS = 24  # in which an axis fades


class Grid(ViewportPass):
    """The level plane at height 0, ruled in powers of ten. `distance` is how far away the camera's subject is."""

    up: Up = "y"

    def __init__(self, color: ArrayLike = (0.62, 0.64, 0.68, 0.5), distance: float = 5.0) -> None:
        self.color = tuple(as_colors(color, (), "The grid's color", UNIT).tolist())
        self.distance = distance

    @property
    def distance(self) -> float:
        return self._distance

    @distance.setter
    def distance(self, value: float) -> None:
        self._distance = as_number(value, "The grid's distance", (1e-35, math.inf))

    def draw(self, context: PassContext) -> None:
        x, height, z = context.eye @ (turn := FROM_Y_UP[self.up])
        scale = max(self.distance, abs(height))
        power, fraction = divmod(math.log10(scale / 8), 1)
        spacing = 10**power
        context.fill(
            shader("grid.glsl"),
            color=self.color,
            turn=turn,
            spacing=spacing,
            fine=1 - fraction,
            offset=np.remainder((x, z), 100 * spacing),  # exact however far the origin is
            height=height,
            reach=_REACH * scale,
        )


class Axes(ViewportPass):
    """Two along the ground, fading as the grid does, and a short one that points up."""

    up: Up = "y"

    def __init__(self, distance: float = 5.0) -> None:
        self.distance = distance

    def draw(self, context: PassContext) -> None:
        turn = FROM_Y_UP[self.up]
        axis_colors = abs(turn.T) @ AXIS_COLORS
        eye, marks = context.eye @ turn, np.linspace(-1, 1, 2 * _STEPS + 1)
        reach = _REACH * max(self.distance, abs(eye[1]))
        ends, colors = np.zeros((2, 2 * _STEPS, 2, 3)), np.ones((2, 2 * _STEPS, 4))
        for row, axis in enumerate((0, 2)):
            ends[row, :, :, axis] = eye[axis] + reach * np.column_stack((marks[:-1], marks[1:]))
            colors[row, :, :3] = axis_colors[axis]
        away = np.linalg.norm((ends.mean(axis=2) - eye)[..., ::2], axis=-1) / reach
        colors[..., 3] = 0.8 * (1 - away).clip(0) ** 2
        context.lines(ends.reshape(-1, 2, 3) @ turn.T, colors.reshape(-1, 4), behind=0)
        context.lines([[(0, 0, 0), turn[:, 1] * self.distance / 8]], (*axis_colors[1], 0.8), behind=0)
