"""The preprocessor. It runs here, once for all drivers, since the declarations that are left decide the reflection."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from .....core.dataclass import dataclass
from .constants import evaluate
from .tokens import Cursor, Token, tokenize

ENGINE_INCLUDE = "vitrail.glsl"
MAX_TOKENS = 200_000  # in one stage, with all that its macros make

_STAGES = {"vertex": "vertex", "fragment": "fragment", "pixel": "fragment", "surface": "surface"}
_PREDEFINED = "#define __VERSION__ 330\n#define GL_core_profile 1\n#define VITRAIL 1"

Lines = list[list[Token]]
Include = Callable[[str, Token], Lines]  # gives the same list each time for one file


def split_stages(lines: Lines) -> dict[str, tuple[Token, Lines]]:
    """Each stage's `#type` and lines, of which those before the file's first `#type` come first."""
    shared: Lines = []
    stages: dict[str, tuple[Token, Lines]] = {}
    current = shared
    for line in lines:
        if [token.text for token in line[:2]] != ["#", "type"]:
            current.append(line)
            continue
        stage = _STAGES.get(" ".join(token.text for token in line[2:]).lower())
        if stage is None:
            raise line[0].error("There is no such stage. Choose from #type vertex, #type fragment and #type surface.")
        if stage in stages:
            raise line[0].error(f"The {stage} stage began on line {stages[stage][0].line.number}. Join the two.")
        stages[stage] = line[0], (current := list(shared))
    return stages


class _Macro(NamedTuple):
    parameters: list[str] | None
    body: list[Token]


@dataclass(slots=True)
class _Condition:
    start: Token
    holds: bool
    settled: bool  # no later branch is taken


class Preprocessor:
    """For one stage. A file is included once, however often it is asked for."""

    def __init__(self, include: Include) -> None:
        self.includes_engine = False
        self.pragmas: set[str] = set()
        self._include = include
        self._included: set[int] = set()
        self._macros: dict[str, _Macro] = {}
        self._budget = MAX_TOKENS
        list(self.run(tokenize(_PREDEFINED, "")))

    def run(self, lines: Lines) -> Iterator[Token]:
        conditions: list[_Condition] = []
        text: list[Token] = []  # a macro's arguments may span lines
        for line in lines:
            active = not conditions or conditions[-1].holds
            if line[0].text != "#":
                text += line if active else ()
            elif len(line) > 1:
                yield from self._expand(text)
                text = []
                if line[1].text in ("if", "ifdef", "ifndef", "elif", "else", "endif"):
                    self._branch(line[1], line[2:], conditions, active)
                elif active:
                    yield from self._obey(line[1], line[2:])
        if conditions:
            raise conditions[-1].start.error("This condition has no #endif in its file and stage. Add one.")
        yield from self._expand(text)

    def _branch(self, word: Token, rest: list[Token], conditions: list[_Condition], active: bool) -> None:
        if word.text.startswith("if"):
            conditions.append(_Condition(word, holds=False, settled=not active))
        elif not conditions:
            raise word.error(f"This #{word.text} has no #if in its file and stage. Remove it, or add one.")
        if word.text == "endif":
            conditions.pop()
            return
        condition = conditions[-1]
        condition.holds = not condition.settled and self._holds(word, rest)
        condition.settled |= condition.holds

    def _holds(self, word: Token, rest: list[Token]) -> bool:
        cursor = Cursor(rest, word)
        if word.text == "else":
            return True
        if word.text in ("ifdef", "ifndef"):
            return (cursor.name().text in self._macros) == (word.text == "ifdef")
        tokens: list[Token] = []
        while cursor.peek():
            token = cursor.take()
            if token.text == "defined":
                bracketed = cursor.skip("(")
                token = token._replace(text=str(int(cursor.name().text in self._macros)))
                if bracketed:
                    cursor.expect(")")
            tokens.append(token)
        numbers = [token._replace(text="0") if token.is_name else token for token in self._expand(tokens)]
        return bool(evaluate(numbers, {}, word))

    def _obey(self, word: Token, rest: list[Token]) -> Iterator[Token]:
        cursor, text = Cursor(rest, word), "".join(" " * token.spaced + token.text for token in rest).strip()
        match word.text:
            case "define":
                name, parameters = cursor.name().text, None
                if cursor.peek() == "(" and not rest[1].spaced:
                    parameters = [Cursor(part, word).name().text for part in cursor.arguments()]
                self._macros[name] = _Macro(parameters, [cursor.take() for _ in iter(cursor.peek, "")])
            case "undef":
                self._macros.pop(cursor.name().text, None)
            case "include" if text[:1] + text[-1:] not in ('""', "<>") or len(text) < 3:
                raise word.error('Put the name of the file in quotes: #include "noise.glsl".')
            case "include" if text[1:-1] == ENGINE_INCLUDE:
                self.includes_engine = True
            case "include":
                lines = self._include(text[1:-1], word)
                if id(lines) not in self._included:
                    self._included.add(id(lines))
                    yield from self.run(lines)
            case "pragma":
                self.pragmas.add(text)
            case "error":
                raise word.error(f"The shader says: {text}")
            case "type":
                raise word.error("An included file cannot hold stages. Move #type to the shader's own file.")
            case "version" | "extension" | "line":
                pass  # the driver's own version applies, and what that lacks is reported where it is used
            case _:
                raise word.error(f"There is no directive #{word.text}. Check its spelling.")

    def _expand(self, tokens: Sequence[Token]) -> list[Token]:
        done: list[Token] = []
        waiting = list(reversed(tokens))
        while waiting:
            token = waiting.pop()
            self._spend(1, token)
            macro = None if token.text in token.macros else self._macros.get(token.text)
            if macro and (macro.parameters is None or (waiting and waiting[-1].text == "(")):
                waiting += reversed(self._substitute(token, macro, waiting))
            else:
                done.append(token._replace(text=str(token.line.number)) if token.text == "__LINE__" else token)
        return done

    def _substitute(self, use: Token, macro: _Macro, waiting: list[Token]) -> list[Token]:
        arguments = {} if macro.parameters is None else _take_arguments(use, macro.parameters, waiting)
        inside, texts = use.macros | {use.text}, ["", *(token.text for token in macro.body), ""]
        result: list[Token] = []
        for before, token, after in zip(texts, macro.body, texts[2:], strict=False):
            if token.text == "##":
                continue
            part = arguments.get(token.text, [token._replace(line=use.line)])
            if token.text in arguments and "##" not in (before, after):
                part = self._expand(part)
            if before == "##" and result and part:
                part = [use._replace(text=result.pop().text + part[0].text), *part[1:]]
            self._spend(len(part) + len(inside) + (len(part[0].text) // 64 if part else 0), use)
            result += (each._replace(macros=each.macros | inside) for each in part)
        return result

    def _spend(self, tokens: int, place: Token) -> None:
        self._budget -= tokens
        if self._budget < 0:
            raise place.error(f"With its macros, the stage passes {MAX_TOKENS:,} tokens here. Shorten it.")


def _take_arguments(use: Token, parameters: list[str], waiting: list[Token]) -> dict[str, list[Token]]:
    call, depth = [waiting.pop()], 1
    while waiting and depth:
        call.append(waiting.pop())
        depth += (call[-1].text == "(") - (call[-1].text == ")")
    arguments = Cursor(call, use).arguments() or [[]] * min(len(parameters), 1)
    if len(arguments) != len(parameters):
        raise use.error(f"The macro {use.text} takes {len(parameters)} arguments, and is given {len(arguments)}.")
    return dict(zip(parameters, arguments, strict=True))
