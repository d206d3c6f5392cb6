"""A scene's sky, tone mapping and effects."""

from collections.abc import Callable
from typing import Any, get_args

from ...core.checks import ANY, POSITIVE, UNIT
from ...core.rid import RID
from ...scene.scene import Scene
from ...scene.skies.environment import Tonemap
from ..gui.widgets import pick
from ..history import History
from .form import Form, Setter, label_of, row

_BACKGROUNDS = ("clear_color", "environment", "transparent", "color")
_LIMITS = {"height": ANY, "sky_affect": UNIT, "radius": (1e-6, POSITIVE[1])}


def look_setter(scene: Scene, name: str) -> Setter:
    def set(value: object) -> None:
        settings: dict[str, Any] = scene.environment_settings | {name: value}
        scene.set_environment(**settings)

    return set


def environment_form(history: History, scene: Scene, choose_panorama: Callable[[], None]) -> None:
    form, look, server = Form(history, "the environment", for_file=False), scene.environment_settings, scene.server
    sky = look["environment"]
    name = label_of(server, sky) if isinstance(sky, RID) else "None"
    names = list(dict.fromkeys(("Studio", "None", "Panorama...", "Studio" if name == "studio" else name)))
    chosen = pick(row("sky"), 0 if name == "studio" else names.index(name), names)
    if chosen in (0, 1):
        form.change("sky", look_setter(scene, "environment"), sky, None if chosen else "studio")
    elif chosen == 2:
        choose_panorama()
    form.number("sky_strength", look["environment_strength"], look_setter(scene, "environment_strength"), POSITIVE)
    form.number("sky_rotation", look["environment_rotation"], look_setter(scene, "environment_rotation"), ANY, 1)

    stored, set_background = server.environment_get(scene.environment), look_setter(scene, "background")
    named = isinstance(stored.background, str)
    color = stored.background if isinstance(stored.background, tuple) else (0.12, 0.13, 0.15, 1.0)
    kind = stored.background if named else "photo" if stored.photos else "color"
    values, kinds = {"color": color, "photo": stored.photos}, _BACKGROUNDS + ("photo",) * (kind == "photo")
    form.choice("background", kind, lambda kind: set_background(values.get(kind, kind)), kinds)
    if kind == "color":
        form.color("color", color, set_background, linear=False)
    form.choice("tonemap", look["tonemap"], look_setter(scene, "tonemap"), get_args(Tonemap))
    form.number("exposure", look["exposure"], look_setter(scene, "exposure"), POSITIVE)
    form.switch("shadows", look["shadows"], look_setter(scene, "shadows"))
    form.color("ambient", stored.ambient, lambda color: server.environment_set_ambient_light(scene.environment, color))

    _effect(form, scene, "fog", stored.fog, server.environment_set_fog)
    _effect(form, scene, "glow", stored.glow, server.environment_set_glow)
    if server.get_current_rendering_method() == "forward_plus":
        _effect(form, scene, "occlusion", stored.occlusion, server.environment_set_ssao)


def _effect(form: Form, scene: Scene, effect: str, stored: Any, call: Callable[..., None]) -> None:
    values = {} if stored is None else stored._asdict()
    form.switch(effect, stored is not None, lambda on: call(scene.environment, on, **values))
    for name, value in values.items():

        def set(edited: object, name: str = name) -> None:
            call(scene.environment, True, **values | {name: edited})

        if name == "color":
            form.color(f"{effect}_{name}", value, set)
        else:
            form.number(f"{effect}_{name}", value, set, _LIMITS.get(name, POSITIVE))
