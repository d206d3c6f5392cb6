"""Write docs/reference.md from the signatures and docstrings of what `vitrail` exports."""

import ast
import enum
import functools
import importlib.util
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

import vitrail  # noqa: E402

PAGE = ROOT / "docs" / "reference.md"
HEADER = """\
# Reference

The public interface is what `vitrail` exports, as listed here. `scripts/document_reference.py` writes this page from
the source, and a test fails if a name or signature differs from it.

`AssetView`, `Editor`, `GameView`, `ImGuiLayer`, `Panel`, `SceneView` and `View` need the `editor` extra, and `QtView`
needs `qt`. `import *` leaves them out.
"""
_PUBLIC = (*vitrail.__all__, *vitrail._NEED_AN_EXTRA)
_SPECIAL = ("__init__", "__call__", "__enter__", "__getitem__", "__iter__", "__len__", "__contains__")
_MADE_BY_VITRAIL = (
    "AnimationPlayer AnimationPlayerArray Asset AssetLoader LoadRequest Main Node NodeArray "
    "FrameTime GameView Input Joints LayerStack PassContext PendingFrame Profiler RenderingServer Scene SceneView "
    "Labels Photos RayHits Snapshot WorldJoints WorldNodes Worlds"
)
_OPAQUE = "CanvasServer Pushed RenderingContext RenderingDevice Sampled Setting Texture"
_FOR_VITRAILS_OWN_USE = {
    "Scene": ("load", "from_model", "replace_model"),
    "LayerStack": ("push", "pop", "clear"),
    "Capabilities": ("sample_counts",),
    "GameView": ("edit",),
    "SceneView": ("edit",),
}
_LEFT_OUT_BASES = ("Generic", "Protocol", "ABC", "object", "PictureWidget")


def page() -> str:
    names = sorted(_PUBLIC, key=str.lower)
    index = " ·\n".join(f"[{name}](#{name.lower()})" for name in names)
    sections = [_section(name, getattr(vitrail, name)) for name in names]
    return "\n".join((HEADER, index + "\n", *sections, _aliases(dict(zip(names, sections, strict=True)))))


def _aliases(sections: dict[str, str]) -> str:
    """The type aliases that signatures name. A class that is named and not exported is an error."""
    found: dict[str, set[str]] = {}

    def follow(code: str, module: str, user: str) -> None:
        for name in sorted({*re.findall(r"(?<![.\w])[A-Z]\w*", re.sub(r"Literal\[.*?\]", "", code))}):
            match _resolve(name, module):
                case ast.ClassDef(), home if name not in _PUBLIC or getattr(vitrail, name).__module__ != home:
                    sys.exit(f"{user} names the class {name} of {home}. Export it in vitrail/__init__.pyi.")
                case ast.Assign(value=ast.BinOp() | ast.Subscript() | ast.Name() as value), home:
                    if (text := ast.unparse(value)) not in found.setdefault(name, set()):
                        found[name].add(text)
                        follow(text, home, name)

    for name, section in sections.items():
        value, listed = getattr(vitrail, name), set(re.findall(r"^- `(\w+)[(:]", section, re.MULTILINE))
        for source in filter(_is_ours, getattr(value, "__mro__", [value])):
            annotations = [each for each in _annotations(_definition(source)) if each[0] in listed]
            listed -= {member for member, _ in annotations}  # which hide those of its bases
            for member, annotation in annotations:
                follow(ast.unparse(annotation), source.__module__, f"{name}.{member}")
    lines = (f"- `{name} = {text}`\n" for name in sorted(found) for text in sorted(found[name]))
    return "## Type aliases\n\nThe signatures above use these as shorthand.\n\n" + "".join(lines)


def _annotations(definition: ast.ClassDef | ast.FunctionDef) -> Iterator[tuple[str, ast.expr]]:
    for node in definition.body if isinstance(definition, ast.ClassDef) else [definition]:
        if isinstance(node, ast.AnnAssign):
            yield ast.unparse(node.target), node.annotation
        elif isinstance(node, ast.FunctionDef):
            arguments = [each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            yield from ((node.name, annotation) for annotation in (*arguments, node.returns) if annotation)


def _resolve(name: str, module: str) -> tuple[ast.stmt, str] | None:
    """Where one of our modules has a name from, following even the imports that only a type checker makes."""
    spec = importlib.util.find_spec(module)
    tree = _parsed(spec.origin)
    for node in tree.body:
        names = map(ast.unparse, node.targets) if isinstance(node, ast.Assign) else [getattr(node, "name", "")]
        if name in names:
            return node, module
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and node.level and name in (alias.name for alias in node.names):
            return _resolve(name, importlib.util.resolve_name("." * node.level + (node.module or ""), spec.parent))
    return None


def _section(name: str, value: object) -> str:
    if not isinstance(value, type):
        return f"## {name}\n\n{_entry(name, value)}\n"
    bases = [base.__name__ for base in value.__bases__ if _is_public(base) or not _is_ours(base)]
    bases = [base for base in bases if base not in _LEFT_OUT_BASES]
    summary = [f"Derives from {', '.join(f'`{base}`' for base in bases)}."] if bases else []
    summary += filter(None, [ast.get_docstring(_definition(value))])
    if name in _OPAQUE.split():
        return "\n\n".join((f"## {name}", *summary, "It is for annotations. Its members are not public.")) + "\n"
    return "\n\n".join((f"## {name}", *summary, *filter(None, ["\n".join(_members(value))]))) + "\n"


def _members(owner: type) -> Iterator[str]:
    if issubclass(owner, enum.Enum):
        yield textwrap.fill(", ".join(f"`{name}`" for name in owner.__members__), 120, break_long_words=False)
        return
    seen = set(_FOR_VITRAILS_OWN_USE.get(owner.__name__, ()))
    for source in owner.__mro__:
        if source is not owner and (_is_public(source) or not _is_ours(source) or source.__name__ in _LEFT_OUT_BASES):
            break
        fields = [node for node in _definition(source).body if isinstance(node, ast.AnnAssign)]
        fields = [
            field for field in fields if ast.unparse(field.target) not in _FOR_VITRAILS_OWN_USE.get(owner.__name__, ())
        ]
        seen |= {ast.unparse(field.target) for field in fields}
        yield from (f"- `{text}`" for text in map(ast.unparse, fields) if not text.startswith("_"))
        for node in _definition(source).body:
            if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                yield from (f"- `{name}`" for name in _attributes(node) if name not in {*vars(source), *seen})
                if owner.__name__ in _MADE_BY_VITRAIL.split():
                    continue
            if isinstance(node, ast.FunctionDef) and node.name not in seen and _is_listed(node):
                seen.add(node.name)
                yield _entry(node.name, vars(source)[node.name], node)


def _attributes(constructor: ast.FunctionDef) -> list[str]:
    targets = (node for node in ast.walk(constructor) if isinstance(node, ast.Attribute))
    own = (node.attr for node in targets if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self")
    return sorted({name for name in own if not name.startswith("_")})


def _is_listed(node: ast.FunctionDef) -> bool:
    hidden = any(ast.unparse(decorator).endswith((".setter", "overload")) for decorator in node.decorator_list)
    return not hidden and (node.name in _SPECIAL or not node.name.startswith("_"))


def _entry(name: str, value: object, node: ast.FunctionDef | None = None) -> str:
    node = node or _definition(value)
    returned = ast.unparse(node.returns).replace("'", "") if node.returns else "None"
    if isinstance(value, property | functools.cached_property):
        signature = f"`{name}: {returned}`" + ", settable" * bool(getattr(value, "fset", None))
    else:
        arguments = ast.unparse(node.args)
        for receiver in "self, /", "self", "cls":
            arguments = arguments.removeprefix(receiver).removeprefix(", ")
        signature = f"`{name}({arguments}){'' if returned == 'None' else ' -> ' + returned}`"
        signature += ", on the class" * isinstance(value, classmethod | staticmethod)
    text = ast.get_docstring(node)
    return f"- {signature}" + (f"<br>\n{textwrap.indent(text, '  ')}" if text else "")


def _definition(value: object) -> ast.ClassDef | ast.FunctionDef:
    """From the source, which spells annotations as their author did, on every version of Python."""
    tree = _parsed(inspect.getsourcefile(inspect.unwrap(value)))
    return next(node for node in tree.body if getattr(node, "name", None) == value.__name__)


@functools.cache
def _parsed(file: str) -> ast.Module:
    return ast.parse(Path(file).read_text(encoding="utf-8"))


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith("vitrail.")


def _is_public(kind: type) -> bool:
    return kind.__name__ in _PUBLIC


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
