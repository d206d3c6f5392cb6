import pytest

from vitrail import ProjectSettings


@pytest.fixture
def load(tmp_path):
    """Write a project.cfg, and perhaps an override.cfg, and load them."""

    def write_and_load(content, override=None, **options):
        (tmp_path / "project.cfg").write_bytes(content.encode() if isinstance(content, str) else content)
        if override is not None:
            (tmp_path / "override.cfg").write_text(override)
        return ProjectSettings.load(tmp_path, **options)

    return write_and_load
