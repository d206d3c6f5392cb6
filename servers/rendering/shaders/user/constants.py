"""Working out constant expressions: conditions of `#if`, lengths of arrays, and the first values of uniforms."""

import math
import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from .tokens import Cursor, Token
from .types import NUMERIC

Constant = NDArray[np.int64 | np.float64 | np.bool_]

_INTEGER = re.compile(r"(0[xX][0-9a-fA-F]{1,8}|0[0-7]{0,11}|[1-9]\d{0,9})[uU]?")
_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)[fF]?")
_SCALARS = {"float": np.float64, "int": np.int64, "uint": np.int64, "bool": np.bool_}


def _divide(a: Constant, b: Constant) -> Constant:
    quotient = np.divide(a, b)
    return quotient if "f" in (a.dtype.kind, b.dtype.kind) else np.trunc(quotient).astype(np.int64)


_BINARY: tuple[dict[str, Callable[..., Constant]], ...] = (  # the loosest first
    {"||": np.logical_or},
    {"&&": np.logical_and},
    {"|": np.bitwise_or},
    {"^": np.bitwise_xor},
    {"&": np.bitwise_and},
    {"==": np.equal, "!=": np.not_equal},
    {"<": np.less, ">": np.greater, "<=": np.less_equal, ">=": np.greater_equal},
    {"<<": np.left_shift, ">>": np.right_shift},
    {"+": np.add, "-": np.subtract},
    {"*": np.multiply, "/": _divide, "%": np.fmod},
)
_UNARY = {"-": np.negative, "+": np.positive, "!": np.logical_not, "~": np.invert}
_FUNCTIONS: dict[str, Callable[..., Constant]] = {
    **{name: getattr(np, name) for name in ("radians", "degrees", "sin", "cos", "tan", "asin", "acos", "sqrt", "pow")},
    **{name: getattr(np, name) for name in ("abs", "sign", "floor", "ceil", "exp", "exp2", "log", "log2", "mod")},
    "clamp": np.clip,
    "length": np.linalg.norm,
    "min": np.minimum,
    "max": np.maximum,
    "normalize": lambda vector: vector / np.linalg.norm(vector),
}


def evaluate(tokens: Sequence[Token], known: Mapping[str, Constant], place: Token) -> Constant:
    cursor = Cursor(tokens, place)
    try:
        with np.errstate(all="raise", under="ignore"):
            value = _choice(cursor, known)
        if not cursor.peek():
            return value
    except (ArithmeticError, IndexError, TypeError, ValueError):
        pass
    text = " ".join(token.text for token in tokens[:30])
    raise place.error(f"Cannot work out '{text}'. Write it with numbers, constants and constructors.")


def _choice(cursor: Cursor, known: Mapping[str, Constant]) -> Constant:
    value = _binary(cursor, known, 0)
    if not cursor.skip("?"):
        return value
    first = _choice(cursor, known)
    cursor.expect(":")
    return np.where(value, first, _choice(cursor, known))


def _binary(cursor: Cursor, known: Mapping[str, Constant], level: int) -> Constant:
    if level == len(_BINARY):
        return _selected(cursor, known)
    value = _binary(cursor, known, level + 1)
    while operation := _BINARY[level].get(cursor.peek()):
        cursor.take()
        other = _binary(cursor, known, level + 1)
        if value.ndim and other.ndim and max(value.ndim, other.ndim) > 1:
            raise ValueError("a product of matrices is not taken by components")
        value = np.asarray(operation(_as_number(value), _as_number(other)))
    return value


def _selected(cursor: Cursor, known: Mapping[str, Constant]) -> Constant:
    """An operand, with its subscripts and swizzles."""
    value = _operand(cursor, known)
    while cursor.peek() in ("[", ".") and value.ndim == 1:
        if cursor.skip("."):
            lanes = ["xyzwrgbastpq".index(letter) % 4 for letter in cursor.name().text]
            value = value[lanes].squeeze()
        else:
            value = np.asarray(value[int(evaluate(cursor.group("["), known, cursor.last))])
    return value


def _operand(cursor: Cursor, known: Mapping[str, Constant]) -> Constant:
    if cursor.peek() == "(":
        return evaluate(cursor.group("("), known, cursor.last)
    token = cursor.take()
    text = token.text
    if text in _UNARY:
        return np.asarray(_UNARY[text](_as_number(_selected(cursor, known))))
    if match := _INTEGER.fullmatch(text):
        return np.array(int(match[1], 8) if match[1].isdigit() and text[0] == "0" else int(match[1], 0))
    if match := _FLOAT.fullmatch(text):
        return np.array(float(match[1]))
    if text in ("true", "false"):
        return np.array(text == "true")
    if text in known:
        return known[text]
    is_array = text in NUMERIC and cursor.peek() == "["
    if is_array:
        cursor.group("[")
    if text not in NUMERIC and text not in _FUNCTIONS:
        raise ValueError(text)
    arguments = [evaluate(part, known, token) for part in cursor.arguments()]
    if text in _FUNCTIONS:
        return np.asarray(_FUNCTIONS[text](*arguments))
    return np.stack([_construct(text, [each]) for each in arguments]) if is_array else _construct(text, arguments)


def _construct(name: str, arguments: list[Constant]) -> Constant:
    scalar, shape = NUMERIC[name]
    components = np.concatenate([argument.T.ravel() for argument in arguments])
    if len(components) == 1:
        value = components[0] * (np.eye(*shape) if len(shape) == 2 else np.ones(shape))
    elif len(shape) == 2 and arguments[0].ndim == 2 and arguments[0].shape != shape:
        raise ValueError("a matrix from one of another size")
    else:
        value = components[: math.prod(shape)].reshape(shape[::-1]).T
    return np.asarray(value).astype(_SCALARS[scalar])


def _as_number(value: Constant) -> Constant:
    return value.astype(np.int64) if value.dtype == np.bool_ else value
