"""docs/reference.md lists the public names and signatures, so that none changes by accident."""

import sys

from tests.support.processes import ROOT, run

WRITE_PAGE = "import runpy; print(runpy.run_path('scripts/document_reference.py')['page'](), end='')"


def interface(page):
    """Each name, and each line of code under it."""
    sections = (section.splitlines() for section in page.split("\n## ")[1:])
    return {(lines[0], line) for lines in sections for line in lines if line.startswith((lines[0], "- `", "`"))}


def test_the_reference_lists_the_public_interface_as_it_is():
    listed = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    actual = run(sys.executable, "-X", "utf8", "-c", WRITE_PAGE, cwd=ROOT).stdout

    assert not interface(listed) - interface(actual), (
        "These are gone or changed. Programs that use them must still work."
    )
    assert listed == actual, "Run scripts/document_reference.py."
