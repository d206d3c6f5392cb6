"""A page that shows a batch at a glance."""

import html
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from ...core.atomic import write_atomically
from .inputs import Item
from .results import writing
from .transforms import picture_name

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Vitrail batch</title>
<style>
  body { font: 15px system-ui, sans-serif; margin: 2em; background: #26282c; color: #eee }
  section { content-visibility: auto; contain-intrinsic-size: auto 200px }
  h2 { font-size: inherit; margin: 1.5em 0 0.5em; white-space: pre-wrap }
  img { height: 144px; width: auto; margin: 0 4px 4px 0; background: #44474d }
  p { color: #ff9c94 }
</style>
"""


def write_contact_page(
    out: Path, items: Sequence[Item], failed: Mapping[Path, str], views: int, size: tuple[int, int]
) -> None:
    """The failures come first."""
    lines = [f"{_HEAD}<h1>{len(items):,} models, {len(failed):,} failed</h1>"]
    for item in sorted(items, key=lambda item: item.path not in failed):
        lines.append(f"<section><h2>{html.escape(item.name)}</h2>")
        if item.path in failed:
            lines.append(f"<p>{html.escape(failed[item.path])}</p>")
        else:
            for view in range(views):
                address = quote(os.fsencode(f"{item.folder}/{picture_name(view)}"))
                image = f'<img src="{address}" alt="view {view}" width="{size[0]}" height="{size[1]}" loading="lazy">'
                lines.append(f'<a href="{address}">{image}</a>')
        lines.append("</section>")
    with writing(out / "index.html"):
        write_atomically(out / "index.html", "\n".join(lines).encode(errors="replace"))
