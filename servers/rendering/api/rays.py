"""Casting rays."""

import math
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ....core.checks import as_bool, as_integer
from ....core.rid import RIDLike
from ..storage.instances import ALL_LAYERS
from .base import Calls

if TYPE_CHECKING:
    from ....core.rays import RayHits


class RayCalls(Calls):
    def scenario_cast_rays(
        self,
        scenario: RIDLike,
        origins: ArrayLike,
        directions: ArrayLike,
        *,
        min_distance: ArrayLike = 0.0,
        max_distance: ArrayLike = math.inf,
        layers: int = ALL_LAYERS,
        back_faces: bool = True,
    ) -> "RayHits":
        """The first triangle that each ray meets, of the visible instances on these layers.

        Origins and directions are (..., 3), and broadcast with each other and with the limits. Distances are in the
        world's units, however long a direction is. With `back_faces=False`, rays pass the faces that are not drawn.
        """
        from ....core.rays import as_rays
        from ..passes.ray_casting import RayFilter
        from ..renderer.casting import cast_rays

        row = self._storage.scenarios.row(scenario)
        meets = RayFilter(as_integer(layers, "layers", 0, ALL_LAYERS), as_bool(back_faces, "back_faces"))
        rays, shape = as_rays(origins, directions, min_distance, max_distance)
        return cast_rays(self._renderer, row, rays, shape, meets)
