"""Testing depth after the shader, as is quicker on llvmpipe, must change no pixel."""

import pytest

from tests.support.processes import run_python

# In a process of its own, since the tests' OpenGL ES is held to 3.0.
SCRIPT = """
import sys, numpy as np, vitrail
from vitrail.drivers import late_depth

def draw():
    with vitrail.Main.setup(["--headless", "--no-fallback", "--rendering-driver", sys.argv[1]]) as main:
        if not late_depth.helps(main.startup.adapter.name):
            sys.exit(77)
        scene, random = main.create_scene(), np.random.default_rng(0)
        for color in np.eye(3):  # triangles that cut through each other
            scene.add_mesh(random.normal(size=(12, 3)), np.arange(12).reshape(4, 3), base_color=color, unlit=True)
        return scene.render(size=(48, 48), environment=None).color

wrapped, around = [], late_depth.LateDepthTest.around
late_depth.LateDepthTest.around = lambda self, source: wrapped.append(source) or around(self, source)
late = draw()
assert wrapped and len(np.unique(late[..., 3])) == 5
late_depth.suits = lambda _: False
np.testing.assert_array_equal(late, draw())
"""


# On the other two drivers, every test that draws with MSAA takes this path.
@pytest.mark.parametrize(
    "driver", ["opengl3_es", *(pytest.param(driver, marks=pytest.mark.full) for driver in ("vulkan", "opengl3"))]
)
def test_the_picture_is_that_of_an_early_test(driver):
    result = run_python(SCRIPT, driver, env={"MESA_GLES_VERSION_OVERRIDE": None}, status=None)
    if result.returncode == 77:
        pytest.skip("needs llvmpipe")
    assert result.returncode == 0, result.stderr
