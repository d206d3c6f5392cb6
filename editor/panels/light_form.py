"""A light's parameters, from the table that declares them."""

import math
from functools import partial

from ...core.rid import RID
from ...servers.rendering.server import RenderingServer
from ...servers.rendering.storage.lights import PARAMETERS, LightKind
from .form import Form


def light_form(form: Form, server: RenderingServer, light: RID, span: float) -> None:
    """`span` is a length of the scene's order, which an endless reach gets when it is limited."""
    kind = LightKind[server.light_get_type(light).upper()]
    for name, (kinds, limits) in PARAMETERS.items():
        if kind not in kinds or name == "cull_mask":
            continue
        if name.startswith("shadow_") and not server.light_get_param(light, "shadow"):
            continue
        value, set = server.light_get_param(light, name), partial(server.light_set_param, light, name)
        label = name.removeprefix("spot_")
        if name in ("range", "shadow_max_distance"):
            reach = span if value == math.inf else value
            form.switch(f"limit_{label}", value != math.inf, lambda on, set=set, to=reach: set(to if on else math.inf))
        if name == "color":
            form.color(label, value, set)
        elif isinstance(value, bool):
            form.switch(label, value, set)
        elif isinstance(value, int):
            form.count(label, value, set, limits)
        elif value != math.inf:
            form.number(label, value, set, (2 * limits[0], limits[1]))  # float32 may round the lowest one down
