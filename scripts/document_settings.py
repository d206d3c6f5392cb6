"""Rewrite the tables at the end of docs/settings.md from the declared settings."""

import itertools
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from vitrail.core.settings import declared, kinds, values  # noqa: E402

PAGE = ROOT / "docs" / "settings.md"
MARK = "<!-- What follows is written by scripts/document_settings.py. -->\n"


def row(setting: kinds.Setting[object]) -> str:
    default = values.to_text(setting.default)
    if isinstance(setting.kind, kinds.Color):
        default = f"Color{setting.default}"
    return f"| `{setting.key.partition('/')[2]}` | `{default}` | {setting.kind.describe()} | {setting.help} |\n"


def page() -> str:
    text = PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK
    for section, settings in itertools.groupby(declared.BY_KEY.values(), lambda setting: setting.key.split("/")[0]):
        text += f"\n### `[{section}]`\n\n| Key | Default | Values | Effect |\n|---|---|---|---|\n"
        text += "".join(map(row, settings))
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
