"""The Python blocks of each page run in order, in one namespace, in a folder that holds only `car.glb`.

`<!-- no run -->` before a block leaves it out. There is an X server, and a frame loop ends after three frames.
"""

import re
import sys

import pytest

from tests.support.briefly import python_blocks
from tests.support.car import write_car
from tests.support.displays import xvfb  # noqa: F401
from tests.support.processes import ROOT, run

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]


def run_page(page, folder, **options):
    write_car(folder / "car.glb")
    return run(sys.executable, "-m", "tests.support.briefly", page, cwd=folder, **options)


@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(page)], ids=lambda page: page.name)
def test_the_python_blocks_run(page, tmp_path, xvfb):  # noqa: F811
    run_page(page, tmp_path, env=xvfb.env)


def test_a_failing_block_is_reported_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\na = 0\n```\n<!-- no run -->\n```python\na = 1\n```\n\n```python\n1 / a\n```\n")
    assert 'page.md", line 10' in run_page(page, tmp_path, status=1).stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / (name or page.name)
        assert target.exists(), f"{name} does not exist."
        if anchor and target.suffix == ".md":
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
