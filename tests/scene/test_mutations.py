"""Whatever is done to a valid file, it either loads and can be used, or raises AssetError and leaves nothing."""

import contextlib
import copy
import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.gltf import everything, glb
from vitrail import AssetError

VALID = everything()
ODD = [None, True, "", "\ud800", "VEC4", "MAT4", "BLEND", "weights", "scale", [], [0], [[]], {}, [{}], {"index": 0}]
ODD += [-1, 0, 1, 2, 3, 4, 5, 6, 0.5, 5120, 5121, 5125, 2**31, 2**63, 10**400, 1e-300, 1e38, -1e300, math.inf, math.nan]
ODD += [[0, 0, 0], [0, 0, 0, 0], [1e30] * 3, [1e-40] * 3]

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=250, suppress_health_check=HealthCheck)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


PLACES = list(places(VALID.members()))


def edited(edits, binary=VALID.binary):
    members = copy.deepcopy(VALID.members())
    for (*steps, last), value in edits:
        with contextlib.suppress(LookupError, TypeError):  # an earlier edit took the place away
            holder = members
            for step in steps:
                holder = holder[step]
            holder[last] = copy.deepcopy(value)
    return glb(members, binary)


def overwritten(data, patches):
    data = bytearray(data)
    for offset, patch in patches:
        start = offset % (len(data) - len(patch))
        data[start : start + len(patch)] = patch
    return data


edits = st.lists(st.tuples(st.sampled_from(PLACES), st.sampled_from(ODD)), min_size=1, max_size=3)
FLOATS = [b"\0\0\x80\x7f", b"\0\0\xc0\x7f", b"\xff\xff\x7f\x7f", b"\xff\xff\x7f\xff", b"\1\0\0\0", bytes(16)]
words = st.tuples(st.integers(0, 4000).map(lambda word: 4 * word), st.sampled_from(FLOATS))
patches = st.lists(st.tuples(st.integers(0, 10_000), st.binary(min_size=1, max_size=4)) | words, min_size=1, max_size=4)
mutants = (
    edits.map(edited)
    | patches.map(lambda each: edited([], overwritten(VALID.binary, each)))
    | patches.map(lambda each: overwritten(edited([]), each))
)


def use(main, path, data, *, draw=False):
    path.write_bytes(data)
    with contextlib.suppress(AssetError), main.load_scene(path) as scene:
        for choose, choices in [(scene.select_scene, scene.scenes), (scene.select_variant, scene.variants)]:
            for index in range(len(choices)):
                choose(index)
        for index in range(len(scene.animations)):
            scene.seek(0.5, index)
        cameras = [scene.frame_camera(), *scene.cameras]
        for camera in cameras if draw else ():
            scene.render(camera, size=(8, 8), environment=None, msaa=1)


@pytest.mark.filterwarnings("error")
@seeded
@given(mutants)
def test_a_mutant_loads_or_raises_an_asset_error(one_main, tmp_path, data):
    use(one_main, tmp_path / "mutant.glb", data)


@pytest.mark.full
@pytest.mark.filterwarnings("error")
def test_so_does_every_single_edit(one_main, tmp_path):
    for place in PLACES:
        for value in ODD:
            use(one_main, tmp_path / "mutant.glb", edited([(place, value)]))


@pytest.mark.full
@pytest.mark.filterwarnings("error")
@settings(seeded, max_examples=1000)
@given(mutants)
def test_a_mutant_that_loads_also_draws(main, tmp_path, data):
    use(main, tmp_path / "mutant.glb", data, draw=True)
