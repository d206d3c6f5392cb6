import json

import pytest
from vitrail.core.extras import import_extra

from vitrail import AssetError


def test_an_installed_library_is_returned():
    assert import_extra("json", extra="any", purpose="Reading") is json


def test_a_missing_library_names_its_extra():
    with pytest.raises(AssetError, match=r'^Reading a\.glb needs .* pip install "\.\[draco\]"$'):
        import_extra("not_installed", extra="draco", purpose="Reading a.glb", error=AssetError)
