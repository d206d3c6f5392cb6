"""Other people's models, from the file to the picture."""

import pytest
from vitrail.scene.formats import READERS

pytestmark = pytest.mark.full


def models(folder):
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in READERS)


def picture(main, path):
    with main.load_scene(path, strict=True) as scene:
        return scene.render(size=(96, 96), background=(0, 0, 0, 0)).color.astype(int)


def differs(a, b):
    """The share of pixels that do. Rasterisers are free to disagree on a few edges, and on lines."""
    return (abs(a - b).max(axis=-1) > 8).mean()


def test_every_sample_draws_alike_on_every_driver_and_method(mains, shared, caplog):
    paths = models(shared / "corpus/models") + models(shared / "corpus/other")
    assert paths
    for path in paths:
        first, *others = (picture(main, path) for main in mains.values())
        assert (first[..., 3] > 0).mean() > 0.02, path
        assert max(differs(first, other) for other in others) < 0.02, path
    assert not caplog.records


def test_every_encoding_of_a_sample_gives_the_same_picture(one_main, shared):
    samples = [paths for folder in (shared / "corpus/models").iterdir() if len(paths := models(folder)) > 1]
    assert samples
    for paths in samples:
        first, *others = (picture(one_main, path) for path in paths)
        assert max(differs(first, other) for other in others) < 0.02, paths
