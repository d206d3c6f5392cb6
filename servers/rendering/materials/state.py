"""Render state: how a material's fragments meet what is already there. Every kind of material has it."""

from collections.abc import Iterable, Mapping
from typing import Literal, get_args

from ....core.checks import as_bool, as_choice

BlendMode = Literal["off", "mix", "add", "multiply"]
BLEND_MODES: tuple[BlendMode, ...] = get_args(BlendMode)
CULL_MODES = ("back", "front", "none")

# None: as `alpha_mode` and `double_sided` say, and with depth written unless it blends.
STATE: dict[str, str | bool | None] = {"blend_mode": None, "depth_test": True, "depth_write": None, "cull_mode": None}


def checked_state(name: str, value: object) -> str | bool | None:
    what = f"The material's {name}"
    if value is None and STATE[name] is None:
        return None
    if name.endswith("_mode"):
        return as_choice(value, BLEND_MODES if name == "blend_mode" else CULL_MODES, what)
    return as_bool(value, what)


def with_state(features: Iterable[str], state: Mapping[str, object]) -> tuple[str, ...]:
    """Features, overruled by the state. BLEND marks all that is drawn in order, after the opaque."""
    found = set(features)
    mode = state["blend_mode"] or ("mix" if "BLEND" in found else "off")
    writes = mode == "off" if state["depth_write"] is None else state["depth_write"]
    found.discard("BLEND")
    if mode != "off" or not (writes and state["depth_test"]):
        found |= {"BLEND", f"BLEND_{mode}".upper()} - {"BLEND_MIX"}
        found |= {*["DEPTH_WRITE"] * bool(writes), *["NO_DEPTH_TEST"] * (not state["depth_test"])}
    if cull := state["cull_mode"]:
        found.discard("DOUBLE_SIDED")
        found |= {*["DOUBLE_SIDED"] * (cull != "back"), *["CULL_FRONT"] * (cull == "front")}
    return tuple(sorted(found))


def with_blend_mode(features: tuple[str, ...], mode: BlendMode) -> tuple[str, ...]:
    """The features that the material would have, had it been given this mode."""
    blends = "BLEND" in features and "BLEND_OFF" not in features
    writes = "BLEND" not in features or "DEPTH_WRITE" in features
    depth = {"depth_test": "NO_DEPTH_TEST" not in features, "depth_write": writes if writes == blends else None}
    others = (feature for feature in features if not feature.startswith(("BLEND", "DEPTH_WRITE")))
    return with_state(others, STATE | depth | {"blend_mode": mode})
