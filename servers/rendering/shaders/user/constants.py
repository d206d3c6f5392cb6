"""Working out constant expressions: conditions of `#if`, lengths of arrays, and the first values of uniforms."""

import math
import re
from collections import ChainMap
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy

import numpy as np
from numpy.typing import NDArray

from .....core.errors import ShaderError
from .tokens import Cursor, Token
from .types import NUMERIC

Constant = NDArray[np.int64 | np.float64 | np.bool_]
Known = Mapping[str, Constant | None]  # None: a variable, which hides any constant of its name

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


def evaluate(tokens: Sequence[Token], known: Known, place: Token) -> Constant:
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


def fold_subscripts(
    tokens: Sequence[Token], arrays: Container[str], known: dict[str, Constant | None]
) -> Iterator[Token]:
    """A function or a declaration, with plain numbers for the constant subscripts of these arrays."""
    cursor, scope = Cursor(tokens, tokens[0]), ChainMap[str, Constant | None]({}, known)
    while cursor.peek():
        before = cursor.last.text
        yield (token := cursor.take())
        if token.text in ("{", "}"):
            scope = scope.new_child() if token.text == "{" else scope.parents
        elif token.text in NUMERIC and cursor.peek().isidentifier():
            _declare(copy(cursor), scope, token.text if before == "const" else None)
        elif token.text in arrays and cursor.peek() == "[":
            ahead = copy(cursor)
            with suppress(ShaderError):
                index = evaluate(ahead.group("["), scope, token)
                if not index.ndim and index.dtype.kind == "i":
                    yield from (token._replace(text=text) for text in ("[", str(index), "]"))
                    cursor = ahead


def _declare(cursor: Cursor, scope: ChainMap[str, Constant | None], constant_type: str | None) -> None:
    while cursor.peek().isidentifier():
        name, value = cursor.take(), None
        cursor.until("=", ",", ";", ")", "{")
        given = cursor.until(",", ";", ")") if cursor.skip("=") else []
        if constant_type:
            with suppress(ShaderError):
                value = np.asarray(evaluate(given, scope, name), _SCALARS[NUMERIC[constant_type][0]])
        scope[name.text] = value
        if not cursor.skip(","):
            break


def _choice(cursor: Cursor, known: Known) -> Constant:
    value = _binary(cursor, known, 0)
    if not cursor.skip("?"):
        return value
    first = _choice(cursor, known)
    cursor.expect(":")
    return np.where(value, first, _choice(cursor, known))


def _binary(cursor: Cursor, known: Known, level: int) -> Constant:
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


def _selected(cursor: Cursor, known: Known) -> Constant:
    """An operand, with its subscripts and swizzles."""
    value = _operand(cursor, known)
    while cursor.peek() in ("[", ".") and value.ndim == 1:
        if cursor.skip("."):
            lanes = ["xyzwrgbastpq".index(letter) % 4 for letter in cursor.name().text]
            value = value[lanes].squeeze()
        else:
            value = np.asarray(value[int(evaluate(cursor.group("["), known, cursor.last))])
    return value


def _operand(cursor: Cursor, known: Known) -> Constant:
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
    if (value := known.get(text)) is not None:
        return value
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
