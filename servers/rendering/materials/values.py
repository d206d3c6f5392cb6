"""Checking the values of a material's parameters."""

from collections.abc import Collection
from dataclasses import replace
from typing import get_args

from ....core.arrays import Array
from ....core.checks import UNIT, as_bool, as_choice, as_colors, as_floats, as_integer, as_number
from ....core.errors import UsageError
from ....core.rid import RID, Table, as_rid
from ..device.resources import Filter, Sampler, Wrap
from .parameters import ALPHA_MODES, FACTORS, MAPS, SWITCHES, Factor, TextureMap
from .traits import STATE, checked_state

Value = tuple[float, ...] | bool | str | TextureMap | None
Values = dict[str, Value]
Uniforms = dict[str, Array | TextureMap | None]  # of a user's shader; None is the default

DEFAULTS: Values = {
    "alpha_mode": "opaque",
    **dict.fromkeys(SWITCHES, False),
    **{factor.name: tuple(map(float, factor.default)) for factor in FACTORS},
    **{slot.name: None for slot in MAPS},
    **STATE,
}
_FACTORS = {factor.name: factor for factor in FACTORS}


def numbers(values: Values, name: str) -> tuple[float, ...]:
    value = values[name]
    assert isinstance(value, tuple)
    return value


def require_parameter(name: object, known: Collection[str] = DEFAULTS, owner: str = "A material") -> None:
    if not isinstance(name, str) or name not in known:
        import difflib

        close = difflib.get_close_matches(str(name), known, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise UsageError(f"{owner} has no parameter {name!r}.{hint} Choose from {', '.join(known)}.")


def checked_value(name: str, value: object, textures: Table) -> Value:
    require_parameter(name)
    what = f"The material's {name}"
    if name in _FACTORS:
        return _checked_factor(_FACTORS[name], value, what)
    if name in SWITCHES:
        return as_bool(value, what)
    if name == "alpha_mode":
        return as_choice(value, ALPHA_MODES, what)
    if name in STATE:
        return checked_state(name, value)
    return None if value is None else checked_map(name, value, textures)


def checked_map(name: str, value: object, textures: Table) -> TextureMap:
    what = f"The material's {name}"
    source = (
        value if isinstance(value, TextureMap) else TextureMap(as_rid(value, f"texture RID or TextureMap for {name}"))
    )
    textures.row(source.texture)
    return replace(
        source,
        texture=RID(source.texture),
        uv_set=as_integer(source.uv_set, f"{what}'s uv_set", 0, 3),
        sampler=_checked_sampler(source.sampler, f"{what}'s sampler"),
        offset=tuple(as_floats(source.offset, (2,), f"{what}'s offset").tolist()),
        rotation=as_number(source.rotation, f"{what}'s rotation"),
        scale=tuple(as_floats(source.scale, (2,), f"{what}'s scale").tolist()),
    )


def _checked_factor(factor: Factor, value: object, what: str) -> tuple[float, ...]:
    if len(factor.default) == 1:
        return (as_number(value, what, factor.limits),)
    if len(factor.default) == 4:
        return tuple(as_colors(value, (), what, UNIT).tolist())
    return tuple(as_floats(value, (3,), what, factor.limits).tolist())


def _checked_sampler(sampler: object, what: str) -> Sampler:
    if not isinstance(sampler, Sampler) or sampler.compare is not None:
        raise UsageError(f"{what} is {sampler!r}. Pass a Sampler that does not compare.")
    for name in ("mag_filter", "min_filter", "mip_filter", "wrap_u", "wrap_v"):
        if (choice := getattr(sampler, name)) is not None or name != "mip_filter":
            as_choice(choice, get_args(Wrap if "wrap" in name else Filter), f"{what}'s {name}")
    return sampler._replace(anisotropy=as_integer(sampler.anisotropy, f"{what}'s anisotropy", 1, 16))
