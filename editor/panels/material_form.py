"""A material's parameters, from the table that declares them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.checks import ANY
from ...core.errors import UsageError
from ...core.rid import RID
from ...servers.rendering.materials.parameters import ALPHA_MODES, FACTORS, MAPS, SWITCHES, Factor, Map, TextureMap
from ...servers.rendering.server import RenderingServer
from ..gui.library import imgui
from ..gui.widgets import em, note, plain, title_of
from .form import Form, fact, label_of, row

# The features that any material may have. Each of the others has a fold, which starts open if it is in use.
_BASIC = (None, "MASK", "NORMAL_MAP", "OCCLUSION_MAP", "EMISSION")
_FOLDED = tuple(dict.fromkeys(factor.feature or "" for factor in FACTORS if factor.feature not in _BASIC))
_BILLBOARDS: dict[str, bool | str] = {"off": False, "on": True, "upright": "y"}


class MaterialForm:
    def __init__(self, form: Form, server: RenderingServer, material: RID, preview: Callable[[RID], None]) -> None:
        self._form, self._server, self._material, self._preview = form, server, material, preview
        self._get: Callable[[str], Any] = partial(server.material_get_param, material)
        self._setter = lambda name: partial(server.material_set_param, material, name)

    def draw(self) -> None:
        try:
            shader = self._server.material_get_shader(self._material)
            own = shader and self._server.shader_get_parameter_list(shader)
        except UsageError as error:  # one of them has been freed
            note(str(error))
            return
        if imgui.button(f"Preview{row('asset view')}", (-imgui.FLT_MIN, 0)):
            self._preview(self._material)
        if isinstance(own, dict):
            self._own(own)
            if "billboard" not in own:
                self._billboard()
        else:
            self._standard()

    def _billboard(self) -> None:
        names, set = list(_BILLBOARDS), self._setter("billboard")
        chosen = names[list(_BILLBOARDS.values()).index(self._get("billboard"))]
        self._form.choice("billboard", chosen, lambda name: set(_BILLBOARDS[name]), names)

    def _own(self, parameters: dict[str, str]) -> None:
        for name, kind in parameters.items():
            value, set = self._get(name), self._setter(name)
            if kind == "bool":
                self._form.switch(name, value, set)
            elif kind in ("float", "vec2", "vec3", "vec4"):
                self._form.number(name, value if kind == "float" else tuple(np.ravel(value).tolist()), set, ANY)
            else:
                fact(name, label_of(self._server, value.texture) if isinstance(value, TextureMap) else kind)

    def _standard(self) -> None:
        for feature in filter(self._is_read, _BASIC):
            self._feature(feature)
        self._form.choice("alpha_mode", self._get("alpha_mode"), self._setter("alpha_mode"), ALPHA_MODES)
        for name in ("double_sided", "unlit"):
            self._form.switch(name, self._get(name), self._setter(name))
        self._billboard()
        self._form.switch("shadow_catcher", self._get("shadow_catcher"), self._setter("shadow_catcher"))
        for feature in _FOLDED:
            if imgui.tree_node_ex(title_of(feature), imgui.TreeNodeFlags_.default_open * self._is_used(feature)):
                if (name := feature.lower()) in SWITCHES:
                    self._form.switch("enabled", self._get(name), self._setter(name))
                self._feature(feature)
                imgui.tree_pop()

    def _is_read(self, feature: str | None) -> bool:
        if feature == "MASK":
            return self._get("alpha_mode") == "mask"
        return not (feature and feature.endswith("_MAP")) or self._get(feature.lower()) is not None

    def _is_used(self, feature: str) -> bool:
        first = next(factor for factor in FACTORS if factor.feature == feature)
        return tuple(np.ravel(self._get(first.name))) != first.default

    def _feature(self, feature: str | None) -> None:
        prefix = f"{feature}_".lower() if feature in _FOLDED else ""
        for factor in FACTORS:
            if factor.feature == feature:
                self._factor(factor, factor.name.removeprefix(prefix))
        for slot in MAPS:
            if slot.feature == feature and isinstance(source := self._get(slot.name), TextureMap):
                self._map(slot, source, slot.name.removeprefix(prefix))

    def _factor(self, factor: Factor, label: str) -> None:
        if len(factor.default) > 1:
            self._form.color(label, self._get(factor.name), self._setter(factor.name))
        else:
            self._form.number(label, self._get(factor.name), self._setter(factor.name), factor.limits)

    def _map(self, slot: Map, source: TextureMap, label: str) -> None:
        imgui.push_id(row(label))
        if imgui.button(f"{plain(label_of(self._server, source.texture))}###show", (-em(2), 0)):
            self._preview(source.texture)
        imgui.set_item_tooltip(
            f"Preview. It is read with UV set {source.uv_set}, as {'sRGB' if slot.srgb else 'data'}."
        )
        imgui.same_line(spacing=em(0.2))
        if imgui.button("\N{MULTIPLICATION SIGN}", (-imgui.FLT_MIN, 0)):
            self._form.change(label, self._setter(slot.name), source, None)
        imgui.set_item_tooltip("Take the map off")
        imgui.pop_id()
