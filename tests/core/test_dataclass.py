"""Our decorator's classes must behave as the standard one's."""

import copy
import dataclasses
import inspect
import itertools
from dataclasses import field

import pytest
from vitrail.core.dataclass import dataclass

OPTIONS = [
    dict(zip(("frozen", "slots", "eq", "kw_only"), values, strict=True))
    for values in itertools.product((False, True), repeat=4)
]


def declare(decorator, options):
    @decorator(**options)
    class Base:
        number: int
        name: str = field(default="base", compare=False, repr=False)

    @decorator(**options)
    class Derived(Base):
        items: tuple = field(default_factory=tuple)
        fixed: int = field(default=7, init=False)
        made: tuple = field(default_factory=tuple, init=False)
        twice: int = field(init=False)

        def __post_init__(self):
            object.__setattr__(self, "twice", 2 * self.number)

    @dataclasses.dataclass(**options)
    class OfAUser(Derived):
        extra: int = 0

    return Base, Derived, OfAUser


def outcome(action):
    try:
        return action()
    except (TypeError, AttributeError) as error:
        return type(error), str(error)


def behaviour(cls):
    one = cls(number=1)
    actions = [
        lambda: str(inspect.signature(cls)),
        lambda: repr(cls(2, "other")),
        lambda: cls(),
        lambda: (one == cls(number=1, name="other"), one == cls(number=2), one == 1),
        lambda: hash(one) == hash(cls(number=1, name="other")),
        lambda: dataclasses.asdict(dataclasses.replace(one, number=3)),
        lambda: dataclasses.asdict(copy.deepcopy(one)),
        lambda: (cls.__match_args__, hasattr(one, "__dict__")),
        lambda: setattr(one, "number", 5),
        lambda: delattr(one, "number"),
    ]
    return [outcome(action) for action in actions]


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: "+".join(filter(options.get, options)))
def test_classes_behave_as_the_standard_ones(options):
    for ours, standard in zip(declare(dataclass, options), declare(dataclasses.dataclass, options), strict=True):
        assert behaviour(ours) == behaviour(standard)


def test_a_classes_own_methods_are_kept():
    @dataclass(frozen=True)
    class Odd:
        number: int

        def __repr__(self):
            return "odd"

        def __eq__(self, other):
            return True

    assert (repr(Odd(1)), Odd(1) == 2, hash(Odd(1))) == ("odd", True, hash((1,)))
