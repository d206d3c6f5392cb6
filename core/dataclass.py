"""`dataclasses.dataclass`, without its cost at import.

The standard decorator compiles up to six methods for each class, which would be a fifth of Vitrail's start. This one
leaves it only the fields and slots. `__init__` is compiled at its first use, and the other methods need no compiling.
The classes are ordinary dataclasses to `fields`, `replace`, `pickle` and subclasses.
"""

import dataclasses
from collections.abc import Callable
from dataclasses import MISSING, FrozenInstanceError
from operator import attrgetter
from reprlib import recursive_repr
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(field_specifiers=(dataclasses.field,))
def dataclass(
    *, frozen: bool = False, slots: bool = False, eq: bool = True, kw_only: bool = False
) -> Callable[[type[T]], type[T]]:
    def decorate(declared: type[T]) -> type[T]:
        own = {name for name, value in vars(declared).items() if value is not None}
        declared.__doc__ = declared.__doc__ or declared.__name__  # or one is made from the signature
        is_derived = dataclasses.is_dataclass(declared)  # it must then be as frozen as its base
        cls: Any = dataclasses.dataclass(
            declared, init=False, repr=False, eq=False, frozen=frozen and is_derived, slots=slots, kw_only=kw_only
        )
        params = cls.__dataclass_params__
        params.init, params.repr, params.eq, params.frozen = True, True, eq, frozen
        methods = {"__init__": _LazyInit(cls), "__repr__": _repr}
        if eq:
            methods |= _comparison(cls, hashable=frozen)
        if frozen and not is_derived:
            methods |= _freezing(cls)
        if frozen and slots:
            methods |= {"__getstate__": _get_state, "__setstate__": _set_state}
        for name in methods.keys() - own:
            setattr(cls, name, methods[name])
        return cls

    return decorate


class _Factory:
    def __repr__(self) -> str:
        return "<factory>"


class _LazyInit:
    """Stands in for `__init__` until something looks at that."""

    def __init__(self, cls: type) -> None:
        self._cls: Any = cls

    def __get__(self, instance: object, owner: type | None = None) -> Callable[..., None]:
        init = self._cls.__init__ = _compile_init(self._cls)
        return init.__get__(instance, owner)


def _compile_init(cls: Any) -> Any:
    fields = dataclasses.fields(cls)
    scope: dict[str, Any] = {"__name__": cls.__module__, "_FACTORY": _Factory(), "_setattr": object.__setattr__}
    positional, keywords, body = ["self"], [], []
    for field in fields:
        name = value = parameter = field.name
        if field.default_factory is not MISSING:
            scope[f"_make_{name}"], parameter = field.default_factory, f"{name}=_FACTORY"
            value = f"_make_{name}()" + f" if {name} is _FACTORY else {name}" * field.init
        elif field.default is not MISSING:
            scope[f"_default_{name}"], parameter = field.default, f"{name}=_default_{name}"
            value = name if field.init else f"_default_{name}"
        elif not field.init:
            continue
        if field.init:
            (keywords if field.kw_only else positional).append(parameter)
        body.append(f"_setattr(self, {name!r}, {value})" if cls.__dataclass_params__.frozen else f"self.{name}={value}")
    body.append("self.__post_init__()" if hasattr(cls, "__post_init__") else "pass")
    exec(f"def __init__({', '.join(positional + ['*'] * bool(keywords) + keywords)}): {'; '.join(body)}", scope)
    init = scope["__init__"]
    init.__qualname__ = f"{cls.__qualname__}.__init__"
    init.__annotations__ = {field.name: field.type for field in fields if field.init} | {"return": None}
    return init


@recursive_repr()
def _repr(self: Any) -> str:
    shown = [f"{field.name}={getattr(self, field.name)!r}" for field in dataclasses.fields(self) if field.repr]
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _comparison(cls: Any, *, hashable: bool) -> dict[str, Any]:
    names = [field.name for field in dataclasses.fields(cls) if field.compare]
    values = attrgetter(*names) if len(names) > 1 else lambda self: tuple([getattr(self, name) for name in names])

    def equals(self: object, other: object) -> bool:
        return values(self) == values(other) if other.__class__ is self.__class__ else NotImplemented

    return {"__eq__": equals, "__hash__": (lambda self: hash(values(self))) if hashable else None}


def _freezing(cls: Any) -> dict[str, Any]:
    def assign(self: object, name: str, value: object) -> None:
        if type(self) is cls or name in cls.__dataclass_fields__:
            raise FrozenInstanceError(f"cannot assign to field {name!r}")
        super(cls, self).__setattr__(name, value)

    def delete(self: object, name: str) -> None:
        if type(self) is cls or name in cls.__dataclass_fields__:
            raise FrozenInstanceError(f"cannot delete field {name!r}")
        super(cls, self).__delattr__(name)

    return {"__setattr__": assign, "__delattr__": delete}


def _get_state(self: Any) -> list[object]:
    return [getattr(self, field.name) for field in dataclasses.fields(self)]


def _set_state(self: Any, state: list[object]) -> None:
    """Fields that are newer than a pickle get their defaults."""
    for nth, field in enumerate(dataclasses.fields(self)):
        if nth < len(state) or field.default is not MISSING:
            object.__setattr__(self, field.name, state[nth] if nth < len(state) else field.default)
