"""Splitting GLSL into tokens, each of which remembers the line that the user wrote it on."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .....core.errors import ShaderError

_TOKEN = re.compile(
    r"""(?P<gap>(?:[^\S\n]+|\\[^\S\n]*\n|//[^\n]*|/\*.*?\*/)+)
    | \n | /\* | "[^"\n]*" | [A-Za-z_]\w*
    | 0[xX]\w+ | \.?\d(?:[eE][+-]|[\w.])*
    | <<=? | >>=? | && | \|\| | \^\^ | \+\+ | -- | \#\# | [-+*/%<>=!&|^]= | .""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_UNUSUAL_SPACES = dict.fromkeys(map(ord, "\xa0\u2002\u2003\u2009\u200b\u202f\u3000\ufeff"), " ")  # web pages have them
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LONGEST_QUOTE = 200


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def report(self, message: str) -> str:
        return f"{self.file}:{self.number}: {message}\n    {self.text.strip()[:_LONGEST_QUOTE]}"


class Token(NamedTuple):
    text: str
    line: Line
    spaced: bool = True  # `#define F (x)` and `#define F(x)` differ
    macros: frozenset[str] = frozenset()  # those that it came out of, which do not expand again

    @property
    def is_name(self) -> bool:
        return self.text.isascii() and self.text.isidentifier()

    def error(self, message: str) -> ShaderError:
        return ShaderError(self.line.report(message))


def tokenize(text: str, file: str) -> list[list[Token]]:
    """The lines that hold tokens. A backslash or a comment may join several into one."""
    text = re.sub(r"\r\n?", "\n", text).translate(_UNUSUAL_SPACES)
    written = [Line(file, number, line) for number, line in enumerate(text.split("\n"), 1)]
    lines: list[list[Token]] = [[]]
    row, spaced = 0, True
    for match in _TOKEN.finditer(text):
        if match[0] == "/*":
            raise ShaderError(written[row].report("This comment never ends. Close it with */."))
        if match[0] == "\n":
            lines.append([])
        elif not match["gap"]:
            lines[-1].append(Token(match[0], written[row], spaced))
        row, spaced = row + match[0].count("\n"), bool(match["gap"])
    return [line for line in lines if line]


class Cursor:
    """Reads tokens from left to right."""

    def __init__(self, tokens: Sequence[Token], start: Token) -> None:
        self._tokens, self._place = tokens, 0
        self.last = start  # where to report a premature end

    def peek(self, ahead: int = 0) -> str:
        place = self._place + ahead
        return self._tokens[place].text if place < len(self._tokens) else ""

    def take(self) -> Token:
        if not self.peek():
            raise self.last.error(f"Something is missing after '{self.last.text}'.")
        self.last, self._place = self._tokens[self._place], self._place + 1
        return self.last

    def skip(self, text: str) -> bool:
        return self.peek() == text and bool(self.take())

    def expect(self, text: str) -> None:
        if not self.skip(text):
            raise self.last.error(f"Expected '{text}' after '{self.last.text}'.")

    def name(self) -> Token:
        before = self.last
        if not self.take().is_name:
            raise self.last.error(f"Expected a name after '{before.text}', but found '{self.last.text}'.")
        return self.last

    def until(self, *ends: str) -> list[Token]:
        """The tokens before the next of `ends` that stands outside brackets, or all that are left."""
        taken: list[Token] = []
        opened: list[Token] = []
        while self.peek() and (opened or self.peek() not in ends):
            taken.append(token := self.take())
            if token.text in _CLOSERS:
                opened.append(token)
            elif token.text in _CLOSERS.values():
                if not opened:
                    raise token.error(f"This '{token.text}' closes nothing. Remove it, or add its partner.")
                if _CLOSERS[opened[-1].text] != token.text:
                    break
                opened.pop()
        if opened:
            raise opened[-1].error(f"A '{opened[-1].text}' on this line is never closed. Add the missing bracket.")
        return taken

    def group(self, opener: str) -> list[Token]:
        """What stands between the brackets that come next."""
        self.expect(opener)
        first, inside = self.last, self.until(*_CLOSERS.values())
        if not self.skip(_CLOSERS[opener]):
            raise first.error(f"A '{opener}' on this line is never closed. Add the missing bracket.")
        return inside

    def arguments(self) -> list[list[Token]]:
        """The parts of a list in parentheses."""
        inside = Cursor(self.group("("), self.last)
        parts = [inside.until(",")] if inside.peek() else []
        while inside.skip(","):
            parts.append(inside.until(","))
        return parts
