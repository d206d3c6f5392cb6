import numpy as np
import pytest
from vitrail.editor.passes.selection import Bounds, Outline

from tests.support.stage import Stage, place
from vitrail import Camera, DebugDisplay, Grid, UsageError

FLAT = Camera.orthographic(place((0, 0, 5)), 4)  # 8 pixels to the metre


@pytest.fixture
def stage(main):
    with Stage(main) as stage:
        stage.look(FLAT)
        yield stage


@pytest.fixture
def one_stage(one_main):
    with Stage(one_main) as stage:
        stage.look(FLAT)
        yield stage


def draw(stage, *passes, size=(32, 32)):
    stage.server.viewport_set_passes(stage.viewport, passes)
    return stage.draw(size).color[..., :3].astype(int)


def test_every_display_shows_its_channel(one_stage):
    grey = 0.2158605  # sRGB 128
    scalars = {"metallic": 0.1, "roughness": 0.2, "specular": 0.3, "clearcoat": 0.4, "clearcoat_roughness": 0.5}
    scalars |= {"sheen_roughness": 0.6, "transmission": 0.7, "thickness": 0.8, "iridescence": 0.9, "anisotropy": 0.25}
    colors = {"base_color": (1, grey, 0, 0.15), "emissive": (grey, 0, 1), "sheen_color": (0, 1, grey)}
    one_stage.quad(alpha_mode="blend", **scalars, **colors)
    expected = {name: [255 * value] * 3 for name, value in {**scalars, "alpha": 0.15, "occlusion": 1}.items()}
    expected |= dict.fromkeys(("normals", "vertex_normals", "clearcoat_normals"), (127.5, 127.5, 255))
    expected |= {"base_color": (255, 128, 0), "emission": (128, 0, 255), "sheen_color": (0, 255, 128)}
    expected |= {"reflectance": [56.3] * 3, "uv": (255 * 12.5 / 16, 255 * 4.5 / 16, 0), "uv2": (0, 0, 0)}
    assert set(DebugDisplay.MODES) - expected.keys() == {"wireframe", "lights_per_cluster"}
    for mode, color in expected.items():
        np.testing.assert_allclose(draw(one_stage, DebugDisplay(mode))[12, 20], color, atol=1, err_msg=mode)
    with pytest.raises(UsageError, match="wireframe"):
        DebugDisplay("wires")


@pytest.mark.parametrize("camera", [FLAT, Camera.look_at((1.5, 1, 3), (0, 0, 0))], ids=["flat", "perspective"])
def test_the_wireframe_shows_the_edges_of_triangles_and_nothing_between(stage, camera):
    stage.look(camera)
    stage.quad()
    lit = draw(stage, DebugDisplay("wireframe"), size=(96, 96))[..., 0] > 100
    corners = camera.project([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], (96, 96))[0]
    along = np.linspace(0, 1, 200)[:, None]
    edges = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2)]
    points = np.concatenate([corners[a] + along * (corners[b] - corners[a]) for a, b in edges])
    distances = np.linalg.norm(np.argwhere(lit)[:, None, ::-1] - points, axis=2)
    assert distances.min(axis=1).max() < 1.5 and distances.min(axis=0).max() < 1.5


def test_lights_per_cluster_counts_the_lights_that_reach_a_cell(stage):
    stage.wall()
    for _ in range(16):
        stage.light("omni", place((-1.5, 1.5, 0.1)), range=0.3)
    for _ in range(8):
        stage.light("omni", place((1.5, 1.5, 0.1)), range=0.3)
    picture = draw(stage, DebugDisplay("lights_per_cluster"), size=(64, 64))
    assert [picture[8, 8].argmax(), picture[8, 56].argmax()] == [0, 1]
    np.testing.assert_allclose(picture[56, 32], 51, atol=1)


def test_the_outline_surrounds_the_selection_even_behind_something(stage):
    outline = Outline()
    outline.instances = np.array([stage.quad()])
    stage.wall(1)
    rim = draw(stage, outline)[..., 0] > 0
    assert np.flatnonzero(rim[16]).tolist() == np.flatnonzero(rim[:, 16]).tolist() == [6, 7, 24, 25]


def test_bounds_are_a_box(one_stage):
    bounds = Bounds()
    bounds.corners = np.array([(-1, -0.5, 0), (0.5, 1, 1)]) + 1 / 16
    edges = draw(one_stage, bounds)[..., 0] > 10
    assert np.flatnonzero(edges[12]).tolist() == [8, 20] and np.flatnonzero(edges[:, 12]).tolist() == [7, 19]


@pytest.mark.parametrize("x", [0, 1e6])
def test_the_grid_is_ruled_in_metres_in_its_colour_and_hides_under_a_floor(stage, x):
    stage.look(Camera.orthographic(place((x + 1 / 32, 5, 0.5), facing=(0, -1, 0)), 4))
    grid = Grid((0, 1, 0, 1), distance=8)
    picture = draw(stage, grid, size=(64, 64))
    assert np.flatnonzero(picture[32, :, 1] > 20).tolist() == [15, 31, 47, 63] and not picture[..., ::2].any()
    stage.quad(place((x, 0, 0), facing=(0, -1, 0), scale=9))
    assert not draw(stage, grid, size=(64, 64)).any()


def test_the_grid_fades_with_distance(one_stage):
    one_stage.look(Camera.look_at((0, 1, 0), (0, 1, -1), fov_y=60))
    line = draw(one_stage, Grid((1, 1, 1, 1), distance=1), size=(65, 64))[:, 32, 0]
    assert not line[:36].any() and 0 < line[38] < line[42] < line[60]
