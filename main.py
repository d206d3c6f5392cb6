"""Runs the project in this folder, which is the demo until `project.cfg` names a scene."""

import sys
from pathlib import Path

from vitrail.app.cli import main

if __name__ == "__main__":
    sys.exit(main(project=Path(__file__).parent))
