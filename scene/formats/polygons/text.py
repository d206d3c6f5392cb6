"""What the readers of text formats share."""

import io
import re

from ....core.errors import AssetError
from ..source import Source
from .blocks import blocks_of_lines

NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
NOT_FINITE = r"[-+]?+(?i:nan(?:\(\w++\))?|inf(?:inity)?|1\.#\S++)"  # with Microsoft's, like -nan(ind) and 1.#QNAN
REMEDY = "Export or download the file again."


def as_text(data: bytes) -> str:
    """UTF-8 without a BOM, and with Unix line ends. Other bytes are kept, so names still match each other and files."""
    return io.TextIOWrapper(io.BytesIO(data.rstrip(b"\0\x1a")), "utf-8-sig", "surrogateescape").read()


def printable(name: str) -> str:
    """A name from `as_text` that can be written out. One that is not UTF-8 is taken for Western European."""
    data = name.encode(errors="surrogateescape")
    try:
        return data.decode()
    except UnicodeError:
        return data.decode("cp1252", "replace")


def tidy(text: str) -> str:
    """With single spaces between words, and none around them. Every line keeps its number."""
    return "\n".join("\n".join([" ".join(line.split()) for line in some.split("\n")]) for some in blocks_of_lines(text))


def check_lines(source: Source, text: str, allowed: str, expected: str) -> None:
    """Refuse the first line that the pattern `allowed` does not match. trimesh would skip it, or shift the rest."""
    if wrong := re.search(rf"^(?!(?:{allowed})$).+", text, re.MULTILINE):
        raise line_error(source, wrong, f"is not {expected}")


def line_error(source: Source, line: re.Match[str], cause: str) -> AssetError:
    number = line.string.count("\n", 0, line.start()) + 1
    return source.error(f"line {number}", f"{line[0][:60]!r} {cause}. {REMEDY}")
