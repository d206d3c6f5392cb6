"""Every driver and method draws the same picture."""

from itertools import combinations

import pytest

from tests.support.stage import Stage, share_differing
from tests.support.still_life import still_life


@pytest.mark.parametrize("features", [(), ("sky", "shadows", "blending", "glass", "glow", "fog")], ids=["plain", "all"])
def test_under_half_a_percent_of_pixels_differ_by_more_than_four_levels(mains, features):
    pictures = {}
    for pair, main in mains.items():
        with Stage(main) as stage:
            still_life(stage, *features)
            pictures[pair] = stage.draw((200, 150)).color

    assert all(picture[..., :3].std() > 30 for picture in pictures.values())
    for one, other in combinations(pictures, 2):
        assert share_differing(pictures[one], pictures[other]) < 0.005, (one, other)
