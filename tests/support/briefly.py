"""`python -m tests.support.briefly FILE` runs a program, or a page's Python blocks, with every frame loop cut short."""

import re
import runpy
import sys
import textwrap
from pathlib import Path

import vitrail

FRAMES = 3
_BLOCK = re.compile(r"(<!-- no run -->\s*)?^ *```(?:python|py)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def python_blocks(page):
    """The blocks that are meant to run, each padded so that a traceback gives the page's own line numbers."""
    text = page.read_text(encoding="utf-8")
    blocks = (match for match in _BLOCK.finditer(text) if not match[1])
    return ["\n" * text.count("\n", 0, match.start(2)) + textwrap.dedent(match[2]) for match in blocks]


def run_page(page):
    """A block that defines `setup` is a script, and is run as `--script` would run it."""
    namespace = {"__name__": "__main__"}
    for block in python_blocks(page):
        exec(compile(block, page, "exec"), namespace)
        if setup := namespace.pop("setup", None):
            with vitrail.Main.setup(["--headless", "--resolution", "96x54"]) as main:
                setup(main)
                main.run()


def cut_loops_short():
    iteration = vitrail.Main.iteration

    def counted(main, **options):
        if main.frame_count + 1 >= FRAMES:
            main.quit()
        return iteration(main, **options)

    vitrail.Main.iteration = counted


if __name__ == "__main__":
    del sys.argv[0]
    cut_loops_short()
    if (file := Path(sys.argv[0])).suffix == ".md":
        run_page(file)
    else:
        runpy.run_path(str(file), run_name="__main__")
