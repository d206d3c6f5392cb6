"""Particle systems.

A particle is only what it was born with. Where it is follows from its age in closed form, and its random numbers from
its serial number, so a picture depends on the seed and the time, and not on the steps in which that time passed.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ....core.arrays import F32, F64, Bools, Floats, Ints
from ....core.checks import (
    UNIT,
    as_array,
    as_bool,
    as_choice,
    as_colors,
    as_floats,
    as_integer,
    as_number,
    one_or_each,
)
from ....core.errors import UsageError
from ....core.rid import Kind, Owner
from ....core.up import FROM_Y_UP, as_up
from .changes import Change, Changes
from .instances import FAR, Instances

MAX_PARTICLES = 1 << 22  # of one system
MAX_SECONDS = 1e6

_SHAPES = ("point", "sphere", "sphere_surface", "box", "disc")
_RANDOMS = 8  # for each particle
_STEPS = 1024  # of a life, in the tables of colour and size
_ROUNDING = 1e-9  # of a lifetime: sixty steps of 1/60 s must make a second


def _vector(value: object, name: str) -> tuple[float, ...]:
    return tuple(as_floats(value, (3,), name, (-1e12, 1e12), np.float64).tolist())


def _extent(value: object, name: str) -> tuple[float, ...]:
    return tuple(as_floats(one_or_each(value, (3,), name), (3,), name, (0, 1e12), np.float64).tolist())


def _keys(value: object, name: str, dimensions: int) -> Any:
    """One value, or several for evenly spaced ages."""
    array = as_array(value, name)
    if not array.size:
        raise UsageError(f"{name} is empty. Pass one value, or several to go through over a particle's life.")
    return array[None] if array.ndim == dimensions else array


def _colors(value: object, name: str) -> tuple[tuple[float, ...], ...]:
    return tuple(map(tuple, as_colors(_keys(value, name, 1), (None,), name).tolist()))


def _sizes(value: object, name: str) -> tuple[float, ...]:
    return tuple(as_floats(_keys(value, name, 0), (None,), name, (0, 1e12), np.float64).tolist())


class Parameter(NamedTuple):
    default: Any
    check: Callable[..., Any]
    restarts: bool = False  # since the particles that there are would make no sense with another value


PARAMETERS = {
    "amount": Parameter(8, partial(as_integer, low=1, high=MAX_PARTICLES), restarts=True),
    "seed": Parameter(0, partial(as_integer, low=0, high=2**63 - 1), restarts=True),
    "local_coords": Parameter(False, as_bool, restarts=True),
    "emitting": Parameter(True, as_bool),
    "one_shot": Parameter(False, as_bool),
    "explosiveness": Parameter(0.0, partial(as_number, limits=UNIT)),
    "lifetime": Parameter(1.0, partial(as_number, limits=(1e-3, MAX_SECONDS))),
    "lifetime_randomness": Parameter(0.0, partial(as_number, limits=UNIT)),
    "emission_shape": Parameter("point", partial(as_choice, choices=_SHAPES)),
    "emission_size": Parameter((1.0, 1.0, 1.0), _extent),
    "up": Parameter("y", as_up),
    "velocity": Parameter((0.0, 0.0, 0.0), _vector),
    "velocity_randomness": Parameter(0.0, partial(as_number, limits=UNIT)),
    "spread": Parameter(0.0, partial(as_number, limits=(0.0, 180.0))),
    "gravity": Parameter((0.0, 0.0, 0.0), _vector),
    "damping": Parameter(0.0, partial(as_number, limits=(0.0, 1e6))),
    "color": Parameter(((1.0, 1.0, 1.0, 1.0),), _colors),
    "size": Parameter((1.0,), _sizes),
    "size_randomness": Parameter(0.0, partial(as_number, limits=UNIT)),
}
_SCHEDULING = ("one_shot", "explosiveness", "lifetime")


def checked_parameter(name: object, value: object) -> Any:
    return PARAMETERS[as_choice(name, PARAMETERS, "The particles' parameter")].check(
        value, name=f"The particles' {name}"
    )


class ParticleSystem:
    """A ring of particles, in which a new one takes the place of the oldest. Vectors are (3, N), for NumPy's speed."""

    def __init__(self, parameters: dict[str, Any]) -> None:
        self.parameters: dict[str, Any] = {name: each.default for name, each in PARAMETERS.items()} | parameters
        self.mesh = 0
        self.instance = 0  # the row that placed it last
        self._tabulate()
        self.restart()

    def restart(self) -> None:
        amount = self.parameters["amount"]
        self.born, self._life = np.zeros(amount), np.zeros(amount)
        self._origin = np.zeros((3, amount))
        self._velocity, self._gravity = np.zeros((2, 3, amount), np.float32)
        self._scale, self._damping = np.zeros((2, amount), np.float32)
        self.transforms: Floats = np.zeros((amount, 4, 4), np.float32)
        self.transforms[:, 3, 3] = 1
        self.colors: F32 = np.zeros((amount, 4), np.float32)
        self.alive: Bools = np.zeros(amount, np.bool_)
        self._time, self._serial = 0.0, 0
        self._emitter: F64 | None = None  # where it was at `_time`
        self._begin_cycle()

    def set(self, name: str, value: object) -> None:
        before, self.parameters[name] = self.parameters[name], value
        if value != before:
            if PARAMETERS[name].restarts:
                self.restart()
            elif name == "emitting" or name in _SCHEDULING:
                self._begin_cycle()
            elif name in ("color", "size"):
                self._tabulate()
                self._evaluate()

    @property
    def is_inactive(self) -> bool:
        return not (self.parameters["emitting"] or self.alive.any())

    def advance(self, seconds: float, emitter: F64) -> None:
        """Those that are born within the step start along the emitter's way, so that a trail has no gaps."""
        parameters, start = self.parameters, self._time
        before = emitter if self._emitter is None else self._emitter
        self._time, self._emitter = start + seconds, emitter
        if parameters["emitting"]:
            births = self._births_due()
            self._emit(births, before, emitter, (births - start) / seconds if seconds else np.ones(len(births)))
        self._evaluate()

    def burst(self, count: int, emitter: F64) -> None:
        self._emit(np.full(count, self._time), emitter, emitter, np.ones(count))
        self._evaluate()

    def forget_emitter(self) -> None:
        """It has not been followed, so the next particles must not be strewn along a way from where it was."""
        self._emitter = None

    def _begin_cycle(self) -> None:
        self._cycles_began, self._scheduled = self._time, 0

    def _births_due(self) -> F64:
        """A cycle lasts a lifetime, and bears `amount` evenly over the part of it that `explosiveness` leaves."""
        parameters = self.parameters
        amount, lifetime, share = parameters["amount"], parameters["lifetime"], 1 - parameters["explosiveness"]
        cycles, phase = divmod((self._time - self._cycles_began) / lifetime + _ROUNDING, 1)
        due = int(cycles) * amount + (amount if phase >= share else math.floor(phase / share * amount) + 1)
        if parameters["one_shot"] and due >= amount:
            due, parameters["emitting"] = amount, False
        first = max(self._scheduled, due - amount)  # any earlier ones are replaced already
        self._serial, self._scheduled = self._serial + first - self._scheduled, due
        cycle, nth = np.divmod(np.arange(due - first) + first % amount, amount)
        return self._cycles_began + lifetime * (first // amount + cycle + nth * (share / amount))

    def _emit(self, births: F64, before: F64, after: F64, progress: F64) -> None:
        """`progress` is how far the emitter has come from one place to the other, at each birth."""
        if not len(births):
            return
        parameters, count = self.parameters, len(births)
        bits = np.random.PCG64(parameters["seed"]).advance(self._serial * _RANDOMS)
        random = np.random.Generator(bits).random((count, _RANDOMS)).T
        slots = (self._serial % len(self.born) + np.arange(count)) % len(self.born)
        self._serial += count

        def varied(name: str, row: int) -> F64:
            return 1 - parameters[f"{name}_randomness"] * random[row]

        def placed(vectors: F64, translation: float) -> F64:
            start, end = (each[:3, :3] @ vectors + translation * each[:3, 3:] for each in (before, after))
            return start + progress * (end - start)

        offsets = FROM_Y_UP[parameters["up"]] @ _within(parameters["emission_shape"], random[:3])
        offsets *= np.array(parameters["emission_size"])[:, None] / 2
        velocities = _within_cone(np.array(parameters["velocity"]), parameters["spread"], random[3:5])
        self.born[slots], self._life[slots] = births, parameters["lifetime"] * varied("lifetime", 5)
        self._origin[:, slots] = placed(offsets, 1)
        self._velocity[:, slots] = placed(velocities * varied("velocity", 6), 0)
        self._gravity[:, slots], self._damping[slots] = np.array(parameters["gravity"])[:, None], parameters["damping"]
        self._scale[slots] = varied("size", 7) * np.linalg.norm(after[:3, :3]) / math.sqrt(3)
        if self.transforms.dtype == np.float32 and abs(after[:3, 3]).max() > FAR:
            self.transforms = self.transforms.astype(np.float64)

    def _tabulate(self) -> None:
        ages, (colors, sizes) = (
            np.linspace(0, 1, _STEPS + 1),
            (np.array(self.parameters[key]) for key in ("color", "size")),
        )
        curves = [np.interp(ages, np.linspace(0, 1, len(keys)), keys) for keys in (*colors.T, sizes)]
        self._color_by_age, self._size_by_age = np.stack(curves[:4], 1, dtype=np.float32), curves[4].astype(np.float32)

    def _evaluate(self) -> None:
        exact_age = self._time - self.born
        self.alive = exact_age < self._life * (1 - _ROUNDING)
        age = np.where(self.alive, exact_age, 0).astype(np.float32)
        step = (age * _STEPS / np.maximum(self._life, 1e-30).astype(np.float32) + 0.5).astype(np.intp)
        self._color_by_age.take(step, axis=0, out=self.colors, mode="clip")
        size = self._size_by_age.take(step, mode="clip") * self._scale
        coasted, fallen = _damped(age, self._damping) if self._damping.any() else (age, age * age / 2)
        for axis in range(3):
            self.transforms[:, axis, axis] = size
            moved = self._velocity[axis] * coasted + self._gravity[axis] * fallen
            self.transforms[:, axis, 3] = self._origin[axis] + moved


def _damped(age: F32, damping: F32) -> tuple[Floats, Floats]:
    """What velocity and gravity are multiplied by, in the solution of v' = gravity - damping * v."""
    rate = np.maximum(damping, 1e-7, dtype=np.float64)  # at which the difference below still has its digits
    coasted = -np.expm1(-rate * age) / rate
    return coasted, (age - coasted) / rate


def _within(shape: str, random: F64) -> F64:
    """Even over a shape that reaches 1 from the origin."""
    if shape in ("point", "box"):
        return (2 * random - 1) * (shape == "box")
    if shape == "disc":
        return _around_y(0 * random[0], random[1]) * np.sqrt(random[2])
    return _around_y(2 * random[0] - 1, random[1]) * (np.cbrt(random[2]) if shape == "sphere" else 1)


def _within_cone(axis: F64, degrees: float, random: F64) -> F64:
    """As long as the axis, and even over the solid angle."""
    length = math.hypot(*axis)
    up = axis / length if length else np.array((0.0, 1.0, 0.0))
    side = np.cross(up, np.eye(3)[abs(up).argmin()])
    side /= math.hypot(*side)
    heights = 1 - random[0] * (1 - math.cos(math.radians(degrees)))
    return np.stack((side, up, np.cross(side, up)), axis=1, dtype=np.float64) * length @ _around_y(heights, random[1])


def _around_y(heights: F64, turns: F64) -> F64:
    """Points on the unit sphere."""
    radii, angles = np.sqrt(1 - heights * heights), math.tau * turns
    return np.stack((radii * np.cos(angles), heights, radii * np.sin(angles)))


class Particles(Owner[ParticleSystem]):
    """The table of particle systems."""

    def __init__(self, changes: Changes, instances: Instances) -> None:
        super().__init__(Kind.PARTICLES)
        self._changes, self._instances = changes, instances

    def free(self, rows: Ints) -> None:
        self._changes.note_resources(Change.REPLACED, self.rids[rows])
        self.release(rows)

    def advance(self, rows: Ints, seconds: float) -> None:
        """A system with nothing to show notes no change, so that a frame without other changes is still replayed."""
        changed = []
        for row in dict.fromkeys(rows.tolist()):
            if not (system := self.by_row[row]).is_inactive:
                system.advance(seconds, self.emitter(row))
                changed.append(row)
            else:
                system.forget_emitter()
        self.note_changed(self.rids[changed])

    def note_changed(self, rids: Ints | int) -> None:
        for change in (Change.MOVED, Change.SWITCHED, Change.RESTYLED) if np.size(rids) else ():
            self._changes.note_resources(change, rids)

    def emitter(self, row: int) -> F64:
        """From the emitter's space to that of its particles. The first instance that shows it says where it is."""
        system, instances, rid = self.by_row[row], self._instances, self.rids[row]
        if system.parameters["local_coords"]:
            return np.eye(4)
        if system.instance >= len(instances.base) or instances.base[system.instance] != rid:
            if not len(found := np.flatnonzero(instances.base == rid)):
                return np.eye(4)
            system.instance = found.item(0)
        return instances.precise_transforms(np.array([system.instance]))[0]
