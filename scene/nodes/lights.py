"""The lights on a scene's nodes."""

from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from operator import itemgetter

import numpy as np

from ...core.arrays import F64, Ints
from ...core.rid import RID, RIDArray
from ...servers.rendering.server import RenderingServer
from ...servers.rendering.storage.lights import PARAMETERS, LightKind
from ..model import Light
from ..rids import free_living


class Lights:
    """Each node has a light of its own on the server, so that copies can differ."""

    def __init__(self, server: RenderingServer) -> None:
        self._server = server
        self._by_row: dict[int, tuple[Light, RID]] = {}
        self._shadows = False  # for the lights that were not told either way

    def __iter__(self) -> Iterator[int]:
        return iter(self._by_row)

    def by_row(self, count: int) -> RIDArray:
        """For the first so many rows, with 0 for none."""
        rids = np.zeros(count, np.int64)
        rids[list(self._by_row)] = list(map(itemgetter(1), self._by_row.values()))
        return rids

    def rid(self, row: int) -> RID | None:
        return self._by_row[row][1] if row in self._by_row else None

    def add(self, rows: Ints, light: Light) -> RIDArray:
        """A light like this for each row."""
        shadow = {"shadow": True} if self._shadows and _is_undecided(light) else {}
        rids = np.full(len(rows), getattr(self._server, f"{light.kind}_light_create")(**light.parameters, **shadow))
        if len(rows) > 1:
            rids[1:] = self._server.lights_duplicate(rids[1:])
        self._by_row.update(zip(rows.tolist(), zip(repeat(light), map(RID, rids.tolist())), strict=True))
        return rids

    def remove(self, rows: Ints) -> None:
        if gone := self._among(rows):
            free_living(self._server, [self._by_row.pop(row)[1] for row in gone])

    def set_parameter(self, rows: Ints, name: str, values: F64) -> None:
        rids = np.array([self.rid(row) or 0 for row in rows.tolist()], np.int64)
        alive = self._server.rids_are_alive(rids)
        self._server.lights_set_param(rids[alive], name, values[alive])

    def snapshot(self, rows: Ints) -> dict[int, Light]:
        """By row, with the parameters that they have now."""
        lit = self._among(rows)
        return {row: self._now(row) for row in compress(lit, self._alive(lit))}

    def cast_shadows(self, on: bool) -> None:
        if on != self._shadows:
            self._shadows = on
            rows = [row for row, (light, _) in self._by_row.items() if _is_undecided(light)]
            rids = [self._by_row[row][1] for row in compress(rows, self._alive(rows))]
            self._server.lights_set_param(np.array(rids, np.int64), "shadow", on)

    def _among(self, rows: Ints) -> list[int]:
        return sorted(self._by_row.keys() & rows.tolist()) if self._by_row else []

    def _alive(self, rows: list[int]) -> Iterable[bool]:
        return self._server.rids_are_alive([self._by_row[row][1] for row in rows])

    def _now(self, row: int) -> Light:
        light, rid = self._by_row[row]
        names = (name for name, parameter in PARAMETERS.items() if LightKind[light.kind.upper()] in parameter.kinds)
        parameters: dict[str, object] = {name: self._server.light_get_param(rid, name) for name in names}
        if _is_undecided(light) and parameters["shadow"] == self._shadows:
            del parameters["shadow"]
        return Light(light.kind, parameters)


def _is_undecided(light: Light) -> bool:
    return "shadow" not in light.parameters and "ambient" not in light.kind
