"""The Unicode Bidirectional Algorithm (UAX #9), whose rules the comments name. Odd levels run right to left."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

_MAX_LEVEL, _MAX_BRACKETS = 125, 63
_ISOLATES = {"LRI", "RLI", "FSI"}
_EMBEDDINGS = {"LRE", "RLE", "LRO", "RLO"}
_REMOVED = {*_EMBEDDINGS, "PDF", "BN"}
_NEUTRAL = {*_ISOLATES, "PDI", "B", "S", "WS", "ON"}
_TURNING = {"R", "AL", "AN", *_ISOLATES, *_EMBEDDINGS}
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}
_TRAILING = {*_ISOLATES, *_REMOVED, "PDI", "WS"}


def resolve(text: str, base: int | None) -> tuple[int, list[int]]:
    """A paragraph's level, which its first strong letter decides unless it is given, and each character's."""
    kinds = [unicodedata.bidirectional(character) or "L" for character in text]
    if not base and _TURNING.isdisjoint(kinds):
        return 0, [0] * len(text)
    closers, first_strong = _isolates(kinds)
    base = first_strong.get(-1, 0) if base is None else base
    original, explicit = list(kinds), _explicit_levels(kinds, base, first_strong)
    kept = [index for index, kind in enumerate(original) if kind not in _REMOVED]  # X9
    neighbours = dict(zip(kept, zip([None, *kept], [*kept[1:], None], strict=False), strict=False))

    sequences: list[list[int]] = []  # X10
    waiting: dict[int, list[int]] = {}
    for _, members in groupby(kept, explicit.__getitem__):
        run = list(members)
        if (sequence := waiting.pop(run[0], None)) is None:
            sequences.append(sequence := [])
        sequence += run
        if run[-1] in closers:
            waiting[closers[run[-1]]] = sequence

    levels = list(explicit)
    for sequence in sequences:
        level, (before, _), (_, after) = explicit[sequence[0]], neighbours[sequence[0]], neighbours[sequence[-1]]
        after = None if original[sequence[-1]] in _ISOLATES else after
        start, end = ("LR"[max(level, base if each is None else explicit[each]) & 1] for each in (before, after))
        resolved = [kinds[index] for index in sequence]
        _resolve_weak(resolved, start)
        _resolve_brackets(resolved, "".join(text[index] for index in sequence), start, "LR"[level & 1])
        _resolve_neutral(resolved, start, end, "LR"[level & 1])
        for index, kind in zip(sequence, resolved, strict=True):  # I1, I2
            levels[index] += kind != "R" if level & 1 else {"L": 0, "R": 1}.get(kind, 2)
    for index, kind in enumerate(original):
        if kind in _REMOVED:  # joiners among them must be shaped with their neighbours
            levels[index] = levels[index - 1] if index else base
    return base, levels


def line_levels(line: str, levels: list[int], base: int) -> list[int]:
    """L1: the spaces at the end of a line lie at the paragraph's level."""
    end = len(line)
    while end and unicodedata.bidirectional(line[end - 1]) in _TRAILING and line[end - 1] != "\u200d":
        end -= 1
    return levels[:end] + [base] * (len(line) - end)


def visual_order(levels: Sequence[int]) -> list[int]:
    """L2: the indices of runs with these levels, from left to right."""
    order = list(range(len(levels)))
    for level in range(max(levels, default=0), 0, -1):
        groups = groupby(order, lambda index, level=level: levels[index] >= level)
        order = [index for turned, group in groups for index in list(group)[:: -1 if turned else 1]]
    return order


def _isolates(kinds: list[str]) -> tuple[dict[int, int], dict[int, int]]:
    """Where each isolate ends, and the level that its first strong letter asks for; the paragraph's is under -1."""
    closers, first_strong, opened = {}, {}, [-1]
    for index, kind in enumerate(kinds):
        if kind in _ISOLATES:
            opened.append(index)
        elif kind == "PDI" and len(opened) > 1:
            closers[opened.pop()] = index
        elif kind in ("L", "R", "AL"):
            first_strong.setdefault(opened[-1], int(kind != "L"))
    return closers, first_strong


def _explicit_levels(kinds: list[str], base: int, first_strong: dict[int, int]) -> list[int]:
    """X1 to X8. Overrides change `kinds`."""
    stack, levels = [(base, "", False)], []  # a level, its override, and whether it is an isolate
    excess_isolates = excess_embeddings = isolates = 0
    for index, kind in enumerate(kinds):
        if kind == "PDI" and excess_isolates:
            excess_isolates -= 1
        elif kind == "PDI" and isolates:
            excess_embeddings, isolates = 0, isolates - 1
            while not stack.pop()[2]:
                pass
        elif kind == "PDF" and not excess_isolates:
            if excess_embeddings:
                excess_embeddings -= 1
            elif len(stack) > 1 and not stack[-1][2]:
                stack.pop()
        level, override, _ = stack[-1]
        levels.append(level)
        kinds[index] = override or kind
        if kind in _ISOLATES or kind in _EMBEDDINGS:
            backwards = first_strong.get(index, 0) if kind == "FSI" else kind[0] == "R"
            deeper = (level + 1) | 1 if backwards else (level + 2) & ~1
            if deeper <= _MAX_LEVEL and not excess_isolates and not excess_embeddings:
                stack.append((deeper, kind[0] if kind[2] == "O" else "", kind in _ISOLATES))
                isolates += kind in _ISOLATES
            elif kind in _ISOLATES:
                excess_isolates += 1
            elif not excess_isolates:
                excess_embeddings += 1
    return levels


def _resolve_weak(kinds: list[str], start: str) -> None:
    previous = strong = start
    for index, kind in enumerate(kinds):  # W1 to W3
        if kind == "NSM":
            kind = "ON" if previous in _ISOLATES or previous == "PDI" else previous
        previous, strong = kind, kind if kind in ("L", "R", "AL") else strong
        kinds[index] = "R" if kind == "AL" else "AN" if kind == "EN" and strong == "AL" else kind
    for index in range(1, len(kinds) - 1):  # W4
        before, kind, after = kinds[index - 1 : index + 2]
        if before == after and (before, kind) in (("EN", "ES"), ("EN", "CS"), ("AN", "CS")):
            kinds[index] = before
    for first, end in _stretches(kinds, {"ET"}):  # W5
        if "EN" in kinds[max(first - 1, 0) : end + 1]:
            kinds[first:end] = ["EN"] * (end - first)
    strong = start
    for index, kind in enumerate(kinds):  # W6, W7
        strong = kind if kind in ("L", "R") else strong
        kinds[index] = "ON" if kind in ("ES", "ET", "CS") else "L" if (kind, strong) == ("EN", "L") else kind


def _resolve_brackets(kinds: list[str], text: str, start: str, embedding: str) -> None:
    """N0: both brackets of a pair take one direction."""
    pairs: dict[int, int] = {}
    opened: list[tuple[str, int]] = []
    for index, character in enumerate(text):
        if kinds[index] != "ON" or not unicodedata.mirrored(character):
            continue
        name, category = unicodedata.name(unicodedata.normalize("NFC", character)), unicodedata.category(character)
        if category == "Ps":
            if len(opened) == _MAX_BRACKETS:
                return
            opened.append((name.replace("LEFT", "RIGHT"), index))
        elif category == "Pe" and (depths := [depth for depth, each in enumerate(opened) if each[0] == name]):
            pairs[opened[depths[-1]][1]] = index
            del opened[depths[-1] :]
    strong: str = start
    for index in range(len(kinds)):
        if index in pairs and (inside := {_STRONG[kind] for kind in kinds[index : pairs[index]] if kind in _STRONG}):
            for place in (index, pairs[index]):
                kinds[place] = embedding if embedding in inside else strong
                while place + 1 < len(text) and unicodedata.bidirectional(text[place + 1]) == "NSM":
                    kinds[place + 1], place = kinds[place], place + 1
        strong = _STRONG.get(kinds[index], strong)


def _resolve_neutral(kinds: list[str], start: str, end: str, embedding: str) -> None:
    """N1, N2."""
    for first, last in _stretches(kinds, _NEUTRAL):
        before, after = _STRONG[kinds[first - 1]] if first else start, _STRONG[(*kinds[last : last + 1], end)[0]]
        kinds[first:last] = [before if before == after else embedding] * (last - first)


def _stretches(kinds: list[str], wanted: set[str]) -> list[tuple[int, int]]:
    found, end = [], 0
    for matches, group in groupby(kinds, wanted.__contains__):
        first, end = end, end + len(list(group))
        if matches:
            found.append((first, end))
    return found
