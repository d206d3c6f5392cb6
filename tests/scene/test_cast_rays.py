import numpy as np
import pytest
from numpy.testing import assert_allclose


def test_hits_name_their_nodes(one_main):
    with one_main.create_scene() as scene:
        near, far = scene.add_box((2, 2, 2)), scene.add_box((6, 6, 1))
        far.position = (0, 0, -4)

        hits = scene.cast_rays([(0, 0, 5), (2, 0, 5), (9, 0, 5)], (0, 0, -1), max_distance=20)

        assert_allclose(hits.distance, (4, 8.5, np.inf), rtol=1e-6)
        assert hits.id.tolist() == [near.id, far.id, 0]


@pytest.mark.parametrize(
    "name",
    [
        "Fox",
        *[
            pytest.param(each, marks=pytest.mark.full)
            for each in ("AnimatedMorphCube", "AlphaBlendModeTest", "NegativeScaleTest")
        ],
    ],
)
@pytest.mark.usefixtures("one_fine_raster")
def test_rays_through_pixels_find_what_those_show(one_main, shared, name):
    with one_main.load_scene(next((shared / "corpus" / "models" / name).rglob("*.gl[bt]*"))) as scene:
        if scene.animations:
            scene.seek(0.6)
        camera, size = scene.frame_camera(), (128, 96)
        frame = scene.render(camera, size=size, outputs=("depth", "normal", "id", "face"))
        pixels, eye = np.stack(np.meshgrid(*map(np.arange, size)), axis=-1), camera.transform[:3, 3]
        ways = camera.unproject(pixels, np.ones(size[::-1]), size) - eye

        hits = scene.cast_rays(eye, ways, back_faces=False)

        same, shown = (hits.id == frame.id) & (hits.face == frame.face), frame.id > 0
        assert (~same).sum() < 0.02 * shown.sum()
        depths = hits.distance / np.linalg.norm(ways, axis=-1)
        assert_allclose(depths[same & shown], frame.depth[same & shown], rtol=1e-3)
        assert np.quantile(abs(hits.normal - frame.normal)[same & shown], 0.99) < 0.01
