"""Parsing what a stage declares at its top level. Functions and expressions are left to the driver's compiler."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from .....core.errors import ShaderError
from .constants import Constant, evaluate
from .names import FUNCTIONS, engine_matrix, instead_of_sampler
from .tokens import Cursor, Token
from .types import NUMERIC, SAMPLERS, Type

_STORAGE = ("uniform", "in", "out", "attribute", "varying", "const")
_QUALIFIERS = (*_STORAGE, "flat", "smooth", "noperspective", "centroid", "invariant", "layout")
_PRECISIONS = ("lowp", "mediump", "highp")
_MOST_LEAVES = 4096  # no larger variable fits a uniform block


class Variable(NamedTuple):
    """A uniform, an input or an output. The members of a block without an instance name are variables of their own."""

    name: Token
    type: Type
    qualifiers: frozenset[str]  # with one of `uniform`, `in` and `out`
    location: int | None
    first_value: Constant | None = None
    block: str = ""  # the name by which stages match it, if it stands for a whole block
    is_color: bool = False  # a texture of sRGB


class Struct(NamedTuple):
    type: Type
    place: Token


class Global(NamedTuple):
    """A variable with a value that may depend on inputs and uniforms."""

    declaration: list[Token]
    name: Token
    value: list[Token]


Item = Variable | Struct | Global | list[Token]  # the last: a function, a prototype, or constants


class Stage:
    def __init__(self, name: str, start: Token, tokens: list[Token]) -> None:
        self.name, self.start = name, start
        self.items: list[Item] = []
        self.functions: set[str] = set()
        self.words = {token.text: token for token in reversed(tokens)}  # each with its first use
        self.words.pop("gl_PerVertex", None)  # a block that only repeats built-in variables
        for word, token in self.words.items():
            if remedy := instead_of_sampler(word):
                raise token.error(f"A material cannot hold a {word}. {remedy}")
        self._counts = Counter(token.text for token in tokens)
        self._fields = {second.text for first, second in pairwise(tokens) if first.text == "."}
        self._structs: dict[str, Type] = {}
        self.constants: dict[str, Constant | None] = {}
        cursor = Cursor([token for token in tokens if token.text not in _PRECISIONS], start)
        self._prototypes: list[Token] = []
        while cursor.peek():
            self._statement(cursor)
        for function in self._prototypes:  # a linker would tell of it, but with no line
            if function.text not in self.functions | FUNCTIONS and self.uses(function.text):
                raise function.error(f"{function.text} is declared, but this stage never defines it. Add its body.")

    def variables(self, storage: str) -> list[Variable]:
        return [item for item in self.items if isinstance(item, Variable) and storage in item.qualifiers]

    def uses(self, variable: str) -> bool:
        """Whether its name comes up again, beside its declaration."""
        return self._counts[variable] > 1

    def has_field(self, name: str) -> bool:
        return name in self._fields

    def _statement(self, cursor: Cursor) -> None:
        if cursor.peek() in (";", "precision") or (cursor.peek() == "invariant" and cursor.peek(2) == ";"):
            cursor.until(";")
            cursor.expect(";")
            return
        qualifiers, location = self._qualifiers(cursor)
        if qualifiers & {"uniform", "in", "out"}:
            self._interface(cursor, qualifiers, location)
        elif cursor.peek() == "struct":
            struct = self._struct(cursor)
            self._plain(cursor, [cursor.last._replace(text=struct.name)], "const" in qualifiers)
        else:
            kind = [cursor.name()]
            kind += _bracketed(cursor, "[") if cursor.peek() == "[" else ()
            if cursor.peek(1) == "(":
                self._function(cursor, kind)
            else:
                self._plain(cursor, kind, "const" in qualifiers)

    def _qualifiers(self, cursor: Cursor) -> tuple[frozenset[str], int | None]:
        older = {"attribute": "in", "varying": "out" if self.name == "vertex" else "in"}
        found, location = set[str](), None
        while cursor.peek() in _QUALIFIERS:
            word = cursor.take()
            found.add(older.get(word.text, word.text))
            for part in cursor.arguments() if word.text == "layout" else ():
                if [token.text for token in part[:2]] == ["location", "="]:
                    location = self._integer(part[2:], word, 0)
        return frozenset(found), location

    def _function(self, cursor: Cursor, kind: list[Token]) -> None:
        name = cursor.name()
        tokens = [*kind, name, *_bracketed(cursor, "(")]
        if cursor.skip(";"):
            self.items.append([*tokens, cursor.last])
            self._prototypes.append(name)
        else:
            self.items.append(tokens + _bracketed(cursor, "{"))
            self.functions.add(name.text)

    def _plain(self, cursor: Cursor, kind: list[Token], constant: bool) -> None:
        while cursor.peek() != ";":
            name = cursor.name()
            declaration = [*kind, name, *(_bracketed(cursor, "[") if cursor.peek() == "[" else ())]
            value = cursor.until(",", ";", *_QUALIFIERS, "void") if cursor.skip("=") else []
            unsized = "[ ]" in " ".join(token.text for token in declaration)
            if value and not constant and not unsized:
                self.items.append(Global(declaration, name, value))
            else:
                prefix = [kind[0]._replace(text="const")] * constant
                assignment = [name._replace(text="="), *value] if value else []
                self.items.append([*prefix, *declaration, *assignment, cursor.last._replace(text=";")])
            if constant:
                with suppress(ShaderError):  # it is reported if a length or a uniform needs it
                    known = evaluate(value, self.constants, name)
                    self.constants[name.text] = known.astype(float) if kind[0].text == "float" else known
            if not cursor.skip(","):
                break
        cursor.expect(";")

    def _interface(self, cursor: Cursor, qualifiers: frozenset[str], location: int | None) -> None:
        if cursor.skip(";"):  # `layout(std140) uniform;`
            return
        if cursor.peek(1) != "{" or cursor.peek() == "struct":
            self.items += self._declarators(cursor, self._type(cursor), qualifiers, location)
            return
        block = cursor.name()
        members = self._members(cursor, qualifiers)
        if cursor.skip(";"):
            self.items += members if block.text != "gl_PerVertex" else ()
            return
        kind = Type(f"{block.text}_block", 0, tuple((member.name.text, member.type) for member in members))
        if any(member.qualifiers != members[0].qualifiers for member in members):
            raise block.error(f"The members of {block.text} are interpolated differently. Declare them one by one.")
        self.items.append(Struct(kind, block))
        whole = self._declarators(cursor, kind, members[0].qualifiers, location)
        self.items += (variable._replace(block=block.text) for variable in whole)

    def _struct(self, cursor: Cursor) -> Type:
        start = cursor.take()
        name = start._replace(text=f"struct{len(self._structs)}") if cursor.peek() == "{" else cursor.name()
        members = tuple((member.name.text, member.type) for member in self._members(cursor, frozenset()))
        self._structs[name.text] = kind = Type(name.text, 0, members)
        self.items.append(Struct(kind, name))
        return kind

    def _members(self, cursor: Cursor, qualifiers: frozenset[str]) -> list[Variable]:
        body, members = Cursor(cursor.group("{"), cursor.last), list[Variable]()
        while body.peek() or not members:
            own, _ = self._qualifiers(body)
            members += self._declarators(body, self._type(body), qualifiers | own - {"layout"}, None)
        return members

    def _type(self, cursor: Cursor) -> Type:
        if cursor.peek() == "struct":
            return self._struct(cursor)
        name = cursor.name()
        if name.text not in (*NUMERIC, *SAMPLERS) and name.text not in self._structs:
            raise name.error(f"'{name.text}' is no type that is known here. Check its spelling, or declare it first.")
        return self._with_length(cursor, self._structs.get(name.text, Type(name.text)))

    def _declarators(
        self, cursor: Cursor, base: Type, qualifiers: frozenset[str], location: int | None
    ) -> list[Variable]:
        variables: list[Variable] = []
        while not variables or cursor.skip(","):
            name, kind, value = cursor.name(), self._with_length(cursor, base), None
            if (is_color := cursor.skip(":")) and (cursor.name().text != "source_color" or kind.name not in SAMPLERS):
                raise name.error("The only hint is `: source_color`, after a sampler. Remove this one.")
            if cursor.skip("="):
                value = evaluate(cursor.until(",", ";"), self.constants, name)
                kind = kind._replace(length=len(value)) if kind.length < 0 and value.ndim else kind
                if "uniform" not in qualifiers or kind.name not in NUMERIC or value.shape != kind.shape:
                    raise name.error(f"This value does not suit {name.text}. Give a uniform one of its own type.")
            if kind.length < 0 or kind.leaf_count() > _MOST_LEAVES:
                raise name.error(f"{name.text} needs a length, and may hold up to {_MOST_LEAVES:,} values in all.")
            # Instances are the engine's, so the attribute that would hold their matrices is filled as a uniform is.
            filled = self.name == "vertex" and "in" in qualifiers and kind == Type("mat4") and engine_matrix(name.text)
            storage = frozenset(("uniform",)) if filled else qualifiers
            variables.append(Variable(name, kind, storage, location, value, is_color=is_color))
        cursor.expect(";")
        return variables

    def _with_length(self, cursor: Cursor, kind: Type) -> Type:
        """A length that is left to the initializer is -1."""
        if cursor.peek() != "[":
            return kind
        inside = cursor.group("[")
        if kind.length:
            raise cursor.last.error("GLSL 330 has no arrays of arrays. Use one array.")
        return kind._replace(length=self._integer(inside, cursor.last, 1) if inside else -1)

    def _integer(self, tokens: list[Token], place: Token, least: int) -> int:
        value = evaluate(tokens, self.constants, place)
        if value.ndim or value.dtype.kind != "i" or value < least:
            raise place.error(f"Expected a whole number of at least {least}, but this comes to {value}.")
        return int(value)


def _bracketed(cursor: Cursor, opener: str) -> list[Token]:
    """`Cursor.group`, with the brackets."""
    first = cursor.last._replace(text=opener)
    inside = cursor.group(opener)
    return [first, *inside, cursor.last]
