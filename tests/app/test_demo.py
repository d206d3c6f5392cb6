import numpy as np
import pytest
from vitrail.app.demo import Chapel

from tests.support.mains import PAIRS

MSAA = "rendering/anti_aliasing/quality/msaa_3d"


def two_frames(start, *flags):
    main = start("--resolution", "192x108", "--fixed-fps", "2", *flags, settings={MSAA: 0})
    main.push_layer(Chapel())
    return [main.iteration() and main.capture().color.astype(int) for _ in range(2)]


@pytest.mark.full
def test_the_demo_moves_and_is_the_same_on_every_driver(start, caplog):
    runs = [two_frames(start, f"--rendering-driver={driver}", f"--rendering-method={name}") for driver, name in PAIRS]
    first, second = runs[0]
    assert 0.01 < (abs(first - second).max(axis=2) > 20).mean() < 0.2
    for _, other in runs[1:]:
        assert np.mean(abs(other - second).max(axis=2) > 4) < 0.005
    assert not caplog.records
