from contextlib import ExitStack

import pytest


def loader(main, folder):
    with ExitStack() as scenes:
        yield lambda file, **options: scenes.enter_context(main.load_scene(file.save(folder / "model.glb"), **options))


@pytest.fixture
def load(one_main, tmp_path):
    """Save a `Gltf`, and load it as a scene that is freed after the test."""
    yield from loader(one_main, tmp_path)


@pytest.fixture
def load_on_each(main, tmp_path):
    """As `load`, but the test runs on each driver and method."""
    yield from loader(main, tmp_path)


@pytest.fixture
def scene(one_main):
    with one_main.create_scene() as scene:
        yield scene
