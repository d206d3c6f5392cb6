import pytest
from vitrail.scene.formats import read_model

from vitrail import AssetError


@pytest.fixture
def read(tmp_path):
    """Save a `Gltf`, and read it as a model."""
    return lambda file, name="model.glb", **options: read_model(file.save(tmp_path / name), **options)


@pytest.fixture
def surface(read):
    return lambda file: read(file).meshes[0].surfaces[0]


@pytest.fixture
def refusal(read):
    """The message with which a file is refused."""

    def refuse(file, **options):
        with pytest.raises(AssetError, match=r"model\.glb") as caught:
            read(file, **options)
        return str(caught.value)

    return refuse
