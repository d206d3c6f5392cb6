"""XML, as a stream of elements or as a tree, within limits."""

import re
from collections.abc import Callable
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ...core.errors import AssetError
from .source import DAMAGED, Source

MAX_DEPTH = 512

_BLOCK_BYTES = 1 << 22
_COMMENT = re.compile(rb"<!--.*?(?:-->|\Z)", re.DOTALL)
_LATE_DECLARATION = re.compile(rb"\A(\xef\xbb\xbf)?(\s+)(<\?xml[^>]*>)")
_CUT = {
    expat.errors.codes[text] for text in (expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN)
}


class Malformed(AssetError):
    """The text is faulty, as opposed to past a limit."""


def read_tree(source: Source, data: bytes) -> Element:
    """Elements and attributes, without text, of a hand-written file that TinyXML takes, as in ROS and MuJoCo.

    So prefixes stay in names and need no declaring, and a comment may hold rules of dashes, or come first of all.
    """
    builder, data = TreeBuilder(), _COMMENT.sub(lambda comment: b"\n" * comment[0].count(b"\n"), data)
    parse_xml(source, data, "", builder.start, builder.end, namespaces=False)
    return builder.close()


def parse_xml(
    source: Source,
    data: bytes,
    member: str,
    start: Callable[[str, dict[str, str]], object] | None,
    end: Callable[[str], object] | None = None,
    *,
    namespaces: bool = True,
) -> None:
    """Call `start(name, attributes)` and `end(name)` for each element. A name in a namespace is like "uri name".

    `start` may raise a KeyError for an attribute that is missing, or a ValueError. Those get the line's number.
    """
    parser, depth = expat.ParserCreate(namespace_separator=" " if namespaces else None), 0

    def place() -> str:
        return f"line {parser.CurrentLineNumber}" + (f" of {member}" if member else "")

    def enter(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > MAX_DEPTH:
            raise source.error(place(), f"its elements are nested past the limit of {MAX_DEPTH}. Flatten the model.")
        if start:
            start(name, attributes)

    def leave(name: str) -> None:
        nonlocal depth
        depth -= 1
        if end:
            end(name)

    def refuse_entity(*_: object) -> None:
        raise source.error(place(), "it declares an entity, which could expand without limit. Write its text in place.")

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = enter, leave, refuse_entity
    try:
        for at in range(0, len(data), _BLOCK_BYTES):
            source.report(0.8 * at / len(data))
            parser.Parse(data[at : at + _BLOCK_BYTES] if at else _LATE_DECLARATION.sub(rb"\1\3\2", data[:_BLOCK_BYTES]))
        parser.Parse(b"", True)
    except expat.ExpatError as error:
        remedy = DAMAGED if error.code in _CUT else "Correct it there."
        cause = f"it is not valid XML ({expat.ErrorString(error.code)}). {remedy}"
        raise Malformed(str(source.error(place(), cause))) from None
    except KeyError as error:
        raise source.error(place(), f"the attribute {error} is missing. Export the file again.") from None
    except (ValueError, OverflowError, LookupError) as error:
        raise Malformed(str(source.error(place(), f"{error}. Correct it there."))) from None
